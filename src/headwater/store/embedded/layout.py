"""Where the embedded server keeps its files inside a home."""

import os
import stat
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from headwater.model.errors import UnavailableError

_LOG_BYTES = 5_000_000


@dataclass(frozen=True)
class Layout:
    """The paths of the embedded server's folders and log."""

    home: Path

    @property
    def folder(self) -> Path:
        return self.home / "postgres"

    @property
    def data(self) -> Path:
        return self.folder / "data"

    @property
    def users(self) -> Path:
        return self.folder / "users"

    @property
    def log(self) -> Path:
        return self.folder / "postgres.log"

    @property
    def cluster_name(self) -> str:
        """The name in the title of each server process. A copied home gets another, and a moved home keeps it."""
        status = self.folder.stat()
        return f"headwater-{status.st_dev:x}-{status.st_ino:x}"

    def create(self) -> None:
        self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.folder.mkdir(mode=0o700, exist_ok=True)
        if sys.platform != "win32":
            owner, me = self.folder.stat().st_uid, os.geteuid()
            if owner != me:
                raise UnavailableError(
                    f"{self.folder} belongs to another user (uid {owner}). Run Headwater as that user, "
                    f"take the folder over with `chown -R {me}`, or set HEADWATER_HOME to another folder."
                )
            # Root's server runs as another user, who must pass through but neither list nor write.
            self.folder.chmod(0o711 if me == 0 else 0o700)
        self.users.mkdir(mode=0o700, exist_ok=True)

    def major(self) -> int | None:
        """The major version that wrote the data folder, or None where there is no data yet."""
        if not self.data.is_dir() or not any(self.data.iterdir()):
            return None
        try:
            return int((self.data / "PG_VERSION").read_bytes())
        except (FileNotFoundError, ValueError):
            raise UnavailableError(
                f"{self.data} is damaged: its PG_VERSION file is missing or holds no version. "
                "Restore the folder from a backup, or move it away to start with an empty database."
            ) from None

    def open_log(self) -> BinaryIO:
        """Open the log for appending. The file is private, because PostgreSQL's errors quote rows."""
        if self.log.exists() and self.log.stat().st_size > _LOG_BYTES:
            self.log.replace(self.log.with_suffix(".log.old"))
        return os.fdopen(open_private(self.log, os.O_WRONLY | os.O_APPEND), "ab")

    def log_tail(self, start: int) -> str:
        """The last lines logged since the byte `start`, worded to end an error message."""
        with self.log.open("rb") as log:
            log.seek(start)
            lines = [line for line in log.read().decode(errors="replace").splitlines() if line.strip()]
        return "\n  ".join([f"\nThe end of {self.log}:", *lines[-8:]]) if lines else ""


def open_private(path: Path, flags: int) -> int:
    """Open a file and return its descriptor. A missing file is created for its owner alone."""
    return os.open(path, flags | os.O_CREAT, stat.S_IRUSR | stat.S_IWUSR)
