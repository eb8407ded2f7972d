"""Reading when the edges around an asset, and its own columns, came and went."""

from collections.abc import Sequence

from headwater.model.lineage.moments import MOST_NAMED, ColumnLife, EdgeMoments, LineageMoment
from headwater.model.lineage.reports import Direction
from headwater.store.catalog.assets import visible
from headwater.store.db.batches import grouped
from headwater.store.db.database import Record, Sql
from headwater.store.lineage.edges import ends


def _stays(direction: Direction, depth: str) -> str:
    """SQL for the arrays `ids` and `spans`: each asset that ever lay on one side of `p.id`, and when it did.

    It walks all times at once, breadth-first: a step holds while both its edge and the way to it do. An asset that
    left and came back has several stays. There is one more than $4 where the walk was cut off.
    """
    near, far, leads = ends(direction)
    return f"""WITH RECURSIVE level (depth, new_ids, new_spans, ids, spans) AS (
            SELECT 0, ARRAY[p.id], always, ARRAY[p.id], always FROM (VALUES (ARRAY[tstzrange(NULL, NULL)])) v (always)
            UNION ALL
            SELECT l.depth + 1, n.ids, n.spans, l.ids || n.ids, l.spans || n.spans FROM level l, LATERAL (
                SELECT array_agg(id) AS ids, array_agg(span) AS spans FROM (
                    SELECT id, unnest(range_agg(span) FILTER (WHERE is_new)
                                      - coalesce(range_agg(span) FILTER (WHERE NOT is_new), '{{}}')) AS span
                    FROM (SELECT e.id, e.span * way.span, true FROM unnest(l.new_ids, l.new_spans) way (id, span),
                              LATERAL (SELECT {far}, tstzrange(e.valid_from, e.valid_to) FROM edge e
                                       WHERE {near} = way.id AND {leads} OFFSET 0) e (id, span)
                          UNION ALL SELECT *, false FROM unnest(l.ids, l.spans)) step (id, span, is_new)
                    GROUP BY id ORDER BY id LIMIT greatest($4 + 1 - cardinality(l.ids), 0)) found) n
            WHERE l.depth < {depth} AND cardinality(l.ids) <= $4 AND n.ids IS NOT NULL)
        SELECT ids, spans FROM level ORDER BY depth DESC LIMIT 1"""


# An edge counts where it comes while both its ends are in the graph, or goes when they were until then.
_EDGE_MOMENTS = f"""SELECT greatest(cardinality(up.ids), cardinality(down.ids)) > $4, found.*, p.id
    FROM unnest($1::bigint[]) p (id),
    LATERAL ({_stays(Direction.UPSTREAM, "$2")}) up, LATERAL ({_stays(Direction.DOWNSTREAM, "$3")}) down, LATERAL (
        WITH node AS MATERIALIZED (
            SELECT id, range_agg(span) AS stays FROM unnest(up.ids || down.ids, up.spans || down.spans) n (id, span)
            WHERE $5::text[] IS NULL OR (SELECT {visible("$5")} FROM asset a WHERE a.id = n.id) GROUP BY id
        ), change AS (
            SELECT DISTINCT bound.at, target.id FROM node target CROSS JOIN LATERAL (
                SELECT source_id, valid_from, valid_to FROM edge
                WHERE target_id = target.id AND valid_from < valid_to OFFSET 0) e
            JOIN node source ON source.id = e.source_id,
            LATERAL (VALUES (e.valid_from, e.valid_from), (e.valid_to, e.valid_to - interval '1 microsecond'))
                bound (at, held_at)
            WHERE isfinite(bound.at) AND target.stays @> bound.held_at AND source.stays @> bound.held_at)
        SELECT array_agg(at), array_agg(array_to_string(ids, ' ')), array_agg(count) FROM (
            SELECT at, (array_agg(id ORDER BY id <> p.id, id))[:{MOST_NAMED}] AS ids, count(*)
            FROM change GROUP BY at) m
    ) found"""


async def of_edges(
    sql: Sql, ids: Sequence[int], depths: tuple[int, int], most: int, patterns: list[str] | None
) -> list[EdgeMoments]:
    """Fetch, for each asset, when the edges between visible assets around it changed.

    `depths` are upstream and downstream, and each side takes in about `most` assets.
    """
    records = await sql.fetch(_EDGE_MOMENTS, ids, *depths, most, patterns)
    found = {record[-1]: _to_moments(record) for record in records}
    return [found[asset_id] for asset_id in ids]


def _to_moments(record: Record) -> EdgeMoments:
    moments = zip(record[1] or (), record[2] or (), record[3] or (), strict=True)
    return EdgeMoments(
        {at: LineageMoment(at, list(map(int, ids.split())), count) for at, ids, count in moments}, record[0]
    )


async def of_columns(sql: Sql, ids: Sequence[int]) -> list[list[ColumnLife]]:
    """Fetch, for each dataset, the life of every column that it ever had."""
    records = await sql.fetch(
        """SELECT ARRAY(
                SELECT at FROM unnest(c.past + tstzmultirange(tstzrange(c.added_at, c.dropped_at))) life,
                unnest(ARRAY[lower(life), upper(life)]) at WHERE at IS NOT NULL ORDER BY at),
            ARRAY(SELECT (since, data_type) FROM column_type WHERE column_id = c.id ORDER BY since), c.asset_id
        FROM asset_column c JOIN asset a ON a.id = c.asset_id WHERE c.asset_id = ANY ($1) AND a.kind = 'DATASET'""",
        ids,
    )
    return grouped(records, ids, lambda record: ColumnLife(record[0], record[1]))
