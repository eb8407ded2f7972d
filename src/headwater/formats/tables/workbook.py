"""Reading a sheet of an Excel workbook."""

import re
import warnings
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from datetime import datetime, time
from decimal import Decimal
from typing import Any
from zipfile import BadZipFile

from headwater.formats.tables.grid import Chunk, Grid, locate_header, read_grid
from headwater.formats.tables.header import SAMPLE_ROWS, count_matches, headings, is_blank
from headwater.formats.tables.source import BATCH_BYTES, BATCH_ROWS, TableFile
from headwater.model.errors import DataError, suggest
from headwater.model.json_values import CellError, to_json_value
from headwater.model.syncs.tables import Batch, Json

_ZERO_PADDED = re.compile("00+")
_ESCAPED_SPACE = re.compile("_x(000[9AD])_")
_UNCALCULATED = re.compile(rb'<c ((?:(?!t="str")[^>])*)><f\b[^>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>')

# openpyxl's warnings are about styles and extensions, which change no value.
warnings.filterwarnings("ignore", module=r"openpyxl\.")


def read_workbook(table: TableFile) -> Iterator[Batch]:
    # Imported here since it would add a fifth of a second to every command.
    from openpyxl import load_workbook

    with _reporting_damage(table.name):
        book = load_workbook(table.content, read_only=True, data_only=True, keep_links=False)
    with closing(book):
        sheet = _choose_sheet(book.worksheets, table)
        _refuse_uncalculated(sheet, table.name)
        yield from read_grid(Grid(table, lambda: _chunks(sheet, table.name, BATCH_ROWS)))


@contextmanager
def _reporting_damage(name: str) -> Iterator[None]:
    """Turn the errors that openpyxl raises on a damaged file into a DataError."""
    try:
        yield
    except (BadZipFile, LookupError, OSError, RuntimeError, SyntaxError, TypeError, ValueError) as error:
        raise DataError(
            f"{name} is not an xlsx workbook, or is damaged. Save it again as .xlsx or CSV, "
            "or unpack it if it is a zip archive."
        ) from error


def _choose_sheet(sheets: list[Any], table: TableFile) -> Any:
    if (wanted := table.options.sheet) is not None:
        for sheet in sheets:
            if sheet.title.strip().casefold() == wanted.strip().casefold():
                return sheet
        known = suggest(wanted, [sheet.title for sheet in sheets])
        raise DataError(f"{table.name} has no sheet {wanted!r}, which `read: {{sheet}}` names. {known}")
    headers = {sheet: _header(sheet, table) for sheet in sheets if sheet.sheet_state == "visible"}
    if not headers:
        raise DataError(f"{table.name} shows no sheet. Name one in the dataset's `read: {{sheet: ...}}`.")
    fits = {
        sheet: (count_matches(header, table.expected), min(len(header), 2))
        for sheet, header in headers.items()
    }
    best = [sheet for sheet, fit in fits.items() if fit == max(fits.values())]
    if len(best) > 1 and headers[best[0]]:
        raise DataError(
            f"{table.name} has tables on the sheets {', '.join(repr(sheet.title) for sheet in best[:10])}. "
            "Name one in the dataset's `read: {sheet: ...}`."
        )
    return best[0]


def _header(sheet: Any, table: TableFile) -> list[str]:
    with closing(_chunks(sheet, table.name, SAMPLE_ROWS + abs(table.options.header_line or 0))) as chunks:
        sample = next(chunks, Chunk())
    index = locate_header(sample, table)
    return [] if index is None else [name for name in headings(sample.rows[index]) if name.strip()]


def _refuse_uncalculated(sheet: Any, name: str) -> None:
    """Raise a DataError if a formula has no saved result.

    Scripts save formulas without results, and openpyxl reads those as empty cells.
    """
    with _reporting_damage(name), sheet._get_source() as xml:
        tail = b""
        while block := xml.read(1 << 20):
            if b"<f" in (text := tail + block) and (found := _UNCALCULATED.search(text)):
                cell = re.search(rb'r="(\w+)"', found[1])
                raise DataError(
                    f"{f'Cell {cell[1].decode()}' if cell else 'A cell'} of {name} has a formula with no "
                    "saved result. Open the workbook in a spreadsheet program and save it."
                )
            tail = block[-16_384:]


def _chunks(sheet: Any, name: str, limit: int) -> Generator[Chunk, None, None]:
    # Some programs declare a sheet's size wrongly, and openpyxl would stop there.
    sheet.reset_dimensions()
    chunk, size = Chunk(), 0
    with _reporting_damage(name):
        for line, cells in enumerate(sheet.iter_rows(), 1):
            try:
                row = [_value(cell) for cell in cells]
            except CellError as error:
                raise error.at(f"Row {line} of {name}") from None
            while row and is_blank(row[-1]):
                row.pop()
            chunk.rows.append(row)
            chunk.lines.append(line)
            size += sum(len(cell) if isinstance(cell, str) else 8 for cell in row)
            if len(chunk.rows) == limit or size > BATCH_BYTES:
                yield chunk
                chunk, size = Chunk(), 0
    if chunk.rows:
        yield chunk


def _value(cell: Any) -> Json:
    value = cell.value
    if isinstance(value, str):
        return _ESCAPED_SPACE.sub(lambda found: chr(int(found[1], 16)), value) if "_x" in value else value
    if isinstance(value, float) and value.is_integer():
        value = int(Decimal(repr(value)))
    # Postcodes and part numbers are often numbers that only their format pads.
    if type(value) is int and value >= 0 and _ZERO_PADDED.fullmatch(cell.number_format):
        return str(value).zfill(len(cell.number_format))
    if isinstance(value, datetime) and value.time() == time() and "h" not in cell.number_format.lower():
        value = value.date()
    return to_json_value(value)
