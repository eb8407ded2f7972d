"""Reading which tables lie in which folders, as LOCATION symlinks of events have it."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import NamedTuple

from headwater.model.catalog.names import AssetName, dataset_name
from headwater.model.openlineage.spellings import FILE_SYSTEMS
from headwater.store.db.batches import unzip
from headwater.store.db.database import Sql
from headwater.store.lineage.edges import valid


class Path(NamedTuple):
    """One of a dataset's own names or, with `is_location`, the folder that it lies in."""

    asset_id: int
    name: AssetName
    is_location: bool


def _location(asset_id: str) -> str:
    return f"""(SELECT digest FROM sighting WHERE asset_id = {asset_id} AND topic = 'LOCATION' AND at <= $1
        ORDER BY at DESC, rank DESC, digest DESC LIMIT 1)"""


def _no_edge(source_id: str, target_id: str) -> str:
    return f"""{source_id} <> {target_id} AND NOT EXISTS (
        SELECT FROM edge e WHERE e.source_id = {source_id} AND e.target_id = {target_id} AND {valid("$1")})"""


async def paths(sql: Sql, ids: Collection[int], as_of: datetime) -> list[Path]:
    records = await sql.fetch(
        f"""SELECT coalesce(merged_into, id), name, namespace, false FROM asset
        WHERE (id = ANY ($2) OR merged_into = ANY ($2)) AND kind = 'DATASET'
          AND lower(split_part(namespace, ':', 1)) = ANY ($3)
        UNION ALL SELECT n.id, c.body ->> 1, c.body ->> 0, true
        FROM unnest($2::bigint[]) n (id), LATERAL {_location("n.id")} s,
            LATERAL (SELECT body FROM content WHERE digest = s.digest OFFSET 0) c""",
        *(as_of, list(ids), list(FILE_SYSTEMS)),
    )
    return [
        Path(asset_id, dataset_name(name, namespace), flag) for asset_id, name, namespace, flag in records
    ]


async def tables_in(sql: Sql, folders: Sequence[tuple[int, str]], as_of: datetime) -> list[tuple[int, int]]:
    """Return (folder id, table id) for the tables that lie in a folder, and have no edge from it.

    `folders` are (dataset id, digest of a location) pairs. The tables are only sought if an event named one.
    """
    records = await sql.fetch(
        f"""WITH n AS MATERIALIZED (
            SELECT * FROM unnest($2::bigint[], $3::text[]) n (id, digest)
            WHERE EXISTS (SELECT FROM content WHERE digest = n.digest OFFSET 0)
        ), placed AS MATERIALIZED (
            SELECT a.id, s.digest FROM asset a, LATERAL {_location("a.id")} s
            WHERE EXISTS (SELECT FROM n) AND a.kind = 'DATASET' AND coalesce(a.dropped_at > $1, true))
        SELECT n.id, p.id FROM n JOIN placed p USING (digest) WHERE {_no_edge("n.id", "p.id")}""",
        as_of,
        *unzip(folders, 2),
    )
    return [(folder_id, table_id) for folder_id, table_id in records]


async def read_folders(
    sql: Sql, locations: Sequence[tuple[int, str, str]], as_of: datetime
) -> list[tuple[int, int]]:
    """Return (table id, folder id) for the folders that something reads, and that have no edge from their table.

    `locations` are (table id, namespace, path) triples.
    """
    records = await sql.fetch(
        f"""SELECT n.id, f.id FROM unnest($2::bigint[], $3::text[], $4::text[]) n (id, namespace, name), LATERAL (
            SELECT coalesce(merged_into, id) AS id FROM asset
            WHERE (kind, namespace, name) = ('DATASET', n.namespace, n.name) OFFSET 0) f
        WHERE {_no_edge("n.id", "f.id")}
          AND EXISTS (SELECT FROM edge e WHERE e.source_id = f.id AND e.target_id <> n.id AND {valid("$1")})""",
        as_of,
        *unzip(locations, 3),
    )
    return [(table_id, folder_id) for table_id, folder_id in records]
