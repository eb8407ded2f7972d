"""Reading the graph between columns."""

from collections.abc import Callable, Sequence
from datetime import datetime

from headwater.model.lineage.reports import Direction, Flow
from headwater.model.paging import Count, Page, Window
from headwater.model.records import Column, ColumnEdge, Edge
from headwater.store.catalog.assets import visible
from headwater.store.catalog.columns import COLUMN, to_column
from headwater.store.catalog.texts import naming_hidden
from headwater.store.db.batches import counted, grouped, paged, places, unzip
from headwater.store.db.database import Record, Sql
from headwater.store.lineage.derivations import texts_visible
from headwater.store.lineage.edges import flatten, valid
from headwater.store.lineage.origins import Node, applies

_FLOW_ORDER = {flow.value: place for place, flow in enumerate(Flow)}

# One edge for a pair of ends, however many derivations assert it. The newest gives the expression,
# which is text that may name a hidden asset. $2 is the viewer's patterns.
_MERGED = f"""SELECT e.source_id, e.target_asset_id, e.target_id,
        array_agg(DISTINCT e.derivation_id), string_agg(array_to_string(e.flows, ','), ','),
        (array_agg(e.function ORDER BY e.derivation_id DESC) FILTER (WHERE e.function IS NOT NULL))[1],
        (array_agg(e.expression ORDER BY e.derivation_id DESC) FILTER (WHERE e.expression IS NOT NULL
            AND ($2::text[] IS NULL
                 OR (SELECT {texts_visible("$2")} FROM derivation d WHERE d.id = e.derivation_id))))[1]
    FROM column_edge e"""
_BY_ENDS = "GROUP BY 1, 2, 3 ORDER BY 1, 2, coalesce(e.target_id, 0)"


async def _edge_builder(
    sql: Sql, records: Sequence[Record], patterns: list[str] | None
) -> Callable[[Record], ColumnEdge]:
    """Return a function that turns one of `records` into an edge, leaving out texts that name a hidden asset."""
    # By position, since a column graph can have a great many edges. The values are those of `_MERGED`:
    # source, target asset, target, derivation ids, flows, function, expression.
    hidden = await naming_hidden(sql, (text for r in records for text in (r[5], r[6])), patterns)

    def to_edge(r: Record) -> ColumnEdge:
        flows = sorted(set(r[4].split(",")) & _FLOW_ORDER.keys(), key=_FLOW_ORDER.__getitem__)
        function, expression = None if r[5] in hidden else r[5], None if r[6] in hidden else r[6]
        return ColumnEdge(
            r[0], r[1], r[2], tuple(r[3]), tuple(Flow[flow] for flow in flows), function, expression
        )

    return to_edge


def _ends(direction: Direction) -> tuple[str, str]:
    """Return SQL for the column that a step starts from, and for whether the viewer sees the asset that it reaches."""
    upstream = direction is Direction.UPSTREAM
    far = "e.source_asset_id" if upstream else "e.target_asset_id"
    seen = f"($2::text[] IS NULL OR (SELECT {visible('$2')} FROM asset a WHERE a.id = {far}))"
    return "e.target_id" if upstream else "e.source_id", seen


async def neighbours(
    sql: Sql,
    ids: Sequence[int],
    direction: Direction,
    as_of: datetime,
    patterns: list[str] | None,
    window: Window,
) -> list[Page[ColumnEdge]]:
    """Return a page of each column's edges in `direction`, to assets that the viewer sees."""
    near, seen = _ends(direction)
    records = await sql.fetch(
        f"""SELECT e.*, p.id FROM unnest($1::bigint[]) p (id), LATERAL (
            {_MERGED} WHERE {near} = p.id AND {valid("$3")} AND {seen}
              AND (e.source_id, e.target_asset_id, coalesce(e.target_id, 0)) > ($4, $5, $6)
            {_BY_ENDS} LIMIT $7) e""",
        *(ids, patterns, as_of),
        *(window.after or (0, 0, 0)),
        window.first + 1,
    )
    return paged(records, ids, await _edge_builder(sql, records, patterns), window)


async def count_neighbours(
    sql: Sql, ids: Sequence[int], direction: Direction, as_of: datetime, patterns: list[str] | None
) -> list[Count]:
    near, seen = _ends(direction)
    records = await sql.fetch(
        f"""SELECT count(*) FILTER (WHERE seen), count(*) FILTER (WHERE NOT seen), parent FROM (
            SELECT DISTINCT {near} AS parent, e.source_id, e.target_asset_id, e.target_id, {seen} AS seen
            FROM column_edge e WHERE {near} = ANY ($1) AND {valid("$3")}
        ) n GROUP BY parent""",
        ids,
        patterns,
        as_of,
    )
    return counted(records, ids)


