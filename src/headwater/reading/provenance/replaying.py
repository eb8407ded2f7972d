"""Running replays for one request, within its time, and loading the versions that they lack."""

import asyncio
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from headwater.model.provenance.graphs import Need
from headwater.model.provenance.replays import (
    Chunk,
    NoRowsError,
    ReplayJob,
    ReplayResult,
    StoredRows,
    Unloaded,
)
from headwater.model.records import Version
from headwater.model.syncs.tables import Cells
from headwater.reading.provenance.graphs import Graph
from headwater.reading.provenance.lineage import Lineage
from headwater.replay.process import ReplayLimitError, ReplayProcess, out_of_memory, taking_turn
from headwater.settings import Settings
from headwater.store.db.database import READ_ONLY, Database
from headwater.store.provenance import cells

# Another request may take the room of a table that has just been loaded.
_LOADS = 3
# A chunk that is under way may end after the time is up, since ending the process would lose all the others.
_GRACE_SECONDS = 5


class Replayer:
    def __init__(self, database: Database, settings: Settings) -> None:
        self._database, self._settings = database, settings
        self._loop = asyncio.get_running_loop()
        self._deadline = self._loop.time() + settings.replay_seconds

    async def replay(
        self, lineage: Lineage, graph: Graph, need: Need, rows: Sequence[Cells], key: Sequence[str]
    ) -> ReplayResult:
        """Replay the SQL of a graph's first dataset for some of its rows. Raises UntraceableError."""
        job = replace(_job(lineage, graph, need, rows), given_key=key)
        versions = {place: found for place in job.stored if (found := lineage.version(graph.nodes[place]))}
        self._check_time()
        try:
            async with taking_turn() as process:
                return await self._run(process, job, versions)
        except TimeoutError:
            raise self._out_of_time("Raise HEADWATER_REPLAY_SECONDS") from None

    async def _run(
        self, process: ReplayProcess, job: ReplayJob, versions: Mapping[int, Version]
    ) -> ReplayResult:
        memory = self._settings.replay_memory_bytes
        for _ in range(_LOADS):
            self._check_time()
            async with asyncio.timeout_at(self._deadline):
                outcome = await process.replay(job, memory)
            if not isinstance(outcome, Unloaded):
                return outcome
            self._check_size(versions[place] for place in outcome.after)
            async with asyncio.timeout_at(self._deadline + _GRACE_SECONDS):
                for place, after in outcome.after.items():
                    await self._load(process, versions[place], job.stored[place], after, place)
        raise out_of_memory(memory)

    def _check_size(self, versions: Iterable[Version]) -> None:
        most = self._settings.replay_max_rows
        if sum(version.row_count or 0 for version in versions) > most:
            raise ReplayLimitError(
                f"reads more than the {most:,} rows that a replay loads. Raise HEADWATER_REPLAY_MAX_ROWS", 0
            )

    async def _load(
        self, process: ReplayProcess, version: Version, stored: StoredRows, after: int | None, place: int
    ) -> None:
        async def read(start: int | None) -> Chunk | None:
            if start is None:
                return None
            async with self._database.transaction(READ_ONLY) as tx:
                found = await cells.chunk(tx, version, [column.name for column in stored.columns], start)
            if found is None:
                raise NoRowsError("reads rows that were pruned", place)
            return found

        chunk = await read(after)
        while chunk:
            self._check_time()
            loading = process.load(stored, chunk, self._settings.replay_memory_bytes)
            after, following = await asyncio.gather(loading, read(chunk.last))
            chunk = following if after == chunk.last else await read(after)

    def _check_time(self) -> None:
        if self._loop.time() >= self._deadline:
            raise self._out_of_time(
                "Raise HEADWATER_REPLAY_SECONDS, or ask a server again: it keeps what it has loaded"
            )

    def _out_of_time(self, fix: str) -> ReplayLimitError:
        seconds = self._settings.replay_seconds
        return ReplayLimitError(
            f"was not replayed within the {seconds:g} seconds that one request has. {fix}", 0
        )


def _job(lineage: Lineage, graph: Graph, need: Need, rows: Sequence[Cells]) -> ReplayJob:
    own, (table, *inputs) = graph.nodes[0], graph.tables
    found = map(lineage.stored_rows, graph.nodes[1:], inputs)
    stored = {place: rows for place, rows in enumerate(found, 1) if rows}
    leaves = [place for place, other in enumerate(inputs, 1) if not other.writers]
    if leaves and not stored:
        # There is no need to start the process to learn this.
        raise NoRowsError("reads rows that are not stored", leaves[0])
    seen = [column.name for column in table.columns if column.name not in table.marked]
    spellings = lineage.spellings(own, seen)
    if not lineage.has_rows(own):
        return ReplayJob(
            (replace(table, key=tuple(rows[0])), *inputs), stored, need, rows, spellings, is_stored=False
        )
    return ReplayJob(
        graph.tables, stored, need, [{name: row.get(name) for name in seen} for row in rows], spellings
    )
