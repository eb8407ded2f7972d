"""Detecting a file's format and compression, and passing it to the reader for that format."""

import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from io import SEEK_END
from tempfile import TemporaryFile
from typing import BinaryIO

from headwater.formats.compression import unpacked
from headwater.formats.tables.delimited import read_delimited
from headwater.formats.tables.json_files import read_json
from headwater.formats.tables.parquet import read_parquet
from headwater.formats.tables.source import TableFile
from headwater.formats.tables.workbook import read_workbook
from headwater.formats.text import choose_encoding
from headwater.model.errors import DataError, suggest
from headwater.model.syncs.tables import Batch, ReadOptions

_READERS: dict[str, Callable[[TableFile], Iterator[Batch]]] = {
    "csv": read_delimited,
    "tsv": read_delimited,
    "json": read_json,
    "jsonl": read_json,
    "xlsx": read_workbook,
    "parquet": read_parquet,
}
FORMATS = tuple(_READERS)

_ALIASES = {"tab": "tsv", "ndjson": "jsonl", "geojson": "json", "xlsm": "xlsx", "pq": "parquet"}
_NO_OPTIONS = ReadOptions()
_JSON_START = re.compile(r'\s*(?:\{\s*["}]|\[\s*[{\]])')
_MARKUP_START = re.compile(r"\s*<(?:!doctype|html|\?xml|table)", re.IGNORECASE)
_UNSUPPORTED = {
    b"\xd0\xcf\x11\xe0": "an old .xls workbook or one with a password",
    b"%PDF-": "a PDF document",
    b"\xfd7zXZ": "compressed with xz",
    b"\x28\xb5\x2f\xfd": "compressed with Zstandard",
}


def read_table(
    file: BinaryIO, name: str, options: ReadOptions = _NO_OPTIONS, expected: Sequence[str] = ()
) -> Iterator[Batch]:
    """Stream the rows of a seekable file: at least one batch, or a DataError.

    A column whose name differs from one in `expected` only by case, spaces or underscores gets that name.
    """
    size = file.seek(0, SEEK_END)
    if not size:
        raise DataError(f"{name} is empty, as a failed export leaves it. Export it again.")
    with ExitStack() as stack:
        content = stack.enter_context(unpacked(file, name))
        form = _format(name, _head(content), options)
        if content is not file and form in ("xlsx", "parquet"):
            # These are read from the end, which gzip reaches only by unpacking all before it.
            packed, content = content, stack.enter_context(TemporaryFile())
            shutil.copyfileobj(packed, content)
        table = TableFile(content, name, replace(options, format=form), expected, file.tell)
        yield from _with_progress(_READERS[form](table), size)


def _head(file: BinaryIO) -> bytes:
    file.seek(0)
    head = file.read(4096)
    file.seek(0)
    return head


def _with_progress(batches: Iterator[Batch], size: int) -> Iterator[Batch]:
    """Make `bytes_read` rise to the file's size, though readers rewind and skip."""
    held = next(batches)
    for batch in batches:
        yield held
        held = replace(batch, bytes_read=max(batch.bytes_read, held.bytes_read))
    yield replace(held, bytes_read=size)


def _format(name: str, head: bytes, options: ReadOptions) -> str:
    """Return the file's format: the one in the options, else by its first bytes, else by its extension."""
    if options.format:
        form = options.format.lower()
        if (form := _ALIASES.get(form, form)) not in FORMATS:
            raise DataError(f"The dataset's `read: {{format}}` is unknown. {suggest(form, FORMATS)}")
        return form
    if head.startswith(b"PK\x03\x04"):
        return "xlsx"
    if head.startswith(b"PAR1\x15"):
        return "parquet"
    text = head.decode(choose_encoding(head, options.encoding), "replace")
    kind = next((kind for mark, kind in _UNSUPPORTED.items() if head.startswith(mark)), None)
    if kind or _MARKUP_START.match(text):
        raise DataError(f"{name} is {kind or 'an HTML or XML page'}. Save the table as CSV or plain .xlsx.")
    extension = name.lower().removesuffix(".gz").rpartition(".")[2]
    form = _ALIASES.get(extension, extension)
    if _JSON_START.match(text) and form != "jsonl":
        return "json"
    return form if form in FORMATS else "csv"
