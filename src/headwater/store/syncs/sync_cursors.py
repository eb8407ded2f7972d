"""Where syncs with a cursor column stopped. The table of sync cursors is called `bookmark`."""

from headwater.model.syncs.sync_cursors import SyncCursor
from headwater.store.db.database import Sql, Transaction


async def load(sql: Sql, dataset_id: int) -> SyncCursor | None:
    records = await sql.fetch(
        "SELECT source, mark, columns, seen FROM bookmark WHERE dataset_id = $1", dataset_id
    )
    if not records:
        return None
    record = records[0]
    return SyncCursor(record["source"], record["mark"], tuple(record["columns"]), record["seen"])


async def save(tx: Transaction, dataset_id: int, cursor: SyncCursor) -> None:
    await tx.execute(
        """INSERT INTO bookmark VALUES ($1, $2, $3, $4, $5)
        ON CONFLICT (dataset_id) DO UPDATE SET (source, mark, columns, seen) = ($2, $3, $4, $5)""",
        *(dataset_id, cursor.source, cursor.mark, cursor.columns, cursor.seen),
    )


async def delete(tx: Transaction, dataset_id: int) -> None:
    await tx.execute("DELETE FROM bookmark WHERE dataset_id = $1", dataset_id)
