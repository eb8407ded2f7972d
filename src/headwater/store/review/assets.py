"""Reading assets with all their names and columns, and finding those that a project's names may mean."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from headwater.model.catalog.names import AssetName, last_word
from headwater.model.lineage.reports import SchemaField
from headwater.model.records import Asset
from headwater.store.catalog.assets import ASSET, to_asset, visible
from headwater.store.catalog.wildcards import fits
from headwater.store.db.batches import grouped, places, unzip
from headwater.store.db.database import Record, Sql


class Described(NamedTuple):
    asset: Asset
    aliases: list[AssetName]
    columns: dict[int, SchemaField]
    """Those that it has now, by id and in order."""
    columns_known: bool
    is_marked: bool
    """Whether it has a marking, on its rows or on any column."""


async def described(sql: Sql, ids: Collection[int]) -> dict[int, Described]:
    """Fetch assets by id, hidden or not. An alias's id gives the asset that it was joined to."""
    records = await sql.fetch(
        f"""SELECT {ASSET}, a.columns_known, asked.id AS asked_id,
            ARRAY(SELECT jsonb_build_array(namespace, name) FROM asset WHERE merged_into = a.id ORDER BY id) AS aliases,
            ARRAY(SELECT jsonb_build_array(id, name, data_type) FROM asset_column
                  WHERE asset_id = a.id AND dropped_at IS NULL ORDER BY position, id) AS columns,
            a.markings <> '{{}}' OR EXISTS (
                SELECT FROM asset_column WHERE asset_id = a.id AND markings <> '{{}}' OFFSET 0) AS is_marked
        FROM asset asked JOIN asset a ON a.id = coalesce(asked.merged_into, asked.id) WHERE asked.id = ANY ($1)""",
        list(ids),
    )
    return {record["asked_id"]: _to_described(record) for record in records}


def _to_described(record: Record) -> Described:
    asset = to_asset(record)
    return Described(
        asset,
        [AssetName(asset.kind, namespace, name) for namespace, name in record["aliases"]],
        {column_id: SchemaField(name, data_type) for column_id, name, data_type in record["columns"]},
        record["columns_known"],
        record["is_marked"],
    )


async def alike(
    sql: Sql, names: Sequence[AssetName], patterns: list[str] | None
) -> list[list[tuple[AssetName, int]]]:
    """Return (name, asset id) for the visible assets, in any namespace, that each name may stand for.

    Their names differ from it at most in letter case, or in having more or fewer first parts.
    """
    records = await sql.fetch(
        f"""SELECT asked.namespace, asked.name, a.id, n.place
        FROM unnest($1::text[], $2::text[], $3::text[]) WITH ORDINALITY n (kind, name, last_word, place)
        JOIN asset asked ON asked.last_word = n.last_word COLLATE "C" AND asked.kind = n.kind
        JOIN asset a ON a.id = coalesce(asked.merged_into, asked.id)
        WHERE a.dropped_at IS NULL AND {visible("$4")} AND {visible("$4", "asked")}
          AND (right('.' || folded(asked.name), length(n.name) + 1) = '.' || folded(n.name)
               OR right(folded(n.name), length(asked.name) + 1) = '.' || folded(asked.name))
        ORDER BY 1, 2""",
        *unzip([(name.kind, name.name, last_word(name.name)) for name in names], 3),
        patterns,
    )
    return grouped(
        records,
        places(names),
        lambda record: (AssetName(names[record[3] - 1].kind, record[0], record[1]), record[2]),
    )


async def with_look_alikes(sql: Sql, ids: Collection[int]) -> list[int]:
    """Return those of these assets that may have a namesake. Few do, and finding out for sure is slow for many."""
    records = await sql.fetch(
        f"""WITH wildcard AS MATERIALIZED (SELECT * FROM asset WHERE kind = 'DATASET' AND name LIKE '%*')
        SELECT own.id FROM asset own WHERE own.id = ANY ($1) AND (
            EXISTS (SELECT FROM asset WHERE last_word = own.last_word AND id <> own.id AND NOT columns_known OFFSET 0)
            OR EXISTS (SELECT FROM wildcard w WHERE {fits("own", "w")}))
        ORDER BY 1""",
        list(ids),
    )
    return [record["id"] for record in records]
