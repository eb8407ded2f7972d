"""Following the rows of many questions upstream, one stored dataset at a time."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from headwater.model.provenance.answers import InputRows, Question, ReplayStep, RowProvenance
from headwater.model.provenance.graphs import Need, RowRole, UntraceableError
from headwater.model.provenance.replays import MOST_TRACED_ROWS, Replay, ReplayResult, place_of
from headwater.model.provenance.verdicts import judge
from headwater.model.syncs.tables import Cells
from headwater.reading.provenance.graphs import Graph, Lineage, Node
from headwater.reading.provenance.reasons import why_untraceable, without_sql
from headwater.reading.provenance.replaying import Replayer
from headwater.store.db.database import Snapshot
from headwater.store.provenance import cells

_MOST_REPLAYS = 200
_WORST_FIRST = (Replay.DIFFERS, Replay.UNAVAILABLE, Replay.VERIFIED)


class _Lead(NamedTuple):
    """Rows that are still to be followed."""

    listed: Node
    """The version that was read."""
    written: Node
    """The version that wrote the rows, which is an earlier one where they were appended or updated."""
    need: Need


@dataclass
class Trace:
    """One question, and what has been found for it so far."""

    question: Question
    leads: dict[_Lead, Sequence[int]] = field(default_factory=dict)
    found: dict[tuple[Node, RowRole], Sequence[int]] = field(default_factory=dict)
    absent: set[Node] = field(default_factory=set)
    steps: list[ReplayStep] = field(default_factory=list)
    hidden: set[int] = field(default_factory=set)
    recomputed: Cells | None = None
    is_cut: bool = False
    """Whether some rows could not be followed."""
    lacks_rows: bool = False
    """Whether a replay failed, so that only SELECTs at the source can find some of the rows."""

    def keep(self, lead: _Lead, row_ids: Sequence[int]) -> None:
        key = lead.listed, lead.need.role
        self.found[key] = _united(self.found.get(key, ()), row_ids)

    def answer(self, lineage: Lineage) -> RowProvenance:
        question = self.question
        replay = min((step.replay for step in self.steps), key=_WORST_FIRST.index)
        reasons = dict.fromkeys(step.reason for step in self.steps if step.reason and step.replay is replay)
        recomputed = (
            self.recomputed.get(question.column) if self.recomputed and question.column else self.recomputed
        )
        return RowProvenance(
            replay,
            " ".join(list(reasons)[:3]) or None,
            recomputed=recomputed,
            inputs=self._inputs(lineage),
            steps=list({(step.version.id, step.replay, step.reason): step for step in self.steps}.values()),
            restricted=len(self.hidden),
            complete=not self.is_cut,
        )

    def _inputs(self, lineage: Lineage) -> list[InputRows]:
        lists = {(node, RowRole.CONTEXT): () for node in self.absent} | self.found
        stops = frozenset(node.dataset_id for node, _ in lists)
        inputs = []
        for (node, role), row_ids in lists.items():
            if role is RowRole.CONTEXT and (
                contributing := set(self.found.get((node, RowRole.CONTRIBUTES), ()))
            ):
                row_ids = [row_id for row_id in row_ids if row_id not in contributing]
            absent = role is RowRole.CONTEXT and node in self.absent
            if row_ids or absent:
                version = lineage.versions[node.version_id or 0].version
                inputs.append(
                    InputRows(
                        self.question,
                        lineage.dataset(node),
                        version,
                        role,
                        row_ids,
                        absent=absent,
                        stops=stops,
                    )
                )
        return sorted(inputs, key=lambda rows: (rows.role is RowRole.CONTEXT, rows.dataset.name))


def _united(first: Sequence[int], second: Sequence[int]) -> Sequence[int]:
    return sorted({*first, *second}) if first and second else first or second


def has_no_rows(lineage: Lineage, node: Node) -> bool:
    return not lineage.has_rows(node)


def need_of(question: Question) -> Need:
    return Need(frozenset([question.column] if question.column else question.cells))


class Tracer:
    def __init__(self, snapshot: Snapshot, lineage: Lineage, replayer: Replayer) -> None:
        self._snapshot, self._lineage, self._replayer = snapshot, lineage, replayer

    async def follow(self, questions: Sequence[Question]) -> list[Trace]:
        """Trace questions about stored rows. The statements follow the depth of the lineage, not their number."""
        traces = [Trace(question) for question in questions]
        for trace in traces:
            question = trace.question
            start = Node(question.dataset_id, question.version_id, question.version_id)
            trace.leads[_Lead(start, start, need_of(question))] = (
                () if question.row_id is None else [question.row_id]
            )
        while work := [(trace, *lead) for trace in traces for lead in trace.leads.items()]:
            found = await self._lineage.graphs({(lead.written, has_no_rows) for _, lead, _ in work})
            graphs = {node: graph for (node, _), graph in found.items()}
            rows = await self._cells(
                [ids for trace, lead, ids in work if trace.steps and graphs[lead.written].tables[0].writers]
            )
            for trace in traces:
                trace.leads = {}
            for trace, lead, row_ids in work:
                await self._advance(trace, lead, row_ids, graphs[lead.written], rows)
        return traces

    async def _cells(self, lists: list[Sequence[int]]) -> dict[int, Cells | None]:
        row_ids = list({row_id for ids in lists if len(ids) <= MOST_TRACED_ROWS for row_id in ids})
        return dict(zip(row_ids, await cells.by_ids(self._snapshot, row_ids), strict=True)) if row_ids else {}

    async def _advance(
        self, trace: Trace, lead: _Lead, row_ids: Sequence[int], graph: Graph, rows: dict[int, Cells | None]
    ) -> None:
        lineage, is_first = self._lineage, not trace.steps
        dataset, version = (
            lineage.dataset(lead.written),
            lineage.versions[lead.written.version_id or 0].version,
        )
        trace.hidden |= graph.hidden

        def stop(reason: str) -> None:
            trace.keep(lead, row_ids)
            trace.steps.append(ReplayStep(dataset, version, Replay.UNAVAILABLE, reason))
            trace.is_cut |= not lineage.is_source(lead.written)

        if lineage.is_source(lead.written) and not is_first:
            return trace.keep(lead, row_ids)
        if not graph.tables[0].writers:
            return stop(without_sql(lineage, graph))
        if len(row_ids) > MOST_TRACED_ROWS or len(trace.steps) >= _MOST_REPLAYS:
            limit = f"{MOST_TRACED_ROWS:,} rows of one dataset, and {_MOST_REPLAYS} steps in all"
            return stop(f"The rows of {dataset.name} are not followed further: the limit is {limit}.")
        wanted = (
            [trace.question.cells]
            if is_first
            else [row for row_id in row_ids if (row := rows[row_id]) is not None]
        )
        if len(wanted) < len(row_ids):
            return stop(f"Rows of {dataset.name} were pruned or erased meanwhile. Ask again.")
        # A replay can take seconds, in which the request needs no connection.
        await self._snapshot.pause()
        try:
            result = await self._replayer.replay(lineage, graph, lead.need, wanted)
        except UntraceableError as error:
            row_ids, trace.lacks_rows = () if is_first else row_ids, True
            return stop(why_untraceable(error, lineage, graph))
        has_other_writers = len({writer.input_ids for writer in lineage.writers(lead.written) or ()}) > 1
        replay, reason = judge(
            result, f"{dataset.name} version {version.number}", has_other_writers=has_other_writers
        )
        trace.steps.append(
            ReplayStep(dataset, version, replay, reason, *(result.mismatch[1:] if result.mismatch else ()))
        )
        trace.recomputed = result.recomputed if is_first else trace.recomputed
        trace.is_cut |= replay is not Replay.VERIFIED
        if result.mismatch and result.mismatch.column is None and not is_first:
            trace.keep(lead, row_ids)
        self._add_inputs(trace, graph, result)
        return None

    def _add_inputs(self, trace: Trace, graph: Graph, result: ReplayResult) -> None:
        trace.absent.update(graph.nodes[place] for place in result.absent)
        for place, need, row_ids in result.inputs:
            node = graph.nodes[place]
            if not trace.question.roots:
                trace.keep(_Lead(node, node, need), row_ids)
                continue
            for version_id, ids in self._by_writer(node, row_ids).items():
                lead = _Lead(node, Node(node.dataset_id, version_id, version_id), need)
                trace.leads[lead] = _united(trace.leads.get(lead, ()), ids)

    def _by_writer(self, node: Node, row_ids: Sequence[int]) -> dict[int, Sequence[int]]:
        """Split rows by the version that wrote them. A snapshot writes anew those that it carries over."""
        version = self._lineage.versions[node.version_id or 0].version
        if version.base_id == version.id:
            return {version.id: row_ids}
        split: dict[int, list[int]] = defaultdict(list)
        for row_id in row_ids:
            split[max(place_of(row_id)[0], version.base_id or 0)].append(row_id)
        return {**split}
