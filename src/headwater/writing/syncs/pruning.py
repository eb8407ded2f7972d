"""Dropping the rows of old versions, whose records and lineage stay."""

from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass

from headwater.model.catalog.names import AssetKind
from headwater.model.errors import NotFoundError, suggest
from headwater.model.records import Asset
from headwater.store.catalog import assets
from headwater.store.db import locks
from headwater.store.history import forgetting
from headwater.store.syncs import pruning
from headwater.writing.writer import Writer


@dataclass(frozen=True, slots=True)
class Pruned:
    """How many of a dataset's versions were pruned, and how many rows that deleted."""

    dataset: Asset
    versions: int
    rows: int


class _DryRunError(Exception):
    """Raised in a dry run to roll the deletion back."""


async def prune(
    writer: Writer,
    name: str | None = None,
    namespace: str | None = None,
    *,
    keep_versions: int | None = None,
    keep_days: float | None = None,
    dry_run: bool = False,
) -> AsyncIterator[Pruned]:
    """Drop the rows of old versions of one dataset, or of all, and yield a result for each that lost rows.

    Each dataset has a transaction of its own.
    """
    writer.viewer.require_admin("prune versions")
    versions = writer.settings.keep_versions if keep_versions is None else keep_versions
    days = writer.settings.keep_days if keep_days is None else keep_days
    async with writer.database.transaction() as tx:
        if name is None:
            found = await assets.by_ids(tx, await pruning.with_history(tx))
            datasets = [asset for asset in found if asset and namespace in (None, asset.namespace)]
        elif dataset := await assets.named(tx, AssetKind.DATASET, name, namespace):
            datasets = [dataset]
        else:
            known = await assets.some_names(tx, AssetKind.DATASET, name)
            raise NotFoundError(f"There is no dataset {name!r}. {suggest(name, known)}")
        explaining = await pruning.explaining(tx)
    for dataset in datasets:
        with suppress(_DryRunError):
            async with writer.database.transaction() as tx:
                await locks.lock_rows(tx, dataset.id)
                await locks.lock_definitions(tx)
                counts = await pruning.drop_rows(
                    tx, dataset.id, versions, days, explaining.get(dataset.id, [])
                )
                if dry_run:
                    raise _DryRunError
                await forgetting.forget_points_without_rows(tx, dataset.id)
        if any(counts):
            yield Pruned(dataset, *counts)
