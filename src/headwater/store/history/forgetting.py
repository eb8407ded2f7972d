"""Dropping the past of what is itself dropped, and noting that it is gone."""

from collections.abc import Collection

from headwater.store.db.database import Transaction
from headwater.store.history.moments import PROJECTIONS_OF_TYPE


async def forget_properties(tx: Transaction, ids: Collection[int]) -> None:
    """Call it once their present is gone. A primary key that was renamed stays in the definitions that had it."""
    await tx.execute(
        """WITH edits AS (DELETE FROM past_property_edit WHERE property_id = ANY ($1)),
        points AS (DELETE FROM past_telemetry_point WHERE property_id = ANY ($1)),
        changes AS (DELETE FROM object_change WHERE kind IN ('VALUE', 'POINTS') AND part_id = ANY ($1)),
        noted AS (
            INSERT INTO dropped_past (type_id, property_id) SELECT asset_id, id FROM asset_column WHERE id = ANY ($1))
        UPDATE type_definition SET body = jsonb_set(body, '{properties}', (
            SELECT jsonb_agg(p ORDER BY place)
            FROM jsonb_array_elements(body -> 'properties') WITH ORDINALITY e (p, place)
            WHERE (p ->> 'id')::bigint <> ALL ($1) OR p -> 'name' = body -> 'primary_key'))
        WHERE type_id IN (SELECT asset_id FROM asset_column WHERE id = ANY ($1))""",
        list(ids),
    )


async def note_lost_links(tx: Transaction, link_type_ids: Collection[int]) -> None:
    """Call it while the link types and their links are still there."""
    await tx.execute(
        """INSERT INTO dropped_past (type_id, link_type_id, link_name) SELECT source_id, id, name FROM link_type t
        WHERE id = ANY ($1) AND (EXISTS (SELECT FROM link_edit_period WHERE link_type_id = t.id)
                                 OR EXISTS (SELECT FROM projected_link_period WHERE link_type_id = t.id))""",
        list(link_type_ids),
    )


async def forget_link_types(tx: Transaction, ids: Collection[int]) -> None:
    """Call it once their present is gone, which adds to the past."""
    await tx.execute(
        """WITH edits AS (DELETE FROM past_link_edit WHERE link_type_id = ANY ($1)),
        changes AS (DELETE FROM object_change WHERE kind IN ('LINK', 'INCOMING_LINK') AND part_id = ANY ($1))
        DELETE FROM past_projected_link WHERE link_type_id = ANY ($1)""",
        list(ids),
    )


async def forget_objects(tx: Transaction, type_id: int) -> None:
    """Call it once their present is gone, which adds to the past."""
    await note_lost_links(
        tx, await tx.value("SELECT ARRAY(SELECT id FROM link_type WHERE target_id = $1)", type_id)
    )
    await tx.execute(
        f"""WITH properties AS (SELECT id FROM property WHERE type_id = $1),
        link_types AS (SELECT id FROM link_type WHERE $1 IN (source_id, target_id)),
        projections AS ({PROJECTIONS_OF_TYPE}),
        edits AS (DELETE FROM past_property_edit WHERE property_id IN (SELECT id FROM properties)),
        points AS (DELETE FROM past_telemetry_point WHERE property_id IN (SELECT id FROM properties)),
        link_edits AS (DELETE FROM past_link_edit WHERE link_type_id IN (SELECT id FROM link_types)),
        links AS (DELETE FROM past_projected_link WHERE link_type_id IN (SELECT id FROM link_types)),
        projected AS (DELETE FROM past_projected_row WHERE projection_id IN (SELECT id FROM projections)),
        bases AS (DELETE FROM applied_base WHERE projection_id IN (SELECT id FROM projections)),
        objects AS (DELETE FROM past_object WHERE type_id = $1),
        changes AS (DELETE FROM object_change WHERE type_id = $1),
        commits AS (UPDATE commit SET key = NULL WHERE type_id = $1 AND key IS NOT NULL)
        INSERT INTO dropped_past (type_id) SELECT $1 WHERE EXISTS (SELECT FROM past_object WHERE type_id = $1)""",
        type_id,
    )


async def forget_points_without_rows(tx: Transaction, dataset_id: int, *, all_rows: bool = False) -> None:
    """Blank the past telemetry points whose rows a dataset has lost. With `all_rows`, it is about to lose all."""
    await tx.execute(
        """UPDATE past_telemetry_point t SET value = NULL
        WHERE value IS NOT NULL AND version_id IN (SELECT id FROM version WHERE dataset_id = $1)
          AND ($2 OR NOT EXISTS (SELECT FROM dataset_row WHERE version_id = t.version_id AND index = t.row_index))""",
        dataset_id,
        all_rows,
    )
