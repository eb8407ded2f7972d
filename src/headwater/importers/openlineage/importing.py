"""Importing files of OpenLineage events, in the same batches in which a server stores events."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from headwater.importers.openlineage.files import read_events
from headwater.model.access.viewers import Viewer
from headwater.model.errors import HeadwaterError, UnavailableError
from headwater.model.openlineage.events import Event
from headwater.writing.openlineage.receiving import BATCH_BYTES, BATCH_EVENTS, Receiver, checked_event
from headwater.writing.writer import Writer


@dataclass(slots=True)
class EventCounts:
    """The running totals of an import of events."""

    new: int = 0
    repeated: int = 0
    refused: int = 0
    bytes_read: int = 0


async def import_events(
    writer: Writer,
    paths: Sequence[Path],
    on_refusal: Callable[[str], None],
    on_progress: Callable[[EventCounts], None] | None = None,
    encoding: str | None = None,
) -> EventCounts:
    """Store the events of the files, and return their counts.

    A bad event is reported to `on_refusal` with its file and line, and does not stop the others.
    """
    receiver, counts = Receiver(writer.database, writer.settings), EventCounts()
    for batch in _batches(paths, writer.viewer, counts, encoding):
        outcomes = await receiver.receive(batch.values(), writer.viewer)
        for (_, path, line), outcome in zip(batch, outcomes, strict=True):
            if isinstance(outcome, UnavailableError):
                raise outcome
            if isinstance(outcome, HeadwaterError):
                counts.refused += 1
                on_refusal(f"{path}:{line}: {outcome}")
            else:
                counts.new += outcome
                counts.repeated += not outcome
        if on_progress:
            on_progress(counts)
    return counts


def _batches(
    paths: Iterable[Path], viewer: Viewer, counts: EventCounts, encoding: str | None
) -> Iterator[dict[tuple[int, Path, int], Event | HeadwaterError]]:
    """Yield the files' events in batches, each event keyed by its index in the batch, its file and its line."""
    batch: dict[tuple[int, Path, int], Event | HeadwaterError] = {}
    size = 0
    for path in paths:
        before = counts.bytes_read
        for line, value, bytes_read in read_events(path, encoding):
            event = value if isinstance(value, HeadwaterError) else checked_event(value, viewer)
            batch[len(batch), path, line] = event
            size += len(event.body) if isinstance(event, Event) else 0
            counts.bytes_read = before + bytes_read
            if len(batch) >= BATCH_EVENTS or size >= BATCH_BYTES:
                yield batch
                batch, size = {}, 0
    yield batch
