"""The child process in which a worker's writes run. `server/writes.py` starts it, and sends it jobs.

Its standard input is a socket to the worker. It ends when that closes, also if the worker is killed.
"""

import asyncio
import socket
import traceback
from contextlib import suppress
from functools import partial

import uvloop

from headwater.isolation import Packed, become_child, isolating
from headwater.model.errors import HeadwaterError
from headwater.server.interpreter import prepare_interpreter
from headwater.server.logs import log_as_json, request_id
from headwater.server.writes import ANSWER, INTERIM, REQUEST, WriteRequest, run_telling
from headwater.settings import Settings
from headwater.store.db.database import Database, open_for_writes
from headwater.writing.syncs.background import interrupt_syncs
from headwater.writing.writer import Writer


def serve() -> None:
    """Run the worker's jobs, as its write process, until the worker closes the socket."""
    become_child()
    uvloop.run(_serve(socket.socket(fileno=0)))


async def _serve(worker: socket.socket) -> None:
    requests, channel = await asyncio.open_connection(sock=worker, limit=2**20)

    async def receive() -> tuple[int, Packed]:
        number, length = REQUEST.unpack(await requests.readexactly(REQUEST.size))
        return number, Packed(await requests.readexactly(length))

    with suppress(EOFError, ConnectionError), isolating():
        settings, url = await (await receive())[1].unpack()
        log_as_json(settings.log_level)
        prepare_interpreter()
        async with open_for_writes(settings, url) as database:
            jobs = _Jobs(database, settings, channel)
            with suppress(EOFError, ConnectionError):
                while True:
                    jobs.take(*await receive())
            await jobs.interrupt()


class _Jobs:
    def __init__(self, database: Database, settings: Settings, channel: asyncio.StreamWriter) -> None:
        self._database, self._settings, self._channel = database, settings, channel
        self._running: dict[int, asyncio.Task[None]] = {}
        self._statements_reported = 0

    def take(self, number: int, request: Packed) -> None:
        """Start a job, or cancel the one with this number if the request is empty."""
        if request.data:
            self._running[number] = asyncio.create_task(self._answer(number, request))
            self._running[number].add_done_callback(partial(self._running.pop, number))
        elif task := self._running.get(number):
            task.cancel()

    async def interrupt(self) -> None:
        for task in self._running.values():
            if not task.cancelling():
                task.cancel()
        await asyncio.gather(*self._running.values(), interrupt_syncs(self._database), return_exceptions=True)

    async def _answer(self, number: int, packed: Packed) -> None:
        try:
            request: WriteRequest = await packed.unpack()
            request_id.set(request.request_id)
            writer = Writer(self._database, request.viewer, self._settings, request.deadline)
            if request.has_listener:
                result = await run_telling(writer, request.job, partial(self._send, INTERIM + number))
            else:
                result = await request.job(writer)
            answer = Packed.of((False, result))
        except HeadwaterError as error:
            answer = Packed.of((True, error))
        except Exception:
            # The worker logs it. Not every exception can be pickled.
            answer = Packed.of((True, RuntimeError(f"In the write process:\n{traceback.format_exc()}")))
        self._send(number, answer.data)

    def _send(self, number: int, data: bytes) -> None:
        statements = self._database.statements - self._statements_reported
        self._statements_reported += statements
        if not self._channel.is_closing():
            head = ANSWER.pack(number, len(data), statements, self._database.disk_full_until)
            self._channel.writelines([head, data])
