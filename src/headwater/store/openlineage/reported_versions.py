"""The versions that pipeline runs write and read, kept in order of event time. The caller holds the graph lock."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import NamedTuple

from headwater.store.db.batches import unzip
from headwater.store.db.database import Transaction
from headwater.store.openlineage.observations import SINCE, Since, latest, unzip_since


class StoredUse(NamedTuple):
    """A run's read or write of a dataset: a `DatasetUse` with ids in place of names."""

    run_id: int
    output: bool
    dataset_id: int
    at: datetime | None
    created_at: datetime | None
    external_id: str | None
    """The version's id in the dataset's own store, from the `version` facet."""
    row_count: int | None
    sighted: str | None
    """The digest of the observed lineage, named after its column in `run_dataset`."""
    rows_written: int | None = None


def _schema(dataset_id: str, at: str) -> str:
    """Return SQL for the schema that events had last given a dataset at a time, or else for a partial one."""
    whole, partial = (latest(topic, f"<= {at}", dataset_id) for topic in ("'SCHEMA'", "'LISTS'"))
    return f"""coalesce((SELECT body FROM content WHERE digest = (
        SELECT digest FROM (SELECT 1, digest FROM {whole} s UNION ALL SELECT 2, digest FROM {partial} s) s (place)
        ORDER BY place LIMIT 1)), '[]')"""


def _version_read(dataset_id: str, at: str, run_id: str) -> str:
    """Return SQL for the id of a dataset's latest version at a time, leaving out the run's own."""
    return f"""(SELECT id FROM version WHERE dataset_id = {dataset_id} AND created_at <= {at}
        AND run_id IS DISTINCT FROM {run_id} ORDER BY created_at DESC, number DESC LIMIT 1)"""


async def forget_uses(tx: Transaction, uses: Sequence[StoredUse]) -> None:
    """Delete these reads and writes, and the versions that the writes made."""
    await tx.execute(
        """WITH gone AS (
            DELETE FROM run_dataset io USING unnest($1::bigint[], $2::bool[], $3::bigint[]) n (run_id, output, id)
            WHERE (io.run_id, io.output, io.dataset_id) = (n.run_id, n.output, n.id) RETURNING io.output, io.version_id)
        DELETE FROM version WHERE id = ANY (ARRAY(SELECT version_id FROM gone WHERE output))""",
        *unzip(uses, 3),
    )


async def save_uses(tx: Transaction, uses: Sequence[StoredUse]) -> None:
    """Insert or update reads and writes, and the versions that the writes made.

    A new version is numbered last. That is usually right, so `put_in_order` seldom has to renumber.
    """
    await tx.execute(
        f"""WITH n AS MATERIALIZED (
            SELECT n.*, old.version_id AS old_id, CASE WHEN n.created_at IS NOT NULL
                THEN coalesce(old.version_id, nextval('version_id_seq')) END AS version_id
            FROM unnest($1::bigint[], $2::bool[], $3::bigint[], $4::timestamptz[], $5::timestamptz[], $6::text[],
                        $7::bigint[], $8::text[], $9::bigint[])
                n (run_id, output, dataset_id, at, created_at, external_id, row_count, sighted, rows_written)
            LEFT JOIN LATERAL (SELECT version_id FROM run_dataset
                               WHERE (run_id, output, dataset_id) = (n.run_id, n.output, n.dataset_id) LIMIT 1) old
                ON n.output
        ), changed AS (
            UPDATE version v SET (created_at, external_id, row_count, rows_written) = (
                n.created_at, n.external_id, n.row_count, n.rows_written)
            FROM n WHERE v.id = n.old_id AND n.created_at IS NOT NULL
        ), added AS (
            INSERT INTO version (id, dataset_id, number, external_id, created_at, row_count, rows_written, run_id,
                                 schema)
            SELECT version_id, dataset_id,
                (SELECT coalesce(max(number), 0) FROM version WHERE dataset_id = n.dataset_id)
                    + row_number() OVER (PARTITION BY dataset_id ORDER BY created_at),
                external_id, created_at, row_count, rows_written, run_id, {_schema("n.dataset_id", "n.created_at")}
            FROM n WHERE version_id IS NOT NULL AND old_id IS NULL
        )
        INSERT INTO run_dataset (run_id, output, dataset_id, version_id, at, external_id, sighted)
        SELECT run_id, output, dataset_id, version_id, at, external_id, sighted FROM n
        ON CONFLICT (run_id, output, dataset_id) DO UPDATE SET (version_id, at, external_id, sighted) = (
            excluded.version_id, excluded.at, excluded.external_id, excluded.sighted)""",
        *unzip(uses, 9),
    )


