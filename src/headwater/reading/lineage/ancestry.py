"""Where an asset's data starts, and by which paths it travels."""

import asyncio
from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime
from itertools import islice, pairwise
from typing import NamedTuple

from headwater.model.errors import NotFoundError
from headwater.model.lineage.graphs import bridges, reach
from headwater.model.lineage.paths import shortest_paths
from headwater.model.paging import Count, Page
from headwater.model.records import PRESENT, Asset
from headwater.reading.batching import batched
from headwater.reading.loader_group import Listing, LoaderGroup, listing_of
from headwater.store.lineage import ancestry

_MOST_PATHS = 100


class Path(NamedTuple):
    asset_ids: tuple[int, ...]
    hidden_steps: int


class Paths(NamedTuple):
    paths: list[Path]
    truncated: bool
    restricted: int


def _by_id(asset: Asset) -> tuple[int]:
    return (asset.id,)


class Ancestry(LoaderGroup):
    def roots(self, asset_id: int, as_of: datetime | None, first: int, after: str | None) -> Listing[Asset]:
        """List the assets upstream of one that have no upstream themselves."""
        window = self.window(first, after, int)
        if self.viewer.shared:
            return listing_of([], window, _by_id)

        async def page() -> Page[Asset]:
            seen, _ = await self._roots(asset_id, as_of or PRESENT)
            return await listing_of(seen, window, _by_id).page()

        async def count() -> Count:
            seen, hidden = await self._roots(asset_id, as_of or PRESENT)
            return Count(len(seen), hidden)

        return Listing(window, page, count, _by_id)

    async def paths(self, start_id: int, end_id: int, as_of: datetime | None, limit: int) -> Paths:
        """Find the paths that lead downstream from one asset to another, shortest first."""
        self.check_range("limit", limit, 1, _MOST_PATHS)
        end = await self.reader.assets.by_id(end_id)
        if end is None:
            raise NotFoundError("`to` names no asset. Pass the `id` of one that you can see.")
        if self.viewer.shared:
            return Paths([], False, 0)
        return await self._paths((start_id, end.id), as_of or PRESENT, limit)

    @batched
    async def _roots(self, ids: list[int], as_of: datetime) -> Sequence[tuple[list[Asset], int]]:
        found = await ancestry.roots(self.sql, ids, as_of)
        seen = [list(filter(self.viewer.sees, roots)) for roots in found]
        return [(some, len(roots) - len(some)) for some, roots in zip(seen, found, strict=True)]

    @batched
    async def _paths(self, pairs: list[tuple[int, int]], as_of: datetime, limit: int) -> Sequence[Paths]:
        edges, hidden = await ancestry.edges_towards(
            self.sql, [end for _, end in pairs], as_of, self.patterns
        )
        return [await asyncio.to_thread(_between, edges, hidden, start, end, limit) for start, end in pairs]


def _between(
    edges: Sequence[tuple[int, int, bool, bool]], hidden: Collection[int], start: int, end: int, limit: int
) -> Paths:
    targets, sources = defaultdict(list), defaultdict(list)
    for source, target, leads_up, leads_down in edges:
        # A pipeline is a node only at an end, and no path returns to its start or passes its end.
        if (
            (leads_up or source == start)
            and (leads_down or target == end)
            and start != target
            and end != source
        ):
            targets[source].append(target)
            sources[target].append(source)
    between = reach(start, targets) & reach(end, sources)
    pairs = [(source, target) for source in between for target in targets[source] if target in between]

    lengths: dict[int, dict[int, int]] = defaultdict(dict)
    direct = [
        (source, target, 0) for source, target in pairs if source not in hidden and target not in hidden
    ]
    for source, target, steps in (*direct, *bridges(pairs, lambda node: node not in hidden)):
        lengths[source][target] = steps + 1
    found = [] if start == end else list(islice(shortest_paths(lengths, start, end), limit + 1))
    return Paths(
        [Path(path, sum(lengths[a][b] - 1 for a, b in pairwise(path))) for path in found[:limit]],
        len(found) > limit,
        len(between.intersection(hidden)),
    )
