"""Columns by id, by name and by dataset."""

from collections.abc import Sequence
from datetime import datetime

from headwater.model.records import PRESENT, Column
from headwater.reading.batching import batched
from headwater.reading.loader_group import LoaderGroup
from headwater.store.catalog import columns


class Columns(LoaderGroup):
    def _seen(self, found: Sequence[Column | None]) -> list[Column | None]:
        return [column if column and self.viewer.sees(column.asset) else None for column in found]

    @batched
    async def by_id(self, ids: list[int]) -> Sequence[Column | None]:
        """Load a column, or an object type's property, by id."""
        return self._seen(await columns.by_ids(self.sql, ids))

    async def unless_property(self, column_id: int) -> Column | None:
        """Load a dataset's column by id. None where the id is a property's."""
        column = await self.by_id(column_id)
        return None if column is None or column.is_property else column

    @batched
    async def named(self, keys: list[tuple[int, str]]) -> Sequence[Column | None]:
        """Load a column by dataset id and exact name, even a dropped one."""
        return self._seen(await columns.by_names(self.sql, keys))

    @batched
    async def id_of(self, keys: list[tuple[int, str]]) -> Sequence[int | None]:
        """Load a column's id by dataset id and exact name, even a hidden column's, for walks that go through it."""
        return [column.id if column else None for column in await columns.by_names(self.sql, keys)]

    @batched
    async def of_dataset(self, ids: list[int], as_of: datetime | None) -> Sequence[list[Column]]:
        """Load the columns that a dataset had at a time. Without a time, all that it ever had."""
        found = await columns.of_assets(self.sql, ids, as_of)
        return [group if group and self.viewer.sees(group[0].asset) else [] for group in found]

    async def find(self, dataset_id: int, name: str, as_of: datetime | None) -> Column | None:
        """Find a dataset's column by exact name, else the only one whose name differs in letter case alone.

        Without a time, a dropped column is found too, so that its broken readers can be.
        """
        known = await self.of_dataset(dataset_id, as_of)
        alike = [column for column in known if column.name.casefold() == name.casefold()]
        return next((column for column in alike if column.name == name or len(alike) == 1), None)

    async def count(self, dataset_id: int) -> int:
        return len(await self.of_dataset(dataset_id, PRESENT))
