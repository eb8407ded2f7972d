"""The graph between assets."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from headwater.model.graphs import Truncation, bridges, cut_off
from headwater.model.lineage import Direction
from headwater.model.paging import Count, Page, Window
from headwater.model.records import PRESENT, Asset, Edge, StoredDerivation
from headwater.reading.batching import batched
from headwater.reading.subject import Listing, Subject, listing_of
from headwater.store import derivations, edges


@dataclass(slots=True)
class GraphNode:
    asset: Asset
    depth: int
    direction: Direction | None
    graph: "LineageGraph"


@dataclass(eq=False, slots=True)
class LineageGraph:
    as_of: datetime
    truncated_by: Truncation | None = None
    nodes: list[GraphNode] = field(default_factory=list)
    hidden_ids: set[int] = field(default_factory=set)
    """Reached, but not for this viewer to see."""


def _by_id(asset: Asset) -> tuple[int]:
    return (asset.id,)


class Graphs(Subject):
    def neighbours(
        self,
        asset_id: int,
        direction: Direction,
        as_of: datetime | None,
        first: int,
        after: str | None,
        *,
        synced_only: bool = False,
    ) -> Listing[Asset]:
        """`synced_only` keeps, of a credential's neighbours, the datasets that it fetches."""
        window, at = self.window(first, after, int), as_of or PRESENT
        if self.viewer.shared:
            return listing_of([], window, _by_id)
        return Listing(
            window,
            lambda: self._neighbours(asset_id, direction, at, window, synced_only),
            lambda: self._count(asset_id, direction, at, synced_only),
            _by_id,
        )

    async def lineage(
        self, start: Asset, upstream_depth: int, downstream_depth: int, as_of: datetime | None, limit: int
    ) -> LineageGraph:
        self.check_range("upstreamDepth", upstream_depth, 0)
        self.check_range("downstreamDepth", downstream_depth, 0)
        self.check_limit(limit)
        graph = LineageGraph(as_of or PRESENT)
        depths = {Direction.UPSTREAM: upstream_depth, Direction.DOWNSTREAM: downstream_depth}
        walks = [
            (direction, depth, self._walk(start.id, direction, depth, limit, graph.as_of))
            for direction, depth in depths.items()
            if depth and not self.viewer.shared
        ]
        reached = []
        for direction, depth, walk in walks:
            steps, truncation = cut_off(await walk, depth, limit)
            if truncation and graph.truncated_by is not Truncation.LIMIT:
                graph.truncated_by = truncation
            reached += [GraphNode(asset, distance, direction, graph) for distance, asset in steps]
        if len(walks) == 2:
            nearest: dict[int, GraphNode] = {}
            for node in sorted(reached, key=lambda each: each.depth):
                nearest.setdefault(node.asset.id, node)
            reached = list(nearest.values())
        if len(reached) >= limit:
            reached, graph.truncated_by = reached[: limit - 1], Truncation.LIMIT
        if not self.viewer.admin:
            graph.hidden_ids = {node.asset.id for node in reached if not self.viewer.sees(node.asset)}
            reached = [node for node in reached if node.asset.id not in graph.hidden_ids]
        graph.nodes = [GraphNode(start, 0, None, graph), *reached]
        return graph

    def check_limit(self, limit: int) -> None:
        self.check_range(
            "limit", limit, 1, self.reader.settings.max_lineage_nodes, "HEADWATER_MAX_LINEAGE_NODES"
        )

    async def edges(self, graph: LineageGraph) -> list[Edge]:
        """All between its nodes, and one across each run of hidden steps."""
        hidden = graph.hidden_ids
        found = await self._among((*(node.asset.id for node in graph.nodes), *sorted(hidden)), graph.as_of)
        if not hidden:
            return found
        gaps = bridges([(each.source_id, each.target_id) for each in found], lambda node: node not in hidden)
        return [each for each in found if each.source_id not in hidden and each.target_id not in hidden] + [
            Edge(source, target, (), graph.as_of, steps) for source, target, steps in gaps
        ]

    @batched
    async def derivation(self, ids: list[int]) -> Sequence[StoredDerivation | None]:
        """Of an edge that the viewer sees."""
        return await derivations.by_ids(self.sql, ids, self.patterns)

    @batched
    async def _neighbours(
        self, ids: list[int], direction: Direction, as_of: datetime, window: Window, synced_only: bool
    ) -> Sequence[Page[Asset]]:
        return await edges.neighbours(
            self.sql, ids, direction, as_of, self.patterns, window, synced_only=synced_only
        )

    @batched
    async def _count(
        self, ids: list[int], direction: Direction, as_of: datetime, synced_only: bool
    ) -> Sequence[Count]:
        return await edges.count_neighbours(
            self.sql, ids, direction, as_of, self.patterns, synced_only=synced_only
        )

    @batched
    async def _walk(
        self, ids: list[int], direction: Direction, depth: int, limit: int, as_of: datetime
    ) -> Sequence[list[tuple[int, Asset]]]:
        return await edges.walk_assets(self.sql, ids, direction, depth, limit, as_of)

    @batched
    async def _among(self, node_sets: list[tuple[int, ...]], as_of: datetime) -> Sequence[list[Edge]]:
        return await edges.among(self.sql, node_sets, as_of)