async def of_edges(
    sql: Sql, edges: Sequence[Edge], as_of: datetime, patterns: list[str] | None
) -> list[list[ColumnEdge]]:
    """Return the column mappings along each of these edges between assets."""
    records = await sql.fetch(
        f"""SELECT e.*, p.place FROM jsonb_to_recordset($1) p (place int, source bigint, target bigint, ids bigint[]),
        LATERAL ({_MERGED} WHERE e.derivation_id = ANY (p.ids) AND e.source_asset_id = p.source
                 AND e.target_asset_id = p.target AND {valid("$3")} {_BY_ENDS}) e""",
        [
            {"place": place, "source": edge.source_id, "target": edge.target_id, "ids": edge.derivation_ids}
            for place, edge in enumerate(edges, 1)
        ],
        patterns,
        as_of,
    )
    return grouped(records, places(edges), await _edge_builder(sql, records, patterns))


async def walk(
    sql: Sql, ids: Sequence[int], direction: Direction, depth: int, limit: int, as_of: datetime
) -> list[list[tuple[int, Column]]]:
    """Return the (depth, column) pairs reached from each column, nearest first and without the start.

    A walk that was cut off has one pair too many, for `cut_off`.
    """
    records = await sql.fetch(
        f"""SELECT c.* FROM unnest($1::bigint[]) p (id), walk($2, p.id, $3, $4, $5) w, LATERAL (
            SELECT {COLUMN}, w.depth, p.id FROM asset_column c JOIN asset a ON a.id = c.asset_id
            WHERE c.id = ANY (w.ids) ORDER BY c.id) c""",
        *(ids, f"COLUMN_{direction}", depth, limit, as_of),
    )
    # By position, since a walk can return a great many rows.
    return grouped(records, ids, lambda record: (record[-2], to_column(record)))


async def touching(
    sql: Sql,
    node_sets: Sequence[tuple[int, ...]],
    direction: Direction,
    as_of: datetime,
    patterns: list[str] | None,
) -> list[list[ColumnEdge]]:
    """Return for each set of columns every edge that leads from one of them in `direction`, to hidden assets too."""
    near, _ = _ends(direction)
    ids, set_places = flatten(node_sets)
    records = await sql.fetch(
        f"""SELECT e.*, n.place FROM unnest($1::bigint[], $4::int[]) n (id, place),
        LATERAL ({_MERGED} WHERE {near} = n.id AND {valid("$3")} {_BY_ENDS}) e""",
        *(ids, patterns, as_of, set_places),
    )
    return grouped(records, places(node_sets), await _edge_builder(sql, records, patterns))


async def into_nodes(
    sql: Sql, nodes: Sequence[Node], as_of: datetime, patterns: list[str] | None
) -> list[list[tuple[ColumnEdge, bool]]]:
    """Return the edges into each column within a version, from hidden assets too.

    Each comes with whether an expression of it is withheld from the viewer.
    """
    column_ids, version_ids = unzip(nodes, 2)
    records = await sql.fetch(
        f"""SELECT e.*, t.*, n.place FROM unnest($1::bigint[], $4::bigint[]) WITH ORDINALITY n (id, version_id, place),
        LATERAL ({_MERGED} WHERE e.target_id = n.id AND {applies("e", "e.derivation_id")} {_BY_ENDS})
            e (source_id, target_asset_id, target_id, derivation_ids),
        LATERAL (
            SELECT coalesce(array_agg(text), '{{}}') AS texts, bool_or(NOT {texts_visible("$2")}) AS withheld
            FROM column_edge c JOIN derivation d ON d.id = c.derivation_id,
                unnest(array_remove(c.expressions || c.expression, NULL)) text
            WHERE $2::text[] IS NOT NULL AND c.target_id = n.id AND c.source_id + 0 = e.source_id
              AND c.derivation_id + 0 = ANY (e.derivation_ids)) t""",
        *(column_ids, patterns, as_of, version_ids),
    )
    to_edge = await _edge_builder(sql, records, patterns)
    hidden = await naming_hidden(sql, (text for record in records for text in record["texts"]), patterns)
    return grouped(
        records,
        places(nodes),
        lambda r: (to_edge(r), bool(r["withheld"]) or not hidden.isdisjoint(r["texts"])),
    )
