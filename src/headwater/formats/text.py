"""Text in whatever encoding it was saved with."""

import codecs
import re
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

from headwater.model.errors import DataError, HeadwaterError

_BLOCK_BYTES = 1 << 20
_ENOUGH_LETTERS = 1000
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_NON_ASCII = re.compile(rb"[\x80-\xff]+")
# Signs that Windows-1252 would put inside a word where Mac, DOS and Central European files have letters.
_SIGN_IN_WORD = re.compile(rb"[\x82-\x84\x86-\x89\x8b\x8e\x9f\xb3\xb9](?<=[a-z].)[a-z]")
_KANA = re.compile(rb"(?:[\x82\x83][\x40-\xfc]){2,}")  # in Shift JIS
_PUNCTUATION = "€£…‘’“”–—•«»\u00a0".encode("cp1252")


def read_text(path: Path) -> str:
    """A SQL, YAML or JSON file's text, with `\\n` for every line end."""
    try:
        data = path.read_bytes()
    except FileNotFoundError:
        raise HeadwaterError(f"There is no file {path}. Check the path.") from None
    except IsADirectoryError:
        raise HeadwaterError(f"{path} is a folder. Name a file in it.") from None
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise HeadwaterError(f"Cannot read {path}: {cause}. Check the path and its permissions.") from None
    return decode_text(data, str(path))


def decode_text(data: bytes, name: str) -> str:
    """The text in `data`, with `\\n` for every line end. `name` is for messages."""
    text = data.decode(find_encoding(BytesIO(data), name))
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def find_encoding(file: BinaryIO, name: str, given: str | None = None, fix: str = "Save it as UTF-8.") -> str:
    """A codec that decodes the whole file to text without NULs. Reads it through, then rewinds it."""
    file.seek(0)
    known = evident_encoding(file.read(4096), given)
    encoding = known or "utf-8"
    fault = _first_fault(file, encoding)
    if fault and not fault[1] and not known and _is_western(file):
        encoding = "cp1252"
        fault = _first_fault(file, encoding)
    if fault:
        line = _line_at(file, encoding, fault[0])
        if fault[1]:
            raise DataError(
                f"{name} has a NUL character on line {line}, so it is binary or damaged. "
                "Remove the character, or save the file again as plain text."
            )
        expected = known.removesuffix("-sig") if known else "UTF-8 or Windows-1252 throughout"
        raise DataError(f"{name} is not {expected}: see line {line}. {fix}")
    file.seek(0)
    return encoding


def evident_encoding(head: bytes, given: str | None = None) -> str | None:
    """What a byte-order mark, else the setting, else the zero bytes of UTF-16 say."""
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    if given:
        try:
            "".encode(given)
            given = codecs.lookup(given).name
        except (LookupError, ValueError):
            raise DataError(
                f"{given!r} is not a known encoding. Set the dataset's `read: {{encoding}}` to one like "
                "utf-8, cp1251 or shift_jis."
            ) from None
        if given not in ("utf-16", "utf-32"):
            return given
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) > max(len(head) / 8, min(even, odd) * 4, 1):
        return "utf-16-le" if odd > even else "utf-16-be"
    return given and f"{given}-le"


def _blocks(file: BinaryIO) -> Iterator[bytes]:
    file.seek(0)
    while block := file.read(_BLOCK_BYTES):
        yield block
    yield b""


def _first_fault(file: BinaryIO, encoding: str) -> tuple[int, bool] | None:
    """How many characters precede the first that is no text, and whether that one is a NUL."""
    decoder = codecs.getincrementaldecoder(encoding)("headwater.mark")
    before = 0
    for block in _blocks(file):
        text = decoder.decode(block, final=not block)
        if (at := text.find("\x00")) >= 0:
            return before + at, True
        if (at := text.find("\udfff")) >= 0:
            return before + at, False
        before += len(text)
    return None


def _mark(error: UnicodeError) -> tuple[str, int]:
    """Stand in for bad bytes with half a surrogate pair, which no valid text decodes to."""
    assert isinstance(error, UnicodeDecodeError)
    return "\udfff", error.end


codecs.register_error("headwater.mark", _mark)


def _line_at(file: BinaryIO, encoding: str, characters: int) -> int:
    decoder = codecs.getincrementaldecoder(encoding)("headwater.mark")
    line, last = 1, ""
    for block in _blocks(file):
        text = decoder.decode(block)[:characters]
        line += text.count("\n") + text.count("\r") - (last + text).count("\r\n")
        last, characters = text[-1:], characters - len(text)
        if not characters:
            break
    return line


def _is_western(file: BinaryIO) -> bool:
    """Whether bytes that are not UTF-8 look like Windows-1252, which would decode nearly anything."""
    letters = odd = 0
    for block in _blocks(file):
        if block.isascii():
            continue
        if not block.decode(errors="ignore").isascii() and any(map(_is_utf8, set(_NON_ASCII.findall(block)))):
            return False
        if letters < _ENOUGH_LETTERS:
            runs = _NON_ASCII.findall(block)
            letters += sum(map(len, runs))
            # Other scripts fill whole words with such bytes; Western ones have a few among ASCII letters.
            odd += sum(len(run) for run in runs if len(run.translate(None, _PUNCTUATION)) > 3)
            odd += 2 * len(_SIGN_IN_WORD.findall(block)) + sum(map(len, _KANA.findall(block)))
    return odd * 2 < letters


def _is_utf8(run: bytes) -> bool:
    """Whether the run is UTF-8 that Windows-1252 text would not hold by chance, as it does `ß“`."""
    try:
        return run[0] in b"\xc2\xc3\xc4\xc5\xd0\xd1\xe2\xe3\xf0" and bool(run.decode())
    except UnicodeDecodeError:
        return False
