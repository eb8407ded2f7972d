"""The derivations that write datasets, with their SQL: those that a version cites, or those that stand."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from headwater.model.lineage.reports import Capture
from headwater.store.catalog.texts import naming_hidden
from headwater.store.db.batches import grouped
from headwater.store.db.database import Record, Sql, Transaction
from headwater.store.lineage import citations
from headwater.store.lineage.derivations import texts_visible


class StoredWriter(NamedTuple):
    target_id: int
    capture: Capture
    sql: str | None
    dialect: str | None
    input_ids: tuple[int, ...]
    is_readable: bool
    """Whether the viewer may read its SQL."""
    is_unrepeatable: bool


def _writer(patterns: str) -> str:
    return f"""d.target_id, d.capture, d.sql, coalesce(
            (SELECT dialect FROM script WHERE origin = d.origin COLLATE "C"),
            (SELECT dialect FROM origin_sql WHERE origin = d.origin COLLATE "C")),
        ARRAY(SELECT DISTINCT source_id FROM edge WHERE derivation_id = d.id AND leads_up AND leads_down ORDER BY 1),
        {texts_visible(patterns)},
        EXISTS (SELECT FROM origin_sql WHERE origin = d.origin COLLATE "C" AND d.target_id = ANY (unrepeatable_ids))"""


READS_A_DATASET = """EXISTS (SELECT FROM edge e JOIN asset source ON source.id = e.source_id AND source.kind = 'DATASET'
    WHERE e.derivation_id = d.id AND e.source_id <> d.target_id OFFSET 0)"""
# A routine that reads no other dataset, such as a trigger that notes the time, leaves a source a source.
WRITES_ROWS = f"d.capture NOT IN ('SYNC', 'WRITE_THROUGH') AND (d.capture <> 'PIPELINE' OR {READS_A_DATASET})"


async def cited(
    sql: Sql, version_ids: Sequence[int], as_of: datetime, patterns: list[str] | None
) -> list[list[StoredWriter]]:
    """The writers that each version cited at a time, newest first, with those of the views that it looks through."""
    records = await sql.fetch(
        f"""SELECT {_writer("$3")}, v.id FROM unnest($1::bigint[]) v (id), LATERAL (
            SELECT * FROM derivation d WHERE id = ANY ({citations.derivation_ids_at("v.id", "$2")}) AND {WRITES_ROWS}
            ORDER BY id DESC) d""",
        *(version_ids, as_of, patterns),
    )
    return await _grouped(sql, records, version_ids, patterns)


async def standing(
    sql: Sql, dataset_ids: Sequence[int], patterns: list[str] | None
) -> list[list[StoredWriter]]:
    """Today's writers of each dataset, newest first."""
    records = await sql.fetch(
        f"""SELECT {_writer("$2")}, d.target_id FROM derivation d
        WHERE d.target_id = ANY ($1) AND d.valid_to = 'infinity' AND {WRITES_ROWS} ORDER BY d.id DESC""",
        *(dataset_ids, patterns),
    )
    return await _grouped(sql, records, dataset_ids, patterns)


async def _grouped(
    sql: Sql, records: list[Record], keys: Sequence[int], patterns: list[str] | None
) -> list[list[StoredWriter]]:
    hidden = await naming_hidden(sql, (record[2] for record in records if record[5]), patterns)
    return grouped(
        records,
        keys,
        lambda r: StoredWriter(
            r[0], Capture[r[1]], r[2], r[3], tuple(r[4]), r[5] and r[2] not in hidden, r[6]
        ),
    )


async def describe_origin(
    tx: Transaction, origin: str, dialect: str | None, unrepeatable_ids: Sequence[int]
) -> None:
    await tx.execute(
        """INSERT INTO origin_sql VALUES ($1, $2, $3)
        ON CONFLICT (origin) DO UPDATE SET (dialect, unrepeatable_ids) = ($2, $3)""",
        *(origin, dialect, unrepeatable_ids),
    )
