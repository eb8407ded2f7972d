"""Batching with aiodataloader, in rounds.

Left alone, a loader dispatches two turns of the event loop after its first `load`, so resolvers that arrive
a turn later make a second batch. Here all of a request's loaders wait until no `load` has come for a while,
or until the request's own task waits, and run together. The number of statements then follows the query's
shape, not the size of its answer.
"""

import asyncio
from collections.abc import Callable, Coroutine, Generator, Hashable, Sequence
from functools import wraps
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar, cast

from aiodataloader import DataLoader

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")
P = ParamSpec("P")

# The executor takes a turn or two for each level of objects that needs no load.
_QUIET_TURNS = 8


class _SharedFuture(asyncio.Future[V]):
    """The future of a load, which cannot be cancelled: cancelling one field must not fail others that wait for it."""

    scheduler: "BatchScheduler"

    def __await__(self) -> Generator[Any, None, V]:
        if not self.done():
            self.scheduler.start_if_alone()
        return super().__await__()

    def cancel(self, msg: object = None) -> bool:
        self.scheduler.stop_if_abandoned()
        return False

    def set_exception(self, exception: type | BaseException, /) -> None:
        super().set_exception(exception)
        # Mark it as retrieved: once a request has ended nobody awaits it, and asyncio would log each such future.
        self.exception()


class BatchScheduler:
    """Decides when the batches of one request's loaders run.

    It stands in for their event loop, of which they only call `create_future` and `call_soon`.
    """

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._owner = asyncio.current_task()
        self.loaders: dict[Hashable, DataLoader[Any, Any]] = {}
        self._waiting: list[Coroutine[Any, Any, None]] = []
        self._running: set[asyncio.Task[Any]] = set()
        self._unfinished = 0
        """The number of running batches and holds, which the next round waits for."""
        self.round_size = 0
        """The number of batches in the latest round."""
        self._counting = False
        self._loads = 0
        self._stopped = False

    def create_future(self) -> asyncio.Future[Any]:
        self._loads += 1
        future: _SharedFuture[Any] = _SharedFuture(loop=self._loop)
        future.scheduler = self
        return future

    def call_soon(self, _ensure_future: object, dispatch: Coroutine[Any, Any, None]) -> None:
        self._waiting.append(dispatch)
        self._start_when_quiet()

    def loader(
        self, question: Hashable, answer: Callable[[list[Any]], Coroutine[Any, Any, Sequence[V]]]
    ) -> Any:
        """Create the loader that passes its batches of keys to `answer`, and keep it in `loaders` under `question`."""

        async def batch(keys: list[Any]) -> Sequence[V]:
            task = cast("asyncio.Task[Any]", asyncio.current_task())
            self._running.add(task)
            try:
                if not self._stopped:
                    return await answer(keys)
            except asyncio.CancelledError:
                pass
            finally:
                self._running.discard(task)
                self._finished()
            raise RequestEndedError

        loop = cast("asyncio.AbstractEventLoop", self)
        loader = self.loaders[question] = DataLoader(cast("Any", batch), loop=loop)
        return loader

    def ready(self, value: V) -> asyncio.Future[V]:
        """Return a finished future, in place of a load whose value came with an earlier batch."""
        future: asyncio.Future[V] = self._loop.create_future()
        future.set_result(value)
        return future

    def hold(self, until: asyncio.Task[None]) -> None:
        """Start no round before this task ends: more loads for it are on their way."""
        self._unfinished += 1
        until.add_done_callback(self._finished)

    def start_if_alone(self) -> None:
        """Start the round at once if the request's own task is waiting: no other task could then add to it."""
        if not self._unfinished and asyncio.current_task(self._loop) is self._owner:
            self._start()

    def stop_if_abandoned(self) -> None:
        """Stop all loads if the request itself is being cancelled: its tasks would sleep on until their loads end."""
        if self._owner and self._owner.cancelling():
            self.stop()

    def stop(self) -> None:
        """Fail every load from now on, and interrupt those that run."""
        self._stopped = True
        # Loaders and their groups refer to each other, which would leave all that was loaded to the collector.
        self.loaders.clear()
        for task in self._running:
            task.cancel()

    def _finished(self, *_: object) -> None:
        self._unfinished -= 1
        self._start_when_quiet()

    def _start_when_quiet(self) -> None:
        if self._waiting and not self._counting:
            self._counting = True
            self._loop.call_soon(self._count_turn, self._loads, 0)

    def _count_turn(self, loads: int, quiet: int) -> None:
        if self._unfinished or not self._waiting:
            self._counting = False
        elif quiet < _QUIET_TURNS or loads != self._loads:
            self._loop.call_soon(self._count_turn, self._loads, quiet + 1 if loads == self._loads else 0)
        else:
            self._counting = False
            self._start()

    def _start(self) -> None:
        dispatches, self._waiting = self._waiting, []
        self._unfinished += len(dispatches)
        self.round_size = len(dispatches) or self.round_size
        for dispatch in dispatches:
            # A dispatch only creates the batch's task and never waits, so one step runs it to its end.
            next(dispatch.__await__(), None)


class RequestEndedError(Exception):
    """A load was stopped because its request has ended."""


class _HasScheduler(Protocol):
    @property
    def scheduler(self) -> BatchScheduler: ...


S = TypeVar("S", bound=_HasScheduler)


def batched(
    answer: Callable[Concatenate[S, list[K], P], Coroutine[Any, Any, Sequence[V]]],
) -> Callable[Concatenate[S, K, P], asyncio.Future[V]]:
    """Turn a method that answers many keys into one that is called with one, and returns a shared future.

    Calls whose other arguments are equal share a loader. The method may run statements, but must not wait for
    another loader, which would only run in the next round.
    """

    @wraps(answer)
    def load(self: S, key: K, /, *args: P.args, **kwargs: P.kwargs) -> asyncio.Future[V]:
        loader_key = (answer, args, *kwargs.items()) if kwargs else (answer, args)
        loader = self.scheduler.loaders.get(loader_key) or self.scheduler.loader(
            loader_key, lambda keys: answer(self, keys, *args, **kwargs)
        )
        future: asyncio.Future[V] = loader.load(key)
        return future

    return load
