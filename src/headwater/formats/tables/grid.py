"""Turning rows of cells, as CSV files and sheets have them, into rows by column name."""

import math
import re
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import chain, repeat
from operator import itemgetter

from headwater.formats.tables.columns import name_columns
from headwater.formats.tables.footer import Footer
from headwater.formats.tables.header import (
    SAMPLE_ROWS,
    count_matches,
    find_header,
    headings,
    is_blank,
    looks_like_data,
)
from headwater.formats.tables.note_signs import NoteSigns
from headwater.formats.tables.source import Chunk as Chunk
from headwater.formats.tables.source import TableFile
from headwater.model.cells.conversion import text_of
from headwater.model.cells.numbers import number_readings
from headwater.model.errors import DataError
from headwater.model.syncs.tables import Batch, Cells, Json
from headwater.notices import notify

_TOTAL = re.compile(r"\s*(?:(?:grand )?totals?|sum|summe|gesamt|totaal|totale):?\s*", re.IGNORECASE)
DECIMAL_COMMA = re.compile(r"\s*-?\d[\d.]*,(?:\d\d?|\d{4,})\s*")
SET_FOOTER = "If it is among notes below the table, give their first words in `read: {footer_from: ...}`."
_SET_HEADER = "give the header's line in the dataset's `read: {header_line: ...}`"


@dataclass(frozen=True, slots=True)
class Grid:
    """A CSV file or a sheet as rows of cells, before its header is found."""

    table: TableFile
    chunks: Callable[[], Generator[Chunk, None, None]]
    """A function that reads the rows, from the start each time it is called."""
    delimiter: str | None = None

    @property
    def is_sheet(self) -> bool:
        """Whether the grid is a sheet, whose cells have fixed places and types, so that no row is ragged."""
        return self.delimiter is None

    @property
    def unit(self) -> str:
        return "row" if self.is_sheet else "line"

    def place(self, line: int) -> str:
        return f"{self.unit.capitalize()} {line} of {self.table.name}"


def read_grid(grid: Grid) -> Iterator[Batch]:
    """Yield the rows under the header in at least one batch, without notes or a total below them."""
    batches = _batches(grid, notify)
    held = next(batches)
    for batch in batches:
        if batch.rows:
            if held.rows:
                yield held
            held = batch
    if held.rows and _is_total(held.rows[-1], held.lines[-1], grid):
        notify(f"{grid.place(held.lines[-1])} is the total of the rows above it, and was skipped.")
        held = replace(held, rows=held.rows[:-1], lines=held.lines[:-1])
    yield held


def locate_header(sample: Chunk, table: TableFile) -> int | None:
    """Return the header's index in the sample, or None. Without the option `header_line`, it is guessed."""
    line = table.options.header_line
    if line is None:
        return find_header(sample.rows[:SAMPLE_ROWS], table.expected)
    if line in sample.lines and not all(map(is_blank, sample.rows[sample.lines.index(line)])):
        return sample.lines.index(line)
    return None


def sample_rows(header: list[Json], below: Chunk, table: TableFile, *, is_sheet: bool) -> list[list[Json]]:
    """Return the first rows under the header, without notes."""
    sample = Chunk(below.rows[:SAMPLE_ROWS], below.lines[:SAMPLE_ROWS])
    footer = Footer(table.options, NoteSigns(header, sample.rows, is_sheet=is_sheet))
    return next(footer.rows_above([sample])).rows


def _batches(grid: Grid, tell: Callable[[str], None] | None = None) -> Iterator[Batch]:
    table = grid.table
    with closing(grid.chunks()) as chunks:
        first = next((chunk for chunk in chunks if _reaches_header(chunk, table)), Chunk())
        header_index = locate_header(first, table)
        if header_index is None and table.options.header_line is not None:
            raise DataError(
                f"{table.name} has no column names on {grid.unit} {table.options.header_line}. "
                "Correct the dataset's `read: {header_line}`, which counts from 1."
            )
        if header_index is None:
            raise DataError(f"{table.name} is empty. A table needs at least a row of column names.")
        body = Chunk(first.rows[header_index + 1 :], first.lines[header_index + 1 :])
        header = first.rows[header_index]
        footer = Footer(table.options, NoteSigns(header, body.rows[:SAMPLE_ROWS], is_sheet=grid.is_sheet))
        sample = sample_rows(header, body, table, is_sheet=grid.is_sheet)
        layout = _Layout(grid, header, first.lines[header_index], sample)
        del first
        for chunk in footer.rows_above(chain([body], chunks)):
            yield layout.batch(chunk)
    if tell and footer.first_line:
        is_guess = table.options.footer_rows is None and not table.options.footer_from
        fix = " If they are rows, set the dataset's `read: {footer_rows: 0}`." if is_guess else ""
        tell(f"{grid.place(footer.first_line)} and all below it were skipped as notes.{fix}")


def _reaches_header(chunk: Chunk, table: TableFile) -> bool:
    if table.options.header_line is not None:
        return chunk.lines[-1] >= table.options.header_line
    return not all(map(is_blank, chain.from_iterable(chunk.rows)))


