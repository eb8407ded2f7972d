"""Looking through the whole present graph for faults, among what a viewer sees."""

from datetime import datetime

from headwater.model.catalog.health import Finding, FindingKind
from headwater.store.catalog.listings import LIVE, seen
from headwater.store.db.database import Sql
from headwater.store.lineage.edges import WAYS_BACK

# A table is not broken when its partition or synonym goes, and is in no cycle with it.
_READS = f"e.derivation_id NOT IN ({WAYS_BACK})"


async def dropped_column_readers(sql: Sql, patterns: list[str] | None) -> list[Finding]:
    records = await sql.fetch(
        f"""SELECT e.target_asset_id, c.asset_id, c.id, c.dropped_at
        FROM asset_column c JOIN asset a ON a.id = c.asset_id JOIN column_edge e ON e.source_id = c.id
        WHERE c.dropped_at IS NOT NULL AND {LIVE} AND e.valid_to = 'infinity' AND {seen("e.target_asset_id")}
          AND {_READS}
        UNION SELECT r.holder_id, c.asset_id, c.id, c.dropped_at
        FROM asset_column c JOIN asset a ON a.id = c.asset_id JOIN held_reference r ON r.source_id = c.id
        WHERE c.dropped_at IS NOT NULL AND {LIVE} AND r.valid_to = 'infinity' AND {seen("r.holder_id")}
          -- A key or a policy goes with its column, while a query or a routine is left broken.
          AND (r.derivation_id IS NOT NULL OR (SELECT kind FROM asset WHERE id = r.holder_id) = 'PIPELINE')""",
        patterns,
    )
    return [
        Finding(FindingKind.DROPPED_COLUMN, reader_id, [asset_id], column_id, dropped_at)
        for reader_id, asset_id, column_id, dropped_at in records
    ]


async def dropped_asset_readers(sql: Sql, patterns: list[str] | None) -> list[Finding]:
    records = await sql.fetch(
        f"""SELECT e.target_id, array_agg(DISTINCT gone.id), min(gone.dropped_at)
        FROM asset gone JOIN edge e ON e.source_id = gone.id
        WHERE gone.dropped_at IS NOT NULL AND e.valid_to = 'infinity' AND e.leads_down AND {_READS}
          AND {seen("gone.id")} AND {seen("e.target_id")} GROUP BY 1""",
        patterns,
    )
    return [
        Finding(FindingKind.DROPPED_ASSET, reader_id, dropped_ids, since=since)
        for reader_id, dropped_ids, since in records
    ]


async def without_column_lineage(sql: Sql, patterns: list[str] | None) -> list[Finding]:
    records = await sql.fetch(
        f"""SELECT d.target_id, array_agg(DISTINCT e.source_id), min(d.valid_from)
        FROM derivation d JOIN edge e ON e.derivation_id = d.id JOIN asset a ON a.id = e.source_id
        WHERE NOT d.columns_known AND d.valid_to = 'infinity' AND e.leads_down AND a.kind = 'DATASET'
          AND (SELECT kind FROM asset WHERE id = d.target_id) <> 'PIPELINE' AND {_READS}
          AND {LIVE} AND {seen("d.target_id")} GROUP BY 1""",
        patterns,
    )
    return [
        Finding(FindingKind.COLUMNS_UNKNOWN, target_id, source_ids, since=since)
        for target_id, source_ids, since in records
    ]


async def readers(sql: Sql, patterns: list[str] | None) -> tuple[dict[int, list[int]], set[int]]:
    """The assets that read each asset, and which of the assets that are read are hidden."""
    records = await sql.fetch(
        f"""SELECT e.source_id, array_agg(e.target_id), {seen("e.source_id")} FROM edge e
        WHERE e.valid_to = 'infinity' AND e.leads_up AND e.leads_down AND {_READS} GROUP BY 1""",
        patterns,
    )
    hidden = {source_id for source_id, _, is_seen in records if not is_seen}
    return {source_id: target_ids for source_id, target_ids, _ in records}, hidden


async def last_writes(
    sql: Sql, patterns: list[str] | None
) -> list[tuple[int, datetime, str | None, str | None]]:
    """Fetch when each dataset was last written, as (dataset, time, schedule, the schedule's time zone).

    Only datasets that something reads, or that a credential fetches, are included.
    """
    records = await sql.fetch(
        f"""SELECT a.id, a.last_sync_at, c.details ->> 'schedule', c.details ->> 'timezone'
        FROM asset a LEFT JOIN asset c ON c.id = a.credential_id
        WHERE a.kind = 'DATASET' AND {LIVE} AND a.last_sync_at IS NOT NULL AND (
            c.id IS NOT NULL OR EXISTS (SELECT FROM edge e WHERE e.source_id = a.id AND e.valid_to = 'infinity'))""",
        patterns,
    )
    return [(dataset_id, at, schedule, timezone) for dataset_id, at, schedule, timezone in records]
