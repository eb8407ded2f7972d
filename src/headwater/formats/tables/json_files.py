"""Reading JSON and JSON Lines files, one record at a time."""

import re
from collections.abc import Iterator
from json import JSONDecodeError
from typing import TextIO

from headwater.formats.tables.record_paths import MAX_SEARCH_DEPTH, choose_path, no_array_at, normal_path
from headwater.formats.tables.records import batch_numbered
from headwater.formats.tables.source import MAX_ROW_CHARACTERS, TableFile
from headwater.model.errors import DataError
from headwater.model.json_values import EXACT_JSON, CellError, excerpt
from headwater.model.syncs.tables import Batch, Json

_BLOCK_CHARACTERS = 1 << 18
# A number or an escape cut off by the end of a block fails, or ends, within this distance of it.
_MARGIN = 16
_CONTENT = re.compile(r"[^ \t\n\ufeff]")


class _Cursor:
    """A position in streamed JSON. It steps through brackets, and leaves each value to the json module."""

    def __init__(self, text: TextIO, name: str) -> None:
        self._text, self._name = text, name
        self._buffer = ""
        self._position = self._counted = 0
        self._line = 1

    @property
    def line(self) -> int:
        self._line += self._buffer.count("\n", self._counted, self._position)
        self._counted = self._position
        return self._line

    def peek(self) -> str:
        """Move to the next character that is not white space and return it, or an empty string at the end."""
        while not (found := _CONTENT.search(self._buffer, self._position)):
            self._position = len(self._buffer)
            if not self._read_more():
                return ""
        self._position = found.start()
        return found[0]

    def value(self) -> Json:
        self.peek()
        while True:
            try:
                value, end = EXACT_JSON.raw_decode(self._buffer, self._position)
            except JSONDecodeError as error:
                is_cut = error.pos > len(self._buffer) - _MARGIN or error.msg.startswith("Unterminated")
                if is_cut and self._read_more():
                    continue
                self._position = error.pos
                raise self.invalid(error.msg.removesuffix(" at").removesuffix(" starting")) from None
            except CellError as error:
                raise DataError(f"{self._place()} {error.fault}", cell=error.cell) from None
            except RecursionError:
                raise DataError(f"{self._place()} is nested too deeply. Flatten it.") from None
            if end <= len(self._buffer) - _MARGIN or not self._read_more():
                self._position = end
                return value

    def members(self) -> Iterator[str | int]:
        """Yield each key or index of the object or array at the cursor. The caller reads the value after each."""
        closer = "}" if self.peek() == "{" else "]"
        self._position += 1
        index = 0
        while self.peek() != closer:
            if index:
                self._expect(",")
                if self.peek() == closer:
                    break
            if closer == "]":
                yield index
            else:
                if self.peek() != '"':
                    raise self.invalid("Expecting a key in double quotes")
                key = self.value()
                self._expect(":")
                yield key
            index += 1
        self._position += 1

    def skip(self, depth: int = 0) -> None:
        """Move past a value without holding all of it in memory."""
        if self.peek() in ("{", "[") and depth < MAX_SEARCH_DEPTH:
            for key in self.members():
                self.skip(depth + 1 if isinstance(key, str) else MAX_SEARCH_DEPTH)
        else:
            self.value()

    def invalid(self, cause: str) -> DataError:
        rest = self._buffer[self._position : self._position + 60].partition("\n")[0]
        if rest.startswith(("//", "/*", "#", "```")):
            cause = "JSON has no comments or code fences"
        elif self._position >= len(self._buffer):
            cause = "the file ends too early"
        return DataError(
            f"{self._place()} is not valid JSON ({cause}). Correct it, or export the file again.",
            cell=excerpt(rest),
        )

    def _place(self) -> str:
        return f"Line {self.line} of {self._name}"

    def _expect(self, mark: str) -> None:
        if self.peek() != mark:
            raise self.invalid(f"Expecting {mark!r}")
        self._position += 1

    def _read_more(self) -> bool:
        pending = len(self._buffer) - self._position
        if pending > MAX_ROW_CHARACTERS:
            raise DataError(
                f"{self._place()} starts a record of more than {MAX_ROW_CHARACTERS:,} characters. Split it."
            )
        if block := self._text.read(max(_BLOCK_CHARACTERS, pending)):
            self._line = self.line
            self._buffer = self._buffer[self._position :] + block
            self._position = self._counted = 0
        return bool(block)


def read_json(table: TableFile) -> Iterator[Batch]:
    encoding = table.find_encoding()
    path = table.options.records
    if path is None:
        with table.text(encoding) as text:
            path = _find_path(_Cursor(text, table.name), table)
    with table.text(encoding) as text:
        cursor = _Cursor(text, table.name)
        if path is None:
            yield from batch_numbered(_lines(cursor), table.expected, "line", table.bytes_read)
        else:
            records = enumerate(_documents(cursor, path), 1)
            yield from batch_numbered(records, table.expected, "record", table.bytes_read)


def _find_path(cursor: _Cursor, table: TableFile) -> str | None:
    """Return the dotted path of the array of records, or None if each value in the file is a record."""
    if not cursor.peek():
        raise DataError(f"{table.name} is empty. Export it again, or write [] for a table without rows.")
    if cursor.peek() == "[":
        return ""
    if table.options.format == "jsonl":
        return None
    arrays = dict(_arrays(cursor, "", 0))
    return None if cursor.peek() else choose_path(arrays)


def _arrays(cursor: _Cursor, path: str, depth: int) -> Iterator[tuple[str, bool]]:
    """Yield the path of each array that could hold the records, and whether it has any items."""
    if cursor.peek() == "{" and depth < MAX_SEARCH_DEPTH:
        for key in cursor.members():
            yield from _arrays(cursor, f"{path}{key}.", depth + 1)
    elif cursor.peek() == "[":
        first = ""
        for _ in cursor.members():
            first = first or cursor.peek()
            cursor.value()
        if first in ("", "{"):
            yield path, bool(first)
    else:
        cursor.value()


def _lines(cursor: _Cursor) -> Iterator[tuple[int, Json]]:
    while cursor.peek():
        yield cursor.line, cursor.value()


def _documents(cursor: _Cursor, path: str) -> Iterator[Json]:
    """Yield the records of every document in the file, since pages are often saved one after another."""
    while True:
        found = 0
        for _ in _seek(cursor, normal_path(path)):
            found += 1
            for _ in cursor.members():
                yield cursor.value()
        if not found:
            raise no_array_at(path)
        if not cursor.peek():
            return


def _seek(cursor: _Cursor, path: str) -> Iterator[None]:
    """Move past the value at the cursor, pausing before the array at `path` for the caller to read it."""
    if not path and cursor.peek() == "[":
        yield None
    elif path and cursor.peek() in ("{", "["):
        for key in cursor.members():
            if path.startswith(f"{key}."):
                yield from _seek(cursor, path.removeprefix(f"{key}."))
            else:
                cursor.skip()
    else:
        cursor.skip()
