"""What a dataset's next sync needs to know about the syncs before it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from headwater.model.records import Version
from headwater.model.syncs.tables import DateOrder, Json, Spelling
from headwater.store.db.database import Sql, Transaction
from headwater.store.syncs.versions import VERSION, to_version


@dataclass(frozen=True, slots=True)
class SyncState:
    version: Version
    """The latest version that has stored rows."""
    key_columns: tuple[str, ...]
    spellings: Mapping[str, Spelling]
    comma_locale: bool
    rows_digest: str
    source_digest: str | None
    next_row_number: int = 0
    """The number that the next stored row gets."""


def to_spellings(stored: Json) -> dict[str, Spelling]:
    """The spelling of each column, from the JSON in which they are stored."""
    return {
        column: Spelling(
            spelling["decimal"],
            spelling["dates"] and DateOrder(spelling["dates"]),
            tuple(spelling.get("missing", ())),
        )
        for column, spelling in (stored or {}).items()
    }


async def load(sql: Sql, dataset_id: int) -> SyncState | None:
    records = await sql.fetch(
        f"""SELECT {VERSION}, s.key_columns, s.spellings, s.comma_locale, s.rows_digest, s.source_digest,
            s.next_row_number
        FROM sync_state s JOIN version v ON v.id = s.version_id WHERE s.dataset_id = $1""",
        dataset_id,
    )
    if not records:
        return None
    record = records[0]
    return SyncState(
        version=to_version(record),
        key_columns=tuple(record["key_columns"]),
        spellings=to_spellings(record["spellings"]),
        comma_locale=record["comma_locale"],
        rows_digest=record["rows_digest"],
        source_digest=record["source_digest"],
        next_row_number=record["next_row_number"],
    )


async def save(
    tx: Transaction,
    dataset_id: int,
    version_id: int,
    *,
    key_columns: Sequence[str],
    spellings: Mapping[str, Spelling],
    comma_locale: bool,
    rows_digest: str,
    numbers_used: int = 0,
) -> None:
    await tx.execute(
        """INSERT INTO sync_state AS s (
            dataset_id, version_id, key_columns, spellings, comma_locale, rows_digest, next_row_number)
        VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT (dataset_id)
        DO UPDATE SET (version_id, key_columns, spellings, comma_locale, rows_digest, next_row_number)
            = ($2, $3, $4, $5, $6, s.next_row_number + $7)""",
        *(dataset_id, version_id, key_columns, spellings, comma_locale, rows_digest, numbers_used),
    )


async def save_spellings(tx: Transaction, dataset_id: int, spellings: Mapping[str, Spelling]) -> None:
    await tx.execute(
        """WITH state AS (UPDATE sync_state SET spellings = $2 WHERE dataset_id = $1 RETURNING version_id)
        UPDATE synced_version SET spellings = $2 WHERE version_id = (SELECT version_id FROM state)""",
        dataset_id,
        spellings,
    )


async def note_fresh(tx: Transaction, dataset_id: int, source_digest: str | None) -> None:
    """Record that the dataset matches its source as of now. The caller holds the graph lock."""
    await tx.execute(
        """WITH seen AS (UPDATE sync_state SET source_digest = coalesce($2, source_digest) WHERE dataset_id = $1)
        UPDATE asset SET last_sync_at = clock_timestamp() WHERE id = $1""",
        dataset_id,
        source_digest,
    )
