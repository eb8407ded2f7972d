"""A user's warehouse in PostgreSQL, whose SQL can be run on chosen rows or with changed cells.

Every table is a view of a hidden copy that numbers its rows. An experiment replaces those views inside a
transaction and rolls it back, so the user's SQL runs exactly as it was written.
"""

import io
import json
from contextlib import asynccontextmanager
from dataclasses import dataclass
from decimal import Decimal

import asyncpg

from tests.conftest import new_database

_COLUMNS = """SELECT attname::text, format_type(atttypid, atttypmod) FROM pg_attribute
    WHERE attrelid = $1::text::regclass AND attnum > 0 ORDER BY attnum"""
_READ_COLUMNS = """SELECT DISTINCT attname::text FROM pg_depend
    JOIN pg_attribute ON attrelid = refobjid AND attnum = refobjsubid
    WHERE classid = 'pg_rewrite'::regclass AND refobjid = $1::text::regclass"""
_READ_TABLES = """WITH RECURSIVE reached (id) AS (
      SELECT $1::text::regclass::oid
      UNION SELECT refobjid FROM reached JOIN pg_rewrite rule ON ev_class = id
        JOIN pg_depend ON classid = 'pg_rewrite'::regclass AND objid = rule.oid)
    SELECT id::regclass::text FROM reached"""


@dataclass(frozen=True)
class Table:
    name: str
    copy: str
    """The hidden table. Its column `_index` counts from 0, as `Row.index` does."""
    types: dict
    sql: str | None
    """The SELECT that made it. None for a root."""

    @property
    def columns(self):
        return ", ".join(f'"{column}"' for column in self.types)


@dataclass(frozen=True)
class Change:
    """Adds `amount` to one column, in the rows at `indexes` or else in all the others."""

    table: str
    column: str
    amount: int
    indexes: frozenset
    others: bool = False


