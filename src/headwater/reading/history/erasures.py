"""The records of erasures."""

from collections.abc import Sequence

from headwater.model.history.erasures import Erasure
from headwater.model.paging import Count, Page, Window
from headwater.reading.batching import batched
from headwater.reading.loader_group import Listing, LoaderGroup
from headwater.store.erasure import records


class Erasures(LoaderGroup):
    def listed(self, first: int, after: str | None) -> Listing[Erasure]:
        """List the erasures, newest first."""
        self.viewer.require_admin("list erasures")
        window = self.window(first, after, int)
        return Listing(
            window,
            lambda: self._page(window),
            lambda: self._count(()),
            lambda erasure: (erasure.number or 0,),
        )

    @batched
    async def _page(self, windows: list[Window]) -> Sequence[Page[Erasure]]:
        return [await records.page(self.sql, window) for window in windows]

    @batched
    async def _count(self, keys: list[tuple[()]]) -> Sequence[Count]:
        return [await records.count(self.sql)] * len(keys)
