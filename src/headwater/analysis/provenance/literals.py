"""The condition, in a warehouse's dialect, that a value is that of a stored cell, whose type may be unknown."""

import re
from decimal import Decimal

from sqlglot import exp

from headwater.analysis.dialects import Rules
from headwater.model.cells.conversion import text_of
from headwater.model.provenance.replays import QUOTIENT_DECIMALS
from headwater.model.syncs.tables import Json

_TYPES = exp.DataType
_NUMBER = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?([eE][-+]\d{1,3})?", re.ASCII)
_BOOLEANS = {"true": True, "t": True, "false": False, "f": False}
# That of a float of four bytes.
_FLOAT_ERROR = Decimal("2e-7")
_TIME = re.compile(r"\d{4}-\d\d-\d\d|\d\d:\d\d")


def holds_cell(
    value: exp.Expr, cell: Json, data_type: exp.DataType | None, rules: Rules, *, may_be_rounded: bool
) -> exp.Expr:
    """With `may_be_rounded`, a number with decimals stands for all that it could have been rounded from."""
    known = data_type if data_type and not data_type.is_type(exp.DType.UNKNOWN, exp.DType.NULL) else None
    is_text = bool(known and known.is_type(*_TYPES.TEXT_TYPES))
    if cell is None or (cell == "" and known and not is_text):
        return value.is_(exp.null())
    if cell == "":
        return exp.Coalesce(this=exp.cast(value, "TEXT"), expressions=[exp.Literal.string("")]).eq("")
    text = text_of(cell)
    if text.lower() in _BOOLEANS and (isinstance(cell, bool) or (known and known.is_type(exp.DType.BOOLEAN))):
        return value.eq(exp.Boolean(this=_BOOLEANS[text.lower()]))
    if _NUMBER.fullmatch(text) and not is_text:
        if may_be_rounded and not text.removeprefix("-").isdecimal():
            # What a function of unknown type gives may be text that only looks like a number.
            is_number = known or not isinstance(value, exp.Func) or not isinstance(cell, str)
            return _around(value, Decimal(text), known) if is_number else exp.true()
        # Most databases read a quoted number as a number where one is compared. These do not.
        if known or rules.among("bigquery", "presto", "athena", "sqlite"):
            return value.eq(exp.Literal.number(text))
    if known and known.is_type(*_TYPES.TEMPORAL_TYPES) and _TIME.match(text) and not rules.among("sqlite"):
        return value.eq(exp.cast(exp.Literal.string(text), known))
    return value.eq(exp.Literal.string(text))


def _around(value: exp.Expr, number: Decimal, known: exp.DataType | None) -> exp.Expr:
    error, decimals = abs(number) * _FLOAT_ERROR, -int(number.as_tuple().exponent)
    if decimals >= QUOTIENT_DECIMALS:
        error = max(error, Decimal(5).scaleb(-decimals - 1))
    if (
        known
        and known.is_type(exp.DType.DECIMAL)
        and (scale := known.expressions[1:])
        and scale[0].name.isdecimal()
    ):
        error = Decimal(5).scaleb(-int(scale[0].name) - 1)
    low, high = (exp.Literal.number(format(end.normalize(), "f")) for end in (number - error, number + error))
    return exp.Between(this=value, low=low, high=high)
