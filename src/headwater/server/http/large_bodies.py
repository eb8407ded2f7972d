"""Bounding the memory that one caller's large request bodies take together."""

import asyncio
from collections.abc import Hashable
from weakref import WeakValueDictionary

from starlette.requests import HTTPConnection
from starlette.types import Scope

# Smaller bodies are bounded well enough by the number of running requests.
LARGE_BYTES = 2**18
_CALLER, _RESERVED = "headwater.caller", "headwater.reserved"


class _Share:
    """The bytes that one caller may have in flight. Its requests wait for room in order of arrival."""

    def __init__(self, room: int) -> None:
        self._room = room
        self._line, self._freed = asyncio.Lock(), asyncio.Event()

    async def take(self, size: int) -> None:
        async with self._line:
            while self._room < size:
                self._freed.clear()
                await self._freed.wait()
            self._room -= size

    def give_back(self, size: int) -> None:
        self._room += size
        self._freed.set()


class LargeBodies:
    """Limits the bytes of large bodies that each caller has in flight in one worker.

    A caller's large bodies wait for each other, and never for those of another caller.
    """

    def __init__(self, max_body_bytes: int) -> None:
        # Parsed, a body can take 40 times its bytes. One that is larger than this runs alone.
        self._capacity = max_body_bytes // 3
        self._shares: WeakValueDictionary[Hashable, _Share] = WeakValueDictionary()

    async def reserve(self, scope: Scope, size: int) -> None:
        """Wait for room for `size` bytes, and hold it until `release`. Only a request's first call counts."""
        if _RESERVED not in scope:
            share = self._shares.setdefault(scope.get(_CALLER), _Share(self._capacity))
            size = min(size, self._capacity)
            await share.take(size)
            scope[_RESERVED] = share, size


def note_caller(connection: HTTPConnection, name: str | None) -> None:
    """Record who sent a request, so that its body counts against that caller's share."""
    connection.scope[_CALLER] = name


def release(scope: Scope, keep: int = 0) -> None:
    """Give back what a request has reserved beyond `keep` bytes."""
    if _RESERVED in scope:
        share, size = scope[_RESERVED]
        share.give_back(max(0, size - keep))
        scope[_RESERVED] = share, min(size, keep)
