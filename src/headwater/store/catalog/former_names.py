"""The names that renamed columns had. Stored cells keep the name that they were written under."""

from collections.abc import Collection, Sequence
from datetime import datetime

from headwater.model.access.markings import FormerName
from headwater.store.db.batches import grouped
from headwater.store.db.database import Sql, Transaction


async def add(tx: Transaction, dataset_id: int, old: str, new: str, at: datetime) -> bool:
    """Note that the column now called `new` holds what was called `old`. False where there is no such column."""
    return bool(
        await tx.execute(
            """INSERT INTO former_column_name (column_id, dataset_id, name, renamed_at, last_version_id)
            SELECT id, $1, $2, $4, coalesce((SELECT version_id FROM sync_state WHERE dataset_id = $1), 0)
            FROM asset_column WHERE asset_id = $1 AND name = $3
            ON CONFLICT (column_id, name) DO UPDATE
            SET (renamed_at, last_version_id) = (excluded.renamed_at, excluded.last_version_id)""",
            *(dataset_id, old, new, at),
        )
    )


async def extend(tx: Transaction, dataset_id: int, since_id: int, version_id: int) -> None:
    """Note that a version has cells under the names that were in use from the version `since_id` on."""
    await tx.execute(
        "UPDATE former_column_name SET last_version_id = $3 WHERE dataset_id = $1 AND last_version_id >= $2",
        *(dataset_id, since_id, version_id),
    )


async def of_datasets(sql: Sql, dataset_ids: Sequence[int]) -> list[list[FormerName]]:
    records = await sql.fetch(
        "SELECT column_id, name, last_version_id, dataset_id FROM former_column_name WHERE dataset_id = ANY ($1)",
        dataset_ids,
    )
    return grouped(
        records,
        dataset_ids,
        lambda record: FormerName(record["column_id"], record["name"], record["last_version_id"]),
    )


async def datasets_near(sql: Sql, asset_ids: Collection[int]) -> list[int]:
    """Find the datasets that have a renamed column, among these assets and those that they read."""
    records = await sql.fetch(
        """SELECT DISTINCT dataset_id FROM former_column_name WHERE dataset_id = ANY ($1::bigint[] || ARRAY(
            SELECT source_id FROM edge WHERE target_id = ANY ($1) AND valid_to = 'infinity'))""",
        list(asset_ids),
    )
    return [record["dataset_id"] for record in records]
