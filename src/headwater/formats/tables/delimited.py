"""Reading CSV and TSV files, and detecting their separator and quoting."""

import csv
import re
from collections.abc import Generator, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from io import StringIO
from itertools import islice
from typing import TYPE_CHECKING, TextIO

from headwater.formats.tables.grid import (
    DECIMAL_COMMA,
    SET_FOOTER,
    Chunk,
    Grid,
    locate_header,
    read_grid,
    sample_rows,
)
from headwater.formats.tables.header import SAMPLE_ROWS, count_matches, is_blank
from headwater.formats.tables.source import BATCH_BYTES, BATCH_ROWS, MAX_ROW_CHARACTERS, TableFile
from headwater.model.cells.numbers import number_readings
from headwater.model.errors import DataError
from headwater.model.syncs.tables import Batch

if TYPE_CHECKING:
    from _csv import Reader

_Parsed = tuple[list[str], list[list[str]], int]

_SAMPLE_CHARACTERS = 1 << 18
_SEP_LINE = re.compile(r'"?sep=([^\r\n"])"?[,;\t]*(?:\r\n|\r|\n)', re.IGNORECASE)
_NAMED_DELIMITERS = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "pipe": "|", "space": " "}


@dataclass(frozen=True, slots=True)
class _Dialect:
    delimiter: str
    skipped: int = 0
    """The number of lines before the table, which are not parsed as CSV."""
    padded: bool = False
    """Whether a space follows every separator."""
    quoted: bool = True

    def reader(self, lines: Iterable[str], *, strict: bool = True) -> "Reader":
        return csv.reader(
            islice(lines, self.skipped, None),
            delimiter=self.delimiter,
            skipinitialspace=self.padded,
            quoting=csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE,
            strict=strict,
        )


def read_delimited(table: TableFile) -> Iterator[Batch]:
    # The csv module has one limit for the whole process, by default too low for a long text.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_CHARACTERS))
    encoding = table.find_encoding()
    with table.text(encoding, newline="") as text:
        sample = text.read(_SAMPLE_CHARACTERS) + text.readline(MAX_ROW_CHARACTERS)
    if sample.lstrip().startswith("```"):
        raise DataError(f"{table.name} starts with a Markdown code fence. Remove the ``` lines.")
    dialect = _find_dialect(sample, table)

    def chunks() -> Generator[Chunk, None, None]:
        with table.text(encoding, newline="") as text:
            yield from _chunks(text, dialect, table.name)

    return read_grid(Grid(table, chunks, dialect.delimiter))


def _chunks(text: TextIO, dialect: _Dialect, name: str) -> Iterator[Chunk]:
    size = 0

    def bounded_lines() -> Iterator[str]:
        nonlocal size
        while line := text.readline(MAX_ROW_CHARACTERS):
            length = len(line)
            if length == MAX_ROW_CHARACTERS:
                raise csv.Error("limit")
            size += length
            yield line

    reader = dialect.reader(bounded_lines())
    start = offset = dialect.skipped + 1
    rows: list[list[str]] = []
    lines: list[int] = []
    try:
        for row in reader:
            rows.append(row)
            lines.append(start)
            start = reader.line_num + offset
            if size > BATCH_BYTES or len(rows) == BATCH_ROWS:
                yield Chunk(rows, lines)
                rows, lines, size = [], [], 0
    except csv.Error as error:
        # The table may end above the fault, and then nothing more is asked for.
        if rows:
            yield Chunk(rows, lines)
        raise DataError(f"Line {start} of {name} {_explain(error)}") from None
    if rows:
        yield Chunk(rows, lines)


def _explain(error: csv.Error) -> str:
    fix = f'Close the quote, and write a quote inside a quoted cell twice (""). {SET_FOOTER}'
    if "limit" in str(error):
        return (
            f"runs on for more than {MAX_ROW_CHARACTERS:,} characters. Shorten it, or close its open quote."
        )
    if "end of data" in str(error):
        return f"opens a quote that is never closed. {fix}"
    return f"has a quote that is not closed, or text after a closing quote. {fix}"


