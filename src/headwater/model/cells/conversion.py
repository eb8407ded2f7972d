"""Converting a dataset's cell to the value of a property."""

import json
import math
from collections.abc import Sequence
from datetime import UTC, datetime
from decimal import Decimal

from headwater.model.cells.dates import DOTTED, time_readings
from headwater.model.cells.numbers import number_readings, to_ascii
from headwater.model.json_values import EXACT_JSON, CellError, excerpt, to_json_value
from headwater.model.syncs.tables import DateOrder, Json, PropertyType, Spelling

UNSETTLED = Spelling()
INTEGERS = range(-(2**63), 2**63)

SET_DECIMAL = 'Set the dataset\'s `read: {decimal: ","}` or `read: {decimal: "."}`.'
SET_DATES = "Set the dataset's `read: {dates: day_first}` or `read: {dates: month_first}`."
AMBIGUOUS_NUMBER = f"has a mark that could start decimals or separate thousands. {SET_DECIMAL}"
AMBIGUOUS_DATE = f"could have the day or the month first. {SET_DATES}"
SPELLED: dict[str, str] = {
    ".": "a decimal point",
    ",": "a decimal comma",
    DateOrder.DAY_FIRST: "the day first",
    DateOrder.MONTH_FIRST: "the month first",
}

# How databases, programs, spreadsheets and statistics offices write a missing value, in lower case.
# A dash and `nil` are not among them: in accounts and in many official tables they mean zero.
_NULLS = frozenset(
    {"", "null", "(null)", "<null>", "\\n", "none"}
    | {"na", "n/a", "n.a.", "n.a", "n. a.", "<na>", "(na)", "#n/a", "#na", "#n/a n/a", "#nv", "#n/d", "#n/b"}
    | {"n/d", "n.d.", "k.a.", "k. a.", "not available", "not applicable", "..", "...", "…", ":"}
)
_TRUE = "true t yes y on 1 1.0 wahr ja vrai oui verdadero sí si vero sim waar"
_FALSE = "false f no n off 0 0.0 falsch nein faux non falso não nee onwaar"
_BOOLEANS = dict.fromkeys(_TRUE.split(), True) | dict.fromkeys(_FALSE.split(), False)
_OR_MISSING = "If it stands for no value, list it in the dataset's `read: {missing: [...]}`."
_FIX = f"Correct it, leave it empty, or make the property TEXT. {_OR_MISSING}"


def convert(cell: Json, to: PropertyType, spelling: Spelling = UNSETTLED) -> Json:
    """The JSON value that a property of type `to` takes from a cell, or None for an empty one."""
    if to is PropertyType.TEXT:
        text = text_of(cell)
        return text if cell is not None and text.strip() else None
    if is_missing(cell, spelling.missing):
        return None
    try:
        match to:
            case PropertyType.NUMBER | PropertyType.INTEGER:
                return _number(cell, to, spelling.decimal)
            case PropertyType.DATE:
                return _moment(cell, spelling.dates).date().isoformat()
            case PropertyType.TIMESTAMP:
                return _moment(cell, spelling.dates).astimezone(UTC).isoformat()[:-6] + "Z"
            case PropertyType.BOOLEAN:
                return _boolean(cell)
            case PropertyType.JSON:
                return _document(cell)
    except CellError as error:
        error.cell = excerpt(cell)
        raise


def parse_time(cell: Json, spelling: Spelling = UNSETTLED) -> datetime | None:
    """The instant in a cell, in UTC, or None for an empty one."""
    text = convert(cell, PropertyType.TIMESTAMP, spelling)
    return None if text is None else datetime.fromisoformat(text)


def is_missing(cell: Json, marks: Sequence[str] = ()) -> bool:
    """Whether a property of any type but TEXT takes no value from the cell. `marks` are further marks for none."""
    if cell is None or (isinstance(cell, str) and cell.strip().lower() in _NULLS):
        return True
    return bool(marks) and text_of(cell).strip() in marks


def text_of(cell: Json) -> str:
    """A cell as text: a string as it is, a whole float without `.0`, and anything else as JSON."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53:
        return str(int(cell))
    return json.dumps(cell, ensure_ascii=False, separators=(",", ":"))


def _wrong_spelling(setting: str, settled: str) -> CellError:
    return CellError(
        f"cannot be read with {SPELLED[settled]}, which the dataset's `read: {{{setting}}}` setting or its "
        "earlier rows call for. Write the whole column one way, or change the setting."
    )


def exact_number(cell: Json, decimal: str | None = None) -> Decimal:
    """The number in a cell that is not empty, with all its digits. `decimal` is the column's decimal mark."""
    if isinstance(cell, str):
        return _written_number(cell, decimal)
    if type(cell) in (int, float):
        return Decimal(repr(cell))
    raise CellError(f"is not a number. {_FIX}")


def _number(cell: Json, to: PropertyType, decimal: str | None) -> int | float:
    exact = exact_number(cell, decimal)
    if not exact.is_finite() or not math.isfinite(number := float(exact)):
        raise CellError(f"is not a finite number, or is too large. {_FIX}")
    whole = exact == exact.to_integral_value()
    if whole and int(exact) in INTEGERS:
        return int(exact)
    if to is PropertyType.NUMBER:
        return number
    if whole:
        raise CellError("is too large for a 64-bit INTEGER. Make the property TEXT to keep every digit.")
    raise CellError(
        "is not a whole number. Correct it or make the property NUMBER, or, if its mark separates "
        "thousands, name the other one in the dataset's `read: {decimal}`."
    )


def _written_number(text: str, decimal: str | None) -> Decimal:
    readings = number_readings(text)
    if not readings:
        if number_readings(text.strip().removesuffix("%")):
            raise CellError("is a percentage, which could count from 0 to 1 or to 100. Remove the % sign.")
        raise CellError(f"is not a number, or has a unit or words beside it. {_FIX}")
    if decimal:
        if decimal not in readings:
            raise _wrong_spelling("decimal", decimal)
        return readings[decimal]
    if len(set(readings.values())) > 1 and "," in to_ascii(text):
        raise CellError(AMBIGUOUS_NUMBER)
    return readings["."] if "." in readings else readings[","]


def _moment(cell: Json, order: DateOrder | None) -> datetime:
    text = text_of(cell)
    readings = time_readings(text)
    if not readings:
        raise CellError(
            "is not a date or time that exists, or not in a known form. Write it as YYYY-MM-DD or "
            f"YYYY-MM-DD hh:mm:ss, with any zone as an offset from UTC, or leave it empty. {_OR_MISSING}"
        )
    if order:
        if order not in readings:
            raise _wrong_spelling("dates", order)
        return readings[order]
    if len(set(readings.values())) > 1 and not DOTTED.match(text):
        raise CellError(AMBIGUOUS_DATE)
    return readings.get(DateOrder.DAY_FIRST) or readings[DateOrder.MONTH_FIRST]


def _boolean(cell: Json) -> bool:
    value = _BOOLEANS.get(to_ascii(text_of(cell)).lower())
    if value is None:
        raise CellError(f"is not true or false, yes or no, 1 or 0. {_FIX}")
    return value


def _document(cell: Json) -> Json:
    if not isinstance(cell, str):
        return cell
    try:
        return to_json_value(EXACT_JSON.decode(cell))
    except (ValueError, RecursionError):
        raise CellError(f"is not valid JSON. {_FIX}") from None
