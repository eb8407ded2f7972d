"""The graph between columns."""

from collections.abc import Awaitable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from headwater.model.lineage.graphs import bridges, cut_off
from headwater.model.lineage.reports import Direction
from headwater.model.paging import Count, Page, Window
from headwater.model.records import PRESENT, Column, ColumnEdge, Edge
from headwater.reading.batching import batched
from headwater.reading.loader_group import Listing, LoaderGroup, gathered
from headwater.store.lineage import column_edges, expressions


class ColumnNode(NamedTuple):
    column: Column
    depth: int


@dataclass(frozen=True, slots=True)
class ColumnGraph:
    nodes: list[ColumnNode]
    truncated: bool
    restricted: int
    reached: list[ColumnNode]
    """Every node that the walk reached, with the properties and hidden columns that the edges need."""
    direction: Direction
    depth: int
    as_of: datetime


def _place(edge: ColumnEdge) -> tuple[int, int, int]:
    return edge.source_id, edge.target_asset_id, edge.target_id or 0


class ColumnGraphs(LoaderGroup):
    def neighbours(
        self, column_id: int, direction: Direction, as_of: datetime | None, first: int, after: str | None
    ) -> Listing[ColumnEdge]:
        window, at = self.window(first, after, int, int, int), as_of or PRESENT
        return Listing(
            window,
            lambda: self._neighbours(column_id, direction, at, window),
            lambda: self._count(column_id, direction, at),
            _place,
        )

    async def along(self, edge: Edge) -> list[ColumnEdge]:
        """The column mappings of an edge that the viewer sees."""
        return await self._along(edge, edge.as_of) if edge.derivation_ids else []

    async def mapped_to(self, property_id: int) -> list[Column]:
        """Load the columns that are mapped to a property."""
        window = Window(self.reader.settings.max_page_size)
        mappings = await self._neighbours(property_id, Direction.UPSTREAM, PRESENT, window)
        return await gathered(self.reader.columns.by_id(edge.source_id) for edge in mappings)

    async def lineage(
        self, start: Column, direction: Direction, depth: int, as_of: datetime | None, limit: int
    ) -> ColumnGraph:
        self.check_range("depth", depth, 0)
        self.reader.graphs.check_limit(limit)
        at = as_of or PRESENT
        steps, truncation = cut_off(await self._walk(start.id, direction, depth, limit, at), depth, limit)
        reached = [ColumnNode(start, 0), *(ColumnNode(column, distance) for distance, column in steps)]
        seen = [node for node in reached if self.viewer.sees(node.column.asset)]
        nodes = [node for node in seen if not node.column.is_property]
        return ColumnGraph(
            nodes, truncation is not None, len(reached) - len(seen), reached, direction, depth, at
        )

    async def edges(self, graph: ColumnGraph) -> list[ColumnEdge]:
        """Load the edges between a graph's nodes.

        They include edges that end in a property or a whole asset, and bridges over hidden columns.
        """
        reached = {node.column.id: node for node in graph.reached}
        found = [
            edge
            for edge in await self._touching(tuple(reached), graph.direction, graph.as_of)
            if edge.source_id in reached
            and (edge.target_id in reached if edge.target_id else reached[edge.source_id].depth < graph.depth)
        ]
        if self.viewer.admin:
            return found

        # A whole asset stands in the graph under its id negated.
        ends = {edge.target_id or -edge.target_asset_id: edge for edge in found}
        whole = await gathered(self.reader.assets.by_id(-end) for end in ends if end < 0)
        seen = {-asset.id for asset in whole} | {
            column_id for column_id, node in reached.items() if self.viewer.sees(node.column.asset)
        }
        pairs = [(edge.source_id, edge.target_id or -edge.target_asset_id) for edge in found]
        return [edge for edge, pair in zip(found, pairs, strict=True) if seen.issuperset(pair)] + [
            ColumnEdge(source, ends[end].target_asset_id, ends[end].target_id, (), (), hidden_steps=steps)
            for source, end, steps in bridges(pairs, seen.__contains__)
        ]

    @batched
    async def expressions_of(self, edges: list[ColumnEdge]) -> Sequence[tuple[str, ...]]:
        return await expressions.of_edges(self.sql, edges, self.patterns)

    @batched
    async def conditions_of(self, edges: list[ColumnEdge]) -> Sequence[tuple[str, ...]]:
        return await expressions.conditions(self.sql, edges, self.patterns)

    @batched
    async def counted_rows(self, ids: list[int], as_of: datetime) -> Sequence[list[expressions.Counted]]:
        return await expressions.of_counts(self.sql, ids, as_of, self.patterns)

    def constants(self, column: Column, as_of: datetime) -> Awaitable[tuple[str, ...]] | tuple[()]:
        """A column's constants are among its values, so they need its clearances."""
        return self._constants(column.id, as_of) if self.viewer.cleared(column.markings) else ()

    @batched
    async def _constants(self, ids: list[int], as_of: datetime) -> Sequence[tuple[str, ...]]:
        return await expressions.constants(self.sql, ids, as_of, self.patterns)

    @batched
    async def _neighbours(
        self, ids: list[int], direction: Direction, as_of: datetime, window: Window
    ) -> Sequence[Page[ColumnEdge]]:
        return await column_edges.neighbours(self.sql, ids, direction, as_of, self.patterns, window)

    @batched
    async def _count(self, ids: list[int], direction: Direction, as_of: datetime) -> Sequence[Count]:
        return await column_edges.count_neighbours(self.sql, ids, direction, as_of, self.patterns)

    @batched
    async def _along(self, edges: list[Edge], as_of: datetime) -> Sequence[list[ColumnEdge]]:
        return await column_edges.of_edges(self.sql, edges, as_of, self.patterns)

    @batched
    async def _walk(
        self, ids: list[int], direction: Direction, depth: int, limit: int, as_of: datetime
    ) -> Sequence[list[tuple[int, Column]]]:
        return await column_edges.walk(self.sql, ids, direction, depth, limit, as_of)

    @batched
    async def _touching(
        self, node_sets: list[tuple[int, ...]], direction: Direction, as_of: datetime
    ) -> Sequence[list[ColumnEdge]]:
        return await column_edges.touching(self.sql, node_sets, direction, as_of, self.patterns)
