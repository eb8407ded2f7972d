"""Deciding an object's property values. One result holds each value and its explanation, so they cannot disagree."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from headwater.model.cells import convert, parse_time
from headwater.model.errors import DataError, HeadwaterError
from headwater.model.json_values import excerpt, to_json_value
from headwater.model.objects.keys import key_value
from headwater.model.objects.ontology import (
    ConflictRule,
    Link,
    Object,
    ObjectType,
    Projection,
    ProjectionRole,
    Property,
)
from headwater.model.records import PRESENT
from headwater.model.syncs.tables import Cells, Json, PropertyType, Spelling


class SourceKind(StrEnum):
    PROJECTION = "PROJECTION"
    EDIT = "EDIT"
    TELEMETRY = "TELEMETRY"
    IDENTITY = "IDENTITY"


@dataclass(frozen=True, slots=True)
class Source:
    """Where a value came from: a projected row, an edit, a telemetry point or the object's own key."""

    kind: SourceKind
    key: str
    commit_id: int | None = None
    projection: Projection | None = field(default=None, compare=False)
    run_id: int | None = None
    version_id: int | None = None
    """The version that was applied."""
    row_index: int | None = None
    """The row's index in that version, or in `stored_in`."""
    stored_in: int | None = None
    """The earlier version under which the row is stored, if the applied one carried it over."""
    as_of: datetime = PRESENT
    """The time for which the explanation is made."""
    at: datetime | None = None
    """A telemetry point's own time."""
    point_row: tuple[int, int] | None = field(default=None, compare=False)
    """The version under which a telemetry point's row is stored, and its index there."""


IDENTITY = Source(SourceKind.IDENTITY, "identity")


def edit_source(commit_id: int, as_of: datetime = PRESENT) -> Source:
    return Source(SourceKind.EDIT, f"commit:{commit_id}", commit_id, as_of=as_of)


def row_source(
    projection: Projection,
    run_id: int,
    version_id: int,
    row_index: int,
    as_of: datetime = PRESENT,
    *,
    earlier: bool = False,
) -> Source:
    """The source for a stored row. An `earlier` one has since been updated, but still gives some of the cells."""
    base = projection.base
    applied, stored_in = (base.version_id, version_id) if version_id < base.version_id else (version_id, None)
    key = f"projection:{projection.name}@{applied}" if earlier else f"projection:{projection.name}"
    run_id = max(run_id, base.run_id)
    return Source(SourceKind.PROJECTION, key, None, projection, run_id, applied, row_index, stored_in, as_of)


class EarlierRow(NamedTuple):
    """A row that an update replaced, and the columns whose cells the update left as this row brought them.

    Where a revert has brought them back since, it names the revert's row, and `cells` are still the replaced row's.
    """

    run_id: int
    version_id: int
    row_index: int
    cells: Cells
    columns: Sequence[str]


@dataclass(frozen=True, slots=True)
class ProjectedRow:
    """The stored row that a projection matched to an object."""

    run_id: int
    version_id: int
    index: int
    cells: Cells
    earlier: Sequence[EarlierRow] = ()

    def brought_by(self, column: str) -> EarlierRow | None:
        """The earlier row that gets the credit for a cell."""
        found = next((row for row in self.earlier if column in row.columns), None)
        return found if found and found.version_id != self.version_id else None

    def first_with(self, column: str) -> Cells:
        """The cells that a cell first came with, which hold its time."""
        return next((row.cells for row in self.earlier if column in row.columns), self.cells)


@dataclass(frozen=True, slots=True)
class Edit:
    commit_id: int
    at: datetime
    value: Json
    """The value that was entered. None clears the property."""


@dataclass(frozen=True, slots=True)
class Point:
    """One value of a telemetry property, at a time."""

    commit_id: int
    at: datetime
    value: Json
    projection_id: int | None
    version_id: int | None
    stored_in: int | None = None
    """The version under which its row is stored, if a row brought it."""
    row_index: int | None = None


@dataclass(frozen=True, slots=True)
class Evidence:
    """All that is stored about one object."""

    rows: Mapping[int, ProjectedRow]
    """The object's rows, by projection id."""
    edits: Mapping[int, Edit]
    """The object's edits, by property id."""
    points: Mapping[int, Point]
    """The latest point of each telemetry property, by property id."""


