"""Batching incoming events: those that arrive while one transaction runs are committed together in the next."""

import asyncio
import logging
from collections import deque
from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple, TypeAlias
from weakref import WeakValueDictionary

from headwater.formats.openlineage.events import read_event
from headwater.model.access.viewers import Right, Viewer
from headwater.model.errors import HeadwaterError, UnavailableError
from headwater.model.openlineage.events import Event
from headwater.model.syncs.tables import Json
from headwater.settings import Settings
from headwater.store.db.database import Database
from headwater.writing.lineage.recording import authorize
from headwater.writing.openlineage.storing import named_in, store_events
from headwater.writing.writer import Writer

BATCH_EVENTS = 500
BATCH_BYTES = 2**23
# A batch that takes longer, as while its SQL is analysed, lets up to this many later ones go ahead.
_SLOW_SECONDS, _SLOW_BATCHES = 1, 3

Outcome: TypeAlias = bool | HeadwaterError
"""Whether a committed event was new, or why it was not stored."""

_log = logging.getLogger(__name__)


def checked_event(value: Json, viewer: Viewer) -> Event | HeadwaterError:
    """Parse an event and check the viewer's grants on its names. Return the event, or the error that refuses it.

    This needs no database, so an event that is refused here costs the others in its batch nothing.
    """
    try:
        if viewer.admin:
            return read_event(value)
        event = read_event(value, partial(viewer.may, Right.INGEST))
        authorize(viewer, Right.INGEST, *named_in(event), {})
    except HeadwaterError as error:
        # Its traceback would keep the frames of every refused event of a batch.
        return error.with_traceback(None)
    return event


class _Waiting(NamedTuple):
    event: Event
    viewer: Viewer
    outcome: asyncio.Future[Outcome]
    deadline: float | None


class Receiver:
    """A queue of events that commits them in batches. The requests of one process share one receiver."""

    def __init__(self, database: Database, settings: Settings) -> None:
        self._database, self._settings = database, settings
        self._waiting: deque[_Waiting] = deque()
        self._waiting_bytes = 0
        self._committing: asyncio.Task[None] | None = None
        self._batches: set[asyncio.Task[None]] = set()

    async def receive(
        self, events: Iterable[Event | HeadwaterError], viewer: Viewer, deadline: float | None = None
    ) -> list[Outcome]:
        """Queue events, and return their outcomes once each is committed or refused.

        At `deadline` it stops waiting for other writers.
        """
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
                self._waiting.append(_Waiting(event, viewer, outcomes[-1], deadline))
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
            self._batches.add(task := asyncio.create_task(self._answer(batch)))
            task.add_done_callback(self._batches.discard)
            await asyncio.wait([task], timeout=_SLOW_SECONDS)
            if len(self._batches) > _SLOW_BATCHES:
                await asyncio.wait(self._batches, return_when=asyncio.FIRST_COMPLETED)

    async def _answer(self, batch: Sequence[_Waiting]) -> None:
        for waiting, outcome in zip(batch, await self._commit(batch), strict=True):
            if not waiting.outcome.done():
                waiting.outcome.set_result(outcome)

    async def _commit(self, batch: Sequence[_Waiting]) -> Sequence[Outcome]:
        """Store a batch and return its outcomes. A batch that fails is halved until the event at fault is alone."""
        deadline = min((waiting.deadline for waiting in batch if waiting.deadline), default=None)
        try:
            events = [(waiting.event, waiting.viewer) for waiting in batch]
            return await store_events(self._database, self._settings, events, deadline)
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


# The references are weak because an idle receiver holds nothing worth keeping.
_receivers: WeakValueDictionary[Database, Receiver] = WeakValueDictionary()


async def receive_events(writer: Writer, events: Iterable[Event | HeadwaterError]) -> list[Outcome]:
    """Store events through the `Receiver` that this process's requests share, and return their outcomes."""
    receiver = _receivers.get(writer.database) or Receiver(writer.database, writer.settings)
    _receivers[writer.database] = receiver
    return await receiver.receive(events, writer.viewer, writer.deadline)
