"""Tracking the processes that use the embedded server, so that the last one to leave stops it.

Each user locks a file of its own, which the system frees however the user ends.
"""

import os
import secrets
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from headwater.model.errors import UnavailableError
from headwater.store.embedded.address import address_of
from headwater.store.embedded.cluster import remove_drafts
from headwater.store.embedded.layout import Layout
from headwater.store.embedded.postmaster import PATIENCE_SECONDS, Postmaster
from headwater.store.embedded.system_user import detached

# A bare interpreter that loads nothing until its input closes, which means that the user has died.
_WATCHER = (
    "import sys; sys.stdin.buffer.read(); import site; site.main(); sys.path[:0] = sys.argv[3:]; "
    f"from {__name__} import leave_for_dead_user; leave_for_dead_user(*sys.argv[1:3])"
)

# A garbage-collected lock frees itself, and the server would stop under a user that kept only the URL.
_present: set["User"] = set()


@contextmanager
def control(layout: Layout) -> Iterator[None]:
    """Hold the lock for joining, leaving, starting and stopping, so that these happen one at a time."""
    lock = _lock(layout.folder / "control.lock")
    try:
        lock.acquire(timeout=2 * PATIENCE_SECONDS, poll_interval=0.01)
    except Timeout:
        raise UnavailableError(
            f"Another Headwater command has been starting or stopping the database in {layout.folder} "
            "for too long. If it is suspended, resume or end it."
        ) from None
    try:
        yield
    finally:
        lock.release()


class User:
    """One use of the server, with a watcher process that cleans up if its user dies. Make it under the control lock."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._postmaster = Postmaster(layout, address_of(layout))
        self._pid = os.getpid()
        self._lock = _lock(layout.users / f"{self._pid}-{secrets.token_hex(4)}")
        self._lock.acquire()
        arguments = [str(layout.home), self._lock.lock_file, *(str(Path(p).absolute()) for p in sys.path)]
        self._watcher: subprocess.Popen[bytes] | None = None
        # A process that dropped its privileges may be unable to run its own interpreter. Should it then
        # die, the next user stops the server.
        with layout.open_log() as log, suppress(PermissionError):
            self._watcher = subprocess.Popen(
                [sys.executable, "-I", "-S", "-c", _WATCHER, *arguments],
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                **detached(),
            )
        _present.add(self)

    def leave(self) -> None:
        """End this use, and stop the server if it was the last."""
        if os.getpid() != self._pid:
            # A forked child would free its parent's lock.
            return
        try:
            self._lock.release()
            if self._layout.users.is_dir():
                _stop_if_unused(self._layout)
            else:
                # The home was deleted under the server.
                self._postmaster.stop()
            if self._watcher:
                self._watcher.kill()
                self._watcher.wait()
        finally:
            # After a failure or Ctrl-C above, this has the watcher finish the work.
            if self._watcher and self._watcher.stdin:
                self._watcher.stdin.close()
            _present.discard(self)


def leave_for_dead_user(home: str, lock_file: str) -> None:
    """Stop the server if nobody else uses it. The watcher calls this for a user that ended without leaving."""
    layout = Layout(Path(home))
    if layout.users.is_dir():
        # A dying process may close the pipe a moment before it frees the lock.
        with _lock(Path(lock_file)):
            pass
        _stop_if_unused(layout)


def _stop_if_unused(layout: Layout) -> None:
    with control(layout):
        present = [path for path in layout.users.iterdir() if not _remove_if_free(path)]
        if not present:
            Postmaster(layout, address_of(layout)).stop()
            remove_drafts(layout)


def _remove_if_free(path: Path) -> bool:
    try:
        with _lock(path).acquire(blocking=False):
            pass
    except Timeout:
        return False
    with suppress(OSError):
        path.unlink()
    return True


def _lock(path: Path) -> FileLock:
    return FileLock(path, mode=0o600, thread_local=False)
