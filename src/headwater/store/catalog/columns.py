"""Reading columns."""

from collections.abc import Sequence
from datetime import datetime

from headwater.model.catalog.containers import container_patterns
from headwater.model.catalog.names import AssetKind, AssetName
from headwater.model.catalog.wildcards import wildcard_starts
from headwater.model.lineage.reports import SchemaField
from headwater.model.lineage.sql import Catalog
from headwater.model.passwords import name_without_password
from headwater.model.records import PRESENT, Column
from headwater.store.catalog.assets import visible
from headwater.store.catalog.placeholders import superseded
from headwater.store.catalog.texts import last_words_in
from headwater.store.db.batches import grouped, places, single, unzip
from headwater.store.db.database import Record, Sql

COLUMN = """c.id, c.asset_id, a.kind, a.namespace, a.name, c.name, c.data_type, c.dropped_at, c.markings,
    c.lapsed_markings"""


def type_at(time: str) -> str:
    """The SQL for the type of the column `c` at a time. Before any was reported, that is the first that was."""
    return f"""CASE WHEN EXISTS (SELECT FROM column_type WHERE column_id = c.id AND since > {time}) THEN (
        SELECT data_type FROM column_type WHERE column_id = c.id
        ORDER BY CASE WHEN since <= {time} THEN since END DESC NULLS LAST, since LIMIT 1) ELSE c.data_type END"""


def to_column(r: Record) -> Column:
    """Build a column from a row that starts with the columns of `COLUMN`."""
    # By position, as column walks call this by the ten thousand.
    return Column(r[0], r[1], AssetName(AssetKind[r[2]], r[3], r[4]), r[5], r[6], r[7], r[8], r[9])


async def by_ids(sql: Sql, ids: Sequence[int]) -> list[Column | None]:
    records = await sql.fetch(
        f"""SELECT {COLUMN}, asked.id FROM asset_column asked
        JOIN asset_column c ON c.id = coalesce(asked.merged_into, asked.id)
        JOIN asset a ON a.id = c.asset_id WHERE asked.id = ANY ($1)""",
        ids,
    )
    return single(records, ids, to_column)


async def by_names(sql: Sql, keys: Sequence[tuple[int, str]]) -> list[Column | None]:
    """Fetch columns by asset id and exact name, dropped ones too."""
    records = await sql.fetch(
        f"""SELECT {COLUMN}, n.place FROM unnest($1::bigint[], $2::text[]) WITH ORDINALITY n (id, name, place)
        JOIN asset_column c ON c.asset_id = n.id AND c.name = n.name JOIN asset a ON a.id = c.asset_id""",
        *unzip(keys, 2),
    )
    return single(records, places(keys), to_column)


async def behind_cells(sql: Sql, keys: Sequence[tuple[int, str, int | None]]) -> list[Column | None]:
    """For each (dataset id, name, version id), fetch the column that had the name when the version was made."""
    records = await sql.fetch(
        f"""SELECT {COLUMN}, n.place
        FROM unnest($1::bigint[], $2::text[], $3::bigint[]) WITH ORDINALITY n (id, name, version_id, place)
        LEFT JOIN asset_column named ON named.asset_id = n.id AND named.name = n.name
        LEFT JOIN LATERAL (
            SELECT column_id FROM former_column_name f WHERE f.dataset_id = n.id AND f.name = n.name
              AND f.renamed_at > (SELECT created_at FROM version WHERE id = n.version_id)
              -- A rename to a name that is taken moves values, and leaves the columns as they are.
              AND (named.id IS NULL OR named.added_at >= f.renamed_at OR EXISTS (
                  SELECT FROM former_column_name WHERE column_id = named.id AND renamed_at >= f.renamed_at))
            ORDER BY f.renamed_at LIMIT 1) former ON true
        JOIN asset_column c ON c.id = coalesce(former.column_id, named.id) JOIN asset a ON a.id = c.asset_id""",
        *unzip(keys, 3),
    )
    return single(records, places(keys), to_column)


async def of_assets(sql: Sql, asset_ids: Sequence[int], as_of: datetime | None) -> list[list[Column]]:
    """Fetch the columns that each asset had at a time, in order and with their types of then.

    Without a time, fetch all that it ever had.
    """
    selected = COLUMN if as_of in (None, PRESENT) else COLUMN.replace("c.data_type", type_at("$2"))
    records = await sql.fetch(
        f"""SELECT {selected}, c.asset_id FROM asset_column c JOIN asset a ON a.id = c.asset_id
        WHERE c.asset_id = ANY ($1) AND ($2::timestamptz IS NULL OR c.past @> $2
            OR c.added_at <= $2 AND coalesce(c.dropped_at > $2, true))
        ORDER BY c.position, c.id""",
        asset_ids,
        as_of,
    )
    return grouped(records, asset_ids, to_column)


async def catalog(sql: Sql, namespace: str, texts: Sequence[str], patterns: list[str] | None) -> Catalog:
    """Fetch the datasets and pipelines of a namespace that these SQL texts could name, save old placeholders."""
    named, namespace = await last_words_in(sql, texts), name_without_password(namespace)
    if unnamed := [*(f"%{start}%" for start in wildcard_starts(texts)), *container_patterns(texts)]:
        fitting = "SELECT DISTINCT last_word FROM asset WHERE namespace = $1 AND name ILIKE ANY ($2)"
        named += [record["last_word"] for record in await sql.fetch(fitting, namespace, unnamed)]
    records = await sql.fetch(
        f"""SELECT asked.kind, asked.name, CASE WHEN a.columns_known THEN (
            SELECT coalesce(jsonb_agg(ARRAY[c.name, c.data_type] ORDER BY c.position, c.id), '[]')
            FROM asset_column c WHERE c.asset_id = a.id AND c.dropped_at IS NULL) END
        FROM asset asked JOIN asset a ON a.id = coalesce(asked.merged_into, asked.id)
        WHERE asked.last_word = ANY ($1) AND asked.kind IN ('DATASET', 'PIPELINE') AND asked.namespace = $2
          AND a.dropped_at IS NULL AND {visible("$3")} AND {visible("$3", "asked")} AND NOT {superseded("$3")}
        ORDER BY asked.name""",
        named,
        namespace,
        patterns,
    )
    return Catalog(
        namespace,
        {
            name: None if fields is None else tuple(SchemaField(*field) for field in fields)
            for kind, name, fields in records
            if kind == AssetKind.DATASET
        },
        frozenset(name for kind, name, _ in records if kind == AssetKind.PIPELINE),
    )


async def are_known(sql: Sql, asset_id: int) -> bool:
    """Whether the stored columns are all that the asset has."""
    records = await sql.fetch("SELECT columns_known FROM asset WHERE id = $1", asset_id)
    return bool(records[0]["columns_known"])
