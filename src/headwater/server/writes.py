"""Where a server's writes run: in a child process, so that their work never holds up the event loop of the reads.

The worker authenticates a request and reads its body. It then hands the write process a job: a picklable function
that takes a Writer. `server/write_process.py` is the other end.
"""

import asyncio
import logging
import socket
import struct
import subprocess
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from contextvars import ContextVar
from functools import partial
from itertools import count
from typing import Any, NamedTuple, Protocol, TypeAlias, TypeVar

from headwater.isolation import Packed, start_python
from headwater.model.access.viewers import Viewer
from headwater.model.errors import UnavailableError
from headwater.server.logs import request_id
from headwater.settings import Settings
from headwater.store.db.database import Database
from headwater.writing.writer import Writer

T = TypeVar("T")
Job: TypeAlias = Callable[[Writer], Awaitable[T]]
OnMessage: TypeAlias = Callable[[bytes], None]

interim_messages: ContextVar[OnMessage] = ContextVar("interim messages")
"""What a running job calls, from any thread, to tell its caller something before it ends."""

# Before each message to the write process: the job's number and the message's length. Length 0 cancels the job.
REQUEST = struct.Struct("!QQ")
# Before each answer: the same, the statements run since the last answer, and until when the disk counts as full.
# An interim message has the job's number with `INTERIM` added.
INTERIM = 2**63
ANSWER = struct.Struct("!QQQd")
# How long the write process has to record its interrupted syncs before it is killed.
_CLOSING_SECONDS = 10

_log = logging.getLogger("headwater")


class WriteRequest(NamedTuple):
    """A job, with what the write process needs to run it as its caller."""

    job: Job[Any]
    viewer: Viewer
    deadline: float | None
    request_id: str | None
    has_listener: bool = False


class Writes(Protocol):
    """Where a server runs its writes: in the worker itself, or in a child process."""

    async def run(self, writer: Writer, job: Job[T], on_message: OnMessage | None = None) -> T:
        """Run a job as the writer, and return its result. Cancelling the call cancels the job.

        `on_message` gets the job's `interim_messages`.
        """


async def run_telling(writer: Writer, job: Job[T], on_message: OnMessage) -> T:
    """Run a job here, and pass its interim messages on in this thread, all of them before its result."""
    before = interim_messages.set(partial(_soon, asyncio.get_running_loop(), on_message))
    try:
        return await job(writer)
    finally:
        interim_messages.reset(before)
        await asyncio.sleep(0)


def _soon(loop: asyncio.AbstractEventLoop, on_message: OnMessage, message: bytes) -> None:
    loop.call_soon_threadsafe(on_message, message)


class LocalWrites:
    """Runs each job in the worker itself."""

    async def run(self, writer: Writer, job: Job[T], on_message: OnMessage | None = None) -> T:
        return await (run_telling(writer, job, on_message) if on_message else job(writer))


class WriteProcess:
    """Runs jobs side by side in one child process. If that dies, the next job starts another."""

    def __init__(self, database: Database, settings: Settings) -> None:
        self._database, self._settings = database, settings
        self._numbers = count(1)
        self._waiting: dict[int, asyncio.Future[bytes]] = {}
        self._listeners: dict[int, OnMessage | None] = {}
        self._starting = asyncio.Lock()
        self._channel: asyncio.StreamWriter | None = None
        self._listening: set[asyncio.Task[None]] = set()

    async def run(self, writer: Writer, job: Job[T], on_message: OnMessage | None = None) -> T:
        request = Packed.of(
            WriteRequest(job, writer.viewer, writer.deadline, request_id.get(), bool(on_message))
        )
        channel, number = await self.start(), next(self._numbers)
        answer = self._waiting[number] = asyncio.get_running_loop().create_future()
        self._listeners[INTERIM + number] = on_message
        channel.writelines([REQUEST.pack(number, len(request.data)), request.data])
        try:
            failed, outcome = await Packed(await answer).unpack()
        finally:
            del self._listeners[INTERIM + number]
            if self._waiting.pop(number, None) and not channel.is_closing():
                channel.write(REQUEST.pack(number, 0))
        if failed:
            raise outcome
        result: T = outcome
        return result

    async def start(self) -> asyncio.StreamWriter:
        """Start the process unless it runs, and return the channel to it.

        It does not wait for the process to load: jobs wait in the channel until then.
        """
        async with self._starting:
            if self._channel is None:
                ours, theirs = socket.socketpair()
                with theirs:
                    process = start_python("headwater.server.write_process", stdin=theirs)
                answers, self._channel = await asyncio.open_connection(sock=ours, limit=2**20)
                setup = Packed.of((self._settings, self._database.url)).data
                self._channel.writelines([REQUEST.pack(0, len(setup)), setup])
                self._listening.add(
                    task := asyncio.create_task(self._listen(process, answers, self._channel))
                )
                task.add_done_callback(self._listening.discard)
            return self._channel

    async def close(self) -> None:
        if channel := self._channel:
            self._channel = None
            channel.close()
        await asyncio.gather(*self._listening)

    async def _listen(
        self, process: subprocess.Popen[bytes], answers: asyncio.StreamReader, channel: asyncio.StreamWriter
    ) -> None:
        with suppress(EOFError, OSError):
            while True:
                number, length, statements, full_until = ANSWER.unpack(await answers.readexactly(ANSWER.size))
                data = await answers.readexactly(length)
                self._database.statements += statements
                self._database.disk_full_until = max(self._database.disk_full_until, full_until)
                if on_message := self._listeners.get(number):
                    on_message(data)
                elif (answer := self._waiting.pop(number, None)) and not answer.done():
                    answer.set_result(data)
        if self._channel is channel:
            _log.error("The write process has ended unexpectedly. The next write starts another.")
            self._channel = None
            channel.close()
        while self._waiting:
            if not (answer := self._waiting.popitem()[1]).done():
                answer.set_exception(_outcome_unknown())
        await asyncio.to_thread(_wait_or_kill, process)


def _outcome_unknown() -> UnavailableError:
    return UnavailableError(
        "The server's write process ended before it had answered, so the change may or may not have been made. "
        "Check, and send it again if it is missing."
    )


def _wait_or_kill(process: subprocess.Popen[bytes]) -> None:
    with suppress(subprocess.TimeoutExpired):
        process.wait(_CLOSING_SECONDS)
    process.kill()
    process.wait()


@asynccontextmanager
async def open_writes(database: Database, settings: Settings, *, apart: bool) -> AsyncIterator[Writes]:
    """Yield the `Writes` of a server: a child process if `apart`, else the worker itself."""
    if not apart:
        yield LocalWrites()
        return
    process = WriteProcess(database, settings)
    try:
        await process.start()
        yield process
    finally:
        await process.close()
