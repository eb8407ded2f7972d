"""Compares SQL whose meaning is not worked out, by its words."""

from collections.abc import Iterator

from headwater.analysis.review.meanings.shapes import digest
from headwater.analysis.tokens import QUOTED, STRING, Cursor


def wording(cursor: Cursor, in_routine: bool = False) -> str:
    """Return a digest of the remaining tokens, in which comments, layout and the case of words count for nothing."""
    return digest(list(spelled(cursor, in_routine)))


def spelled(cursor: Cursor, in_routine: bool = False) -> Iterator[str]:
    """Yield the remaining tokens. With `in_routine`, a body between dollar signs is SQL and not a string."""
    keeps_case = cursor.rules.fold("aB") == "aB" and cursor.rules.among("clickhouse")
    for index in range(cursor.index, len(cursor.tokens)):
        token = cursor.tokens[index]
        text = cursor.text[token.start : token.end]
        if token.key == STRING and in_routine and text.startswith("$") and _is_sql(cursor):
            yield from spelled(Cursor.over(cursor.part(index).literal(), cursor.rules))
        else:
            # The letter case of a path into JSON counts, even without quotes.
            is_path = cursor.tokens[index - 1].key in (":", ".") and not cursor.rules.among("postgres")
            yield text if token.key in (STRING, QUOTED) or is_path or keeps_case else token.key


def _is_sql(routine: Cursor) -> bool:
    language = routine.part(0).find("LANGUAGE")
    return language is None or routine.part(language).peek(1) in ("SQL", "PLPGSQL")
