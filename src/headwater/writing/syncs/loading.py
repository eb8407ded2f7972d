"""Loads a sync's rows. They commit in one transaction with their version and the projections that read them."""

from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import zip_longest

from headwater.formats.tables.columns import fold
from headwater.model.catalog.names import check_name
from headwater.model.errors import DataError
from headwater.model.lineage.reports import SchemaField
from headwater.model.records import PRESENT, Asset, Run, SyncTrigger, SyncType
from headwater.model.syncs.row_checks import RowChecks, require_columns, require_same_spelling
from headwater.model.syncs.sync_cursors import SyncCursor
from headwater.model.syncs.tables import Batch, ReadOptions
from headwater.model.workspace.definitions import DatasetSpec
from headwater.notices import collecting_notices
from headwater.sources.files import in_thread
from headwater.sources.spooling import spooled
from headwater.store.catalog import asset_writes, column_writes, columns
from headwater.store.db import locks
from headwater.store.db.attempts import MAX_OUTDATED, outdated
from headwater.store.db.database import READ_ONLY, Transaction
from headwater.store.history import moments
from headwater.store.lineage import scripts
from headwater.store.objects import ontology
from headwater.store.syncs import rows, runs, sync_cursors, sync_state, synced_versions, versions
from headwater.store.workspace import definitions
from headwater.writing.access.markings import refresh_markings
from headwater.writing.lineage.binding import digest
from headwater.writing.lineage.reanalysis import analyze_again
from headwater.writing.objects.moments import end_sync
from headwater.writing.objects.projecting import run_projection
from headwater.writing.syncs import confirming, restoring
from headwater.writing.syncs.counting import NewVersion, count_changes
from headwater.writing.syncs.intake import Intake, OnRows
from headwater.writing.syncs.merging import BULK_ROWS, begin_intake, merge_rows
from headwater.writing.syncs.plans import SyncPlan as SyncPlan
from headwater.writing.writer import Writer

# From this many rows on, a sync takes care that its transaction need not start again and load them twice.
_MANY_ROWS = 1000

# The settings of a dataset that have no bearing on its rows.
_LABELS = {"description", "tags", "type", "columns", "max_removed"}


@dataclass(frozen=True, slots=True)
class SyncInput:
    """Where the rows of one sync come from, and how to treat them."""

    batches: Callable[[SyncPlan], AsyncIterator[Batch]]
    always_new: bool = False
    """Whether to make a version even where the rows are those of the last sync."""
    source_digest: str | None = None
    next_cursor: Callable[[], SyncCursor] | None = None
    """Gives the sync cursor to store, for a source with a cursor. It is called after the rows are read."""
    live: DatasetSpec | None = None
    """The dataset's definition, for a source other than a file. If it changes during the sync, that is aborted."""
    remote: bool = False
    """Whether the rows are fetched before the transaction begins, as those of a `live` source are."""
    encoding: str | None = None
    """A codec that overrides the dataset's `read: {encoding}` for this sync."""
    trigger: SyncTrigger = SyncTrigger.PUSH
    credential: str | None = None
    """The name of the credential that fetches the rows."""
    allow_removal: bool = False
    """Whether the caller confirms that the rows which this sync or an earlier one removes are meant to go."""
    restoring_id: int | None = None
    """For a revert, the version whose stored rows take the place of `batches`."""


async def load(
    writer: Writer,
    dataset: Asset,
    run_id: int,
    sync_type: SyncType,
    sync_input: SyncInput,
    on_rows: OnRows | None,
) -> Run:
    """Read and store the rows of a sync that has been started, and return its committed run."""
    with collecting_notices() as notices:
        return await _fetch_and_store(_Load(writer, dataset, run_id, sync_type, sync_input, on_rows, notices))


async def _fetch_and_store(loading: "_Load") -> Run:
    """Run a load. Remote rows are fetched to a temporary file first, and again if the plan changes meanwhile."""
    sync_input = loading.sync_input
    if not (sync_input.live or sync_input.remote):
        run = await loading.run()
        assert run, "only rows that were fetched beforehand can be outdated"
        return run
    for _ in range(MAX_OUTDATED):
        async with loading.writer.database.transaction(READ_ONLY) as tx:
            plan, checks = await _plan(tx, loading.dataset, loading.sync_type, sync_input)
        async with spooled(sync_input.batches(plan), loading.on_rows) as batches:
            fetched = replace(sync_input, batches=lambda _: batches())
            if run := await replace(loading, sync_input=fetched, fetched_under=(plan, checks.demands)).run():
                return run
    raise outdated()


