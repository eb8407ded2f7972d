"""Detecting that the database's disk is full."""

import shutil
from contextlib import suppress
from pathlib import Path

from headwater.model.errors import disk_full

# PostgreSQL stops when it cannot add a file of 16 MiB to its log, and then has no room to say why.
_LEAST_FREE_BYTES = 2**25

# It spills about 1 MB to a temporary file beside the data, which needs no privilege and leaves nothing behind.
WRITE_PROBE = "SET LOCAL work_mem = '64kB'; SELECT count(*) FROM generate_series(1, 80000)"


def check_free_space(home: Path) -> None:
    """Raise DiskFullError if the disk of `home` is nearly full. Call it when the embedded server has failed."""
    with suppress(OSError):
        if shutil.disk_usage(home).free < _LEAST_FREE_BYTES:
            raise disk_full(f"the database in {home}")
