"""A cache of bounded size."""

from collections import OrderedDict
from collections.abc import Hashable
from threading import Lock
from typing import Generic, TypeVar

T = TypeVar("T")


class LruCache(Generic[T]):
    """Keeps the values used last, for as long as their weights add up to no more than `capacity`."""

    def __init__(self, capacity: int) -> None:
        self._room = capacity
        self._values: OrderedDict[Hashable, tuple[T, int]] = OrderedDict()
        self._turn = Lock()

    def get(self, key: Hashable) -> T | None:
        with self._turn:
            if found := self._values.get(key):
                self._values.move_to_end(key)
        return found[0] if found else None

    def put(self, key: Hashable, value: T, weight: int) -> T:
        with self._turn:
            if key not in self._values:
                self._values[key] = value, weight
                self._room -= weight
            while self._room < 0:
                self._room += self._values.popitem(last=False)[1][1]
        return value

    def drop(self, key: Hashable) -> None:
        with self._turn:
            if found := self._values.pop(key, None):
                self._room += found[1]