@dataclass
class _Load:
    """Stores the rows of one sync, which are local or have been fetched already.

    Its transaction starts again if it has to wait for a lock early on, or to analyse SQL.
    """

    writer: Writer
    dataset: Asset
    run_id: int
    sync_type: SyncType
    sync_input: SyncInput
    on_rows: OnRows | None
    notices: Sequence[str]
    """The notices that reading has given so far. They are stored with the run."""
    fetched_under: tuple[SyncPlan, object] | None = None
    """The plan and the checks that held when the rows were fetched."""
    columns_to_analyze: Sequence[SchemaField] = ()
    """The columns that a large sync will give the dataset. SQL is analysed for them first, so the rows load once."""

    async def run(self) -> Run | None:
        """Store the rows and return the ended run.

        Returns None if another sync, or a change of definitions, has come since the rows were fetched.
        """
        self.columns_to_analyze = await self._first_columns()
        return await self.writer.retrying(self._attempt)

    async def _first_columns(self) -> list[SchemaField]:
        """The dataset's columns after the first batch, if that is large and stored SQL depends on the dataset."""
        async with self.writer.database.transaction(READ_ONLY) as tx:
            if not await scripts.any_depend_on(tx, self.dataset.id):
                return []
            plan, _ = await _plan(tx, self.dataset, self.sync_type, self.sync_input)
        batches = self.sync_input.batches(plan)
        try:
            first = await anext(batches, None)
        finally:
            if close := getattr(batches, "aclose", None):
                await close()
        return list(_fields(plan, first).values()) if first and len(first.rows) >= _MANY_ROWS else []

    async def _attempt(self) -> Run | None:
        if self.columns_to_analyze:
            async with self.writer.database.transaction() as tx, tx.savepoint(keep=False):
                await _reshape(tx, self.writer, self.dataset, self.columns_to_analyze)
            self.columns_to_analyze = ()
        async with self.writer.database.bulk_transaction() as tx:
            await runs.hold_sync(tx, self.run_id)
            await locks.lock_rows(tx, self.dataset.id)
            await locks.lock_definitions(tx)
            plan, checks = await _plan(tx, self.dataset, self.sync_type, self.sync_input)
            if self.fetched_under not in (None, (plan, checks.demands)):
                return None
            version_id = await versions.reserve_id(tx)
            intake = await begin_intake(tx, self.dataset.id, version_id, plan, checks)
            await tx.wait_for_locks(patiently=True)
            source = restoring.batches_of(tx, plan, self.sync_input.batches)
            async with source as batches, tx.savepoint() as savepoint:
                await intake.take(tx, batches, self.on_rows)
                savepoint.keep = not _brings_nothing(self.sync_input, plan, intake)
            if intake.read < _MANY_ROWS:
                await tx.wait_for_locks(patiently=False)
            elif savepoint.keep:
                self.columns_to_analyze = _schema(plan, checks, intake)
            return await self._finish(tx, version_id, plan, checks, intake, unchanged=not savepoint.keep)

    async def _finish(
        self,
        tx: Transaction,
        version_id: int,
        plan: SyncPlan,
        checks: RowChecks,
        intake: Intake,
        *,
        unchanged: bool,
    ) -> Run:
        """Add the version unless the rows are unchanged, bring the sync cursor up to date, and end the run."""
        dataset, sync_input, run_id = self.dataset, self.sync_input, self.run_id
        if unchanged:
            assert plan.state is not None
            version_id = plan.state.version.id
            await confirming.confirm(tx, plan, intake, await locks.lock_graph(tx))
            if sync_input.allow_removal:
                await synced_versions.accept_removal(tx, version_id)
        else:
            await _commit_version(
                tx, self.writer, dataset, version_id, run_id, plan, checks, intake, sync_input
            )
        if sync_input.next_cursor:
            await sync_cursors.save(tx, dataset.id, sync_input.next_cursor())
        elif self.sync_type is SyncType.SNAPSHOT:
            await sync_cursors.delete(tx, dataset.id)
        await sync_state.note_fresh(tx, dataset.id, sync_input.source_digest)
        return await runs.end(
            tx,
            run_id,
            version_id=version_id,
            row_count=intake.stored,
            skipped_rows=intake.skipped,
            size_bytes=intake.size,
            unchanged=unchanged,
            notices=self.notices,
        )


