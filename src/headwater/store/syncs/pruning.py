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
            SELECT i.input_id FROM sync_state s JOIN version latest ON latest.id = s.version_id
            JOIN version v ON v.dataset_id = s.dataset_id AND v.base_id = latest.base_id
            JOIN version_input i ON i.version_id = v.id
            WHERE s.dataset_id IN (SELECT dataset_id FROM projection)
              AND EXISTS (SELECT FROM dataset_row WHERE version_id = v.id AND replaced_in IS NULL)
            UNION SELECT i.input_id FROM input JOIN version_input i ON i.version_id = input.id)
        SELECT dataset_id, array_agg(id) AS ids FROM input JOIN version USING (id) GROUP BY dataset_id"""
    )
    return {record["dataset_id"]: record["ids"] for record in records}


async def drop_rows(
    tx: Transaction, dataset_id: int, keep_versions: int, keep_days: float, also: Sequence[int]
) -> tuple[int, int]:
    """Delete the rows that no kept version holds. Returns the numbers of versions pruned and of rows.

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
            SELECT s.id, s.base_id, min(k.id) AS first_kept
            FROM stored s LEFT JOIN kept k ON k.base_id = s.base_id AND k.id >= s.id
            WHERE s.id NOT IN (SELECT id FROM kept) GROUP BY s.id, s.base_id
        ), deleted AS (
            DELETE FROM dataset_row r USING writer w
            WHERE r.version_id = w.id AND (w.first_kept IS NULL OR r.replaced_in <= w.first_kept)
            RETURNING w.base_id, r.version_id, r.replaced_in
        ), span AS (
            SELECT base_id, version_id, max(coalesce(replaced_in, 9223372036854775807)) AS until, count(*)
            FROM deleted GROUP BY base_id, version_id
        ), marked AS (
            UPDATE version v SET pruned_at = now() WHERE dataset_id = $1 AND pruned_at IS NULL AND EXISTS (
                SELECT FROM span WHERE base_id = v.base_id AND v.id >= version_id AND v.id < until)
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
