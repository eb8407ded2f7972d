"""The replay process's DuckDB, which has no files and no network, and the tables that it keeps."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import duckdb

from headwater.model.provenance.graphs import UntraceableError
from headwater.model.provenance.replays import (
    Chunk,
    NoRowsError,
    ReplayJob,
    ReplayResult,
    StoredRows,
    Unloaded,
)
from headwater.replay import plans
from headwater.replay.tables import Tables
from headwater.replay.tracing import Trace

IDLE_SECONDS = 600
"""After this long without a question, the loaded rows are dropped."""

_THREADS = 2
_SHUT_IN: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "allow_community_extensions": False,
    "allow_persistent_secrets": False,
    "temp_directory": "",
    "python_enable_replacements": False,
}


class Sandbox:
    def __init__(self, memory: int) -> None:
        self.memory = memory
        # DuckDB counts only its buffers, and needs the rest for all else.
        limits: dict[str, Any] = {"threads": _THREADS, "memory_limit": f"{memory * 6 // 10}B"}
        self.database = duckdb.connect(config={**_SHUT_IN, **limits})
        self.database.execute(
            "SET GLOBAL TimeZone = 'UTC'; SET enable_external_access = false; SET lock_configuration = true"
        )
        self._tables = Tables(self.database, room=memory * 3 // 10)

    def replay(self, job: ReplayJob) -> ReplayResult | Unloaded:
        need, left_out = plans.narrowed(job.graph, job.need)
        job, reads = replace(job, need=need), plans.reads_of(job.graph, need)
        if lacking := sorted(reads.columns.keys() - job.stored.keys()):
            raise NoRowsError("reads rows that are not stored", lacking[0])
        wanted = {place: job.stored[place] for place in reads.columns}
        if after := self._tables.prepare(wanted):
            return Unloaded(after)
        # A cursor is a connection of its own, whose temporary tables go with it.
        with self.database.cursor() as cursor:
            result = Trace(
                cursor, job, {place: self._tables.loaded(rows) for place, rows in wanted.items()}
            ).result()
        return replace(result, left_out=left_out)

    def load(self, stored: StoredRows, chunk: Chunk) -> int | None:
        return self._tables.add(stored, chunk)


class _Resident:
    """The one sandbox of this process."""

    sandbox: Sandbox | None = None
    idle: threading.Timer | None = None
    lock = threading.RLock()

    @classmethod
    def close(cls) -> None:
        with cls.lock:
            if cls.sandbox:
                cls.sandbox.database.close()
            cls.sandbox = None


@contextmanager
def opened_sandbox(memory: int) -> Iterator[Sandbox]:
    """Use this process's sandbox. DuckDB's errors leave as UntraceableError, or as MemoryError."""
    with _Resident.lock:
        if _Resident.idle:
            _Resident.idle.cancel()
        try:
            if _Resident.sandbox is None or _Resident.sandbox.memory != memory:
                _Resident.close()
                _limit_memory(memory)
                _Resident.sandbox = Sandbox(memory)
            yield _Resident.sandbox
        except (duckdb.OutOfMemoryException, MemoryError):
            _Resident.close()
            raise MemoryError from None
        except duckdb.Error as error:
            if isinstance(error, duckdb.FatalException | duckdb.InternalException):
                _Resident.close()
            raise UntraceableError(
                f"fails in DuckDB, which replays it: {_without_own_names(error)}", 0
            ) from None
        finally:
            _Resident.idle = threading.Timer(IDLE_SECONDS, _Resident.close)
            _Resident.idle.daemon = True
            _Resident.idle.start()


def _limit_memory(memory: int) -> None:
    """Have the system refuse what one function could allocate before the server notices."""
    if sys.platform == "linux":
        import resource

        hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
        # Threads' stacks and allocators reserve more than they use.
        soft = memory + 2**29
        resource.setrlimit(resource.RLIMIT_DATA, (soft if hard < 0 else min(soft, hard), hard))


def _without_own_names(error: Exception) -> str:
    """The first line of an error. Those after it quote the rewritten SQL."""
    return (
        str(error)
        .splitlines()[0]
        .removesuffix(" You might need to add explicit type casts.")
        .rstrip(".!")[:300]
    )
