"""Following the rows of many questions upstream, one stored dataset at a time."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from headwater.model.provenance.answers import Question, ReplayStep
from headwater.model.provenance.graphs import GraphTable, Need, UntraceableError
from headwater.model.provenance.replays import (
    MOST_TRACED_ROWS,
    Doubt,
    Mismatch,
    Replay,
    ReplayResult,
    place_of,
)
from headwater.model.provenance.verdicts import judge, judge_unstored
from headwater.model.syncs.tables import Cells
from headwater.reading.provenance.findings import Findings, united
from headwater.reading.provenance.graphs import Graph, build_graphs
from headwater.reading.provenance.lineage import TODAY_ON_LATEST, Lineage, Node
from headwater.reading.provenance.reasons import why_untraceable, without_sql
from headwater.reading.provenance.replaying import Replayer
from headwater.store.db.database import Snapshot
from headwater.store.provenance import cells

_MOST_REPLAYS = 200


class _Lead(NamedTuple):
    """Rows that are still to be followed for a question."""

    findings: Findings
    listed: Node
    """The version that was read."""
    written: Node
    """The version that wrote the rows, which is an earlier one where they were appended or updated."""
    need: Need | None
    """None for the row that was asked about."""


def need_of(question: Question, table: GraphTable) -> Need:
    asked = [question.column] if question.column else (column.name for column in table.columns)
    return Need(frozenset(asked) - table.marked)


def _has_no_rows(lineage: Lineage, node: Node) -> bool:
    return not lineage.has_rows(node)


class Tracer:
    def __init__(self, snapshot: Snapshot, lineage: Lineage, replayer: Replayer) -> None:
        self._snapshot, self._lineage, self._replayer = snapshot, lineage, replayer
        self._leads: dict[_Lead, Sequence[int]] = {}

    async def follow(self, questions: Sequence[Question]) -> list[Findings]:
        """The statements that this takes follow the depth of the lineage, and not the number of questions."""
        found = [Findings(question) for question in questions]
        for findings, question in zip(found, questions, strict=True):
            start = Node(question.dataset_id, question.version_id, question.version_id or TODAY_ON_LATEST)
            self._leads[_Lead(findings, start, start, None)] = (
                () if question.row_id is None else [question.row_id]
            )
        while self._leads:
            leads, self._leads = self._leads, {}
            graphs = await build_graphs(self._lineage, {(lead.written, _has_no_rows) for lead in leads})
            wanted = {
                row_id
                for lead, row_ids in leads.items()
                if lead.need
                and graphs[lead.written, _has_no_rows].tables[0].writers
                and len(row_ids) <= MOST_TRACED_ROWS
                for row_id in row_ids
            }
            rows = await cells.by_ids(self._snapshot, list(wanted)) if wanted else {}
            for lead, row_ids in leads.items():
                await self._advance(lead, row_ids, graphs[lead.written, _has_no_rows], rows)
        return found

    async def _advance(
        self, lead: _Lead, row_ids: Sequence[int], graph: Graph, rows: Mapping[int, Cells]
    ) -> None:
        lineage, findings, name = self._lineage, lead.findings, graph.tables[0].name
        need = lead.need or need_of(findings.question, graph.tables[0])
        findings.hidden |= graph.hidden
        if not graph.tables[0].writers:
            findings.keep(lead.listed, need.role, row_ids)
            is_source = lineage.is_source(lead.written)
            if not (is_source and lead.need):
                self._add_step(lead, Replay.UNAVAILABLE, without_sql(lineage, graph), is_complete=is_source)
            return
        wanted = (
            [rows[row_id] for row_id in row_ids if row_id in rows] if lead.need else [findings.question.cells]
        )
        if len(row_ids) > MOST_TRACED_ROWS or len(findings.steps) >= _MOST_REPLAYS:
            limit = f"{MOST_TRACED_ROWS:,} rows of one dataset, and {_MOST_REPLAYS} steps in all"
            reason = f"The rows of {name} are not followed further: the limit is {limit}."
        elif len(wanted) < len(row_ids):
            reason = f"Rows of {name} were pruned or erased meanwhile. Ask again."
        else:
            # A replay can take seconds, in which the request needs no connection.
            await self._snapshot.pause()
            try:
                result = await self._replayer.replay(
                    lineage, graph, need, wanted, () if lead.need else findings.question.key
                )
            except UntraceableError as error:
                reason = why_untraceable(error, lineage, graph)
            else:
                if result.mismatch and result.mismatch.column is None and lead.need:
                    findings.keep(lead.listed, need.role, row_ids)
                self._take(lead, graph, result)
                return
        findings.needs_selects = True
        if lead.need:
            findings.keep(lead.listed, need.role, row_ids)
        self._add_step(lead, Replay.UNAVAILABLE, reason, is_complete=False)

    def _add_step(
        self,
        lead: _Lead,
        replay: Replay,
        reason: str | None,
        mismatch: Mismatch | None = None,
        *,
        is_complete: bool,
    ) -> None:
        dataset, version = self._lineage.dataset(lead.written), self._lineage.version(lead.written)
        lead.findings.steps.append(
            ReplayStep(dataset, version, replay, reason, *(mismatch[1:] if mismatch else ()))
        )
        lead.findings.is_complete &= is_complete

    def _take(self, lead: _Lead, graph: Graph, result: ReplayResult) -> None:
        lineage, findings, name = self._lineage, lead.findings, graph.tables[0].name
        if len({writer.input_ids for writer in lineage.writers(lead.written) or ()}) > 1:
            result.doubts.add(Doubt.OTHER_WRITERS)
        if any(map(lineage.lacks_some_rows, graph.nodes[1:])):
            result.doubts.add(Doubt.ROWS_LEFT_OUT)
        if result.divergent and not graph.is_readable:
            result.divergent = "a part that is hidden from you"
        version = lineage.version(lead.written)
        replay, reason = (
            judge(result, f"{name} version {version.number}") if version else judge_unstored(result, name)
        )
        if result.left_out and replay is not Replay.DIFFERS:
            why = why_untraceable(result.left_out, lineage, graph)
            replay, reason = (
                Replay.UNAVAILABLE,
                f"{why} Only the other columns were replayed. {reason or 'They are as stored.'}",
            )
        self._add_step(lead, replay, reason, result.mismatch, is_complete=result.is_complete)
        if lead.need is None:
            findings.recomputed = result.recomputed
        findings.absent.update(graph.nodes[place] for place in result.absent)
        for place, need, row_ids in result.inputs:
            node = graph.nodes[place]
            if not findings.question.roots or lineage.is_plainly_source(node):
                findings.keep(node, need.role, row_ids)
                continue
            for version_id, ids in self._by_writer(node, row_ids).items():
                further = _Lead(findings, node, Node(node.dataset_id, version_id, version_id), need)
                self._leads[further] = united(self._leads.get(further, ()), ids)

    def _by_writer(self, node: Node, row_ids: Sequence[int]) -> Mapping[int, Sequence[int]]:
        """Split rows by the version that wrote them. A snapshot writes anew those that it carries over."""
        version = self._lineage.version(node)
        assert version and version.base_id
        if version.base_id == version.id:
            return {version.id: row_ids}
        split: dict[int, list[int]] = defaultdict(list)
        for row_id in row_ids:
            split[max(place_of(row_id)[0], version.base_id)].append(row_id)
        return split
