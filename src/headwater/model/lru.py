"""A cache of bounded size."""

from collections.abc import Hashable
from operator import itemgetter
from threading import Lock
from typing import Generic, TypeVar

import cachetools

T = TypeVar("T")


class LruCache(Generic[T]):
    """Keeps the values used last, as long as their weights add up to no more than `capacity`. It is thread-safe."""

    def __init__(self, capacity: int) -> None:
        self._entries: cachetools.LRUCache[Hashable, tuple[T, int]] = cachetools.LRUCache(
            capacity, getsizeof=itemgetter(1)
        )
        self._lock = Lock()

    def get(self, key: Hashable) -> T | None:
        with self._lock:
            entry = self._entries.get(key)
        return entry[0] if entry else None

    def put(self, key: Hashable, value: T, weight: int) -> T:
        """Keep a value, unless its key has one already or it outweighs the whole cache. Returns `value` either way."""
        with self._lock:
            if key not in self._entries and weight <= self._entries.maxsize:
                self._entries[key] = value, weight
        return value

    def drop(self, key: Hashable) -> None:
        with self._lock:
            self._entries.pop(key, None)
