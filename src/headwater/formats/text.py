"""Turning the bytes of a file into text."""

import codecs
from functools import partial
from io import BytesIO, TextIOWrapper
from pathlib import Path
from typing import BinaryIO

from headwater.model.errors import DataError, HeadwaterError
from headwater.notices import notify

NAME_ENCODING = "Save it as UTF-8, or name its encoding with --encoding."
"""The fix that messages give, unless the caller has another setting to name."""

_BLOCK_BYTES = 1 << 17
# A detector that may choose between code pages misreads about 1 in 20 short Western files (`Perù` as `Perů`).
# So there is only one here, and reading a file with it always gives a notice.
_CODE_PAGE = "cp1252"
_UNMISTAKABLE = ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")

# Stands in for bytes that do not decode. It is half a surrogate pair, which no valid text holds.
_UNDECODED = "\udfff"
codecs.register_error("headwater.mark", lambda error: (_UNDECODED, getattr(error, "end", 0)))


def read_text(path: str | Path, encoding: str | None = None, fix: str = NAME_ENCODING) -> str:
    """The text of a SQL, YAML or JSON file, with `\\n` for every line end."""
    return decode_text(read_bytes(path), str(path), encoding, fix)


def read_bytes(path: str | Path) -> bytes:
    try:
        return Path(path).read_bytes()
    except FileNotFoundError:
        raise HeadwaterError(f"There is no file {path}. Check the path.") from None
    except IsADirectoryError:
        raise HeadwaterError(f"{path} is a folder. Name a file in it.") from None
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise HeadwaterError(f"Cannot read {path}: {cause}. Check the path and its permissions.") from None


def decode_text(data: bytes, name: str, encoding: str | None = None, fix: str = NAME_ENCODING) -> str:
    """The text in `data`, with `\\n` for every line end. `name` and `fix` are for messages."""
    file = BytesIO(data)
    return TextIOWrapper(file, find_encoding(file, name, encoding, fix)).read().removeprefix("\ufeff")


def choose_encoding(head: bytes, given: str | None = None) -> str:
    """The codec for text that starts with these bytes. A byte-order mark beats the `given` one."""
    return _overridden(_detect(head), given)


def _detect(sample: bytes) -> str:
    if not _needs_detection(sample):
        return "utf-8"
    # Imported here since it would add a tenth of a second to every command.
    import chardet

    candidates = (*_UNMISTAKABLE, "utf-8", _CODE_PAGE)
    return chardet.detect(sample, include_encodings=candidates, compat_names=False)["encoding"] or _CODE_PAGE


def _overridden(detected: str, given: str | None) -> str:
    return check_encoding(given) if given and detected not in _UNMISTAKABLE else detected


def check_encoding(name: str) -> str:
    """The codec that a user means by this name, for text without a byte-order mark."""
    try:
        "".encode(name)
        codec = codecs.lookup(name).name
    except (LookupError, ValueError):
        raise DataError(
            f"{name!r} is not a known encoding. Give --encoding, or the dataset's `read: {{encoding}}`, "
            "one like utf-8, cp1250 or shift_jis."
        ) from None
    return f"{codec}-le" if codec in ("utf-16", "utf-32") else codec


def find_encoding(file: BinaryIO, name: str, given: str | None = None, fix: str = NAME_ENCODING) -> str:
    """The codec that decodes a whole file to storable text. Reads the file through, then rewinds it."""
    file.seek(0)
    # A large file's first accent may come late, so the sample starts where plain ASCII ends.
    start = next(filter(_needs_detection, iter(partial(file.read, _BLOCK_BYTES), b"")), b"")
    detected = _detect(start + file.read(_BLOCK_BYTES))
    encoding = _overridden(detected, given)
    guessed = encoding == _CODE_PAGE and not given
    expected = "UTF-8 or Windows-1252" if guessed else encoding.removesuffix("-sig").upper()
    _require_text(file, encoding, name, expected, fix)
    if guessed:
        notify(
            f"{name} is not UTF-8, so it was read as Windows-1252 (cp1252). That is a guess, and garbles "
            f"letters of other code pages, such as cp1250 or cp1251. {fix}"
        )
    elif detected == "utf-8" and not start.isascii() and not encoding.startswith("utf"):
        notify(
            f"{name} looks like UTF-8, but was read as {encoding}, as asked. "
            "If its letters are garbled, read it again without that encoding."
        )
    return encoding


def _needs_detection(block: bytes) -> bool:
    """Whether the candidates would read these bytes differently. They agree on ASCII without zero bytes."""
    return not block.isascii() or b"\0" in block


def _require_text(file: BinaryIO, encoding: str, name: str, expected: str, fix: str) -> None:
    """Refuse bytes that do not decode, and NULs, which PostgreSQL cannot store. The error names their line."""
    file.seek(0)
    text, line = TextIOWrapper(file, encoding, "headwater.mark"), 1
    try:
        for block in iter(partial(text.read, _BLOCK_BYTES), ""):
            if (at := block.find("\0")) >= 0:
                line += block.count("\n", 0, at)
                raise DataError(
                    f"{name} has a NUL character on line {line}, so it is binary or damaged. "
                    "Remove the character, or save the file again as plain text."
                )
            if (at := block.find(_UNDECODED)) >= 0:
                line += block.count("\n", 0, at)
                raise DataError(f"{name} is not {expected}: see line {line}. {fix}")
            line += block.count("\n")
    finally:
        text.detach().seek(0)
