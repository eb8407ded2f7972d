"""Storing the executions of a query history, and adding them up. The caller holds the lock on the history."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime

from headwater.model.usage.history import History, Run, Shape
from headwater.store.db.batches import unzip
from headwater.store.db.database import Transaction
from headwater.store.db.locks import waiting_for


async def lock_history(tx: Transaction) -> None:
    """Make imports of query history take turns. No other lock is held with this one."""
    with waiting_for("the query history"):
        await tx.execute("SELECT pg_advisory_xact_lock('query_execution'::regclass::oid::int, 0)")


async def forget(tx: Transaction, namespace: str) -> None:
    """Delete a namespace's counts and periods. Its shapes go when their lineage has been retracted."""
    for table in ("query_execution", "query_tally", "query_period", "query_coverage"):
        await tx.execute(
            f"DELETE FROM {table} WHERE history_id IN (SELECT id FROM query_history WHERE namespace = $1)",
            namespace,
        )
    await tx.execute("UPDATE query_shape SET catalog_digest = NULL WHERE namespace = $1", namespace)


async def add_period(
    tx: Transaction,
    namespace: str,
    history: History,
    period: tuple[datetime | None, datetime | None],
    databases: Collection[str],
) -> int:
    """Store that an export covers a period and some databases, and return the id of its history."""
    history_id: int = await tx.value(
        """WITH history AS (
            INSERT INTO query_history (namespace, source, database) VALUES ($1, $2, $3)
            ON CONFLICT (namespace, source, database) DO UPDATE SET source = excluded.source RETURNING id
        ), period AS (INSERT INTO query_period SELECT id, $4, $5 FROM history ON CONFLICT DO NOTHING
        ), covered AS (
            INSERT INTO query_coverage SELECT id, folded(unnest($6::text[])) FROM history ON CONFLICT DO NOTHING)
        SELECT id FROM history""",
        *(namespace, *history, *period, list(databases)),
    )
    return history_id


async def missing_shapes(tx: Transaction, ids: Collection[int]) -> list[int]:
    records = await tx.fetch(
        "SELECT id FROM unnest($1::bigint[]) n (id) WHERE NOT EXISTS (SELECT FROM query_shape WHERE id = n.id)",
        list(ids),
    )
    return [record["id"] for record in records]


async def add_shapes(tx: Transaction, namespace: str, shapes: Mapping[int, Shape]) -> None:
    fields = ", ".join(Shape._fields)
    await tx.execute(
        f"""INSERT INTO query_shape (id, namespace, {fields})
        SELECT id, $2, {fields} FROM jsonb_populate_recordset(NULL::query_shape, $1)""",
        [{"id": shape_id, **shape._asdict()} for shape_id, shape in shapes.items()],
        namespace,
    )


async def add_runs(tx: Transaction, runs: Sequence[Run], history_ids: Mapping[History, int]) -> int:
    """Count the runs that were not counted before, and return how many those are. Each digest comes once.

    A shape gets a tally even if nothing is added to it: another export may have had too little of the session to
    tell what the same execution read.
    """
    rows = [(run.digest, run.shape_id, history_ids[run.history], run.user, run.at, run.runs) for run in runs]
    added: int = await tx.value(
        """WITH given AS (
            SELECT n.*, coalesce((SELECT coalesce(e.runs, 1) FROM query_execution e WHERE e.digest = n.digest), 0)
                AS before
            FROM unnest($1::bigint[], $2::bigint[], $3::int[], $4::text[], $5::float8[], $6::bigint[])
                n (digest, shape_id, history_id, user_name, at, runs)
        ), first_seen AS (
            INSERT INTO query_execution SELECT digest, nullif(runs, 1), history_id FROM given
            WHERE before = 0 AND runs > 0
        ), risen AS (
            INSERT INTO query_execution SELECT digest, runs, history_id FROM given WHERE before > 0 AND runs > before
            ON CONFLICT (digest) DO UPDATE SET runs = excluded.runs
        ), tallied AS (
            INSERT INTO query_tally AS old
            SELECT shape_id, history_id, user_name, sum(greatest(runs - before, 0)), to_timestamp(max(at))
            FROM given GROUP BY 1, 2, 3
            ON CONFLICT (shape_id, history_id, user_name) DO UPDATE
            SET runs = old.runs + excluded.runs, last_at = greatest(old.last_at, excluded.last_at)
            WHERE excluded.runs > 0 OR excluded.last_at > old.last_at)
        SELECT sum(greatest(runs - before, 0)) FROM given""",
        *unzip(rows, 6),
    )
    return int(added)
