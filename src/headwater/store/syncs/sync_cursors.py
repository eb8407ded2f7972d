"""Where syncs with a cursor column stopped."""

from headwater.model.syncs.sync_cursors import SyncCursor
from headwater.store.db.database import Sql, Transaction


async def load(sql: Sql, dataset_id: int) -> SyncCursor | None:
    records = await sql.fetch(
        "SELECT source, mark, columns, seen FROM bookmark WHERE dataset_id = $1", dataset_id
    )
    return next((SyncCursor(r[0], r[1], tuple(r[2]), r[3]) for r in records), None)


async def save(tx: Transaction, dataset_id: int, bookmark: SyncCursor) -> None:
    await tx.execute(
        """INSERT INTO bookmark VALUES ($1, $2, $3, $4, $5)
        ON CONFLICT (dataset_id) DO UPDATE SET (source, mark, columns, seen) = ($2, $3, $4, $5)""",
        *(dataset_id, bookmark.source, bookmark.mark, bookmark.columns, bookmark.seen),
    )


async def delete(tx: Transaction, dataset_id: int) -> None:
    await tx.execute("DELETE FROM bookmark WHERE dataset_id = $1", dataset_id)
