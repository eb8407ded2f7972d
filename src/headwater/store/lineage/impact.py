"""Walking downstream of a change."""

from collections.abc import Sequence
from datetime import datetime

from headwater.model.catalog.names import AssetKind
from headwater.model.lineage.impact import Asides, Input, Level
from headwater.model.records import Asset
from headwater.store.catalog.assets import ASSET, to_asset, visible
from headwater.store.db.batches import grouped, holds_all, places, unzip, word_patterns
from headwater.store.db.database import Record, Sql
from headwater.store.lineage.edges import flatten, valid

_LEVEL = """w.*, EXISTS (
    SELECT FROM unnest(w.unsure) n (id) WHERE (SELECT kind FROM asset WHERE id = n.id) <> 'PIPELINE') AS leaves_gap"""


def _to_level(record: Record) -> Level:
    return Level(
        record["depth"],
        record["columns"] or (),
        record["touched"] or (),
        record["whole"] or (),
        record["unsure"] or (),
        record["pipelines"] or (),
        record["leaves_gap"],
        record["steps"] or (),
        _to_asides(record),
    )


def _to_asides(record: Record) -> Asides:
    return Asides(record["spots"] or (), record["guessed"] or (), record["referring"] or ())


async def snapshot_time(sql: Sql) -> datetime:
    """Return the database's time at the start of the current transaction."""
    at: datetime = (await sql.fetch("SELECT now()"))[0]["now"]
    return at


async def of_assets(
    sql: Sql, ids: Sequence[int], depth: int, as_of: datetime
) -> list[list[tuple[int, list[int]]]]:
    """Return the levels of `of_assets_with_asides`, as (depth, asset ids)."""
    walks = await of_assets_with_asides(sql, ids, depth, as_of)
    return [[(level, assets) for level, assets, _ in levels if assets] for levels in walks]


async def of_assets_with_asides(
    sql: Sql, ids: Sequence[int], depth: int, as_of: datetime
) -> list[list[tuple[int, list[int], Asides]]]:
    """Return the (depth, asset ids, asides) levels downstream of each asset, nearest first.

    There is one level past `depth` if the walk could go on. A pipeline can come again at a later level.
    """
    records = await sql.fetch(
        "SELECT w.*, p.id FROM unnest($1::bigint[]) p (id), asset_impact(p.id, $2, $3) w", ids, depth, as_of
    )
    return grouped(records, ids, lambda record: (record["depth"], record["assets"] or [], _to_asides(record)))


async def of_columns(
    sql: Sql, starts: Sequence[tuple[int, int]], depth: int, as_of: datetime
) -> list[list[Level]]:
    """Return the levels that a change to each (asset id, column id) reaches, from 0 up to one past `depth`."""
    records = await sql.fetch(
        f"""SELECT {_LEVEL}, p.place FROM unnest($1::bigint[], $2::bigint[]) WITH ORDINALITY p (asset, id, place),
        column_impact(p.asset, ARRAY[p.id], false, NULL, $3, $4) w""",
        *(*unzip(starts, 2), depth, as_of),
    )
    return grouped(records, places(starts), _to_level)


async def towards(
    sql: Sql, asked: Sequence[tuple[int, Sequence[int], Sequence[int]]], depth: int, as_of: datetime
) -> list[list[Level]]:
    """Return the levels by which a change to a whole asset spreads to some targets.

    Each of `asked` is (the asset, the targets, all the assets that it affects).
    """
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
    """Return the inputs of each asset. A pipeline's are those of the derivations that it carries out."""
    records = await sql.fetch(
        f"""SELECT e.source_id, d.columns_known, (
            SELECT jsonb_agg(jsonb_build_array(
                c.source_id, CASE WHEN c.target_asset_id = p.id THEN c.target_id END, c.flows))
            FROM column_edge c
            WHERE c.derivation_id = e.derivation_id AND c.source_asset_id = e.source_id AND {valid("$2", "c")}
        ) AS columns, p.id
        FROM unnest($1::bigint[]) p (id),
        LATERAL (SELECT * FROM edge e WHERE e.target_id = p.id AND {valid("$2")} OFFSET 0) e,
        LATERAL (SELECT columns_known FROM derivation WHERE id = e.derivation_id OFFSET 0) d""",
        ids,
        as_of,
    )
    return grouped(
        records,
        ids,
        lambda record: Input(record["source_id"], record["columns_known"], record["columns"] or ()),
    )


def _named(parameter: str, words: Sequence[str]) -> str:
    return holds_all("a.name", parameter) if words else f"{parameter}::text[] IS NULL"


async def first_visible(
    sql: Sql,
    id_lists: Sequence[Sequence[int]],
    kinds: Sequence[AssetKind] | None,
    patterns: list[str] | None,
    limit: int,
    words: Sequence[str] = (),
) -> list[list[Asset]]:
    """Return from each list of ids, in its order, the first `limit` assets that the viewer sees.

    They must be of these kinds, and have these words in their names.
    """
    records = await sql.fetch(
        f"""SELECT {ASSET}, p.place FROM jsonb_to_recordset($1) p (place int, ids bigint[]), LATERAL (
            SELECT a.* FROM unnest(p.ids) WITH ORDINALITY n (id, place),
            LATERAL (SELECT * FROM asset WHERE id = n.id OFFSET 0) a
            WHERE ($2::text[] IS NULL OR a.kind = ANY ($2)) AND {visible("$3")} AND {_named("$5", words)}
            ORDER BY n.place LIMIT $4) a""",
        [{"place": place, "ids": ids} for place, ids in enumerate(id_lists, 1)],
        *(kinds, patterns, limit, word_patterns(words) or None),
    )
    return grouped(records, places(id_lists), to_asset)


async def tally(
    sql: Sql, id_lists: Sequence[tuple[int, ...]], patterns: list[str] | None, words: Sequence[str] = ()
) -> list[dict[str | None, int]]:
    """Count the assets in each list by kind. Those that are hidden, or whose names lack a word, count under None."""
    records = await sql.fetch(
        f"""SELECT (SELECT CASE WHEN {visible("$3")} AND {_named("$4", words)} THEN a.kind END
                    FROM asset a WHERE a.id = n.id) AS kind, count(*) AS assets, n.place
        FROM unnest($1::bigint[], $2::int[]) n (id, place) GROUP BY 1, 3""",
        *flatten(id_lists),
        patterns,
        word_patterns(words) or None,
    )
    counts = grouped(records, places(id_lists), lambda record: (record["kind"], record["assets"]))
    return [dict(pairs) for pairs in counts]
