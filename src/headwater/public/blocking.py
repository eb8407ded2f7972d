"""`connect_blocking`, for notebooks and for scripts without an event loop of their own."""

import asyncio
import threading
import weakref
from collections.abc import Callable, Coroutine, Iterator, Mapping
from concurrent.futures import Future
from contextlib import AbstractAsyncContextManager
from functools import wraps
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from headwater.model.errors import HeadwaterError
from headwater.public.connecting import connect
from headwater.public.store import Store
from headwater.settings import Settings

P = ParamSpec("P")
T = TypeVar("T")


def connect_blocking(
    url: str | Settings | None = None,
    *,
    token: str | None = None,
    principal: str | None = None,
    settings: Settings | None = None,
) -> "BlockingStore":
    """Open the store as `connect` does, for code that does not `await`. It works inside a notebook's event loop.

    Use it in a `with` block, or call `close`. Otherwise it stays open while it is referred to.
    """
    return BlockingStore(connect(url, token=token, principal=principal, settings=settings))


class _Loop:
    """An event loop in a thread of its own, which holds a store open."""

    def __init__(self, opening: AbstractAsyncContextManager[Store]) -> None:
        opened: Future[Store] = Future()
        self._thread = threading.Thread(
            target=lambda: asyncio.run(self._hold(opening, opened)), name="headwater", daemon=True
        )
        self._closing: Future[None] = Future()
        self._thread.start()
        try:
            self.store = opened.result()
        except BaseException:
            self._closing.set_result(None)
            raise

    async def _hold(self, opening: AbstractAsyncContextManager[Store], opened: Future[Store]) -> None:
        self._loop = asyncio.get_running_loop()
        try:
            async with opening as store:
                opened.set_result(store)
                await asyncio.wrap_future(self._closing)
        except Exception as error:
            if opened.done():
                raise
            opened.set_exception(error)

    def run(self, work: Callable[[Store], Coroutine[Any, Any, T]]) -> T:
        if self._closing.done():
            raise HeadwaterError("The store is closed. Open it again with `headwater.connect_blocking()`.")
        if threading.current_thread() is self._thread:
            raise HeadwaterError("The store is used by one of its own arguments. Make a list of that first.")
        running = asyncio.run_coroutine_threadsafe(work(self.store), self._loop)
        try:
            return running.result()
        finally:
            # Interrupting a notebook's cell ends the work too.
            running.cancel()

    def close(self) -> None:
        self._closing.set_result(None)
        if threading.current_thread() is not self._thread:
            self._thread.join()


def _listed(argument: object) -> object:
    return list(argument) if isinstance(argument, Iterator) else argument


def _blocking(
    method: Callable[Concatenate[Store, P], Coroutine[Any, Any, T]],
) -> Callable[Concatenate["BlockingStore", P], T]:
    @wraps(method)
    def run(self: "BlockingStore", /, *arguments: P.args, **options: P.kwargs) -> T:
        # A generator runs in the caller's thread, where it may use the store and can be interrupted.
        listed: Any = list(map(_listed, arguments))
        named: Any = {name: _listed(value) for name, value in options.items()}
        return self._loop.run(lambda store: method(store, *listed, **named))

    return run


class BlockingStore:
    """A `Store` whose methods return their results. Get one from `connect_blocking`. Threads may share it."""

    def __init__(self, opening: AbstractAsyncContextManager[Store]) -> None:
        self._loop = _Loop(opening)
        self._close = weakref.finalize(self, self._loop.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._close()

    def nodes(
        self, document: str, variables: Mapping[str, Any] | None = None, *, operation: str | None = None
    ) -> Iterator[Any]:
        """Yield every item of the connection that a query selects, asking for one page after another."""
        pages = self._loop.store._pages(document, variables, operation)

        async def next_page(_: Store) -> list[Any] | None:
            return await anext(pages, None)

        while (page := self._loop.run(next_page)) is not None:
            yield from page

    query = _blocking(Store.query)
    graph = _blocking(Store.graph)
    sync = _blocking(Store.sync)
    revert = _blocking(Store.revert)
    erase = _blocking(Store.erase)
    apply = _blocking(Store.apply)
    record = _blocking(Store.record)
    import_sql = _blocking(Store.import_sql)
    find = _blocking(Store.find)
    reindex = _blocking(Store.reindex)
    history = _blocking(Store.history)
    explain = _blocking(Store.explain)
    review_change = _blocking(Store.review_change)
