"""Starting, recognising and stopping the server's processes. Callers hold the control lock."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from headwater.model.errors import UnavailableError
from headwater.store.embedded.address import Address
from headwater.store.embedded.binaries import Binaries
from headwater.store.embedded.cluster import write_settings
from headwater.store.embedded.layout import Layout, open_private
from headwater.store.embedded.system_user import SystemUser

if sys.platform != "win32":
    import fcntl

# Long enough to replay or write out `max_wal_size` on a slow disk.
PATIENCE_SECONDS = 300
_LEFTOVER_SECONDS = 10

# A server may outlive the object that started it, and stays a zombie until it is polled.
_children: list[subprocess.Popen[bytes]] = []


class Postmaster:
    """Controls PostgreSQL's main process for one data folder."""

    def __init__(self, layout: Layout, address: Address) -> None:
        self._layout = layout
        self._address = address
        self._pid_file = layout.data / "postmaster.pid"
        self._name = layout.cluster_name

    def adopt(self) -> bool:
        """Whether a server is up, after waiting for one that is starting, recovering or stopping."""
        if self._is_ready() and not self._address.exists():
            # Its socket was cleaned away, and only a restart makes another.
            self.stop()
        self._wait(lambda: self._address.answers() or self._process() is None, "answer")
        return self._address.answers()

    def start(self, binaries: Binaries, account: SystemUser, *, durable: bool) -> None:
        layout = self._layout
        with (
            self._sole_server() as lock,
            account.way_into(layout.folder) as (folder, descriptors),
            layout.open_log() as log,
        ):
            # PostgreSQL would take a reused pid in these files for a running server.
            self._pid_file.unlink(missing_ok=True)
            self._address.clear()
            self._address.prepare(account)
            account.take(layout.data)
            write_settings(layout)
            settings = self._address.settings(folder) | {"cluster_name": self._name}
            if not durable:
                settings |= {"fsync": "off", "full_page_writes": "off"}
            command: list[str | Path] = [binaries.program("postgres"), "-D", folder / layout.data.name]
            command += [f"--{name}={value}" for name, value in settings.items()]
            start = log.seek(0, os.SEEK_END)
            child = account.spawn(command, log, (*lock, *descriptors))
        _children.append(child)
        self._wait(lambda: child.poll() is not None or self._is_ready(), "start")
        if child.returncode is not None:
            raise UnavailableError(
                f"PostgreSQL {binaries.major} did not start on {layout.data}. "
                f"Mend the cause below and try again.{layout.log_tail(start)}"
            )

    def stop(self) -> None:
        """Stop the server with a fast shutdown: open transactions roll back, and the next start needs no recovery."""
        if process := self._process():
            with suppress(psutil.NoSuchProcess):
                if sys.platform == "win32":
                    pg_ctl = Path(process.exe()).with_name("pg_ctl.exe")
                    subprocess.run([pg_ctl, "kill", "INT", str(process.pid)], check=False)
                else:
                    process.send_signal(signal.SIGINT)
            self._wait(lambda: _has_ended(process), "stop")
        else:
            self._end_leftovers()
        _reap()
        if not self._address.answers():
            self._address.clear()

    def _pid_lines(self) -> list[bytes]:
        try:
            return self._pid_file.read_bytes().splitlines()
        except (FileNotFoundError, NotADirectoryError):
            return []

    def _process(self) -> psutil.Process | None:
        """The postmaster, known by its command line: the pid alone may be anybody's by now."""
        with suppress(IndexError, ValueError, OverflowError, psutil.Error):
            process = psutil.Process(int(self._pid_lines()[0]))
            if f"--cluster_name={self._name}" in " ".join(process.cmdline()).split():
                return process
        return None

    def _is_ready(self) -> bool:
        return [line.strip() for line in self._pid_lines()[7:8]] == [b"ready"] and self._process() is not None

    def _end_leftovers(self) -> None:
        """End server processes that the pid file does not name: a busy backend outlives its killed postmaster."""
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.name().startswith("postgres"):
                    words = " ".join(process.cmdline()).split()
                    if f"{self._name}:" in words[1:2] or f"--cluster_name={self._name}" in words:
                        process.send_signal(getattr(signal, "SIGQUIT", signal.SIGTERM))

    @contextmanager
    def _sole_server(self) -> Iterator[tuple[int, ...]]:
        """Lock the data, and yield a descriptor for every server process to inherit. The lock ends with the last.

        It keeps a second server off the data even where the first cannot be seen, as from another container.
        """
        if sys.platform == "win32":
            self._end_leftovers()
            yield ()
            return
        descriptor = open_private(self._layout.folder / "server.lock", os.O_RDWR)

        def lock() -> bool:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                self._end_leftovers()
                return False
            return True

        try:
            if not _poll(lock, _LEFTOVER_SECONDS):
                raise UnavailableError(
                    f"A PostgreSQL that cannot be reached from here still uses {self._layout.data}, perhaps "
                    "in another container. Stop it, or set HEADWATER_HOME to another folder."
                )
            _reap()
            yield (descriptor,)
        finally:
            os.close(descriptor)

    def _wait(self, done: Callable[[], bool], verb: str) -> None:
        if not _poll(done, PATIENCE_SECONDS):
            raise UnavailableError(
                f"PostgreSQL did not {verb} within {PATIENCE_SECONDS} s. Try again later, or end the "
                f"process named in {self._pid_file}.{self._layout.log_tail(0)}"
            )


def _poll(done: Callable[[], bool], seconds: float) -> bool:
    began = time.monotonic()
    while not done():
        waited = time.monotonic() - began
        if waited > seconds:
            return False
        time.sleep(min(0.25, 0.003 + waited / 20))
    return True


def _has_ended(process: psutil.Process) -> bool:
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def _reap() -> None:
    for child in list(_children):
        if child.poll() is not None:
            with suppress(ValueError):
                _children.remove(child)
