"""The stages that make an object type, as cards and arrows."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum

from headwater.model.drawing.layout import Position, lay_out
from headwater.model.ids import encode_id
from headwater.model.lineage.reports import DatasetType
from headwater.model.objects.ontology import Commit, LinkType, ObjectType, Projection, ProjectionRole
from headwater.model.records import Asset, Run
from headwater.model.syncs.tables import Json


class CardType(StrEnum):
    CREDENTIAL = "CREDENTIAL"
    SYNC = "SYNC"
    DATASET = "DATASET"
    TIME_SERIES = "TIME_SERIES"
    MAPPING = "MAPPING"
    OBJECT_TYPE = "OBJECT_TYPE"
    LINK_TYPE = "LINK_TYPE"
    EDIT = "EDIT"


class ArrowType(StrEnum):
    SOURCES = "SOURCES"
    SYNCS = "SYNCS"
    BACKS = "BACKS"
    MAPS_TO = "MAPS_TO"
    LINKS_TO = "LINKS_TO"


# Depth and layer. A mapping has its dataset's depth, but is drawn in a layer of its own.
_STAGES = {
    CardType.CREDENTIAL: (3, 0),
    CardType.SYNC: (2, 1),
    CardType.DATASET: (1, 2),
    CardType.TIME_SERIES: (1, 2),
    CardType.MAPPING: (1, 3),
    CardType.EDIT: (1, 3),
    CardType.OBJECT_TYPE: (0, 4),
    CardType.LINK_TYPE: (0, 4),
}


@dataclass(frozen=True, slots=True)
class Card:
    """One stage in a diagram, such as a sync or a dataset."""

    key: str
    """Unique within the diagram. Arrows refer to cards by it."""
    type: CardType
    name: str
    metadata: Mapping[str, Json]
    node_id: str | None
    """The GraphQL id of what the card shows, if that has one."""
    depth: int
    position: Position


@dataclass(frozen=True, slots=True)
class Arrow:
    key: str
    type: ArrowType
    source_key: str
    target_key: str
    metadata: Mapping[str, Json] | None


@dataclass(frozen=True, slots=True)
class Diagram:
    nodes: Sequence[Card]
    edges: Sequence[Arrow]
    restricted: int
    """How many assets and mappings were left out because the viewer may not see them."""


@dataclass(frozen=True, slots=True)
class ProjectionInput:
    """A projection with the dataset, credential and sync behind it. What the viewer may not see is None.

    A projection whose rows came from several syncs has one of these for each.
    """

    projection: Projection
    property_count: int
    dataset: Asset | None = None
    column_count: int | None = None
    credential: Asset | None = None
    sync: Run | None = None
    version_id: int | None = None
    """The version that the sync made."""
    hidden_id: int | None = None
    """The id of the dataset or credential that is left out."""


@dataclass(frozen=True, slots=True)
class EditInput:
    """The edits behind a diagram's subject: one commit for an object, or all of them for a type."""

    commit: Commit | None = None
    property_count: int | None = None
    """How many of the object's values the commit decides."""
    object_count: int | None = None
    """How many of the type's objects have edits in force, if they were counted."""


def draw(
    subject: ObjectType,
    types: Mapping[int, tuple[Asset, ObjectType]],
    inputs: Sequence[ProjectionInput],
    links: Sequence[LinkType],
    restricted: int,
    edits: Sequence[EditInput] = (),
) -> Diagram:
    """Return the diagram of the object type `subject`, with its projections and link types.

    `types` holds `subject` and the other ends of `links`, by id.
    """
    sheet = _Sheet()
    centre = sheet.object_type(*types[subject.id])
    read_from: dict[int | None, list[str]] = {}
    for link in links:
        key = sheet.link(link, subject.id, types)
        if link.source_id == subject.id:
            read_from.setdefault(link.projection_id, []).append(key)
    for projection_input in inputs:
        projection, count = projection_input.projection, {"propertyCount": projection_input.property_count}
        key = encode_id("Projection", projection.type_id, projection.id)
        sheet.card(key, CardType.MAPPING, projection.name, count, key)
        if projection_input.dataset:
            backs = {"keyColumn": ", ".join(projection.key_columns), **count}
            sheet.arrow(
                ArrowType.BACKS, sheet.dataset(projection_input, projection_input.dataset), key, backs
            )
        link_keys = read_from.get(projection.id, [])
        if projection.role is not ProjectionRole.LINK or not link_keys:
            sheet.arrow(ArrowType.MAPS_TO, key, centre, count)
        for link_key in link_keys:
            sheet.arrow(ArrowType.MAPS_TO, key, link_key)
    for edit in edits:
        decided = None if edit.property_count is None else {"propertyCount": edit.property_count}
        sheet.arrow(ArrowType.MAPS_TO, sheet.edit(edit, subject.id), centre, decided)
    return sheet.finish(restricted)


