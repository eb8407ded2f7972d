"""An HTTP client that costs little, since it shares the machine with what it measures."""

import asyncio
import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

import orjson


@dataclass(frozen=True)
class Call:
    """A POST to a local server. `body` makes the JSON anew for each request."""

    port: int
    path: str
    body: Callable[[], Any]
    token: str = ""


class Connection:
    def __init__(self, call: Call, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._call, self._reader, self._writer = call, reader, writer

    @classmethod
    async def open(cls, call: Call) -> "Connection":
        return cls(call, *await asyncio.open_connection("127.0.0.1", call.port, limit=2**24))

    async def send(self) -> bytes:
        status, answer = await self.exchange()
        self.check(status, answer)
        return answer

    def check(self, status: int, answer: bytes) -> None:
        if status // 100 != 2 or b'"errors":' in answer:
            raise SystemExit(f"Port {self._call.port} answered {status}: {answer[:400]!r}")

    async def exchange(self) -> tuple[int, bytes]:
        call, body = self._call, orjson.dumps(self._call.body())
        token = f"Authorization: Bearer {call.token}\r\n" if call.token else ""
        head = f"POST {call.path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n{token}"
        self._writer.write(f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body)
        headers = (await self._reader.readuntil(b"\r\n\r\n")).lower()
        if b"content-length:" in headers:
            answer = await self._reader.readexactly(int(headers.split(b"content-length:")[1].split()[0]))
        else:
            answer = b""
            while size := int(await self._reader.readline(), 16):
                answer += (await self._reader.readexactly(size + 2))[:-2]
            await self._reader.readline()
        return int(headers[9:12]), answer

    def close(self) -> None:
        self._writer.close()


async def answer_of(call: Call) -> Any:
    connection = await Connection.open(call)
    try:
        return orjson.loads(await connection.send())
    finally:
        connection.close()


async def latencies(calls: Sequence[Call], seconds: float) -> list[tuple[float, float]]:
    """Each call's median and 99th percentile in milliseconds. They take turns, so noise hits all alike."""
    connections = [await Connection.open(call) for call in calls]
    times: list[list[float]] = [[] for _ in calls]
    random = Random(0)
    # Long enough for PostgreSQL to settle on its plans, and for V8 to compile.
    for warming, least, duration in ((True, 7, seconds / 3), (False, 20, seconds)):
        end, done = time.perf_counter() + duration, 0
        while done < least or time.perf_counter() < end:
            done += 1
            # In a new order each time, since whoever follows another finds the processor's caches cold.
            for connection, taken in random.sample(list(zip(connections, times, strict=True)), len(calls)):
                start = time.perf_counter()
                await connection.send()
                if not warming:
                    taken.append((time.perf_counter() - start) * 1000)
    for connection in connections:
        connection.close()
    return [(statistics.median(taken), sorted(taken)[int(len(taken) * 0.99)]) for taken in times]


async def throughput(call: Call, seconds: float, clients: int = 32) -> float:
    """Return how many answers a second the clients get together."""
    connections = [await Connection.open(call) for _ in range(clients)]
    start = time.perf_counter()

    async def keep_asking(connection: Connection) -> int:
        answers = 0
        while time.perf_counter() < start + seconds:
            await connection.send()
            answers += 1
        connection.close()
        return answers

    return sum(await asyncio.gather(*map(keep_asking, connections))) / (time.perf_counter() - start)
