"""Counting the memory that a connection's results take, so that a read can be ended before it has too much."""

import asyncio
import sys
from math import inf
from typing import Any

# Counting objects takes time, so it begins once a request has read this much.
_COUNT_OBJECTS_FROM = 2**22
_OBJECT_BYTES = 64


class Meter(asyncio.Protocol):
    """Counts the bytes that pass from a connection's socket to asyncpg, which would hold a result of any size."""

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport = transport
        self._driver: Any = transport.get_protocol()
        self.used, self.limit = 0, inf
        """Both are in bytes. Data that arrives once `used` is past `limit` closes the connection."""

    def data_received(self, data: bytes) -> None:
        if self.limit == inf:
            self._driver.data_received(data)
            return
        self.used += len(data)
        if self.used > self.limit:
            self._transport.abort()
        elif self.used < _COUNT_OBJECTS_FROM:
            self._driver.data_received(data)
        else:
            # A short value takes many times more as an object than on the wire.
            before = sys.getallocatedblocks()
            self._driver.data_received(data)
            self.used += _OBJECT_BYTES * max(0, sys.getallocatedblocks() - before)

    def connection_lost(self, exc: Exception | None) -> None:
        self._driver.connection_lost(exc)

    def pause_writing(self) -> None:
        self._driver.pause_writing()

    def resume_writing(self) -> None:
        self._driver.resume_writing()


def install_meter(connection: Any) -> None:
    connection._transport.set_protocol(Meter(connection._transport))


def meter_of(connection: Any) -> Meter:
    meter: Meter = connection._transport.get_protocol()
    return meter