def _timestamp(at: datetime) -> str:
    return at.astimezone(UTC).isoformat().replace("+00:00", "Z")


class _Sheet:
    """Collects the cards and arrows of a diagram. A method that adds an asset or a link returns its card's key."""

    def __init__(self) -> None:
        self._cards: dict[str, tuple[CardType, str, dict[str, Json], str | None]] = {}
        self._arrows: dict[str, Arrow] = {}
        self._groups: dict[str, Hashable] = {}
        self._sync_keys: dict[int, dict[int | None, str]] = {}

    def card(
        self, key: str, kind: CardType, name: str, metadata: Mapping[str, Json], node_id: str | None
    ) -> None:
        known = {field: value for field, value in metadata.items() if value is not None}
        self._cards.setdefault(key, (kind, name, known, node_id))

    def arrow(
        self, kind: ArrowType, source: str, target: str, metadata: Mapping[str, Json] | None = None
    ) -> None:
        key = f"{source}.{target}"
        self._arrows[key] = Arrow(key, kind, source, target, metadata)

    def _asset(self, asset: Asset, kind: CardType, metadata: Mapping[str, Json]) -> str:
        key = encode_id("Asset", asset.id)
        self.card(key, kind, asset.name, metadata, key)
        return key

    def object_type(self, asset: Asset, definition: ObjectType) -> str:
        metadata = {
            "objectCount": definition.object_count,
            "propertyCount": len(definition.properties),
            "color": asset.detail("color"),
            "icon": asset.detail("icon"),
        }
        return self._asset(asset, CardType.OBJECT_TYPE, metadata)

    def link(self, link: LinkType, subject_id: int, types: Mapping[int, tuple[Asset, ObjectType]]) -> str:
        key = encode_id("LinkType", link.source_id, link.id)
        metadata = {"cardinality": link.cardinality.value, "sourceTypeId": encode_id("Asset", link.source_id)}
        self.card(key, CardType.LINK_TYPE, link.name, metadata, key)
        source, target = (self.object_type(*types[end]) for end in (link.source_id, link.target_id))
        self.arrow(ArrowType.LINKS_TO, source, key)
        self.arrow(ArrowType.LINKS_TO, key, target)
        far = target if link.source_id == subject_id else source
        self._groups[key] = self._groups[far] = far
        return key

    def edit(self, edit: EditInput, type_id: int) -> str:
        if edit.commit is None:
            key = encode_id("EditsOf", type_id)
            self.card(key, CardType.EDIT, "Edits", {"objectCount": edit.object_count}, None)
            return key
        key, by = encode_id("Commit", edit.commit.id), edit.commit.requested_by
        metadata = {
            "requestedBy": by.name if by else None,
            "committedAt": _timestamp(edit.commit.committed_at),
            "propertyCount": edit.property_count,
        }
        self.card(key, CardType.EDIT, f"Edit by {by.name}" if by else "Edit", metadata, key)
        return key

    def dataset(self, projection_input: ProjectionInput, dataset: Asset) -> str:
        synced = dataset.last_sync_at
        metadata = {
            "rowCount": dataset.row_count,
            "columnCount": projection_input.column_count,
            "lastSyncAt": synced and _timestamp(synced),
        }
        series = dataset.dataset_type is DatasetType.TIME_SERIES
        key = self._asset(dataset, CardType.TIME_SERIES if series else CardType.DATASET, metadata)
        if synced or projection_input.credential:
            run, sync = projection_input.sync, self._sync_key(dataset.id, projection_input.version_id)
            how = {
                "syncType": run.sync_type.value if run and run.sync_type else None,
                "trigger": run.trigger.value if run and run.trigger else None,
                "requestedBy": run.requested_by.name if run and run.requested_by else None,
            }
            self.card(
                sync, CardType.SYNC, f"{dataset.name} sync", how, encode_id("Run", run.id) if run else None
            )
            self.arrow(ArrowType.SYNCS, sync, key)
            if projection_input.credential:
                service = {"service": projection_input.credential.detail("service")}
                credential = self._asset(projection_input.credential, CardType.CREDENTIAL, service)
                self.arrow(ArrowType.SOURCES, credential, sync)
                self._groups[key] = self._groups[sync] = credential
        return key

    def _sync_key(self, dataset_id: int, version_id: int | None) -> str:
        keys = self._sync_keys.setdefault(dataset_id, {})
        further = [len(keys)] if keys else []
        return keys.setdefault(version_id, encode_id("SyncOf", dataset_id, *further))

    def finish(self, restricted: int) -> Diagram:
        positions = lay_out(
            list(self._cards),
            [(arrow.source_key, arrow.target_key) for arrow in self._arrows.values()],
            layers={key: _STAGES[card[0]][1] for key, card in self._cards.items()},
            groups=self._groups,
        )
        cards = [Card(key, *card, _STAGES[card[0]][0], positions[key]) for key, card in self._cards.items()]
        return Diagram(cards, list(self._arrows.values()), restricted)
