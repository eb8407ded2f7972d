"""Counts what a sync changes, and guards against one that removes too many rows."""

from collections.abc import Sequence
from dataclasses import dataclass

from headwater.model.access.markings import cell_markings
from headwater.model.errors import DataError
from headwater.model.lineage.reports import SchemaField
from headwater.model.objects.ontology import ObjectType
from headwater.model.records import Asset, Run, SyncType
from headwater.model.syncs.diffs import Comparison, RowCounts, identifying_columns, pairing_columns
from headwater.model.syncs.removals import exceeds_limit, is_mass_removal, removal_warning, shrinkage
from headwater.model.wording import plural
from headwater.notices import notify
from headwater.store.catalog import columns, former_names
from headwater.store.db.database import READ_ONLY, Transaction
from headwater.store.syncs import diffs, synced_versions
from headwater.store.syncs.synced_versions import SyncedVersion
from headwater.store.workspace import definitions
from headwater.writing.syncs.plans import SyncPlan
from headwater.writing.writer import Writer


@dataclass(frozen=True, slots=True)
class NewVersion:
    """A version whose rows are stored, and whose record is not yet."""

    dataset_id: int
    id: int
    schema: Sequence[SchemaField]
    row_count: int
    rows_digest: str
    pushed: bool
    """Whether its rows came from the caller, and not from the dataset's own source."""


@dataclass(frozen=True, slots=True)
class Counted:
    """What to record about a new version."""

    version_id: int
    key_columns: tuple[str, ...]
    counts: RowCounts
    restored_id: int | None = None
    unmended_id: int | None = None

    async def save(self, tx: Transaction) -> None:
        await synced_versions.add(
            tx,
            self.version_id,
            self.key_columns,
            self.counts,
            restored_id=self.restored_id,
            unmended_id=self.unmended_id,
        )


async def count_changes(
    tx: Transaction, new: NewVersion, plan: SyncPlan, readers: Sequence[ObjectType], *, allow_removal: bool
) -> Counted:
    """Compare a new version with the one before. Raises DataError if it removes more than the dataset allows."""
    key = identifying_columns(new.dataset_id, plan.key_columns, readers)
    previous = await synced_versions.get(tx, plan.state.version.id if plan.state else None)
    if previous is None:
        return Counted(new.id, key, RowCounts(added=new.row_count))
    if plan.sync_type is SyncType.APPEND:
        counts = RowCounts(added=new.row_count - (previous.version.row_count or 0))
    else:
        (counts,) = await diffs.count(tx, [_comparison(previous, new, key)])
    if plan.sync_type is not SyncType.SNAPSHOT:
        counts = counts._replace(lost=0)
    restored_id = plan.restoring.version.id if plan.restoring else None
    # Rows that were pushed may be guesses at marked cells, which the notice would confirm.
    if restored_id is None and not new.pushed:
        await _notice_undone_revert(tx, previous, new)
    if allow_removal:
        return Counted(new.id, key, counts, restored_id)
    if counts.lost:
        await _enforce_limit(tx, previous, new, key, counts.lost)
    if previous.unmended_id:
        mended = await _mends(tx, previous.unmended_id, new, key, restored_id)
        unmended_id = None if mended else previous.unmended_id
    else:
        unmended_id = (
            new.id if restored_id is None and is_mass_removal(counts.lost, previous.version) else None
        )
    return Counted(new.id, key, counts, restored_id, unmended_id)


def _comparison(before: SyncedVersion, new: NewVersion, key: tuple[str, ...]) -> Comparison:
    paired_by = pairing_columns([key, before.key_columns], [new.schema, before.version.schema])
    return Comparison(new.dataset_id, before.version.id, new.id, paired_by)


async def _enforce_limit(
    tx: Transaction, previous: SyncedVersion, new: NewVersion, key: tuple[str, ...], lost: int
) -> None:
    spec, held = await definitions.dataset(tx, new.dataset_id), previous.version.row_count or 0
    if not (spec and spec.max_removed and exceeds_limit(lost, held, spec.max_removed)):
        return
    marked = cell_markings(
        (await columns.of_assets(tx, [new.dataset_id], None))[0],
        (await former_names.of_datasets(tx, [new.dataset_id]))[0],
        previous.version.base_id or 0,
    )
    # Callers without clearances read the error too, and the number tells how many keys differ.
    secret = any(marked.get(name) for name in _comparison(previous, new, key).key_columns)
    raise DataError(
        f"It has {plural(new.row_count, 'row')} and would remove {'more' if secret else f'{lost:,}'} of the "
        f"{held:,} stored{'' if secret else ', which is more'} than `max_removed: {spec.max_removed}` allows. "
        "Check the rows, or run `sync` or `revert` with --allow-removal (`allowRemoval` in GraphQL)."
    )


async def _mends(
    tx: Transaction, removal_id: int, new: NewVersion, key: tuple[str, ...], restored_id: int | None
) -> bool:
    """Whether a version goes back to before a mass removal, or has at least half of the rows from before it."""
    removal = await synced_versions.get(tx, removal_id)
    intact = await synced_versions.get(tx, removal.previous_id if removal else None)
    if intact is None or (restored_id is not None and restored_id < removal_id):
        return True
    if is_mass_removal(shrinkage(intact.version, new.row_count), intact.version):
        return False
    if intact.pruned:
        return True
    (counts,) = await diffs.count(tx, [_comparison(intact, new, key)])
    return not is_mass_removal(counts.lost, intact.version)


async def _notice_undone_revert(tx: Transaction, previous: SyncedVersion, new: NewVersion) -> None:
    undone = await synced_versions.get(tx, previous.previous_id if previous.restored_id else None)
    if undone and undone.rows_digest == new.rows_digest != previous.rows_digest:
        notify(
            f"This sync brings back the rows of version {undone.version.number}, which a revert had undone. "
            "Correct the source before you revert again."
        )


async def report_changes(writer: Writer, dataset: Asset, run: Run) -> RowCounts | None:
    """Return a committed sync's counts, and warn of a mass removal.

    Only an administrator is told here. Others get what their clearances allow from a Reader.
    """
    if run.unchanged:
        return RowCounts()
    if not writer.viewer.admin:
        return None
    async with writer.database.transaction(READ_ONLY) as tx:
        synced = await synced_versions.get(tx, run.version_id)
        if synced is None or synced.counts is None:
            return None
        previous = await synced_versions.get(tx, synced.previous_id if synced.counts.lost else None)
        unmended = await synced_versions.get(tx, previous.unmended_id if previous else None)
        intact = await synced_versions.get(tx, unmended.previous_id if unmended else None)
    if previous and is_mass_removal(synced.counts.lost, previous.version):
        notify(
            removal_warning(dataset, synced.counts.lost, previous.version, intact.version if intact else None)
        )
    return synced.counts
