"""The files and rows that go with a call. They pass through temporary files, so that their size costs no memory.

A request's body is a series of parts, each after its length. The first is the arguments as JSON, and names the
others by number.
"""

import asyncio
import json
import struct
from collections.abc import AsyncIterable, AsyncIterator, Iterable, Iterator
from contextlib import AsyncExitStack, aclosing
from dataclasses import dataclass, replace
from enum import Enum
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Annotated, Any, TypeAlias, get_args

from headwater.model.errors import DataError, HeadwaterError, LimitError, NotFoundError
from headwater.model.json_values import CellError, excerpt, place_of, to_json_value
from headwater.model.syncs.tables import Batch, Json
from headwater.remote.encoding import as_line, decode, decode_error, encode, encode_error
from headwater.sources.spooling import rereadable

LENGTH = struct.Struct("!Q")
_CHUNK_BYTES = 2**20


class Upload(Enum):
    """Marks a parameter whose value is sent as parts of its own."""

    FILES = "files"
    RECORDS = "records"
    BATCHES = "batches"


Files: TypeAlias = Annotated[list[Path], Upload.FILES]
"""Files of the caller's machine. A server gets copies, and never opens a path that a client names."""
Records: TypeAlias = Annotated[Iterable[Json], Upload.RECORDS]
Batches: TypeAlias = Annotated[AsyncIterable[Batch], Upload.BATCHES]


def upload_in(annotation: Any) -> Upload | None:
    return next((mark for mark in get_args(annotation) if isinstance(mark, Upload)), None)


class Parts:
    """The client's side: the files of one request."""

    def __init__(self, stack: AsyncExitStack) -> None:
        self._stack = stack
        self._sizes: list[tuple[Path, int]] = []

    @property
    def size(self) -> int:
        return sum(LENGTH.size + size for _, size in self._sizes)

    async def add(self, kind: Upload, value: Any) -> Json:
        """Take an argument, and return what stands for it in the JSON."""
        if kind is Upload.FILES:
            return [(await self._add_file(path), path.as_posix()) for path in value]
        path = Path(self._stack.enter_context(TemporaryDirectory()), "rows")
        aborting = _AbortingError if kind is Upload.RECORDS else HeadwaterError
        with path.open("wb") as file:
            try:
                if kind is Upload.RECORDS:
                    file.writelines(_record_line(number, record) for number, record in enumerate(value, 1))
                else:
                    async with aclosing(value):
                        async for batch in value:
                            file.write(as_line([encode(replace(batch, lines=list(batch.lines)), Batch)]))
            except aborting as error:
                # The server raises it after the rows, so that the sync is recorded as aborted.
                file.write(as_line(encode_error(error)))
        return await self._add_file(path)

    async def _add_file(self, path: Path) -> int:
        if not path.exists() or path.is_dir():
            raise NotFoundError(f"There is no file {path}. Check its path.")
        copy = await self._stack.enter_async_context(rereadable(path))
        self._sizes.append((copy, copy.stat().st_size))
        return len(self._sizes)

    async def chunks(self) -> AsyncIterator[bytes]:
        """Each file as long as it was when it was added, since a log may grow meanwhile."""
        for path, left in self._sizes:
            yield LENGTH.pack(left)
            try:
                with path.open("rb") as file:
                    while left and (chunk := await asyncio.to_thread(file.read, min(left, _CHUNK_BYTES))):
                        left -= len(chunk)
                        yield chunk
            except OSError as error:
                raise DataError(f"Cannot read {path.name}: {error.strerror}. Check its path.") from None
            if left:
                raise DataError(f"{path.name} got shorter while it was sent. Try again once it is written.")


class _AbortingError(DataError):
    """A fault in a record that a sync would have met itself."""


def _record_line(number: int, record: Json) -> bytes:
    if not isinstance(record, dict):
        # The server says what is wrong with it.
        return as_line([excerpt(record)])
    cells = {}
    for name, cell in record.items():
        try:
            if str(name) in cells:
                raise CellError("has the name of another. Rename one.")
            cells[str(name)] = to_json_value(cell)
        except CellError as error:
            message = str(error.at(place_of("record", number, str(name))))
            raise _AbortingError(message, cell=error.cell) from None
    return as_line([cells])


class Received:
    """The server's side: the folder in which each part is a file named by its number."""

    def __init__(self, folder: Path | None, longest_record: int) -> None:
        self.folder, self._longest_record = folder, longest_record
        self.origins: dict[int, str] = {}
        """For each file's number, the folder in which the caller named it, for messages."""

    def argument(self, kind: Upload, sent: Json) -> Any:
        if kind is Upload.FILES:
            return [self._file(*named) for named in decode(sent, list[tuple[int, str]], "files")]
        part = self._part(decode(sent, int, "rows"))
        return _Lines(part, self._longest_record if kind is Upload.RECORDS else -1)

    def _part(self, number: int) -> Path:
        if not (self.folder and (part := self.folder / str(number)).is_file()):
            raise HeadwaterError(f"The request has no part {number}. Send it with Headwater's own client.")
        return part

    def _file(self, number: int, shown: str) -> Path:
        """Give a part the file's own name, whose ending tells its format."""
        name, part = PurePosixPath(shown).name, self._part(number)
        folder = part.with_suffix(".file")
        try:
            folder.mkdir()
            copy = part.rename(folder / name)
        except (OSError, ValueError):
            raise HeadwaterError(f"The server cannot keep a file named {name[:200]!r}. Rename it.") from None
        self.origins[number] = shown.removesuffix(name)
        return copy


@dataclass(frozen=True, slots=True)
class _Lines:
    """Records or batches, read from their file as often as they are asked for."""

    path: Path
    longest: int

    def __iter__(self) -> Iterator[Json]:
        with self.path.open("rb") as file:
            while line := file.readline(self.longest):
                if len(line) == self.longest:
                    raise LimitError(
                        f"A record is past the limit of {self.longest:,} bytes. "
                        "Shorten it, or raise HEADWATER_MAX_BODY_BYTES."
                    )
                try:
                    sent = json.loads(line)
                    found = decode_error(sent) if isinstance(sent, dict) else sent[0]
                except (ValueError, RecursionError, LookupError, TypeError):
                    raise DataError("A record is not JSON, or nests too deeply. Give plain values.") from None
                if isinstance(found, HeadwaterError):
                    raise found
                yield found

    async def __aiter__(self) -> AsyncIterator[Batch]:
        batches = (decode(sent, Batch, "rows") for sent in self)
        while batch := await asyncio.to_thread(next, batches, None):
            yield batch
