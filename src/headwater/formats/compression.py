"""Reading a file that may be compressed with gzip."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import BinaryIO, cast

from headwater.model.errors import DataError


@contextmanager
def unpacked(file: BinaryIO, name: str) -> Iterator[BinaryIO]:
    """Give a seekable file's content from its start. That is the file itself, unless it is compressed."""
    file.seek(0)
    is_packed = file.read(2) == b"\x1f\x8b"
    file.seek(0)
    try:
        with gzip.GzipFile(fileobj=file, mode="rb") if is_packed else nullcontext(file) as content:
            yield cast(BinaryIO, content)
    except (gzip.BadGzipFile, zlib.error, EOFError):
        raise DataError(f"{name} is damaged or cut short. Copy or compress it again.") from None
