"""Builds the input of a sync from a dataset's definition."""

import asyncio
from collections.abc import AsyncIterator
from pathlib import Path

from headwater.model.errors import DataError
from headwater.model.records import SyncTrigger, SyncType
from headwater.model.syncs.sync_cursors import IncrementalRead, SyncCursor
from headwater.model.syncs.tables import Batch
from headwater.model.workspace.definitions import CredentialSpec, DatasetSpec
from headwater.settings import Settings
from headwater.sources.dispatch import source_batches
from headwater.sources.files import file_digest
from headwater.sources.protocol import RowRequest
from headwater.writing.lineage.binding import digest
from headwater.writing.syncs.loading import SyncInput, SyncPlan


async def source_digest(spec: DatasetSpec, credential: CredentialSpec | None) -> str:
    """The digest by which `apply` notices that a dataset's source has changed.

    It covers a file's content and how that is read, or for a live source the settings that decide its rows.
    """
    if spec.file:
        return digest(
            [await asyncio.to_thread(file_digest, Path(spec.file)), spec.key, spec.read.options.for_digest()]
        )
    fetching = {"table", "path", "source", "options", "paging", "cursor", "key", "sync", "read"}
    reaching = {"type", "secret_env", "url", "headers", "client_id", "scopes", "audience"}
    return digest(
        [
            spec.model_dump(mode="json", include=fetching, exclude_defaults=True),
            credential and credential.model_dump(mode="json", include=reaching, exclude_defaults=True),
        ]
    )


def input_of(
    spec: DatasetSpec, credential: CredentialSpec | None, settings: Settings, known: str | None
) -> SyncInput:
    """The input that reads a dataset's own source. `known` is that source's digest."""
    source = _DefinedSource(spec, credential, settings)
    next_cursor = source.next_cursor if spec.cursor else None
    return SyncInput(
        source.batches,
        source_digest=known,
        next_cursor=next_cursor,
        live=None if spec.file else spec,
        trigger=SyncTrigger.SOURCE,
        credential=credential.name if credential else None,
    )


def is_own_file(spec: DatasetSpec, path: Path) -> bool:
    """Whether `path` leads to the file that the dataset's definition names, by whatever spelling or link."""
    try:
        return spec.file is not None and path.samefile(spec.file)
    except OSError:
        return False


class _DefinedSource:
    """Asks a dataset's row source for its rows, from where the last sync stopped if it has a `cursor`."""

    def __init__(self, spec: DatasetSpec, credential: CredentialSpec | None, settings: Settings) -> None:
        self._spec, self._credential, self._settings = spec, credential, settings
        self._cursor_digest = digest([spec.table, spec.cursor])
        self._increment: IncrementalRead | None = None

    def batches(self, plan: SyncPlan) -> AsyncIterator[Batch]:
        spec = self._spec
        self._increment = self._resume(spec.cursor, plan) if spec.cursor else None
        return source_batches(
            RowRequest(spec, self._credential, self._settings, plan.options, plan.expected, self._increment)
        )

    def next_cursor(self) -> SyncCursor:
        assert self._increment is not None, "it is asked for after the rows"
        return self._increment.next_cursor(self._cursor_digest)

    def _resume(self, column: str, plan: SyncPlan) -> IncrementalRead:
        spec = self._spec
        before = plan.cursor if plan.cursor and plan.cursor.source == self._cursor_digest else None
        stored = plan.standing and plan.standing.version.row_count
        if before is None and stored and plan.sync_type is SyncType.APPEND:
            raise DataError(
                "The dataset's rows did not come from this `table` and `cursor`, so an append could "
                "repeat them. Sync it once with `--type snapshot`."
            )
        return IncrementalRead(column, spec.overlap, before, spec.key, appending=spec.sync is SyncType.APPEND)
