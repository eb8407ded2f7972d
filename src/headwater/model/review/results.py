"""The result of reviewing a change."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum

from headwater.model.catalog.labels import Owner, distinct_owners
from headwater.model.catalog.names import AssetName
from headwater.model.lineage.reports import Derivation, SchemaField, Span
from headwater.model.records import Asset

KEY_DROPPED = (
    "A constraint or an index is dropped. "
    "It was not checked whether an upsert or a foreign key needs it to be unique."
)
"""A notice of a review."""


class Verdict(StrEnum):
    """What a change does, in one word."""

    SAFE = "SAFE"
    """Nothing breaks, no row or value changes, and only what was edited gains or loses columns."""
    CHANGES = "CHANGES"
    """Nothing breaks, but rows, values or the columns of other datasets may change."""
    UNKNOWN = "UNKNOWN"
    """Nothing is known to break, but a part of the change could not be followed."""
    BREAKS = "BREAKS"
    """Something fails."""


class Outcome(StrEnum):
    """What a change does to one asset. Where several hold, the first listed counts."""

    BREAKS = "BREAKS"
    """Its own definition fails."""
    BLOCKED = "BLOCKED"
    """Something that it reads breaks, or is blocked."""
    UNKNOWN = "UNKNOWN"
    """It could not be told."""
    ROWS = "ROWS"
    """Which rows it has may change, and with them any value."""
    VALUES = "VALUES"
    """It keeps its rows, but the values of some columns may change."""
    SCHEMA = "SCHEMA"
    """It only gains, loses or renames columns."""


class ChangeKind(StrEnum):
    """What an edit does to a dataset or a column."""

    ADD = "ADD"
    DROP = "DROP"
    RENAME = "RENAME"
    RETYPE = "RETYPE"
    REORDER = "REORDER"
    EXPRESSION = "EXPRESSION"
    """A column, or a routine, is computed in another way."""
    ROWS = "ROWS"
    """The logic that decides the rows differs: inputs, joins, filters or grouping."""


@dataclass(frozen=True, slots=True)
class Change:
    """One thing that was edited."""

    subject: AssetName
    column: str | None
    """None if it is about the whole dataset. After a rename, the old name."""
    kind: ChangeKind
    before: str | None = None
    """The name, type, expression, order or clauses as they were, where that can be said."""
    after: str | None = None
    file: str | None = None
    span: Span | None = None
    """Where it is in the new version of the file."""

    @property
    def dataset(self) -> str:
        return self.subject.name


@dataclass(frozen=True, slots=True)
class Consequence:
    """What the change does to one asset."""

    subject: AssetName
    """SQL that writes nothing known is a pipeline with the name of its file."""
    outcome: Outcome
    columns: tuple[str, ...]
    """Its columns that may change, come or go. If it breaks, the names that no longer bind."""
    reason: str
    """One or two sentences."""
    file: str | None = None
    span: Span | None = None
    via: AssetName | None = None
    """The input through which the change reaches it. None if its own edit is the cause."""
    is_edited: bool = False
    """Whether its own definition is part of the change."""
    asset: Asset | None = None
    """The stored asset, if there is a store and it has one."""
    owners: tuple[Owner, ...] = ()
    """Its owners, as the store and the dbt project name them."""

    @property
    def dataset(self) -> str:
        return self.subject.name


@dataclass(frozen=True, slots=True)
class NewMarking:
    """Marked data that would reach a place where it is not now."""

    marking: str
    subject: AssetName
    columns: tuple[str, ...]

    @property
    def dataset(self) -> str:
        return self.subject.name


@dataclass(frozen=True, slots=True)
class Review:
    """What was edited, and what that does."""

    changes: tuple[Change, ...] = ()
    consequences: tuple[Consequence, ...] = ()
    """The worst first, and among equals the upstream ones. What is untouched is not listed."""
    restricted: int = 0
    """How many affected assets are hidden from the viewer."""
    new_markings: tuple[NewMarking, ...] = ()
    notices: tuple[str, ...] = ()
    """What the review did not look at."""
    selector: str | None = None
    """For a dbt project, what to give `dbt build --select`. Empty if nothing needs rebuilding."""

    @property
    def owners(self) -> list[Owner]:
        """Whom to tell: the owners of all the consequences, in order of name."""
        return distinct_owners(owner for consequence in self.consequences for owner in consequence.owners)

    def with_unknown(self, subject: AssetName, reason: str) -> "Review":
        """A copy that also says that it could not tell about an edited asset. That comes right after what fails."""
        fails = sum(found.outcome in (Outcome.BREAKS, Outcome.BLOCKED) for found in self.consequences)
        unknown = Consequence(subject, Outcome.UNKNOWN, (), reason, is_edited=True)
        return replace(self, consequences=(*self.consequences[:fails], unknown, *self.consequences[fails:]))

    @property
    def verdict(self) -> Verdict:
        outcomes = {consequence.outcome for consequence in self.consequences}
        if outcomes & {Outcome.BREAKS, Outcome.BLOCKED}:
            return Verdict.BREAKS
        if Outcome.UNKNOWN in outcomes or self.restricted:
            return Verdict.UNKNOWN
        spreads = any(not consequence.is_edited for consequence in self.consequences)
        changes = spreads or self.new_markings or outcomes & {Outcome.ROWS, Outcome.VALUES}
        return Verdict.CHANGES if changes else Verdict.SAFE


@dataclass(frozen=True, slots=True)
class Comparison:
    """A review, with what it takes to go on from it in a store."""

    review: Review
    lineage_before: tuple[Derivation, ...] = ()
    """The lineage into all that was edited or reached, on the base side. Empty unless it was asked for."""
    lineage_after: tuple[Derivation, ...] = ()
    columns_after: Mapping[AssetName, tuple[SchemaField, ...] | None] = field(default_factory=dict)
    """The columns of all that was edited or reached, on the head side."""
    unparsed: frozenset[AssetName] = frozenset()
    """What is UNKNOWN and made by an edited file with a statement that could not be read."""
