"""Reading rows and SQL scripts from files."""

import asyncio
import hashlib
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import contextmanager
from io import BufferedReader
from pathlib import Path
from shutil import copyfileobj
from tempfile import TemporaryFile
from typing import BinaryIO, cast

from headwater.formats.tables import read_table
from headwater.formats.text import NAME_ENCODING, read_text
from headwater.model.errors import DataError, HeadwaterError
from headwater.model.lineage.sql import Script
from headwater.model.syncs.tables import Batch, ReadOptions
from headwater.sources.protocol import RowRequest
from headwater.sources.sql_files import is_sql, path_text, walk, work_tree_of


@contextmanager
def _opened(path: Path) -> Iterator[BinaryIO]:
    try:
        with path.open("rb") as file:
            if file.seekable():
                yield file
                return
            # The readers look ahead to find the encoding, which a pipe does not allow.
            with TemporaryFile() as copy:
                copyfileobj(file, copy)
                copy.seek(0)
                yield copy
    except OSError as error:
        raise DataError(f"Cannot read {path.name}: {error.strerror or error}. Check its path.") from None


async def in_thread(batches: Iterator[Batch]) -> AsyncIterator[Batch]:
    """Yield the batches, producing each in a thread so that parsing does not block the event loop."""
    while batch := await asyncio.to_thread(next, batches, None):
        yield batch


def file_source(request: RowRequest) -> AsyncIterator[Batch]:
    """The row source of datasets that have a `file`."""
    return file_batches(Path(request.spec.file or ""), request.read, request.columns)


async def file_batches(path: Path, options: ReadOptions, expected: Sequence[str]) -> AsyncIterator[Batch]:
    with _opened(path) as file:
        async for batch in in_thread(read_table(file, path.name, options, expected)):
            yield batch


def peek_columns(path: Path, options: ReadOptions, expected: Sequence[str]) -> tuple[str, ...]:
    """Return the columns of a file's first rows. Records further on may add more."""
    with _opened(path) as file:
        return next(read_table(file, path.name, options, expected)).columns


def file_digest(path: Path) -> str:
    with _opened(path) as file:
        return hashlib.file_digest(cast("BufferedReader", file), "sha256").hexdigest()


def origin_of(path: Path) -> str:
    """Return the name that identifies a file from one import to the next.

    In a Git work tree it is the tree's name and the path within, so that every clone agrees.
    """
    resolved = path.resolve()
    root = work_tree_of(resolved)
    return path_text(resolved.relative_to(root.parent) if root else resolved)


def read_scripts(
    path: Path,
    dialect: str | None,
    origin: str | None = None,
    encoding: str | None = None,
    fix: str = NAME_ENCODING,
) -> list[Script]:
    """Read a SQL file, or every .sql file in and below a folder."""
    origin = origin or origin_of(path)
    if not path.is_dir():
        return [Script(origin, read_text(path, encoding, fix), dialect)]
    found = [file for file in walk(path, skip_unreadable=True) if is_sql(file) and (path / file).is_file()]
    if not found:
        raise HeadwaterError(
            f"There is no .sql file in {path}. Name a SQL file, or a folder that holds some."
        )
    return [
        Script(f"{origin}/{path_text(file)}", read_text(path / file, encoding, fix), dialect)
        for file in found
    ]
