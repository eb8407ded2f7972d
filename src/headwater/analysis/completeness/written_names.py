"""Finds the dotted names in a run of tokens, without parsing."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from headwater.analysis.binding.values import Offsets
from headwater.analysis.completeness.sql_words import sql_words
from headwater.analysis.dialects import Rules
from headwater.analysis.effects import Parts
from headwater.analysis.tokens import QUOTED, STRING, Cursor
from headwater.model.catalog.names import MAX_NAME_BYTES, is_storable

_READ_AFTER = frozenset({"FROM", "JOIN"})
_WRITTEN_AFTER = frozenset({"INTO", "UPDATE", "TABLE", "VIEW", "MERGE", "INSERT", "OVERWRITE"})
_BEFORE_TABLE = _READ_AFTER | _WRITTEN_AFTER | {"REFERENCES"}
# Words that can follow one of the above without being the table.
_NEVER_TABLES = _BEFORE_TABLE | {
    "SELECT",
    "WITH",
    "SET",
    "IF",
    "ONLY",
    "LATERAL",
    "VALUES",
    "OF",
    "ON",
    "OR",
    "AS",
}
_QUOTES = re.compile(r"""[\[\]"'`]""")
# A string's prefix, its escapes for white space, and dollar quotes.
_NOT_TEXT = re.compile(r"""^\w?(?=['"])|\\[nrt]|\$\w*\$(?![\w$])|^\$\w*\$""")
_DOTTED = re.compile(r"[\w#][\w$#]*(?:\.+[\w$#]+)*")


class WrittenName(NamedTuple):
    """One occurrence of a name, with the keys of the tokens around it."""

    parts: Parts
    at: Offsets
    before: str = ""
    after: str = ""
    is_sql_word: bool = False

    @property
    def stands_as_table(self) -> bool:
        return self.before in _BEFORE_TABLE and not (
            self.is_sql_word and self.parts[0].upper() in _NEVER_TABLES
        )

    @property
    def is_read(self) -> bool:
        return self.before in _READ_AFTER

    @property
    def is_written(self) -> bool:
        return self.before in _WRITTEN_AFTER

    def prefixes(self) -> list[Parts]:
        """Return what may name a table, longest first: `shop.orders` and `shop` are within `shop.orders.total`."""
        return [self.parts[:length] for length in range(len(self.parts), 0, -1)]


def written_names(cursor: Cursor, shift: int) -> Iterator[WrittenName]:
    """Yield every name among the tokens. `shift` is the position of the cursor's text in the script."""
    cursor = cursor.part(0)
    tokens, words = cursor.tokens, sql_words(cursor.rules)
    fold, keeps_case = cursor.rules.fold, cursor.rules.among("bigquery")
    while cursor.index < len(tokens):
        first = cursor.index
        key = tokens[first].key
        if key != QUOTED and not (key[0].isalpha() or key[0] in "_@#" or key.startswith("${")):
            cursor.index += 1
            continue
        after = tokens[first + 1].key if first + 1 < len(tokens) else ""
        if key != QUOTED and after not in (".", "-") and key != "IDENTIFIER":
            # Most names are one plain word.
            word = cursor.text[tokens[first].start : tokens[first].end]
            parts: Parts = (word if keeps_case else fold(word),)
        else:
            parts = tuple(filter(None, cursor.name()))
        cursor.index = min(max(cursor.index, first + 1), len(tokens))
        if parts:
            at = (shift + tokens[first].start, shift + tokens[cursor.index - 1].end)
            before = tokens[first - 1].key if first else ""
            yield WrittenName(parts, at, before, cursor.peek(), len(parts) == 1 and key in words)


def strings(cursor: Cursor) -> list[str]:
    """Return the text of every string among the tokens."""
    return [cursor.text[token.start : token.end] for token in cursor.tokens if token.key == STRING]


def names_in_strings(texts: Iterable[str], rules: Rules, at: Offsets) -> Iterator[WrittenName]:
    """Yield the names within strings, which may be pieces of SQL, or code in another language."""
    words = sql_words(rules)
    for text in texts:
        before = ""
        for found in _DOTTED.finditer(_QUOTES.sub("", _NOT_TEXT.sub(" ", text))):
            key = found[0].upper()
            if not key[0].isdigit():
                yield WrittenName(tuple(filter(None, found[0].split("."))), at, before, "", key in words)
            before = key


def spellings(names: Iterable[WrittenName]) -> frozenset[str]:
    """Return every dataset's name that these could stand for, in lower case."""
    found = {
        ".".join(prefix).lower()
        for name in names
        if name.stands_as_table or not name.is_sql_word
        for prefix in ([name.parts] if name.stands_as_table else name.prefixes())
    }
    return frozenset(
        name
        for name in found
        if name.strip() and name[0] not in "@#" and is_storable(name) and len(name.encode()) <= MAX_NAME_BYTES
    )
