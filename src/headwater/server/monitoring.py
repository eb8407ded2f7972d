"""Request metrics and logs, the health routes, and turning requests away when there are too many."""

import logging
import os
import re
import secrets
from functools import lru_cache
from time import perf_counter

from prometheus_client import (
    CONTENT_TYPE_LATEST,
    REGISTRY,
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    generate_latest,
)
from prometheus_client.multiprocess import MultiProcessCollector
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from headwater.server.authentication import bears, writer_for
from headwater.server.http.responses import error_body, json_response
from headwater.server.logs import request_id
from headwater.settings import Settings

_log = logging.getLogger("headwater")

_SECONDS = Histogram("headwater_request_seconds", "Time to answer HTTP requests.", ["route", "status"])
_RUNNING = Gauge("headwater_requests_running", "HTTP requests being answered.", multiprocess_mode="livesum")
_STATEMENTS = Counter("headwater_sql_statements", "SQL statements that were run.")

_GIVEN_ID = re.compile(rb"[\w.:-]{1,100}")
# A balancer must be able to tell a busy server from a dead one.
_ALWAYS_ADMITTED = ("/healthz", "/readyz", "/metrics")


@lru_cache(maxsize=1000)
def _seconds(route: str, status: int) -> Histogram:
    return _SECONDS.labels(route, status)


class Monitor:
    """Middleware that gives each request an id, measures and logs it, and refuses it when too many are running."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._max_running = settings.max_running_requests
        self._running = 0
        self._statements = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        given = next((value for name, value in scope["headers"] if name == b"x-request-id"), b"")
        this_id = given if _GIVEN_ID.fullmatch(given) else secrets.token_hex(8).encode()
        request_id.set(this_id.decode())
        # 499 is nginx's status for a client that left before its answer.
        status, start = 499, perf_counter()

        async def answer(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                headers = message["headers"] = [*message.get("headers", ()), (b"x-request-id", this_id)]
                if status == 503 and all(name != b"retry-after" for name, _ in headers):
                    headers.append((b"retry-after", b"1"))
            await send(message)

        admitted = self._running < self._max_running or scope["path"] in _ALWAYS_ADMITTED
        self._running += 1
        _RUNNING.inc()
        try:
            return await (self._app if admitted else self._refusal())(scope, receive, answer)
        finally:
            self._running -= 1
            _RUNNING.dec()
            self._note(scope, status, perf_counter() - start)

    def _refusal(self) -> Response:
        message = (
            f"The server is answering {self._max_running} requests already. "
            "Try again, add workers, or raise HEADWATER_MAX_RUNNING_REQUESTS."
        )
        return json_response(error_body(message, "UNAVAILABLE"), 503)

    def _note(self, scope: Scope, status: int, seconds: float) -> None:
        # The route's pattern, never the path, which can hold names and a shared link's secret.
        route = getattr(scope.get("route"), "path", "other")
        _seconds(route, status).observe(seconds)
        statements = scope["state"]["database"].statements
        _STATEMENTS.inc(statements - self._statements)
        self._statements = statements
        level = logging.WARNING if status >= 500 else logging.INFO
        if _log.isEnabledFor(level):
            fields = {
                "method": scope["method"],
                "route": route,
                "status": status,
                "seconds": round(seconds, 4),
            }
            _log.log(level, "request", extra={"fields": fields})


async def _alive(_: Request) -> Response:
    return json_response({"status": "ok"})


async def _ready(request: Request) -> Response:
    await request.state.database.check_writable()
    return json_response({"status": "ok"})


async def _metrics(request: Request) -> Response:
    if not bears(request, request.state.settings.metrics_token):
        (await writer_for(request)).viewer.require_admin("read metrics")
    registry = REGISTRY
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
        registry = CollectorRegistry()
        MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)


ROUTES = [Route("/healthz", _alive), Route("/readyz", _ready), Route("/metrics", _metrics)]
