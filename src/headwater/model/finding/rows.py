"""Filtering and sorting rows, whose cells are stored as they were written and have no types of their own."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal

from headwater.model.cells import ColumnCheck, convert
from headwater.model.cells.conversion import exact_number, is_missing, text_of
from headwater.model.errors import DataError, HeadwaterError, LimitError
from headwater.model.finding.filters import Filter, filter_of, require_order
from headwater.model.finding.orders import Order, Place, SortField
from headwater.model.finding.questions import Condition, Operator, Ordering, Question
from headwater.model.finding.sort_keys import EMPTY, Entry, entry_of
from headwater.model.json_values import CellError, excerpt, place_of
from headwater.model.paging import Page
from headwater.model.records import Row
from headwater.model.syncs.tables import Batch, DateOrder, Json, PropertyType, Spelling

PLAIN_NUMBER = r"-?[0-9]{1,40}(?:\.(?:[0-9]{1,2}|[0-9]{4,40}))?"
"""A number that has one reading. With three decimals, its point could separate thousands."""
MAX_SHAPES = 10_000
"""How many cells may stand for a column of a version that is not read whole."""

_BOUNDS = (Operator.GT, Operator.GTE, Operator.LT, Operator.LTE)
_NUMBER = re.compile(r"[-+]?[0-9]+(?:\.[0-9]+)?")
_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_NUMBERS = (PropertyType.NUMBER, PropertyType.INTEGER)
_SPELLED = (*_NUMBERS, PropertyType.DATE, PropertyType.TIMESTAMP)
_GUESSED = (PropertyType.NUMBER, PropertyType.TIMESTAMP)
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
    if data_type is PropertyType.TEXT:
        if not all(text.strip() for text in found.exact_values()):
            raise _blank(condition.field, "with `isNull: true`")
        if Operator.NE in condition.operands and not text_of(condition.operands[Operator.NE]).strip():
            raise _blank(condition.field, "that have one with `isNull: false`")
    return found


def _blank(column: str, how: str) -> HeadwaterError:
    return HeadwaterError(f"A blank cell has no value. Find the cells of {column!r} {how}.")


def spelled_columns(question: Question, filters: Sequence[RowFilter]) -> list[str]:
    """The columns in which the reading of one cell can depend on the others."""
    compared = (found.condition.field for found in filters if found.data_type in _SPELLED)
    ordered = (ordering.field for ordering in question.order_by if ordering.read_as in (None, *_SPELLED))
    return list(dict.fromkeys((*compared, *ordered)))


def _has_reading(cell: Json, data_type: PropertyType) -> bool:
    """Whether a cell can be read as this type. Which reading is meant may still be in doubt."""
    for spelling in _EITHER_SPELLING:
        with suppress(DataError):
            return convert(cell, data_type, spelling) is not None
    return False


def _type_compared(condition: Condition) -> PropertyType:
    """The type that a condition's values call for. Text is a number or a time only as a bound."""
    values = condition.values()
    if any(isinstance(value, list | dict) for value in values):
        return PropertyType.JSON
    if any(isinstance(value, bool) for value in values):
        return PropertyType.BOOLEAN
    if any(isinstance(value, int | float) for value in values):
        return PropertyType.NUMBER
    if bounds := [condition.operands[name] for name in _BOUNDS if name in condition.operands]:
        if all(map(_NUMBER.fullmatch, values)):
            return PropertyType.NUMBER
        if all(map(_DATE.fullmatch, values)):
            return PropertyType.DATE
        if all(map(_DATE.match, values)):
            return PropertyType.TIMESTAMP
        # As text, 10 would come before 9,5 and every ISO date after 01/02/2026.
        if all(any(_has_reading(bound, guessed) for guessed in _GUESSED) for bound in bounds):
            raise HeadwaterError(
                f"It is not clear whether {condition.field!r} is to be compared with "
                f"{' and '.join(repr(excerpt(value)) for value in values)} as text. Write numbers as 1234.5 and "
                "dates as 2026-04-03, or name a type in `readAs`."
            )
    return PropertyType.TEXT


@dataclass(frozen=True, slots=True)
class Table:
    """Some rows of one version, and what its sync knew of how they write numbers and dates."""

    rows: Sequence[Row]
    spellings: Mapping[str, Spelling]
    usual: Spelling
    """The spelling of a column that no object type reads: what the dataset's `read` settings say."""
    comma_locale: bool
    samples: Mapping[str, Page[Row]] = field(default_factory=dict)
    """Where `rows` are not all: for each of the `spelled_columns`, a row of the version for each shape of cell."""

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
        return placed, Order(tuple(sort_field for sort_field, _ in sorted_by))

    def _sorted(self, ordering: Ordering) -> tuple[SortField, list[Entry]]:
        """A column is sorted as numbers if all its cells are numbers, else as times if all are, else as text."""
        name, data_type = ordering.field, ordering.read_as
        if data_type is None:
            cells = [row.data.get(name) for row in (*self.samples.get(name, ()), *self.rows)]
            data_type = next(
                (found for found in _GUESSED if self._all_are(found, name, cells)), PropertyType.TEXT
            )
        require_order(name, data_type)
        return SortField(name, data_type, ordering.descending), self._entries(name, data_type)

    def _all_are(self, data_type: PropertyType, column: str, cells: Sequence[Json]) -> bool:
        """Whether every cell has a reading of this type. Which reading is meant may still be in doubt."""
        marks = self.spellings.get(column, self.usual).missing
        distinct = {repr(cell): cell for cell in cells}.values()
        return all(is_missing(cell, marks) or _has_reading(cell, data_type) for cell in distinct)

    def _witnesses(self, column: str, data_type: PropertyType) -> list[Row]:
        """The samples that can tell how a column is spelled. One that is not of the type tells nothing."""
        if data_type not in _SPELLED or column not in self.samples:
            return []
        if self.samples[column].more:
            raise LimitError(
                f"The cells of {column!r} are written in more than {MAX_SHAPES:,} ways, too many to tell how they are "
                f"read as {data_type}. {_AS_TEXT} Or raise HEADWATER_MAX_SCANNED_ROWS."
            )
        return [row for row in self.samples[column] if _has_reading(row.data[column], data_type)]

    def _entries(self, column: str, data_type: PropertyType) -> list[Entry]:
        """The entry of each row's cell. One that is not of the type is refused, since it might be a match."""
        check = ColumnCheck(column, data_type, self.spellings.get(column, self.usual))
        checked = [*self.rows, *self._witnesses(column, data_type)]
        lines = [row.line for row in checked]
        try:
            check.add(Batch((column,), [row.data for row in checked], lines, comma_locale=self.comma_locale))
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
