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
from headwater.server.interpreter import prepare_interpreter
from headwater.server.routes import (
    diagrams,
    graphql,
    openlineage,
    openmetadata,
    pages,
    shared_links,
    sockets,
    sqlflow,
)
from headwater.server.routes.persisted import PersistedQueries
from headwater.server.writes import open_writes
from headwater.settings import Settings, load_settings
from headwater.store.db.database import for_reads, open_database
from headwater.writing.syncs.scheduling import scheduling
from headwater.writing.writer import Writer


def create_app(settings: Settings | None = None, *, write_process: bool = False) -> Starlette:
    """With `write_process`, writes run in a child process, which takes half of the connections."""
    whole = settings or load_settings()
    chosen = for_reads(whole) if write_process else whole

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[dict[str, Any]]:
        async with (
            AsyncExitStack() as stack,
            open_database(chosen) as database,
            open_writes(database, whole, apart=write_process) as writes,
            aclosing(EventStreams(database, chosen)) as feeds,
            # Only administrators define schedules.
            scheduling(Writer(database, OWNER, chosen), writes.run),
        ):
            prepare_interpreter()
            stack.enter_context(isolating())
            yield {
                "large_bodies": LargeBodies(chosen.max_body_bytes),
                "database": database,
                "settings": chosen,
                "identity_provider": IdentityProvider(chosen),
                "admissions": TokenCache(database, chosen),
                "feeds": feeds,
                "writes": writes,
                "persisted_queries": PersistedQueries(chosen.persisted_query_bytes),
            }

    routes = [
        Route("/graphql", graphql.endpoint, methods=["GET", "POST"]),
        WebSocketRoute("/graphql", sockets.endpoint),
        Route("/api/lineage", diagrams.endpoint),
        Route("/shared/{token}", shared_links.endpoint),
        *monitoring.ROUTES,
        *openlineage.ROUTES,
        *openmetadata.ROUTES,
        *sqlflow.ROUTES,
        *pages.ROUTES,
    ]
    handlers: dict[Any, Any] = {HeadwaterError: error_response, 404: pages.unrouted}
    return Starlette(
        routes=routes, lifespan=lifespan, exception_handlers=handlers, middleware=middleware_for(chosen)
    )
