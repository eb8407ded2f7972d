"""Syncing, reverting and pruning a dataset's rows."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from headwater.calls.asking import reader_of
from headwater.calls.starts import full_name, tell_longer_names
from headwater.model.errors import UnavailableError
from headwater.model.lineage.reports import DatasetType
from headwater.model.records import Asset, RunStatus, SyncType
from headwater.model.workspace.definitions import DatasetSpec
from headwater.notices import notify
from headwater.remote.calls import served
from headwater.remote.uploads import Files, Records
from headwater.writing.syncs.intake import OnRows
from headwater.writing.syncs.pruning import prune
from headwater.writing.syncs.reverting import revert
from headwater.writing.syncs.running import Synced, sync_callers_file, sync_rows, sync_source
from headwater.writing.workspace.steps import sync_due
from headwater.writing.writer import Writer


@served(writes=True)
async def sync_dataset(
    writer: Writer,
    name: str,
    namespace: str | None,
    sync_type: SyncType | None,
    files: Files,
    on_rows: OnRows | None = None,
    *,
    encoding: str | None = None,
    allow_removal: bool = False,
) -> Synced:
    """Sync the one file in `files`, or without any the dataset's own source."""
    if files:
        await tell_longer_names(writer, name, namespace)
        synced = await sync_callers_file(
            writer,
            name,
            namespace,
            files[0],
            sync_type,
            on_rows,
            encoding=encoding,
            allow_removal=allow_removal,
        )
    else:
        name, namespace = await full_name(writer, name, namespace)
        synced = await sync_source(
            writer, name, namespace, sync_type, on_rows, encoding=encoding, allow_removal=allow_removal
        )
    return await as_callers(writer, synced, gave_rows=bool(files))


@served(writes=True)
async def sync_records(
    writer: Writer,
    name: str,
    namespace: str | None,
    sync_type: SyncType | None,
    records: Records,
    allow_removal: bool,
) -> Synced:
    await tell_longer_names(writer, name, namespace)
    synced = await sync_rows(writer, name, namespace, sync_type, records, allow_removal=allow_removal)
    return await as_callers(writer, synced, gave_rows=True)


@served(writes=True)
async def revert_dataset(
    writer: Writer,
    name: str,
    namespace: str | None,
    number: int,
    on_rows: OnRows | None = None,
    *,
    allow_removal: bool = False,
) -> Synced:
    name, namespace = await full_name(writer, name, namespace)
    synced = await revert(writer, name, namespace, number, on_rows, allow_removal=allow_removal)
    return await as_callers(writer, synced, gave_rows=False)


@served(writes=True)
async def sync_applied(writer: Writer, spec: DatasetSpec, digest: str, files: Files) -> Synced:
    """Run one of `apply`'s pending syncs, for a program that reads the result's notices."""
    return await as_callers(writer, await sync_due(writer, spec, digest, files), gave_rows=True)


async def as_callers(writer: Writer, synced: Synced, *, gave_rows: bool) -> Synced:
    """A sync's result as its caller may see it: the counts and notices by their rights, and only the dataset's name."""
    dataset, run, counts, viewer = synced.dataset, synced.run, synced.counts, writer.viewer
    if viewer.sees(dataset) and run.status is RunStatus.COMMITTED:
        # The sync has committed, so a failure to describe it must not look like its own.
        with suppress(UnavailableError):
            async with reader_of(writer) as reader:
                counts = counts or await reader.diffs.of_sync(run)
                run = replace(run, notices=await reader.diffs.notices(run))
            for notice in () if viewer.admin else run.notices:
                notify(notice)
    named = Asset(*dataset[:4], None, [], DatasetType.TABLE, None, None, None, None, None)
    return Synced(named, run, synced.cell if gave_rows or viewer.admin else None, counts)


@served(writes=True)
async def prune_versions(
    writer: Writer,
    name: str | None,
    namespace: str | None,
    keep_versions: int | None,
    keep_days: float | None,
    dry_run: bool,
    on_pruned: Callable[[str, int, int], None],
) -> None:
    """`on_pruned` gets the name of each dataset that loses rows, and the numbers of its versions and rows."""
    async for pruned in prune(
        writer, name, namespace, keep_versions=keep_versions, keep_days=keep_days, dry_run=dry_run
    ):
        on_pruned(pruned.dataset.name, pruned.versions, pruned.rows)
