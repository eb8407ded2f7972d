"""Going back to an earlier version of a dataset, by a new snapshot of its stored rows."""

from collections.abc import AsyncIterator

from headwater.model.access.viewers import Right
from headwater.model.errors import NotFoundError
from headwater.model.records import SyncTrigger, SyncType
from headwater.model.syncs.tables import Batch
from headwater.store.db.database import READ_ONLY
from headwater.store.syncs import synced_versions, versions
from headwater.writing.syncs.intake import OnRows
from headwater.writing.syncs.loading import SyncInput
from headwater.writing.syncs.plans import SyncPlan
from headwater.writing.syncs.restoring import empty_batch
from headwater.writing.syncs.running import OnStart, Synced, dataset_to_sync, run_sync
from headwater.writing.writer import Writer

_MAX_NUMBER = 2**31 - 1


async def revert(
    writer: Writer,
    name: str,
    namespace: str | None,
    number: int,
    on_rows: OnRows | None = None,
    *,
    allow_removal: bool = False,
    on_start: OnStart | None = None,
) -> Synced:
    """Make a new version with the rows and columns of the version with this number."""
    dataset = await dataset_to_sync(writer, name, namespace, create=False)
    # Otherwise a caller could bring rows that it never saw into objects that it sees.
    writer.viewer.require(Right.VIEW, dataset)
    async with writer.database.transaction(READ_ONLY) as tx:
        wanted = number if 0 < number <= _MAX_NUMBER else 0
        version, latest = await versions.by_numbers(tx, [(dataset.id, wanted), (dataset.id, None)])
        if version is None:
            fix = f"Its latest is {latest.number}." if latest else "Sync it first."
            raise NotFoundError(f"{dataset.name} has no version {number}. {fix}")
        synced_versions.require_rows(version, await synced_versions.get(tx, version.id), "restored")
    sync_input = SyncInput(
        _columns_alone,
        always_new=True,
        trigger=SyncTrigger.REVERT,
        allow_removal=allow_removal,
        restoring_id=version.id,
    )
    synced = await run_sync(writer, dataset, SyncType.SNAPSHOT, sync_input, on_rows, on_start)
    # The caller did not supply these rows, and the cell that an error is about may be marked.
    return synced if writer.viewer.admin else Synced(dataset, synced.run)


async def _columns_alone(plan: SyncPlan) -> AsyncIterator[Batch]:
    """The rows themselves are read later, under the dataset's lock."""
    assert plan.restoring is not None
    yield empty_batch(plan.restoring)
