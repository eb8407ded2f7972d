"""Columns by id, by name and by dataset."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from headwater.model.catalog.data_types import TypePeriod, same_type, type_periods
from headwater.model.objects.values import Source
from headwater.model.records import PRESENT, Column
from headwater.reading.batching import batched
from headwater.reading.loader_group import LoaderGroup
from headwater.store.catalog import column_types, columns


class TypeChange(NamedTuple):
    column: Column
    before: str
    after: str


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

    async def read_by(self, source: Source, name: str) -> Column | None:
        """The column that a source's cell was read from, even if it has another name now."""
        return self._seen([await self._read_by(source, name)])[0]

    async def id_read_by(self, source: Source, name: str) -> int | None:
        """That column's id, even if it is hidden."""
        column = await self._read_by(source, name)
        return column.id if column else None

    async def _read_by(self, source: Source, name: str) -> Column | None:
        projection = source.projection
        return (
            await self._behind_cell((projection.dataset_id, name, source.version_id)) if projection else None
        )

    @batched
    async def _behind_cell(self, keys: list[tuple[int, str, int | None]]) -> Sequence[Column | None]:
        return await columns.behind_cells(self.sql, keys)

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

    @batched
    async def type_at(self, ids: list[int], at: datetime) -> Sequence[str | None]:
        """Load the type at some time of a column that the viewer sees."""
        return await column_types.at_time(self.sql, ids, at)

    @batched
    async def type_history(self, ids: list[int]) -> Sequence[list[TypePeriod]]:
        """Load the types that a column which the viewer sees has had, oldest first."""
        return list(map(type_periods, await column_types.of_columns(self.sql, ids)))

    @batched
    async def retyped(self, ids: list[int], since: datetime, until: datetime) -> Sequence[list[TypeChange]]:
        """Load the columns of a dataset whose type differs between two times."""
        return [
            [
                TypeChange(column, before, after)
                for column, before, after in found
                if self.viewer.sees(column.asset) and not same_type(before, after)
            ]
            for found in await column_types.differing(self.sql, ids, since, until)
        ]

    async def count(self, dataset_id: int) -> int:
        return len(await self.of_dataset(dataset_id, PRESENT))
