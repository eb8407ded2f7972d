"""Changing object types' definitions. The caller holds the definitions lock."""

from collections.abc import Collection, Mapping, Sequence

from headwater.model.syncs.tables import Json
from headwater.model.workspace.definitions import LinkSpec, ObjectTypeSpec, ProjectionSpec
from headwater.store.db.database import Sql, Transaction
from headwater.store.history import forgetting


async def save_type(tx: Transaction, type_id: int, spec: ObjectTypeSpec) -> None:
    """Store an object type and its properties, whose columns must be stored already."""
    await tx.execute(
        """INSERT INTO object_type (id, primary_key, title) VALUES ($1, $2, $3)
        ON CONFLICT (id) DO UPDATE SET primary_key = $2, title = $3""",
        *(type_id, spec.primary_key, spec.title),
    )
    await tx.execute(
        """INSERT INTO property SELECT c.id, $1, p.data_type, p.display_name, p.telemetry
        FROM jsonb_to_recordset($2) p (name text, data_type text, display_name text, telemetry bool)
        JOIN asset_column c ON c.asset_id = $1 AND c.name = p.name
        ON CONFLICT (id) DO UPDATE SET (data_type, display_name, telemetry) = (
            excluded.data_type, excluded.display_name, excluded.telemetry)""",
        type_id,
        [
            {
                "name": name,
                "data_type": prop.type,
                "display_name": prop.display_name or name,
                "telemetry": prop.telemetry,
            }
            for name, prop in spec.properties.items()
        ],
    )


async def save_projection(
    tx: Transaction, type_id: int, position: int, spec: ProjectionSpec, dataset_id: int
) -> int:
    projection_id: int = await tx.value(
        """INSERT INTO projection (type_id, name, position, role, dataset_id, key_columns, columns, time_column,
                                   conflicts)
        VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) ON CONFLICT (type_id, name) DO UPDATE
        SET (position, role, dataset_id, key_columns, columns, time_column, conflicts)
          = ($3, $4, $5, $6, $7, $8, $9) RETURNING id""",
        *(type_id, spec.name, position, spec.role, dataset_id, spec.key_column, spec.columns),
        *(spec.time_column, spec.conflicts),
    )
    return projection_id


async def save_link_type(
    tx: Transaction, type_id: int, spec: LinkSpec, target_id: int, projection_id: int | None
) -> None:
    await tx.execute(
        """INSERT INTO link_type (source_id, name, target_id, cardinality, projection_id, columns)
        VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (source_id, name) DO UPDATE
        SET (target_id, cardinality, projection_id, columns) = ($3, $4, $5, $6)""",
        *(type_id, spec.name, target_id, spec.cardinality, projection_id, spec.column),
    )


async def holding_data(sql: Sql, type_id: int) -> set[tuple[str, int]]:
    """The type's parts that something is stored for: ("property" | "projection" | "link" | "edited link", id)."""
    records = await sql.fetch(
        """SELECT 'property', id FROM property p WHERE type_id = $1
          AND (EXISTS (SELECT FROM property_edit WHERE property_id = p.id)
               OR EXISTS (SELECT FROM telemetry_point WHERE property_id = p.id AND projection_id IS NULL))
        UNION ALL SELECT 'projection', p.id FROM projection p JOIN asset a ON a.id = p.dataset_id
        WHERE p.type_id = $1 AND a.row_count > 0 AND a.last_sync_at IS NOT NULL
        UNION ALL SELECT 'edited link', id FROM link_type l WHERE $1 IN (source_id, target_id)
          AND EXISTS (SELECT FROM link_edit WHERE link_type_id = l.id)
        UNION ALL SELECT 'link', id FROM link_type l WHERE source_id = $1
          AND EXISTS (SELECT FROM projected_link WHERE link_type_id = l.id)""",
        type_id,
    )
    return {(part, part_id) for part, part_id in records}


