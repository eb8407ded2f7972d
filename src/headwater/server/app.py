"""The Starlette application."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from headwater.api.schema import build_schema
from headwater.model.errors import HeadwaterError
from headwater.server import diagrams, graphql, pages
from headwater.server.responses import error_response, json_response
from headwater.settings import Settings, load_settings
from headwater.store.database import open_database


async def _health(request: Request) -> Response:
    async with request.state.database.transaction():
        return json_response({"status": "ok"})


def create_app(settings: Settings | None = None) -> Starlette:
    chosen = settings or load_settings()

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[dict[str, Any]]:
        build_schema()
        async with open_database(chosen) as database:
            yield {"database": database, "settings": chosen}

    routes = [
        Route("/graphql", graphql.endpoint, methods=["GET", "POST"]),
        Route("/api/lineage", diagrams.endpoint),
        Route("/healthz", _health),
        *pages.ROUTES,
    ]
    handlers: dict[Any, Any] = {HeadwaterError: error_response, 404: pages.unrouted}
    return Starlette(routes=routes, lifespan=lifespan, exception_handlers=handlers)
