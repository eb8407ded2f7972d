"""Running a write again from its start, so that it holds no connection or lock while it waits or computes.

Inside `Attempts.run`, a transaction is rolled back in two cases: a lock stays taken for a moment, or it needs
the result of slow work (see `outside_transaction`). The waiting or the work then happens with nothing held.
"""

import asyncio
from collections.abc import Awaitable, Callable, Hashable
from contextvars import ContextVar
from dataclasses import dataclass, field
from time import monotonic
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from headwater.model.errors import BusyError

T = TypeVar("T")

# How long one attempt waits in PostgreSQL's queue for a lock.
BRIEF_WAIT_SECONDS = 0.1
# Writers that found the same lock taken retry one at a time: this far apart, or as soon as the one before is done.
_TURN_SECONDS = 0.2
# How often other writers may outdate the result of slow work before this writer gives up.
MAX_OUTDATED = 10


class LockTakenError(BusyError):
    """Another transaction held a lock for as long as this one was willing to wait."""

    def __init__(self, what: str | None = None, which: Hashable = None) -> None:
        super().__init__(
            f"Another change, such as a long sync or import, is holding {what or 'the same records'}. "
            "Nothing was changed. Try again when it has ended."
        )
        self.lock = what, which
        self.foreign = what is None
        """Whether the lock is not one of Headwater's own. It may hold up reads too, so a write times out as they do."""


def outdated() -> BusyError:
    """The error for a write whose slow work was outdated by other writers too often."""
    return BusyError(
        f"Other changes overtook this one {MAX_OUTDATED} times in a row. Nothing was changed. Try again."
    )


class _PostponedError(Exception):
    def __init__(self, key: Hashable, compute: Callable[[], Awaitable[Any]]) -> None:
        self.key, self.compute = key, compute


@dataclass
class Write:
    """The state of one write that lasts from one attempt to the next."""

    patience: float
    """The seconds that it may still spend waiting."""
    deadline: float | None
    """When it stops waiting, on the monotonic clock."""
    results: dict[Hashable, Any] = field(default_factory=dict)
    unused: set[Hashable] = field(default_factory=set)

    @property
    def seconds_left(self) -> float:
        return self.patience if self.deadline is None else min(self.patience, self.deadline - monotonic())


current_write: ContextVar[Write | None] = ContextVar("current_write", default=None)


async def outside_transaction(key: Hashable, compute: Callable[[], Awaitable[T]]) -> T:
    """Return the result of slow work, which is computed with no transaction open.

    If the result is not known yet, the current attempt is rolled back and runs again once it is. `key` holds all
    that the work depends on, so an outdated result is never used. Outside `Attempts.run`, the work is done on the
    spot.
    """
    write = current_write.get()
    if write is None:
        return await compute()
    if key not in write.results:
        raise _PostponedError(key, compute)
    write.unused.discard(key)
    result: T = write.results[key]
    return result


class Attempts:
    """Runs and retries the writes of one process.

    Writes that wait for the same lock try it in turn, so together they need one connection.
    """

    def __init__(self, patience: float) -> None:
        self._patience = patience
        self._queues: WeakValueDictionary[Hashable, asyncio.Lock] = WeakValueDictionary()

    async def run(self, attempt: Callable[[], Awaitable[T]], deadline: float | None = None) -> T:
        """Call `attempt` until it gets through, and raise BusyError on giving up.

        `attempt` must commit nothing before its last transaction.
        """
        write = Write(self._patience, deadline)
        token = current_write.set(write)
        pass_turn: Callable[[], None] | None = None
        try:
            while True:
                began = monotonic()
                try:
                    return await attempt()
                except _PostponedError as postponed:
                    if len(write.unused) >= MAX_OUTDATED:
                        raise outdated() from None
                    write.results[postponed.key] = await postponed.compute()
                    write.unused.add(postponed.key)
                except LockTakenError as taken:
                    write.patience -= monotonic() - began
                    pass_turn = await self._wait_for_turn(write, taken)
        finally:
            current_write.reset(token)
            if pass_turn:
                pass_turn()

    async def _wait_for_turn(self, write: Write, taken: LockTakenError) -> Callable[[], None]:
        """Wait for this write's turn to try the lock again. Returns a function that ends the turn early."""
        queue, began = self._queues.setdefault(taken.lock, asyncio.Lock()), monotonic()
        seconds = write.patience if taken.foreign else write.seconds_left
        if seconds <= 0:
            raise taken
        try:
            async with asyncio.timeout(seconds):
                await queue.acquire()
        except TimeoutError:
            raise taken from None
        write.patience -= monotonic() - began
        turn: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        turn.add_done_callback(lambda _: queue.release())

        def end_turn() -> None:
            turn.cancel()

        asyncio.get_running_loop().call_later(_TURN_SECONDS, end_turn)
        return end_turn
