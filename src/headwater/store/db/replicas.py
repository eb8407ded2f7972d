"""Choosing a streaming replica to read from."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from time import monotonic
from typing import Any

import asyncpg

from headwater.model.errors import UnavailableError

_REST_SECONDS = 5
_CONNECT_SECONDS = 1

Ask = Callable[..., Awaitable[list[asyncpg.Record]]]
"""Runs one statement on a connection."""


class Replicas:
    """The replicas that reads may go to.

    A replica serves a read only once it has replayed all that the primary had committed when the read began. So
    every client reads its own writes, through any instance, without carrying anything between requests.
    """

    def __init__(self, pools: Sequence["asyncpg.Pool[asyncpg.Record]"], patience: float) -> None:
        self._resting_until = dict.fromkeys(pools, 0.0)
        self._patience = patience
        self._turn = 0

    def next(self) -> "asyncpg.Pool[asyncpg.Record] | None":
        """The pool of the next replica in turn, skipping those that lately lagged or failed. None if none is left."""
        now = monotonic()
        ready = [pool for pool, until in self._resting_until.items() if until <= now]
        self._turn += 1
        return ready[self._turn % len(ready)] if ready else None

    async def caught_up(self, pool: "asyncpg.Pool[asyncpg.Record]", position: int, ask: Ask) -> Any:
        """A connection to the replica at or past a position in the log. None if it lags or is down."""
        connection = None
        try:
            connection = await pool.acquire(timeout=_CONNECT_SECONDS)
            deadline = monotonic() + self._patience
            while True:
                async with asyncio.timeout(_CONNECT_SECONDS):
                    # The position is null on a server that has never been a replica, and old on a promoted one.
                    found = await ask(
                        connection, "SELECT pg_last_wal_replay_lsn() AS lsn WHERE pg_is_in_recovery()"
                    )
                if found and found[0]["lsn"] >= position:
                    ready, connection = connection, None
                    return ready
                if not found or monotonic() > deadline:
                    break
                await asyncio.sleep(0.002)
        except (OSError, UnavailableError, asyncpg.PostgresError, asyncpg.InterfaceError):
            pass
        finally:
            if connection is not None:
                await pool.release(connection)
        self._resting_until[pool] = monotonic() + _REST_SECONDS
        return None
