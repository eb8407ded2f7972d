"""Hands a process's events to its subscriptions, from one listening connection."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager, suppress
from typing import Self

from headwater.model.errors import HeadwaterError, LimitError, UnavailableError
from headwater.settings import Settings
from headwater.store.db.database import Database
from headwater.store.db.notifications import Notification, NotificationTopic, listen

Interest = tuple[NotificationTopic, int | None]
"""What a subscription listens for: a topic, and an asset's id or None for all assets."""

_CONNECT_SECONDS = 10


class EventStream:
    """One subscription's events in the order of their commits. It raises rather than skip one."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._waiting: deque[Notification] = deque()
        self._fault: HeadwaterError | None = None
        self._changed = asyncio.Event()

    def put(self, event: Notification) -> None:
        if self._fault:
            return
        self._waiting.append(event)
        self._changed.set()
        if len(self._waiting) > self._limit:
            self._waiting.clear()
            self._fault = LimitError(
                f"The subscription fell behind by more than the limit of {self._limit:,} events. "
                "Subscribe again and refetch, or raise HEADWATER_MAX_WAITING_EVENTS."
            )

    def fail(self, fault: HeadwaterError) -> None:
        self._fault = self._fault or fault
        self._changed.set()

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Notification:
        while not self._waiting:
            if self._fault:
                raise self._fault
            self._changed.clear()
            await self._changed.wait()
        return self._waiting.popleft()


class EventStreams:
    """The event streams of one process.

    It only connects for the first subscription, so a server without any pays nothing.
    """

    def __init__(self, database: Database, settings: Settings) -> None:
        self._url = settings.listen_url or database.url
        self._settings = settings
        self._streams: dict[Interest, set[EventStream]] = {}
        self._listening = asyncio.Event()
        self._listener: asyncio.Task[None] | None = None
        self.turns = asyncio.Semaphore(max(1, settings.pool_size // 2))
        """Held while an event is read, so that many subscribers leave half of the pool to requests."""

    @asynccontextmanager
    async def open(self, interests: Collection[Interest]) -> AsyncIterator[EventStream]:
        if self._listener is None:
            channel = self._settings.database_schema
            self._listener = asyncio.create_task(listen(self._url, channel, self._deliver, self._note_state))
        try:
            async with asyncio.timeout(_CONNECT_SECONDS):
                await self._listening.wait()
        except TimeoutError:
            raise UnavailableError(
                "The server cannot listen to its database. Try again, or check HEADWATER_LISTEN_URL."
            ) from None
        stream = EventStream(self._settings.max_waiting_events)
        for interest in interests:
            self._streams.setdefault(interest, set()).add(stream)
        try:
            yield stream
        finally:
            for interest in interests:
                self._streams[interest].discard(stream)
                if not self._streams[interest]:
                    del self._streams[interest]

    async def aclose(self) -> None:
        if self._listener:
            self._listener.cancel()
            with suppress(asyncio.CancelledError):
                await self._listener

    def _deliver(self, event: Notification) -> None:
        for asset_id in (event.asset_id, None):
            for stream in self._streams.get((event.topic, asset_id), ()):
                stream.put(event)

    def _note_state(self, listening: bool) -> None:
        if listening:
            self._listening.set()
            return
        self._listening.clear()
        for stream in set().union(*self._streams.values()):
            stream.fail(UnavailableError("The database connection was lost. Subscribe again and refetch."))
