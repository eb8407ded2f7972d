"""Leases, which show other processes that a sync is alive while it holds no transaction."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from headwater.model.errors import UnavailableError
from headwater.store.db.database import Database
from headwater.store.syncs import runs


@asynccontextmanager
async def keeping_alive(database: Database, run_id: int) -> AsyncIterator[None]:
    """Keep renewing a sync's lease until the block ends."""

    async def renew() -> None:
        while True:
            await asyncio.sleep(runs.LEASE.total_seconds() / 5)
            with suppress(UnavailableError):
                await runs.renew_lease(database, run_id)

    renewing = asyncio.create_task(renew())
    try:
        yield
    finally:
        renewing.cancel()
