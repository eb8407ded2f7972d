"""Imported SQL scripts."""

from collections.abc import Collection, Sequence

from headwater.model.sql import Script
from headwater.store.database import Sql, Transaction


async def save(tx: Transaction, namespace: str, scripts: Sequence[tuple[Script, Collection[int]]]) -> None:
    """Each script comes with the datasets whose columns its analysis depends on."""
    await tx.execute(
        """INSERT INTO script AS old
        SELECT origin, $2, sql, dialect, search_path, depends_on FROM jsonb_populate_recordset(NULL::script, $1)
        ON CONFLICT (origin) DO UPDATE SET (namespace, sql, dialect, search_path, depends_on) = (
            excluded.namespace, excluded.sql, excluded.dialect, excluded.search_path, excluded.depends_on)
        WHERE old IS DISTINCT FROM excluded""",
        [
            {
                "origin": script.origin,
                "sql": script.sql,
                "dialect": script.dialect,
                "search_path": script.search_path,
                "depends_on": sorted(depends_on),
            }
            for script, depends_on in scripts
        ],
        namespace,
    )


async def depending_on(sql: Sql, dataset_ids: Collection[int]) -> list[tuple[str, Script]]:
    """(namespace, script) pairs."""
    records = await sql.fetch(
        "SELECT namespace, origin, sql, dialect, search_path FROM script WHERE depends_on && $1 ORDER BY origin",
        list(dataset_ids),
    )
    return [(r[0], Script(r[1], r[2], r[3], tuple(r[4]))) for r in records]


async def origins_under(sql: Sql, folder: str) -> list[str]:
    records = await sql.fetch("SELECT origin FROM script WHERE starts_with(origin, $1)", f"{folder}/")
    return [record[0] for record in records]


async def delete(tx: Transaction, origins: Collection[str]) -> None:
    await tx.execute("DELETE FROM script WHERE origin = ANY ($1)", list(origins))
