"""Checking that every cell of a column converts to a property's type, and finding the column's spelling."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime

from headwater.model.cells.conversion import (
    AMBIGUOUS_DATE,
    AMBIGUOUS_NUMBER,
    INTEGERS,
    SPELLED,
    UNSETTLED,
    convert,
    is_missing,
    text_of,
)
from headwater.model.cells.dates import DOTTED, time_readings
from headwater.model.cells.numbers import CURRENCY, number_readings, to_ascii
from headwater.model.errors import DataError
from headwater.model.json_values import CellError, place_of
from headwater.model.syncs.tables import Batch, DateOrder, Json, PropertyType, Spelling

_NUMBERS = (PropertyType.NUMBER, PropertyType.INTEGER)
_TIMES = (PropertyType.DATE, PropertyType.TIMESTAMP)
_MAX_SHAPES = 50_000

_ONES = bytes.maketrans(b"23456789", b"11111111")
_CLOCK = r"(?:[01]\d|2[0-3]):[0-5]\d(?::[0-5]\d(?:\.\d{1,9})?)?"
_ISO = rf"(?:[12]\d{{3}}-\d\d-\d\d(?:[T ]{_CLOCK}(?:Z|[-+][01]\d(?::?[0-5]\d)?)?)?)?"
_ISO_COLUMN = re.compile(rf"(?:{_ISO}\n)*+", re.ASCII)
_PLAIN_CLOCK = re.compile(rf" (?:{_CLOCK}|(?:0?\d|1[0-2]):[0-5]\d(?::[0-5]\d)?(?: [AP]M)?)\n", re.ASCII)

# Where the digits themselves decide whether a number is in range or whole.
_DIGITS_MATTER = {
    PropertyType.NUMBER: re.compile(r"[eE][-+]?\d{3}|[^\x00-\x7f€£¥\u00a0\u202f]"),
    PropertyType.INTEGER: re.compile(r"[eE]|.{19}|[^\x00-\x7f€£¥\u00a0\u202f]"),
}


class ColumnCheck:
    """Checks one column over all batches of a sync. Once `finish` returns a spelling, each cell converts with it.

    Cells of one shape (`1,101.01` for `4,205.07`) convert alike and are the same evidence, so only the
    first of each shape is read.
    """

    def __init__(self, column: str, to: PropertyType, spelling: Spelling = UNSETTLED) -> None:
        self._column = column
        self._to = to
        self._spelling = spelling
        self._settled: str | None = spelling.decimal if to in _NUMBERS else spelling.dates
        self._settled_at: str | None = None
        self._customary: str | None = None
        self._doubt: DataError | None = None
        self._assumed: DataError | None = None
        """The error for an ambiguous number such as `1.234`, which was assumed to have a decimal point."""
        self._has_sheet_numbers = False
        self._errors: dict[str, DataError] = {}
        """By decimal mark, the error of the first cell that fails with it, from before the mark was settled."""
        self._currency: str | None = None
        self._shapes: set[str] = {""}

    def add(self, batch: Batch) -> None:
        if self._to is PropertyType.TEXT:
            return
        column = self._column
        cells = [row.get(column) for row in batch.rows]
        if marks := self._spelling.missing:
            # A mark such as -999 must not vouch for the numbers of its shape.
            cells = [None if is_missing(cell, marks) else cell for cell in cells]
        kinds = set(map(type, cells))
        self._has_sheet_numbers |= batch.unit == "row" and not kinds.isdisjoint((int, float))
        if kinds <= {str, type(None)}:
            shapes = self._shapes_of(cells if kinds == {str} else [cell or "" for cell in cells])
        elif self._are_typed(cells, kinds - {type(None)}):
            return
        else:
            shapes = None
        if shapes is None:
            for cell, line in zip(cells, batch.lines, strict=True):
                self._check(cell, line, batch)
        elif not self._shapes.issuperset(shapes):
            self._check_new(shapes, cells, batch)

    def finish(self) -> Spelling:
        """Return the column's spelling. Raises DataError if it is ambiguous, or if a cell fails with it."""
        # A spreadsheet leaves a number as text among real ones when it is spelled for another locale.
        doubt = self._doubt or (self._assumed if self._has_sheet_numbers else None)
        if doubt and not self._settled:
            raise doubt
        settled = self._settled or self._customary
        if settled in self._errors:
            raise self._errors[settled]
        return self._spelled(settled)

    def _spelled(self, choice: str | None) -> Spelling:
        if choice and self._to in _NUMBERS:
            return replace(self._spelling, decimal=choice)
        if choice and self._to in _TIMES:
            return replace(self._spelling, dates=DateOrder(choice))
        return self._spelling

    def _are_typed(self, cells: list[Json], kinds: set[type]) -> bool:
        """Whether the cells already are values of the property's type."""
        if self._to in _NUMBERS and kinds == {int}:
            numbers = [0, *filter(None, cells)]
            return min(numbers) in INTEGERS and max(numbers) in INTEGERS
        if self._to is PropertyType.NUMBER and kinds <= {int, float}:
            return _holds_for_all(math.isfinite, cells)
        if self._to is PropertyType.JSON:
            return str not in kinds
        return self._to is PropertyType.BOOLEAN and kinds == {bool}

    def _shapes_of(self, texts: list[Json]) -> Sequence[str] | None:
        """The shape of each text, no shapes if all are known to convert, or None if a text holds a line break."""
        joined = "\n".join(texts) + "\n"
        if joined.count("\n") != len(texts):
            return None
        if self._to in _NUMBERS:
            # Bytes translate at full speed even where the text is not ASCII.
            ones = joined.encode(errors="replace").translate(_ONES)
            return ones.decode().split("\n")[:-1]
        if self._to not in _TIMES:
            return texts
        if _ISO_COLUMN.fullmatch(joined) and _holds_for_all(datetime.fromisoformat, texts):
            return ()
        return _PLAIN_CLOCK.sub(" 0:00\n", joined).split("\n")[:-1]

    def _check_new(self, shapes: Sequence[str], cells: list[Json], batch: Batch) -> None:
        known, digits_matter = self._shapes, _DIGITS_MATTER.get(self._to)
        for shape, cell, line in zip(shapes, cells, batch.lines, strict=True):
            if shape not in known:
                self._check(cell, line, batch)
                fits = len(shape) < 60 and len(known) < _MAX_SHAPES
                if fits and not (digits_matter and digits_matter.search(shape)):
                    known.add(shape)

    def _check(self, cell: Json, line: int, batch: Batch) -> None:
        if is_missing(cell):
            return
        try:
            readings = self._readings(cell)
            if len(readings) == 1:
                self._settle(next(iter(readings)), f"{batch.unit} {line}")
            elif not self._settled and len(set(readings.values())) > 1:
                self._put_off(cell, line, batch)
                return
            convert(cell, self._to, self._spelled(self._settled))
        except CellError as error:
            raise error.at(place_of(batch.unit, line, self._column), cell) from None

    def _readings(self, cell: Json) -> Mapping[Json, object]:
        if self._to in _TIMES:
            return time_readings(text_of(cell))
        if self._to not in _NUMBERS or not isinstance(cell, str):
            return {}
        if sign := CURRENCY.search(cell):
            if self._currency not in (None, sign[0]):
                raise CellError(
                    "is in another currency than those above it. Give the currency its own column."
                )
            self._currency = sign[0]
        return number_readings(cell)

    def _settle(self, choice: str, place: str) -> None:
        if not self._settled:
            self._settled, self._settled_at = choice, place
        elif choice != self._settled and self._settled_at:
            setting = "decimal" if self._to in _NUMBERS else "dates"
            raise CellError(
                f"has {SPELLED[choice]}, but {self._settled_at} has {SPELLED[self._settled]}. Write the "
                f"whole column one way: the dataset's `read: {{{setting}}}` setting can name only one."
            )

    def _put_off(self, cell: Json, line: int, batch: Batch) -> None:
        """Keep what `finish` needs to judge a cell that has two readings."""
        place = place_of(batch.unit, line, self._column)
        if self._to in _TIMES:
            if DOTTED.match(cell):
                self._customary = DateOrder.DAY_FIRST
            else:
                self._doubt = self._doubt or CellError(AMBIGUOUS_DATE).at(place, cell)
            return
        failed = set()
        for decimal in ".,":
            try:
                convert(cell, self._to, Spelling(decimal=decimal))
            except CellError as error:
                failed.add(decimal)
                self._errors.setdefault(decimal, error.at(place))
        mark = "," if "," in to_ascii(cell) else "."
        usual = "," if batch.comma_locale else "."
        if mark == usual == ".":
            self._customary = "."
            self._assumed = self._assumed or CellError(AMBIGUOUS_NUMBER).at(place, cell)
        elif mark != usual and failed == {mark}:
            # Only the thousands reading is whole, and the file's form agrees with it.
            self._settle(usual, f"{batch.unit} {line}")
        else:
            self._doubt = self._doubt or CellError(AMBIGUOUS_NUMBER).at(place, cell)


def _holds_for_all(test: Callable[[Json], object], cells: list[Json]) -> bool:
    try:
        return all(map(test, filter(None, cells)))
    except (ValueError, OverflowError):
        return False
