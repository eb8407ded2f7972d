"""Columns by id, by name and by dataset."""

from collections.abc import Sequence
from datetime import datetime

from headwater.model.records import PRESENT, Column
from headwater.reading.batching import batched
from headwater.reading.loader_group import LoaderGroup
from headwater.store.catalog import columns


class Columns(LoaderGroup):
    def _seen(self, found: Sequence[Column | None]) -> list[Column | None]:
        return [each if each and self.viewer.sees(each.asset) else None for each in found]

    @batched
    async def by_id(self, ids: list[int]) -> Sequence[Column | None]:
        """Properties too."""
        return self._seen(await columns.by_ids(self.sql, ids))

    async def unless_property(self, column_id: int) -> Column | None:
        column = await self.by_id(column_id)
        return None if column is None or column.is_property else column

    @batched
    async def named(self, keys: list[tuple[int, str]]) -> Sequence[Column | None]:
        """By dataset and exact name, dropped ones too."""
        return self._seen(await columns.by_names(self.sql, keys))

    @batched
    async def id_of(self, keys: list[tuple[int, str]]) -> Sequence[int | None]:
        """Of hidden columns too, for walks that go through them."""
        return [each.id if each else None for each in await columns.by_names(self.sql, keys)]

    @batched
    async def of_dataset(self, ids: list[int], as_of: datetime | None) -> Sequence[list[Column]]:
        """Those that it had at a time. Without a time, all that it ever had."""
        found = await columns.of_assets(self.sql, ids, as_of)
        return [each if each and self.viewer.sees(each[0].asset) else [] for each in found]

    async def find(self, dataset_id: int, name: str, as_of: datetime | None) -> Column | None:
        """By exact name, else by the only one that differs in letter case alone.

        Without a time, a dropped column is found too, so that its broken readers can be.
        """
        known = await self.of_dataset(dataset_id, as_of)
        alike = [each for each in known if each.name.casefold() == name.casefold()]
        return next((each for each in alike if each.name == name or len(alike) == 1), None)

    async def count(self, dataset_id: int) -> int:
        return len(await self.of_dataset(dataset_id, PRESENT))
