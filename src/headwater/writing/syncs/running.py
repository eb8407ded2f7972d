"""Starting a sync, and recording how it ended."""

import asyncio
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from headwater.formats.tables import batch_records
from headwater.model.access.viewers import Right
from headwater.model.catalog.names import (
    DEFAULT_NAMESPACE,
    AssetKind,
    AssetName,
    check_asset_name,
    dataset_name,
)
from headwater.model.errors import (
    BusyError,
    DataError,
    DiskFullError,
    HeadwaterError,
    NotFoundError,
    UnavailableError,
    suggest,
)
from headwater.model.records import Asset, Run, SyncTrigger, SyncType
from headwater.model.syncs.diffs import RowCounts
from headwater.model.syncs.tables import Json
from headwater.sources.files import file_batches, in_thread
from headwater.sources.spooling import rereadable
from headwater.store.catalog import asset_writes, assets
from headwater.store.db import locks
from headwater.store.syncs import runs
from headwater.store.workspace import definitions
from headwater.writing.syncs import sourcing
from headwater.writing.syncs.counting import report_changes
from headwater.writing.syncs.intake import OnRows
from headwater.writing.syncs.leases import keeping_alive
from headwater.writing.syncs.loading import SyncInput, load
from headwater.writing.writer import Writer, retried

OnStart = Callable[[int], None]
"""Called with the run's id, once others can see it."""


@dataclass(frozen=True, slots=True)
class Synced:
    """The result of a sync: its dataset and its run, which is committed or aborted."""

    dataset: Asset
    run: Run
    cell: str | None = None
    """The text that an aborted sync's error is about. It is for the caller alone, and is not stored."""
    counts: RowCounts | None = None
    """What a sync that committed has changed. Only an administrator is told here: others ask a Reader."""

    def failure(self, file: Path | None = None) -> str:
        """The message for a sync that was aborted, naming the `file` that it read if given one."""
        source = f" from {file.name}" if file else ""
        what = "revert" if self.run.trigger is SyncTrigger.REVERT else "sync"
        return f"The {what} of {self.dataset.name}{source} was aborted, and changed nothing. {self.run.error}"


async def sync_rows(
    writer: Writer,
    name: str,
    namespace: str | None,
    sync_type: SyncType | None,
    records: Iterable[Json],
    *,
    allow_removal: bool = False,
) -> Synced:
    """Sync these records into a dataset, which is created if it does not exist."""
    # A sync may read its rows more than once.
    rows = list(records) if isinstance(records, Iterator) else records
    sync_input = SyncInput(
        lambda plan: in_thread(batch_records(rows, plan.expected)),
        always_new=True,
        allow_removal=allow_removal,
    )
    return await run_sync(
        writer, await dataset_to_sync(writer, name, namespace, create=True), sync_type, sync_input
    )


async def sync_file(
    writer: Writer,
    name: str,
    namespace: str | None,
    path: Path,
    sync_type: SyncType | None = None,
    on_rows: OnRows | None = None,
    *,
    encoding: str | None = None,
    allow_removal: bool = False,
) -> Synced:
    """Sync a file on this machine into a dataset, which is created if it does not exist. For administrators."""
    writer.viewer.require_admin("sync a file of the server's machine")
    return await sync_callers_file(
        writer, name, namespace, path, sync_type, on_rows, encoding=encoding, allow_removal=allow_removal
    )


async def sync_callers_file(
    writer: Writer,
    name: str,
    namespace: str | None,
    path: Path,
    sync_type: SyncType | None,
    on_rows: OnRows | None,
    *,
    encoding: str | None,
    allow_removal: bool,
) -> Synced:
    """Do what `sync_file` does for any caller, with a file that is known to be theirs."""
    if not path.exists() or path.is_dir():
        raise NotFoundError(f"There is no file {path}. Check its path.")
    dataset = await dataset_to_sync(writer, name, namespace, create=True)
    async with writer.database.transaction() as tx:
        spec = await definitions.dataset(tx, dataset.id)
    own = spec if spec and sourcing.is_own_file(spec, path) else None
    async with rereadable(path) as file:
        sync_input = SyncInput(
            lambda plan: file_batches(file, plan.options, plan.expected),
            sync_type is SyncType.APPEND,
            encoding=encoding,
            allow_removal=allow_removal,
            trigger=SyncTrigger.SOURCE if own else SyncTrigger.PUSH,
            credential=own.credential if own else None,
        )
        return await run_sync(writer, dataset, sync_type, sync_input, on_rows)


