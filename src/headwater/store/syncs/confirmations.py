"""What a sync that brings no new rows says about a version. The caller holds the graph lock."""

from datetime import datetime

from headwater.model.records import Version
from headwater.store.db.database import Transaction
from headwater.store.lineage import citations
from headwater.store.syncs import versions


async def confirm(tx: Transaction, version: Version, at: datetime, *, with_rows: bool) -> None:
    """Record that a sync found the version unchanged.

    If the sync brought the version's rows again, today's lineage and inputs give those rows too, so the version
    cites them from now on. An append or update without rows only shows that nothing is left to add.
    """
    current = await versions.would_pin(tx, version)
    (cited,) = await tx.fetch(
        f"SELECT {citations.derivation_ids('$1')}, {citations.input_ids('$1')}", version.id
    )
    differs = current != (cited[0], cited[1])
    if differs and with_rows:
        await tx.execute(
            f"""WITH kept AS ({citations.keep_former("SELECT $1::bigint", "$2")}),
            unpinned AS (DELETE FROM version_derivation WHERE version_id = $1)
            DELETE FROM version_input WHERE version_id = $1""",
            *(version.id, at),
        )
        await versions.pin(tx, [(version.id, version.dataset_id)])
    await tx.execute(
        """INSERT INTO confirmation VALUES ($1, $2, $3, $4)
        ON CONFLICT (version_id) DO UPDATE SET (at, derivation_ids, input_ids) = ($2, $3, $4)""",
        *(version.id, at),
        *(current if differs and not with_rows else (None, None)),
    )


async def note_digest(tx: Transaction, version_id: int, digest: str) -> None:
    """Store the digest of all of a version's rows."""
    await tx.execute("UPDATE version SET rows_digest = $2 WHERE id = $1", version_id, digest)


async def note_same_rows(tx: Transaction, version_id: int, earlier_id: int) -> None:
    """Record that a version has the same rows as an earlier one."""
    await tx.execute(
        """UPDATE version SET rows_digest = (SELECT coalesce(rows_digest, id::text) FROM version WHERE id = $2)
        WHERE id = $1""",
        *(version_id, earlier_id),
    )


async def changed_nothing(tx: Transaction, version_id: int, previous_id: int) -> bool:
    """Whether a synced version has the columns of the one before it, and added, changed and removed no row."""
    same: bool = await tx.value(
        """SELECT EXISTS (
            SELECT FROM synced_version s JOIN version v ON v.id = s.version_id JOIN version previous ON previous.id = $2
            WHERE s.version_id = $1 AND (rows_added, rows_changed, rows_removed) = (0, 0, 0)
              AND v.schema = previous.schema)""",
        *(version_id, previous_id),
    )
    return same
