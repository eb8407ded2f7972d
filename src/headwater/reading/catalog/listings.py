"""Lists and counts over everything that the viewer sees."""

from collections.abc import Sequence
from datetime import datetime

from headwater.model.catalog.rollup import Grouping, Rollup
from headwater.model.errors import HeadwaterError
from headwater.model.paging import Count, Page, Window
from headwater.model.records import Asset, Column, Run, RunStatus
from headwater.reading.batching import batched
from headwater.reading.catalog.search import words_of
from headwater.reading.loader_group import Listing, LoaderGroup
from headwater.store.catalog import listings, rollup
from headwater.store.catalog.listings import ColumnFilter, RunFilter, Total
from headwater.store.syncs import runs


class Listings(LoaderGroup):
    @batched
    async def total(self, names: list[str]) -> Sequence[int]:
        """Count what the viewer sees of one kind of thing, given as the name of a member of `Total`."""
        return [await listings.total(self.sql, Total[name], self.patterns) for name in names]

    async def most_connected(self, first: int) -> list[Asset]:
        return await self._most_connected(self.window(first, None).first)

    def columns(
        self,
        marking: str | None,
        name: str | None,
        first: int,
        after: str | None,
        values_only: bool = False,
        tag: str | None = None,
        search: str | None = None,
    ) -> Listing[Column]:
        window = self.window(first, after, int)
        if values_only and marking is None:
            raise HeadwaterError("`valuesOnly` needs a `marking`. Name one.")
        words = words_of(search)

        async def among() -> ColumnFilter:
            ids = await self.reader.markings.holding_values(marking) if marking and values_only else None
            return ColumnFilter(marking, name, ids, tag, words)

        async def page() -> Page[Column]:
            return await self._columns(await among(), window)

        async def count() -> Count:
            return await self._count_columns(await among())

        return Listing(window, page, count, lambda column: (column.id,))

    def runs(
        self, status: RunStatus | None, since: datetime | None, first: int, after: str | None
    ) -> Listing[Run]:
        window, among = self.window(first, after, int, int), RunFilter(status, since)
        return Listing(
            window, lambda: self._runs(among, window), lambda: self._count_runs(among), runs.place_of
        )

    async def rollup(self, by: Grouping, limit: int) -> Rollup:
        self.reader.graphs.check_limit(limit)
        return await self._rollup(by, limit)

    @batched
    async def _rollup(self, groupings: list[Grouping], limit: int) -> Sequence[Rollup]:
        return [await rollup.rollup(self.sql, by, self.patterns, limit) for by in groupings]

    @batched
    async def _most_connected(self, limits: list[int]) -> Sequence[list[Asset]]:
        return [await listings.most_connected(self.sql, limit, self.patterns) for limit in limits]

    @batched
    async def _columns(self, filters: list[ColumnFilter], window: Window) -> Sequence[Page[Column]]:
        return [await listings.columns(self.sql, among, self.patterns, window) for among in filters]

    @batched
    async def _count_columns(self, filters: list[ColumnFilter]) -> Sequence[Count]:
        return [await listings.count_columns(self.sql, among, self.patterns) for among in filters]

    @batched
    async def _runs(self, filters: list[RunFilter], window: Window) -> Sequence[Page[Run]]:
        return [await listings.runs(self.sql, among, self.patterns, window) for among in filters]

    @batched
    async def _count_runs(self, filters: list[RunFilter]) -> Sequence[Count]:
        return [await listings.count_runs(self.sql, among, self.patterns) for among in filters]
