"""Counting the bytes that arrive on a connection, so that a read can be ended before it fills memory."""

import asyncio
from math import inf
from typing import Any


class Meter(asyncio.Protocol):
    """Stands between a connection's socket and asyncpg, which would hold a result of any size."""

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport = transport
        self._driver: Any = transport.get_protocol()
        self.room: float = inf
        """The bytes that may still arrive. Below zero, the connection has been closed."""

    def data_received(self, data: bytes) -> None:
        self.room -= len(data)
        if self.room < 0:
            self._transport.abort()
        else:
            self._driver.data_received(data)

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