async def sync_source(
    writer: Writer,
    name: str,
    namespace: str | None,
    sync_type: SyncType | None = None,
    on_rows: OnRows | None = None,
    *,
    source_digest: str | None = None,
    on_start: OnStart | None = None,
    encoding: str | None = None,
    trigger: SyncTrigger = SyncTrigger.SOURCE,
    allow_removal: bool = False,
    copy: Path | None = None,
) -> Synced:
    """Sync a dataset from the source that its definition names, or from a `copy` of its file."""
    dataset = await dataset_to_sync(writer, name, namespace, create=False)
    async with writer.database.transaction() as tx:
        spec = await definitions.dataset(tx, dataset.id)
        if spec is None or not spec.has_source:
            raise HeadwaterError(
                f"Dataset {name!r} has no source. Name a file, or define it with `file`, `table`, `path` or `source`."
            )
        credential = (await definitions.credentials(tx)).get(spec.credential or "")
    if copy and spec.file:
        spec = spec.model_copy(update={"file": str(copy)})
    if source_digest is None:
        # The sync itself records a file that cannot be read.
        with suppress(DataError):
            source_digest = await sourcing.source_digest(spec, credential)
    sync_input = sourcing.input_of(spec, credential, writer.settings, source_digest)
    sync_input = replace(sync_input, encoding=encoding, trigger=trigger, allow_removal=allow_removal)
    return await run_sync(writer, dataset, sync_type, sync_input, on_rows, on_start)


@retried
async def dataset_to_sync(writer: Writer, name: str, namespace: str | None, *, create: bool) -> Asset:
    """Find the dataset to sync, or with `create` add it, and require the caller's right to write it."""
    viewer = writer.viewer
    wanted = check_asset_name(dataset_name(name, DEFAULT_NAMESPACE if namespace is None else namespace))
    async with writer.database.transaction() as tx:
        dataset = await assets.named(tx, AssetKind.DATASET, name, namespace, viewer.like_patterns)
        if dataset is None:
            viewer.require(Right.WRITE, wanted)
            if not create and not await asset_writes.find(tx, [wanted]):
                known = await assets.some_names(tx, AssetKind.DATASET, name, viewer.like_patterns)
                raise NotFoundError(f"There is no dataset {name!r}. {suggest(name, known)}")
            await locks.lock_graph(tx)
            dataset = (await asset_writes.ensure(tx, [wanted]))[wanted]
        viewer.require(Right.WRITE, dataset)
        return dataset


async def run_sync(
    writer: Writer,
    dataset: Asset,
    sync_type: SyncType | None,
    sync_input: SyncInput,
    on_rows: OnRows | None = None,
    on_start: OnStart | None = None,
) -> Synced:
    """Run one sync of a dataset, and record how it ended. Others can see its run while it is in progress.

    Bad rows or a failing source end it as ABORTED, with nothing changed. So do a busy store and a full disk,
    which are also raised, as the same sync may succeed later.
    """
    writer.viewer.require(Right.WRITE, dataset)
    run_id, sync_type = await _start(writer, dataset, sync_type, sync_input)
    if on_start:
        on_start(run_id)
    try:
        async with keeping_alive(writer.database, run_id):
            run = await load(writer, dataset, run_id, sync_type, sync_input, on_rows)
    except (BusyError, DiskFullError) as error:
        with suppress(UnavailableError):
            await _abort(writer, run_id, str(error))
        raise
    except HeadwaterError as error:
        run = await _abort(writer, run_id, str(error))
        return Synced(dataset, run, error.cell if isinstance(error, DataError) else None)
    except BaseException as error:
        cause = (
            "failed unexpectedly: see the server's log" if isinstance(error, Exception) else "was interrupted"
        )
        with suppress(UnavailableError):
            await asyncio.shield(_abort(writer, run_id, f"The sync {cause}. Nothing was changed."))
        raise
    # The sync has committed, so a failure to describe it must not look like its own.
    with suppress(UnavailableError):
        return Synced(dataset, run, counts=await report_changes(writer, dataset, run))
    return Synced(dataset, run)


@retried
async def _start(
    writer: Writer, dataset: Asset, sync_type: SyncType | None, sync_input: SyncInput
) -> tuple[int, SyncType]:
    async with writer.database.transaction() as tx:
        await runs.abort_dead_syncs(tx)
        if sync_type is None:
            spec = await definitions.dataset(tx, dataset.id)
            sync_type = spec.sync if spec else SyncType.SNAPSHOT
        credential_id = None
        if sync_input.credential is not None:
            name = AssetName(AssetKind.CREDENTIAL, DEFAULT_NAMESPACE, sync_input.credential)
            credential = (await asset_writes.find(tx, [name])).get(name)
            credential_id = credential.id if credential else None
        trigger = sync_input.trigger
        # A schedule runs with the owner's rights, but nobody asked for this turn of it.
        requested_by = None if trigger is SyncTrigger.SCHEDULE else writer.viewer.principal
        return await runs.start_sync(
            tx, dataset.id, sync_type, trigger, requested_by, credential_id
        ), sync_type


async def _abort(writer: Writer, run_id: int, error: str) -> Run:
    async with writer.database.transaction() as tx:
        # A connection lost at the very end may have hidden a commit.
        await runs.hold_sync(tx, run_id)
        run = (await runs.by_ids(tx, [run_id], None))[0]
        return run if run and run.status == "COMMITTED" else await runs.end(tx, run_id, error=error)
