"""Object types, objects and links as they are stored."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum

from headwater.model.access.viewers import Principal, PrincipalType, Viewer
from headwater.model.catalog.names import AssetName
from headwater.model.errors import NotFoundError, suggest
from headwater.model.syncs.tables import PropertyType, Spelling


class ProjectionRole(StrEnum):
    BACKING = "BACKING"
    ENRICHMENT = "ENRICHMENT"
    LINK = "LINK"
    TELEMETRY = "TELEMETRY"


class ConflictRule(StrEnum):
    EDITS_WIN = "EDITS_WIN"
    MOST_RECENT = "MOST_RECENT"


class Cardinality(StrEnum):
    ONE_TO_ONE = "ONE_TO_ONE"
    ONE_TO_MANY = "ONE_TO_MANY"
    MANY_TO_ONE = "MANY_TO_ONE"
    MANY_TO_MANY = "MANY_TO_MANY"

    @property
    def one_target(self) -> bool:
        return self.endswith("_ONE")

    @property
    def one_source(self) -> bool:
        return self.startswith("ONE_")


class CreatedBy(StrEnum):
    DATASET_SYNC = "DATASET_SYNC"
    FK_RESOLUTION = "FK_RESOLUTION"
    MANUAL = "MANUAL"
    AI = "AI"


@dataclass(frozen=True, slots=True)
class Property:
    id: int
    """Also its id as a column of the lineage graph."""
    type_id: int
    name: str
    display_name: str
    data_type: PropertyType
    telemetry: bool
    markings: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Projection:
    id: int
    type_id: int
    name: str
    role: ProjectionRole
    dataset_id: int
    key_columns: tuple[str, ...]
    columns: Mapping[str, str]
    """The column of each property that it maps."""
    time_column: str | None
    conflicts: ConflictRule
    spellings: Mapping[str, Spelling]
    """How its dataset's columns write numbers and dates."""

    def spelling(self, column: str) -> Spelling:
        return self.spellings.get(column) or Spelling()

    def spelled(self, spellings: Mapping[str, Spelling]) -> "Projection":
        return replace(self, spellings=spellings)


@dataclass(frozen=True, slots=True)
class LinkType:
    id: int
    name: str
    source_id: int
    target_id: int
    cardinality: Cardinality
    projection_id: int | None
    """None where links are only made by edits."""
    columns: tuple[str, ...]
    """Those of the projection's dataset that hold the target's key."""
    target_key_type: PropertyType
    ends: tuple[AssetName, AssetName]
    markings: tuple[str, ...]
    """Of both ends' keys and of the columns that the link is read from."""


@dataclass(frozen=True, slots=True)
class ObjectType:
    """An object type's definition. Its name and description are those of the asset with the same id."""

    id: int
    identity: AssetName
    primary_key: Property
    title: Property | None
    properties: Mapping[str, Property]
    projections: tuple[Projection, ...]
    """In the order declared."""
    link_types: tuple[LinkType, ...]
    """Those that start or end here."""
    object_count: int

    def property_named(self, name: str) -> Property:
        if name not in self.properties:
            raise NotFoundError(
                f"{self.identity.name} has no property {name!r}. {suggest(name, self.properties)}"
            )
        return self.properties[name]

    def link_named(self, name: str) -> LinkType:
        outgoing = {each.name: each for each in self.link_types if each.source_id == self.id}
        if name not in outgoing:
            raise NotFoundError(f"{self.identity.name} has no link {name!r}. {suggest(name, outgoing)}")
        return outgoing[name]

    def as_seen_by(self, viewer: Viewer) -> "ObjectType":
        """Without the link types that lead to hidden object types."""
        if viewer.admin:
            return self
        return replace(self, link_types=tuple(t for t in self.link_types if all(map(viewer.sees, t.ends))))

    def projection(self, projection_id: int | None) -> Projection | None:
        return next((each for each in self.projections if each.id == projection_id), None)


@dataclass(frozen=True, slots=True)
class Object:
    id: int
    type_id: int
    key: str
    present: bool
    created_in: int | None
    """The commit of the edit that created it."""
    deleted_in: int | None


@dataclass(frozen=True, slots=True)
class Link:
    link_type: LinkType
    source: Object
    target: Object
    commit_id: int | None
    """The edit that made it. Without one, the rest says which row did."""
    version_id: int | None
    row_index: int | None
    run_id: int | None


@dataclass(frozen=True, slots=True)
class ActionRun:
    action: str
    run: str | None = None


@dataclass(frozen=True, slots=True)
class Commit:
    id: int
    type_id: int
    committed_at: datetime
    requested_by: Principal | None
    action: ActionRun | None

    @property
    def creator(self) -> CreatedBy:
        by_ai = self.requested_by is not None and self.requested_by.type is PrincipalType.AI
        return CreatedBy.AI if by_ai else CreatedBy.MANUAL
