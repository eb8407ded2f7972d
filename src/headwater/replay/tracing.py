"""One replay over loaded tables: finding the stored rows in the SQL's result, and the input rows behind them."""

from array import array
from collections.abc import Mapping

import duckdb

from headwater.analysis.provenance.replay_plans import ROW_ID
from headwater.model.provenance.replays import Doubt, FoundRows, ReplayJob, ReplayResult
from headwater.replay.matching import Matcher
from headwater.replay.plans import Plan, plan_for, reads_of
from headwater.replay.tables import Table


def trace(cursor: duckdb.DuckDBPyConnection, job: ReplayJob, tables: Mapping[int, Table]) -> ReplayResult:
    def matched(*, reverse_ties: bool) -> tuple[Plan, ReplayResult]:
        plan = plan_for(job.graph, job.need, tuple(tables.items()), reverse_ties)
        return plan, Matcher(cursor, job, plan).match()

    doubts = reads_of(job.graph, job.need).doubts
    plan, result = matched(reverse_ties=False)
    if result.mismatch and Doubt.TIES in doubts:
        first, (plan, result) = result, matched(reverse_ties=True)
        if result.mismatch != first.mismatch:
            result.doubts.add(Doubt.DECIDED_BY_TIES)
    if result.mismatch:
        result.doubts |= doubts | ({Doubt.GUESSED_TYPES} if plan.has_guessed_types else set())

    queries = plan.queries
    selects = (
        f"SELECT list(DISTINCT {ROW_ID}) FROM ({query.sql}) WHERE {ROW_ID} IS NOT NULL"
        for query in queries.inputs
    )
    steps = "".join(f"CREATE TEMP TABLE {name} AS {sql};\n" for name, sql in queries.steps)
    lists = ", ".join(f"list_sort(({select}))" for select in selects)
    (found,) = cursor.execute(f"{steps}SELECT {lists or 1}").fetchall()
    result.inputs = [
        FoundRows(query.table, query.need, array("q", ids))
        for query, ids in zip(queries.inputs, found, strict=False)
        if ids
    ]
    if not (result.mismatch and result.mismatch.column is None):
        result.absent = queries.negated | (queries.tables - {rows.table for rows in result.inputs})
    return result
