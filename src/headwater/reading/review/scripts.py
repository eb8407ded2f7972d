"""The imported scripts that a viewer may read."""

from collections.abc import Sequence
from functools import partial

from headwater.isolation import in_thread_if
from headwater.model.catalog.names import is_storable
from headwater.model.paging import Count, Page, Window
from headwater.model.review.secrets import without_secrets
from headwater.model.review.stored import ListedScript, StoredScript
from headwater.reading.batching import batched
from headwater.reading.catalog.search import words_of
from headwater.reading.loader_group import Listing, LoaderGroup, listing_of
from headwater.store.catalog.texts import naming_marked
from headwater.store.review import scripts

_LONG = 100_000


def _by_origin(script: ListedScript) -> tuple[str]:
    return (script.origin,)


class Scripts(LoaderGroup):
    @batched
    async def stored(self, origins: list[str]) -> Sequence[StoredScript | None]:
        """Load a script as it is stored, if the viewer may read it. To show its SQL, use `text`."""
        found = await scripts.by_origins(self.sql, origins, self.patterns)
        readable = {origin: stored for origin, stored in found.items() if stored.is_readable}
        return [readable.get(origin) for origin in origins]

    async def by_origin(self, origin: str) -> ListedScript | None:
        stored = await self.stored(origin) if is_storable(origin) and not self.viewer.shared else None
        if stored is None or await self._names_marked(stored.script.sql):
            return None
        return ListedScript(origin, stored.script.dialect, stored.namespace)

    async def text(self, origin: str) -> str | None:
        """Load a script's SQL, without the secrets that it sets."""
        if (stored := await self.stored(origin)) is None:
            return None
        return await in_thread_if(len(stored.script.sql) > _LONG, partial(without_secrets, stored.script.sql))

    def listed(self, search: str | None, first: int, after: str | None) -> Listing[ListedScript]:
        window, words = self.window(first, after, str), words_of(search)
        if self.viewer.shared:
            return listing_of([], window, _by_origin)
        return Listing(window, lambda: self._page(words, window), lambda: self._count(words), _by_origin)

    @property
    def _clearances(self) -> list[str] | None:
        return None if self.viewer.admin else list(self.viewer.clearances)

    @batched
    async def _names_marked(self, texts: list[str]) -> Sequence[bool]:
        """A script can hold a table's rows, as in `INSERT ... VALUES`, so its text needs the table's clearances."""
        marked = await naming_marked(self.sql, texts, self._clearances)
        return [text in marked for text in texts]

    @batched
    async def _page(self, searches: list[tuple[str, ...]], window: Window) -> Sequence[Page[ListedScript]]:
        (after,) = window.after or ("",)
        return [
            Page(
                await scripts.readable(
                    self.sql, words, self.patterns, self._clearances, after, window.first + 1
                ),
                window,
            )
            for words in searches
        ]

    @batched
    async def _count(self, searches: list[tuple[str, ...]]) -> Sequence[Count]:
        return [
            Count(len(await scripts.readable(self.sql, words, self.patterns, self._clearances)))
            for words in searches
        ]