class Warehouse:
    def __init__(self, connection, translate):
        self.connection = connection
        self.translate = translate
        self.tables = {}
        self._copies = 0

    async def add_root(self, name, definition, csv):
        """`definition` is the column list of CREATE TABLE. `csv` is bytes or a path, with a header."""
        copy = self._next_copy()
        await self.connection.execute(f"CREATE TABLE {copy} ({definition})")
        await self._fill(name, copy, None, csv)

    async def add_table(self, name, sql, csv=None):
        """Store the result of a SELECT, or the rows in `csv` that it is said to have given."""
        copy = self._next_copy()
        # The view stays, so that PostgreSQL's catalog tells which columns the SELECT reads.
        await self.connection.execute(
            f"CREATE VIEW {copy}_sql AS {sql}; CREATE TABLE {copy} AS TABLE {copy}_sql WITH NO DATA"
        )
        await self._fill(name, copy, sql, csv)

    async def add_view(self, name, sql):
        schema, dot, _ = name.rpartition(".")
        if dot:
            await self.connection.execute(f"CREATE SCHEMA IF NOT EXISTS {schema}")
        await self.connection.execute(f"CREATE VIEW {name} AS {sql}")

    async def rows(self, name, indexes=None):
        """A table's rows as tuples, by index."""
        table = self.tables[name]
        chosen = "true" if indexes is None else _among(indexes)
        found = await self.connection.fetch(
            f"SELECT _index, {table.columns} FROM {table.copy} WHERE {chosen} ORDER BY 1"
        )
        return {row[0]: tuple(row)[1:] for row in found}

    async def json_rows(self, name):
        table = self.tables[name]
        rows = f"SELECT {table.columns} FROM {table.copy} ORDER BY _index"
        return [
            json.loads(row[0], parse_float=_number)
            for row in await self.connection.fetch(f"SELECT to_json(r) FROM ({rows}) r")
        ]

    async def write_csv(self, name, path):
        table = self.tables[name]
        await self.connection.copy_from_query(
            f"SELECT {table.columns} FROM {table.copy} ORDER BY _index",
            output=path,
            format="csv",
            header=True,
        )

    async def read_columns(self, name):
        """The columns of a table that some view or derived table reads."""
        return {row[0] for row in await self.connection.fetch(_READ_COLUMNS, name)}

    async def roots_of(self, name):
        """The roots that a table is made from, or itself if it is one."""
        if not self.tables[name].sql:
            return {name}
        read = {row[0] for row in await self.connection.fetch(_READ_TABLES, f"{self.tables[name].copy}_sql")}
        return {root for table in read & self.tables.keys() for root in await self.roots_of(table)}

    async def select(self, sql):
        return [tuple(row) for row in await self.connection.fetch(sql)]

    async def run(self, name, *, roots, kept=None, changes=()):
        """Run a derived table's SELECT again.

        With `roots`, the derived tables that it reads are computed again too. `kept` maps a table to the
        indexes of the rows that it keeps, or to None for all. A table that `kept` leaves out is empty.
        """
        statements = ["BEGIN"]
        for table in self.tables.values():
            indexes = None if kept is None else kept.get(table.name, ())
            changed = [change for change in changes if change.table == table.name]
            if roots and table.sql:
                statements.append(f"CREATE OR REPLACE VIEW {table.name} AS {table.sql}")
            elif indexes is not None or changed:
                statements.append(
                    f"CREATE OR REPLACE VIEW {table.name} AS {_altered(table, indexes, changed)}"
                )
        try:
            await self.connection.execute(";\n".join(statements))
            return await self.select(self.tables[name].sql)
        finally:
            await self.connection.execute("ROLLBACK")

    def forget(self):
        """Leave the tables so far out of later experiments."""
        self.tables = {}

    def _next_copy(self):
        self._copies += 1
        return f"copies.t{self._copies}"

    async def _fill(self, name, copy, sql, csv):
        table = Table(name, copy, dict(map(tuple, await self.connection.fetch(_COLUMNS, copy))), sql)
        await self.connection.execute(
            f"ALTER TABLE {copy} ADD _index int GENERATED ALWAYS AS IDENTITY (MINVALUE 0 START 0)"
        )
        if csv is None:
            await self.connection.execute(f"INSERT INTO {copy} ({table.columns}) TABLE {copy}_sql")
        else:
            await self.connection.copy_to_table(
                copy.removeprefix("copies."),
                schema_name="copies",
                columns=list(table.types),
                source=io.BytesIO(csv) if isinstance(csv, bytes) else csv,
                format="csv",
                header=True,
            )
        await self.connection.execute(f"ANALYZE {copy}")
        await self.add_view(name, f"SELECT {table.columns} FROM {copy}")
        self.tables[name] = table


@asynccontextmanager
async def open_warehouse(postgres_url, translate=str):
    """An empty warehouse. `translate` turns a name or a SELECT from Headwater into this database's."""
    with new_database(postgres_url) as (_, url):
        settings = {"timezone": "UTC", "statement_timeout": "120s"}
        connection = await asyncpg.connect(url, statement_cache_size=0, server_settings=settings)
        try:
            await connection.execute("CREATE SCHEMA copies")
            yield Warehouse(connection, translate)
        finally:
            await connection.close()


def _number(text):
    """A float, or the digits themselves where a float would lose some."""
    return float(text) if Decimal(repr(float(text))) == Decimal(text) else text


def _among(indexes):
    return f"_index = ANY ('{{{','.join(map(str, sorted(indexes)))}}}'::int[])"


def _altered(table, indexes, changes):
    cells = {column: f'"{column}"' for column in table.types}
    for change in changes:
        cell, chosen = cells[change.column], f"{'NOT ' * change.others}{_among(change.indexes)}"
        cells[change.column] = (
            f"CAST(CASE WHEN {chosen} THEN coalesce({cell}, 0) + {change.amount} ELSE {cell} END "
            f"AS {table.types[change.column]}) AS {cell}"
        )
    where = "" if indexes is None else f" WHERE {_among(indexes)}"
    return f"SELECT {', '.join(cells.values())} FROM {table.copy}{where}"
