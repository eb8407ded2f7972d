"""Object types, objects and links as they are stored."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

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
    indexed: bool = False
    """Whether the index of values holds it."""


class Applied(NamedTuple):
    """A projection's run, and a dataset version that it applied."""

    run_id: int = 0
    version_id: int = 0


NEVER_APPLIED = Applied()


@dataclass(frozen=True, slots=True)
class Projection:
    """A mapping from a dataset's rows to the objects, links or telemetry of one object type."""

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
    base: Applied = NEVER_APPLIED
    """Its last run over all rows, with the snapshot that they had. Older rows and runs count as applied by these."""

    def spelling(self, column: str) -> Spelling:
        return self.spellings.get(column) or Spelling()

    def spelled(self, spellings: Mapping[str, Spelling]) -> "Projection":
        """A copy of the projection with other spellings."""
        return replace(self, spellings=spellings)


@dataclass(frozen=True, slots=True)
class LinkType:
    id: int
    name: str
    source_id: int
    target_id: int
    cardinality: Cardinality
    projection_id: int | None
    """The projection that makes the links, or None where only edits make them."""
    columns: tuple[str, ...]
    """The columns of the projection's dataset that hold the target's key."""
    target_key_type: PropertyType
    ends: tuple[AssetName, AssetName]
    markings: tuple[str, ...]
    """The markings of both ends' keys, and of the columns that the link is read from."""

    def far_id(self, incoming: bool) -> int:
        """The type at the other end, for an object at which these links are `incoming`, or else start."""
        return self.source_id if incoming else self.target_id


@dataclass(frozen=True, slots=True)
class ObjectType:
    """An object type's definition. Its name and description are those of the asset with the same id."""

    id: int
    identity: AssetName
    primary_key: Property
    title: Property | None
    properties: Mapping[str, Property]
    projections: tuple[Projection, ...]
    """Its projections, in the order declared."""
    link_types: tuple[LinkType, ...]
    """The link types that start or end at this type."""
    object_count: int

    @property
    def naming_properties(self) -> tuple[Property, ...]:
        """The key, and the title if that is another property. Objects are searched by these."""
        return tuple(dict.fromkeys([self.primary_key, self.title or self.primary_key]))

    @property
    def indexed_properties(self) -> list[Property]:
        return [prop for prop in self.properties.values() if prop.indexed]

    def property_named(self, name: str) -> Property:
        if name not in self.properties:
            raise NotFoundError(
                f"{self.identity.name} has no property {name!r}. {suggest(name, self.properties)}"
            )
        return self.properties[name]

    def link_named(self, name: str) -> LinkType:
        outgoing = {
            link_type.name: link_type for link_type in self.link_types if link_type.source_id == self.id
        }
        if name not in outgoing:
            raise NotFoundError(f"{self.identity.name} has no link {name!r}. {suggest(name, outgoing)}")
        return outgoing[name]

    def as_seen_by(self, viewer: Viewer) -> "ObjectType":
        """The object type without the link types that lead to types hidden from the viewer.

        A link projection that makes only such links goes too, since a join table's has the name of its link.
        """
        if viewer.admin:
            return self
        visible = tuple(link_type for link_type in self.link_types if all(map(viewer.sees, link_type.ends)))
        hidden = {link.projection_id for link in self.link_types} - {link.projection_id for link in visible}
        projections = (
            projection
            for projection in self.projections
            if projection.role is not ProjectionRole.LINK or projection.id not in hidden
        )
        return replace(self, projections=tuple(projections), link_types=visible)

    def projection(self, projection_id: int | None) -> Projection | None:
        return next((projection for projection in self.projections if projection.id == projection_id), None)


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
    """The commit of the edit that made the link. Without one, the fields below say which row made it."""
    version_id: int | None
    row_index: int | None
    run_id: int | None


@dataclass(frozen=True, slots=True)
class ActionRun:
    """The action on whose behalf an edit was made, and the id of that action's run."""

    action: str
    run: str | None = None


class CommitKind(StrEnum):
    EDIT = "EDIT"
    DELETE = "DELETE"
    RESTORE = "RESTORE"
    LINK = "LINK"
    TELEMETRY = "TELEMETRY"


@dataclass(frozen=True, slots=True)
class Commit:
    """One change to an object type's objects, links or telemetry, with when and for whom it was made."""

    id: int
    type_id: int
    committed_at: datetime
    requested_by: Principal | None
    action: ActionRun | None
    kind: CommitKind | None = None
    """None where a release that did not record it made the commit, and its work has since been overwritten."""
    key: str | None = None
    """The key of the object that it was made on."""
    property_ids: tuple[int, ...] = ()
    link_type_id: int | None = None

    @property
    def creator(self) -> CreatedBy:
        by_ai = self.requested_by is not None and self.requested_by.type is PrincipalType.AI
        return CreatedBy.AI if by_ai else CreatedBy.MANUAL
