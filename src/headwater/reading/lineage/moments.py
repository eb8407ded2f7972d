"""When the graph around an asset changed."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from headwater.model.lineage.moments import LineageMoment, moments_of
from headwater.model.paging import Count, Page, to_ticks
from headwater.reading.batching import batched
from headwater.reading.loader_group import Listing, LoaderGroup, listing_of
from headwater.store.lineage import moments

MOST_WALKED = 2000
"""The most assets on each side, past and present, that are looked at."""


@dataclass(slots=True)
class MomentListing(Listing[LineageMoment]):
    truncated: Callable[[], Awaitable[bool]]


def _newest_first(moment: LineageMoment) -> tuple[int]:
    return (-to_ticks(moment.at),)


class LineageMoments(LoaderGroup):
    def around(self, asset_id: int, depths: tuple[int, int], first: int, after: str | None) -> MomentListing:
        """List the changes around an asset that the viewer sees. `depths` are upstream and downstream."""
        self.check_range("upstreamDepth", depths[0], 0)
        self.check_range("downstreamDepth", depths[1], 0)
        window = self.window(first, after, int)

        async def page() -> Page[LineageMoment]:
            found, _ = await self._around(asset_id, depths)
            return await listing_of(found, window, _newest_first).page()

        async def count() -> Count:
            return Count(len((await self._around(asset_id, depths))[0]))

        async def truncated() -> bool:
            return (await self._around(asset_id, depths))[1]

        return MomentListing(window, page, count, _newest_first, truncated)

    @batched
    async def _around(
        self, ids: list[int], depths: tuple[int, int]
    ) -> Sequence[tuple[list[LineageMoment], bool]]:
        """Load an asset's moments, and whether the walk was cut off."""
        if self.viewer.shared:
            return [([], False) for _ in ids]
        most = min(MOST_WALKED, self.reader.settings.max_lineage_nodes)
        around = await moments.of_edges(self.sql, ids, depths, most, self.patterns)
        return [
            (moments_of(asset_id, edges, columns), edges.truncated)
            for asset_id, edges, columns in zip(
                ids, around, await moments.of_columns(self.sql, ids), strict=True
            )
        ]
