"""Drops each column of a generated schema in PostgreSQL, and compares what breaks with what impact said."""

from dataclasses import dataclass, field

import asyncpg

from headwater.importers.postgres.catalog import read_database
from headwater.importers.postgres.importing import import_lineage
from headwater.model.lineage.sql import Script
from headwater.writing.lineage.sql import import_sql
from tests.drops.schemas import COLUMNS, TABLES, schema

_COLUMNS = """SELECT relname::text, attname::text FROM pg_attribute JOIN pg_class c ON c.oid = attrelid
    WHERE relnamespace = 'public'::regnamespace AND relkind IN ('r', 'p') AND attnum > 0 ORDER BY 1, attnum"""
_IMPACTS = """query ($namespace: String!) { datasets(namespace: $namespace) { nodes { name
  columns { name impact { complete affected { totalCount } } } } } }"""


@dataclass
class Tally:
    """The columns tried for one way of importing, each as (seed, table, column)."""

    needed: list = field(default_factory=list)
    wrongly_safe: list = field(default_factory=list)
    droppable: list = field(default_factory=list)
    wrongly_held: list = field(default_factory=list)

    @property
    def share_called_safe(self):
        return 1 - len(self.wrongly_held) / len(self.droppable)

    def add(self, column, breaks, safe):
        (self.needed if breaks else self.droppable).append(column)
        if breaks == safe:
            (self.wrongly_safe if breaks else self.wrongly_held).append(column)


async def try_drops(hw, url, seeds):
    """Return a tally for `import sql` and one for `import postgres`. The database at `url` is emptied."""
    tallies = {"sql": Tally(), "postgres": Tally()}
    connection = await asyncpg.connect(url, statement_cache_size=0)
    try:
        for seed in seeds:
            generated = schema(seed)
            await connection.execute(f"DROP SCHEMA public CASCADE; CREATE SCHEMA public; {generated.sql}")
            assert not await _breaks(connection, generated, None), generated.sql
            await import_sql(hw.writer, [Script(f"{seed}.sql", generated.sql, "postgres")], f"sql{seed}")
            await import_lineage(hw.writer, await read_database(url, f"postgres{seed}"))
            safe = {way: await _called_safe(hw, f"{way}{seed}") for way in tallies}
            for column in map(tuple, await connection.fetch(_COLUMNS)):
                breaks = await _breaks(connection, generated, column)
                for way, tally in tallies.items():
                    tally.add((seed, *column), breaks, safe[way][column])
    finally:
        await connection.close()
    return tallies


async def _breaks(connection, generated, column):
    """Whether PostgreSQL refuses to drop the (table, column), or a routine or trigger fails without it."""
    statements = ["BEGIN", *(["ALTER TABLE {} DROP COLUMN {}".format(*column)] if column else [])]
    # PL/pgSQL keeps the types that it has looked up until its function changes.
    statements += (f"ALTER FUNCTION {name} COST 1; SELECT {name}()" for name in generated.routines)
    for table in TABLES:
        kept = next(name for name in COLUMNS if (table, name) != column)
        statements.append(f"UPDATE {table} SET {kept} = 1")
    try:
        await connection.execute("; ".join(statements))
    except asyncpg.PostgresError:
        return True
    finally:
        await connection.execute("ROLLBACK")
    return False


async def _called_safe(hw, namespace):
    return {
        (dataset["name"].rpartition(".")[2], column["name"]): (
            column["impact"] == {"complete": True, "affected": {"totalCount": 0}}
        )
        for dataset in (await hw.one(_IMPACTS, namespace=namespace))["nodes"]
        for column in dataset["columns"]
    }
