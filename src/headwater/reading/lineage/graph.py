"""The graph between assets."""

from collections import defaultdict
from collections.abc import Awaitable, Sequence
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from headwater.model.catalog.names import AssetKind, is_storable
from headwater.model.errors import HeadwaterError
from headwater.model.lineage.graphs import bridges
from headwater.model.lineage.reports import Direction
from headwater.model.lineage.walks import GraphNode as GraphNode
from headwater.model.lineage.walks import LineageGraph as LineageGraph
from headwater.model.lineage.walks import Region, Side, Walk, WalkResult, graph_of
from headwater.model.paging import Count, Page
from headwater.model.records import PRESENT, AnyAsset, Edge, StoredDerivation
from headwater.reading.batching import batched
from headwater.reading.catalog.search import words_of
from headwater.reading.loader_group import Listing, LoaderGroup, gathered, listing_of
from headwater.store.lineage import derivations, edges, walks
from headwater.store.lineage.edges import Hop

if TYPE_CHECKING:
    from headwater.reading.reader import Reader

# Rows of nested neighbours in one statement. A larger answer goes level by level, so its limit can stop it.
_MOST_AHEAD = 100_000


class AssetSelection(NamedTuple):
    """What the caller will go on to read of the assets that it asks for."""

    brief: bool = False
    """Whether a `BriefAsset` has all that it will read."""
    levels: int = 1
    """How many times in a row it asks for the neighbours of neighbours."""


_ALL = AssetSelection()


def _by_id(asset: AnyAsset) -> tuple[int]:
    return (asset.id,)


class Graphs(LoaderGroup):
    def __init__(self, reader: "Reader") -> None:
        super().__init__(reader)
        self._pages: dict[Hop, dict[int, Page[AnyAsset]]] = defaultdict(dict)
        self._graphs: dict[tuple[int, Walk], LineageGraph] = {}
        self._reading_ahead = True

    def neighbours(
        self,
        asset_id: int,
        direction: Direction,
        as_of: datetime | None,
        first: int,
        after: str | None,
        *,
        synced_only: bool = False,
        wanted: AssetSelection = _ALL,
        search: str | None = None,
    ) -> Listing[AnyAsset]:
        """List an asset's direct neighbours in one direction.

        `synced_only` keeps, of a credential's neighbours, the datasets that it fetches.
        """
        window, at = self.window(first, after, int), as_of or PRESENT
        words = words_of(search) if search else ()
        if self.viewer.shared:
            return listing_of([], window, _by_id)
        hop = tuple.__new__(Hop, (direction, at, window, synced_only, wanted.brief, words))
        return Listing(
            window,
            partial(self._page, asset_id, hop, wanted.levels),
            partial(self._count, asset_id, direction, at, synced_only, words),
            _by_id,
        )

    async def lineage(
        self,
        start: AnyAsset,
        upstream_depth: int,
        downstream_depth: int,
        as_of: datetime | None,
        limit: int,
        *,
        brief: bool = False,
    ) -> LineageGraph:
        walk = Walk(upstream_depth, downstream_depth, as_of or PRESENT, limit, brief)
        self._check(walk)
        if self.viewer.shared:
            return graph_of(WalkResult(start, Side([], []), Side([], [])), walk, self.viewer)
        return self._graphs.get((start.id, walk)) or await self._walk(start.id, walk)

    async def dataset_to_walk(self, name: str, namespace: str | None, walk: Walk) -> AnyAsset | None:
        """Find a dataset as `Assets.named` does, making its walk in the same statement and keeping it for `lineage`."""
        try:
            self._check(walk)
            usable = is_storable(name) and is_storable(namespace or "")
        except HeadwaterError:
            # The `lineage` field reports it.
            usable = False
        if usable and (walked := await self._walk_from_name((name, namespace), walk)):
            self._graphs[walked.start.id, walk] = graph_of(walked, walk, self.viewer)
            return walked.start
        return await self.reader.assets.named(AssetKind.DATASET, name, namespace)

    def _check(self, walk: Walk) -> None:
        self.check_range("upstreamDepth", walk.upstream_depth, 0)
        self.check_range("downstreamDepth", walk.downstream_depth, 0)
        self.check_limit(walk.limit)

    def check_limit(self, limit: int) -> None:
        self.check_range(
            "limit", limit, 1, self.reader.settings.max_lineage_nodes, "HEADWATER_MAX_LINEAGE_NODES"
        )

    async def edges(self, region: Region) -> list[Edge]:
        """Load the edges between a region's assets, and one bridge across each run of hidden steps."""
        hidden = region.hidden_ids
        found = await self._among((*(asset.id for asset in region.assets), *sorted(hidden)), region.as_of)
        if not hidden:
            return found
        gaps = bridges([(edge.source_id, edge.target_id) for edge in found], lambda node: node not in hidden)
        return [edge for edge in found if edge.source_id not in hidden and edge.target_id not in hidden] + [
            Edge(source, target, (), region.as_of, steps) for source, target, steps in gaps
        ]

    async def edge(self, source_id: int, target_id: int, as_of: datetime | None) -> Edge | None:
        """Load the edge between two assets, if the viewer sees both."""
        if self.viewer.shared:
            return None
        match await gathered(map(self.reader.assets.by_id, (source_id, target_id))):
            case [source, target]:
                return await self._between((source.id, target.id), as_of or PRESENT)
        return None

    @batched
    async def derivation(self, ids: list[int]) -> Sequence[StoredDerivation | None]:
        """Load a derivation by id. The id must come from an edge that the viewer sees."""
        return await derivations.by_ids(self.sql, ids, self.patterns)

    def _page(self, asset_id: int, hop: Hop, levels: int) -> Awaitable[Page[AnyAsset]]:
        page = self._pages[hop].get(asset_id)
        return self._neighbours(asset_id, hop, levels) if page is None else self.scheduler.ready(page)

    @batched
    async def _neighbours(self, ids: list[int], hop: Hop, levels: int) -> Sequence[Page[AnyAsset]]:
        pages = None
        while pages is None:
            pages = await edges.neighbours(
                self.sql, ids, hop, self.patterns, levels if self._reading_ahead else 1, _MOST_AHEAD
            )
            self._reading_ahead &= pages is not None
        self._pages[hop] |= pages
        return [pages[asset_id] for asset_id in ids]

    @batched
    async def _count(
        self, ids: list[int], direction: Direction, as_of: datetime, synced_only: bool, words: tuple[str, ...]
    ) -> Sequence[Count]:
        return await edges.count_neighbours(
            self.sql, ids, direction, as_of, self.patterns, synced_only=synced_only, words=words
        )

    @batched
    async def _walk(self, ids: list[int], walk: Walk) -> Sequence[LineageGraph]:
        return [graph_of(walked, walk, self.viewer) for walked in await walks.from_ids(self.sql, ids, walk)]

    @batched
    async def _walk_from_name(
        self, names: list[tuple[str, str | None]], walk: Walk
    ) -> Sequence[WalkResult | None]:
        """Find a dataset by name and walk from it, if it is the only one in the batch.

        Several all give None, as they are better found in one statement and walked in another.
        """
        if len(names) > 1:
            return [None] * len(names)
        return [await walks.from_name(self.sql, *names[0], self.patterns, walk)]

    @batched
    async def _among(self, node_sets: list[tuple[int, ...]], as_of: datetime) -> Sequence[list[Edge]]:
        return await edges.among(self.sql, node_sets, as_of)

    @batched
    async def _between(self, pairs: list[tuple[int, int]], as_of: datetime) -> Sequence[Edge | None]:
        return await edges.between(self.sql, pairs, as_of)
