"""What one operation may use: objects in its response, time, and the event loop at a stretch."""

import asyncio
from collections.abc import Callable
from time import monotonic

from headwater.model.errors import LimitError
from headwater.settings import Settings

_STRETCH_SECONDS = 0.05
_PAUSE_SECONDS = 0.004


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

    async def pause(self) -> None:
        """Let other requests have their turn."""
        resting = self._loop.create_task(asyncio.sleep(_PAUSE_SECONDS))
        self._hold(resting)
        await resting

    def _turned(self) -> None:
        self._stretch_ends, self.crowding = 0.0, False

    def _too_many(self) -> LimitError:
        return LimitError(
            f"The response would hold more than {self._settings.max_response_objects:,} objects. "
            "Lower `first` or `limit`, or raise HEADWATER_MAX_RESPONSE_OBJECTS."
        )
