"""Dropping the rows of old versions."""

from collections.abc import Sequence
from datetime import datetime

from headwater.store.db.database import Sql, Transaction


async def with_history(sql: Sql) -> list[int]:
    """The datasets that store more than one version whole."""
    records = await sql.fetch(
        """SELECT dataset_id FROM version WHERE base_id IS NOT NULL AND pruned_at IS NULL
        GROUP BY dataset_id HAVING count(*) > 1 ORDER BY dataset_id"""
    )
    return [record["dataset_id"] for record in records]


async def explaining(sql: Sql) -> dict[int, list[int]]:
    """By dataset, the versions from which the rows behind today's objects were computed."""
    records = await sql.fetch(
        """WITH RECURSIVE input (id) AS (
            SELECT i.input_id FROM sync_state s JOIN version latest ON latest.id = s.version_id, LATERAL (
                SELECT id FROM version v WHERE dataset_id = s.dataset_id
                  AND EXISTS (SELECT FROM dataset_row WHERE version_id = v.id AND replaced_in IS NULL)
                UNION SELECT (cell.value ->> 0)::bigint FROM dataset_row r, jsonb_each(r.inherited) cell
                WHERE r.dataset_id = s.dataset_id AND r.inherited IS NOT NULL AND r.replaced_in IS NULL
                  AND r.version_id >= latest.base_id
            ) v, version_input i
            WHERE s.dataset_id IN (SELECT dataset_id FROM projection) AND i.version_id = greatest(v.id, latest.base_id)
            UNION SELECT i.input_id FROM input JOIN version_input i ON i.version_id = input.id)
        SELECT dataset_id, array_agg(id) AS ids FROM input JOIN version USING (id) GROUP BY dataset_id"""
    )
    return {record["dataset_id"]: record["ids"] for record in records}


async def drop_rows(
    tx: Transaction, dataset_id: int, keep_versions: int, keep_days: float, also: Sequence[int]
) -> tuple[int, int]:
    """Delete the rows that no kept version holds or has cells from. Returns the numbers of versions pruned and of rows.

    The caller holds the lock on the dataset's rows.
    """
    records = await tx.fetch(
        """WITH stored AS (
            SELECT id, base_id, pruned_at, row_number() OVER newest AS place, lag(created_at) OVER newest AS until
            FROM version WHERE dataset_id = $1 AND base_id IS NOT NULL WINDOW newest AS (ORDER BY id DESC)
        ), kept AS (
            SELECT id, base_id FROM stored WHERE pruned_at IS NULL AND (
                place <= $2::bigint OR extract(epoch FROM clock_timestamp() - until) < $3::float8 * 86400
                OR id = ANY ($4) OR id = (SELECT version_id FROM sync_state WHERE dataset_id = $1))
        ), writer AS MATERIALIZED (
            -- A row lives while the first kept version from its own on has not seen it replaced.
            SELECT s.id, min(k.id) AS first_kept FROM stored s LEFT JOIN kept k ON k.id >= s.id
            WHERE s.id NOT IN (SELECT id FROM kept) GROUP BY s.id
        ), cited AS MATERIALIZED (
            SELECT DISTINCT (cell.value ->> place)::bigint AS version_id, (cell.value ->> (place + 1))::integer AS index
            FROM dataset_row r, jsonb_each(r.inherited) cell, unnest('{0, -2}'::int[]) place
            WHERE r.dataset_id = $1 AND r.inherited IS NOT NULL AND EXISTS (
                SELECT FROM kept k WHERE r.version_id BETWEEN k.base_id AND k.id
                  AND coalesce(r.replaced_in > k.id, true))
        ), deleted AS (
            DELETE FROM dataset_row r USING writer w
            WHERE r.version_id = w.id AND r.replaced_in <= w.first_kept
              AND NOT EXISTS (SELECT FROM cited WHERE (version_id, index) = (r.version_id, r.index))
            RETURNING r.version_id, r.replaced_in
        ), span AS (
            SELECT version_id, max(replaced_in) AS until, count(*) FROM deleted GROUP BY version_id
        ), superseded AS MATERIALIZED (
            SELECT id FROM stored WHERE base_id NOT IN (SELECT base_id FROM kept)
        ), by_index AS (DELETE FROM row_order WHERE version_id IN (SELECT id FROM superseded)
        ), by_number AS (DELETE FROM row_position WHERE version_id IN (SELECT id FROM superseded)
        ), marked AS (
            UPDATE version v SET pruned_at = now() WHERE dataset_id = $1 AND pruned_at IS NULL AND base_id IS NOT NULL
              AND (row_count > 0 AND id IN (SELECT id FROM superseded)
                   OR EXISTS (SELECT FROM span WHERE v.id >= version_id AND v.id < until))
            RETURNING 1)
        SELECT (SELECT count(*) FROM marked) AS version_count,
            (SELECT coalesce(sum(count), 0)::bigint FROM span) AS row_count""",
        *(dataset_id, keep_versions, keep_days, also),
    )
    return records[0]["version_count"], records[0]["row_count"]


async def pruned_at(sql: Sql, version_ids: Sequence[int]) -> list[datetime | None]:
    records = await sql.fetch("SELECT id, pruned_at FROM version WHERE id = ANY ($1)", version_ids)
    found = {record["id"]: record["pruned_at"] for record in records}
    return [found.get(version_id) for version_id in version_ids]