def _find_dialect(sample: str, table: TableFile) -> _Dialect:
    hint = _SEP_LINE.match(sample)
    candidates = "\t,;|" if table.options.format == "tsv" else ",;\t|"
    if given := table.options.delimiter:
        candidates = _NAMED_DELIMITERS.get(given.lower(), given)
        if len(candidates) != 1 or candidates in '"\r\n':
            raise DataError("The dataset's `read: {delimiter}` must be `tab` or one character, not a quote.")
    elif hint:
        candidates = hint[1]
    elif _is_one_column_of_numbers(sample):
        candidates = ";"
    header_line = table.options.header_line or 1
    usual = _Dialect(candidates[0], skipped=max(header_line - 1, 1 if hint else 0))
    dialects = [usual, *(replace(usual, delimiter=mark) for mark in candidates[1:] if mark in sample)]
    dialects = [_with_padding_and_quoting(dialect, sample, table) for dialect in dialects]
    if len(dialects) == 1:
        return dialects[0]
    parsed = {dialect: _parse_sample(dialect, sample, table) for dialect in dialects}
    # Another separator may split a note below a table, which then looks like a header under a long title.
    table_ends = [
        above + len(rows)
        for header, rows, above in parsed.values()
        if len(header) > 1 and {len(row) for row in rows} == {len(header)}
    ]
    end = min(table_ends, default=SAMPLE_ROWS)
    return max(dialects, key=lambda dialect: _fit(dialect, parsed[dialect], end, table))


def _is_one_column_of_numbers(sample: str) -> bool:
    """Whether the sample is a single column of numbers with decimal commas.

    Such a file has no separator to show that its commas start decimals.
    """
    header, _, rest = sample.replace("\r", "\n").strip().partition("\n")
    cells = rest.split()[:SAMPLE_ROWS]
    return (
        not any(mark in header for mark in ",;\t|")
        and any(map(DECIMAL_COMMA.fullmatch, cells))
        and all(map(number_readings, cells))
    )


def _parse_sample(dialect: _Dialect, sample: str, table: TableFile) -> _Parsed:
    """Return the sample's header, the rows under it that are not empty, and the number of rows above it."""
    reader = dialect.reader(StringIO(sample, newline=""), strict=False)
    chunk = Chunk()
    start = dialect.skipped + 1
    with suppress(csv.Error):  # The real reading reports it, with its line.
        for row in islice(reader, SAMPLE_ROWS):
            chunk.rows.append(row)
            chunk.lines.append(start)
            start = reader.line_num + dialect.skipped + 1
    header_index = locate_header(chunk, table)
    if header_index is None:
        return [], [], 0
    header, below = (
        chunk.rows[header_index],
        Chunk(chunk.rows[header_index + 1 :], chunk.lines[header_index + 1 :]),
    )
    rows = sample_rows(header, below, table, is_sheet=False)
    return header, [row for row in rows if not all(map(is_blank, row))], header_index


def _with_padding_and_quoting(dialect: _Dialect, sample: str, table: TableFile) -> _Dialect:
    """Adjust a dialect for a space after every separator, or for TSV in which quotes are only text."""
    header, _, _ = _parse_sample(dialect, sample, table)
    if dialect.delimiter != "\t":
        names = [name for name in header[1:] if name]
        return replace(dialect, padded=bool(names) and all(name.startswith(" ") for name in names))
    literal = replace(dialect, quoted=False)
    header, rows, _ = _parse_sample(literal, sample, table)
    starts = [cell for row in (header, *rows) for cell in row if cell.startswith('"')]
    is_even = all(len(row) == len(header) for row in rows)
    is_closed = any(cell.endswith('"') for row in (header, *rows) for cell in row)
    return literal if starts and is_even and not is_closed else dialect


def _fit(dialect: _Dialect, parsed: _Parsed, table_end: int, table: TableFile) -> tuple[float, ...]:
    """Score how well a dialect explains the sample. In a tie the first wins, which is the file extension's."""
    header, rows, above = parsed
    even = sum(len(row) == len(header) for row in rows) / len(rows) if rows else int(not above)
    stray_quotes = sum('"' in name for name in header)
    # Commas turn up in names and numbers, while tabs and semicolons on every line are there to separate.
    is_deliberate = dialect.delimiter in "\t;" and even == 1
    is_split = len(header) > 1
    return (
        count_matches(header, table.expected),
        above <= table_end,
        is_split,
        even,
        -stray_quotes,
        is_split and is_deliberate,
        -above,
    )
