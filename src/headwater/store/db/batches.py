"""Matching the rows of a batched statement to the keys that asked for them.

Each row's last value is its key. It is read by position, since its name differs from statement to statement.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

from headwater.model.paging import Count, Page, Window
from headwater.store.db.database import Record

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


def places(keys: Sequence[object]) -> range:
    """The keys of a statement that numbers its inputs WITH ORDINALITY."""
    return range(1, len(keys) + 1)


def unzip(keys: Sequence[tuple[object, ...]], width: int) -> list[list[object]]:
    """An array for each part of the keys, for `unnest`."""
    return [[key[part] for key in keys] for part in range(width)]
