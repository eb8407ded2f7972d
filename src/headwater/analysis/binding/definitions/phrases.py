"""Finds phrases of keywords, such as `PRIMARY KEY`, and options among tokens."""

from collections.abc import Iterable

from headwater.analysis.tokens import QUOTED, STRING, Cursor


def phrase_at(cursor: Cursor, phrases: Iterable[str], ahead: int = 0) -> str:
    """Return the longest of the phrases that stands at the cursor, or ""."""
    first = cursor.peek(ahead)
    found = (
        phrase
        for phrase in phrases
        if phrase.startswith(first)
        and all(cursor.peek(place) == word for place, word in enumerate(phrase.split(), ahead))
    )
    return max(found, key=len, default="")


def take(cursor: Cursor, *phrases: str) -> str:
    """Pass the longest of the phrases that stands at the cursor, and return it, or ""."""
    phrase = phrase_at(cursor, phrases)
    cursor.index += len(phrase.split())
    return phrase


def after(cursor: Cursor, *phrases: str) -> Cursor | None:
    """Return what follows the first of the phrases that stands outside brackets, or None if none does."""
    for index in cursor.outermost():
        if phrase := phrase_at(cursor, phrases, index - cursor.index):
            return cursor.part(index + len(phrase.split()))
    return None


def clauses(cursor: Cursor, *phrases: str) -> list[tuple[str, Cursor]]:
    """Cut the remaining tokens at the phrases outside brackets. What precedes the first comes under ""."""
    found, opened, start = [], "", cursor.index
    for index in cursor.outermost():
        if index >= start and (phrase := phrase_at(cursor, phrases, index - cursor.index)):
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
