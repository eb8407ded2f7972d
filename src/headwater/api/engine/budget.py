"""What one operation may use: objects and bytes in its response, memory, time, and the event loop at a stretch."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from time import monotonic
from typing import Any

from headwater.model.errors import LimitError
from headwater.settings import Settings

_STRETCH_SECONDS = 0.05
_PAUSE_SECONDS = 0.004
# Each resolver that waits takes about a kilobyte, and aliases could start millions.
MAX_WAITING_RESOLVERS = 20_000
# The lookups of `_entities` all wait at once, so that they make one batch.
MAX_REPRESENTATIONS = MAX_WAITING_RESOLVERS


def too_slow(settings: Settings) -> LimitError:
    return LimitError(
        f"The request took more than {settings.request_seconds:g} s. "
        "Ask for less at once, or raise HEADWATER_REQUEST_SECONDS."
    )


def too_large(settings: Settings) -> LimitError:
    return LimitError(
        f"The response would be larger than {settings.max_response_bytes:,} bytes. "
        "Ask for less at once, or raise HEADWATER_MAX_RESPONSE_BYTES."
    )


@dataclass(slots=True)
class ResponseSize:
    """The bytes of a response so far. The operations of a batch share one."""

    bytes: int = 0


class Budget:
    """The limits of one operation. As a context manager, it interrupts a block that passes one with LimitError.

    `hold` tells the request's loaders to wait for a task, so that pausing does not split their batches.
    """

    def __init__(
        self, settings: Settings, hold: Callable[[asyncio.Task[None]], None], size: ResponseSize | None = None
    ) -> None:
        self._settings = settings
        self.hold = hold
        self._loop = asyncio.get_running_loop()
        self._objects = settings.max_response_objects
        self._size = size or ResponseSize()
        self._size_before = self._size.bytes
        self._memory = settings.working_bytes
        self._representations = 0
        self.waiting_resolvers = 0
        self._room: tuple[asyncio.Lock, asyncio.Event] | None = None
        self.began = start = monotonic()
        self._deadline = start + settings.request_seconds
        # Most operations end sooner, and are spared the timer.
        self._watched_from = start + _STRETCH_SECONDS / 5
        self._stretch_ends = 0.0
        self._task: asyncio.Task[Any] | None = None
        self._exceeded: LimitError | None = None
        self._interrupted = False
        self.crowding = False
        """Whether, at the last `spend`, the operation had kept other requests waiting, and should `pause`."""

    def __enter__(self) -> None:
        self._task = asyncio.current_task()
        self._timer = self._loop.call_later(
            self._settings.request_seconds, lambda: self._exceed(too_slow(self._settings))
        )

    def __exit__(self, *_: object) -> None:
        self._timer.cancel()
        task, self._task = self._task, None
        abandoned = task is not None and (task.uncancel() if self._interrupted else task.cancelling()) > 0
        if self._exceeded and not abandoned:
            self._size.bytes = self._size_before
            raise self._exceeded from None

    def spend(self, objects: int) -> None:
        """Count objects of the response, and check the time. Past a limit, a LimitError ends the whole operation."""
        if self._exceeded:
            raise LimitError(str(self._exceeded))
        self._objects -= objects
        now = monotonic()
        if self._objects < 0 or now > self._deadline:
            raise self._exceed(self._too_many() if self._objects < 0 else too_slow(self._settings))
        if not self._stretch_ends and now >= self._watched_from:
            self._stretch_ends = now + _STRETCH_SECONDS
            self._loop.call_later(0.001, self._end_stretch)
        self.crowding = 0 < self._stretch_ends < now

    @property
    def bytes_left(self) -> int:
        return -1 if self._exceeded else self._settings.max_response_bytes - self._size.bytes

    def spend_bytes(self, size: int) -> None:
        """Count bytes of the response. Past the limit, the operation ends at its next `spend` or wait."""
        self._size.bytes += size
        if self._size.bytes > self._settings.max_response_bytes:
            self._exceed(too_large(self._settings))

    def spend_memory(self, size: int) -> None:
        """Count the estimated memory of building the response. Past the limit, it ends as with `spend_bytes`."""
        self._memory -= size
        if self._memory < 0:
            self._exceed(
                LimitError(
                    f"Building the response would take more than {self._settings.working_bytes:,} bytes of memory. "
                    "Ask for fewer fields, use large arguments less often, or raise HEADWATER_MAX_RESPONSE_BYTES."
                )
            )

    def spend_representations(self, count: int) -> None:
        """Count what a gateway asks `_entities` for, under all aliases. Past the limit, it ends as with `spend`."""
        self._representations += count
        if self._representations > MAX_REPRESENTATIONS:
            raise self._exceed(
                LimitError(
                    f"The operation has more than {MAX_REPRESENTATIONS:,} representations. "
                    "Ask for a shorter page of the list that refers to them."
                )
            )

    async def room_for_resolvers(self) -> None:
        """Wait until fewer than MAX_WAITING_RESOLVERS resolvers are waiting."""
        line, freed = self._room = self._room or (asyncio.Lock(), asyncio.Event())
        async with line:
            while self.waiting_resolvers >= MAX_WAITING_RESOLVERS:
                freed.clear()
                await freed.wait()

    def resolvers_ended(self, count: int) -> None:
        self.waiting_resolvers -= count
        if self._room:
            self._room[1].set()

    async def pause(self) -> None:
        """Let other requests have their turn."""
        resting = self._loop.create_task(asyncio.sleep(_PAUSE_SECONDS))
        self.hold(resting)
        await resting

    def _exceed(self, error: LimitError) -> LimitError:
        if self._exceeded is None:
            self._exceeded = LimitError(str(error))
            # The task that spent too much gets the error itself, so it need not be cancelled.
            if self._task and self._task is not asyncio.current_task():
                self._interrupted = self._task.cancel()
        return error

    def _end_stretch(self) -> None:
        self._stretch_ends, self.crowding = 0.0, False

    def _too_many(self) -> LimitError:
        return LimitError(
            f"The response would hold more than {self._settings.max_response_objects:,} objects. "
            "Lower `first` or `limit`, or raise HEADWATER_MAX_RESPONSE_OBJECTS."
        )
