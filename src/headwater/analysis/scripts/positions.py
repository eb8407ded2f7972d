"""Turns offsets in a script's pieces into what its author sees: text, lines and columns."""

import re
from bisect import bisect_right

from headwater.analysis.binding.values import Offsets
from headwater.analysis.scripts.variables import expand
from headwater.model.lineage.reports import Span
from headwater.model.lineage.sql import Script


class Positions:
    """Offsets count in the script with its variables put in place, and results in the script as written."""

    def __init__(self, script: Script) -> None:
        self._sql, self._expanded = script.sql, expand(script)
        self._lines = [0, *(found.end() for found in re.finditer(r"\r\n?|\n", script.sql))]

    def text(self, at: Offsets) -> str:
        return self._sql[slice(*self._expanded.written(at))]

    def span(self, at: Offsets) -> Span:
        at = self._expanded.written(at)
        start, last = max(at[0], 0), max(at[0], at[1] - 1, 0)
        line, end_line = bisect_right(self._lines, start), bisect_right(self._lines, last)
        return Span(line, start - self._lines[line - 1] + 1, end_line, last - self._lines[end_line - 1] + 1)
