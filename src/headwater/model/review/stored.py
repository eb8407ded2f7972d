"""What a store holds around a change."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import NamedTuple

from headwater.model.access.markings import StoredMarkings
from headwater.model.catalog.names import AssetKind, AssetName
from headwater.model.lineage.reports import Capture, Derivation, SchemaField
from headwater.model.lineage.sql import Catalog, Script

Spot = tuple[AssetName, str | None]
"""What can hold a marking: an asset's column, by its case-folded name, or with None all of the asset's rows."""

VEILED = "\0"
"""Starts an origin that the viewer may not read. No stored name holds it, so the viewer's own origin never matches."""


def script_as_asset(namespace: str, origin: str) -> AssetName:
    """Return the name under which SQL that writes nothing is listed."""
    return AssetName(AssetKind.PIPELINE, namespace, origin)


class UseKind(Enum):
    """The form in which a use is stored."""

    REPORTED = auto()
    """A derivation from a report: a script, a dbt project, a database, a definition or a manual edge."""
    OBSERVED = auto()
    """A derivation from OpenLineage events."""
    REFERENCE = auto()
    """A name from which nothing flows, as in a foreign key or a test."""
    DOUBT = auto()
    """A blind spot outside any derivation, a call of a routine, or a dataset that may be another one."""


@dataclass(frozen=True, slots=True, eq=False)
class Use:
    """One stored way in which an asset depends on others. Whatever its kind, it is written as a derivation."""

    kind: UseKind
    derivation: Derivation
    is_readable: bool = True
    """Whether the viewer may read its origin and its texts."""
    is_bindable: bool = True
    """Whether its SQL may be bound again."""
    unbound_columns: frozenset[str] = frozenset()
    """For a routine whose SQL is not stored, the case-folded names of all the columns that it reads."""

    @property
    def target(self) -> AssetName:
        return self.derivation.target

    @property
    def is_by_routine(self) -> bool:
        """Whether it is what a stored procedure, function or trigger does, and so changes only with that."""
        derivation = self.derivation
        return (
            self.kind is UseKind.REPORTED
            and derivation.capture is Capture.PIPELINE
            and bool(derivation.pipeline)
        )

    @property
    def is_lineage(self) -> bool:
        return self.kind in (UseKind.REPORTED, UseKind.OBSERVED)

    def sources(self) -> Iterator[AssetName]:
        """Yield all that it reads, names, or may read."""
        derivation = self.derivation
        yield from derivation.inputs
        yield from (mention.dataset for mention in derivation.references)
        yield from (mention.dataset for spot in derivation.blind_spots for mention in spot.mentions)

    def renamed(self, names: Mapping[AssetName, AssetName]) -> "Use":
        pipeline = self.derivation.pipeline
        derivation = replace(
            self.derivation.renamed(names), pipeline=pipeline and names.get(pipeline, pipeline)
        )
        return replace(self, derivation=derivation)


@dataclass(frozen=True, slots=True)
class StoredScript:
    """An imported script."""

    script: Script
    namespace: str
    is_readable: bool
    """Whether the viewer may read all of it."""


class ListedScript(NamedTuple):
    """An imported script that the viewer may read, without its text."""

    origin: str
    dialect: str | None
    namespace: str


@dataclass(frozen=True, slots=True)
class Surroundings:
    """All that lies downstream of some assets, hidden or not. An asset with aliases goes by one name throughout."""

    catalog: Catalog
    """What the project and the stored SQL may name, hidden or not."""
    walked: frozenset[AssetName] = frozenset()
    """The assets whose uses are here: those that change, and all downstream of them."""
    uses: tuple[Use, ...] = ()
    scripts: Mapping[str, StoredScript] = field(default_factory=dict)
    """The scripts of the uses, by origin."""
    columns: Mapping[AssetName, tuple[SchemaField, ...] | None] = field(default_factory=dict)
    """The columns of each stored asset, or None where they are not all known."""
    hidden: frozenset[AssetName] = frozenset()
    markings: Mapping[Spot, StoredMarkings] = field(default_factory=dict)
    """Empty if nothing here is marked."""
    spellings: Mapping[Spot, str] = field(default_factory=dict)
    """The stored name of each column among `markings` that has not been dropped."""
    projected: tuple[tuple[Spot, Spot, bool], ...] = ()
    """The (source, target, whether values pass) along which a marking reaches a property."""
    values_only: frozenset[str] = frozenset()
    """The markings that follow values only."""
