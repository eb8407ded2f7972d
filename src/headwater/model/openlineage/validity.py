"""Working out from an asset's observations when each of its derivations and columns was valid."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple, TypeAlias

from headwater.model.lineage.reports import SchemaField
from headwater.model.openlineage.observations import ObservationTopic

Span: TypeAlias = tuple[datetime, datetime | None]
"""A stretch of time that includes its start and excludes its end. An end of None means that it is still open."""


class Observation(NamedTuple):
    """What was asserted about one topic of an asset at one time. Without a digest, that topic ended."""

    at: datetime
    topic: ObservationTopic
    digest: str | None
    pipeline_id: int | None = None


@dataclass(slots=True)
class ValidityPeriod:
    """A period in which one pipeline made a target in one way. Each is stored as one derivation."""

    pipeline_id: int | None
    digest: str
    created_at: datetime
    """The start of the first of the pipeline's consecutive periods for this target."""
    valid_from: datetime
    valid_to: datetime | None
    last_seen_at: datetime | None
    """When this lineage was last observed. None if that was before the observations being replayed."""
    derivation_id: int | None = None


def lineage_periods(
    carried: Iterable[ValidityPeriod], observations: Iterable[Observation]
) -> list[ValidityPeriod]:
    """Return the periods of one target's lineage, given its observations in order.

    `carried` are the periods that were open just before the first observation. They are changed in place. The only
    SCHEMA observations expected are drops of the dataset, and each ends every open period.
    """
    periods = list(carried)
    current = {period.pipeline_id: period for period in periods}
    for at, topic, digest, pipeline_id in observations:
        if topic is ObservationTopic.SCHEMA:
            while current:
                current.popitem()[1].valid_to = at
            continue
        before = current.pop(pipeline_id, None)
        if before and before.digest == digest:
            before.last_seen_at = at
            current[pipeline_id] = before
            continue
        if before:
            before.valid_to = at
        if digest:
            current[pipeline_id] = ValidityPeriod(
                pipeline_id, digest, before.created_at if before else at, at, None, at
            )
            periods.append(current[pipeline_id])
    return periods


@dataclass(slots=True)
class ColumnValidity:
    """The spans of time in which a column existed, with its latest type and position."""

    spans: list[Span] = field(default_factory=list)
    data_type: str | None = None
    position: int | None = None

    @property
    def alive(self) -> bool:
        return bool(self.spans) and self.spans[-1][1] is None

    def begin(self, at: datetime) -> None:
        if not self.alive:
            resumed = self.spans and self.spans[-1][1] == at
            self.spans.append((self.spans.pop()[0] if resumed else at, None))

    def end(self, at: datetime) -> None:
        if self.alive and (since := self.spans.pop()[0]) < at:
            self.spans.append((since, at))


def before(spans: Iterable[Span], at: datetime) -> list[Span]:
    """Return the spans as they stood just before `at`."""
    return [(since, until if until and until < at else None) for since, until in spans if since < at]


def united(spans: Iterable[Span]) -> list[Span]:
    """Return the spans in order, with those that overlap or touch merged."""
    result: list[Span] = []
    for since, until in sorted(spans, key=lambda span: span[0]):
        if result and ((last := result[-1][1]) is None or since <= last):
            result[-1] = result[-1][0], last and until and max(last, until)
        else:
            result.append((since, until))
    return result


@dataclass(slots=True)
class SchemaHistory:
    """A dataset's columns through time. Names bind as in SQL: exactly, else regardless of letter case."""

    columns: dict[str, ColumnValidity]
    known: bool
    """Whether a schema has listed all of the columns."""
    dropped_at: datetime | None
    in_use: bool = True
    """Whether anything but the dataset's own events may have used its columns."""

    def see(self, at: datetime, topic: ObservationTopic, fields: Sequence[SchemaField] | None) -> None:
        """Apply the next observation of the dataset's columns. `fields` is None if the dataset was dropped."""
        if topic is ObservationTopic.READS and (self.known or self.dropped_at):
            return
        if topic is ObservationTopic.CLEARS:
            for column in () if self.in_use else self.columns.values():
                column.end(at)
            return
        if topic is ObservationTopic.SCHEMA and fields is not None and not fields:
            self.known, self.dropped_at = False, None
            return
        listed = self.respelled(fields or ())
        for position, (name, data_type) in enumerate(listed.items()):
            column = self.columns.setdefault(name, ColumnValidity())
            column.begin(at)
            column.data_type = data_type or column.data_type
            in_order = topic is ObservationTopic.LISTS or data_type is not None
            if topic is ObservationTopic.SCHEMA or (in_order and not self.known):
                column.position = position
        self.dropped_at = None if fields is not None else at
        if topic is ObservationTopic.SCHEMA:
            self.known = fields is not None
            for name in self.columns.keys() - listed.keys():
                self.columns[name].end(at)

    def respelled(self, fields: Sequence[SchemaField]) -> dict[str, str | None]:
        """Return each field's type by name, spelled as the known column that the field binds to, if any."""
        given = {column.name: column.data_type for column in fields}
        if given.keys() <= self.columns.keys():
            return given
        alike: dict[str, list[str]] = {}
        for name in self.columns.keys() - given.keys():
            alike.setdefault(name.casefold(), []).append(name)
        spelled = {}
        for name, data_type in given.items():
            stored = () if name in self.columns else alike.pop(name.casefold(), ())
            spelled[stored[0] if len(stored) == 1 else name] = data_type
        return spelled
