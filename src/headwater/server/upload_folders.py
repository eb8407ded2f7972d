"""The temporary folders that hold commands' files. One that a killed server has left is removed by the next."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from shutil import rmtree
from tempfile import gettempdir, mkdtemp

from filelock import FileLock

_PREFIX = "headwater-upload-"
# A folder is made a moment before its lock is taken.
_NEW_SECONDS = 1


def _lock(folder: Path) -> FileLock:
    return FileLock(folder / "lock", timeout=0, thread_local=False)


@contextmanager
def upload_folder() -> Iterator[Path]:
    """Yield a new folder that only this user can read, and remove it afterwards."""
    folder = Path(mkdtemp(prefix=_PREFIX))
    try:
        with _lock(folder):
            yield folder
    finally:
        rmtree(folder, ignore_errors=True)


def remove_abandoned_uploads() -> None:
    for folder in Path(gettempdir()).glob(f"{_PREFIX}*"):
        # It may be in use, be another user's, or go meanwhile.
        with suppress(OSError):
            if not folder.is_symlink() and folder.stat().st_mtime < time.time() - _NEW_SECONDS:
                with _lock(folder):
                    rmtree(folder)
