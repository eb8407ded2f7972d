"""Dataset versions, their rows, and the graph between them."""

from collections.abc import Awaitable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from headwater.model.access.markings import FormerName, cell_markings
from headwater.model.errors import HeadwaterError
from headwater.model.lineage.graphs import bridges, cut_off
from headwater.model.paging import Count, Page, Window
from headwater.model.records import Row, Run, SchemaChange, Version, schema_changes
from headwater.model.syncs.tables import Cells
from headwater.reading.batching import batched
from headwater.reading.loader_group import Listing, LoaderGroup, gathered, listing_of
from headwater.store.catalog import assets, former_names
from headwater.store.syncs import pruning, rows, versions

MAX_DEPTH = 20
MAX_VERSIONS = 100


class VersionNode(NamedTuple):
    version: Version
    depth: int


class VersionEdge(NamedTuple):
    source: Version
    target: Version
    inferred: bool
    hidden_steps: int = 0


@dataclass(frozen=True, slots=True)
class VersionGraph:
    nodes: list[VersionNode]
    truncated: bool
    hidden: list[Version]


def _row_place(row: Row) -> tuple[int, int]:
    return row.version_id, row.index


class Versions(LoaderGroup):
    @batched
    async def by_id(self, ids: list[int]) -> Sequence[Version | None]:
        found = await versions.by_ids(self.sql, ids)
        seen = await self._seen_datasets([version for version in found if version])
        return [version if version and version.dataset_id in seen else None for version in found]

    @batched
    async def numbered(self, keys: list[tuple[int, int | None]]) -> Sequence[Version | None]:
        """Load a version by (dataset id, number), or the latest without a number. The viewer must see the dataset."""
        return await versions.by_numbers(self.sql, keys)

    def chosen(
        self, dataset_id: int, number: int | None, as_of: datetime | None
    ) -> Awaitable[Version | None]:
        """Load a version by its number or by a time, or else the latest. The viewer must see the dataset."""
        if as_of is None:
            return self.numbered((dataset_id, number))
        if number is not None:
            raise HeadwaterError("`number` and `asOf` each choose a version. Pass only one of them.")
        return self._latest_at(dataset_id, as_of)

    @batched
    async def _latest_at(self, dataset_ids: list[int], at: datetime) -> Sequence[Version | None]:
        return await versions.latest_at(self.sql, dataset_ids, at)

    def listed(self, dataset_id: int, first: int, after: str | None) -> Listing[Version]:
        window = self.window(first, after, int)
        return Listing(
            window,
            lambda: self._page(dataset_id, window),
            lambda: self._count(dataset_id),
            lambda version: (version.number,),
        )

    async def schema_changes(self, version: Version) -> list[SchemaChange]:
        before = await self.numbered((version.dataset_id, version.number - 1))
        return schema_changes(before.schema, version.schema) if before else []

    @batched
    async def pruned_at(self, ids: list[int]) -> Sequence[datetime | None]:
        """Load when a version's rows were pruned. The id must be of a version that the viewer sees."""
        return await pruning.pruned_at(self.sql, ids)

    def rows(self, version: Version, first: int, after: str | None) -> Listing[Row]:
        window = self.window(first, after, int, int)
        if version.base_id is None:
            return listing_of([], window, _row_place)

        async def count() -> Count:
            return Count(0 if await self.pruned_at(version.id) else version.row_count or 0)

        return Listing(window, lambda: self._rows(version.id, window), count, _row_place)

    async def row(self, version_id: int, index: int, stored_in: int | None = None) -> Row | None:
        """Load a version's row by its index there. With `stored_in`, the index is that in this earlier version."""
        version = self.by_id(version_id)
        if stored_in is not None:
            if (carried := await self._carried_index((version_id, stored_in, index))) is None:
                return None
            index = carried
        row = self.stored_row((version_id, index))
        return await row if await version else None

    async def cells(self, row: Row) -> Cells:
        """A row's cells in the order of the columns, without those that the viewer is not cleared for."""
        version = await self.by_id(row.version_id)
        if version is None:
            return {}
        hidden = await self.hidden_cells(version)
        names = (field.name for field in version.schema)
        return {name: row.data[name] for name in names if name in row.data and name not in hidden}

    async def hidden_cells(self, version: Version) -> set[str]:
        """The names of a version's columns whose cells the viewer is not cleared for."""
        if self.viewer.admin:
            return set()
        columns = self.reader.columns.of_dataset(version.dataset_id, None)
        former = self._former_names(version.dataset_id)
        marked = cell_markings(await columns, await former, version.base_id or 0)
        names = (field.name for field in version.schema)
        return {name for name in names if name not in marked or not self.viewer.cleared(marked[name])}

    async def sync_of(self, row: Row) -> Run | None:
        version = await self.by_id(row.version_id)
        return await self.reader.runs.by_id(version.run_id) if version and version.run_id else None

    async def inputs(self, version: Version) -> list[Version]:
        found = [source for source, _ in await self._inputs(version.id)]
        return found if self.viewer.admin else await gathered(self.by_id(source.id) for source in found)

    async def lineage(self, start: Version, depth: int) -> VersionGraph:
        self.check_range("depth", depth, 1, MAX_DEPTH)
        steps, seen = await self._walk(start.id, depth)
        steps, truncation = cut_off(steps, depth, MAX_VERSIONS)
        nodes = [VersionNode(version, distance) for distance, version in steps if version.dataset_id in seen]
        hidden = [version for _, version in steps if version.dataset_id not in seen]
        return VersionGraph([VersionNode(start, 0), *nodes], truncation is not None, hidden)

    async def edges(self, graph: VersionGraph) -> list[VersionEdge]:
        seen = {node.version.id: node.version for node in graph.nodes}
        reached = [*seen, *(version.id for version in graph.hidden)]
        found = await gathered(self._inputs(version_id) for version_id in reached)
        inferred = {
            (source.id, target): guessed
            for target, sources in zip(reached, found, strict=True)
            for source, guessed in sources
            if source.id in reached
        }
        direct = [
            VersionEdge(seen[source_id], seen[target_id], guessed)
            for (source_id, target_id), guessed in inferred.items()
            if source_id in seen and target_id in seen
        ]
        # A bridge is not vouched for by any one run.
        return direct + [
            VersionEdge(seen[source_id], seen[target_id], True, steps)
            for source_id, target_id, steps in bridges(inferred, seen.__contains__)
        ]

    async def _seen_datasets(self, found: Sequence[Version]) -> set[int]:
        ids = list({version.dataset_id for version in found})
        if self.viewer.admin:
            return set(ids)
        return {
            dataset.id
            for dataset in await assets.by_ids(self.sql, ids)
            if dataset and self.viewer.sees(dataset)
        }

    @batched
    async def _page(self, dataset_ids: list[int], window: Window) -> Sequence[Page[Version]]:
        return await versions.page(self.sql, dataset_ids, window)

    @batched
    async def _former_names(self, dataset_ids: list[int]) -> Sequence[list[FormerName]]:
        return await former_names.of_datasets(self.sql, dataset_ids)

    @batched
    async def _count(self, dataset_ids: list[int]) -> Sequence[Count]:
        return await versions.count(self.sql, dataset_ids)

    @batched
    async def _rows(self, ids: list[int], window: Window) -> Sequence[Page[Row]]:
        return await rows.page(self.sql, ids, window)

    @batched
    async def stored_row(self, places: list[tuple[int, int]]) -> Sequence[Row | None]:
        """Load a row by (version id, index). The viewer must see the version."""
        return await rows.by_places(self.sql, places)

    @batched
    async def _carried_index(self, keys: list[tuple[int, int, int]]) -> Sequence[int | None]:
        return await rows.carried_indexes(self.sql, keys)

    @batched
    async def _inputs(self, ids: list[int]) -> Sequence[list[tuple[Version, bool]]]:
        return await versions.inputs(self.sql, ids)

    @batched
    async def _walk(self, ids: list[int], depth: int) -> Sequence[tuple[list[tuple[int, Version]], set[int]]]:
        """Walk upstream from a version. Gives the walk's steps, and the ids of the datasets that the viewer sees."""
        walks = await versions.walk(self.sql, ids, depth, MAX_VERSIONS)
        seen = await self._seen_datasets([version for steps in walks for _, version in steps])
        return [(steps, seen) for steps in walks]
