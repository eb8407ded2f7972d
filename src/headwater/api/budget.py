"""What one operation may use: objects in its response, time, and the event loop at a stretch."""

import asyncio
from collections import deque
from collections.abc import Callable
from time import monotonic

from headwater.model.errors import LimitError
from headwater.settings import Settings

_STRETCH_SECONDS = 0.05
_PAUSE_SECONDS = 0.004
_RESUMED_AT_ONCE = 200


def too_slow(settings: Settings) -> LimitError:
    return LimitError(
        f"The request took more than {settings.request_seconds:g} s. "
        "Ask for less at once, or raise HEADWATER_REQUEST_SECONDS."
    )


class Budget:
    """`hold` tells the request's loaders to wait for a task, so that pausing does not split their batches."""

    def __init__(self, settings: Settings, hold: Callable[[asyncio.Task[None]], None]) -> None:
        self._settings = settings
        self._hold = hold
        self._loop = asyncio.get_running_loop()
        self._objects = settings.max_response_objects
        self._stretch_ends = 0.0
        self._paused: deque[asyncio.Future[None]] = deque()
        self._resuming: asyncio.Task[None] | None = None
        self.deadline = monotonic() + settings.request_seconds
        self.exceeded: asyncio.Future[LimitError] = self._loop.create_future()
        self.crowding = False
        """As of the last `spend`: whether the operation has kept other requests waiting, and should `pause`."""

    def spend(self, objects: int) -> None:
        """Raises LimitError, after which the whole operation is ended."""
        self._objects -= objects
        now = monotonic()
        if self._objects < 0 or now > self.deadline:
            if not self.exceeded.done():
                self.exceeded.set_result(self._too_many() if self._objects < 0 else too_slow(self._settings))
            raise LimitError(str(self.exceeded.result()))
        if not self._stretch_ends:
            self._stretch_ends = now + _STRETCH_SECONDS
            self._loop.call_later(0.001, self._turned)
        self.crowding = now > self._stretch_ends

    def pause(self) -> asyncio.Future[None]:
        """Done once other requests have had their turn."""
        self._paused.append(self._loop.create_future())
        if self._resuming is None:
            self._resuming = self._loop.create_task(self._resume())
            self._hold(self._resuming)
        return self._paused[-1]

    def _turned(self) -> None:
        self._stretch_ends, self.crowding = 0.0, False

    async def _resume(self) -> None:
        try:
            await asyncio.sleep(_PAUSE_SECONDS)
            while self._paused:
                for _ in range(min(len(self._paused), _RESUMED_AT_ONCE)):
                    if not (waiting := self._paused.popleft()).done():
                        waiting.set_result(None)
                await asyncio.sleep(0)
        finally:
            self._resuming = None

    def _too_many(self) -> LimitError:
        return LimitError(
            f"The response would hold more than {self._settings.max_response_objects:,} objects. "
            "Lower `first` or `limit`, or raise HEADWATER_MAX_RESPONSE_OBJECTS."
        )
