"""Deciding an object's property values. One result holds each value and its explanation, so they cannot disagree."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

from headwater.model.cells import convert, parse_time
from headwater.model.errors import DataError, HeadwaterError
from headwater.model.json_values import excerpt, to_json_value
from headwater.model.objects.ontology import (
    ConflictRule,
    Object,
    ObjectType,
    Projection,
    ProjectionRole,
    Property,
)
from headwater.model.syncs.tables import Cells, Json, PropertyType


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
    row_index: int | None = None


IDENTITY = Source(SourceKind.IDENTITY, "identity")


def edit_source(commit_id: int) -> Source:
    return Source(SourceKind.EDIT, f"commit:{commit_id}", commit_id)


def row_source(projection: Projection, run_id: int, version_id: int, row_index: int) -> Source:
    key = f"projection:{projection.name}"
    return Source(SourceKind.PROJECTION, key, None, projection, run_id, version_id, row_index)


@dataclass(frozen=True, slots=True)
class ProjectedRow:
    """The dataset row that a projection matched to an object."""

    run_id: int
    version_id: int
    index: int
    cells: Cells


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
    """Why an object exists and has its values. A link has one too, without decisions."""

    existence: Existence
    decisions: Mapping[str, Decision] = field(default_factory=dict)
    """The decisions by property name, in the order declared. A property that nothing has ever set has none."""

    @property
    def candidates(self) -> list[CandidateValue]:
        """The winning and the replaced value of every decision."""
        return [
            candidate
            for decision in self.decisions.values()
            for candidate in (decision.winner, decision.replaced)
            if candidate
        ]

    @property
    def sources(self) -> list[Source]:
        cited = (self.existence.source, *(candidate.source for candidate in self.candidates))
        return list({source.key: source for source in cited}.values())


def explain(object_type: ObjectType, subject: Object, evidence: Evidence) -> Explanation:
    """Decide each property of an object from its rows, edits and telemetry."""
    rows = [
        (row_source(projection, row.run_id, row.version_id, row.index), projection, row.cells)
        for projection in object_type.projections
        if (row := evidence.rows.get(projection.id))
    ]
    decisions = {}
    for prop in object_type.properties.values():
        if prop.id == object_type.primary_key.id:
            key = int(subject.key) if prop.data_type is PropertyType.INTEGER else subject.key
            decision: Decision | None = Decision(prop.name, CandidateValue(IDENTITY, key))
        elif prop.telemetry:
            decision = _latest_point(object_type, prop, evidence.points.get(prop.id))
        else:
            decision = _decide(prop, rows, evidence.edits.get(prop.id))
        if decision:
            decisions[prop.name] = decision
    return Explanation(_existence(subject, rows), decisions)


_Rows = Sequence[tuple[Source, Projection, Cells]]


def _existence(subject: Object, rows: _Rows) -> Existence:
    for source, projection, _ in rows:
        if projection.role is ProjectionRole.BACKING:
            return Existence(source, projection.key_columns)
    assert subject.created_in is not None, "an object without a backing row was created by an edit"
    return Existence(edit_source(subject.created_in))


def _latest_point(object_type: ObjectType, prop: Property, point: Point | None) -> Decision | None:
    if point is None:
        return None
    projection = object_type.projection(point.projection_id)
    key = f"commit:{point.commit_id}"
    source = Source(SourceKind.TELEMETRY, key, point.commit_id, projection, version_id=point.version_id)
    return Decision(
        prop.name, CandidateValue(source, point.value, projection.columns[prop.name] if projection else None)
    )


def _decide(prop: Property, rows: _Rows, edit: Edit | None) -> Decision | None:
    ranked = []
    for source, projection, cells in reversed(rows):
        if column := projection.columns.get(prop.name):
            value = convert(cells.get(column), prop.data_type, projection.spelling(column))
            ranked.append((CandidateValue(source, value, column), projection, cells))
    ranked.sort(key=lambda entry: entry[0].value is None)
    edited = CandidateValue(edit_source(edit.commit_id), edit.value) if edit else None
    if not ranked:
        return Decision(prop.name, edited) if edited else None

    best, projection, cells = ranked[0]
    if edit is None or edited is None:
        runner_up = next((candidate for candidate, _, _ in ranked[1:] if candidate.value is not None), None)
        return Decision(prop.name, best, runner_up)
    if projection.conflicts is ConflictRule.EDITS_WIN or projection.time_column is None:
        return Decision(prop.name, edited, best)

    source_at = parse_time(cells.get(projection.time_column), projection.spelling(projection.time_column))
    resolution = Resolution(ConflictRule.MOST_RECENT, source_at, edit.at)
    if source_at is not None and source_at >= edit.at:
        return Decision(prop.name, best, edited, resolution)
    return Decision(prop.name, edited, best, resolution)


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
            f"{excerpt(value)!r} cannot be stored in {prop.name!r}. Give {_EXPECTED[prop.data_type]}."
        ) from None


_EXPECTED = {
    PropertyType.TEXT: "text without NUL characters",
    PropertyType.NUMBER: "a number, such as 1234.5",
    PropertyType.INTEGER: "a whole number of at most 64 bits",
    PropertyType.BOOLEAN: "true or false",
    PropertyType.DATE: "a date, such as 2026-04-03",
    PropertyType.TIMESTAMP: "a time, such as 2026-04-03T09:30:00Z",
    PropertyType.JSON: "JSON without NUL characters, NaN or very deep nesting",
}
