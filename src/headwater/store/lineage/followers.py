"""Finding the partitions, inheriting tables, synonyms and streams that take their columns from a table."""

import re
from collections.abc import Collection, Sequence

from headwater.store.catalog.assets import visible
from headwater.store.db.database import Sql

Followers = dict[str, tuple[tuple[str, str], ...]]


def may_alter_tables(texts: Sequence[str]) -> bool:
    return any(re.search(r"(?i)\bALTER\b", text) for text in texts)


async def of_tables(
    sql: Sql, namespace: str, tables: Collection[str], replaced: Collection[str], patterns: list[str] | None
) -> Followers:
    """Return the visible followers of these tables and of those in turn, but for those of `replaced` origins."""
    found: Followers = {}
    asked = set(tables)
    while asked:
        # Rows that are written to a partition or a synonym have a way back. A stream is known by its SQL.
        records = await sql.fetch(
            f"""SELECT DISTINCT leader.name AS leader, a.name, link.how FROM asset leader, LATERAL (
                SELECT d.target_id AS id, d.origin, CASE WHEN d.capture = 'CHILD_ASSETS' THEN 'partition'
                    WHEN back.id IS NULL THEN 'stream' ELSE 'synonym' END AS how
                FROM edge e JOIN derivation d ON d.id = e.derivation_id
                LEFT JOIN (edge b JOIN derivation back ON back.id = b.derivation_id AND back.capture = 'WRITE_THROUGH')
                    ON (b.source_id, b.target_id, b.valid_to) = (d.target_id, leader.id, 'infinity')
                WHERE (e.source_id, e.valid_to) = (leader.id, 'infinity') AND d.capture IN ('CHILD_ASSETS', 'VIEW')
                  AND (back.id IS NOT NULL OR d.sql ~* '^create(\\s+or\\s+\\w+)?\\s+stream\\s')
                UNION ALL
                SELECT holder_id, origin, 'inheritance' FROM reference
                WHERE (source_asset_id, valid_to) = (leader.id, 'infinity') AND label LIKE 'inherits %'
            ) link JOIN asset a ON a.id = link.id
            WHERE (leader.kind, leader.namespace) = ('DATASET', $1) AND leader.name = ANY ($2)
              AND link.origin <> ALL ($3) AND a.namespace = $1 AND a.dropped_at IS NULL AND {visible("$4")}
            ORDER BY 1, 2, 3""",
            *(namespace, sorted(asked), list(replaced), patterns),
        )
        for leader, name, how in records:
            found[leader] = (*found.get(leader, ()), (name, how))
        asked = {record["name"] for record in records} - found.keys()
    return found
