"""Running the demo's own SQL on temporary tables. Users' SQL is only ever analysed."""

from collections.abc import Mapping, Sequence

from headwater.store.db.database import Database


async def run_script(
    database: Database, tables: Mapping[str, tuple[Sequence[str], str]], script: str, results: Sequence[str]
) -> list[bytes]:
    """Load `tables`, each as its column definitions and CSV, run the script, and return `results` as CSV."""
    async with database.transaction() as tx:
        await tx.execute(
            "SET LOCAL search_path = pg_temp; SET LOCAL timezone = 'UTC'; SET LOCAL datestyle = ISO"
        )
        for name, (columns, rows) in tables.items():
            await tx.execute(f"CREATE TEMPORARY TABLE {name} ({', '.join(columns)}) ON COMMIT DROP")
            await tx.copy_csv_in(name, rows.encode())
        await tx.execute(script)
        found = [await tx.copy_csv_out(f"SELECT * FROM {name} ORDER BY 1") for name in results]
        await tx.execute("DISCARD TEMP")
        return found
