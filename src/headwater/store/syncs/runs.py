"""Syncs, projection runs and pipeline runs."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from enum import Enum

from headwater.model.access.viewers import Principal, PrincipalType
from headwater.model.paging import EPOCH, Count, Page, Window, from_ticks, to_ticks
from headwater.model.records import PRESENT, Run, RunKind, RunStatus, SyncTrigger, SyncType, Version
from headwater.store.catalog.assets import visible
from headwater.store.db.batches import counted, grouped, paged, single
from headwater.store.db.database import Database, Record, Sql, Transaction
from headwater.store.syncs.versions import VERSION, to_version

RUN = """r.id, r.kind, r.asset_id, r.status, r.started_at, r.ended_at, r.error, r.version_id, r.projection_id,
    r.sync_type, r.row_count, r.skipped_rows, r.size_bytes, r.unchanged, r.external_id, r.notices,
    r.trigger, r.principal_type, r.principal_name, r.credential_id AS sync_credential_id"""

# How long a sync counts as alive after its last sign of life, while it holds no transaction.
LEASE = timedelta(seconds=10)
_SYNC_LOCK = "'run'::regclass::oid::int, ({}::bigint % 2147483647)::int"


class RunsOf(Enum):
    """Which runs belong to the parent `p`."""

    ASSET = "r.asset_id = p.id"
    PROJECTION = "r.projection_id = p.id"
    CHILDREN = "r.parent_reporter = (SELECT reporter FROM run WHERE id = p.id)"
    WRITERS = """r.id IN (SELECT id FROM run WHERE asset_id = p.id
                          UNION ALL SELECT run_id FROM run_dataset WHERE dataset_id = p.id AND output)"""


def to_run(record: Record) -> Run:
    """Build a run from the columns of `RUN`. They are read by name, so no other column may share a name with one."""
    principal_type = record["principal_type"]
    return Run(
        id=record["id"],
        kind=RunKind[record["kind"]],
        asset_id=record["asset_id"],
        status=RunStatus[record["status"]],
        started_at=record["started_at"],
        ended_at=record["ended_at"],
        error=record["error"],
        version_id=record["version_id"],
        projection_id=record["projection_id"],
        sync_type=record["sync_type"] and SyncType[record["sync_type"]],
        row_count=record["row_count"],
        skipped_rows=record["skipped_rows"],
        size_bytes=record["size_bytes"],
        unchanged=record["unchanged"],
        external_id=record["external_id"],
        notices=tuple(record["notices"] or ()),
        trigger=record["trigger"] and SyncTrigger[record["trigger"]],
        requested_by=principal_type and Principal(PrincipalType[principal_type], record["principal_name"]),
        credential_id=record["sync_credential_id"],
    )


def run_visible(patterns: str) -> str:
    """The condition that a viewer sees the run `r`: it takes a `runs` grant and a view of its asset.

    The runs of a link projection are hidden with it, as `ObjectType.as_seen_by` decides.
    """
    return f"""({patterns}::text[] IS NULL OR (
        SELECT {visible(patterns)} AND visible('RUNS', a.namespace, a.name, {patterns})
        FROM asset a WHERE a.id = r.asset_id) AND (r.projection_id IS NULL OR (
        SELECT bool_or({visible(patterns)}) FROM projection j
        JOIN link_type l ON l.source_id = j.type_id AND l.projection_id = j.id JOIN asset a ON a.id = l.target_id
        WHERE j.id = r.projection_id AND j.role = 'LINK') IS NOT FALSE))"""


def place_of(run: Run) -> tuple[int, int]:
    """Where a run stands in a list, as a cursor holds it."""
    return to_ticks(run.started_at or run.ended_at or EPOCH), run.id


def before(window: Window) -> tuple[datetime, int]:
    """The `listed_at` and id that a window's runs come before."""
    if window.after is None:
        return PRESENT, 0
    ticks, run_id = window.after
    return from_ticks(ticks), run_id


async def by_ids(sql: Sql, ids: Sequence[int], patterns: list[str] | None) -> list[Run | None]:
    records = await sql.fetch(
        f"SELECT {RUN}, r.id AS batch_key FROM run r WHERE r.id = ANY ($1) AND {run_visible('$2')}",
        ids,
        patterns,
    )
    return single(records, ids, to_run)


async def parents(sql: Sql, ids: Sequence[int], patterns: list[str] | None) -> list[Run | None]:
    records = await sql.fetch(
        f"""SELECT {RUN}, child.id AS batch_key FROM run child JOIN run r ON r.reporter = child.parent_reporter
        WHERE child.id = ANY ($1) AND {run_visible("$2")}""",
        ids,
        patterns,
    )
    return single(records, ids, to_run)


async def page(
    sql: Sql, ids: Sequence[int], of: RunsOf, patterns: list[str] | None, window: Window
) -> list[Page[Run]]:
    """A page of runs for each parent in `ids`, newest first."""
    records = await sql.fetch(
        f"""SELECT {RUN}, p.id AS batch_key FROM unnest($1::bigint[]) p (id), LATERAL (
            SELECT * FROM run r WHERE {of.value} AND {run_visible("$2")} AND (r.listed_at, r.id) < ($3, $4)
            ORDER BY r.listed_at DESC, r.id DESC LIMIT $5) r""",
        *(ids, patterns, *before(window), window.first + 1),
    )
    return paged(records, ids, to_run, window)


