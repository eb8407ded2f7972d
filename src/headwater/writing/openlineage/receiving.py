"""Group commit: the events that arrive while one transaction runs share the next."""

import asyncio
import logging
from collections import deque
from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple, TypeAlias

from headwater.formats.openlineage.events import read_event
from headwater.model.access import Right, Viewer
from headwater.model.errors import HeadwaterError, UnavailableError
from headwater.model.lineage_events import Event
from headwater.model.tables import Json
from headwater.settings import Settings
from headwater.store.database import Database
from headwater.writing.lineage import authorize
from headwater.writing.openlineage.storing import named_in, store_events

BATCH_EVENTS = 500
BATCH_BYTES = 2**23

Outcome: TypeAlias = bool | HeadwaterError
"""Whether a committed event was new, or why it was not stored."""

_log = logging.getLogger(__name__)


def checked_event(value: Json, viewer: Viewer) -> Event | HeadwaterError:
    """What can be refused without the database is, so that it costs the others in its batch nothing."""
    try:
        if viewer.admin:
            return read_event(value)
        event = read_event(value, partial(viewer.may, Right.INGEST))
        authorize(viewer, Right.INGEST, *named_in(event), {})
    except HeadwaterError as error:
        return error
    return event


class _Waiting(NamedTuple):
    event: Event
    viewer: Viewer
    outcome: asyncio.Future[Outcome]


class Receiver:
    """One for each process."""

    def __init__(self, database: Database, settings: Settings) -> None:
        self._database, self._settings = database, settings
        self._waiting: deque[_Waiting] = deque()
        self._waiting_bytes = 0
        self._committing: asyncio.Task[None] | None = None

    async def receive(self, events: Iterable[Event | HeadwaterError], viewer: Viewer) -> list[Outcome]:
        """Returns when each is committed or refused."""
        if self._waiting_bytes > self._settings.event_backlog_bytes:
            raise UnavailableError(
                "More events wait to be stored than HEADWATER_EVENT_BACKLOG_BYTES allows. Try again."
            )
        outcomes = []
        for event in events:
            outcomes.append(asyncio.get_running_loop().create_future())
            if isinstance(event, HeadwaterError):
                outcomes[-1].set_result(event)
            else:
                self._waiting.append(_Waiting(event, viewer, outcomes[-1]))
                self._waiting_bytes += len(event.body)
        if self._waiting and (self._committing is None or self._committing.done()):
            self._committing = asyncio.create_task(self._commit_all())
        return [await outcome for outcome in outcomes]

    async def _commit_all(self) -> None:
        while self._waiting:
            batch: list[_Waiting] = []
            size = 0
            while self._waiting and len(batch) < BATCH_EVENTS and size < BATCH_BYTES:
                batch.append(self._waiting.popleft())
                size += len(batch[-1].event.body)
            self._waiting_bytes -= size
            for each, outcome in zip(batch, await self._commit(batch), strict=True):
                if not each.outcome.done():
                    each.outcome.set_result(outcome)

    async def _commit(self, batch: Sequence[_Waiting]) -> Sequence[Outcome]:
        """A batch that fails is halved until the event at fault stands alone."""
        try:
            return await store_events(self._database, self._settings, [(w.event, w.viewer) for w in batch])
        except UnavailableError as error:
            return [error] * len(batch)
        except HeadwaterError as error:
            fault = error
        except Exception:
            if len(batch) == 1:
                _log.exception("Storing the event %s failed.", batch[0].event.hash)
            fault = UnavailableError("The event could not be stored. See Headwater's log, and try again.")
        if len(batch) == 1:
            return [fault]
        half = len(batch) // 2
        return [*await self._commit(batch[:half]), *await self._commit(batch[half:])]
