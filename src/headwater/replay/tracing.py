"""One replay over loaded tables: finding the stored rows in the SQL's result, and the input rows behind them."""

from array import array
from collections.abc import Mapping

import duckdb

from headwater.analysis.provenance.replay_plans import Reading
from headwater.model.provenance.replays import Doubt, FoundRows, ReplayJob, ReplayResult
from headwater.replay.matching import Matcher
from headwater.replay.plans import Plan, plan_for, reads_of
from headwater.replay.tables import Table


def trace(cursor: duckdb.DuckDBPyConnection, job: ReplayJob, tables: Mapping[int, Table]) -> ReplayResult:
    plan, result = _best_reading(cursor, job, tables)
    queries = plan.queries
    (found,) = cursor.execute(queries.script).fetchall()
    for (table, need), listed in zip(queries.inputs, found, strict=False):
        if ids := set(listed or ()) - {None}:
            result.inputs.append(FoundRows(table, need, array("q", sorted(ids))))
    if not (result.mismatch and result.mismatch.column is None):
        unmatched = {table for table, _ in queries.inputs} - {rows.table for rows in result.inputs}
        result.absent = queries.negated | unmatched
    return result


def _best_reading(
    cursor: duckdb.DuckDBPyConnection, job: ReplayJob, tables: Mapping[int, Table]
) -> tuple[Plan, ReplayResult]:
    """Match the stored rows under the first reading of the SQL that gives them, or else under the usual one."""

    def matched(reading: Reading) -> tuple[Plan, ReplayResult]:
        plan = plan_for(job.graph, job.need, tuple(tables.items()), reading, is_one_row=len(job.rows) == 1)
        return plan, Matcher(cursor, job, plan).match()

    reads = reads_of(job.graph, job.need)
    usual, *others = reads.readings
    plan, result = matched(usual)
    if not (mismatch := result.mismatch):
        return plan, result
    doubts = set(reads.doubts) | ({Doubt.GUESSED_TYPES} if plan.has_guessed_types else set())
    for reading in others:
        other_plan, other = matched(reading)
        if not other.mismatch:
            other.doubts |= {Doubt.DECIDED_BY_TIES} if reading.reverses_ties else set()
            return other_plan, other
        if reading.reverses_ties:
            # With ties, the two ends may agree and the stored row still have been in the middle.
            is_placed = mismatch.column is None or mismatch.column in plan.selection.numbered
            probes = other_plan.queries.tie_probes
            if other.mismatch != mismatch or (
                is_placed and any(cursor.execute(sql).fetchall()[0][0] for sql in probes)
            ):
                doubts.add(Doubt.DECIDED_BY_TIES)
    plan, result = matched(usual) if others else (plan, result)
    result.doubts |= doubts
    result.divergent = plan.divergent
    return plan, result
