"""Bounds the time and the nesting that one statement may take."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from time import monotonic
from typing import TypeVar

T = TypeVar("T")

MAX_DEPTH = 2000
# One level of nesting costs SQLGlot's parser up to 30 frames, of the 1,000 that Python gives a thread.
_LEVELS_PER_THREAD = 16


class OverBudget(BaseException):
    """A statement took too long to analyse, or nests too deeply.

    It is not an Exception, so that no fallback on the way up can swallow it.
    """


class Budget:
    """The time and depth of nesting that are left for analysing one statement.

    The tokenizer, parser and binder call `check` as they go: unlike a signal, that works in any thread.
    """

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._deadline = monotonic() + seconds
        self._depth = 0

    def check(self) -> None:
        """Raise OverBudget if the time is up."""
        if monotonic() > self._deadline:
            raise OverBudget(
                f"Analysing this statement took more than {self._seconds:g} seconds. "
                "Split it, or raise HEADWATER_SQL_SECONDS."
            )

    def descend(self, step: Callable[[], T]) -> T:
        """Run `step` one level of nesting deeper.

        Every few levels it runs in a new thread, for a fresh stack. Raising the recursion limit instead would
        affect the whole process.
        """
        self.check()
        if self._depth >= MAX_DEPTH:
            raise OverBudget(f"This statement nests more than {MAX_DEPTH} levels deep. Split it.")
        self._depth += 1
        try:
            if self._depth % _LEVELS_PER_THREAD:
                return step()
            with ThreadPoolExecutor(1) as thread:
                return thread.submit(step).result()
        finally:
            self._depth -= 1