def _rows_digest(plan: SyncPlan, intake: Intake) -> str:
    """Two digests with a space between: that of the rows, and that of the settings they were synced with."""
    if plan.restoring:
        # The rows are read as they were then, so only a sync with the settings of that time brings nothing new.
        return plan.restoring.rows_digest or f"version-{plan.restoring.version.id} unknown"
    settings = digest([plan.sync_type, plan.key_columns, plan.options.for_digest()])
    return f"{digest([intake.digest, intake.last.columns])} {settings}"


def _brings_nothing(sync_input: SyncInput, plan: SyncPlan, intake: Intake) -> bool:
    """Whether the sync leaves the dataset as it is, so that it needs no new version."""
    if sync_input.always_new or plan.state is None:
        return False
    if plan.standing and not intake.read:
        return True
    before, now = plan.state.rows_digest, _rows_digest(plan, intake)
    if plan.sync_type is not SyncType.APPEND:
        return before == now
    # Other settings are no reason to append the same rows twice. What a cursor appends is always new.
    return not sync_input.next_cursor and before.split()[0] == now.split()[0]


async def snapshot_plan(tx: Transaction, dataset: Asset) -> SyncPlan:
    """The plan that a snapshot of pushed rows would have now."""
    return (await _plan(tx, dataset, SyncType.SNAPSHOT, SyncInput(lambda _: in_thread(iter(())))))[0]


async def _plan(
    tx: Transaction, dataset: Asset, sync_type: SyncType, sync_input: SyncInput
) -> tuple[SyncPlan, RowChecks]:
    """Make a sync's plan and row checks from the stored definitions and the state of the last sync."""
    spec = await definitions.dataset(tx, dataset.id)
    live = sync_input.live
    if live and (spec and spec.model_dump(exclude=_LABELS)) != live.model_dump(exclude=_LABELS):
        raise DataError("The dataset's definition changed during the sync. Nothing was changed: sync again.")
    options, key_columns = (spec.read.options, spec.key) if spec else (ReadOptions(), ())
    options = replace(options, encoding=sync_input.encoding or options.encoding)
    if sync_type is SyncType.UPDATE and not key_columns:
        raise DataError("An update matches rows by the dataset's key, and it has none. Give it `key`.")
    state = await sync_state.load(tx, dataset.id)
    settled = state.spellings if state and sync_type is not SyncType.SNAPSHOT else {}
    readers = await ontology.reading(tx, dataset.id)
    restored = await restoring.version_to_restore(tx, sync_input.restoring_id)
    checks = (
        restoring.checks_as_then(restored, readers, options)
        if restored
        else RowChecks(dataset.id, readers, options, settled)
    )
    require_same_spelling(options, settled, checks.columns)
    # A header that matches a marked column's name must go to that column, even if a writer has declared another
    # column with the header's exact spelling.
    marked = {fold(name) for name, column in (spec.columns.items() if spec else ()) if column.markings}
    stored = (await columns.of_assets(tx, [dataset.id], PRESENT))[0]
    known = [column.name for column in stored if not marked or fold(column.name) not in marked]
    expected = list(dict.fromkeys([*key_columns, *checks.columns, *(spec.columns if spec else ()), *known]))
    resumes = spec and spec.cursor and sync_type is not SyncType.SNAPSHOT
    cursor = await sync_cursors.load(tx, dataset.id) if resumes else None
    return SyncPlan(sync_type, options, key_columns, expected, state, cursor, restored), checks


