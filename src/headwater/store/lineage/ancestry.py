"""All that lies upstream of an asset."""

from collections.abc import Sequence
from datetime import datetime

from headwater.model.records import Asset
from headwater.store.catalog.assets import ASSET, to_asset, visible
from headwater.store.db.batches import grouped
from headwater.store.db.database import Sql
from headwater.store.lineage.edges import valid

_SOURCES = f"SELECT e.source_id FROM edge e WHERE e.target_id = n.id AND e.leads_up AND {valid('$2')}"


def _upstream_of(starts: str) -> str:
    return f"""WITH RECURSIVE node (id) AS (
        SELECT {starts} UNION SELECT s.* FROM node n, LATERAL ({_SOURCES} OFFSET 0) s)"""


async def roots(sql: Sql, ids: Sequence[int], as_of: datetime) -> list[list[Asset]]:
    """In order of id. A table that reads only itself is a root."""
    records = await sql.fetch(
        f"""SELECT {ASSET}, p.id FROM unnest($1::bigint[]) p (id), LATERAL (
            {_upstream_of("p.id")} SELECT id FROM node n
            WHERE id <> p.id AND NOT EXISTS ({_SOURCES} AND e.source_id <> n.id OFFSET 0) ORDER BY id
        ) n, LATERAL (SELECT * FROM asset WHERE id = n.id OFFSET 0) a""",
        ids,
        as_of,
    )
    return grouped(records, ids, to_asset)


async def edges_towards(
    sql: Sql, ids: Sequence[int], as_of: datetime, patterns: list[str] | None
) -> tuple[list[tuple[int, int, bool, bool]], set[int]]:
    """Every (source, target, leads up, leads down) on a way to these assets, and the hidden assets there."""
    records = await sql.fetch(
        f"""{_upstream_of("unnest($1::bigint[])")}
        SELECT e.*, $3::text[] IS NULL OR (SELECT {visible("$3")} FROM asset a WHERE a.id = e.source_id)
        FROM node n, LATERAL (
            SELECT DISTINCT source_id, target_id, leads_up, leads_down FROM edge e
            WHERE e.target_id = n.id AND {valid("$2")}) e""",
        *(ids, as_of, patterns),
    )
    return [(r[0], r[1], r[2], r[3]) for r in records], {r[0] for r in records if not r[4]}
