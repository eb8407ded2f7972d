"""Adding, changing and dropping columns. The caller holds the graph lock."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime

from headwater.model.lineage.reports import SchemaField
from headwater.store.db.batches import unzip
from headwater.store.db.database import Transaction


async def newly_declared(tx: Transaction, digests: Mapping[int, str]) -> set[int]:
    """Store the digest of each asset's declaration, and return the assets whose last one was different."""
    records = await tx.fetch(
        """UPDATE asset a SET declared_digest = n.digest FROM unnest($1::bigint[], $2::text[]) n (id, digest)
        WHERE a.id = n.id AND a.declared_digest IS DISTINCT FROM n.digest RETURNING a.id""",
        list(digests),
        list(digests.values()),
    )
    return {record["id"] for record in records}


async def replace(tx: Transaction, schemas: Mapping[int, Sequence[SchemaField]], at: datetime) -> set[int]:
    """Make these all the columns of their assets, and return the assets that changed.

    A field without a type keeps the type that it had. Another type is added to the column's history.
    """
    wanted = [
        (asset_id, field.name, field.data_type, position)
        for asset_id, fields in schemas.items()
        for position, field in enumerate(fields)
    ]
    records = await tx.fetch(
        """WITH wanted AS (
            SELECT * FROM unnest($1::bigint[], $2::text[], $3::text[], $4::int[])
                w (asset_id, name, data_type, position)
        ), gone AS (
            UPDATE asset_column c SET dropped_at = greatest($6, added_at)
            WHERE c.asset_id = ANY ($5) AND c.dropped_at IS NULL
              AND NOT EXISTS (SELECT FROM wanted w WHERE (w.asset_id, w.name) = (c.asset_id, c.name))
            RETURNING asset_id
        ), put AS (
            INSERT INTO asset_column AS c (asset_id, name, data_type, position, added_at)
            SELECT *, $6 FROM wanted
            ON CONFLICT (asset_id, name) DO UPDATE SET
                data_type = coalesce(excluded.data_type, c.data_type), position = excluded.position,
                past = CASE WHEN c.dropped_at IS NULL THEN c.past
                            ELSE c.past + tstzmultirange(tstzrange(c.added_at, c.dropped_at)) END,
                added_at = CASE WHEN c.dropped_at IS NULL THEN c.added_at ELSE $6 END, dropped_at = NULL
            WHERE c.dropped_at IS NOT NULL OR c.position IS DISTINCT FROM excluded.position
               OR coalesce(excluded.data_type, c.data_type) IS DISTINCT FROM c.data_type
            RETURNING id, asset_id, name
        ), typed AS (
            INSERT INTO column_type SELECT coalesce(c.id, put.id), $6, w.data_type, false
            FROM wanted w LEFT JOIN put USING (asset_id, name) LEFT JOIN asset_column c USING (asset_id, name)
            -- A type that only events have reported is noted too, so that no late event overrules it.
            WHERE w.data_type IS NOT NULL AND (w.data_type IS DISTINCT FROM c.data_type OR (
                SELECT sighted FROM column_type WHERE column_id = c.id ORDER BY since DESC LIMIT 1))
            ON CONFLICT (column_id, since) DO UPDATE SET data_type = excluded.data_type, sighted = false
        ), learned AS (
            UPDATE asset SET columns_known = true, declared_at = $6 WHERE id = ANY ($5) AND NOT columns_known
            RETURNING id
        ), declared AS (
            UPDATE asset SET declared_at = $6 WHERE id = ANY ($5) AND columns_known
        )
        SELECT asset_id FROM gone UNION SELECT asset_id FROM put UNION SELECT id FROM learned""",
        *unzip(wanted, 4),
        list(schemas),
        at,
    )
    changed = {record["asset_id"] for record in records}
    if changed:
        await follow_drops(tx, changed, at)
    return changed


async def rename(tx: Transaction, asset_id: int, old: str, new: str) -> bool:
    """Rename a column and its labels. Returns False, doing nothing, if the old name is gone or the new one was used."""
    records = await tx.fetch(
        """WITH renamed AS (
            UPDATE asset_column SET name = $3 WHERE asset_id = $1 AND name = $2 AND dropped_at IS NULL
              AND NOT EXISTS (SELECT FROM asset_column WHERE asset_id = $1 AND name = $3) RETURNING id
        ), labels AS (
            UPDATE column_label SET column_name = $3 FROM renamed
            WHERE asset_id = $1 AND folded(column_name) = folded($2)
        )
        SELECT id FROM renamed""",
        asset_id,
        old,
        new,
    )
    return bool(records)


async def follow_drops(tx: Transaction, asset_ids: Collection[int], at: datetime) -> None:
    """Close the current edges into these assets' dropped columns, and reopen those into columns that returned."""
    await tx.execute(
        """WITH closed AS (
            UPDATE column_edge e SET valid_to = greatest($2, e.valid_from), suspended = true FROM asset_column c
            WHERE c.asset_id = ANY ($1) AND c.dropped_at IS NOT NULL AND e.target_id = c.id
              AND e.valid_to = 'infinity'
        ), woken AS (
            UPDATE column_edge e SET suspended = false FROM asset_column c
            WHERE c.asset_id = ANY ($1) AND c.dropped_at IS NULL AND e.target_id = c.id AND e.suspended
            RETURNING e.*
        )
        INSERT INTO column_edge (derivation_id, source_id, source_asset_id, target_id, target_asset_id, flows,
                                 function, expression, expressions, conditions, valid_from)
        SELECT derivation_id, source_id, source_asset_id, w.target_id, target_asset_id, flows, function,
               expression, expressions, conditions, $2
        FROM woken w JOIN derivation d ON d.id = w.derivation_id AND d.valid_to = 'infinity'""",
        list(asset_ids),
        at,
    )


async def add_mentioned(
    tx: Transaction, columns: Sequence[tuple[int, str, bool]], at: datetime
) -> dict[tuple[int, str], int]:
    """Store columns that lineage mentions, as (asset, name, whether it is written).

    One that is only read, and that its asset is known not to have, starts out dropped: its reader is broken.
    """
    records = await tx.fetch(
        """INSERT INTO asset_column (asset_id, name, added_at, dropped_at)
        SELECT n.id, n.name, $4, CASE WHEN a.columns_known AND NOT n.written THEN $4::timestamptz END
        FROM unnest($1::bigint[], $2::text[], $3::bool[]) WITH ORDINALITY n (id, name, written, place)
        JOIN asset a USING (id) ORDER BY n.place RETURNING asset_id, name, id""",
        *unzip(columns, 3),
        at,
    )
    return {(asset_id, name): column_id for asset_id, name, column_id in records}


async def set_own_markings(tx: Transaction, asset_id: int, markings: Mapping[int, Sequence[str]]) -> None:
    """Set the markings that an asset's columns have of their own, by column id. Its other columns get none."""
    await tx.execute(
        """UPDATE asset_column SET own_markings = ARRAY(SELECT jsonb_array_elements_text($2::jsonb -> id::text))
        WHERE asset_id = $1 AND (own_markings <> '{}' OR $2 ? id::text)""",
        asset_id,
        {str(column_id): own for column_id, own in markings.items()},
    )