@dataclass(frozen=True, slots=True)
class CandidateValue:
    """The value that one source gives a property."""

    source: Source
    value: Json
    column: str | None = None


@dataclass(frozen=True, slots=True)
class Resolution:
    """The rule and the two times that decided between a row and an edit."""

    rule: ConflictRule
    source_at: datetime | None
    edited_at: datetime | None


@dataclass(frozen=True, slots=True)
class Decision:
    """The winning value of one property, and the candidate that it beat."""

    name: str
    winner: CandidateValue
    replaced: CandidateValue | None = None
    resolution: Resolution | None = None
    candidates: tuple[CandidateValue, ...] = ()
    """All that lost, best first."""
    subject: Object | Link | None = field(default=None, compare=False)
    """The object whose value it is, or the link whose target it names."""

    @property
    def value(self) -> Json:
        return self.winner.value

    @property
    def removed(self) -> bool:
        return self.winner.value is None


@dataclass(frozen=True, slots=True)
class Existence:
    """Why an object or a link exists: its source, and the key columns where that is a row."""

    source: Source
    columns: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Explanation:
    """Why an object exists and has its values. A link has one too, whose one decision is its target's key."""

    existence: Existence
    decisions: Mapping[str, Decision] = field(default_factory=dict)
    """The decisions by property name, in the order declared. A property that nothing has ever set has none."""

    @property
    def candidates(self) -> list[CandidateValue]:
        """The winning and the losing values of every decision."""
        return [
            candidate
            for decision in self.decisions.values()
            for candidate in (decision.winner, *decision.candidates)
        ]

    @property
    def sources(self) -> list[Source]:
        cited = (self.existence.source, *(candidate.source for candidate in self.candidates))
        by_key: dict[str, Source] = {}
        for source in cited:
            # One commit can append the points of several properties, each with a time of its own.
            same_time = by_key.get(source.key, source).at == source.at
            by_key[source.key] = source if same_time else replace(source, at=None)
        return list(by_key.values())

    @property
    def edits_in_force(self) -> dict[int, int]:
        """The ids of the edits' commits that make it exist or decide a value, each with how many values."""
        winners = (decision.winner.source for decision in self.decisions.values())
        won = Counter(source.commit_id for source in winners if source.kind is SourceKind.EDIT)
        return {
            commit_id: won[commit_id] for commit_id in (self.existence.source.commit_id, *won) if commit_id
        }

    def title(self, object_type: ObjectType) -> str | None:
        """The value of the title property, or else of the key."""
        decision = self.decisions.get((object_type.title or object_type.primary_key).name)
        return None if decision is None or decision.value is None else str(decision.value)


def explain(
    object_type: ObjectType, subject: Object, evidence: Evidence, as_of: datetime = PRESENT
) -> Explanation:
    """Decide each property of an object from its rows, edits and telemetry. All are given as they were `as_of`."""
    rows = [
        (row_source(projection, row.run_id, row.version_id, row.index, as_of), projection, row)
        for projection in object_type.projections
        if (row := evidence.rows.get(projection.id))
    ]
    decisions = {}
    for prop in object_type.properties.values():
        if prop.id == object_type.primary_key.id:
            key = key_value(subject.key, prop.data_type)
            identity = IDENTITY if as_of is PRESENT else replace(IDENTITY, as_of=as_of)
            decisions[prop.name] = Decision(prop.name, CandidateValue(identity, key), subject=subject)
        elif prop.telemetry:
            if point := evidence.points.get(prop.id):
                latest = point_candidate(object_type, prop, point, as_of)
                decisions[prop.name] = Decision(prop.name, latest, subject=subject)
        elif decision := _decide(subject, prop, rows, evidence.edits.get(prop.id), as_of):
            decisions[prop.name] = decision
    return Explanation(_existence(subject, rows, as_of), decisions)


_Rows = Sequence[tuple[Source, Projection, ProjectedRow]]


