"""Filters: conditions as tests of a value's entry, which SQL and Python can both apply."""

from collections.abc import Callable
from functools import reduce
from typing import NamedTuple

from headwater.model.cells.conversion import convert, exact_number, text_of
from headwater.model.errors import DataError, HeadwaterError, LimitError
from headwater.model.finding.questions import Condition, Operator, searched_text
from headwater.model.finding.sort_keys import (
    GREATEST,
    LEAST,
    NO_VALUE,
    SORTED_LENGTH,
    Entry,
    entry_of,
    fold,
    text_span,
)
from headwater.model.json_values import excerpt, to_json_value
from headwater.model.objects.values import EXPECTED
from headwater.model.syncs.tables import Json, PropertyType


class Filter(NamedTuple):
    """What an entry must be to pass. Each part must hold."""

    low: str = NO_VALUE
    high: str = GREATEST
    """Its key is at least `low`, and below this."""
    among: frozenset[str] | None = None
    excluded: frozenset[str] = frozenset()
    parts: tuple[str, ...] = ()
    """Its folded text contains each of these."""

    def passes(self, entry: Entry) -> bool:
        key, folded = entry
        return (
            self.low <= key < self.high
            and (self.among is None or key in self.among)
            and key not in self.excluded
            and (not self.parts or (folded is not None and all(part in folded for part in self.parts)))
        )

    def __and__(self, other: "Filter") -> "Filter":
        sets = [among for among in (self.among, other.among) if among is not None]
        return Filter(
            max(self.low, other.low),
            min(self.high, other.high),
            frozenset.intersection(*sets) if sets else None,
            self.excluded | other.excluded,
            (*self.parts, *other.parts),
        )

    @property
    def bounds_keys(self) -> bool:
        """Whether only some of the keys need to be looked at."""
        return self.among is not None or (self.low, self.high) != (NO_VALUE, GREATEST)


ANYTHING = Filter()


def filter_of(condition: Condition, data_type: PropertyType, *, exact: bool = False) -> Filter:
    """The filter for a condition on a field of this type.

    With `exact`, a NUMBER keeps all its digits, as a cell's does. Otherwise it is rounded as a property's is.
    """

    def typed(operand: Json) -> Json:
        return _typed(condition.field, operand, data_type, exact)

    filters = (
        _filter(condition.field, operator, operand, data_type, typed)
        for operator, operand in condition.operands.items()
    )
    return reduce(Filter.__and__, filters)


def require_order(field: str, data_type: PropertyType) -> None:
    if data_type is PropertyType.JSON:
        raise HeadwaterError(f"{field!r} is JSON, which has no order. Use it with eq, ne, in or isNull only.")


def _filter(
    field: str, operator: Operator, operand: Json, data_type: PropertyType, typed: Callable[[Json], Json]
) -> Filter:
    def key(value: Json) -> str:
        return entry_of(typed(value), data_type).sort_key

    match operator:
        case Operator.IS_NULL:
            return Filter(among=frozenset({NO_VALUE})) if operand else Filter(LEAST)
        case Operator.EQ:
            return Filter(among=frozenset({key(operand)}))
        case Operator.IN:
            return Filter(among=frozenset(map(key, operand)))
        case Operator.NE:
            return Filter(excluded=frozenset({key(operand)}))
        case Operator.CONTAINS | Operator.STARTS_WITH if data_type is not PropertyType.TEXT:
            raise HeadwaterError(
                f"`{operator}` is for text, and {field!r} is {data_type}. Use eq, in, gte or lte."
            )
        case Operator.CONTAINS:
            return Filter(parts=(searched_text(operand, operator),))
        case Operator.STARTS_WITH:
            start = _text_bound(operator, typed(operand))
            return Filter(start + LEAST, start + GREATEST)
    require_order(field, data_type)
    if data_type is PropertyType.TEXT:
        start, end = text_span(_text_bound(operator, typed(operand)))
    else:
        start = key(operand)
        end = start + LEAST
    return {
        Operator.GT: Filter(end),
        Operator.GTE: Filter(start),
        Operator.LT: Filter(LEAST, start),
        Operator.LTE: Filter(LEAST, end),
    }[operator]


def _text_bound(operator: Operator, text: str) -> str:
    if len(folded := fold(text)) >= SORTED_LENGTH:
        raise LimitError(
            f"The text in `{operator}` is past the limit of {SORTED_LENGTH - 1} characters. Shorten it."
        )
    return folded


def _typed(field: str, operand: Json, data_type: PropertyType, exact: bool) -> Json:
    """Convert a value that a field is compared with, as an edit's would be."""
    numeric = data_type in (PropertyType.INTEGER, PropertyType.NUMBER)
    try:
        plain = to_json_value(operand)
        if data_type is PropertyType.JSON or (data_type is PropertyType.TEXT and isinstance(plain, str)):
            return plain
        if data_type is PropertyType.INTEGER or (numeric and exact):
            return exact_number(plain)
        value = None if isinstance(plain, list | dict) else convert(plain, data_type)
        # Dropping a time of day would move a bound.
        if value is not None and not (data_type is PropertyType.DATE and _has_time_of_day(plain, value)):
            return value
    except DataError:
        pass
    expected = EXPECTED[PropertyType.NUMBER if numeric else data_type]
    if isinstance(operand, list) and data_type is not PropertyType.JSON:
        expected = "one value, or use `in` for several"
    given = text_of(operand) if isinstance(operand, bool) else excerpt(operand)
    shown = repr(given) if isinstance(operand, str) else given
    raise HeadwaterError(f"{field!r} cannot be compared with {shown}. Give {expected}.")


def _has_time_of_day(operand: Json, day: str) -> bool:
    return bool(convert(operand, PropertyType.TIMESTAMP) != f"{day}T00:00:00Z")
