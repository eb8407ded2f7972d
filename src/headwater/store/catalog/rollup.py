"""Counting assets and edges by schema or namespace."""

from collections.abc import Collection

from headwater.model.catalog.names import AssetKind
from headwater.model.catalog.rollup import AssetGroup, GroupEdge, Grouping, Rollup
from headwater.store.catalog.assets import SCHEMA
from headwater.store.catalog.listings import LIVE, PAIRS
from headwater.store.db.database import Sql

_SCHEMA = f"CASE WHEN $2 <> 'NAMESPACE' THEN {SCHEMA} END"


async def rollup(sql: Sql, by: Grouping, patterns: list[str] | None, limit: int) -> Rollup:
    """Fetch the largest groups of assets, and the edges between them."""
    # A group is identified by its `head`: the least id among its assets.
    records = await sql.fetch(
        f"""WITH member AS (
            SELECT *, min(id) OVER (PARTITION BY kind, namespace, schema) AS head
            FROM (SELECT a.id, a.kind, a.namespace, {_SCHEMA} AS schema FROM asset a WHERE {LIVE}) a
        ), link AS (
            SELECT s.head, t.head AS target, count(*) AS edges
            FROM ({PAIRS}) e JOIN member s ON s.id = e.source_id JOIN member t ON t.id = e.target_id GROUP BY 1, 2
        )
        SELECT * FROM (SELECT head, kind, namespace, schema, count(*) AS assets FROM member GROUP BY 1, 2, 3, 4) g
        LEFT JOIN (SELECT head, array_agg(ARRAY[target, edges] ORDER BY target) AS links FROM link GROUP BY 1) l
            USING (head)
        ORDER BY assets DESC, namespace, schema, kind LIMIT $3""",
        *(patterns, by, limit + 1),
    )
    links: dict[int, dict[int, int]] = {
        record["head"]: dict(record["links"] or ()) for record in records[:limit]
    }
    groups = {
        head: AssetGroup(AssetKind[kind], namespace, schema, asset_count, links[head].get(head, 0), by)
        for head, kind, namespace, schema, asset_count, _ in records[:limit]
    }
    edges = [
        GroupEdge(groups[source], groups[target], count)
        for source, targets in links.items()
        for target, count in targets.items()
        if target != source and target in groups
    ]
    return Rollup(
        list(groups.values()), sorted(edges, key=lambda edge: -edge.asset_edges), len(records) > limit
    )


async def count_among(
    sql: Sql, by: Grouping, asset_ids: Collection[int]
) -> dict[tuple[AssetKind, str, str | None], int]:
    """Count some assets by the (kind, namespace, schema) of their groups."""
    records = await sql.fetch(
        f"SELECT a.kind, a.namespace, {_SCHEMA}, count(*) FROM asset a WHERE a.id = ANY ($1) GROUP BY 1, 2, 3",
        list(asset_ids),
        by,
    )
    return {(AssetKind[kind], namespace, schema): count for kind, namespace, schema, count in records}
