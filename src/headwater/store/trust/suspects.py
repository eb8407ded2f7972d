"""Narrowing all assets down to those that may have a trouble. None that has one may be left out."""

from enum import Enum

from headwater.store.catalog.listings import LIVE
from headwater.store.db.database import Sql


class Suspicion(Enum):
    """Where a trouble can come from, each with the query for the ids of the assets that may have such a one."""

    RUNS = """WITH failed AS (SELECT id, asset_id FROM run WHERE status = 'ABORTED')
        SELECT asset_id FROM failed
        UNION SELECT dataset_id FROM run_dataset WHERE output AND run_id IN (SELECT id FROM failed)
        UNION SELECT target_id FROM derivation
        WHERE valid_to = 'infinity' AND pipeline_id IN (SELECT asset_id FROM failed)"""
    LATENESS = """SELECT target_id FROM derivation
        WHERE capture <> 'SYNC' AND target_id IN (SELECT dataset_id FROM version)
        UNION SELECT d.id FROM asset d JOIN asset c ON c.id = d.credential_id
        WHERE d.last_sync_at IS NOT NULL AND c.details ->> 'schedule' IS NOT NULL"""
    CHECKS = """SELECT unnest(ARRAY[asset_id, pipeline_id]) FROM data_check
        WHERE id IN (SELECT check_id FROM check_result WHERE status IN ('FAILED', 'WARNED'))"""


async def asset_ids(sql: Sql, suspicion: Suspicion, patterns: list[str] | None) -> list[int]:
    """Fetch the suspects among the live assets that the viewer sees."""
    (record,) = await sql.fetch(
        f"SELECT ARRAY(SELECT a.id FROM asset a WHERE a.id IN ({suspicion.value}) AND {LIVE})", patterns
    )
    ids: list[int] = record[0]
    return ids
