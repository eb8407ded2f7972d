"""Storing imported SQL scripts, so that they can be analysed again."""

from collections.abc import Collection, Mapping, Sequence

from headwater.model.access.viewers import Requester
from headwater.model.lineage.sql import SOUGHT_TABLE, Script
from headwater.model.passwords import name_without_password
from headwater.store.catalog.placeholders import may_mean
from headwater.store.catalog.wildcards import fits
from headwater.store.db.database import Record, Sql, Transaction
from headwater.store.db.scrubbing import scrubber

_SCRIPT = "namespace, origin, sql, dialect, search_path"


async def save(
    tx: Transaction,
    namespace: str,
    scripts: Sequence[tuple[Script, Collection[int], Mapping[int, str]]],
    author: Requester | None = None,
) -> None:
    """Insert or update scripts by origin.

    Each comes with the ids of the datasets whose columns it depends on, and with a digest of the columns that it
    declares for each dataset.
    """
    clean = await scrubber(script.sql for script, _, _ in scripts)
    await tx.execute(
        """INSERT INTO script AS old (origin, namespace, sql, dialect, search_path, depends_on, declared, author)
        SELECT origin, $2, sql, dialect, search_path, depends_on, declared, $3
        FROM jsonb_populate_recordset(NULL::script, $1)
        ON CONFLICT (origin) DO UPDATE
        SET (namespace, sql, dialect, search_path, depends_on, declared, author, outdated) = (
            excluded.namespace, excluded.sql, excluded.dialect, excluded.search_path, excluded.depends_on,
            excluded.declared, excluded.author, false)
        WHERE old IS DISTINCT FROM excluded""",
        [
            {
                "origin": script.origin,
                "sql": clean(script.sql),
                "dialect": script.dialect,
                "search_path": script.search_path,
                "depends_on": sorted(depends_on),
                "declared": {str(dataset_id): digest for dataset_id, digest in declared.items()},
            }
            for script, depends_on, declared in scripts
        ],
        name_without_password(namespace),
        author,
    )


async def depending_on(
    sql: Sql, dataset_ids: Collection[int], onward: bool = False
) -> list[tuple[str, Script]]:
    """Return (namespace, script) for each script that depends on the columns of one of these datasets.

    The id of a routine stands for the scripts that call one of its name, and that of a table also for those that
    read a wildcard which it fits, or a placeholder for it, or that looked for its name in vain.

    With `onward`, so do the scripts that depend on the columns which those declare, and so on.
    """
    records = await sql.fetch(
        f"""WITH RECURSIVE outdated (origin) AS (
            SELECT origin FROM script WHERE depends_on && ($1 || ARRAY(
                SELECT w.id FROM asset w JOIN asset a ON {fits("a", "w")} WHERE a.id = ANY ($1::bigint[])))
            UNION SELECT s.origin FROM asset r JOIN script s ON s.calls && ARRAY[r.last_word]
            WHERE r.id = ANY ($1) AND r.kind = 'PIPELINE' AND r.dropped_at IS NULL AND s.namespace = r.namespace
            UNION SELECT s.origin FROM asset t JOIN script s ON s.calls && ARRAY[t.last_word || '{SOUGHT_TABLE}']
            WHERE t.id = ANY ($1) AND t.kind = 'DATASET' AND t.dropped_at IS NULL AND s.namespace = t.namespace
            UNION SELECT origin FROM script WHERE depends_on && ARRAY(
                SELECT a.id FROM asset known JOIN asset a ON {may_mean("a", "known")} WHERE known.id = ANY ($1))
            UNION SELECT next.origin FROM outdated JOIN script s USING (origin), jsonb_each_text(s.declared) d
                JOIN asset a ON a.id = d.key::bigint AND a.declared_digest = d.value
                JOIN script next ON next.depends_on && ARRAY[a.id]
            WHERE $2)
        SELECT {_SCRIPT} FROM outdated JOIN script USING (origin) ORDER BY origin""",
        list(dataset_ids),
        onward,
    )
    return _to_scripts(records)


async def take_outdated(tx: Transaction) -> list[tuple[str, Script]]:
    """Return the scripts of one namespace that an earlier release analysed, which from now on count as tried."""
    records = await tx.fetch(
        f"""WITH taken AS (
            UPDATE script SET outdated = false
            WHERE outdated AND namespace = (SELECT min(namespace) FROM script WHERE outdated) RETURNING *)
        SELECT {_SCRIPT} FROM taken ORDER BY origin"""
    )
    return _to_scripts(records)


async def any_outdated(sql: Sql) -> tuple[bool, bool]:
    """Return whether any script, and whether any lineage from events, waits to be analysed by this release."""
    (record,) = await sql.fetch(
        """SELECT EXISTS (SELECT FROM script WHERE outdated) AS scripts,
            EXISTS (SELECT FROM outdated_events) AS events"""
    )
    return record["scripts"], record["events"]


def _to_scripts(records: Sequence[Record]) -> list[tuple[str, Script]]:
    return [
        (namespace, Script(origin, text, dialect, tuple(search_path)))
        for namespace, origin, text, dialect, search_path in records
    ]


async def any_depend_on(sql: Sql, dataset_id: int) -> bool:
    return bool(await sql.fetch("SELECT FROM script WHERE depends_on && $1 LIMIT 1", [dataset_id]))


async def authors(sql: Sql, origins: Collection[str]) -> dict[str, Requester]:
    """Return who last imported each script, by origin, where that is known."""
    records = await sql.fetch(
        "SELECT origin, author FROM script WHERE origin = ANY ($1) AND author IS NOT NULL", list(origins)
    )
    return {record["origin"]: Requester.from_json(record["author"]) for record in records}


async def declared_datasets(sql: Sql, origins: Collection[str]) -> list[int]:
    """Return the ids of the datasets whose columns these scripts declare."""
    records = await sql.fetch(
        "SELECT DISTINCT jsonb_object_keys(declared)::bigint AS id FROM script WHERE origin = ANY ($1)",
        list(origins),
    )
    return [record["id"] for record in records]


async def overruled(sql: Sql, origins: Collection[str]) -> set[tuple[str, int]]:
    """Return the (origin, dataset id) pairs where something else has declared the columns since the script did."""
    records = await sql.fetch(
        """SELECT s.origin, a.id FROM script s, jsonb_each_text(s.declared) d JOIN asset a ON a.id = d.key::bigint
        WHERE s.origin = ANY ($1) AND a.declared_digest IS DISTINCT FROM d.value""",
        list(origins),
    )
    return {(record["origin"], record["id"]) for record in records}


async def origins_under(sql: Sql, folder: str) -> list[str]:
    records = await sql.fetch("SELECT origin FROM script WHERE starts_with(origin, $1)", f"{folder}/")
    return [record["origin"] for record in records]


async def delete(tx: Transaction, origins: Collection[str]) -> None:
    await tx.execute("DELETE FROM script WHERE origin = ANY ($1)", list(origins))
