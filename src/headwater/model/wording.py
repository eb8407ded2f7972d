"""Words for messages, and users' text as it is shown in them."""

from collections.abc import Sequence

_LONGEST = 120


def plural(count: int, noun: str) -> str:
    """A count with its noun, as in "1 row" and "2,000 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def printable(line: str) -> str:
    """Escape a line's unprintable characters. Names come from outside, and must not steer the terminal."""
    return (
        line
        if line.isprintable()
        else "".join(char if char.isprintable() else ascii(char)[1:-1] for char in line)
    )


def cut(text: str, start: int = 0) -> str:
    end = start + _LONGEST
    return f"{'…' if start else ''}{text[start:end]}{'…' if len(text) > end else ''}"


def cut_at_difference(before: str, after: str) -> tuple[str, str]:
    """Two texts. Long ones are shown from a little before the place where they begin to differ."""
    differing = (place for place, (old, new) in enumerate(zip(before, after, strict=False)) if old != new)
    same = next(differing, min(len(before), len(after)))
    start = same - 20 if max(len(before), len(after)) > _LONGEST and same > _LONGEST // 2 else 0
    return cut(before, start), cut(after, start)


def listed(names: Sequence[str], most: int = 5) -> str:
    """Names as a sentence lists them, as in "a, b and c" and "a, b and 3 more"."""
    shown = [*names[:most], *([f"{len(names) - most:,} more"] if len(names) > most else [])]
    return " and ".join(filter(None, (", ".join(shown[:-1]), *shown[-1:])))
