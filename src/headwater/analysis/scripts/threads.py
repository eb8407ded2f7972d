"""Analysing scripts from async code, without holding up the event loop or its other threads."""

import asyncio
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from headwater.analysis.scripts.analyzer import analyze_scripts
from headwater.model.lineage.sql import Catalog, Script, SqlAnalysis

# Each running analysis takes a share of the interpreter from every other request.
_THREADS = ThreadPoolExecutor(3, "analysis")


async def analyze_in_thread(
    scripts: Sequence[Script],
    catalog: Catalog,
    statement_seconds: float,
    workers: int | None = None,
    on_progress: Callable[[int, int], None] | None = None,
) -> list[SqlAnalysis]:
    """Analyse scripts in a thread. If the call is cancelled, the thread stops after its current statement."""
    unwanted = threading.Event()

    def advance(done: int, total: int) -> None:
        if unwanted.is_set():
            raise asyncio.CancelledError
        if on_progress:
            on_progress(done, total)

    def analyze() -> list[SqlAnalysis]:
        return analyze_scripts(
            scripts, catalog, statement_seconds=statement_seconds, workers=workers, on_progress=advance
        )

    try:
        return await asyncio.get_running_loop().run_in_executor(_THREADS, analyze)
    finally:
        unwanted.set()
