"""Filtering and sorting rows, whose cells are stored as they were written and have no types of their own."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal

from headwater.model.cells import ColumnCheck, convert
from headwater.model.cells.conversion import exact_number, is_missing, text_of
from headwater.model.errors import DataError, HeadwaterError
from headwater.model.finding.filters import Filter, filter_of, require_order
from headwater.model.finding.orders import Order, Place, SortField
from headwater.model.finding.questions import Condition, Operator, Ordering, Question
from headwater.model.finding.sort_keys import EMPTY, Entry, entry_of
from headwater.model.json_values import CellError, place_of
from headwater.model.records import Row
from headwater.model.syncs.tables import Batch, DateOrder, Json, PropertyType, Spelling

PLAIN_NUMBER = r"-?[0-9]{1,40}(?:\.(?:[0-9]{1,2}|[0-9]{4,40}))?"
"""A number that has one reading. With three decimals, its point could separate thousands."""

_BOUNDS = (Operator.GT, Operator.GTE, Operator.LT, Operator.LTE)
_NUMBER = re.compile(r"[-+]?[0-9]+(?:\.[0-9]+)?")
_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_NUMBERS = (PropertyType.NUMBER, PropertyType.INTEGER)
_EITHER_SPELLING = (Spelling(".", DateOrder.DAY_FIRST), Spelling(",", DateOrder.MONTH_FIRST))
_AS_TEXT = "To compare the cells as they are written, pass `readAs: TEXT`."


@dataclass(frozen=True, slots=True)
class RowFilter:
    """A condition, with the type that it reads a column as."""

    condition: Condition
    data_type: PropertyType
    test: Filter

    @property
    def needs_value(self) -> bool:
        return not self.test.passes(EMPTY)

    def exact_values(self) -> list[Json]:
        """The texts, numbers or days that `eq` and `in` name. If there are any, a cell must be one of them."""
        operands = self.condition.operands
        given = [operands[Operator.EQ]] if Operator.EQ in operands else operands.get(Operator.IN, ())
        return list(map(self._plain, given))

    def span(self) -> tuple[Json, Json]:
        """A least and a greatest number or day that can pass, each None if there is no such bound."""
        operands, exact = self.condition.operands, self.exact_values()
        lows = [self._plain(operands[name]) for name in (Operator.GT, Operator.GTE) if name in operands]
        highs = [self._plain(operands[name]) for name in (Operator.LT, Operator.LTE) if name in operands]
        return min(exact or lows, default=None), max(exact or highs, default=None)

    def _plain(self, operand: Json) -> Decimal | str:
        if self.data_type in _NUMBERS:
            return exact_number(operand)
        return (
            text_of(operand) if self.data_type is PropertyType.TEXT else convert(operand, PropertyType.DATE)
        )


def row_filter(condition: Condition) -> RowFilter:
    data_type = condition.read_as or _type_compared(condition)
    found = RowFilter(condition, data_type, filter_of(condition, data_type, exact=True))
    if data_type is PropertyType.TEXT and not all(text.strip() for text in found.exact_values()):
        raise HeadwaterError(
            f"A blank cell has no value. Find those of {condition.field!r} with `isNull: true`."
        )
    return found


def _type_compared(condition: Condition) -> PropertyType:
    """The type that a condition's values call for. Text is a number or a time only as a bound."""
    values = condition.values()
    if any(isinstance(value, list | dict) for value in values):
        return PropertyType.JSON
    if any(isinstance(value, bool) for value in values):
        return PropertyType.BOOLEAN
    if any(isinstance(value, int | float) for value in values):
        return PropertyType.NUMBER
    if not condition.operands.keys().isdisjoint(_BOUNDS):
        if all(map(_NUMBER.fullmatch, values)):
            return PropertyType.NUMBER
        if all(map(_DATE.fullmatch, values)):
            return PropertyType.DATE
        if all(map(_DATE.match, values)):
            return PropertyType.TIMESTAMP
    return PropertyType.TEXT


