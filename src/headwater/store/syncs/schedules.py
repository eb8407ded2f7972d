"""When credentials' datasets are next synced. Times are the database's, so that all instances agree."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from headwater.model.workspace.definitions import DatasetSpec
from headwater.store.db.database import Sql, Transaction


class DueSchedule(NamedTuple):
    credential: str
    expression: str
    timezone: str | None
    now: datetime


async def save(
    tx: Transaction, credential: str, expression: str, timezone: str | None, next_at: datetime
) -> None:
    await tx.execute(
        """INSERT INTO schedule (name, expression, timezone, next_at) VALUES ($1, $2, $3, $4)
        ON CONFLICT (name) DO UPDATE SET (expression, timezone, next_at) = ($2, $3, $4)""",
        *(credential, expression, timezone, next_at),
    )


async def delete(tx: Transaction, credential: str) -> None:
    await tx.execute("DELETE FROM schedule WHERE name = $1", credential)


async def lock_due(tx: Transaction, limit: int) -> list[DueSchedule]:
    """Lock and return the schedules that are longest overdue, skipping those that another transaction has locked."""
    records = await tx.fetch(
        """SELECT name, expression, timezone, now() FROM schedule WHERE next_at <= now()
        ORDER BY next_at LIMIT $1 FOR UPDATE SKIP LOCKED""",
        limit,
    )
    return [DueSchedule(*record) for record in records]


async def next_times(sql: Sql, credentials: Sequence[str]) -> list[datetime | None]:
    records = await sql.fetch("SELECT name, next_at FROM schedule WHERE name = ANY ($1)", credentials)
    found = {record["name"]: record["next_at"] for record in records}
    return [found.get(name) for name in credentials]


async def datasets_of(sql: Sql, credential: str) -> list[DatasetSpec]:
    records = await sql.fetch(
        """SELECT body FROM definition WHERE section = 'datasets' AND body ->> 'credential' = $1
        ORDER BY namespace, name""",
        credential,
    )
    return [DatasetSpec.model_validate(record["body"]) for record in records]


async def is_syncing(sql: Sql, dataset_id: int) -> bool:
    return bool(
        await sql.fetch(
            "SELECT FROM run WHERE status = 'IN_PROGRESS' AND kind = 'SYNC' AND asset_id = $1 LIMIT 1",
            dataset_id,
        )
    )
