"""Adding up the reads of datasets and columns."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

from headwater.model.usage.history import HistorySource, Touch
from headwater.model.usage.usage import Period, merged_periods
from headwater.store.db.batches import grouped, places, single, unzip
from headwater.store.db.database import Sql
from headwater.store.usage.clauses import COVERED, NAMES, doubted, unreadable

TOP_READERS = 20


class Reads(NamedTuple):
    reads: int
    direct_reads: int
    readers: int
    last_read_at: datetime | None
    is_doubted: bool
    top_readers: list[tuple[str, int, str | None]]


# A node is a dataset, or one of its columns. A read of a view is also one of what the view reads: of the columns that
# decide its rows, and of those behind the columns that are read. Past a view without column lineage that is `unsure`.
# So is a read of a partitioned table for one partition, which the database may have skipped.
_REACHED = """reached (place, id, column_id, direct, unsure) AS (
    SELECT place, id, column_id, true, false
    FROM unnest($1::bigint[], $2::bigint[]) WITH ORDINALITY n (id, column_id, place)
    WHERE EXISTS (SELECT FROM query_shape)
    UNION SELECT r.place, next.id, next.column_id, false, r.unsure OR next.unsure OR way.capture = 'WRITE_THROUGH'
    FROM reached r, LATERAL (
        SELECT e.target_id AS id, NULL::bigint AS column_id, r.column_id IS NOT NULL AS unsure, e.derivation_id
        FROM edge e WHERE e.source_id = r.id AND e.valid_to = 'infinity' AND e.leads_down AND (
            r.column_id IS NULL OR NOT (SELECT columns_known FROM derivation WHERE id = e.derivation_id))
        UNION ALL SELECT e.target_asset_id, e.target_id, false, e.derivation_id
        FROM column_edge e WHERE e.source_id = r.column_id AND e.valid_to = 'infinity') next,
        LATERAL (SELECT capture FROM derivation WHERE id = next.derivation_id OFFSET 0) way
    WHERE (SELECT dataset_type FROM asset WHERE id = next.id) = 'VIEW'
        OR way.capture IN ('CHILD_ASSETS', 'WRITE_THROUGH'))"""

# A routine, a trigger or a policy reads without a statement of its own in the history.
_READ_UNSEEN = """EXISTS (
        SELECT FROM edge e WHERE e.source_id = r.id AND e.valid_to = 'infinity' AND EXISTS (
            SELECT FROM derivation d WHERE d.id = e.derivation_id AND d.capture = 'PIPELINE' AND d.pipeline_id > 0
              AND (r.column_id IS NULL OR NOT d.columns_known OR EXISTS (
                  SELECT FROM column_edge WHERE derivation_id = d.id AND source_id + 0 = r.column_id))) OFFSET 0)
    OR EXISTS (SELECT FROM reference WHERE source_asset_id = r.id AND valid_to = 'infinity' AND NOT direct
               AND label LIKE 'policy%' AND (r.column_id IS NULL OR source_id + 0 = r.column_id) OFFSET 0)"""

_READS = f"""WITH RECURSIVE {_REACHED}, asked AS (SELECT DISTINCT id FROM reached), {NAMES},
{doubted("true")}, {unreadable("true")},
touches AS MATERIALIZED (
    SELECT n.id, t.shape_id, t.touch, coalesce((SELECT merged_into FROM asset_column WHERE id = t.column_id),
                                               t.column_id, 0) AS column_id
    FROM names n, LATERAL (SELECT * FROM query_touch WHERE asset_id = n.named_id OFFSET 0) t
), reading AS (
    SELECT place, shape_id, bool_or(direct) AS direct, bool_and(unsure) AS unsure FROM (
        SELECT r.place, t.shape_id, r.direct, r.unsure FROM reached r
        JOIN touches t ON (t.id, t.column_id) = (r.id, coalesce(r.column_id, 0)) AND t.touch = '{Touch.READ}'
        UNION ALL SELECT r.place, t.shape_id, r.direct AND t.touch = '{Touch.ALL_COLUMNS}',
            r.unsure OR t.touch = '{Touch.ANY_COLUMN}'
        FROM reached r JOIN touches t ON t.id = r.id AND t.touch IN ('{Touch.ALL_COLUMNS}', '{Touch.ANY_COLUMN}')
        WHERE r.column_id IS NOT NULL) every
    GROUP BY 1, 2
), by_user AS (
    SELECT r.place, h.source, t.user_name, sum(t.runs) AS reads, sum(t.runs) FILTER (WHERE r.direct) AS direct_reads,
        max(t.last_at) AS last_at
    FROM reading r JOIN query_tally t USING (shape_id) JOIN query_history h ON h.id = t.history_id
    WHERE NOT r.unsure AND t.runs > 0 GROUP BY 1, 2, 3
), by_kind AS (
    -- A server's log and its pg_stat_statements hold the same executions, so only the greater count is taken.
    SELECT place, sum(reads) AS reads, sum(direct_reads) AS direct_reads, max(last_at) AS last_at,
        count(DISTINCT nullif(user_name, '')) AS readers
    FROM by_user GROUP BY place, source = '{HistorySource.PG_STAT_STATEMENTS}'
), totals AS (
    SELECT place, max(reads) AS reads, max(direct_reads) AS direct_reads, max(readers) AS readers,
        max(last_at) AS last_at
    FROM by_kind GROUP BY 1
), top AS (
    SELECT place,
        to_jsonb((array_agg(jsonb_build_array(user_name, reads, last_at) ORDER BY reads DESC, user_name))[:$3]) readers
    FROM (SELECT place, user_name, max(reads) AS reads, max(last_at) AS last_at FROM by_user
          WHERE user_name <> '' AND $3 > 0 GROUP BY 1, 2) users GROUP BY 1
), unsure AS (
    -- A shape that reads it and has no count is a script, whose own statements the export lacks.
    SELECT place FROM reading WHERE unsure OR place NOT IN (SELECT place FROM totals)
    UNION SELECT place FROM reached r WHERE {_READ_UNSEEN}
    UNION SELECT place FROM reached WHERE id IN (SELECT id FROM doubted UNION SELECT id FROM unreadable))
