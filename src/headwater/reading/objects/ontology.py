"""Object types' definitions."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from headwater.model.catalog.names import is_storable
from headwater.model.errors import NotFoundError
from headwater.model.objects.ontology import ObjectType, Projection, Property
from headwater.reading.batching import batched
from headwater.reading.loader_group import LoaderGroup
from headwater.store.objects import ontology


class Ontology(LoaderGroup):
    @cached_property
    def _loaded(self) -> dict[int, ObjectType | None]:
        return {}

    async def whole(self, type_ids: Iterable[int]) -> Mapping[int, ObjectType | None]:
        """Load object types without batching or the viewer's filter, for the loaders that decide values."""
        if missing := list(set(type_ids) - self._loaded.keys()):
            self._loaded.update(zip(missing, await ontology.by_ids(self.sql, missing), strict=True))
        return self._loaded

    @batched
    async def by_id(self, ids: list[int]) -> Sequence[ObjectType | None]:
        loaded = await self.whole(ids)
        return [self._seen(loaded[type_id]) for type_id in ids]

    @batched
    async def named(self, names: list[str]) -> Sequence[ObjectType | None]:
        found = await ontology.by_names(self.sql, [name if is_storable(name) else "" for name in names])
        self.remember(filter(None, found))
        return [self._seen(object_type) for object_type in found]

    def remember(self, found: Iterable[ObjectType]) -> None:
        """Keep types that were read from this snapshot, so that they are not read again."""
        self._loaded.update((object_type.id, object_type) for object_type in found)

    def loaded(self, type_id: int) -> ObjectType | None:
        """A type that `whole` has loaded, as the viewer sees it."""
        return self._seen(self._loaded[type_id])

    async def of(self, type_id: int) -> ObjectType:
        """Load an object type that the viewer has already reached. Raises NotFoundError if it has been dropped."""
        found = await self.by_id(type_id)
        if found is None:
            raise NotFoundError("This object type has been dropped, and only its lineage remains.")
        return found

    async def property(self, column_id: int) -> Property | None:
        column = await self.reader.columns.by_id(column_id)
        object_type = await self.by_id(column.asset_id) if column and column.is_property else None
        return object_type.properties.get(column.name) if column and object_type else None

    async def projection(self, type_id: int, projection_id: int | None) -> Projection | None:
        object_type = await self.by_id(type_id)
        return object_type.projection(projection_id) if object_type else None

    async def hidden_neighbours(self, type_id: int) -> int:
        """Count the object types that this one links with and that the viewer may not see."""
        found = self._loaded[type_id] if await self.by_id(type_id) else None
        ends = {end for link in (found.link_types if found else ()) for end in link.ends}
        return 0 if self.viewer.shared else sum(not self.viewer.sees(end) for end in ends)

    async def hidden_link_types(self, type_id: int) -> int:
        """Count the link types whose links the viewer may not see, for a hidden end or for a marking."""
        seen, whole = await self.of(type_id), self._loaded[type_id]
        cleared = sum(self.viewer.cleared(link_type.markings) for link_type in seen.link_types)
        return len(whole.link_types) - cleared if whole and not self.viewer.shared else 0

    async def hidden_projections(self, type_id: int) -> int:
        """Count the projections of an object type that make only links to types that the viewer may not see."""
        seen, whole = await self.of(type_id), self._loaded[type_id]
        return len(whole.projections) - len(seen.projections) if whole and not self.viewer.shared else 0

    def _seen(self, found: ObjectType | None) -> ObjectType | None:
        shared = self.viewer.shared
        if found and shared and shared.type_id == found.id:
            return replace(found, projections=(), link_types=(), object_count=1)
        if found is None or not self.viewer.sees(found.identity):
            return None
        seen = found.as_seen_by(self.viewer)
        return seen if self.viewer.cleared(found.primary_key.markings) else replace(seen, object_count=0)
