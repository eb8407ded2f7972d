"""The server's side of the process that replays SQL, which keeps the tables that it has loaded."""

from functools import partial
from typing import Any

from headwater.isolation import ProcessPool, TooMuchMemoryError
from headwater.model.provenance.graphs import UntraceableError
from headwater.model.provenance.replays import Chunk, ReplayJob, ReplayResult, StoredRows, Unloaded

_PROCESS = ProcessPool(1, resident=True)


class ReplayLimitError(UntraceableError):
    """A replay needed more time or memory than it may take."""


def out_of_memory(memory: int) -> ReplayLimitError:
    return ReplayLimitError(
        f"takes more than {memory:,} bytes to replay. Raise HEADWATER_REPLAY_MEMORY_BYTES", 0
    )


async def replay(job: ReplayJob, memory: int) -> ReplayResult | Unloaded:
    """Replay, or say what has to be loaded first. Cancelling ends the process."""
    result: ReplayResult | Unloaded = await _ask("replay", memory, job)
    return result


async def load(stored: StoredRows, chunk: Chunk, memory: int) -> int | None:
    """Add rows to a table. Returns the id after which it needs more, or None once it is complete."""
    after: int | None = await _ask("load", memory, stored, chunk)
    return after


async def _ask(method: str, memory: int, *arguments: object) -> Any:
    try:
        return await _PROCESS.run(partial(_in_child, method, memory, *arguments), memory)
    except (TooMuchMemoryError, MemoryError):
        raise out_of_memory(memory) from None
    except RuntimeError as error:
        if not isinstance(error.__cause__, EOFError | OSError):
            raise
        raise ReplayLimitError(
            "ended the process that replays it, most likely for lack of memory", 0
        ) from None


def _in_child(method: str, memory: int, *arguments: object) -> Any:
    # Imported here, so that the server itself never loads DuckDB.
    from headwater.replay.sandbox import opened_sandbox

    with opened_sandbox(memory) as sandbox:
        return getattr(sandbox, method)(*arguments)
