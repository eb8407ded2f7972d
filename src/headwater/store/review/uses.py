"""Reading all that depends on some assets, with ids for assets and names for columns."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from headwater.model.lineage.reports import Capture, Span
from headwater.model.records import PRESENT
from headwater.store.db.batches import unzip
from headwater.store.db.database import Sql

_NOW = f"'{PRESENT.isoformat()}'"


def _column(column_id: str) -> str:
    return f"(SELECT name FROM asset_column WHERE id = {column_id})"


async def downstream(sql: Sql, ids: Collection[int], limit: int) -> list[int]:
    """Return these assets and all that reads them, names them or may do so, nearest first and `limit` at most."""
    records = await sql.fetch(
        f"""WITH RECURSIVE reached (id) AS (
            SELECT unnest($1::bigint[])
            UNION SELECT next.id FROM reached, LATERAL (
                SELECT target_id FROM edge WHERE source_id = reached.id AND valid_to = 'infinity' AND leads_down
                UNION ALL SELECT holder_id FROM held_reference
                WHERE source_asset_id = reached.id AND valid_to = 'infinity'
                UNION ALL SELECT written.asset_id
                FROM blind_spots_on(ARRAY[reached.id], false, {_NOW}) s, blind_side(s.spot_id, true) written
                WHERE NOT s.outdated) next (id))
        SELECT id FROM reached LIMIT $2""",
        list(ids),
        limit,
    )
    return [record["id"] for record in records]


class DerivationRow(NamedTuple):
    id: int
    capture: Capture
    origin: str
    target_id: int
    pipeline_id: int | None
    sql: str | None
    columns_known: bool
    is_observed: bool
    input_ids: Sequence[int]
    flows: Sequence[tuple[int, str, str | None, Sequence[str], str | None]]
    """(source asset, source column, target column, flows, the definition of a BI tool's field)."""
    references: Sequence[tuple[int, str | None]]
    counted: Sequence[tuple[int, str]]
    """(source asset, target column)."""


async def derivations_into(sql: Sql, ids: Collection[int]) -> list[DerivationRow]:
    """Return the open derivations into these assets, whoever may read them. A credential is no input here."""
    records = await sql.fetch(
        f"""SELECT d.id, d.capture, d.origin, d.target_id, d.pipeline_id, d.sql, d.columns_known,
            d.sighted IS NOT NULL,
            ARRAY(SELECT source_id FROM edge WHERE derivation_id = d.id AND leads_up AND leads_down ORDER BY 1),
            ARRAY(SELECT jsonb_build_array(
                    e.source_asset_id, {_column("e.source_id")}, {_column("e.target_id")}, e.flows,
                    CASE WHEN d.capture = 'SEMANTIC_MODEL' THEN e.expression END)
                FROM column_edge e WHERE e.derivation_id = d.id AND e.valid_to = 'infinity'
                ORDER BY e.target_id, e.source_id),
            ARRAY(SELECT jsonb_build_array(r.source_asset_id, {_column("r.source_id")})
                FROM reference r WHERE r.derivation_id = d.id),
            ARRAY(SELECT jsonb_build_array(c.source_asset_id, {_column("c.target_id")})
                FROM counted_rows c WHERE c.derivation_id = d.id)
        FROM derivation d WHERE d.target_id = ANY ($1) AND d.valid_to = 'infinity' AND d.capture <> 'SYNC'
        ORDER BY d.id""",
        list(ids),
    )
    return [DerivationRow(record[0], Capture[record[1]], *record[2:]) for record in records]


class ReferenceRow(NamedTuple):
    origin: str
    holder_id: int
    named: Sequence[tuple[int, str | None]]
    all_columns: Sequence[str]
    """For a routine, the names of the columns that it refers to in any asset."""


async def references_to(sql: Sql, ids: Collection[int]) -> list[ReferenceRow]:
    """Return the open references to these assets that belong to no derivation, by origin and holder."""
    records = await sql.fetch(
        f"""SELECT r.origin, r.holder_id, jsonb_agg(jsonb_build_array(r.source_asset_id, {_column("r.source_id")})),
            ARRAY(SELECT DISTINCT c.name FROM reference own JOIN asset_column c ON c.id = own.source_id
                  WHERE holder.kind = 'PIPELINE' AND (own.origin, own.holder_id) = (r.origin, r.holder_id)
                    AND own.valid_to = 'infinity')
        FROM reference r JOIN asset holder ON holder.id = r.holder_id
        WHERE r.source_asset_id = ANY ($1) AND r.valid_to = 'infinity' AND holder.dropped_at IS NULL
        GROUP BY 1, 2, holder.kind ORDER BY 2, 1""",
        list(ids),
    )
    return [ReferenceRow(*record) for record in records]


class SpotRow(NamedTuple):
    id: int
    derivation_id: int | None
    origin: str
    message: str
    span: Span | None
    named: Sequence[tuple[int, str | None]]
    """The assets and columns that it may read."""
    written_ids: Sequence[int]


async def spots_on(sql: Sql, ids: Collection[int]) -> list[SpotRow]:
    """Return the blind spots that may read these assets. One from an earlier release only writes its own target."""
    records = await sql.fetch(
        f"""SELECT s.id, s.derivation_id, s.origin, s.message, s.span, met.named,
            ARRAY(SELECT DISTINCT asset_id FROM blind_side(s.id, true) WHERE NOT s.outdated OR s.derivation_id > 0)
        FROM (SELECT spot_id, jsonb_agg(DISTINCT jsonb_build_array(asset_id, column_name)) AS named
              FROM blind_spots_on($1, false, {_NOW}) GROUP BY 1) met
        JOIN blind_spot s ON s.id = met.spot_id ORDER BY s.id""",
        list(ids),
    )
    return [
        SpotRow(spot_id, derivation_id, origin, message, span and Span(**span), named, written)
        for spot_id, derivation_id, origin, message, span, named, written in records
    ]


async def callers(sql: Sql, ids: Collection[int]) -> list[tuple[str, int]]:
    """Return (origin, routine id) for the scripts that call a routine of the name of one of these assets."""
    records = await sql.fetch(
        """SELECT s.origin, r.id FROM asset r JOIN script s ON s.calls && ARRAY[r.last_word]
        WHERE r.id = ANY ($1) AND r.kind = 'PIPELINE' AND s.namespace = r.namespace ORDER BY 1, 2""",
        list(ids),
    )
    return [(origin, routine_id) for origin, routine_id in records]


async def made_from(sql: Sql, pairs: Sequence[tuple[int, int]]) -> set[tuple[int, int]]:
    """Return those of these (asset, other asset) pairs in which the first is downstream of the second."""
    records = await sql.fetch(
        """SELECT n.id, n.other FROM unnest($1::bigint[], $2::bigint[]) n (id, other) WHERE EXISTS (
            WITH RECURSIVE reached (id) AS (
                SELECT n.id UNION SELECT e.source_id FROM reached JOIN edge e ON e.target_id = reached.id
                WHERE e.valid_to = 'infinity' AND e.leads_up)
            SELECT FROM reached WHERE id = n.other)""",
        *unzip(pairs, 2),
    )
    return {(asset_id, other) for asset_id, other in records}
