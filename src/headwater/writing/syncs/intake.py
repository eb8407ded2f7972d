"""Streaming a sync's rows into the store, checking them on the way."""

import asyncio
import hashlib
from collections.abc import AsyncIterator, Callable
from contextlib import suppress

from headwater.model.objects.keys import check_keys
from headwater.model.syncs.row_checks import RowChecks
from headwater.model.syncs.tables import Batch, PropertyType
from headwater.store.db.database import Transaction
from headwater.store.syncs import rows

OnRows = Callable[[int, int], None]
"""Called with the rows and the bytes read so far."""


class Intake:
    """Copies the rows of one sync into the store, while it checks, counts and hashes them."""

    def __init__(
        self,
        dataset_id: int,
        version_id: int,
        key_columns: tuple[str, ...],
        checks: RowChecks,
        first_number: int = 0,
        table: str = "dataset_row",
    ) -> None:
        self.first_number = first_number
        self.table = table
        """The table that the rows are copied to."""
        self._ids = dataset_id, version_id
        self._key_columns = key_columns
        self._checks = checks
        self._hash = hashlib.sha256()
        self.last = Batch((), (), ())
        """The last batch that was read. Its columns and types are those of all the rows."""
        self.read = 0
        self.skipped = 0
        self.size = 0

    @property
    def stored(self) -> int:
        """The number of rows stored: those that were read, less those skipped for a blank key."""
        return self.read - self.skipped

    @property
    def digest(self) -> str:
        return self._hash.hexdigest()

    async def take(self, tx: Transaction, batches: AsyncIterator[Batch], on_rows: OnRows | None) -> None:
        """Store all the batches with one COPY. The next batch is prepared while PostgreSQL stores the current one."""

        async def prepare() -> bytes | None:
            batch = await anext(batches, None)
            return None if batch is None else await asyncio.to_thread(self._encode, batch)

        pending = asyncio.create_task(prepare())

        async def chunks() -> AsyncIterator[bytes]:
            nonlocal pending
            # If preparing a batch fails, the COPY ends normally, and `await pending` raises the error after it.
            while (
                await asyncio.wait([pending])
                and not pending.exception()
                and (chunk := pending.result()) is not None
            ):
                if on_rows:
                    on_rows(self.read, self.size)
                pending = asyncio.create_task(prepare())
                yield chunk

        try:
            await rows.copy(tx, chunks(), self.table)
            await pending
        finally:
            pending.cancel()
            with suppress(Exception, asyncio.CancelledError):
                await pending
            if close := getattr(batches, "aclose", None):
                await close()

    def _encode(self, batch: Batch) -> bytes:
        keys = check_keys(batch, self._key_columns, PropertyType.TEXT) if self._key_columns else None
        encoded, cells = rows.encode(*self._ids, self.read, batch, keys, self.first_number)
        self._hash.update(cells)
        self.last = batch
        self.read += len(batch.rows)
        self.size = batch.bytes_read or self.size + len(cells)
        if keys is not None and "" in keys:
            self.skipped += keys.count("")
            batch = batch.only([place for place, key in enumerate(keys) if key])
        self._checks.add(batch, self._key_columns)
        return encoded