class _Layout:
    """The columns that a header defines. It checks rows against them, and makes batches of the rows."""

    def __init__(self, grid: Grid, header: list[Json], line: int, sample: list[list[Json]]) -> None:
        table = grid.table
        self._grid, self._header, self._line = grid, header, line
        self._place = grid.place(line)
        is_confirmed = table.options.header_line or count_matches(header, table.expected)
        if not is_confirmed and looks_like_data(header, sample):
            raise DataError(
                f"{self._place} looks like values, not column names. Add a header above it, or {_SET_HEADER}."
            )
        self._names = name_columns(headings(header), table.expected, self._place)
        self._used = [index for index, heading in enumerate(header) if not is_blank(heading)]
        self._first_cell = itemgetter(self._used[0])
        self._width = self._used[-1] + 1
        # Trailing separators are harmless only if all rows have them. On one row, the extra cell may as
        # well come from a separator inside a value, which has shifted the cells after it.
        lengths = {len(row) for row in sample if not all(map(is_blank, row))}
        self._lengths = {len(header)}
        if len(lengths) == 1 and min(lengths) >= self._width:
            self._lengths |= lengths
        self._comma_locale = grid.delimiter == ";" or (
            grid.delimiter != "," and any(map(DECIMAL_COMMA.fullmatch, headings(list(chain(*sample)))))
        )
        # Joining two files leaves the second one's byte-order mark in front of its header.
        self._repeated_headers = [header, [f"\ufeff{header[0]}", *header[1:]]] if len(self._used) > 1 else []

    def batch(self, chunk: Chunk) -> Batch:
        grid = self._grid
        if grid.is_sheet or not self._is_regular(chunk.rows):
            chunk = self._regularize(chunk)
        rows = chunk.rows
        for header in self._repeated_headers:
            if header in rows:
                raise DataError(
                    f"{grid.place(chunk.lines[rows.index(header)])} repeats the header, as where two files "
                    f"were joined. Remove that {grid.unit}."
                )
        for index in sorted(set(range(len(self._names))).difference(self._used)):
            if not all(is_blank(row[index]) for row in rows):
                self._used = sorted([*self._used, index])
        columns = tuple(self._names[index] for index in self._used)
        if self._used[-1] >= len(columns):
            rows = [[row[index] for index in self._used] for row in rows]
        named: list[Cells] = list(map(dict, map(zip, repeat(columns), rows)))
        return Batch(columns, named, chunk.lines, grid.table.bytes_read(), grid.unit, self._comma_locale)

    def _is_regular(self, rows: list[list[Json]]) -> bool:
        """Whether all rows are as long as the header, with a value in the first used column.

        This is the usual case, so it is checked without a loop in Python.
        """
        return set(map(len, rows)) == {len(self._header)} and all(map(str.strip, map(self._first_cell, rows)))

    def _regularize(self, chunk: Chunk) -> Chunk:
        """Drop the empty rows, and give each of the others a cell for every column."""
        is_sheet = self._grid.is_sheet
        if is_sheet and (extra := max(map(len, chunk.rows), default=0) - len(self._names)) > 0:
            self._names = name_columns([*self._names, *[""] * extra], (), self._place)
            for header in self._repeated_headers:
                header.extend([None] * extra)
        width = len(self._names)
        kept = Chunk()
        for row, line in zip(chunk.rows, chunk.lines, strict=True):
            if all(map(is_blank, row)):
                continue
            if len(row) != width:
                if not is_sheet and (len(row) not in self._lengths or not all(map(is_blank, row[width:]))):
                    raise self._ragged_error(row, line)
                row = row[:width] + [None if is_sheet else ""] * (width - len(row))
            kept.rows.append(row)
            kept.lines.append(line)
        return kept

    def _ragged_error(self, row: list[Json], line: int) -> DataError:
        fix = (
            "Put quotes around a cell that holds the separator, or correct `read: {delimiter}`"
            if len(row) > len(self._header)
            else "Add the missing separators, put quotes around a cell with a line break, or remove the line"
        )
        return DataError(
            f"{self._grid.place(line)} has {len(row)} {'cell' if len(row) == 1 else 'cells'}, but the header on line "
            f"{self._line} has {len(self._header)}. {fix}. If that is not the header, {_SET_HEADER}. "
            f"{SET_FOOTER}",
            cell=" | ".join(row)[:200],
        )


def _amounts(cell: Json) -> dict[str, float]:
    """Return the cell's value as a number, for each decimal mark with which it is one."""
    if isinstance(cell, str):
        return {decimal: float(value) for decimal, value in number_readings(cell).items()}
    return dict.fromkeys(".,", float(cell)) if type(cell) in (int, float) else {}


def _is_total(row: Cells, line: int, grid: Grid) -> bool:
    """Whether the last row only adds up the others. Its label is not enough: a firm can be called Total."""
    cells = [(column, cell) for column, cell in row.items() if not is_blank(cell)]
    if not _TOTAL.fullmatch(text_of(cells[0][1])) or not all(_amounts(cell) for _, cell in cells[1:]):
        return False
    stated = {(column, mark): total for column, cell in cells[1:] for mark, total in _amounts(cell).items()}
    sums = dict.fromkeys(stated, 0.0)
    count = 0
    for above in _rows_above(line, grid):
        count += 1
        for column, _ in cells[1:]:
            for mark, amount in _amounts(above.get(column)).items():
                sums[column, mark] = sums.get((column, mark), 0.0) + amount
    return count > 1 and any(
        total and math.isclose(total, sums[key], abs_tol=0.005) for key, total in stated.items()
    )


def _rows_above(line: int, grid: Grid) -> Iterator[Cells]:
    for batch in _batches(grid):
        yield from (row for row, row_line in zip(batch.rows, batch.lines, strict=True) if row_line < line)
