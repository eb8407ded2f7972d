"""Values as plain JSON that can be stored, with no digit lost on the way."""

import json
import math
from collections import Counter
from datetime import date, time, timedelta
from decimal import Decimal
from uuid import UUID

from headwater.model.catalog.names import is_storable
from headwater.model.errors import DataError
from headwater.model.syncs.tables import Json

MAX_DEPTH = 200

# What JSON libraries write and read back as integers. A longer one travels as text.
_INTEGERS = range(-(2**63), 2**64)


class CellError(DataError):
    """An error in one cell. `fault` continues the words "the cell", and a caller that knows the place adds it."""

    def __init__(self, fault: str, *, cell: str | None = None) -> None:
        super().__init__(f"The cell {fault}", cell=cell)
        self.fault = fault

    def at(self, place: str, cell: Json = None) -> DataError:
        """The same error as a DataError that names the cell's place."""
        return DataError(f"{place}: the cell {self.fault}", cell=self.cell if cell is None else excerpt(cell))


def excerpt(cell: Json) -> str:
    """Enough of a cell to recognise it, safe to print and to store."""
    text = str(cell)[:200].replace("\x00", "\\0")
    return text.encode(errors="backslashreplace").decode()


def place_of(unit: str, line: int, column: str) -> str:
    """A cell's place as messages give it, such as `Line 3, column 'id'`."""
    return f"{unit.capitalize()} {line}, column {column!r}"


def _exact_float(text: str) -> float | str:
    number = float(text)
    if repr(number) == text:
        return number
    try:
        return number if Decimal(repr(number)) == Decimal(text) else text
    except ArithmeticError:
        return text


def _exact_integer(text: str) -> int | str:
    return number if len(text) <= 20 and (number := int(text)) in _INTEGERS else text


def _unique_keys(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
    found = dict(pairs)
    if len(found) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise CellError("has the same key twice in one object. Remove or rename one.", cell=excerpt(key))
    return found


EXACT_JSON = json.JSONDecoder(
    parse_float=_exact_float, parse_int=_exact_integer, object_pairs_hook=_unique_keys
)
"""A JSON decoder that keeps a number as its text where a float or a 64-bit integer would change it."""


def to_json_value(value: object, depth: int = 0) -> Json:
    """The JSON for a typed source's value: times as ISO text, bytes as hex, long numbers as text."""
    if depth > MAX_DEPTH:
        raise CellError(f"is nested more than {MAX_DEPTH} levels deep. Flatten it.")
    match value:
        case None | bool():
            return value
        case str():
            if not is_storable(value):
                raise CellError("holds a NUL character or broken Unicode. Remove it.", cell=excerpt(value))
            return value
        case int():
            return value if value in _INTEGERS else str(Decimal(value))
        case float() if math.isfinite(value):
            return value
        case Decimal() if value.is_finite():
            text = format(value, "f")
            return _exact_float(text) if "." in text else _exact_integer(text)
        case float() | Decimal():
            raise CellError("holds NaN or infinity. Write a number or null.", cell=str(value))
        case dict():
            return {str(to_json_value(key)): to_json_value(item, depth + 1) for key, item in value.items()}
        case list() | tuple():
            return [to_json_value(item, depth + 1) for item in value]
        case date() | time():
            return value.isoformat()
        case timedelta():
            seconds = Decimal(abs(value) // timedelta.resolution).scaleb(-6).normalize()
            return f"{'-' if value.days < 0 else ''}PT{seconds:f}S"
        case bytes():
            return "\\x" + value.hex()
        case UUID():
            return str(value)
    raise CellError(f"holds a {type(value).__name__}, which JSON cannot express. Export it as text.")
