"""The read-only transaction that one request reads from."""

import asyncio
from math import inf
from typing import TYPE_CHECKING, Any

from headwater.model.errors import LimitError, UnavailableError
from headwater.store.db.metering import Meter, meter_of
from headwater.store.db.transactions import Pool, Record, Transaction, end_quietly

if TYPE_CHECKING:
    from headwater.store.db.database import Database

_READ_ONLY = "ISOLATION LEVEL REPEATABLE READ READ ONLY"


class Snapshot:
    """One consistent view for many statements, on a connection that is taken only when the first is run."""

    def __init__(self, database: "Database") -> None:
        self._database = database
        self._turn = asyncio.Lock()
        self._held: tuple[Pool, Any] | None = None
        self._transaction: Transaction | None = None
        self._meter: Meter | None = None
        self.most_bytes: float = inf
        """The memory that the results of its statements may take in all."""
        self._fetched = 0
        self._closed = False
        self._ending: asyncio.Task[None] | None = None

    async def begin_if(self, condition: str) -> bool:
        """Begin the transaction at once, and return whether `condition` finds a row.

        `condition` is a SELECT without parameters, and shares the round trip of BEGIN.
        """
        return await self._begin(condition) > 0

    async def fetch(self, statement: str, *arguments: object) -> list[Record]:
        async with self._turn:
            if self._closed:
                raise UnavailableError("The request has ended.")
            if self._transaction is None:
                await self._begin()
            assert self._transaction and self._meter
            meter = self._meter
            meter.used, meter.limit = self._fetched, self.most_bytes
            try:
                if meter.used <= meter.limit:
                    return await self._transaction.fetch(statement, *arguments)
            except Exception:
                if meter.used <= meter.limit:
                    raise
            finally:
                self._fetched, meter.limit = meter.used, inf
            raise LimitError(
                f"The request would read more than {self.most_bytes:,} bytes from the database. "
                "Ask for less at once, or raise HEADWATER_MAX_RESPONSE_BYTES."
            )

    async def pause(self) -> None:
        """End the transaction and give its connection back. A later statement begins another, with a newer view."""
        async with self._turn:
            if self._held:
                self._database.statements += 1
                await self._give_back()

    async def close(self) -> None:
        self.release()
        if self._ending:
            await asyncio.shield(self._ending)

    def release(self) -> None:
        """Close the snapshot in the background. No answer depends on how a read ends, so nobody has to wait."""
        if not self._closed and (self._held or self._turn.locked()):
            self._database.statements += 1
            self._ending = self._database.tidy(self._end())
        self._closed = True

    async def _begin(self, then: str = "") -> int:
        self._held = await self._database.connection_for_reading()
        self._transaction = Transaction(self._database, self._held[1])
        try:
            found = await self._transaction.execute(self._database.begin(_READ_ONLY) + then)
            self._meter = meter_of(self._held[1])
            return found
        except BaseException:
            self.release()
            raise

    async def _end(self) -> None:
        async with self._turn:
            await self._give_back()

    async def _give_back(self) -> None:
        if self._held:
            (pool, connection), self._held, self._transaction = self._held, None, None
            try:
                await end_quietly(connection, "COMMIT")
            finally:
                await pool.release(connection)
