"""Child processes for work whose time and memory a caller's input decides, such as analysing SQL.

A thread would share the interpreter and the memory of the server, and could not be stopped. A command has nobody
else to serve, and starts them only to replay SQL.
"""

import asyncio
import io
import logging
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from logging.handlers import QueueHandler
from typing import Any, TypeVar

import psutil

T = TypeVar("T")

_WATCH_SECONDS = 0.02
# Python seldom returns memory, so a process that has grown this large is not used again.
_RETIRE_BYTES = 2**28
# Beside a busy worker a child gets a quarter of a core. With less, heavy reading makes imports time out.
_NICENESS = 5
_LOWERED = "_HEADWATER_PRIORITY_LOWERED"
_LARGE_PICKLE_BYTES = 2**18

_pools: list["ProcessPool"] = []
_servers = 0


class TooMuchMemoryError(Exception):
    """The work passed its limit, and its process was ended."""


@contextmanager
def isolating() -> Iterator[None]:
    """Let pools use child processes while a server runs. The processes end with the server."""
    global _servers
    _servers += 1
    try:
        yield
    finally:
        _servers -= 1
        for pool in _pools:
            pool.end_idle()


def is_isolating() -> bool:
    return _servers > 0


async def in_thread_if(large: bool, call: Callable[[], T]) -> T:
    """Run `call` in a thread if its input is `large` and would hold up the event loop, and directly otherwise."""
    return await asyncio.to_thread(call) if large else call()


@dataclass(frozen=True, slots=True)
class Packed:
    """A pickled value. A process can pass it on without building its objects."""

    data: bytes

    @classmethod
    def of(cls, value: object) -> "Packed":
        return cls(pickle.dumps(value, pickle.HIGHEST_PROTOCOL))

    async def unpack(self) -> Any:
        if len(self.data) < _LARGE_PICKLE_BYTES:
            return pickle.loads(self.data)
        return await asyncio.to_thread(pickle.load, _Frames(self.data))


class _Frames(io.BytesIO):
    """Makes pickle call Python code for each frame that it reads, which lets other threads run."""

    def read(self, size: int | None = -1) -> bytes:
        return super().read(size)


@dataclass
class _Job:
    process: subprocess.Popen[bytes] | None = None
    unwanted: bool = False


class ProcessPool:
    """Runs calls in up to `size` child processes, which start as they are needed.

    Each kind of work has its own pool, so that none waits for another. The processes of a `resident` pool keep
    something between calls: they stay however large they grow, and commands use them too.
    """

    def __init__(self, size: int, *, resident: bool = False) -> None:
        self._resident = resident
        self._threads = ThreadPoolExecutor(size, "isolation")
        self._idle: queue.SimpleQueue[subprocess.Popen[bytes]] = queue.SimpleQueue()
        _pools.append(self)

    async def run(self, call: Callable[[], T], memory: int | None = None) -> T:
        """Run `call` in a child process, or in a thread outside a server.

        `call` and its result must be picklable. Cancelling ends the process. So does passing `memory` bytes, which
        raises TooMuchMemoryError.
        """
        if not (is_isolating() or self._resident):
            return await asyncio.to_thread(call)
        job = _Job()
        done = asyncio.get_running_loop().run_in_executor(self._threads, self._exchange, job, call)
        try:
            while not (await asyncio.wait([done], timeout=_WATCH_SECONDS))[0]:
                if memory is not None and _resident_bytes(job.process) > memory:
                    raise TooMuchMemoryError
        except BaseException:
            job.unwanted = True
            done.cancel()
            if process := job.process:
                process.kill()
            raise
        result: T = done.result()
        return result

    def end_idle(self) -> None:
        with suppress(queue.Empty):
            while True:
                _end(self._idle.get_nowait())

    def _exchange(self, job: _Job, call: Callable[[], Any]) -> Any:
        process = job.process = self._take()
        assert process.stdin and process.stdout
        reusable = False
        try:
            if job.unwanted:
                return None
            pickle.dump(call, process.stdin, pickle.HIGHEST_PROTOCOL)
            process.stdin.flush()
            # It reads a frame at a time, and other threads run in between.
            failed, result, records = pickle.load(process.stdout)
            job.process = None
            reusable = not job.unwanted and (
                self._resident or (is_isolating() and _resident_bytes(process) < _RETIRE_BYTES)
            )
        except (EOFError, OSError, pickle.UnpicklingError) as error:
            raise RuntimeError("A child process ended before it had answered.") from error
        finally:
            if reusable:
                self._idle.put(process)
            else:
                _end(process)
        for record in records:
            logging.getLogger(record.name).handle(record)
        if failed:
            raise result
        return result

    def _take(self) -> subprocess.Popen[bytes]:
        with suppress(queue.Empty):
            while (process := self._idle.get_nowait()).poll() is not None:
                _end(process)
            return process
        return start_python(__name__, stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def start_python(module: str, *, stdin: Any, stdout: Any = None) -> subprocess.Popen[bytes]:
    """Start a child process that calls the module's `serve`, and finds the same packages as this one."""
    command = [sys.executable, "-P", "-c", f"import {module} as child; child.serve()"]
    env = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    return subprocess.Popen(command, stdin=stdin, stdout=stdout, env=env)


def become_child() -> None:
    """Lower this process's priority, and leave Ctrl-C and SIGTERM to the worker that started it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    # A child's own children inherit its priority, and do not lower it again.
    if sys.platform != "win32" and _LOWERED not in os.environ:
        os.nice(_NICENESS)
        os.environ[_LOWERED] = "1"


def _resident_bytes(process: subprocess.Popen[bytes] | None) -> int:
    with suppress(psutil.Error):
        return psutil.Process(process.pid).memory_info().rss if process else 0
    return 0


def _end(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    with suppress(OSError), process:
        pass


def serve() -> None:
    """Run the calls that the parent sends, as a pool's child process, until the server ends."""
    become_child()
    threading.Thread(target=_end_with_parent, args=(os.getppid(),), daemon=True).start()
    requests, answers = sys.stdin.buffer, sys.stdout.buffer
    sys.stdout = sys.stderr
    logged: queue.SimpleQueue[logging.LogRecord] = queue.SimpleQueue()
    logging.basicConfig(handlers=[QueueHandler(logged)], format="%(message)s")
    with suppress(EOFError, BrokenPipeError):
        while True:
            answers.write(_answer(pickle.load(requests), logged))
            answers.flush()


def _answer(call: Callable[[], Any], logged: queue.SimpleQueue[logging.LogRecord]) -> bytes:
    """Run a call, and pickle its outcome and log records.

    It returns bytes so that the result's objects are freed here before the server builds its copy.
    """
    try:
        failed, result = False, call()
    except Exception as error:
        error.add_note(traceback.format_exc())
        failed, result = True, error
    records = [logged.get() for _ in range(logged.qsize())]
    return pickle.dumps((failed, result, records), pickle.HIGHEST_PROTOCOL)


def _end_with_parent(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(1)
    os._exit(1)
