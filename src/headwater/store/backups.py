"""Copying a whole store out, and back in. Text COPY reads the same on every version of PostgreSQL."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import IO

from headwater.model.errors import UnavailableError
from headwater.store.db.database import Transaction
from headwater.store.migrate import lock_migrations, migrations, run_migrations

_HERE = "current_schema()::text::regnamespace"


@dataclass(frozen=True, slots=True)
class Contents:
    """What a store consists of, apart from its rows. A backup holds it as `contents.json`."""

    migrations: list[int]
    tables: dict[str, list[str]]
    """The column names of each table."""
    sequences: dict[str, int]


async def contents(tx: Transaction) -> Contents:
    tables = await tx.fetch(
        f"""SELECT relname::text, array_agg(attname::text ORDER BY attnum) AS columns FROM pg_class c
        JOIN pg_attribute ON attrelid = c.oid AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
        WHERE relnamespace = {_HERE} AND relkind = 'r' AND relname <> 'migration' GROUP BY 1 ORDER BY 1"""
    )
    sequences = await tx.fetch(
        "SELECT sequencename::text, last_value FROM pg_sequences WHERE schemaname = current_schema() AND last_value > 0"
    )
    applied = await tx.value("SELECT array_agg(number ORDER BY number) FROM migration")
    return Contents(
        applied,
        {table["relname"]: table["columns"] for table in tables},
        {sequence["sequencename"]: sequence["last_value"] for sequence in sequences},
    )


async def copy_out(tx: Transaction, table: str, columns: list[str], file: IO[bytes]) -> None:
    await tx.execute("SET LOCAL datestyle = ISO; SET LOCAL intervalstyle = iso_8601")
    await tx.copy_text_out(table, columns, file)


async def holds_data(tx: Transaction) -> bool:
    found: bool = await tx.value(
        "SELECT EXISTS (SELECT FROM asset) OR EXISTS (SELECT FROM definition) OR EXISTS (SELECT FROM token)"
    )
    return found


async def start_over(tx: Transaction, numbers: Collection[int] | None = None) -> None:
    """Empty the store, and migrate it to this release or to the given migrations.

    The schema itself stays: it may hold an extension that others in the database depend on.
    """
    known = migrations()
    if newer := set(numbers or ()) - known.keys():
        raise UnavailableError(
            f"A newer Headwater made this backup (migration {max(newer)}). Upgrade Headwater."
        )
    await lock_migrations(tx, await tx.value("SELECT current_schema()"))
    drops = await tx.fetch(
        f"""SELECT format('DROP TABLE IF EXISTS %I CASCADE', relname) AS statement FROM pg_class
        WHERE relnamespace = {_HERE} AND relkind = 'r' AND relname <> 'migration'
        UNION ALL SELECT format('DROP ROUTINE IF EXISTS %s CASCADE', p.oid::regprocedure) FROM pg_proc p
        WHERE pronamespace = {_HERE} AND NOT EXISTS (SELECT FROM pg_depend WHERE objid = p.oid AND deptype = 'e')
        UNION ALL SELECT format('DROP SEQUENCE IF EXISTS %I CASCADE', relname) FROM pg_class
        WHERE relnamespace = {_HERE} AND relkind = 'S'"""
    )
    await tx.execute(";".join(["DELETE FROM migration", *(drop["statement"] for drop in drops)]))
    await run_migrations(tx, known, known if numbers is None else numbers)


async def open_for_loading(tx: Transaction, tables: Collection[str]) -> list[str]:
    """Let tables be filled in any order. Returns the statements that `finish_loading` undoes this with."""
    steps = await tx.fetch(
        f"""SELECT format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname) AS statement,
            format('ALTER TABLE %s ADD CONSTRAINT %I %s', conrelid::regclass, conname, pg_get_constraintdef(oid))
                AS undo
        FROM pg_constraint WHERE connamespace = {_HERE} AND contype = 'f'
        UNION ALL SELECT format('ALTER TABLE %1$I DISABLE TRIGGER USER; TRUNCATE %1$I', name),
            format('ALTER TABLE %I ENABLE TRIGGER USER', name) FROM unnest($1::text[]) name""",
        list(tables),
    )
    await tx.execute(";".join(step["statement"] for step in steps))
    return [step["undo"] for step in steps]


async def finish_loading(tx: Transaction, undo: list[str], loaded: Contents) -> None:
    """Bring back constraints, triggers and sequence values, then migrate the loaded store to this release."""
    await tx.execute(";".join(undo))
    await tx.execute(
        """SELECT setval(quote_ident(sequencename)::regclass, ($1::jsonb ->> sequencename)::bigint)
        FROM pg_sequences WHERE schemaname = current_schema() AND $1 ? sequencename""",
        loaded.sequences,
    )
    known = migrations()
    await run_migrations(tx, known, known.keys() - set(loaded.migrations))
    await tx.execute("ANALYZE " + ", ".join(f'"{name}"' for name in (await contents(tx)).tables))
