"""Finding the troubles that some assets have themselves, hidden ones too.

Each function takes those assets as `seen`, which says by id whether the viewer sees them.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta

from headwater.model.catalog.health import is_stale
from headwater.model.trust.checks import Check, CheckStatus
from headwater.model.trust.troubles import Trouble, TroubleKind
from headwater.reading.syncs.freshness import reasons_of
from headwater.store.db.database import Sql
from headwater.store.trust import upstream

CHECK_KINDS = {CheckStatus.FAILED: TroubleKind.FAILED_CHECK, CheckStatus.WARNED: TroubleKind.WARNED_CHECK}


async def run_troubles(sql: Sql, seen: Mapping[int, bool], patterns: list[str] | None) -> list[Trouble]:
    """Find the failed runs that nothing has made good."""
    return [
        Trouble(TroubleKind.FAILED_RUN, asset_id, is_seen and seen[asset_id], run=run)
        for asset_id, run, is_seen in await upstream.failed_runs(sql, seen, patterns)
    ]


async def late_troubles(
    sql: Sql, seen: Mapping[int, bool], writes: Mapping[int, upstream.Writes]
) -> list[Trouble]:
    """Find the datasets that lag behind their inputs, or whose scheduled sync is overdue."""
    derived = {asset_id: last.version_id for asset_id, last in writes.items() if last.version_id}
    lagging = await reasons_of(sql, list(derived.values()), None)
    now = datetime.now(UTC)
    overdue = (
        asset_id
        for asset_id, (_, at, schedule, timezone) in writes.items()
        if at and schedule and is_stale(at, now, schedule, timezone, timedelta.max)
    )
    late = {*overdue, *(asset_id for asset_id, why in zip(derived, lagging, strict=True) if why)}
    return [Trouble(TroubleKind.OUT_OF_DATE, asset_id, seen[asset_id]) for asset_id in sorted(late)]


def check_troubles(
    found: Sequence[Check], seen: Mapping[int, bool], inlined: Collection[int] = ()
) -> Iterator[Trouble]:
    """Yield the failures and warnings among checks. One is also a trouble of the pipeline that stands for it.

    No column lineage leads out of an `inlined` dataset, so its checks count for all of it.
    """
    for check in found:
        for asset_id in (check.asset_id, check.pipeline_id) if check.status in CHECK_KINDS else ():
            if asset_id and asset_id in seen:
                column_ids = () if asset_id in inlined else check.column_ids
                yield Trouble(
                    CHECK_KINDS[check.status], asset_id, check.is_seen, check, column_ids=column_ids
                )
