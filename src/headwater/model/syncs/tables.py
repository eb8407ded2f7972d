"""Batches of rows on their way from a source into a dataset, and the settings for reading them."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from enum import StrEnum
from typing import Any, TypeAlias

Json: TypeAlias = Any
Cells: TypeAlias = dict[str, Json]
"""A row by column name. A text file's cells are strings exactly as written; a typed source's are JSON."""


class DateOrder(StrEnum):
    DAY_FIRST = "day_first"
    MONTH_FIRST = "month_first"


@dataclass(frozen=True, slots=True)
class Spelling:
    """The decimal mark and the order of day and month that a column uses. None means not known yet."""

    decimal: str | None = None
    dates: DateOrder | None = None
    missing: tuple[str, ...] = ()
    """The column's own marks for no value, beside the usual ones."""


@dataclass(frozen=True, slots=True)
class ReadOptions:
    """A dataset's `read:` settings. A setting that is None is detected from the file."""

    format: str | None = None
    delimiter: str | None = None
    encoding: str | None = None
    header_line: int | None = None
    sheet: str | None = None
    records: str | None = None
    """The dotted path to the array of records in a JSON document."""
    decimal: str | None = None
    dates: DateOrder | None = None
    missing: tuple[str, ...] = ()
    """Further marks for no value, in columns of any type but TEXT."""
    footer_from: str | None = None
    """The text with which the notes below the table start."""
    footer_rows: int | None = None
    """How many of the last rows are notes, not counting empty ones."""

    @property
    def spelling(self) -> Spelling:
        """What these settings say of every column's spelling."""
        return Spelling(self.decimal, self.dates, self.missing)

    def for_digest(self) -> dict[str, Json]:
        """The settings as stored digests cover them. One that a release added counts only if it is set."""
        added = ("missing", "footer_from", "footer_rows")
        return {
            name: value
            for name, value in asdict(self).items()
            if name not in added or value not in (None, ())
        }


@dataclass(frozen=True, slots=True)
class Batch:
    """Some thousands of a source's rows. Rows travel in batches so that no reader holds a whole file."""

    columns: tuple[str, ...]
    """All columns met so far, in order. A table with a header and no rows yields one empty batch."""
    rows: Sequence[Cells]
    lines: Sequence[int]
    """Where each row starts, from 1, for messages."""
    bytes_read: int = 0
    """The bytes read from the whole source so far, for reporting progress."""
    unit: str = "line"
    """What `lines` count: "line", "row" or "record"."""
    comma_locale: bool = False
    """Whether the file's form (semicolons, say) hints at decimal commas, so that `1.234` needs other evidence."""
    types: tuple[str | None, ...] = ()
    """The source's own type for each column, where it has types."""

    def only(self, places: Sequence[int]) -> "Batch":
        """A copy of the batch with only the rows at these indexes."""
        return replace(self, rows=[self.rows[n] for n in places], lines=[self.lines[n] for n in places])


class PropertyType(StrEnum):
    TEXT = "TEXT"
    NUMBER = "NUMBER"
    INTEGER = "INTEGER"
    BOOLEAN = "BOOLEAN"
    DATE = "DATE"
    TIMESTAMP = "TIMESTAMP"
    JSON = "JSON"
