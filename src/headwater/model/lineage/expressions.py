"""The bounds on the expressions of a column, which multiply as CTEs are written out."""

from collections.abc import Iterable

from headwater.model.passwords import text_without_passwords

CUT = "…"
"""Ends an expression that was cut short. Standing alone, it ends a list that was."""
MAX_EXPRESSIONS = 20
MAX_LENGTH = 2000
_MAX_TOTAL_LENGTH = 6000


def shortened(text: str) -> str:
    """Return an expression of at most `MAX_LENGTH` characters, cut between words."""
    if len(text) <= MAX_LENGTH:
        return text
    # A connection string that is cut in two would no longer be recognised.
    text = text_without_passwords(text)
    if len(text) <= MAX_LENGTH:
        return text
    head = text[: MAX_LENGTH - 1]
    return f"{head[: max(head.rfind(' '), head.rfind(chr(10)), head.rfind(',')) + 1]}{CUT}"


def bounded(expressions: Iterable[str]) -> tuple[str, ...]:
    """Return expressions once each and in order, for as far as they fit the bounds."""
    distinct = dict.fromkeys(expressions)
    kept: list[str] = []
    room = _MAX_TOTAL_LENGTH
    for text in (shortened(text) for text in distinct if text != CUT):
        room -= len(text)
        if room < 0 or len(kept) == MAX_EXPRESSIONS:
            break
        kept.append(text)
    return (*kept, CUT) if len(kept) < len(distinct) else tuple(kept)