@dataclass(frozen=True, slots=True)
class Table:
    """Some rows of one version, and what its sync knew of how they write numbers and dates."""

    rows: Sequence[Row]
    spellings: Mapping[str, Spelling]
    usual: Spelling
    """The spelling of a column that no object type reads: what the dataset's `read` settings say."""
    comma_locale: bool

    def find(self, question: Question, filters: Sequence[RowFilter]) -> tuple[list[tuple[Row, Place]], Order]:
        """The rows that pass, each with its place, and their order."""
        passing: Sequence[int] = range(len(self.rows))
        for row_filter in filters:
            entries = self._entries(row_filter.condition.field, row_filter.data_type)
            passing = [n for n in passing if row_filter.test.passes(entries[n])]
        sorted_by = [self._sorted(ordering) for ordering in question.order_by]
        placed = [
            (
                row := self.rows[n],
                (*(entries[n].sort_key for _, entries in sorted_by), row.version_id, row.index),
            )
            for n in passing
        ]
        return placed, Order(tuple(field for field, _ in sorted_by))

    def _sorted(self, ordering: Ordering) -> tuple[SortField, list[Entry]]:
        """A column is sorted as numbers if all its cells are numbers, else as times if all are, else as text."""
        name, data_type = ordering.field, ordering.read_as
        if data_type is None:
            cells = [row.data.get(name) for row in self.rows]
            data_type = next(
                (
                    found
                    for found in (PropertyType.NUMBER, PropertyType.TIMESTAMP)
                    if self._all_are(found, name, cells)
                ),
                PropertyType.TEXT,
            )
        require_order(name, data_type)
        return SortField(name, data_type, ordering.descending), self._entries(name, data_type)

    def _all_are(self, data_type: PropertyType, column: str, cells: Sequence[Json]) -> bool:
        """Whether every cell has a reading of this type. Which reading is meant may still be in doubt."""
        marks = self.spellings.get(column, self.usual).missing

        def has_reading(cell: Json) -> bool:
            for spelling in _EITHER_SPELLING:
                with suppress(DataError):
                    convert(cell, data_type, spelling)
                    return True
            return False

        distinct = {repr(cell): cell for cell in cells}.values()
        return all(is_missing(cell, marks) or has_reading(cell) for cell in distinct)

    def _entries(self, column: str, data_type: PropertyType) -> list[Entry]:
        """The entry of each row's cell. One that is not of the type is refused, since it might be a match."""
        check = ColumnCheck(column, data_type, self.spellings.get(column, self.usual))
        lines = [row.line for row in self.rows]
        try:
            check.add(
                Batch((column,), [row.data for row in self.rows], lines, comma_locale=self.comma_locale)
            )
            spelling = check.finish()
            return _converted(self.rows, column, data_type, spelling)
        except DataError as error:
            cause = str(error).partition(". ")[0].removesuffix(".")
            found = f" Found: {error.cell!r}." if error.cell is not None else ""
            raise HeadwaterError(
                f"{column!r} cannot be read as {data_type}. {cause}.{found} Say how it is written in the dataset's "
                f"`read` settings. {_AS_TEXT}"
            ) from None


def _converted(rows: Sequence[Row], column: str, data_type: PropertyType, spelling: Spelling) -> list[Entry]:
    known: dict[str, Entry] = {}

    def entry(row: Row) -> Entry:
        cell = row.data.get(column)
        if isinstance(cell, str) and cell in known:
            return known[cell]
        try:
            if data_type not in _NUMBERS:
                made = entry_of(convert(cell, data_type, spelling), data_type)
            elif is_missing(cell, spelling.missing):
                made = EMPTY
            else:
                made = entry_of(exact_number(cell, spelling.decimal), data_type)
        except CellError as error:
            raise error.at(place_of("line", row.line, column), cell) from None
        return known.setdefault(cell, made) if isinstance(cell, str) else made

    return [entry(row) for row in rows]
