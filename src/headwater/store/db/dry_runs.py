"""A database on which writes run in full and are then undone."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from headwater.model.errors import BusyError
from headwater.store.db.attempts import LockTakenError
from headwater.store.db.database import Database, Transaction


class _EndedError(Exception):
    """Ends a dry run's transaction, so that no path leads to its COMMIT."""


class DryRunDatabase(Database):
    """Runs each transaction as a savepoint of one that never commits, so later ones see what earlier ones wrote.

    Nobody else sees any of it, and PostgreSQL sends no notification. The locks of a write last until the dry run ends.
    """

    def __init__(self, real: Database, outer: Transaction) -> None:
        super().__init__(real._pool, real.url, real._settings, real._embedded, ())
        self._outer = outer
        self._turn = asyncio.Lock()
        self._holds_locks = False

    @asynccontextmanager
    async def transaction(self, mode: str = "", first: str = "") -> AsyncIterator[Transaction]:
        try:
            async with self._turn, self._outer.savepoint():
                # What an earlier transaction has set would otherwise outlive it.
                await self._outer.execute(f"RESET ALL; {self.session()} {self.lock_timeout()}; {first}")
                yield self._outer
        except LockTakenError as taken:
            if self._holds_locks:
                # The writer that has the lock may be waiting for one of ours, and it must not be the one to fail.
                raise BusyError(str(taken)) from None
            raise
        self._holds_locks |= "READ ONLY" not in mode


@asynccontextmanager
async def dry_run(database: Database) -> AsyncIterator[Database]:
    """Yield a stand-in for `database`. All that is written through it is undone when the block ends."""
    with suppress(_EndedError):
        async with database.transaction() as outer:
            yield DryRunDatabase(database, outer)
            raise _EndedError
