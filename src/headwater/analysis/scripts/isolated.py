"""Analysing SQL where it can neither hold up a server's requests nor take its memory."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from headwater.analysis.scripts.analyzer import analyze_scripts
from headwater.analysis.scripts.threads import analyze_in_thread
from headwater.isolation import ProcessPool, TooMuchMemoryError, is_isolating
from headwater.model.errors import LimitError
from headwater.model.lineage.sql import Catalog, Script, SqlAnalysis

T = TypeVar("T")

# Two pools, so that users who may only view cannot keep imports and events waiting.
FOR_READS, FOR_WRITES = ProcessPool(2), ProcessPool(3)


async def run_analysis(pool: ProcessPool, analysis: Callable[[], T], memory: int | None) -> T:
    """Run an analysis in the pool, and raise LimitError if it needs more than `memory` bytes."""
    try:
        return await pool.run(analysis, memory)
    except TooMuchMemoryError:
        raise LimitError(
            f"Analysing this SQL takes more than {memory:,} bytes of memory. "
            "Send it in parts, or raise HEADWATER_SQL_MEMORY_BYTES."
        ) from None


async def analyze_isolated(
    pool: ProcessPool,
    scripts: Sequence[Script],
    catalog: Catalog,
    statement_seconds: float,
    memory: int | None,
    on_progress: Callable[[int, int], None] | None = None,
    workers: int | None = None,
) -> list[SqlAnalysis]:
    """Analyse scripts without holding up the event loop.

    In a server it takes one core and at most `memory` bytes. A command has no such limits: it uses
    `workers` processes for large scripts, by default one for each core, and shows progress.
    """
    if not is_isolating():
        workers = 1 if pool is FOR_READS else workers
        return await analyze_in_thread(scripts, catalog, statement_seconds, workers, on_progress)
    analysis = partial(analyze_scripts, scripts, catalog, statement_seconds=statement_seconds, workers=1)
    return await run_analysis(pool, analysis, memory)
