"""Records that a sync has left a dataset's rows as they were, so that nothing seems to lag because of it."""

from datetime import datetime

from headwater.model.access.viewers import Viewer
from headwater.model.records import Asset, SyncTrigger
from headwater.store.catalog import columns
from headwater.store.db.database import Transaction
from headwater.store.syncs import confirmations
from headwater.writing.syncs.intake import Intake
from headwater.writing.syncs.plans import SyncPlan


async def confirm(tx: Transaction, plan: SyncPlan, intake: Intake, at: datetime) -> None:
    """Confirm the version that a sync found unchanged."""
    assert plan.state is not None
    version = plan.state.version
    # A revert writes all rows anew, of which a repeated update brings only some.
    whole = version.base_id != version.id or intake.stored == version.row_count
    with_rows = plan.standing is None or (intake.stored > 0 and whole)
    await confirmations.confirm(tx, version, at, with_rows=with_rows)


async def note_rows(
    tx: Transaction,
    viewer: Viewer,
    dataset: Asset,
    version_id: int,
    plan: SyncPlan,
    *,
    trigger: SyncTrigger,
    rows_digest: str,
) -> None:
    """Store what shows that a new version has the same rows as another, where that is known."""
    if plan.restoring:
        await confirmations.note_same_rows(tx, version_id, plan.restoring.version.id)
    elif trigger is SyncTrigger.PUSH and not await _sees_every_cell(tx, viewer, dataset):
        # The rows may be a guess at hidden cells, which `outOfDate` downstream would confirm.
        return
    elif plan.state and await confirmations.changed_nothing(tx, version_id, plan.state.version.id):
        await confirmations.note_same_rows(tx, version_id, plan.state.version.id)
    elif plan.standing is None:
        await confirmations.note_digest(tx, version_id, rows_digest.split()[0])


async def _sees_every_cell(tx: Transaction, viewer: Viewer, dataset: Asset) -> bool:
    if viewer.admin:
        return True
    (stored,) = await columns.of_assets(tx, [dataset.id], None)
    return viewer.sees(dataset) and all(
        viewer.cleared([*column.markings, *(column.lapsed_markings or ())]) for column in stored
    )
