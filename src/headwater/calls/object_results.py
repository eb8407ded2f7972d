"""What `Store.history` and `Store.explain` return."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal


@dataclass(frozen=True, slots=True)
class ValueSource:
    """Where a value comes from. What does not apply to its kind, or is hidden, is None."""

    kind: Literal["PROJECTION", "EDIT", "TELEMETRY", "IDENTITY"]
    projection: str | None = None
    dataset: str | None = None
    namespace: str | None = None
    version: int | None = None
    line: int | None = None
    requested_by: str | None = None
    """This and the next two describe the commit of an edit or a telemetry point."""
    action: str | None = None
    committed_at: datetime | None = None
    taken_at: datetime | None = None
    """A telemetry point's own time."""


@dataclass(frozen=True, slots=True)
class ChangeCause:
    """The edit, sync, erasure or redefinition that made a change. What does not apply, or is hidden, is None."""

    kind: Literal["EDIT", "TELEMETRY", "SYNC", "DEFINITIONS", "ERASURE", "HIDDEN"]
    requested_by: str | None = None
    action: str | None = None
    dataset: str | None = None
    namespace: str | None = None
    version: int | None = None
    trigger: str | None = None
    credential: str | None = None
    """The credential that fetched a sync's rows."""


@dataclass(frozen=True, slots=True)
class ValueChange:
    """One change of an object's existence, of a value or of a link."""

    at: datetime
    kind: Literal["CREATED", "CHANGED", "DELETED", "RESTORED", "LINKED", "UNLINKED"]
    property: str | None
    """The name of the property or link. None where the whole object came or went."""
    incoming: bool
    before: Any
    after: Any
    cause: ChangeCause
    source: ValueSource | None
    """Where `after` comes from. Where nothing is left: the edit, or the version that lacks the row."""


@dataclass(frozen=True, slots=True)
class ObjectHistory:
    """An object's changes, newest first."""

    key: str
    exists: bool
    changes: tuple[ValueChange, ...]
    total_count: int
    """How many changes are known, whatever the limit."""
    complete: bool
    """Whether every change is known. Rows that were pruned, or edits from before an upgrade, leave gaps."""
    known_since: datetime | None
    """After this time no change is missing. None where there is no gap."""


@dataclass(frozen=True, slots=True)
class LosingValue:
    """A value that a source offers for a property, and that lost to another."""

    value: Any
    source: ValueSource | None
    column: str | None


@dataclass(frozen=True, slots=True)
class PropertyExplanation:
    """Why one property has its value."""

    value: Any
    source: ValueSource | None
    column: str | None
    changed_at: datetime | None
    """When the value last became what it is. None where that is not known."""
    candidates: tuple[LosingValue, ...]
    """All values that lost, best first."""
    origins: tuple[tuple[str, str], ...]
    """The root columns of the value, each as the names of its dataset and itself."""
    origins_complete: bool
    """Whether those are all. False where a step has no column lineage, or a root column is hidden."""


@dataclass(frozen=True, slots=True)
class ObjectExplanation:
    """An object's values and where they come from, now or at a time."""

    values: Mapping[str, Any]
    existence: ValueSource | None
    """The row or edit that makes the object exist."""
    properties: Mapping[str, PropertyExplanation]
    """By name, those that have a source."""
    restricted: int
    """How many datasets, runs and action runs are hidden in it."""
