"""Analyses statements ahead of time in other processes.

A worker starts from the names as they stand when it gets its chunk, which may be out of date. So its
outcomes are only proposals: each lists the answers that it relied on, and the caller redoes any whose
answers have changed.
"""

import multiprocessing
import signal
from collections import deque
from collections.abc import Sequence
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from typing import NamedTuple

from headwater.analysis.binding.names import Names
from headwater.analysis.dialects import rules_for
from headwater.analysis.effects import Outcome, Parts
from headwater.analysis.scripts.splitting import Piece
from headwater.analysis.statements import analyze_piece
from headwater.model.catalog.names import words

_CHUNK_CHARACTERS = 30_000


class Task(NamedTuple):
    """One piece of a script, for a worker to analyse."""

    piece: Piece
    dialect: str | None
    search_path: tuple[Parts, ...] | None
    """The script's search path on its first piece, and None on the others."""


def _analyze_chunk(tasks: Sequence[Task], names: Names, seconds: float) -> list[Outcome]:
    outcomes = []
    for piece, dialect, search_path in tasks:
        if search_path is not None:
            names = names.following(search_path, rules_for(dialect).temporary_marks)
        outcomes.append(analyze_piece(piece, rules_for(dialect), names, seconds))
        names.apply(outcomes[-1].effects)
    return outcomes


class Workers:
    """A pool of processes that analyse tasks in chunks, ahead of the caller."""

    def __init__(self, tasks: Sequence[Task], count: int, seconds: float) -> None:
        self._tasks, self._count, self._seconds = deque(tasks), count, seconds
        # Forking is unsafe in a server with threads. Ctrl-C is for the caller to handle.
        context = multiprocessing.get_context("spawn")
        self._pool = ProcessPoolExecutor(count, context, signal.signal, (signal.SIGINT, signal.SIG_IGN))
        self._running: deque[Future[list[Outcome]]] = deque()
        self._ready: deque[Outcome] = deque()
        self._broken = False

    def propose(self, names: Names) -> Outcome | None:
        """Return an outcome for the next task, or None if the processes have died."""
        if not self._ready and not self._broken:
            try:
                while self._tasks and len(self._running) < 2 * self._count:
                    self._submit(names)
                self._ready.extend(self._running.popleft().result())
            except (BrokenExecutor, OSError, RecursionError):
                self._broken = True
        return self._ready.popleft() if self._ready else None

    def _submit(self, names: Names) -> None:
        chunk, size = [], 0
        while self._tasks and size < _CHUNK_CHARACTERS:
            chunk.append(self._tasks.popleft())
            size += len(chunk[-1].piece.text)
        excerpt = names.excerpt(words(" ".join(task.piece.text for task in chunk)))
        self._running.append(self._pool.submit(_analyze_chunk, chunk, excerpt, self._seconds))

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
