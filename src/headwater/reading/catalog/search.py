"""Searching for assets by their own or a column's name, tag or description."""

from collections.abc import Sequence

from headwater.model.catalog.names import MAX_NAME_BYTES, AssetKind, is_storable
from headwater.model.errors import LimitError
from headwater.model.paging import Count, Page, Window
from headwater.model.records import Asset
from headwater.reading.batching import batched
from headwater.reading.loader_group import Listing, LoaderGroup, listing_of
from headwater.store.catalog import search


def check_length(argument: str, text: str) -> None:
    if len(text) > MAX_NAME_BYTES:
        raise LimitError(f"`{argument}` is longer than the limit of {MAX_NAME_BYTES} characters. Shorten it.")


def words_of(search: str | None) -> tuple[str, ...]:
    """Check the argument `search`, and split it into words."""
    if not search:
        return ()
    check_length("search", search)
    return tuple(search.split())


class Search(LoaderGroup):
    def find(
        self, text: str, kinds: Sequence[AssetKind] | None, first: int, after: str | None
    ) -> Listing[Asset]:
        """List the assets that match a text, best first. A blank text finds nothing."""
        window = self.window(first, after, int, int, int)
        check_length("text", text)
        wanted = None if kinds is None else tuple(kinds)
        ranks: dict[int, int] = {}

        def place(asset: Asset) -> tuple[int, int, int]:
            return ranks[asset.id], len(asset.name), asset.id

        async def page() -> Page[Asset]:
            found, _ = await self._matches(text.strip(), wanted, window)
            ranks.update((asset.id, rank) for rank, asset in found)
            return Page([asset for _, asset in found], window)

        async def count() -> Count:
            return Count((await self._matches(text.strip(), wanted, window))[1])

        if not text.strip() or not is_storable(text):
            return listing_of([], window, place)
        return Listing(window, page, count, place)

    @batched
    async def _matches(
        self, texts: list[str], kinds: tuple[AssetKind, ...] | None, window: Window
    ) -> Sequence[tuple[list[tuple[int, Asset]], int]]:
        return [
            await search.matches(self.sql, text, kinds, self.patterns, window.after, window.first + 1)
            for text in texts
        ]
