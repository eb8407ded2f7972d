"""The order of a sorted list, and the places in it that cursors hold.

A place is an item's sort keys, followed by the numbers that give the list its usual order. Items without a value come
last in both directions. Ties keep the usual order, or its reverse where the last ordering descends.
"""

import hashlib
import heapq
from collections.abc import Iterable
from typing import Any, NamedTuple, TypeAlias, TypeVar

from headwater.model.errors import HeadwaterError
from headwater.model.finding.sort_keys import NO_VALUE
from headwater.model.paging import Page, Window
from headwater.model.syncs.tables import PropertyType

T = TypeVar("T")
Place: TypeAlias = tuple[Any, ...]

_INVERTED = bytes(range(255, -1, -1))


class SortField(NamedTuple):
    name: str
    data_type: PropertyType
    descending: bool


class Order(NamedTuple):
    """The fields that a list is sorted by. Without any, it has its usual order."""

    fields: tuple[SortField, ...] = ()

    @property
    def ties_descend(self) -> bool:
        return bool(self.fields) and self.fields[-1].descending

    @property
    def mark(self) -> tuple[str, ...]:
        """What a cursor starts with, so that one from another order is refused."""
        text = repr([(name, str(data_type), descending) for name, data_type, descending in self.fields])
        return (hashlib.blake2b(text.encode(), digest_size=4).hexdigest(),) if self.fields else ()

    def unmarked(self, window: Window) -> Window:
        """The window with a place in the stead of its cursor's parts."""
        if window.after is None or not self.fields:
            return window
        if window.after[:1] != self.mark:
            raise HeadwaterError(
                "`after` is a cursor of another order. Keep `orderBy` the same for every page, or start again."
            )
        return Window(window.first, window.after[1:])

    def page(self, placed: Iterable[tuple[T, Place]], window: Window) -> Page[tuple[T, Place]]:
        """Cut a page out of items in any order."""
        after = window.after and self._rank(window.after)
        ranked = ((self._rank(place), item, place) for item, place in placed)
        rest = (entry for entry in ranked if not after or entry[0] > after)
        return Page([entry[1:] for entry in heapq.nsmallest(window.first + 1, rest)], window)

    def _rank(self, place: Place) -> Place:
        # No key has a NUL, so no inverted byte is 255, and a text comes after those that start with it.
        keys = (
            (key == NO_VALUE, key.encode().translate(_INVERTED) + b"\xff" if field.descending else key)
            for key, field in zip(place, self.fields, strict=False)
        )
        ties = place[len(self.fields) :]
        return *keys, *((-number for number in ties) if self.ties_descend else ties)


def cursor_shape(sorted_by: int, numbers: int) -> tuple[type, ...]:
    """The types of a cursor's parts, for so many orderings and so many numbers of the usual order."""
    return *[str] * (sorted_by and sorted_by + 1), *[int] * numbers
