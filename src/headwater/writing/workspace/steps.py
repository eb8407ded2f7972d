"""The steps of applying a workspace that need the store. Each is a call, so that `apply` works through a server."""

from collections.abc import Collection, Sequence

from headwater.model.catalog.names import AssetName
from headwater.model.lineage.graphs import components
from headwater.model.lineage.sql import Script
from headwater.model.records import PRESENT
from headwater.model.workspace.definitions import DatasetSpec, Workspace
from headwater.model.workspace.issues import DefinitionError, DefinitionIssue, refuse
from headwater.remote.calls import served
from headwater.remote.uploads import Files as Uploads
from headwater.store.catalog import asset_writes, columns
from headwater.store.db.database import Sql
from headwater.store.lineage import origins
from headwater.store.syncs import sync_state
from headwater.store.workspace import definitions
from headwater.writing.syncs.intake import OnRows
from headwater.writing.syncs.running import Synced, sync_source
from headwater.writing.syncs.sourcing import source_digest
from headwater.writing.workspace.define import Defined, Files, define
from headwater.writing.writer import Backend, Writer


@served()
async def require_applying(writer: Writer) -> None:
    writer.viewer.require_admin("apply a workspace")


@served(is_large=True)
async def stored_columns(writer: Writer, datasets: Sequence[AssetName]) -> list[tuple[AssetName, list[str]]]:
    """Those of the datasets that are stored, each with the names of its columns."""
    await require_applying(writer)
    async with writer.database.transaction() as tx:
        found = await asset_writes.find(tx, datasets)
        stored = await columns.of_assets(tx, [asset.id for asset in found.values()], PRESENT)
    return [(name, [column.name for column in own]) for name, own in zip(found, stored, strict=True)]


async def define_at(
    backend: Backend,
    workspace: Workspace,
    origin: str,
    is_whole: bool,
    files: Files,
    allow_drop: bool = False,
    drop_flag: str = "--allow-drop",
) -> Defined:
    """Do what `define` does, at a server too. Raises DefinitionError."""
    headers = list(files.headers.items())
    defined, issues = await define_workspace(
        backend, workspace, origin, is_whole, files.scripts, headers, allow_drop, drop_flag
    )
    refuse(issues)
    return defined


@served(writes=True, is_large=True)
async def define_workspace(
    writer: Writer,
    workspace: Workspace,
    origin: str,
    is_whole: bool,
    scripts: Sequence[tuple[str, Script]],
    headers: Sequence[tuple[AssetName, tuple[str, ...]]],
    allow_drop: bool,
    drop_flag: str,
) -> tuple[Defined, Sequence[DefinitionIssue]]:
    """Issues are returned, not raised, since only the caller knows their lines in the file."""
    files = Files(scripts, dict(headers))
    try:
        defined = await define(
            writer,
            workspace,
            origin=origin,
            is_whole=is_whole,
            files=files,
            allow_drop=allow_drop,
            drop_flag=drop_flag,
        )
    except DefinitionError as error:
        return Defined(), error.issues
    return defined, ()


@served(writes=True, is_large=True)
async def due_syncs(
    writer: Writer, sourced: Sequence[DatasetSpec], file_digests: Sequence[str | None]
) -> list[tuple[int, str]]:
    """The place in `sourced` and the source's digest of each dataset that is to be synced, inputs first."""
    await require_applying(writer)
    due: dict[int, tuple[int, str]] = {}
    async with writer.database.transaction() as tx:
        credentials = await definitions.credentials(tx)
        found = await asset_writes.find(tx, [spec.identity for spec in sourced])
        for place, (spec, digest) in enumerate(zip(sourced, file_digests, strict=True)):
            current = digest or await source_digest(spec, credentials.get(spec.credential or ""))
            state = await sync_state.load(tx, found[spec.identity].id)
            if state is None or state.source_digest != current:
                due[found[spec.identity].id] = place, current
        return [due[dataset_id] for dataset_id in await inputs_first(tx, due)]


@served(writes=True)
async def sync_due(
    writer: Writer, spec: DatasetSpec, digest: str, files: Uploads, on_rows: OnRows | None = None
) -> Synced:
    """Sync a dataset that `due_syncs` has found. `files` holds its file, if it has one."""
    await require_applying(writer)
    return await sync_source(
        writer,
        spec.name,
        spec.namespace,
        None,
        on_rows,
        source_digest=digest,
        encoding=spec.read.encoding,
        copy=files[0] if files else None,
    )


async def inputs_first(sql: Sql, dataset_ids: Collection[int]) -> list[int]:
    """Order datasets for syncing, inputs first, so that each version finds those that it was made from."""
    starts = [(dataset_id, 0) for dataset_id in dataset_ids]
    ancestry = await origins.dataset_ancestry(sql, starts, PRESENT)
    order = components(starts, {node: step.sources for node, step in ancestry.items()})
    return [dataset_id for component in order for dataset_id, _ in component if dataset_id in dataset_ids]
