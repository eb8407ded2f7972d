"""How much a dataset or a column is read, by the query history that is imported."""

from collections.abc import Awaitable, Sequence
from datetime import datetime

from headwater.model.records import Column
from headwater.model.usage.usage import Period, Usage, UserReads, merged_periods
from headwater.reading.batching import batched
from headwater.reading.loader_group import LoaderGroup
from headwater.store.catalog import assets
from headwater.store.usage import usage

_NO_READS = usage.Reads(0, 0, 0, None, False, [])


class Usages(LoaderGroup):
    """Each loader gives None where no history covers the dataset or reads it, and for one that is hidden."""

    def of_dataset(self, asset_id: int) -> Awaitable[Usage | None]:
        return self._of((asset_id, None))

    def of_column(self, column: Column) -> Awaitable[Usage | None]:
        return self._of((column.asset_id, column.id))

    @batched
    async def _of(self, keys: list[tuple[int, int | None]]) -> Sequence[Usage | None]:
        ids = list({asset_id for asset_id, _ in keys})
        if not self.viewer.admin:
            ids = [
                asset.id for asset in await assets.by_ids(self.sql, ids) if asset and self.viewer.sees(asset)
            ]
        periods = dict(zip(ids, map(merged_periods, await usage.periods(self.sql, ids)), strict=True))
        # A column is covered wherever its dataset is.
        asked = list(
            dict.fromkeys((*((id_, None) for id_ in ids), *(key for key in keys if key[0] in periods)))
        )
        found = await usage.reads(self.sql, asked, with_readers=self.viewer.admin)
        reads = {key: own or _NO_READS for key, own in zip(asked, found, strict=True)}
        covered = {asset_id for asset_id in ids if periods[asset_id] or reads[asset_id, None].reads}
        return [self._usage(reads[key], periods[key[0]]) if key[0] in covered else None for key in keys]

    def _usage(self, found: usage.Reads, periods: list[Period]) -> Usage:
        users = [UserReads(name, int(reads), _time(at)) for name, reads, at in found.top_readers]
        complete = bool(periods) and not found.is_doubted
        return Usage(*found[:4], complete, periods, users if self.viewer.admin else None)


def _time(text: str | None) -> datetime | None:
    return datetime.fromisoformat(text) if text else None
