"""The objects whose rows or points a sync replaced. Only their values can have changed."""

from collections.abc import AsyncIterator, Mapping
from typing import NamedTuple

from headwater.model.objects.ontology import Projection
from headwater.model.syncs.tables import Json
from headwater.store.db.batches import in_batches
from headwater.store.db.database import Transaction


class TouchedRow(NamedTuple):
    """An object that existed before the sync and still does, and whose row of one projection was replaced."""

    key: str
    object_id: int
    edited: bool
    """Whether any of its properties has an edit."""
    cells: Mapping[str, tuple[Json, Json]]
    """The cell before and after, for each property whose cell differs. Without a row, a cell is null."""


async def rows(
    tx: Transaction, moment_id: int, projection: Projection, *, even_equal: bool
) -> AsyncIterator[list[TouchedRow]]:
    """Yield the replaced rows in batches. Unless `even_equal`, only those with an edit or with another cell."""
    query = """SELECT * FROM (
        SELECT k.key, o.id, EXISTS (
            SELECT FROM property_edit WHERE property_id = ANY ($5) AND key = k.key OFFSET 0) AS edited, (
            SELECT jsonb_object_agg(name, jsonb_build_array(old.data -> heading, new.data -> heading))
            FROM jsonb_each_text($4) mapped (name, heading)
            WHERE (old.data -> heading)::text IS DISTINCT FROM (new.data -> heading)::text) AS cells
        FROM (
            SELECT key, max(version_id) FILTER (WHERE NOT is_new) AS old_version,
                max(row_index) FILTER (WHERE NOT is_new) AS old_index,
                max(version_id) FILTER (WHERE is_new) AS new_version, max(row_index) FILTER (WHERE is_new) AS new_index
            FROM (
                SELECT key, version_id, row_index, true AS is_new FROM projected_row
                WHERE -since = -$1::bigint AND projection_id + 0 = $2
                UNION ALL SELECT key, version_id, row_index, false FROM past_projected_row
                WHERE -until = -$1::bigint AND projection_id + 0 = $2) k
            GROUP BY key) k
        CROSS JOIN LATERAL (
            SELECT id FROM object WHERE type_id = $3 AND key = k.key AND since <> $1 AND present LIMIT 1) o
        LEFT JOIN LATERAL (
            SELECT data FROM dataset_row WHERE version_id = old_version AND index = old_index LIMIT 1) old ON true
        LEFT JOIN LATERAL (
            SELECT data FROM dataset_row WHERE version_id = new_version AND index = new_index LIMIT 1) new ON true
        OFFSET 0) k WHERE $6 OR edited OR cells IS NOT NULL"""
    property_ids = await tx.value(
        "SELECT ARRAY(SELECT id FROM property WHERE type_id = $1)", projection.type_id
    )
    arguments = moment_id, projection.id, projection.type_id, projection.columns, property_ids, even_equal
    async for records in in_batches(tx, "touched_rows", query, *arguments):
        yield [TouchedRow(key, object_id, edited, cells or {}) for key, object_id, edited, cells in records]


async def keys_with_points(tx: Transaction, moment_id: int, type_id: int) -> AsyncIterator[list[str]]:
    """Yield in batches the keys that gained or lost telemetry points."""
    query = """SELECT DISTINCT t.key FROM (
        SELECT property_id, key FROM telemetry_point WHERE -since = -$1::bigint
        UNION SELECT property_id, key FROM past_telemetry_point WHERE -until = -$1::bigint
    ) t JOIN property p ON p.id = property_id WHERE p.type_id = $2"""
    async for records in in_batches(tx, "touched_points", query, moment_id, type_id):
        yield [record["key"] for record in records]
