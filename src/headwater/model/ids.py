"""Opaque ids and cursors. An id holds a tag and row numbers, never a name or a key."""

import base64
import json
from typing import Any

from headwater.model.catalog.names import is_storable
from headwater.model.errors import HeadwaterError

_LARGEST = 2**63 - 1


def _wrap(text: str) -> str:
    return base64.urlsafe_b64encode(text.encode()).decode().rstrip("=")


def _unwrap(text: str) -> str:
    return base64.b64decode(text + "=" * (-len(text) % 4), altchars="-_", validate=True).decode()


def encode_id(tag: str, *numbers: int) -> str:
    return _wrap(":".join((tag, *map(str, numbers))))


def decode_id(node_id: str) -> tuple[str, tuple[int, ...]] | None:
    """The tag and numbers of an id, or None for text that is no id."""
    try:
        tag, *parts = _unwrap(node_id).split(":")
        numbers = tuple(map(int, parts))
    except ValueError:
        return None
    return (tag, numbers) if all(0 <= number <= _LARGEST for number in numbers) else None


def encode_cursor(place: tuple[int | str, ...]) -> str:
    return _wrap(json.dumps(place, separators=(",", ":")))


def decode_cursor(cursor: str, shape: tuple[type, ...]) -> tuple[Any, ...]:
    """The position in a list that a cursor marks. Its parts must have the types in `shape`."""
    try:
        place = json.loads(_unwrap(cursor))
    except (ValueError, RecursionError):
        place = None
    if (
        isinstance(place, list)
        and tuple(map(type, place)) == shape
        and all(is_storable(part) if isinstance(part, str) else abs(part) <= _LARGEST for part in place)
    ):
        return tuple(place)
    raise HeadwaterError("`after` is not a cursor of this list. Pass the `endCursor` of the page before.")
