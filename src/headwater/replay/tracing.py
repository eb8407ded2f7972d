"""One replay over loaded tables: finding the stored rows in the SQL's result, and the input rows behind them."""

from array import array
from collections.abc import Mapping

import duckdb

from headwater.analysis.provenance.readings import BY_LANGUAGE, Reading
from headwater.model.provenance.graphs import RowRole
from headwater.model.provenance.replays import Doubt, FoundRows, Mismatch, ReplayJob, ReplayResult
from headwater.replay.matching import Matcher
from headwater.replay.plans import Plan, divergence_of, plan_for, reads_of
from headwater.replay.tables import Table


class Trace:
    def __init__(
        self, cursor: duckdb.DuckDBPyConnection, job: ReplayJob, tables: Mapping[int, Table]
    ) -> None:
        self._cursor, self._job, self._tables = cursor, job, tuple(tables.items())
        self._reads = reads_of(job.graph, job.need)

    def result(self) -> ReplayResult:
        """Take the first reading of the SQL that gives the stored rows, or else the usual one."""
        verified: ReplayResult | None = None
        mismatches: dict[Reading, Mismatch] = {}
        for reading in self._reads.readings:
            if verified and not self._may_have_other_rows(reading):
                continue
            plan, result = self._matched(reading)
            if result.mismatch:
                mismatches[reading] = result.mismatch
            elif verified is None:
                verified = self._followed(plan, result)
                verified.doubts |= {Doubt.DECIDED_BY_TIES} if reading.reverses_ties else set()
            elif _rows(self._followed(plan, result), reading) != _rows(verified, reading):
                verified.doubts.add(
                    Doubt.OTHER_TIED_ROWS_FIT if reading.reverses_ties else Doubt.OTHER_COLLATION_FITS
                )
        return verified or self._unverified(mismatches)

    def _may_have_other_rows(self, reading: Reading) -> bool:
        if reading.collation == BY_LANGUAGE:
            return self._plan(self._reads.readings[0]).compares_text_by_order
        return reading.is_rival

    def _plan(self, reading: Reading) -> Plan:
        return plan_for(
            self._job.graph, self._job.need, self._tables, reading, is_one_row=len(self._job.rows) == 1
        )

    def _matched(self, reading: Reading) -> tuple[Plan, ReplayResult]:
        plan = self._plan(reading)
        return plan, Matcher(self._cursor, self._job, plan).match()

    def _followed(self, plan: Plan, result: ReplayResult) -> ReplayResult:
        """Add the inputs of the rows that were matched last."""
        queries = plan.queries
        (found,) = self._cursor.execute(queries.script).fetchall()
        for (table, need), listed in zip(queries.inputs, found, strict=False):
            if ids := set(listed or ()) - {None}:
                result.inputs.append(FoundRows(table, need, array("q", sorted(ids))))
        if not (result.mismatch and result.mismatch.column is None):
            unmatched = {table for table, _ in queries.inputs} - {rows.table for rows in result.inputs}
            result.absent = queries.negated | unmatched
        return result

    def _unverified(self, mismatches: Mapping[Reading, Mismatch]) -> ReplayResult:
        (usual, mismatch), *_ = mismatches.items()
        plan, result = self._matched(usual)
        self._followed(plan, result)
        result.doubts |= self._reads.doubts | ({Doubt.GUESSED_TYPES} if plan.has_guessed_types else set())
        columns = (mismatch.column,) if mismatch.column else tuple(plan.selection.columns)
        result.divergent = divergence_of(plan.graph, columns)
        for reading in (reading for reading in mismatches if reading.reverses_ties):
            # Where rows tie, the two ends may agree and the stored row still have been in the middle.
            is_placed = mismatch.column is None or mismatch.column in plan.selection.numbered
            probes = self._plan(reading).queries.tie_probes if is_placed else ()
            if mismatches[reading] != mismatch or any(
                self._cursor.execute(sql).fetchall()[0][0] for sql in probes
            ):
                result.doubts.add(Doubt.DECIDED_BY_TIES)
        return result


def _rows(result: ReplayResult, rival: Reading) -> set[tuple[int, int]]:
    """The rows in which a rival reading must agree. Those ahead of a row may well be others, if they tie."""
    counted = (
        rows for rows in result.inputs if not rival.reverses_ties or rows.need.role is RowRole.CONTRIBUTES
    )
    return {(rows.table, row_id) for rows in counted for row_id in rows.row_ids}