async def _commit_version(
    tx: Transaction,
    writer: Writer,
    dataset: Asset,
    version_id: int,
    run_id: int,
    plan: SyncPlan,
    checks: RowChecks,
    intake: Intake,
    sync_input: SyncInput,
) -> None:
    """Make the loaded rows a version: finish their checks, run their projections, and store columns and state."""
    schema = _schema(plan, checks, intake)
    restoring.require_all_rows(plan, intake.skipped)
    spellings = checks.finish()
    standing = plan.standing
    object_types = await ontology.reading(tx, dataset.id)
    merged = await merge_rows(tx, dataset.id, version_id, plan, intake, object_types)
    rows_digest, pushed = _rows_digest(plan, intake), sync_input.trigger is SyncTrigger.PUSH
    new = NewVersion(dataset.id, version_id, schema, merged.row_count, rows_digest, pushed)
    counted = await count_changes(tx, new, plan, object_types, allow_removal=sync_input.allow_removal)

    await locks.lock_objects(tx, [object_type.id for object_type in object_types])
    # Carried rows are projected again only if their numbers or dates are now read in another way.
    whole = standing is None and not (merged.carried and plan.state and plan.state.spellings == spellings)
    for object_type in object_types:
        for projection in object_type.projections:
            if projection.dataset_id == dataset.id:
                await run_projection(
                    tx,
                    object_type,
                    projection.spelled(spellings),
                    merged.holding_ids if whole else [version_id],
                    writer.viewer.principal,
                    whole=whole,
                    base_id=None if standing else version_id,
                    holding_ids=merged.holding_ids,
                )
    moment_id = await end_sync(tx, object_types, run_id, dataset.id, spellings) if object_types else None
    if merged.numbers_used >= BULK_ROWS:
        await rows.analyze(tx)

    # The graph lock is taken last, so that a long sync does not hold up lineage that arrives meanwhile.
    at = await _reshape(tx, writer, dataset, schema)
    if moment_id:
        await moments.set_time(tx, moment_id, at)
    types = {column.name: column.data_type for column in (await columns.of_assets(tx, [dataset.id], None))[0]}
    await versions.add_synced(
        tx,
        version_id,
        dataset.id,
        base_id=(standing and standing.version.base_id) or version_id,
        run_id=run_id,
        row_count=merged.row_count,
        schema=schema if plan.restoring else [SchemaField(field.name, types[field.name]) for field in schema],
        at=at,
    )
    await sync_state.save(
        tx,
        dataset.id,
        version_id,
        key_columns=plan.key_columns,
        spellings=spellings,
        comma_locale=intake.last.comma_locale or bool(standing and standing.comma_locale),
        rows_digest=rows_digest,
        numbers_used=merged.numbers_used,
    )
    await counted.save(tx)
    await confirming.note_rows(
        tx, writer.viewer, dataset, version_id, plan, trigger=sync_input.trigger, rows_digest=rows_digest
    )
    if plan.restoring:
        await restoring.finish_revert(tx, plan.restoring.version, version_id)
    await refresh_markings(tx, [dataset.id])


async def _reshape(
    tx: Transaction, writer: Writer, dataset: Asset, schema: Sequence[SchemaField]
) -> datetime:
    """Take the graph lock, and give the dataset these columns. Returns the time of the change."""
    at = await locks.lock_graph(tx)
    if dataset.dropped_at:
        await asset_writes.revive(tx, [dataset.id])
    reshaped = await column_writes.replace(tx, {dataset.id: schema}, at) if schema else set()
    await analyze_again(tx, at, writer.settings, reshaped)
    return at


def _fields(plan: SyncPlan, batch: Batch) -> dict[str, SchemaField]:
    """The dataset's columns once the batch is stored."""
    fields = {field.name: field for field in (plan.standing.version.schema if plan.standing else ())}
    for name, data_type in zip_longest(batch.columns, batch.types):
        fields[check_name(name, "column's name")] = SchemaField(name, data_type)
    return fields


def _schema(plan: SyncPlan, checks: RowChecks, intake: Intake) -> list[SchemaField]:
    """The new version's columns. Raises a DataError if the key or an object type needs one that is missing."""
    last = intake.last
    if not last.columns and not intake.read:
        if plan.restoring:
            return []
        return list(plan.state.version.schema) if plan.state else []
    fields = _fields(plan, last)
    restoring = plan.restoring is not None
    require_columns(
        plan.key_columns, last.columns, "which is the dataset's key", "change `key`", restoring=restoring
    )
    # An update keeps the cells that it lacks, and a record may leave out what it has no value for.
    partial = plan.sync_type is SyncType.UPDATE or last.unit == "record"
    why, fix = "which an object type reads", "take it out of the projection"
    if not restoring:
        fix += ". If it was renamed, change the projection and keep the property, which holds the history"
    require_columns(checks.columns, fields if partial else last.columns, why, fix, restoring=restoring)
    return list(fields.values())
