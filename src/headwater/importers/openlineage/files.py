"""Reading files of OpenLineage events.

A file holds one object, an array, JSON Lines or objects one after another, and may be gzipped.
"""

import gzip
import io
import json
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple, TextIO, cast

from headwater.formats.text import check_encoding, find_encoding
from headwater.model.errors import HeadwaterError
from headwater.model.syncs.tables import Json

_BLOCK = 2**20
_BETWEEN = re.compile(r"[\s,\[\]\ufeff]*")


class FileEvent(NamedTuple):
    """An event's JSON, or the error in its place, with where it stands in the file."""

    line: int
    value: Json | HeadwaterError
    bytes_read: int
    """How much of the file has been read, counted as it is stored: before any unpacking."""


def read_events(path: Path, encoding: str | None = None) -> Iterator[FileEvent]:
    """Stream the events of a file. Broken JSON is given as an error, and reading goes on at the next event."""
    try:
        with path.open("rb") as stored:
            packed = stored.peek(2)[:2] == b"\x1f\x8b"
            file = cast(BinaryIO, gzip.GzipFile(fileobj=stored) if packed else stored)
            codec = (
                find_encoding(file, str(path), encoding)
                if stored.seekable()
                else check_encoding(encoding or "utf-8")
            )
            with io.TextIOWrapper(file, codec) as text:
                for line, value in _values(text):
                    yield FileEvent(line, value, stored.tell() if stored.seekable() else 0)
    except (OSError, EOFError, UnicodeError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise HeadwaterError(f"Cannot read {path}: {cause}. Check the path and the file.") from None


def _values(file: TextIO) -> Iterator[tuple[int, Json | HeadwaterError]]:
    decoder, text, ended = json.JSONDecoder(), "", False
    place, line, counted = 0, 1, 0
    # After a fault, the start of a line at which the next event is to be expected.
    resume: str | None = None
    while True:
        if resume and (found := text.find(resume, place)) >= 0:
            place, resume = found, None
        between = _BETWEEN.match(text, place)
        start = between.end() if between else place
        if not resume and start < len(text):
            line, counted = line + text.count("\n", counted, start), start
            try:
                value, place = decoder.raw_decode(text, start)
            except (ValueError, RecursionError) as error:
                # No token spans lines, so more text can mend only a fault in the last one.
                if ended or text.find("\n", getattr(error, "pos", start)) >= 0:
                    indent = text[text.rfind("\n", 0, start) + 1 : start]
                    place, resume = start, f"\n{indent if indent.isspace() else ''}{{"
                    cause = getattr(error, "msg", "it is too deep or too long")
                    yield line, HeadwaterError(f"The event is not valid JSON: {cause}. Correct it.")
                    continue
            else:
                yield line, value
                continue
        if ended:
            return
        keep = max(place, len(text) - len(resume)) if resume else place
        line += text.count("\n", counted, keep) - text.count("\n", keep, counted)
        more = file.read(max(_BLOCK, len(text) - keep))
        text, place, counted, ended = text[keep:] + more, 0, 0, not more
