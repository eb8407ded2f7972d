"""The system user that the server runs as. PostgreSQL refuses root, so root lends its folders to another."""

import os
import stat
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from headwater.model.errors import UnavailableError

if sys.platform != "win32":
    import pwd

_NAMES = ("postgres", "nobody", "daemon")
_DESCRIPTORS = Path("/proc/self/fd")


def is_root() -> bool:
    return sys.platform != "win32" and os.geteuid() == 0


@dataclass(frozen=True)
class SystemUser:
    """The operating system's user that runs the server. Without ids, it is the calling user."""

    uid: int | None = None
    gid: int | None = None

    def can_reach(self, path: Path) -> bool:
        """Whether this user may enter this folder, or run this program."""
        if self.uid is None:
            return True
        path = path.resolve()
        return all(self._may_execute(step.stat()) for step in (path, *path.parents))

    def _may_execute(self, status: os.stat_result) -> bool:
        if status.st_uid == self.uid:
            return bool(status.st_mode & stat.S_IXUSR)
        return bool(status.st_mode & (stat.S_IXGRP if status.st_gid == self.gid else stat.S_IXOTH))

    def take(self, folder: Path) -> None:
        """Make one of the server's own folders private to this user."""
        if self.uid is not None and self.gid is not None and folder.stat().st_uid != self.uid:
            # Root's copy of a home belongs to root. The top comes last, so an interrupted pass is repeated.
            for path in (*folder.rglob("*"), folder.resolve()):
                os.chown(path, self.uid, self.gid, follow_symlinks=False)
        folder.chmod(0o700)

    @contextmanager
    def way_into(self, folder: Path) -> Iterator[tuple[Path, tuple[int, ...]]]:
        """Yield a path by which this user's processes reach `folder`, and the descriptors that they need for it.

        A path through an inherited descriptor skips the folders above, so a home under a closed /root
        works while /root stays closed.
        """
        if self.can_reach(folder):
            yield folder, ()
            return
        if not _DESCRIPTORS.is_dir():
            raise UnavailableError(
                f"PostgreSQL cannot run as root, and no other user can reach {folder}. Run Headwater as an "
                "ordinary user, or set HEADWATER_HOME to a folder of mode 711 such as /var/lib/headwater."
            )
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            yield _DESCRIPTORS / str(descriptor), (descriptor,)
        finally:
            os.close(descriptor)

    def spawn(
        self, command: Sequence[str | Path], log: BinaryIO, descriptors: Sequence[int]
    ) -> subprocess.Popen[bytes]:
        """Start a detached process as this user, which inherits `descriptors` and writes to `log`."""
        # The caller's PGDATA, PGPORT and locale must not steer the server, and its secrets are not needed.
        kept = ("PATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "SYSTEMROOT", "COMSPEC", "TEMP")
        return subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            env={name: os.environ[name] for name in kept if name in os.environ} | {"LC_ALL": "C"},
            pass_fds=descriptors,
            user=self.uid,
            group=self.gid,
            extra_groups=None if self.uid is None else [],
            **detached(),
        )


def detached() -> dict[str, Any]:
    """`Popen` arguments for a process that the terminal's Ctrl-C misses and that pins no folder."""
    if sys.platform == "win32":
        return {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW}
    return {"start_new_session": True, "cwd": "/"}


def choose_system_user(data: Path) -> SystemUser:
    """Choose who runs the server: the calling user, unless that is root.

    For root it is whoever owns the data folder already, else the first usual unprivileged user.
    """
    if not is_root():
        return SystemUser()
    entries = []
    with suppress(FileNotFoundError, KeyError):
        entries.append(pwd.getpwuid(data.stat().st_uid))
    for name in _NAMES:
        with suppress(KeyError):
            entries.append(pwd.getpwnam(name))
    for entry in entries:
        if entry.pw_uid != 0:
            return SystemUser(entry.pw_uid, entry.pw_gid)
    raise UnavailableError(
        f"PostgreSQL cannot run as root, and this machine has none of the users {', '.join(_NAMES)}. "
        "Run Headwater as an ordinary user, or set HEADWATER_DATABASE_URL."
    )
