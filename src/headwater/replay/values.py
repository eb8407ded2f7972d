"""Comparing a stored cell with what DuckDB computed, which comes as text with the name of its type."""

import csv
import json
from datetime import datetime
from decimal import ROUND_HALF_UP, Context, Decimal, InvalidOperation
from enum import Enum, auto
from functools import cache

from headwater.model.cells.conversion import convert, is_missing, parse_time, text_of
from headwater.model.json_values import CellError
from headwater.model.provenance.replays import QUOTIENT_DECIMALS
from headwater.model.syncs.tables import Json, PropertyType, Spelling

_WIDE = Context(prec=400)
# Floats are added up in another order here. A stored float has lost the digits of a decimal past the fifteenth.
_FLOAT_ERROR, _STORAGE_ERROR = Decimal("1e-9"), Decimal("1e-15")
_FLOAT_DIGITS = 15


class Kind(Enum):
    TEXT = auto()
    WHOLE = auto()
    DECIMAL = auto()
    FLOAT = auto()
    BOOLEAN = auto()
    DATE = auto()
    TIME = auto()
    NESTED = auto()
    OTHER = auto()


NUMBERS = (Kind.WHOLE, Kind.DECIMAL, Kind.FLOAT)


@cache
def kind_of(duckdb_type: str) -> Kind:
    if duckdb_type.endswith("]") or duckdb_type.startswith(("STRUCT", "MAP", "JSON", "VARIANT")):
        return Kind.NESTED
    starts = {"DECIMAL": Kind.DECIMAL, "TIMESTAMP": Kind.TIME, "VARCHAR": Kind.TEXT, '"NULL"': Kind.TEXT}
    exact = {"DOUBLE": Kind.FLOAT, "FLOAT": Kind.FLOAT, "BOOLEAN": Kind.BOOLEAN, "DATE": Kind.DATE}
    if duckdb_type.endswith(("INT", "INTEGER")):
        return Kind.WHOLE
    return next(
        (kind for start, kind in starts.items() if duckdb_type.startswith(start)),
        exact.get(duckdb_type, Kind.OTHER),
    )


def canonical(cell: Json, duckdb_type: str, spelling: Spelling) -> str | None:
    """Return a cell as text that DuckDB casts to the type, or None for an empty one. Raises CellError."""
    kind = kind_of(duckdb_type)
    if _is_empty(cell, kind, spelling):
        return None
    if kind in NUMBERS:
        return format(_number(cell, spelling), "f")
    types = {
        Kind.BOOLEAN: PropertyType.BOOLEAN,
        Kind.DATE: PropertyType.DATE,
        Kind.TIME: PropertyType.TIMESTAMP,
    }
    return text_of(convert(cell, types[kind], spelling) if kind in types else cell)


def as_json(text: str | None, duckdb_type: str) -> Json:
    """Return a computed value as an answer shows it."""
    kind = kind_of(duckdb_type)
    if text is None:
        return None
    if kind in NUMBERS and (number := Decimal(text)).is_finite():
        if number == number.to_integral_value() and (kind is not Kind.FLOAT or abs(number) < 2**53):
            return int(number)
        return float(number) if Decimal(repr(float(number))) == number else text
    return json.loads(text, parse_constant=str) if kind in (Kind.BOOLEAN, Kind.NESTED) else text


def is_same(
    cell: Json, text: str | None, duckdb_type: str, spelling: Spelling, scale: int | None
) -> bool | None:
    """Whether a cell holds a computed value. None if that cannot be told.

    `scale` is the number of decimals to which the cell's column rounds.
    """
    kind = kind_of(duckdb_type)
    if cell is not None and text == text_of(cell):
        return True
    if not text or _is_empty(cell, kind, spelling):
        return not text and _is_empty(cell, kind, spelling)
    try:
        if kind in NUMBERS:
            return _is_same_number(_number(cell, spelling), Decimal(text), kind, scale)
        if kind in (Kind.DATE, Kind.TIME):
            return _is_same_time(cell, text, spelling)
        if kind is Kind.BOOLEAN:
            return canonical(cell, duckdb_type, spelling) == text
        if duckdb_type.endswith("]") and isinstance(cell, str) and cell.startswith("{"):
            # PostgreSQL's way to write an array.
            items = ["NULL" if item is None else text_of(item) for item in json.loads(text)]
            return next(csv.reader([cell[1:-1]], escapechar="\\")) == items or None
        if kind is Kind.NESTED:
            return bool((json.loads(cell) if isinstance(cell, str) else cell) == json.loads(text))
    except (CellError, ValueError, InvalidOperation, csv.Error):
        return None
    return False if kind is Kind.TEXT else None


def _is_empty(cell: Json, kind: Kind, spelling: Spelling) -> bool:
    return cell in (None, "") if kind is Kind.TEXT else is_missing(cell, spelling.missing)


def _number(cell: Json, spelling: Spelling) -> Decimal:
    if isinstance(cell, bool):
        return Decimal(cell)
    if not isinstance(cell, str) or spelling.decimal != ",":
        try:
            number = Decimal(text_of(cell))
            if not number.is_finite() or abs(number.adjusted()) < _WIDE.prec:
                return number
        except InvalidOperation:
            pass
    return Decimal(repr(convert(cell, PropertyType.NUMBER, spelling)))


def _is_same_number(stored: Decimal, computed: Decimal, kind: Kind, scale: int | None) -> bool:
    if not (stored.is_finite() and computed.is_finite()):
        return str(stored) == str(computed)
    error = {Kind.WHOLE: Decimal(0), Kind.DECIMAL: _STORAGE_ERROR, Kind.FLOAT: _FLOAT_ERROR}[kind]
    if kind is Kind.DECIMAL and len(stored.normalize().as_tuple().digits) >= _FLOAT_DIGITS > len(
        computed.as_tuple().digits
    ):
        # The database has computed with floats, as SQLite does whatever is declared.
        error = _FLOAT_ERROR
    if abs(stored - computed) <= error * max(abs(stored), abs(computed)):
        return True
    if kind is Kind.FLOAT and not stored and abs(computed) < _FLOAT_ERROR:
        return True
    decimals = -int(stored.as_tuple().exponent)
    scale = decimals if scale is None and decimals >= QUOTIENT_DECIMALS else scale
    return scale is not None and computed.quantize(Decimal(1).scaleb(-scale), ROUND_HALF_UP, _WIDE) == stored


def _is_same_time(cell: Json, text: str, spelling: Spelling) -> bool:
    computed = datetime.fromisoformat(text)
    if parse_time(cell, spelling) == parse_time(text):
        return True
    # The database that made the row may have given the same time of day its own zone.
    try:
        return (
            computed.tzinfo is None and datetime.fromisoformat(text_of(cell)).replace(tzinfo=None) == computed
        )
    except ValueError:
        return False