async def external_ids(tx: Transaction, dataset_ids: Collection[int]) -> list[tuple[int, str]]:
    """Return the (dataset id, external id) pairs of these datasets' versions."""
    records = await tx.fetch(
        "SELECT DISTINCT dataset_id, external_id FROM version WHERE dataset_id = ANY ($1) AND external_id IS NOT NULL",
        list(dataset_ids),
    )
    return [(record["dataset_id"], record["external_id"]) for record in records]


async def settle_external(
    tx: Transaction, named: Sequence[tuple[int, str, bool]]
) -> list[tuple[int, datetime]]:
    """Add, move or delete the versions that are known only because a run read them by external id.

    Such a version dates from its first read, and is deleted when a run says that it wrote that id. Each of `named`
    is (dataset id, external id, whether its writer changed). Returns (dataset id, the time from which its versions
    are affected) pairs.
    """
    records = await tx.fetch(
        """WITH n AS MATERIALIZED (
            SELECT n.*, v.*, (SELECT min(at) FROM run_dataset
                              WHERE (dataset_id, external_id) = (n.id, n.external_id) AND NOT output) AS read_at
            FROM unnest($1::bigint[], $2::text[], $3::bool[]) n (id, external_id, rewritten), LATERAL (
                SELECT count(run_id) > 0 AS written, min(id) FILTER (WHERE run_id IS NULL) AS version_id,
                    min(created_at) FILTER (WHERE run_id IS NULL) AS created_at
                FROM version WHERE (dataset_id, external_id) = (n.id, n.external_id)) v
        ), gone AS (
            DELETE FROM version v USING n WHERE (v.dataset_id, v.external_id) = (n.id, n.external_id)
              AND v.run_id IS NULL AND (n.written OR n.read_at IS NULL OR v.id <> n.version_id)
        ), moved AS (
            UPDATE version v SET created_at = n.read_at FROM n
            WHERE v.id = n.version_id AND NOT n.written AND v.created_at <> n.read_at
        ), added AS (
            INSERT INTO version (dataset_id, number, external_id, created_at, schema)
            SELECT id, -row_number() OVER (), external_id, read_at, '[]' FROM n
            WHERE version_id IS NULL AND NOT written AND read_at IS NOT NULL
        )
        SELECT id, least(read_at, created_at) AS since FROM n WHERE least(read_at, created_at) IS NOT NULL
          AND (rewritten OR NOT written AND read_at IS DISTINCT FROM created_at)""",
        *unzip(named, 3),
    )
    return [(record["id"], record["since"]) for record in records]


async def put_in_order(tx: Transaction, since: Since) -> None:
    """Number each dataset's versions by time, and give those without rows the schema of their time."""
    await tx.execute(
        f"""UPDATE version v SET number = w.number, schema = coalesce(w.schema, v.schema) FROM {SINCE}, LATERAL (
            SELECT w.id, CASE WHEN w.base_id IS NULL THEN {_schema("n.id", "w.created_at")} END AS schema,
                coalesce((SELECT number FROM version WHERE dataset_id = n.id AND created_at < n.since
                          ORDER BY created_at DESC, number DESC LIMIT 1), 0)
                + row_number() OVER (ORDER BY w.created_at, w.base_id, (SELECT reporter FROM run WHERE id = w.run_id),
                                     w.external_id COLLATE "C", w.id) AS number
            FROM version w WHERE w.dataset_id = n.id AND w.created_at >= n.since OFFSET 0) w
        WHERE v.id = w.id AND (v.number <> w.number OR v.schema <> w.schema)""",
        *unzip_since(since),
    )


async def count_rows(tx: Transaction, dataset_ids: Collection[int]) -> None:
    """Give each dataset without synced rows the row count of its latest version."""
    await tx.execute(
        """UPDATE asset a SET row_count = v.row_count FROM unnest($1::bigint[]) n (id) LEFT JOIN LATERAL (
            SELECT row_count FROM version WHERE dataset_id = n.id ORDER BY number DESC LIMIT 1
        ) v ON true
        WHERE a.id = n.id AND a.id = ANY ($1) AND a.last_sync_at IS NULL
          AND a.row_count IS DISTINCT FROM v.row_count""",
        list(dataset_ids),
    )


