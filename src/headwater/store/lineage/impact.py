"""Walking downstream of a change."""

from collections.abc import Sequence
from datetime import datetime

from headwater.model.catalog.names import AssetKind
from headwater.model.lineage.impact import Input, Level
from headwater.model.records import Asset
from headwater.store.catalog.assets import ASSET, to_asset, visible
from headwater.store.db.batches import grouped, places, unzip
from headwater.store.db.database import Record, Sql
from headwater.store.lineage.edges import flatten, valid

_LEVEL = """w.*, EXISTS (
    SELECT FROM unnest(w.unsure) n (id) WHERE (SELECT kind FROM asset WHERE id = n.id) <> 'PIPELINE')"""


def _to_level(r: Record) -> Level:
    return Level(r[0], r[1] or (), r[2] or (), r[3] or (), r[4] or (), r[5] or (), r[6])


async def snapshot_time(sql: Sql) -> datetime:
    at: datetime = (await sql.fetch("SELECT now()"))[0][0]
    return at


async def of_assets(
    sql: Sql, ids: Sequence[int], depth: int, as_of: datetime
) -> list[list[tuple[int, list[int]]]]:
    """(depth, assets) nearest first, up to one level too many. A pipeline can come again further on."""
    records = await sql.fetch(
        "SELECT w.*, p.id FROM unnest($1::bigint[]) p (id), asset_impact(p.id, $2, $3) w", ids, depth, as_of
    )
    return grouped(records, ids, lambda record: (record[0], record[1]))


async def of_columns(
    sql: Sql, starts: Sequence[tuple[int, int]], depth: int, as_of: datetime
) -> list[list[Level]]:
    """For each (asset, column), the levels from 0 up to one too many."""
    records = await sql.fetch(
        f"""SELECT {_LEVEL}, p.place FROM unnest($1::bigint[], $2::bigint[]) WITH ORDINALITY p (asset, id, place),
        column_impact(p.asset, ARRAY[p.id], false, NULL, $3, $4) w""",
        *(*unzip(starts, 2), depth, as_of),
    )
    return grouped(records, places(starts), _to_level)


async def towards(
    sql: Sql, asked: Sequence[tuple[int, Sequence[int], Sequence[int]]], depth: int, as_of: datetime
) -> list[list[Level]]:
    """For each (start, targets, all that it affects), how a change of the whole start spreads to the targets."""
    records = await sql.fetch(
        f"""SELECT {_LEVEL}, p.place
        FROM jsonb_to_recordset($1) p (place int, start bigint, targets bigint[], region bigint[]),
        column_impact(p.start, ARRAY(SELECT id FROM asset_column WHERE asset_id = p.start), true,
                      upstream_within(p.targets, p.region || p.start, $3), $2, $3) w""",
        [
            {"place": place, "start": start, "targets": targets, "region": region}
            for place, (start, targets, region) in enumerate(asked, 1)
        ],
        depth,
        as_of,
    )
    return grouped(records, places(asked), _to_level)


async def inputs(sql: Sql, ids: Sequence[int], as_of: datetime) -> list[list[Input]]:
    """A pipeline's are those of the derivations that it carries out."""
    records = await sql.fetch(
        f"""SELECT e.source_id, d.columns_known, (
            SELECT jsonb_agg(jsonb_build_array(
                c.source_id, CASE WHEN c.target_asset_id = p.id THEN c.target_id END, c.flows))
            FROM column_edge c
            WHERE c.derivation_id = e.derivation_id AND c.source_asset_id = e.source_id AND {valid("$2", "c")}
        ), p.id
        FROM unnest($1::bigint[]) p (id),
        LATERAL (SELECT * FROM edge e WHERE e.target_id = p.id AND {valid("$2")} OFFSET 0) e,
        LATERAL (SELECT columns_known FROM derivation WHERE id = e.derivation_id OFFSET 0) d""",
        ids,
        as_of,
    )
    return grouped(records, ids, lambda record: Input(record[0], record[1], record[2] or ()))


async def first_visible(
    sql: Sql,
    id_lists: Sequence[Sequence[int]],
    kinds: Sequence[AssetKind] | None,
    patterns: list[str] | None,
    limit: int,
) -> list[list[Asset]]:
    """Of each list, in its order, the first assets of these kinds that the viewer sees."""
    records = await sql.fetch(
        f"""SELECT {ASSET}, p.place FROM jsonb_to_recordset($1) p (place int, ids bigint[]), LATERAL (
            SELECT a.* FROM unnest(p.ids) WITH ORDINALITY n (id, place),
            LATERAL (SELECT * FROM asset WHERE id = n.id OFFSET 0) a
            WHERE ($2::text[] IS NULL OR a.kind = ANY ($2)) AND {visible("$3")} ORDER BY n.place LIMIT $4) a""",
        [{"place": place, "ids": ids} for place, ids in enumerate(id_lists, 1)],
        *(kinds, patterns, limit),
    )
    return grouped(records, places(id_lists), to_asset)


async def tally(
    sql: Sql, id_lists: Sequence[tuple[int, ...]], patterns: list[str] | None
) -> list[dict[str | None, int]]:
    """For each list, how many of each kind the viewer sees, and under None how many are hidden."""
    records = await sql.fetch(
        f"""SELECT (SELECT CASE WHEN {visible("$3")} THEN a.kind END FROM asset a WHERE a.id = n.id), count(*),
            n.place
        FROM unnest($1::bigint[], $2::int[]) n (id, place) GROUP BY 1, 3""",
        *flatten(id_lists),
        patterns,
    )
    return [dict(each) for each in grouped(records, places(id_lists), lambda record: (record[0], record[1]))]
