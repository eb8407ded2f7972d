"""Turning records, which are JSON objects, into batches of rows."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache

import orjson

from headwater.formats.tables.columns import MAX_COLUMNS, name_columns
from headwater.formats.tables.source import BATCH_BYTES, BATCH_ROWS
from headwater.model.errors import DataError
from headwater.model.json_values import CellError, excerpt, place_of, to_json_value
from headwater.model.syncs.tables import Batch, Cells, Json


def batch_records(records: Iterable[Json], expected: Sequence[str] = ()) -> Iterator[Batch]:
    """Yield parsed records as rows, in at least one batch. A key that a record lacks stays out of its row."""
    return batch_numbered(enumerate(records, 1), expected, "record", lambda: 0)


def batch_numbered(
    records: Iterable[tuple[int, Json]], expected: Sequence[str], unit: str, bytes_read: Callable[[], int]
) -> Iterator[Batch]:
    """Batch records that come with their numbers. `unit` says what those count, such as "line"."""
    columns: dict[str, None] = {}
    rows: list[Cells] = []
    lines: list[int] = []
    line = size = 0

    @lru_cache(maxsize=256)
    def names_for(keys: tuple[str, ...]) -> list[str]:
        place = f"{unit.capitalize()} {line}"
        names = name_columns(list(map(str, keys)), expected, place)
        columns.update(dict.fromkeys(names))
        if len(columns) > MAX_COLUMNS:
            raise DataError(
                f"{place} takes the table past {MAX_COLUMNS} columns. Nest keys that vary in one."
            )
        return names

    for line, record in records:
        if len(rows) == BATCH_ROWS or size > BATCH_BYTES:
            yield Batch(tuple(columns), rows, lines, bytes_read(), unit)
            rows, lines, size = [], [], 0
        if not isinstance(record, dict):
            raise DataError(
                f'{unit.capitalize()} {line} is not an object. Write each row as {{"column": value}}.',
                cell=excerpt(record),
            )
        row = dict(zip(names_for(tuple(record)), record.values(), strict=True))
        size += _make_storable(row, unit, line)
        rows.append(row)
        lines.append(line)
    yield Batch(tuple(columns), rows, lines, bytes_read(), unit)


def _make_storable(row: Cells, unit: str, line: int) -> int:
    """Make the row's cells storable in place, and return their size."""
    try:
        written = orjson.dumps(row, option=orjson.OPT_PASSTHROUGH_DATETIME)
        # orjson refuses all else that cannot be stored, but writes NaN as null.
        if b"\\u0000" not in written and (b"null" not in written or orjson.loads(written) == row):
            return len(written)
    except orjson.JSONEncodeError:
        pass
    for column, cell in row.items():
        try:
            row[column] = to_json_value(cell)
        except CellError as error:
            raise error.at(place_of(unit, line, column)) from None
    return len(orjson.dumps(row))