SELECT coalesce(t.reads, 0), coalesce(t.direct_reads, 0), coalesce(t.readers, 0), t.last_at, u.place IS NOT NULL,
    coalesce(top.readers, '[]'), place
FROM totals t FULL JOIN unsure u USING (place) LEFT JOIN top USING (place)"""


async def reads(
    sql: Sql, keys: Sequence[tuple[int, int | None]], *, with_readers: bool
) -> list[Reads | None]:
    """Fetch the reads of each (dataset id, column id or None). None stands for no read, and no doubt about that."""
    records = await sql.fetch(_READS, *unzip(keys, 2), TOP_READERS * with_readers)
    return single(records, places(keys), lambda r: Reads(int(r[0]), int(r[1]), r[2], r[3], r[4], r[5]))


async def periods(sql: Sql, dataset_ids: Sequence[int]) -> list[list[Period]]:
    """Fetch the periods of the exports that cover each dataset."""
    records = await sql.fetch(
        f"""WITH asked AS (SELECT unnest($1::bigint[]) AS id), {NAMES}, {COVERED}
        SELECT array_agg(c.id), c.namespace, c.database, c.source, c.history_id FROM covered c GROUP BY 2, 3, 4, 5""",
        dataset_ids,
    )
    found = await of_histories(sql, [record[1:] for record in records])
    by_dataset: dict[int, list[Period]] = {dataset_id: [] for dataset_id in dataset_ids}
    for record, own in zip(records, found, strict=True):
        for dataset_id in record[0]:
            by_dataset[dataset_id] += own
    return [by_dataset[dataset_id] for dataset_id in dataset_ids]


async def of_histories(sql: Sql, covering: Sequence[Sequence[Any]]) -> list[list[Period]]:
    """Fetch the periods of each (namespace, database, source, history id), joined where they touch."""
    ids = [history_id for *_, history_id in covering]
    if not ids:
        return []
    records = await sql.fetch(
        "SELECT since, until, history_id FROM query_period WHERE history_id = ANY ($1)", ids
    )
    return [
        merged_periods(Period(namespace, database, HistorySource(source), *ends) for ends in own)
        for (namespace, database, source, _), own in zip(
            covering, grouped(records, ids, lambda record: (record[0], record[1])), strict=True
        )
    ]