async def count(sql: Sql, ids: Sequence[int], of: RunsOf, patterns: list[str] | None) -> list[Count]:
    records = await sql.fetch(
        f"""SELECT (SELECT count(*) FROM run r WHERE {of.value} AND {run_visible("$2")}), 0, p.id
        FROM unnest($1::bigint[]) p (id)""",
        ids,
        patterns,
    )
    return counted(records, ids)


async def versions(
    sql: Sql, ids: Sequence[int], output: bool, patterns: list[str] | None
) -> list[list[Version]]:
    """The versions that each pipeline run wrote or, without `output`, read."""
    records = await sql.fetch(
        f"""SELECT {VERSION}, io.run_id FROM run_dataset io JOIN version v ON v.id = io.version_id
        JOIN asset a ON a.id = v.dataset_id
        WHERE io.run_id = ANY ($1) AND io.output = $2 AND {visible("$3")} ORDER BY a.name, a.namespace""",
        ids,
        output,
        patterns,
    )
    return grouped(records, ids, to_version)


async def start_sync(
    tx: Transaction,
    dataset_id: int,
    sync_type: SyncType,
    trigger: SyncTrigger | None = None,
    requested_by: Principal | None = None,
    credential_id: int | None = None,
) -> int:
    run_id: int = await tx.value(
        """INSERT INTO run (kind, asset_id, status, started_at, sync_type, alive_until,
            trigger, principal_type, principal_name, credential_id)
        VALUES ('SYNC', $1, 'IN_PROGRESS', clock_timestamp(), $2, clock_timestamp() + $3, $4, $5, $6, $7)
        RETURNING id""",
        *(dataset_id, sync_type, LEASE, trigger),
        *(requested_by and requested_by.type, requested_by and requested_by.name, credential_id),
    )
    return run_id


async def renew_lease(database: Database, run_id: int) -> None:
    """Extend a sync's lease.

    It takes no writer's connection and waits for no lock, so that a busy store cannot make a sync look dead.
    """
    await database.fetch_alone(
        f"""UPDATE {database.schema}.run SET alive_until = clock_timestamp() + $2
        WHERE id = (SELECT id FROM {database.schema}.run WHERE id = $1 FOR NO KEY UPDATE SKIP LOCKED)""",
        run_id,
        LEASE,
    )


async def hold_sync(tx: Transaction, run_id: int) -> None:
    """Take the lock that shows that a sync is alive. It goes when this transaction, or its process, ends."""
    await tx.execute(f"SELECT pg_advisory_xact_lock({_SYNC_LOCK.format('$1')})", run_id)


async def abort_dead_syncs(tx: Transaction, grace: timedelta = timedelta(seconds=2)) -> int:
    """Abort the syncs that hold neither a transaction nor a lease and are older than `grace`. Returns how many."""
    return await tx.execute(
        f"""UPDATE run SET status = 'ABORTED', ended_at = clock_timestamp(),
            error = 'The process that ran this sync stopped. Nothing was changed: sync again.'
        WHERE status = 'IN_PROGRESS' AND kind = 'SYNC'
          AND CASE WHEN status = 'IN_PROGRESS' AND kind = 'SYNC' AND started_at < clock_timestamp() - $1::interval
                        AND coalesce(alive_until < clock_timestamp(), true)
                   THEN pg_try_advisory_xact_lock({_SYNC_LOCK.format("id")}) END""",
        grace,
    )


async def end(
    tx: Transaction,
    run_id: int,
    *,
    error: str | None = None,
    version_id: int | None = None,
    row_count: int | None = None,
    skipped_rows: int | None = None,
    size_bytes: int | None = None,
    unchanged: bool = False,
    notices: Sequence[str] = (),
) -> Run:
    """End a run: as ABORTED if there is an `error`, else as COMMITTED."""
    records = await tx.fetch(
        f"""UPDATE run r SET status = CASE WHEN $2::text IS NULL THEN 'COMMITTED' ELSE 'ABORTED' END, error = $2,
            version_id = $3, row_count = $4, skipped_rows = $5, size_bytes = $6, unchanged = $7,
            notices = $8, ended_at = clock_timestamp()
        WHERE id = $1 RETURNING {RUN}""",
        *(run_id, error, version_id, row_count, skipped_rows, size_bytes, unchanged, notices or None),
    )
    return to_run(records[0])


async def start_projection(tx: Transaction, type_id: int, projection_id: int) -> int:
    run_id: int = await tx.value(
        """INSERT INTO run (kind, asset_id, projection_id, status, started_at, moment_id)
        VALUES ('PROJECTION', $1, $2, 'IN_PROGRESS', clock_timestamp(), current_moment()) RETURNING id""",
        type_id,
        projection_id,
    )
    return run_id
