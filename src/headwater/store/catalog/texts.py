"""Finding the stored names that free text holds, such as SQL, a comment or a description.

A long text is searched in pieces and in a thread, since one search of it would keep every other request waiting.
"""

import re
from collections.abc import Collection, Iterable, Iterator
from functools import partial

from headwater.isolation import in_thread_if
from headwater.model.catalog.names import word_list
from headwater.store.catalog.assets import visible
from headwater.store.db.database import Sql

_LONG = 100_000
_PIECES = re.compile(rf".{{1,{_LONG}}}\w*", re.DOTALL)
# Past this many different words, it is cheaper to fetch the stored names' words than to send the texts'.
MOST_WORDS = 200_000
_MENTIONED = "last_word = ANY ($1) AND last_word <> '' AND kind = 'DATASET'"


async def last_words_in(sql: Sql, texts: Collection[str]) -> list[str]:
    """Every stored `last_word` that the texts may refer to, and possibly other words."""
    long = sum(map(len, texts)) > _LONG
    found = await in_thread_if(long, partial(_few_words, texts))
    if found is None:
        stored = {record["last_word"] for record in await sql.fetch("SELECT DISTINCT last_word FROM asset")}
        found = await in_thread_if(long, partial(_words_among, texts, stored))
    return ["", *found]


async def naming_hidden(sql: Sql, texts: Iterable[str | None], patterns: list[str] | None) -> set[str]:
    """The texts that hold the whole name of a dataset that the viewer sees in no namespace, however quoted."""
    if patterns is None:
        return set()
    hidden = (
        f"""SELECT name FROM asset a WHERE {_MENTIONED} GROUP BY name HAVING NOT bool_or({visible("$2")})"""
    )
    return await _naming_any(sql, texts, hidden, patterns)


async def naming_marked(sql: Sql, texts: Iterable[str | None], clearances: list[str] | None) -> set[str]:
    """The texts that may name a dataset with a marking beyond these clearances. None stands for all clearances.

    The last word of the name is enough, since a search path lets SQL leave out the rest.
    """
    if clearances is None:
        return set()
    marked = f"""SELECT DISTINCT last_word FROM asset a WHERE {_MENTIONED} AND (NOT markings <@ $2 OR EXISTS (
        SELECT FROM asset_column WHERE asset_id = a.id AND markings <> '{{}}' AND NOT markings <@ $2))"""
    return await _naming_any(sql, texts, marked, clearances)


async def _naming_any(sql: Sql, texts: Iterable[str | None], query: str, rights: list[str]) -> set[str]:
    """The texts that hold a name which `query` selects. It gets their possible last words as $1, and `rights` as $2."""
    distinct = set(filter(None, texts))
    records = await sql.fetch(query, await last_words_in(sql, distinct), rights)
    if not records:
        return set()
    names = {tuple(word_list(record[0])) for record in records}
    return await in_thread_if(sum(map(len, distinct)) > _LONG, partial(_naming, distinct, names))


def _word_lists(texts: Iterable[str]) -> Iterator[list[str]]:
    return (word_list(piece[0]) for text in texts for piece in _PIECES.finditer(text))


def _few_words(texts: Iterable[str]) -> set[str] | None:
    """The distinct words of the texts, or None where there are more than `MOST_WORDS`."""
    found: set[str] = set()
    for words in _word_lists(texts):
        found.update(words)
        if len(found) > MOST_WORDS:
            return None
    return found


def _words_among(texts: Iterable[str], stored: set[str]) -> set[str]:
    return {word for words in _word_lists(texts) for word in stored.intersection(words)}


def _naming(texts: Iterable[str], names: set[tuple[str, ...]]) -> set[str]:
    """The texts that hold one of the names, each of which is given as its words."""
    lengths, ends = {len(name) for name in names}, {name[-1] for name in names}
    longest = max(lengths)

    def holds_a_name(text: str) -> bool:
        words: list[str] = []
        for piece in _word_lists([text]):
            # A name can begin in one piece and end in the next.
            words = words[-longest:] + piece
            if any(
                tuple(words[max(0, end - length) : end]) in names
                for end, word in enumerate(words, 1)
                if word in ends
                for length in lengths
            ):
                return True
        return False

    return set(filter(holds_a_name, texts))
