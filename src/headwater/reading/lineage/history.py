"""What differs in an asset's lineage between two times."""

import asyncio
from collections.abc import Sequence
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from headwater.model.catalog.names import AssetKind
from headwater.model.errors import HeadwaterError
from headwater.model.lineage.graphs import Truncation
from headwater.model.records import PRESENT, Asset, Column, ColumnEdge, Edge
from headwater.reading.catalog.columns import TypeChange
from headwater.reading.loader_group import LoaderGroup


class EdgeChangeKind(StrEnum):
    ADDED = "ADDED"
    REMOVED = "REMOVED"
    CHANGED = "CHANGED"


class EdgeChange(NamedTuple):
    kind: EdgeChangeKind
    source_id: int
    target_id: int
    before: Edge | None
    after: Edge | None


class LineageDiff(NamedTuple):
    edges: list[EdgeChange]
    added_columns: list[Column]
    dropped_columns: list[Column]
    truncated_by: Truncation | None
    restricted: int
    asset_ids: Sequence[int] = ()
    """The asset, then the others that either graph holds."""
    times: tuple[datetime, datetime] = PRESENT, PRESENT

    @property
    def truncated(self) -> bool:
        return self.truncated_by is not None


class History(LoaderGroup):
    async def diff(
        self, asset: Asset, since: datetime, until: datetime | None, depths: tuple[int, int], limit: int
    ) -> LineageDiff:
        """Compare the graph around an asset at two times. `depths` are upstream and downstream."""
        times = since, until or PRESENT
        if times[0] > times[1]:
            raise HeadwaterError("`since` is after `until`. Swap them.")
        graphs, columns = self.reader.graphs, self.reader.columns
        old, new = await asyncio.gather(
            *(graphs.lineage(asset, *depths, at, limit, brief=True) for at in times)
        )
        before, after = (
            {(edge.source_id, edge.target_id): edge for edge in edges}
            for edges in await asyncio.gather(graphs.edges(old), graphs.edges(new))
        )
        changes = [
            EdgeChange(kind, *pair, before.get(pair), after.get(pair))
            for pair in sorted(before.keys() | after.keys())
            if not self.viewer.shared and (kind := _kind(before.get(pair), after.get(pair)))
        ]
        had: list[Column] = []
        has: list[Column] = []
        if asset.kind is AssetKind.DATASET:
            had, has = await asyncio.gather(*(columns.of_dataset(asset.id, at) for at in times))
        kept = {column.id for column in had} & {column.id for column in has}
        cut = {old.truncated_by, new.truncated_by}
        return LineageDiff(
            changes,
            [column for column in has if column.id not in kept],
            [column for column in had if column.id not in kept],
            next((cause for cause in (Truncation.LIMIT, Truncation.DEPTH) if cause in cut), None),
            len(old.hidden_ids | new.hidden_ids),
            [asset.id, *sorted({end for pair in (*before, *after) for end in pair} - {asset.id})],
            times,
        )

    async def retyped(self, diff: LineageDiff) -> list[TypeChange]:
        """The columns of the compared datasets whose type differs between the two times."""
        asset_ids = diff.asset_ids[:1] if self.viewer.shared else diff.asset_ids
        found = await asyncio.gather(
            *(self.reader.columns.retyped(asset_id, *diff.times) for asset_id in asset_ids)
        )
        return [change for changes in found for change in changes]

    async def only_in(self, edge: Edge | None, other: Edge | None) -> list[ColumnEdge]:
        """The column mappings of one state of an edge that another state lacks."""
        if edge is None:
            return []
        along = self.reader.column_graphs.along
        if other is None:
            return await along(edge)
        mine, theirs = await asyncio.gather(along(edge), along(other))
        shared = set(map(_mapping_key, theirs))
        return [mapping for mapping in mine if _mapping_key(mapping) not in shared]


def _kind(before: Edge | None, after: Edge | None) -> EdgeChangeKind | None:
    if before is None or after is None:
        return EdgeChangeKind.REMOVED if before else EdgeChangeKind.ADDED
    same = (before.derivation_ids, before.hidden_steps) == (after.derivation_ids, after.hidden_steps)
    return None if same else EdgeChangeKind.CHANGED


def _mapping_key(edge: ColumnEdge) -> object:
    return edge.source_id, edge.target_id, edge.flows, edge.function, edge.expression
