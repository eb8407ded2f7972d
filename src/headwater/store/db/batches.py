"""Matching the rows of a batched statement to the keys that asked for them.

Each row's last value is its key. It is read by position, since its name differs from statement to statement.
"""

import re
from collections.abc import AsyncIterator, Callable, Hashable, Iterable, Sequence
from typing import TypeVar

from headwater.model.paging import Count, Page, Window
from headwater.store.db.database import Record, Transaction

T = TypeVar("T")


def grouped(
    records: Iterable[Record], keys: Iterable[Hashable], build: Callable[[Record], T]
) -> list[list[T]]:
    """For each key, a list of what `build` makes of its rows."""
    asked = list(keys)
    groups: dict[Hashable, list[T]] = {key: [] for key in asked}
    for record in records:
        groups[record[-1]].append(build(record))
    return [groups[key] for key in asked]


def single(
    records: Iterable[Record], keys: Iterable[Hashable], build: Callable[[Record], T]
) -> list[T | None]:
    """For each key, what `build` makes of its one row, or None without a row."""
    found = {record[-1]: build(record) for record in records}
    return [found.get(key) for key in keys]


def paged(
    records: Iterable[Record], keys: Iterable[Hashable], build: Callable[[Record], T], window: Window
) -> list[Page[T]]:
    """For each key, a page of what `build` makes of its rows."""
    return [Page(group, window) for group in grouped(records, keys, build)]


def counted(records: Iterable[Record], keys: Iterable[Hashable]) -> list[Count]:
    """For each key, its count, from rows of (total, restricted, key). A key without a row counts zero."""
    return [count or Count(0) for count in single(records, keys, lambda record: Count(record[0], record[1]))]


def opaque(parameter: str) -> str:
    """Wrap a parameter so that the planner cannot see its value.

    Knowing that an array is short, or a condition false, makes a fresh plan look cheaper than the prepared one,
    every time, and planning a small statement takes longer than running it.
    """
    return f"(SELECT {parameter})"


def containing(text: str) -> str:
    """The LIKE pattern for what contains a text."""
    return "%" + re.sub(r"[\\%_]", r"\\\g<0>", text) + "%"


def holds_all(text: str, parameter: str) -> str:
    """The SQL condition that a text holds some words, in any letter case. `parameter` has their `word_patterns`."""
    return f"folded({text}) LIKE ALL (ARRAY(SELECT folded(unnest({parameter}::text[]))))"


def word_patterns(words: Iterable[str]) -> list[str]:
    """The LIKE patterns for `holds_all`, the longest first."""
    return [containing(word) for word in sorted(words, key=len, reverse=True)]


def text_array(texts: Iterable[str | None]) -> str | None:
    """Return the literal of an array, or None for an empty one. A parameter cannot hold arrays of unequal length."""
    quoted = ",".join('"{}"'.format(text.replace("\\", "\\\\").replace('"', '\\"')) for text in texts if text)
    return f"{{{quoted}}}" if quoted else None


def places(keys: Sequence[object]) -> range:
    """The keys of a statement that numbers its inputs WITH ORDINALITY."""
    return range(1, len(keys) + 1)


def unzip(keys: Sequence[tuple[object, ...]], width: int) -> list[list[object]]:
    """An array for each part of the keys, for `unnest`."""
    return [[key[part] for key in keys] for part in range(width)]


class Parameters(list[object]):
    """The values of a statement that is put together from parts."""

    def __call__(self, value: object, sql_type: str = "bigint") -> str:
        """Add a value, and return the SQL that stands for it."""
        self.append(value)
        return f"${len(self)}::{sql_type}"


async def in_batches(
    tx: Transaction, cursor: str, query: str, *arguments: object, size: int = 2000
) -> AsyncIterator[list[Record]]:
    """Yield a query's rows in batches.

    Queries with other columns need another `cursor` name, since a prepared FETCH keeps those that it first had.
    """
    await tx.execute(f"DECLARE {cursor} NO SCROLL CURSOR FOR {query}", *arguments)
    while records := await tx.fetch(f"FETCH {size} FROM {cursor}"):
        yield records
    await tx.execute(f"CLOSE {cursor}")
