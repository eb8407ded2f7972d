"""The server's side of the processes that replay SQL, each of which keeps the tables that it has loaded."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from time import monotonic
from typing import Any

from headwater.isolation import ProcessPool, TooMuchMemoryError
from headwater.model.provenance.graphs import UntraceableError
from headwater.model.provenance.replays import Chunk, ReplayJob, ReplayResult, StoredRows, Unloaded

_PATIENCE_SECONDS, _POLL_SECONDS = 1, 0.005


class ReplayLimitError(UntraceableError):
    """A replay needed more time or memory than it may take."""


def out_of_memory(memory: int) -> ReplayLimitError:
    return ReplayLimitError(
        f"takes more than {memory:,} bytes to replay. Raise HEADWATER_REPLAY_MEMORY_BYTES", 0
    )


class ReplayProcess:
    """It starts with the first call. Cancelling a call that runs ends it."""

    def __init__(self) -> None:
        self._pool = ProcessPool(1, resident=True)
        self.users = 0

    async def replay(self, job: ReplayJob, memory: int) -> ReplayResult | Unloaded:
        """Replay, or say what has to be loaded first."""
        result: ReplayResult | Unloaded = await self._ask("replay", memory, job)
        return result

    async def load(self, stored: StoredRows, chunk: Chunk, memory: int) -> int | None:
        """Add rows to a table. Returns the id after which it needs more, or None once it is complete."""
        after: int | None = await self._ask("load", memory, stored, chunk)
        return after

    async def _ask(self, method: str, memory: int, *arguments: object) -> Any:
        try:
            return await self._pool.run(partial(_in_child, method, memory, *arguments), memory)
        except (TooMuchMemoryError, MemoryError):
            raise out_of_memory(memory) from None
        except RuntimeError as error:
            if not isinstance(error.__cause__, EOFError | OSError):
                raise
            raise ReplayLimitError(
                "ended the process that replays it, most likely for lack of memory", 0
            ) from None


_FIRST, _SPARE = ReplayProcess(), ReplayProcess()


@asynccontextmanager
async def taking_turn() -> AsyncIterator[ReplayProcess]:
    """Use the first process, which is likely to have the tables loaded, unless a slow replay holds it up."""
    until = monotonic() + _PATIENCE_SECONDS
    # Requests may come from several event loops, which cannot share a lock.
    while _FIRST.users and monotonic() < until:
        await asyncio.sleep(_POLL_SECONDS)
    process = min(_FIRST, _SPARE, key=lambda one: one.users)
    process.users += 1
    try:
        yield process
    finally:
        process.users -= 1


def _in_child(method: str, memory: int, *arguments: object) -> Any:
    # Imported here, so that the server itself never loads DuckDB.
    from headwater.replay.sandbox import opened_sandbox

    with opened_sandbox(memory) as sandbox:
        return getattr(sandbox, method)(*arguments)
