"""The versions that are loaded into DuckDB. Those used longest ago make room for new ones."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field

import duckdb

from headwater.analysis.provenance.replay_plans import ROW_ID
from headwater.model.provenance.replays import Chunk, StoredRows
from headwater.replay.column_types import TypedColumn, type_column

_MOST_TABLES = 1000


@dataclass(eq=False)
class Table:
    stored: StoredRows
    name: str = field(default_factory=lambda: f"rows_{secrets.token_hex(12)}")
    """No user's SQL can guess it."""
    after: int | None = -1
    """The id of the last row that has arrived. None once all have, and the columns have types."""
    has_typed_cells: bool = False
    columns: dict[str, TypedColumn] = field(default_factory=dict)


class Tables:
    def __init__(self, database: duckdb.DuckDBPyConnection, room: int) -> None:
        self._database, self._room = database, room
        self._tables: dict[StoredRows, Table] = {}

    def prepare(self, wanted: Mapping[int, StoredRows]) -> dict[int, int]:
        """Return where loading has to go on for each of these that is not complete, and make room for that."""
        for stored in wanted.values():
            self._tables[stored] = self._tables.pop(stored, Table(stored))
        unloaded = {
            place: after
            for place, stored in wanted.items()
            if (after := self._tables[stored].after) is not None
        }
        if unloaded:
            self._make_room(set(wanted.values()))
        return unloaded

    def loaded(self, stored: StoredRows) -> Table:
        return self._tables[stored]

    def add(self, stored: StoredRows, chunk: Chunk) -> int | None:
        """Add a chunk, unless another request has been quicker. Returns the table's `after`."""
        table = self._tables.setdefault(stored, Table(stored))
        if table.after != chunk.after:
            return table.after
        ids, *cells = (
            f"""unnest(from_json(${place}, '["VARCHAR"]'))""" for place in range(1, len(chunk.columns) + 1)
        )
        named = "".join(f", {cell} AS c{place}" for place, cell in enumerate(cells))
        start = f"CREATE OR REPLACE TABLE {table.name} AS" if chunk.after < 0 else f"INSERT INTO {table.name}"
        self._database.execute(f"{start} SELECT {ids}::BIGINT AS {ROW_ID}{named}", chunk.columns)
        table.has_typed_cells |= chunk.has_typed_cells
        if chunk.last is None:
            self._give_types(table)
        table.after = chunk.last
        return table.after

    def _give_types(self, table: Table) -> None:
        for place, (column, spelling) in enumerate(
            zip(table.stored.columns, table.stored.spellings, strict=True)
        ):
            table.columns[column.name] = type_column(
                self._database, table.name, f"c{place}", column.data_type, spelling, table.has_typed_cells
            )
        values = "".join(f", {column.value} AS {column.name}" for column in table.columns.values())
        self._database.execute(
            f"CREATE OR REPLACE TABLE {table.name} AS SELECT {ROW_ID}{values} FROM {table.name}"
        )

    def _make_room(self, kept: set[StoredRows]) -> None:
        """Drop what is from before an erasure, and then the oldest tables while memory is short."""
        erasures = {stored.store: stored.erasures for stored in kept}
        for stored in list(self._tables):
            if stored.erasures < erasures.get(stored.store, 0):
                self._drop(stored)
        for stored in [stored for stored in self._tables if stored not in kept]:
            used = self._database.execute("SELECT sum(memory_usage_bytes) FROM duckdb_memory()").fetchall()[
                0
            ][0]
            if used <= self._room and len(self._tables) <= _MOST_TABLES:
                return
            self._drop(stored)

    def _drop(self, stored: StoredRows) -> None:
        self._database.execute(f"DROP TABLE IF EXISTS {self._tables.pop(stored).name}")
