"""Applying a workspace file: its definitions, then the syncs of the sources that changed."""

import asyncio
import os
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from headwater.analysis.dialects import check_dialect
from headwater.formats.text import check_encoding, read_text
from headwater.formats.workspace import parse_workspace
from headwater.model.catalog.names import AssetName
from headwater.model.errors import DataError, HeadwaterError
from headwater.model.imports.outcomes import ImportOutcome
from headwater.model.lineage.sql import Script
from headwater.model.workspace.definitions import DatasetSpec, Workspace
from headwater.model.workspace.import_specs import ImportSpec
from headwater.model.workspace.issues import DefinitionError, DefinitionIssue, refuse
from headwater.sources.files import origin_of, peek_columns, read_scripts
from headwater.writing.syncs.intake import OnRows
from headwater.writing.syncs.running import Synced
from headwater.writing.syncs.sourcing import source_digest
from headwater.writing.workspace.define import Defined, Files
from headwater.writing.workspace.object_types import columns_read
from headwater.writing.workspace.steps import define_at, due_syncs, require_applying, stored_columns, sync_due
from headwater.writing.workspace.steps import inputs_first as inputs_first
from headwater.writing.writer import Backend

RunImports = Callable[[Sequence[ImportSpec], Sequence[str]], Awaitable[Sequence[ImportOutcome]]]
"""Runs those of a workspace's imports that are pending. It is also given the names of those that have changed."""

_NAME_ENCODING = "Save it as UTF-8, or name its encoding in the `sql` entry's `encoding` or with --encoding."


@dataclass(frozen=True, slots=True)
class PendingSync:
    """A dataset whose source has changed since `apply` last synced it."""

    spec: DatasetSpec
    """Its definition, with the caller's encoding if it names none."""
    source_digest: str

    @property
    def files(self) -> list[Path]:
        return [Path(self.spec.file)] if self.spec.file else []

    async def sync(self, writer: Backend, on_rows: OnRows | None = None) -> Synced:
        return await sync_due(writer, self.spec, self.source_digest, self.files, on_rows)


@dataclass(frozen=True, slots=True)
class Applied:
    """The result of applying a workspace file: how definitions changed, and which syncs are still to run."""

    defined: Defined
    due: Sequence[PendingSync]
    """The syncs to run, with each dataset after those that it is made from."""
    imports: Sequence[ImportOutcome] = ()
    """The imports that were run."""


async def apply_definitions(
    writer: Backend,
    path: Path,
    *,
    allow_drop: bool = False,
    encoding: str | None = None,
    drop_flag: str = "--allow-drop",
    run_imports: RunImports | None = None,
) -> Applied:
    """Store a workspace file's definitions, run its pending imports, and find the syncs that are then due.

    Imports only run where there is a way to `run_imports`. Through a server, the files are still read here.
    `encoding` holds for the workspace file, and for each file in it that names none. It is not stored.
    """
    await require_applying(writer)
    workspace, file = parse_workspace(read_text(path, encoding), str(path))
    workspace = _with_full_paths(workspace, path.resolve().parent)
    as_read = _with_encoding(workspace, encoding) if encoding else workspace
    outcomes: list[ImportOutcome] = []

    async def store(origin: str) -> Defined:
        files = await asyncio.to_thread(_read_files, as_read, path, await _known_columns(writer, workspace))
        return await define_at(writer, workspace, origin, True, files, allow_drop, drop_flag)

    async def run_pending(defined: Defined) -> None:
        changed = [name for section, _, name in (*defined.added, *defined.changed) if section == "imports"]
        if run_imports and workspace.imports:
            outcomes.extend(await run_imports(workspace.imports, changed))

    origin, first = workspace.name or origin_of(path), None
    try:
        try:
            defined = await store(origin)
        except DefinitionError as error:
            if not (run_imports and workspace.imports and all(issue.lacks_lineage for issue in error.issues)):
                raise
            # Other definitions name what only the imports can bring, so those go first.
            first = await define_at(writer, Workspace(imports=workspace.imports), origin, False, Files())
            await run_pending(first)
            defined = await store(origin)
            defined.added += first.added
            defined.changed += first.changed
        else:
            await run_pending(defined)
    except DefinitionError as error:
        raise file.error(error.issues, "Only the imports were applied." if first else None) from None
    return Applied(defined, await _pending_syncs(writer, as_read), outcomes)


