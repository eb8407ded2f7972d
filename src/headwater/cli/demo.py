"""The command `demo`, which builds a sample company in a store of its own and serves it."""

import os
import shlex
from typing import Annotated

import typer

from headwater.cli.running import out, progress, run
from headwater.cli.serve import Port, holding_database
from headwater.remote.client import URL_VARIABLE, url_in_environment
from headwater.settings import load_settings
from headwater.writing.writer import Writer

_SCHEMA = "headwater_demo"


def demo(
    port: Port = 8000,
    reset: Annotated[
        bool, typer.Option("--reset", help="Start again, without what was changed in it.")
    ] = False,
) -> None:
    """Serve a sample company, kept apart from your own data."""
    from headwater.demo.build import FIRST_QUERY
    from headwater.server import serving

    listener = serving.listen("127.0.0.1", port)
    settings = load_settings()
    environment = {"HEADWATER_HOME": str(settings.home.resolve() / "demo")}
    if settings.database_url:
        environment["HEADWATER_DATABASE_SCHEMA"] = _SCHEMA
    if url_in_environment():
        environment[URL_VARIABLE] = ""
    os.environ.update(environment)

    def announce(address: str) -> None:
        prefix = " ".join(f"{name}={shlex.quote(value)}" for name, value in environment.items())
        out.print(f"The demo is at {address}\n", style="bold")
        out.print(f"Try this in {address}/playground, or POST it to {address}/graphql:\n\n{FIRST_QUERY}\n")
        out.print(f"Or in another terminal:\n\n{prefix} headwater explain Customer 1001")
        out.print(f"{prefix} headwater explain Customer 1001 --rows lifetime_value\n\nCtrl-C stops it.")

    with holding_database():
        if not run(lambda writer: _keep_or_clear(writer, reset)):
            run(_build)
        serving.serve(listener, 1, announce)


async def _keep_or_clear(writer: Writer, reset: bool) -> bool:
    """Return True if a complete demo is stored and `reset` is off. Otherwise clear the demo's store.

    The file `built` is written last, so what an interrupted start left is cleared too.
    """
    from headwater.store import backups
    from headwater.store.objects import ontology

    built = writer.settings.home / "built"
    async with writer.database.transaction() as tx:
        if not reset and built.exists() and await ontology.names(tx):
            return True
        built.unlink(missing_ok=True)
        if await backups.holds_data(tx):
            await backups.start_over(tx)
    return False


async def _build(writer: Writer) -> None:
    from headwater.demo.build import build_demo

    with progress("Building the demo") as show:
        await build_demo(
            writer, writer.settings.home / "workspace", lambda done, total: show(done, total, "")
        )
    (writer.settings.home / "built").touch()
