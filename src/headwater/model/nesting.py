"""The limits on how deeply JSON may nest, and on how many values it may hold."""

from headwater.model.errors import LimitError
from headwater.model.syncs.tables import Json

_PIECE_BYTES = 2**20


def too_deep(what: str, limit: int) -> LimitError:
    return LimitError(
        f"{what} nests more than {limit} levels deep. Flatten it, or raise HEADWATER_MAX_JSON_DEPTH."
    )


def check_nesting(value: Json, what: str, limit: int) -> None:
    """Raise LimitError if parsed JSON nests too deeply. `what` names it in the message."""
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(limit):
        level = [
            inner
            for outer in level
            for inner in (outer.values() if type(outer) is dict else outer)
            if type(inner) is dict or type(inner) is list
        ]
        if not level:
            return
    raise too_deep(what, limit)


def check_value_count(text: bytes, what: str, limit: int) -> None:
    """Raise LimitError if JSON text holds more than `limit` values.

    Call it before parsing, since a value of three bytes can take a hundred in memory.
    """
    if len(text) <= limit or _count_values(text) <= limit:
        return
    # Commas and brackets inside strings do not count. Without escapes, every second quote opens one.
    plain, count, inside = text.replace(b"\\\\", b"").replace(b'\\"', b""), 0, 0
    for start in range(0, len(plain), _PIECE_BYTES):
        parts = plain[start : start + _PIECE_BYTES].split(b'"')
        count += _count_values(b"0".join(parts[inside::2]))
        inside = (inside + len(parts) - 1) % 2
        if count > limit:
            raise LimitError(
                f"{what} holds more than {limit:,} values. Send it in parts, or raise HEADWATER_MAX_JSON_VALUES."
            )


def _count_values(text: bytes) -> int:
    return text.count(b",") + text.count(b"[") + text.count(b"{") - text.count(b"[]") - text.count(b"{}")