def _existence(subject: Object, rows: _Rows, as_of: datetime) -> Existence:
    for source, projection, _ in rows:
        if projection.role is ProjectionRole.BACKING:
            return Existence(source, projection.key_columns)
    if not subject.present:
        return Existence(IDENTITY)
    assert subject.created_in is not None, "an object without a backing row was created by an edit"
    return Existence(edit_source(subject.created_in, as_of))


def point_candidate(
    object_type: ObjectType, prop: Property, point: Point, as_of: datetime = PRESENT
) -> CandidateValue:
    """A telemetry point's value, with its source."""
    projection = object_type.projection(point.projection_id)
    source = Source(
        SourceKind.TELEMETRY,
        f"commit:{point.commit_id}",
        point.commit_id,
        projection,
        version_id=max(point.version_id or 0, projection.base.version_id) if projection else None,
        as_of=as_of,
        at=point.at,
        point_row=(point.stored_in, point.row_index or 0) if point.stored_in else None,
    )
    return CandidateValue(source, point.value, projection.columns[prop.name] if projection else None)


def _decide(
    subject: Object, prop: Property, rows: _Rows, edit: Edit | None, as_of: datetime
) -> Decision | None:
    ranked = []
    for source, projection, row in reversed(rows):
        if column := projection.columns.get(prop.name):
            value = convert(row.cells.get(column), prop.data_type, projection.spelling(column))
            earlier = row.brought_by(column) if row.earlier else None
            credited = row_source(projection, *earlier[:3], as_of, earlier=True) if earlier else source
            ranked.append((CandidateValue(credited, value, column), projection, row))
    ranked.sort(key=lambda entry: entry[0].value is None)
    edited = CandidateValue(edit_source(edit.commit_id, as_of), edit.value) if edit else None
    if not ranked:
        return Decision(prop.name, edited, subject=subject) if edited else None

    best, projection, row = ranked[0]
    # An empty cell offers no value, so it loses to nothing but an edit.
    others = tuple(entry[0] for entry in ranked[1:] if entry[0].value is not None) if len(ranked) > 1 else ()
    if edit is None or edited is None:
        return Decision(prop.name, best, others[0] if others else None, None, others, subject)
    winner, loser, resolution = edited, best, None
    if projection.conflicts is ConflictRule.MOST_RECENT and projection.time_column is not None:
        cells = row.first_with(projection.columns[prop.name])
        source_at = parse_time(cells.get(projection.time_column), projection.spelling(projection.time_column))
        resolution = Resolution(ConflictRule.MOST_RECENT, source_at, edit.at)
        if source_at is not None and source_at >= edit.at:
            winner, loser = best, edited
    return Decision(prop.name, winner, loser, resolution, (loser, *others), subject)


def unedited_value(prop: Property, cells: Sequence[tuple[Json, Spelling]]) -> Json:
    """The value that `_decide` gives a property without an edit, from its cell in each projection, in their order."""
    for cell, spelling in reversed(cells):
        if (value := convert(cell, prop.data_type, spelling)) is not None:
            return value
    return None


def entered_value(prop: Property, value: Json) -> Json:
    """Convert a value that a client gave for a property to the property's type."""
    try:
        plain = to_json_value(value)
        # Unlike a cell, it is JSON already: text here is a string, not a document to parse.
        if prop.data_type is PropertyType.JSON or (
            prop.data_type is PropertyType.TEXT and isinstance(plain, str)
        ):
            return plain
        return convert(plain, prop.data_type)
    except DataError:
        raise HeadwaterError(
            f"{excerpt(value)!r} cannot be stored in {prop.name!r}. Give {EXPECTED[prop.data_type]}."
        ) from None


EXPECTED = {
    PropertyType.TEXT: "text without NUL characters",
    PropertyType.NUMBER: "a number, such as 1234.5",
    PropertyType.INTEGER: "a whole number of at most 64 bits",
    PropertyType.BOOLEAN: "true or false",
    PropertyType.DATE: "a date, such as 2026-04-03",
    PropertyType.TIMESTAMP: "a time, such as 2026-04-03T09:30:00Z",
    PropertyType.JSON: "JSON without NUL characters, NaN or very deep nesting",
}
"""What a message asks for, where a value is not of its type."""
