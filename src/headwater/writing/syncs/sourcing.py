"""From a dataset's definition to the feed that reads its source."""

import asyncio
from collections.abc import AsyncIterator
from pathlib import Path

from headwater.model.errors import DataError
from headwater.model.records import SyncType
from headwater.model.syncs.sync_cursors import IncrementalRead, SyncCursor
from headwater.model.syncs.tables import Batch
from headwater.model.workspace.definitions import CredentialSpec, DatasetSpec
from headwater.settings import Settings
from headwater.sources.files import file_batches, file_digest
from headwater.sources.postgres_rows import DEFAULT_SECONDS, table_batches
from headwater.sources.secrets import secret_of
from headwater.writing.lineage.binding import digest
from headwater.writing.syncs.loading import SyncInput, SyncPlan


async def source_digest(spec: DatasetSpec, credential: CredentialSpec | None) -> str:
    """What `apply` compares: a file's content, and for a live source the settings that decide its rows."""
    if spec.file:
        return digest([await asyncio.to_thread(file_digest, Path(spec.file)), spec.key, spec.read.options])
    fetching = {"table", "path", "paging", "cursor", "key", "sync", "read"}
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
    """`known` is the source's digest."""
    if file := spec.file:
        return SyncInput(
            lambda plan: file_batches(Path(file), plan.options, plan.expected), source_digest=known
        )
    assert credential is not None, "definitions give every live source a credential"
    if spec.table:
        table = _TableSource(spec, credential)
        bookmark = table.bookmark if spec.cursor else None
        return SyncInput(table.batches, source_digest=known, bookmark=bookmark, live=spec)

    # Imported here, so that commands which fetch nothing do not wait for httpx to load.
    from headwater.sources.http_rows import api_batches

    pages = settings.max_source_pages
    return SyncInput(
        lambda plan: api_batches(credential, spec, plan.expected, pages), source_digest=known, live=spec
    )


class _TableSource:
    def __init__(self, spec: DatasetSpec, credential: CredentialSpec) -> None:
        self._spec, self._credential = spec, credential
        self._source = digest([spec.table, spec.cursor])
        self._increment: IncrementalRead | None = None

    def batches(self, plan: SyncPlan) -> AsyncIterator[Batch]:
        spec, credential = self._spec, self._credential
        if spec.cursor:
            before = plan.bookmark if plan.bookmark and plan.bookmark.source == self._source else None
            stored = plan.standing and plan.standing.version.row_count
            if before is None and stored and plan.sync_type is SyncType.APPEND:
                raise DataError(
                    "The dataset's rows did not come from this `table` and `cursor`, so an append could "
                    "repeat them. Sync it once with `--type snapshot`."
                )
            appending = spec.sync is SyncType.APPEND
            self._increment = IncrementalRead(
                spec.cursor, spec.overlap, before, spec.key, appending=appending
            )
        return table_batches(
            secret_of(credential),
            spec.table or "",
            plan.expected,
            increment=self._increment,
            seconds=credential.timeout or DEFAULT_SECONDS,
        )

    def bookmark(self) -> SyncCursor:
        assert self._increment is not None, "it is asked for after the rows"
        return self._increment.bookmark(self._source)
