"""Which parts of the past a viewer is cleared for. Stored cells and edits keep the markings that they had then."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from headwater.model.access.markings import FormerName, StoredMarkings, cell_markings
from headwater.model.access.viewers import Viewer
from headwater.model.objects.ontology import (
    ConflictRule,
    LinkType,
    ObjectType,
    Projection,
    ProjectionRole,
    Property,
)
from headwater.model.objects.values import CandidateValue
from headwater.model.records import Column


@dataclass(frozen=True)
class Clearance:
    """Its methods take a definition of the past, and add today's markings to those that held under it."""

    viewer: Viewer
    properties: Mapping[int, StoredMarkings] = field(default_factory=dict)
    columns: Mapping[int, tuple[Sequence[Column], Sequence[FormerName]]] = field(default_factory=dict)
    """By dataset id."""
    _cells: dict[tuple[int, int], dict[str, set[str]]] = field(default_factory=dict)

    def sees_today(self, property_id: int) -> bool:
        return self.viewer.admin or self.viewer.cleared(self.properties[property_id].current)

    def sees_objects(self, object_type: ObjectType) -> bool:
        if self.viewer.admin:
            return True
        keys = (
            self._markings(projection, projection.key_columns)
            for projection in object_type.projections
            if projection.role is ProjectionRole.BACKING
        )
        return self._cleared(object_type.primary_key, keys)

    def sees_property(self, object_type: ObjectType, prop: Property) -> bool:
        if self.viewer.admin:
            return True
        cells = (
            self._markings(projection, (column, *_deciding_columns(projection)))
            for projection in object_type.projections
            if (column := projection.columns.get(prop.name))
        )
        return self._cleared(prop, cells)

    def sees_entered(self, prop: Property, candidates: Iterable[CandidateValue]) -> bool:
        """Whether the viewer is cleared for the markings that these edits and posted points were written under."""
        if self.viewer.admin or not (lapsed := self.properties[prop.id].lapsed):
            return True
        commits = [source.commit_id for found in candidates if not (source := found.source).projection]
        kept = [
            marking
            for marking, last in lapsed.items()
            if any(commit and commit <= last for commit in commits)
        ]
        return self.viewer.cleared(kept)

    def sees_links(self, source_type: ObjectType, link_type: LinkType) -> bool:
        """Whether the viewer is cleared for the cells that the links were read from."""
        projection = source_type.projection(link_type.projection_id)
        if self.viewer.admin or projection is None:
            return True
        return self.viewer.cleared(self._markings(projection, (*projection.key_columns, *link_type.columns)))

    def _cleared(self, prop: Property, cells: Iterable[set[str]]) -> bool:
        stored = self.properties[prop.id]
        return self.viewer.cleared(stored.current | (set[str]().union(*cells) - stored.unmarked))

    def _markings(self, projection: Projection, names: Iterable[str]) -> set[str]:
        key = projection.dataset_id, projection.base.version_id
        if not projection.base.version_id:
            # It had no rows yet.
            return set()
        if key not in self._cells:
            self._cells[key] = cell_markings(*self.columns[key[0]], key[1])
        return {marking for name in names for marking in self._cells[key].get(name, ())}


def _deciding_columns(projection: Projection) -> tuple[str, ...]:
    timed = projection.conflicts is ConflictRule.MOST_RECENT or projection.role is ProjectionRole.TELEMETRY
    if timed and projection.time_column:
        return *projection.key_columns, projection.time_column
    return projection.key_columns