async def resolve_reads(tx: Transaction, since: Since, run_ids: Collection[int]) -> list[int]:
    """Work out which versions were read by these runs, and by any run that read a dataset in `since` from then on.

    Returns the runs to `pin` again: all of those, and the runs that from then on wrote one of the datasets or read
    it through an input without versions.
    """
    runs: list[int] = await tx.value(
        f"""WITH reading AS MATERIALIZED (
            SELECT io.* FROM {SINCE}, LATERAL (
                SELECT * FROM run_dataset WHERE dataset_id = n.id AND NOT output AND at >= n.since OFFSET 0) io
            UNION SELECT * FROM run_dataset WHERE run_id = ANY ($3) AND NOT output
        ), resolved AS MATERIALIZED (
            SELECT r.run_id, r.dataset_id, r.version_id AS old_id, CASE WHEN r.external_id IS NULL
                THEN {_version_read("r.dataset_id", "r.at", "r.run_id")}
                ELSE (SELECT (array_agg(id ORDER BY number))[1] FROM version
                      WHERE (dataset_id, external_id) = (r.dataset_id, r.external_id)
                        AND run_id IS DISTINCT FROM r.run_id) END AS version_id
            FROM reading r
        ), saved AS (
            UPDATE run_dataset io SET version_id = r.version_id FROM resolved r
            WHERE (io.run_id, io.output, io.dataset_id) = (r.run_id, false, r.dataset_id)
              AND r.version_id IS DISTINCT FROM r.old_id
        )
        SELECT ARRAY(SELECT run_id FROM reading UNION SELECT unnest($3) UNION SELECT io.run_id FROM {SINCE}, LATERAL (
            SELECT run_id FROM run_dataset WHERE dataset_id = n.id AND output AND at >= n.since
            UNION ALL SELECT run_id FROM indirect_read WHERE dataset_id = n.id AND at >= n.since OFFSET 0) io)""",
        *unzip_since(since),
        list(run_ids),
    )
    return runs


async def pin(tx: Transaction, run_ids: Collection[int]) -> None:
    """Record what made each version of these runs: its derivation and the versions that the run read.

    An input that had no version is looked through, by the lineage that it had when it was read.
    """
    await tx.execute(
        f"""WITH RECURSIVE made AS MATERIALIZED (
            SELECT * FROM run_dataset WHERE run_id = ANY ($1) AND output AND version_id + 0 > 0
        ), step (version_id, run_id, derivation_id, source_id, at, input_id, inferred) AS (
            SELECT m.version_id, m.run_id, d.id, e.* FROM made m CROSS JOIN LATERAL (
                SELECT id FROM derivation WHERE target_id = m.dataset_id AND valid_to >= m.at AND valid_from <= m.at
                  AND sighted = m.sighted ORDER BY valid_from DESC, valid_to DESC LIMIT 1) d
            LEFT JOIN LATERAL (
                SELECT e.source_id, io.at, io.version_id, false FROM edge e, LATERAL (
                    SELECT * FROM run_dataset
                    WHERE (run_id, output, dataset_id) = (m.run_id, false, e.source_id) LIMIT 1) io
                WHERE e.derivation_id = d.id AND e.leads_up AND e.leads_down OFFSET 0) e ON true
            UNION
            SELECT s.version_id, s.run_id, next.* FROM step s, LATERAL (
                SELECT d.id, e.source_id, s.at, {_version_read("e.source_id", "s.at", "s.run_id")}, true
                FROM derivation d LEFT JOIN LATERAL (
                    SELECT source_id FROM edge WHERE derivation_id = d.id AND leads_up AND leads_down OFFSET 0
                ) e ON true
                WHERE s.input_id IS NULL AND d.target_id = s.source_id AND d.valid_to > s.at AND d.valid_from <= s.at
                  AND d.capture <> 'SYNC' OFFSET 0) next
        ), unpinned AS (
            DELETE FROM version_derivation WHERE version_id = ANY (ARRAY(SELECT version_id FROM made))
              AND (version_id, derivation_id) NOT IN (SELECT version_id, derivation_id FROM step)
        ), pinned AS (
            INSERT INTO version_derivation SELECT DISTINCT version_id, derivation_id FROM step ON CONFLICT DO NOTHING
        ), unread AS (
            DELETE FROM version_input WHERE version_id = ANY (ARRAY(SELECT version_id FROM made))
              AND (version_id, input_id) NOT IN (SELECT version_id, input_id FROM step WHERE input_id IS NOT NULL)
        ), looked AS (
            INSERT INTO indirect_read AS old SELECT run_id, source_id, max(at) FROM step
            WHERE inferred AND source_id IS NOT NULL GROUP BY 1, 2
            ON CONFLICT (run_id, dataset_id) DO UPDATE SET at = excluded.at WHERE old.at <> excluded.at
        )
        INSERT INTO version_input AS old SELECT version_id, input_id, bool_and(inferred) FROM step
        WHERE input_id IS NOT NULL GROUP BY 1, 2
        ON CONFLICT (version_id, input_id) DO UPDATE SET inferred = excluded.inferred
        WHERE old.inferred <> excluded.inferred""",
        list(run_ids),
    )
