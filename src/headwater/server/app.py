"""The Starlette application."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from typing import Any

from starlette.applications import Starlette
from starlette.routing import Route, WebSocketRoute

from headwater.isolation import isolating
from headwater.model.access.viewers import OWNER
from headwater.model.errors import HeadwaterError
from headwater.reading.event_streams import EventStreams
from headwater.server import monitoring
from headwater.server.authentication import TokenCache
from headwater.server.http.large_bodies import LargeBodies
from headwater.server.http.middleware import middleware_for
from headwater.server.http.responses import error_response
from headwater.server.identity_provider import IdentityProvider
from headwater.server.imports import importing
from headwater.server.interpreter import prepare_interpreter
from headwater.server.routes import (
    calls,
    diagrams,
    graphql,
    mcp,
    openlineage,
    openmetadata,
    pages,
    shared_links,
    sockets,
    sqlflow,
)
from headwater.server.routes.persisted import PersistedQueries
from headwater.server.upload_folders import remove_abandoned_uploads
from headwater.server.webhooks.delivering import delivering
from headwater.server.writes import open_writes
from headwater.settings import Settings, load_settings
from headwater.store.db.database import for_reads, open_database
from headwater.writing.syncs.scheduling import scheduling
from headwater.writing.upgrading import upgrading
from headwater.writing.writer import Writer


def create_app(settings: Settings | None = None, *, write_process: bool = False) -> Starlette:
    """Build the ASGI application that `headwater serve` runs.

    It serves GraphQL at `/graphql` over HTTP and WebSocket, `/federation`, `/mcp`, the calls of commands, the
    OpenLineage, OpenMetadata and SQLFlow routes, the web pages, and `/healthz`, `/readyz` and `/metrics`.
    Any ASGI server can run it:

        uvicorn.run(create_app(), port=8000)

    Nothing connects until the application's lifespan starts, so the server must run the lifespan and support
    its state. Starting opens and migrates the database (the embedded one, unless `database_url` is set) and
    begins to run scheduled syncs and imports, and to send webhooks. It also tunes the garbage collector and the
    thread switch interval of the whole process. Logging is left as the caller has set it up.

    A request from this machine without a token acts as the owner, an administrator, until the first token is
    made or `require_token` or `jwt_issuer` is set. `headwater serve` sets `require_token` when it listens
    beyond loopback. This function does not know the address, so set it yourself.

    Args:
        settings: The configuration. By default it is read from the `HEADWATER_*` environment variables.
        write_process: Whether writes run in a child process, so that they never hold up reads. That process
            takes half of the `pool_size` connections, and is not available on Windows. Only this argument
            decides: `settings.write_process` is not consulted.

    Raises:
        HeadwaterError: If `settings` is left out and an environment variable is invalid.
    """
    full_settings = settings or load_settings()
    worker_settings = for_reads(full_settings) if write_process else full_settings

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[dict[str, Any]]:
        async with (
            AsyncExitStack() as stack,
            open_database(worker_settings) as database,
            open_writes(database, full_settings, apart=write_process) as writes,
            aclosing(EventStreams(database, worker_settings)) as event_streams,
            # Only administrators define schedules.
            scheduling(Writer(database, OWNER, worker_settings), writes.run),
            importing(Writer(database, OWNER, worker_settings)),
            delivering(Writer(database, OWNER, worker_settings)),
        ):
            prepare_interpreter()
            remove_abandoned_uploads()
            stack.enter_context(isolating())
            await stack.enter_async_context(upgrading(Writer(database, OWNER, worker_settings), writes.run))
            yield {
                "large_bodies": LargeBodies(worker_settings.max_body_bytes),
                "database": database,
                "settings": worker_settings,
                "identity_provider": IdentityProvider(worker_settings),
                "token_cache": TokenCache(database, worker_settings),
                "event_streams": event_streams,
                "writes": writes,
                "persisted_queries": PersistedQueries(worker_settings.persisted_query_bytes),
            }

    routes = [
        *graphql.ROUTES,
        WebSocketRoute("/graphql", sockets.endpoint),
        Route("/api/lineage", diagrams.endpoint),
        Route("/shared/{token}", shared_links.endpoint),
        *mcp.ROUTES,
        *calls.ROUTES,
        *monitoring.ROUTES,
        *openlineage.ROUTES,
        *openmetadata.ROUTES,
        *sqlflow.ROUTES,
        *pages.ROUTES,
    ]
    handlers: dict[Any, Any] = {HeadwaterError: error_response, 404: pages.unrouted}
    return Starlette(
        routes=routes,
        lifespan=lifespan,
        exception_handlers=handlers,
        middleware=middleware_for(worker_settings),
    )
