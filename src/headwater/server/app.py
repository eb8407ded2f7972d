"""The Starlette application."""

import gc
import sys
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from typing import Any

from starlette.applications import Starlette
from starlette.routing import Route, WebSocketRoute

from headwater.api.schema import build_schema
from headwater.isolation import isolating
from headwater.model.access import OWNER
from headwater.model.errors import HeadwaterError
from headwater.reading.feeds import Feeds
from headwater.server import (
    diagrams,
    graphql,
    monitoring,
    openlineage,
    openmetadata,
    pages,
    shared_links,
    sockets,
    sqlflow,
)
from headwater.server.authentication import Admissions
from headwater.server.identity_provider import IdentityProvider
from headwater.server.large_bodies import LargeBodies
from headwater.server.middleware import middleware_for
from headwater.server.persisted import PersistedQueries
from headwater.server.responses import error_response
from headwater.settings import Settings, load_settings
from headwater.store.database import open_database
from headwater.writing.openlineage.receiving import Receiver
from headwater.writing.scheduling import scheduling
from headwater.writing.writer import Writer

_SWITCH_SECONDS = 0.0005


def create_app(settings: Settings | None = None) -> Starlette:
    chosen = settings or load_settings()

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[dict[str, Any]]:
        build_schema()
        # Large answers make many short-lived objects, and each collection would walk them and the schema again.
        gc.freeze()
        gc.set_threshold(200_000, 20, 100)
        # A thread that parses or encodes hands the interpreter back to the event loop this soon.
        sys.setswitchinterval(_SWITCH_SECONDS)
        async with (
            AsyncExitStack() as stack,
            open_database(chosen) as database,
            aclosing(Feeds(database, chosen)) as feeds,
            # Only administrators define schedules.
            scheduling(Writer(database, OWNER, chosen)),
        ):
            stack.enter_context(isolating())
            yield {
                "large_bodies": LargeBodies(chosen.max_body_bytes),
                "database": database,
                "settings": chosen,
                "identity_provider": IdentityProvider(chosen),
                "admissions": Admissions(database, chosen),
                "feeds": feeds,
                "receiver": Receiver(database, chosen),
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
