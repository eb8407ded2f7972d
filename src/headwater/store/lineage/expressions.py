"""Reading how columns are computed and tested, without the texts that could name a hidden asset."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from headwater.model.lineage.expressions import bounded
from headwater.model.records import Asset, ColumnEdge
from headwater.store.catalog.assets import ASSET, to_asset, visible
from headwater.store.catalog.texts import naming_hidden
from headwater.store.db.batches import grouped, places
from headwater.store.db.database import Record, Sql
from headwater.store.lineage.derivations import texts_visible
from headwater.store.lineage.edges import valid


class Counted(NamedTuple):
    """A dataset whose rows a column counts, and how the column is computed."""

    dataset: Asset
    expressions: tuple[str, ...]


async def _shown(
    sql: Sql, selection: str, edges: Sequence[ColumnEdge], patterns: list[str] | None
) -> tuple[list[list[Record]], set[str]]:
    """Select `texts` from each edge's stored edges `e`, oldest derivation first, where the viewer may read its SQL.

    Also returns those of the texts that name a hidden dataset.
    """
    records = await sql.fetch(
        f"""SELECT {selection}, p.place
        FROM jsonb_to_recordset($1) p (place int, source bigint, target bigint, ids bigint[]), LATERAL (
            SELECT * FROM column_edge WHERE target_id = p.target AND source_id + 0 = p.source
              AND derivation_id + 0 = ANY (p.ids)
            UNION ALL SELECT * FROM column_edge WHERE p.target IS NULL AND target_id IS NULL
              AND source_id = p.source AND derivation_id + 0 = ANY (p.ids)) e
        WHERE $2::text[] IS NULL OR (SELECT {texts_visible("$2")} FROM derivation d WHERE d.id = e.derivation_id)
        ORDER BY e.derivation_id""",
        [
            {"place": place, "source": edge.source_id, "target": edge.target_id, "ids": edge.derivation_ids}
            for place, edge in enumerate(edges, 1)
        ],
        patterns,
    )
    hidden = await naming_hidden(sql, (text for record in records for text in record["texts"]), patterns)
    return grouped(records, places(edges), lambda record: record), hidden


async def of_edges(
    sql: Sql, edges: Sequence[ColumnEdge], patterns: list[str] | None
) -> list[tuple[str, ...]]:
    """Return the expressions of each edge, oldest derivation first.

    A derivation that only copies the column gives that column's name, if another computes something.
    """
    selection = """coalesce(e.expressions, array_remove(ARRAY[e.expression], NULL)) AS texts,
        CASE WHEN cardinality(p.ids) > 1 AND e.flows = '{IDENTITY}'
             THEN (SELECT name FROM asset_column WHERE id = p.source) END AS copied"""
    by_edge, hidden = await _shown(sql, selection, edges, patterns)
    return [
        bounded(
            text for row in rows for text in row["texts"] or [row["copied"]] if text and text not in hidden
        )
        if any(row["texts"] for row in rows)
        else ()
        for rows in by_edge
    ]


async def conditions(
    sql: Sql, edges: Sequence[ColumnEdge], patterns: list[str] | None
) -> list[tuple[str, ...]]:
    """Return the conditions of each edge, oldest derivation first."""
    by_edge, hidden = await _shown(sql, "coalesce(e.conditions, '{}') AS texts", edges, patterns)
    return [bounded(text for row in rows for text in row["texts"] if text not in hidden) for rows in by_edge]


async def of_counts(
    sql: Sql, column_ids: Sequence[int], as_of: datetime, patterns: list[str] | None
) -> list[list[Counted]]:
    """Return for each column the datasets whose rows it counts, and that the viewer sees."""
    records = await sql.fetch(
        f"""SELECT {ASSET}, CASE WHEN {texts_visible("$2")} THEN r.expressions ELSE '{{}}' END AS texts, r.target_id
        FROM counted_rows r JOIN derivation d ON d.id = r.derivation_id JOIN asset a ON a.id = r.source_asset_id
        WHERE r.target_id = ANY ($1) AND {valid("$3", "d")} AND a.kind = 'DATASET' AND {visible("$2")}
        ORDER BY a.namespace, a.name, d.id""",
        *(column_ids, patterns, as_of),
    )
    hidden = await naming_hidden(sql, (text for record in records for text in record["texts"]), patterns)
    found = []
    for rows in grouped(records, column_ids, lambda record: (to_asset(record), record["texts"])):
        by_dataset: dict[int, Counted] = {}
        for dataset, texts in rows:
            earlier = by_dataset.get(dataset.id, Counted(dataset, ())).expressions
            shown = (text for text in texts if text not in hidden)
            by_dataset[dataset.id] = Counted(dataset, bounded((*earlier, *shown)))
        found.append(list(by_dataset.values()))
    return found


async def constants(
    sql: Sql, column_ids: Sequence[int], as_of: datetime, patterns: list[str] | None
) -> list[tuple[str, ...]]:
    """Return for each column the expressions that set it without reading any, oldest derivation first."""
    records = await sql.fetch(
        f"""SELECT k.expressions AS texts, c.id
        FROM asset_column c JOIN derivation d ON d.target_id = c.asset_id
        JOIN constant_column k ON k.derivation_id = d.id
          AND coalesce(k.target_id = c.id, lower(k.name) = lower(c.name))
        WHERE c.id = ANY ($1) AND (c.dropped_at IS NULL OR c.dropped_at > $3)
          AND {valid("$3", "d")} AND {texts_visible("$2")}
        ORDER BY d.id, k.expressions""",
        *(column_ids, patterns, as_of),
    )
    hidden = await naming_hidden(sql, (text for record in records for text in record["texts"]), patterns)
    return [
        bounded(text for texts in rows for text in texts if text not in hidden)
        for rows in grouped(records, column_ids, lambda record: record["texts"])
    ]