async def entered_values(sql: Sql, property_id: int) -> list[Json]:
    """The distinct values that edits and posted telemetry gave a property."""
    records = await sql.fetch(
        """SELECT value FROM property_edit WHERE property_id = $1 AND value IS NOT NULL
        UNION SELECT value FROM telemetry_point WHERE property_id = $1 AND projection_id IS NULL""",
        property_id,
    )
    return [record["value"] for record in records]


async def replace_values(tx: Transaction, property_id: int, pairs: Sequence[Mapping[str, Json]]) -> None:
    """Replace the values that edits and posted telemetry gave a property. Each pair has an `old` and a `new` one."""
    await tx.execute(
        """WITH pair AS (SELECT * FROM jsonb_to_recordset($2) p (old jsonb, new jsonb)), edits AS (
            UPDATE property_edit SET value = pair.new FROM pair WHERE property_id = $1 AND value = pair.old)
        UPDATE telemetry_point SET value = coalesce(pair.new, 'null') FROM pair
        WHERE property_id = $1 AND projection_id IS NULL AND value = pair.old""",
        property_id,
        pairs,
    )


async def delete_properties(tx: Transaction, ids: Collection[int]) -> None:
    await tx.execute(
        """WITH points AS (DELETE FROM telemetry_point WHERE property_id = ANY ($1))
        DELETE FROM property WHERE id = ANY ($1)""",
        list(ids),
    )
    await forgetting.forget_properties(tx, ids)


async def clear_projections(tx: Transaction, ids: Collection[int]) -> None:
    """Delete the projected rows, links and telemetry points that these projections made."""
    if ids:
        await tx.execute(
            """WITH points AS (DELETE FROM telemetry_point WHERE projection_id = ANY ($1) AND property_id IN (
                SELECT property.id FROM property JOIN projection p USING (type_id) WHERE p.id = ANY ($1))
            ), links AS (DELETE FROM projected_link WHERE link_type_id IN (
                SELECT id FROM link_type WHERE projection_id = ANY ($1)))
            DELETE FROM projected_row WHERE projection_id = ANY ($1)""",
            list(ids),
        )


async def delete_projections(tx: Transaction, ids: Collection[int]) -> None:
    await clear_projections(tx, ids)
    await tx.execute(
        """WITH runs AS (DELETE FROM run WHERE projection_id = ANY ($1))
        DELETE FROM projection WHERE id = ANY ($1)""",
        list(ids),
    )


async def delete_link_types(tx: Transaction, ids: Collection[int]) -> None:
    if ids:
        await forgetting.note_lost_links(tx, ids)
        await tx.execute(
            """WITH links AS (DELETE FROM projected_link WHERE link_type_id = ANY ($1))
            DELETE FROM link_type WHERE id = ANY ($1)""",
            list(ids),
        )
        await forgetting.forget_link_types(tx, ids)


async def delete_objects(tx: Transaction, type_id: int) -> None:
    """Delete a type's objects, with all their edits, link edits, telemetry points, history and entries in the index."""
    await clear_projections(
        tx, await tx.value("SELECT ARRAY(SELECT id FROM projection WHERE type_id = $1)", type_id)
    )
    await tx.execute(
        """WITH properties AS (SELECT id FROM property WHERE type_id = $1),
        edits AS (DELETE FROM property_edit WHERE property_id IN (SELECT id FROM properties)),
        points AS (DELETE FROM telemetry_point WHERE property_id IN (SELECT id FROM properties)),
        links AS (DELETE FROM link_edit WHERE link_type_id IN (
            SELECT id FROM link_type WHERE $1 IN (source_id, target_id))),
        entries AS (DELETE FROM indexed_value WHERE property_id IN (SELECT id FROM properties)),
        objects AS (DELETE FROM object WHERE type_id = $1)
        UPDATE object_type SET object_count = 0 WHERE id = $1""",
        type_id,
    )
    await forgetting.forget_objects(tx, type_id)


async def delete_type(tx: Transaction, type_id: int) -> None:
    await tx.execute("DELETE FROM object_type WHERE id = $1", type_id)