def _with_full_paths(workspace: Workspace, folder: Path) -> Workspace:
    def full(file: str) -> str:
        # A workspace written on Windows should work elsewhere.
        return str(folder / Path(file.replace("\\", "/")).expanduser())

    return workspace.model_copy(
        update={
            section: tuple(
                spec.model_copy(update={"file": full(spec.file)}) if spec.file else spec
                for spec in getattr(workspace, section)
            )
            for section in ("datasets", "sql")
        }
        | {
            "imports": tuple(
                spec.model_copy(update={"folder": full(spec.folder or "")}) for spec in workspace.imports
            )
        }
    )


def _with_encoding(workspace: Workspace, encoding: str) -> Workspace:
    """The workspace with this encoding for each file that names none."""
    datasets = tuple(
        spec.model_copy(update={"read": spec.read.model_copy(update={"encoding": encoding})})
        if spec.file and not spec.read.encoding
        else spec
        for spec in workspace.datasets
    )
    sql = tuple(spec.model_copy(update={"encoding": spec.encoding or encoding}) for spec in workspace.sql)
    return workspace.model_copy(update={"datasets": datasets, "sql": sql})


async def _known_columns(backend: Backend, workspace: Workspace) -> dict[AssetName, list[str]]:
    return dict(await stored_columns(backend, [spec.identity for spec in workspace.datasets]))


def _named_columns(workspace: Workspace, dataset: DatasetSpec) -> Iterator[str]:
    """The columns of a dataset that the workspace's definitions name."""
    yield from (*dataset.key, *dataset.columns)
    for object_type in workspace.object_types:
        yield from columns_read(object_type, dataset.name)
    for consumer in (*workspace.dashboards, *workspace.ml_models):
        yield from (name for read in consumer.reads if read.dataset == dataset.name for name in read.columns)


def _read_files(workspace: Workspace, file: Path, known: Mapping[AssetName, list[str]]) -> Files:
    """Read the headers of the datasets' files and the workspace's SQL scripts. Raises DefinitionError."""
    issues, headers = [], {}
    for index, dataset in enumerate(workspace.datasets):
        if dataset.file is None:
            continue
        place, path = ("datasets", index, "file"), Path(dataset.file)
        expected = list(
            dict.fromkeys([*_named_columns(workspace, dataset), *known.get(dataset.identity, ())])
        )
        if not path.is_file():
            issues.append(
                DefinitionIssue(place, f"There is no file {path}. Paths are relative to the workspace file.")
            )
            continue
        try:
            if header := peek_columns(path, dataset.read.options, expected):
                headers[dataset.identity] = header
        except DataError:
            # A fault of the rows, not of the workspace: the sync will report and record it.
            continue
        except HeadwaterError as error:
            issues.append(DefinitionIssue(("datasets", index, "read"), str(error)))

    scripts: list[tuple[str, Script]] = []
    for index, entry in enumerate(workspace.sql):
        setting = "dialect"
        try:
            check_dialect(entry.dialect)
            setting = "encoding"
            check_encoding(entry.encoding or "utf-8")
            setting = "file"
            # A named workspace is the same wherever it lies, and so are its scripts.
            within = Path(os.path.relpath(entry.file, file.resolve().parent)).as_posix()
            found = read_scripts(
                Path(entry.file),
                entry.dialect,
                workspace.name and f"{workspace.name}/{within}",
                entry.encoding,
                _NAME_ENCODING,
            )
            scripts += ((entry.namespace, script) for script in found)
        except HeadwaterError as error:
            issues.append(DefinitionIssue(("sql", index, setting), str(error)))
    refuse(issues)
    return Files(scripts, headers)


async def _pending_syncs(backend: Backend, workspace: Workspace) -> list[PendingSync]:
    """The syncs of the datasets that were never synced or whose source has changed, inputs first."""
    sourced = [spec for spec in workspace.datasets if spec.has_source]
    digests = [await source_digest(spec, None) if spec.file else None for spec in sourced]
    return [
        PendingSync(sourced[place], digest) for place, digest in await due_syncs(backend, sourced, digests)
    ]
