"""Checks by id, by dataset and by column, and their history."""

from collections.abc import Sequence

from headwater.model.paging import Count, Page, Window, to_ticks
from headwater.model.records import Column
from headwater.model.trust.checks import Check, CheckResult
from headwater.reading.batching import batched
from headwater.reading.loader_group import Listing, LoaderGroup
from headwater.store.trust import checks


class Checks(LoaderGroup):
    @batched
    async def by_id(self, ids: list[int]) -> Sequence[Check | None]:
        return [
            check if check and check.is_seen else None
            for check in await checks.by_ids(self.sql, ids, self.patterns)
        ]

    @batched
    async def of_dataset(self, ids: list[int]) -> Sequence[list[Check]]:
        found: dict[int, list[Check]] = {dataset_id: [] for dataset_id in ids}
        for check in await checks.of_assets(self.sql, ids, self.patterns):
            if check.is_seen:
                found[check.asset_id].append(check)
        return [found[dataset_id] for dataset_id in ids]

    async def of_column(self, column: Column) -> list[Check]:
        return [check for check in await self.of_dataset(column.asset_id) if check.column_id == column.id]

    def results(self, check: Check, first: int, after: str | None) -> Listing[CheckResult]:
        window = self.window(first, after, int)
        return Listing(
            window,
            lambda: self._results(check.id, window),
            lambda: self._count(check.id),
            lambda result: (to_ticks(result.at),),
        )

    @batched
    async def _results(self, ids: list[int], window: Window) -> Sequence[Page[CheckResult]]:
        return await checks.results(self.sql, ids, self.viewer.admin, window)

    @batched
    async def _count(self, ids: list[int]) -> Sequence[Count]:
        return await checks.count_results(self.sql, ids)
