"""Writing CSV that is safe to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from datetime import date
from typing import TypeAlias

Cell: TypeAlias = str | int | float | date

# What a spreadsheet would run as a formula, or turn into a number or a date.
_NOT_TEXT = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n]|\s*\.?\d[\d\s.,:/%eE+\-]*$")


def write_csv(rows: Iterable[Sequence[Cell]]) -> str:
    """Return the rows as CSV, with an apostrophe before text that a spreadsheet would not keep as text."""
    text = io.StringIO()
    # Quoting all text keeps a cell whole where the spreadsheet also splits at semicolons.
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(
        [f"'{cell}" if isinstance(cell, str) and _NOT_TEXT.match(cell) else cell for cell in row]
        for row in rows
    )
    written = text.getvalue()
    # Excel reads UTF-8 only after a byte order mark.
    return written if written.isascii() else f"\ufeff{written}"
