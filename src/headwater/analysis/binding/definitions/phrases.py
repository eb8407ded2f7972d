"""Finds phrases of keywords, such as `PRIMARY KEY`, and options among tokens."""

from collections.abc import Iterator
from functools import cache

from headwater.analysis.tokens import QUOTED, STRING, Cursor

Phrases = tuple[str, ...] | frozenset[str]


@cache
def _by_first_word(phrases: Phrases) -> dict[str, list[list[str]]]:
    """Return the words of each phrase under its first, with longer phrases before shorter."""
    found: dict[str, list[list[str]]] = {}
    for words in sorted(map(str.split, phrases), key=len, reverse=True):
        found.setdefault(words[0], []).append(words)
    return found


def phrase_at(cursor: Cursor, phrases: Phrases, ahead: int = 0) -> str:
    """Return the longest of the phrases that stands at the cursor, or ""."""
    for words in _by_first_word(phrases).get(cursor.peek(ahead), ()):
        if all(cursor.peek(place) == word for place, word in enumerate(words, ahead)):
            return " ".join(words)
    return ""


def take(cursor: Cursor, *phrases: str) -> str:
    """Pass the longest of the phrases that stands at the cursor, and return it, or ""."""
    phrase = phrase_at(cursor, phrases)
    cursor.index += len(phrase.split())
    return phrase


def _occurrences(cursor: Cursor, phrases: tuple[str, ...]) -> Iterator[tuple[int, str]]:
    """Yield the index of each of the phrases that stands outside brackets, with the phrase."""
    first_words = _by_first_word(phrases)
    for index in cursor.outermost():
        if cursor.tokens[index].key in first_words and (
            phrase := phrase_at(cursor, phrases, index - cursor.index)
        ):
            yield index, phrase


def after(cursor: Cursor, *phrases: str) -> Cursor | None:
    """Return what follows the first of the phrases that stands outside brackets, or None if none does."""
    return next(
        (cursor.part(index + len(phrase.split())) for index, phrase in _occurrences(cursor, phrases)), None
    )


def clauses(cursor: Cursor, *phrases: str) -> list[tuple[str, Cursor]]:
    """Cut the remaining tokens at the phrases outside brackets. What precedes the first comes under ""."""
    found, opened, start = [], "", cursor.index
    for index, phrase in _occurrences(cursor, phrases):
        if index >= start:
            found.append((opened, cursor.part(start, index)))
            opened, start = phrase, index + len(phrase.split())
    return [*found, (opened, cursor.part(start))]


def before(cursor: Cursor, *phrases: str) -> Cursor:
    """Return the remaining tokens up to the first of the phrases outside brackets."""
    return clauses(cursor, *phrases)[0][1]


def column_list(cursor: Cursor | None) -> list[str]:
    """Pass a list of columns in parentheses, and return their names."""
    listed = cursor and cursor.group()
    return [name for item in listed.items() if (name := item.column())] if listed else []


def option(cursor: Cursor, *keys: str) -> list[str]:
    """Return the strings that the first of these options is set to, at any depth of brackets."""
    for index in range(cursor.index, len(cursor.tokens)):
        token = cursor.tokens[index]
        quoted = token.key in (STRING, QUOTED)
        if (cursor.text[token.start + 1 : token.end - 1].upper() if quoted else token.key) in keys:
            rest = cursor.part(index + 1)
            take(rest, "=", "= >")
            if values := strings(rest, bool(take(rest, "(", "["))):
                return values
    return []


def strings(cursor: Cursor, several: bool = True) -> list[str]:
    """Pass a string or, with `several`, a run of them between commas, and return their contents."""
    values = []
    while cursor.peek() in (STRING, QUOTED):
        values.append(cursor.literal())
        if not several or not cursor.take(","):
            break
    return values


def skip_cluster(cursor: Cursor) -> None:
    """Pass the `UUID` and `ON CLUSTER` that may follow a name in ClickHouse."""
    while take(cursor, "ON CLUSTER") or (cursor.peek(1) == STRING and cursor.take("UUID")):
        cursor.index += 3 if cursor.peek() == "{" else 1
