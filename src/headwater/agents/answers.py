"""A tool's answer: its verdict, then what it lacks, then its lists, within a fixed size."""

from collections.abc import Sequence
from dataclasses import dataclass

from headwater.agents.quoting import clipped

MOST_ITEMS = 200
MOST_CHARACTERS = 20_000
_LONGEST_LINE = 800
# What is kept free for a list's title, and for the line that says what was cut off it.
_AROUND_A_LIST = 320


@dataclass(frozen=True, slots=True)
class _List:
    title: str
    lines: Sequence[str]
    total: int
    narrow: str
    """What brings the items that a higher limit does not."""


class Answer:
    """Collects the parts of an answer. Each line starts with Headwater's own words, or with a list's bullet."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._verdicts: list[str] = []
        self._caveats: list[str] = []
        self._lists: list[_List] = []

    def say(self, line: str) -> None:
        self._verdicts.append(line)

    def hidden(self, what: str) -> None:
        self._caveats.append(f"Hidden from you: {what}")

    def not_understood(self, what: str) -> None:
        self._caveats.append(f"Not known: {what}")

    def cut_off(self, what: str) -> None:
        self._caveats.append(f"Cut off: {what}")

    def note(self, what: str) -> None:
        self._caveats.append(f"Note: {what}")

    def add_list(
        self,
        title: str,
        items: Sequence[str],
        total: int | None = None,
        *,
        share: float = 1,
        narrow: str = "",
        bullet: str = "-",
    ) -> None:
        """Add a list, of which `share` times the limit are shown. `total` counts items that were not loaded too."""
        lines = [
            clipped(f"{bullet} {item}", _LONGEST_LINE) for item in items[: max(1, int(self._limit * share))]
        ]
        if total := len(items) if total is None else total:
            self._lists.append(_List(title, lines, total, narrow))

    def text(self) -> str:
        top = [clipped(line, _LONGEST_LINE) for line in (*self._verdicts, *dict.fromkeys(self._caveats))]
        counts = self._counts(MOST_CHARACTERS - sum(len(line) + 1 for line in top))
        body = []
        for part, count in zip(self._lists, counts, strict=True):
            body += ["", f"{part.title} ({part.total:,}):", *part.lines[:count]]
            if count < part.total:
                top.append(self._cut_line(part, count))
        if any("…" in line for line in (*top, *body)):
            top.append("Cut off: long texts, at the mark …. Headwater's GraphQL API gives more of them.")
        return "\n".join((*top, *body))

    def _counts(self, room: int) -> list[int]:
        """Share the room among the lists, so that a long one cannot push a short one out."""
        room -= _AROUND_A_LIST * (len(self._lists) + 1)
        counts = [0] * len(self._lists)
        for row in range(max((len(part.lines) for part in self._lists), default=0)):
            for place, part in enumerate(self._lists):
                if counts[place] == row < len(part.lines) and len(part.lines[row]) < room:
                    room -= len(part.lines[row]) + 1
                    counts[place] += 1
        return counts

    def _cut_line(self, part: _List, count: int) -> str:
        can_grow = count == len(part.lines) and self._limit < MOST_ITEMS
        ways = filter(None, (f"raise `limit` (up to {MOST_ITEMS})" if can_grow else "", part.narrow))
        how = ", or ".join(ways) or "use Headwater's GraphQL API"
        return f"Cut off: {part.total - count:,} of {part.total:,} under '{part.title}'. For more, {how}."
