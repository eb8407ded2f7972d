"""Reading everything upstream of an asset: its roots, and the edges that lead to it."""

from collections.abc import Sequence
from datetime import datetime

from headwater.model.records import Asset
from headwater.store.catalog.assets import ASSET, to_asset, visible
from headwater.store.db.batches import grouped
from headwater.store.db.database import Sql
from headwater.store.lineage.edges import WAYS_BACK, valid

_SOURCES = f"SELECT e.source_id FROM edge e WHERE e.target_id = n.id AND e.leads_up AND {valid('$2')}"


# A table's own partition or synonym is a source of it only if something else writes there.
_REAL_SOURCES = f"""{_SOURCES} AND (e.derivation_id NOT IN ({WAYS_BACK}) OR EXISTS (
    SELECT FROM edge w WHERE w.target_id = e.source_id AND w.source_id NOT IN (n.id, e.source_id) AND w.leads_up
      AND {valid("$2", "w")} AND w.derivation_id NOT IN ({WAYS_BACK})))"""


def _upstream_of(starts: str, sources: str = _SOURCES) -> str:
    return f"""WITH RECURSIVE node (id) AS (
        SELECT {starts} UNION SELECT s.* FROM node n, LATERAL ({sources} OFFSET 0) s)"""


async def roots(sql: Sql, ids: Sequence[int], as_of: datetime) -> list[list[Asset]]:
    """Return each asset's upstream assets that have no upstream, by id. A table that reads only itself is one."""
    records = await sql.fetch(
        f"""SELECT {ASSET}, p.id FROM unnest($1::bigint[]) p (id), LATERAL (
            {_upstream_of("p.id", _REAL_SOURCES)} SELECT id FROM node n
            WHERE id <> p.id AND NOT EXISTS ({_REAL_SOURCES} AND e.source_id <> n.id OFFSET 0) ORDER BY id
        ) n, LATERAL (SELECT * FROM asset WHERE id = n.id OFFSET 0) a""",
        ids,
        as_of,
    )
    return grouped(records, ids, to_asset)


async def edges_towards(
    sql: Sql, ids: Sequence[int], as_of: datetime, patterns: list[str] | None
) -> tuple[list[tuple[int, int, bool, bool]], set[int]]:
    """Return (source, target, leads up, leads down) for every edge upstream of these assets, and the hidden sources."""
    records = await sql.fetch(
        f"""{_upstream_of("unnest($1::bigint[])")}
        SELECT e.*, $3::text[] IS NULL OR (SELECT {visible("$3")} FROM asset a WHERE a.id = e.source_id)
        FROM node n, LATERAL (
            SELECT DISTINCT source_id, target_id, leads_up, leads_down FROM edge e
            WHERE e.target_id = n.id AND {valid("$2")}) e""",
        *(ids, as_of, patterns),
    )
    # By position, since a walk can return a great many rows. The last value says whether the source is visible.
    edges = [(record[0], record[1], record[2], record[3]) for record in records]
    return edges, {record[0] for record in records if not record[4]}
