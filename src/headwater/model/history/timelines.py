"""An object's states through time. Each is decided by `explain`, as today's is, so past and present cannot disagree."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, Generic, NamedTuple, TypeVar

from headwater.model.history.moments import FOREVER, Period, Span, TypePast
from headwater.model.objects.ontology import ConflictRule, Object, ObjectType
from headwater.model.objects.values import (
    Edit,
    Evidence,
    Explanation,
    Point,
    ProjectedRow,
    SourceKind,
    explain,
)
from headwater.model.paging import to_ticks
from headwater.model.syncs.tables import Json

T = TypeVar("T")


class PastRow(NamedTuple):
    projection_id: int
    row: ProjectedRow
    pruned: bool
    """Whether its cells, or those of an earlier row that it has cells from, are gone."""


class PastEdit(NamedTuple):
    property_id: int
    edit: Edit


class PastPoint(NamedTuple):
    property_id: int
    point: Point
    stored_in: int
    """The version under which its row is stored, or 0 for a posted point."""
    row_index: int
    pruned: bool


@dataclass(frozen=True, slots=True)
class Timeline:
    """All evidence about one object that held at the start of a span or during it."""

    span: Span
    presence: Sequence[Period[Object]]
    rows: Sequence[Period[PastRow]]
    edits: Sequence[Period[PastEdit]]
    points: Sequence[Period[PastPoint]]

    def moment_ids(self, past: TypePast) -> list[int]:
        """The span's start, and each of its moments at which the object may have changed."""
        periods: list[Period[Any]] = [*self.presence, *self.rows, *self.edits, *self.points]
        bounds = {bound for period in periods for bound in period[:2]}
        bounds.update(since for since, _ in past.definitions)
        start, end = self.span.start, min(self.span.end, FOREVER - 1)
        return [start, *sorted(bound for bound in bounds if start < bound <= end)]


@dataclass(frozen=True, slots=True)
class State:
    """An object while it exists."""

    object_type: ObjectType
    explanation: Explanation
    unknown: frozenset[str]
    """The properties whose values depend on rows that were pruned."""
    pruned: bool
    """Whether any row behind the explanation was pruned."""
    subject: Object

    def value(self, name: str) -> Json:
        decision = self.explanation.decisions.get(name)
        return decision.value if decision else None

    def differs(self, other: "State", name: str) -> bool:
        return not same_value(self.value(name), other.value(name))


def same_value(one: Json, other: Json) -> bool:
    """Whether two JSON values are equal. To Python, true is also 1."""
    if one != other or isinstance(one, bool) != isinstance(other, bool):
        return False
    if isinstance(one, dict):
        return all(same_value(one[name], other[name]) for name in one)
    return not isinstance(one, list) or all(map(same_value, one, other))


class _Sweep(Generic[T]):
    """Gives what holds at each of a rising series of moments: of each slot, the record of the lowest rank."""

    def __init__(
        self,
        periods: Sequence[Period[T]],
        slot: Callable[[T], int],
        rank: Callable[[T], tuple[int, ...]] = lambda _: (),
    ) -> None:
        self._coming = sorted(periods, key=lambda period: period.since, reverse=True)
        self._slot, self._rank = slot, rank
        self._begun: dict[int, list[tuple[tuple[int, ...], int, int, T]]] = defaultdict(list)

    def at(self, moment_id: int) -> list[T]:
        while self._coming and self._coming[-1].since <= moment_id:
            _, until, held = self._coming.pop()
            heapq.heappush(self._begun[self._slot(held)], (self._rank(held), until, len(self._coming), held))
        for heap in self._begun.values():
            while heap and heap[0][1] <= moment_id:
                heapq.heappop(heap)
        return [heap[0][3] for heap in self._begun.values() if heap]


def _latest_first(past: PastPoint) -> tuple[int, ...]:
    return -to_ticks(past.point.at), -past.point.commit_id, -past.stored_in, -past.row_index


def states(
    timeline: Timeline, past: TypePast, time_of: Callable[[int], datetime]
) -> Iterator[tuple[int, State | None]]:
    """Yield each of the timeline's moments with the state that it left. That is None where there was no object."""
    presence = _Sweep(timeline.presence, lambda _: 0)
    rows = _Sweep(timeline.rows, lambda row: row.projection_id)
    edits = _Sweep(timeline.edits, lambda edit: edit.property_id)
    points = _Sweep(timeline.points, lambda point: point.property_id, _latest_first)
    for moment_id in timeline.moment_ids(past):
        subject = next(iter(presence.at(moment_id)), None)
        if subject is None or not subject.present or (object_type := past.at(moment_id)) is None:
            yield moment_id, None
        else:
            held = rows.at(moment_id), edits.at(moment_id), points.at(moment_id)
            yield moment_id, _state(object_type, subject, *held, time_of(moment_id))


def _state(
    object_type: ObjectType,
    subject: Object,
    rows: Sequence[PastRow],
    edits: Sequence[PastEdit],
    points: Sequence[PastPoint],
    as_of: datetime,
) -> State:
    evidence = Evidence(
        {row.projection_id: row.row for row in rows},
        dict(edits),
        {point.property_id: point.point for point in points},
    )
    explanation = explain(object_type, subject, evidence, as_of)
    pruned_rows = {row.projection_id for row in rows if row.pruned}
    pruned_points = {point.property_id for point in points if point.pruned}
    if not pruned_rows and not pruned_points:
        return State(object_type, explanation, frozenset(), False, subject)

    unknown = set()
    for name, decision in explanation.decisions.items():
        giving = [
            projection
            for projection in object_type.projections
            if projection.id in evidence.rows and name in projection.columns
        ]
        settled = decision.winner.source.kind is SourceKind.IDENTITY or (
            decision.winner.source.kind is SourceKind.EDIT
            and all(projection.conflicts is ConflictRule.EDITS_WIN for projection in giving)
        )
        if object_type.properties[name].id in pruned_points or (
            not settled and any(projection.id in pruned_rows for projection in giving)
        ):
            unknown.add(name)
    known = {name: decision for name, decision in explanation.decisions.items() if name not in unknown}
    return State(object_type, replace(explanation, decisions=known), frozenset(unknown), True, subject)
