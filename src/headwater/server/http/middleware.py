"""The middleware that every HTTP request passes through, whatever its route."""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import contextmanager

from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from headwater.api.engine.budget import too_slow
from headwater.model.access.tokens import PREFIX
from headwater.model.errors import UNEXPECTED
from headwater.server.http import large_bodies
from headwater.server.http.responses import failure_response
from headwater.server.monitoring import Monitor
from headwater.settings import Settings

_log = logging.getLogger("headwater")

# An operation has the same limit, and gets this long to report it in GraphQL's own form.
_GRACE_SECONDS = 1
_UNWATCHED_SECONDS = 0.05
_RESTART = "headwater.restart_clock"
# An answer depends on who asks, so nothing in between may keep it.
_DEFAULT_HEADERS = ((b"x-content-type-options", b"nosniff"), (b"cache-control", b"no-store"))


def middleware_for(settings: Settings) -> list[Middleware]:
    """The application's middleware, outermost first. CORS leads, so that refusals carry its headers too."""
    guards = [Middleware(Monitor, settings=settings), Middleware(RequestGuard, settings=settings)]
    if not settings.cors_origins:
        return guards
    cors = Middleware(
        CORSMiddleware,
        allow_origins=settings.cors_origins,
        allow_methods=["*"],
        allow_headers=["*"],
        expose_headers=["Content-Disposition"],
    )
    return [cors, *guards]


def restart_clock(scope: Scope) -> None:
    """Let a request's time limit count from now, for one that is making progress with a long upload."""
    scope[_RESTART]()


class RequestGuard:
    """Ends a request that is abandoned or has not begun to answer in time, and masks unexpected errors."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._settings = settings

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        timeout = asyncio.timeout(None)
        exchange = _Exchange(receive, send, timeout)
        scope[_RESTART] = exchange.restart_clock
        try:
            async with timeout:
                with exchange.watched(self._settings.request_seconds + _GRACE_SECONDS):
                    return await self._app(scope, exchange.receive, exchange.send)
        except ClientDisconnect:
            return None
        except Exception as error:
            if exchange.abandoned and timeout.expired():
                return None
            if exchange.answering:
                raise
            if timeout.expired():
                refusal = too_slow(self._settings)
                response = failure_response(scope, str(refusal), refusal.code, 503)
            else:
                # A shared link's path ends in its secret.
                path = scope["path"].partition(PREFIX)[0]
                _log.error("Unexpected error at %s %r", scope["method"], path, exc_info=error)
                response = failure_response(scope, UNEXPECTED, "INTERNAL_SERVER_ERROR", 500)
        finally:
            large_bodies.release(scope)
            del scope[_RESTART]
        return await response(scope, receive, send)


class _Exchange:
    """Wraps one request's `receive` and `send`, to enforce its deadline and notice a client that has left.

    A server only reports a lost client when asked for the next message, so a task keeps asking.

    Most requests are answered before that task is worth starting, and until then messages pass straight through.
    """

    def __init__(self, receive: Receive, send: Send, timeout: asyncio.Timeout) -> None:
        self._receive, self._send, self._timeout = receive, send, timeout
        self._loop = asyncio.get_running_loop()
        self._messages: asyncio.Queue[Message] | None = None
        self._receiving = False
        self.answering = False
        self.abandoned = False

    @contextmanager
    def watched(self, seconds: float) -> Iterator[None]:
        self._seconds, self._deadline = seconds, self._loop.time() + seconds
        self._watcher: asyncio.TimerHandle | asyncio.Task[None] = self._loop.call_later(
            _UNWATCHED_SECONDS, self._watch
        )
        try:
            yield
        finally:
            self._watcher.cancel()
            # A cancelled task refers back to this, which would leave the whole request to the garbage collector.
            del self._watcher

    def restart_clock(self) -> None:
        self._deadline = self._loop.time() + self._seconds
        self._set_timeout()

    def _set_timeout(self) -> None:
        if not (self.answering or self.abandoned or self._timeout.expired()):
            self._timeout.reschedule(self._deadline)

    def _watch(self) -> None:
        self._set_timeout()
        if self._receiving:
            self._watcher = self._loop.call_later(_UNWATCHED_SECONDS, self._watch)
        else:
            self._messages = asyncio.Queue(1)
            self._watcher = self._loop.create_task(self._listen(self._messages))

    async def _listen(self, messages: asyncio.Queue[Message]) -> None:
        while (message := await self._receive())["type"] != "http.disconnect":
            await messages.put(message)
        self.abandoned = True
        # A streaming response listens for itself.
        if not self.answering and not self._timeout.expired():
            self._timeout.reschedule(0)
        while True:
            await messages.put(message)

    async def receive(self) -> Message:
        if self._messages:
            return await self._messages.get()
        self._receiving = True
        try:
            return await self._receive()
        finally:
            self._receiving = False

    async def send(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            self.answering = True
            if not self._timeout.expired():
                self._timeout.reschedule(None)
            headers = message["headers"] = list(message.get("headers", ()))
            given = dict(headers)
            headers += [(name, value) for name, value in _DEFAULT_HEADERS if name not in given]
        await self._send(message)
