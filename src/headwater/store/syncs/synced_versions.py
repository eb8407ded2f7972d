"""What each sync knew when it made its version, which comparing and restoring that version need."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from headwater.model.errors import NotFoundError
from headwater.model.records import Version
from headwater.model.syncs.diffs import RowCounts
from headwater.model.syncs.tables import Spelling
from headwater.store.catalog.listings import LIVE
from headwater.store.db.batches import single
from headwater.store.db.database import Record, Sql, Transaction
from headwater.store.syncs.sync_state import to_spellings
from headwater.store.syncs.versions import MADE_AT, VERSION, to_version


@dataclass(frozen=True, slots=True)
class SyncedVersion:
    """A version that a sync made. What an earlier release did not record is None."""

    version: Version
    previous_id: int | None
    """The last version before it that a sync made."""
    pruned: bool
    key_columns: tuple[str, ...]
    spellings: Mapping[str, Spelling] | None
    comma_locale: bool | None
    rows_digest: str | None
    counts: RowCounts | None
    """How it differs from the previous one, hidden cells included."""
    restored_id: int | None
    unmended_id: int | None
    """The version, up to this one, that removed over half of the rows and has not been mended."""


def require_rows(version: Version, synced: SyncedVersion | None, use: str) -> SyncedVersion:
    """Return a version's record, or raise NotFoundError if its rows are not in the store."""
    if synced is None:
        raise NotFoundError(
            f"The rows of version {version.number} are stored elsewhere, so it cannot be {use}. "
            "Choose a version that a sync made."
        )
    if synced.pruned:
        raise NotFoundError(
            f"The rows of version {version.number} were pruned, so it cannot be {use}. "
            "Choose a later version, or restore a backup."
        )
    return synced


def _to_synced(record: Record) -> SyncedVersion:
    return SyncedVersion(
        version=to_version(record),
        previous_id=record["previous_id"],
        pruned=record["pruned"],
        key_columns=tuple(record["key_columns"]),
        spellings=None if record["spellings"] is None else to_spellings(record["spellings"]),
        comma_locale=record["comma_locale"],
        rows_digest=record["rows_digest"],
        counts=None if record["counts"][0] is None else RowCounts(*record["counts"]),
        restored_id=record["restored_id"],
        unmended_id=record["unmended_id"],
    )


async def by_ids(sql: Sql, version_ids: Sequence[int]) -> list[SyncedVersion | None]:
    """The record of each version, or None for one whose rows are stored elsewhere."""
    records = await sql.fetch(
        f"""SELECT {VERSION}, v.pruned_at IS NOT NULL AS pruned, s.key_columns, s.spellings, s.comma_locale,
            s.rows_digest, ARRAY[rows_added, rows_changed, rows_removed, rows_lost] AS counts,
            s.restored_id, s.unmended_id,
            (SELECT id FROM version WHERE dataset_id = v.dataset_id AND number < v.number AND base_id IS NOT NULL
             ORDER BY number DESC LIMIT 1) AS previous_id, s.version_id
        FROM synced_version s JOIN version v ON v.id = s.version_id WHERE s.version_id = ANY ($1)""",
        version_ids,
    )
    return single(records, version_ids, _to_synced)


async def get(sql: Sql, version_id: int | None) -> SyncedVersion | None:
    return None if version_id is None else (await by_ids(sql, [version_id]))[0]


async def add(
    tx: Transaction,
    version_id: int,
    key_columns: Sequence[str],
    counts: RowCounts,
    *,
    restored_id: int | None,
    unmended_id: int | None,
) -> None:
    """Record a new version, which must be the one in its dataset's sync state."""
    await tx.execute(
        """INSERT INTO synced_version
        SELECT $1, $2, spellings, comma_locale, rows_digest, $3, $4, $5, $6, $7, $8 FROM sync_state
        WHERE dataset_id = (SELECT dataset_id FROM version WHERE id = $1)""",
        *(version_id, key_columns, *counts, restored_id, unmended_id),
    )


async def accept_removal(tx: Transaction, version_id: int) -> None:
    await tx.execute("UPDATE synced_version SET unmended_id = NULL WHERE version_id = $1", version_id)


async def unmended(sql: Sql, patterns: list[str] | None) -> list[tuple[int, int]]:
    """For each visible dataset with an unmended removal, the ids of that version and of the latest synced one."""
    records = await sql.fetch(
        f"""SELECT s.unmended_id, s.version_id FROM sync_state state JOIN synced_version s USING (version_id)
        JOIN asset a ON a.id = state.dataset_id WHERE s.unmended_id IS NOT NULL AND {LIVE} ORDER BY a.id""",
        patterns,
    )
    return [(removal_id, latest_id) for removal_id, latest_id in records]


async def copy_lineage(tx: Transaction, restored_id: int, version_id: int) -> None:
    """Give a new version the inputs and derivations of the one that it restores, in place of today's."""
    await tx.execute(
        """WITH inputs AS (DELETE FROM version_input WHERE version_id = $1)
        DELETE FROM version_derivation WHERE version_id = $1""",
        version_id,
    )
    await tx.execute(
        f"""WITH inputs AS (
            INSERT INTO version_input SELECT $2, input_id, inferred FROM version_input WHERE version_id = $1
        ), dated AS (
            UPDATE synced_version SET rows_made_at = (SELECT {MADE_AT} FROM version v WHERE id = $1)
            WHERE version_id = $2)
        INSERT INTO version_derivation SELECT $2, derivation_id FROM version_derivation WHERE version_id = $1""",
        restored_id,
        version_id,
    )


async def has_mixed_lineage(sql: Sql, version: Version) -> bool:
    """Whether the syncs from a version's base up to it were made from different inputs or derivations."""
    records = await sql.fetch(
        """SELECT DISTINCT ARRAY(SELECT input_id FROM version_input WHERE version_id = v.id ORDER BY 1),
            ARRAY(SELECT derivation_id FROM version_derivation WHERE version_id = v.id ORDER BY 1)
        FROM version v WHERE dataset_id = $1 AND base_id = $2 AND id <= $3 LIMIT 2""",
        *(version.dataset_id, version.base_id, version.id),
    )
    return len(records) > 1
