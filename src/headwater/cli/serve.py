"""The command `serve`, which runs the HTTP server."""

import asyncio
from contextlib import ExitStack
from typing import Annotated

import typer

from headwater.cli.running import err, out, run
from headwater.settings import load_settings
from headwater.store.embedded import EmbeddedPostgres

Port = Annotated[int, typer.Option(metavar="N", help="The port to listen on. 0 takes a free one.")]


def serve(
    host: Annotated[
        str, typer.Option(metavar="H", help="Beyond loopback, every request needs a token.")
    ] = "127.0.0.1",
    port: Port = 8000,
    workers: Annotated[int, typer.Option(metavar="N", min=1, help="How many processes answer requests.")] = 1,
) -> None:
    """Serve the GraphQL API."""
    from headwater.server import serving

    listener = serving.listen(host, port)
    with holding_database():
        # Open and migrate the database first, so that an unusable one is reported once, without a worker's traceback.
        run(lambda _: asyncio.sleep(0))
        if serving.is_exposed(listener):
            err.print(
                "Every request needs a token, from `headwater token create`. This is plain HTTP: put TLS in front."
            )
        serving.serve(listener, workers, lambda address: out.print(f"Headwater is at {address}/graphql"))


def holding_database() -> ExitStack:
    """Return a context that keeps the embedded PostgreSQL, if it is used, running between a command's steps."""
    settings, stack = load_settings(), ExitStack()
    if settings.database_url is None:
        stack.enter_context(EmbeddedPostgres(settings.home, settings.postgres_bin))
    return stack
