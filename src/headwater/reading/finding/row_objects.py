"""The objects that a dataset's row feeds."""

from collections.abc import Iterator, Sequence

from headwater.model.objects.keys import marked_keys, object_key, row_key
from headwater.model.objects.ontology import Object, ObjectType, ProjectionRole
from headwater.model.records import Row
from headwater.model.syncs.tables import Cells, PropertyType
from headwater.reading.batching import batched
from headwater.reading.loader_group import LoaderGroup, gathered
from headwater.store.objects import ontology


class RowObjects(LoaderGroup):
    async def fed_by(self, row: Row) -> list[Object]:
        """The existing objects whose keys the row holds, by today's projections of its dataset."""
        version = await self.reader.versions.by_id(row.version_id)
        if version is None:
            return []
        readers = self._readers(version.dataset_id)
        # A marked cell is left out here, and so names no object.
        cells = await self.reader.versions.cells(row)
        keys = [
            key for object_type in await readers for key in self._keys(object_type, version.dataset_id, cells)
        ]
        found = await gathered(self.reader.objects.stored(key) for key in dict.fromkeys(keys))
        return [subject for subject in found if subject.present]

    def _keys(self, object_type: ObjectType, dataset_id: int, cells: Cells) -> Iterator[tuple[int, str]]:
        """Yield (type id, key) for the row's own objects, and for a join table's row also for the link's target."""
        for projection in object_type.projections:
            if projection.dataset_id != dataset_id:
                continue
            key = object_key(row_key(cells, projection.key_columns), object_type.primary_key.data_type)
            if key is None:
                continue
            yield object_type.id, key
            for link in object_type.link_types if projection.role is ProjectionRole.LINK else ():
                if link.projection_id == projection.id and self.viewer.cleared(link.markings):
                    target = object_key(row_key(cells, link.columns), link.target_key_type)
                    whole = link.target_key_type is PropertyType.INTEGER
                    if target and not (
                        whole and target in marked_keys(projection.spelling(link.columns[0]).missing)
                    ):
                        yield link.target_id, target

    @batched
    async def _readers(self, dataset_ids: list[int]) -> Sequence[list[ObjectType]]:
        """Load the types that read a dataset, as far as the viewer sees them and their keys."""
        found = await ontology.reading(self.sql, *dataset_ids)
        self.reader.ontology.remember(found)
        seen = [
            object_type.as_seen_by(self.viewer)
            for object_type in found
            if self.viewer.sees(object_type.identity)
            and self.viewer.cleared(object_type.primary_key.markings)
        ]
        return [seen for _ in dataset_ids]
