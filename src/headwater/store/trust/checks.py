"""Reading checks and their results."""

from collections.abc import Collection, Sequence

from headwater.model.paging import Count, Page, Window, from_ticks
from headwater.model.records import PRESENT
from headwater.model.trust.checks import WORST_FIRST, Check, CheckResult, CheckStatus
from headwater.store.catalog.assets import visible
from headwater.store.catalog.column_labels import names_column
from headwater.store.db.batches import counted, paged, single
from headwater.store.db.database import Record, Sql

WORST_STATUS = f"array_position('{{{','.join(WORST_FIRST)}}}'::text[], status)"
"""SQL that sorts rows by their `status`, the worst first."""

# The checks that count, hidden ones too. $2 is the viewer's patterns. A skip leaves the last verdict standing.
_CHECKS = f"""SELECT k.id, k.asset_id, CASE WHEN named.seen THEN k.name ELSE coalesce(k.kind, 'check') END AS name,
        nullif(k.column_name, ''), c.id, k.kind, CASE WHEN named.seen THEN k.description END, k.pipeline_id,
        coalesce(r.status, 'NOT_RUN'), r.at, r.failures, CASE WHEN $2::text[] IS NULL THEN r.message END,
        (SELECT {visible("$2")} FROM asset a WHERE a.id = k.asset_id),
        ARRAY(SELECT source_id FROM reference WHERE holder_id = k.pipeline_id AND source_asset_id + 0 = k.asset_id
              AND source_id + 0 > 0 AND valid_to = 'infinity'), k.id
    FROM data_check k
    CROSS JOIN LATERAL (SELECT $2::text[] IS NULL OR NOT EXISTS (
        SELECT FROM asset a WHERE a.id = ANY (k.mentions) AND NOT {visible("$2")}) AS seen) named
    LEFT JOIN LATERAL (
        SELECT * FROM check_result WHERE check_id = k.id AND status <> 'NOT_RUN' AND at = (
            SELECT max(at) FROM check_result WHERE check_id = k.id AND status <> 'NOT_RUN')
        ORDER BY {WORST_STATUS}, reporter LIMIT 1) r ON true
    LEFT JOIN LATERAL (
        SELECT id FROM asset_column c WHERE k.column_name <> '' AND {names_column("k")}
        ORDER BY dropped_at IS NOT NULL, id LIMIT 1) c ON true
    WHERE (k.retired_at IS NULL OR r.at > k.retired_at)"""


def _to_check(r: Record) -> Check:
    return Check._make((*r[:8], CheckStatus[r[8]], *r[9:14]))


async def by_ids(sql: Sql, ids: Sequence[int], patterns: list[str] | None) -> list[Check | None]:
    records = await sql.fetch(f"{_CHECKS} AND k.id = ANY ($1)", ids, patterns)
    return single(records, ids, _to_check)


async def of_assets(sql: Sql, asset_ids: Collection[int], patterns: list[str] | None) -> list[Check]:
    """Fetch the checks on these datasets, and those that these pipelines stand for."""
    records = await sql.fetch(
        f"{_CHECKS} AND (k.asset_id = ANY ($1) OR k.pipeline_id = ANY ($1)) ORDER BY name, k.column_name, k.id",
        list(asset_ids),
        patterns,
    )
    return list(map(_to_check, records))


async def failing(sql: Sql, patterns: list[str] | None) -> list[Check]:
    """Fetch all the checks that the viewer sees and whose status is FAILED."""
    records = await sql.fetch(
        f"""{_CHECKS} AND r.status = $1
          AND k.id = ANY (ARRAY(SELECT check_id FROM check_result WHERE status = 'FAILED'))
        ORDER BY name, k.id""",
        CheckStatus.FAILED,
        patterns,
    )
    return [check for check in map(_to_check, records) if check.is_seen]


async def results(
    sql: Sql, ids: Sequence[int], with_messages: bool, window: Window
) -> list[Page[CheckResult]]:
    """Fetch a page of each check's results, newest first and one for each time."""
    records = await sql.fetch(
        f"""SELECT r.at, r.status, r.failures, CASE WHEN $2 THEN r.message END, n.id
        FROM unnest($1::bigint[]) n (id), LATERAL (
            SELECT DISTINCT ON (at) * FROM check_result WHERE check_id = n.id AND at < $3
            ORDER BY at DESC, {WORST_STATUS}, reporter LIMIT $4) r""",
        *(ids, with_messages, from_ticks(window.after[0]) if window.after else PRESENT, window.first + 1),
    )
    return paged(records, ids, lambda r: CheckResult(r[0], CheckStatus[r[1]], r[2], r[3]), window)


async def count_results(sql: Sql, ids: Sequence[int]) -> list[Count]:
    records = await sql.fetch(
        "SELECT count(DISTINCT at), 0, check_id FROM check_result WHERE check_id = ANY ($1) GROUP BY check_id",
        ids,
    )
    return counted(records, ids)
