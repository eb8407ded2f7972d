"""A row source that runs a query on a SQLite file."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import headwater


def read_rows(request: headwater.RowRequest) -> Iterator[dict[str, object]]:
    """Yield the rows of the option `query`, from the file in the option `database`."""
    if missing := {"database", "query"} - request.options.keys():
        raise headwater.DataError(f"The sqlite source needs the option `{min(missing)}`. Add it.")
    address = f"{Path(request.options['database']).resolve().as_uri()}?mode=ro"
    with closing(sqlite3.connect(address, uri=True)) as database:
        database.row_factory = sqlite3.Row
        yield from map(dict, database.execute(request.options["query"]))
