"""Rows that a Python program hands over: mappings, a database driver's rows, or a pandas DataFrame."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from headwater.model.errors import DataError
from headwater.model.syncs.tables import Json

_PLAIN = frozenset({str, int, bool, type(None)})
# By name, so that pandas need not be installed.
_PANDAS_MISSING = ("NaTType", "NAType")


def plain_records(rows: Any) -> Iterator[Json]:
    """Each row as a dict of Python's own values. What is no row is passed on, for `batch_records` to refuse."""
    if hasattr(rows, "itertuples"):
        names = list(rows.columns)
        if len(set(names)) < len(names):
            raise DataError("Two columns of the DataFrame have the same name. Rename one.")
        rows = (dict(zip(names, values, strict=True)) for values in rows.itertuples(index=False, name=None))
    if isinstance(rows, Mapping | str | bytes) or not isinstance(rows, Iterable):
        raise DataError(
            f'The rows are a {type(rows).__name__}. Give a mapping for each, as in [{{"column": value}}].'
        )
    for number, row in enumerate(rows, 1):
        if not hasattr(row, "keys"):
            yield row
        elif None in (cells := dict(row)):
            # csv.DictReader puts the surplus cells of a ragged line there.
            raise DataError(f"Record {number} has cells without a column name. Name or remove them.")
        else:
            yield {name: cell if type(cell) in _PLAIN else _plain(cell) for name, cell in cells.items()}


def _plain(cell: Any) -> object:
    if getattr(cell, "shape", None) == () and cell.dtype.kind in "biuf":
        cell = cell.item()
    # Data frames write a missing value as NaN.
    missing = (isinstance(cell, float) and cell != cell) or type(cell).__name__ in _PANDAS_MISSING
    return None if missing else cell
