"""What a revert does beyond a snapshot: the old rows come back read, marked and explained as they were."""

from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace

from headwater.model.access.markings import cell_markings, version_markings
from headwater.model.errors import DataError
from headwater.model.objects.ontology import ObjectType
from headwater.model.records import SyncType, Version
from headwater.model.syncs.row_checks import RowChecks
from headwater.model.syncs.tables import Batch, ReadOptions
from headwater.model.wording import plural
from headwater.notices import notify
from headwater.sources.spooling import spooled
from headwater.store.access import markings
from headwater.store.catalog import columns, former_names
from headwater.store.db.database import Transaction
from headwater.store.syncs import rows, synced_versions
from headwater.store.syncs.synced_versions import SyncedVersion
from headwater.store.workspace import definitions
from headwater.writing.access.markings import spread_markings
from headwater.writing.syncs.plans import SyncPlan


async def version_to_restore(tx: Transaction, version_id: int | None) -> SyncedVersion | None:
    """Load the version again within the sync, since a prune may have come after the revert was asked for."""
    if version_id is None:
        return None
    restored = await synced_versions.get(tx, version_id)
    if restored is None:
        raise DataError("The version to restore was deleted with the dataset's rows. Sync the dataset again.")
    return synced_versions.require_rows(restored.version, restored, "restored")


def checks_as_then(restored: SyncedVersion, readers: Sequence[ObjectType], options: ReadOptions) -> RowChecks:
    """Today's checks, with the spellings of the restored version. `options` holds for columns that had none."""
    dataset_id = restored.version.dataset_id
    _, converted = RowChecks(dataset_id, readers, options, {}).demands
    today = {column: options.spelling for column, _ in converted}
    return RowChecks(dataset_id, readers, ReadOptions(), {**today, **(restored.spellings or {})})


def empty_batch(restored: SyncedVersion) -> Batch:
    schema = restored.version.schema
    return Batch(
        tuple(field.name for field in schema),
        (),
        (),
        # Where the file's form is not known, assuming the worst makes a number such as 1.234 an error, not a guess.
        comma_locale=restored.comma_locale is not False,
        types=tuple(field.data_type for field in schema),
    )


@asynccontextmanager
async def batches_of(
    tx: Transaction, plan: SyncPlan, given: Callable[[SyncPlan], AsyncIterator[Batch]]
) -> AsyncIterator[AsyncIterator[Batch]]:
    """Yield the rows of a sync: those that are `given`, or those of the version that it restores.

    The latter are read under the lock on the dataset's rows, so nothing deletes one meanwhile. They wait in a
    temporary file, since the connection cannot read while it copies.
    """
    if plan.restoring is None:
        yield given(plan)
        return
    async with spooled(_stored_batches(tx, plan.restoring)) as batches:
        yield batches()


async def _stored_batches(tx: Transaction, restored: SyncedVersion) -> AsyncIterator[Batch]:
    yield (empty := empty_batch(restored))
    async for stored in rows.in_order(tx, restored.version.id, exact=True):
        yield replace(empty, rows=[row.data for row in stored], lines=[row.line for row in stored])


def require_all_rows(plan: SyncPlan, skipped: int) -> None:
    """Refuse a revert that would skip rows, as it can once the dataset has another key."""
    if plan.restoring and skipped:
        raise DataError(
            f"The dataset's key, {', '.join(plan.key_columns)}, is blank in {plural(skipped, 'row')} of version "
            f"{plan.restoring.version.number}. Change `key` back to restore that version."
        )


async def finish_revert(tx: Transaction, restored: Version, version_id: int) -> None:
    """Give the new version the restored one's markings and lineage. The caller holds the graph lock."""
    await synced_versions.copy_lineage(tx, restored.id, version_id)
    if await synced_versions.has_mixed_lineage(tx, restored):
        notify(
            f"Several syncs wrote the rows of version {restored.number}, not all from the same inputs. "
            "The new version gives the inputs of the last one for every row."
        )
    await _keep_markings(tx, restored, version_id)
    spec = await definitions.dataset(tx, restored.dataset_id)
    if spec and spec.cursor and spec.sync is SyncType.APPEND:
        notify("The revert cleared the sync cursor. Sync once with `--type snapshot` before the next append.")


async def _keep_markings(tx: Transaction, restored: Version, version_id: int) -> None:
    """Let the markings and former names that held for the restored cells last up to the new version."""
    dataset_id, base_id = restored.dataset_id, restored.base_id or 0
    stored = (await columns.of_assets(tx, [dataset_id], None))[0]
    by_name = cell_markings(stored, (await former_names.of_datasets(tx, [dataset_id]))[0], base_id)
    names = {field.name for field in restored.schema}
    kept = {
        column.id: by_name[column.name]
        if column.name in names
        else version_markings(column.markings, column.lapsed_markings, base_id)
        for column in stored
    }
    await former_names.extend(tx, dataset_id, base_id, version_id)
    if any(kept.values()):
        await markings.keep(tx, kept, version_id)
        await spread_markings(tx, [dataset_id])
