"""What has been found for one question, and the answer that it adds up to."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from headwater.model.provenance.answers import InputRows, Question, ReplayStep, RowProvenance
from headwater.model.provenance.graphs import RowRole
from headwater.model.provenance.replays import Replay
from headwater.model.syncs.tables import Cells
from headwater.reading.provenance.lineage import Lineage, Node

_WORST_FIRST = (Replay.DIFFERS, Replay.UNAVAILABLE, Replay.VERIFIED)
_MOST_REASONS = 3


@dataclass(eq=False)
class Findings:
    question: Question
    rows: dict[tuple[Node, RowRole], Sequence[int]] = field(default_factory=dict)
    absent: set[Node] = field(default_factory=set)
    steps: list[ReplayStep] = field(default_factory=list)
    hidden: set[int] = field(default_factory=set)
    recomputed: Cells | None = None
    is_complete: bool = True
    needs_selects: bool = False
    """Whether a replay failed, so that only SELECTs at the source can find some of the rows."""

    def keep(self, node: Node, role: RowRole, row_ids: Sequence[int]) -> None:
        self.rows[node, role] = united(self.rows.get((node, role), ()), row_ids)

    def answer(self, lineage: Lineage) -> RowProvenance:
        column, recomputed = self.question.column, self.recomputed
        steps = list({(step.dataset.id, step.version, step.reason): step for step in self.steps}.values())
        replay = min((step.replay for step in steps), key=_WORST_FIRST.index)
        reasons = dict.fromkeys(step.reason for step in steps if step.reason and step.replay is replay)
        return RowProvenance(
            replay,
            " ".join(list(reasons)[:_MOST_REASONS]) or None,
            recomputed=recomputed.get(column) if recomputed and column else recomputed,
            inputs=in_order(self._inputs(lineage)),
            steps=steps,
            restricted=len(self.hidden),
            complete=self.is_complete,
        )

    def _inputs(self, lineage: Lineage) -> list[InputRows]:
        replayed = {step.dataset.id for step in self.steps}
        stops = frozenset({node.dataset_id for node in self.absent} - replayed)
        stops |= {node.dataset_id for node, _ in self.rows}
        inputs = []
        for (node, role), row_ids in (
            {(node, RowRole.CONTEXT): () for node in self.absent} | self.rows
        ).items():
            if role is RowRole.CONTEXT and row_ids:
                contributing = set(self.rows.get((node, RowRole.CONTRIBUTES), ()))
                row_ids = (
                    [row_id for row_id in row_ids if row_id not in contributing] if contributing else row_ids
                )
            absent = role is RowRole.CONTEXT and node in self.absent
            if row_ids or absent:
                dataset, version = lineage.dataset(node), lineage.version(node)
                inputs.append(
                    InputRows(self.question, dataset, version, role, row_ids, absent=absent, stops=stops)
                )
        return inputs


def in_order(inputs: Sequence[InputRows]) -> list[InputRows]:
    return sorted(inputs, key=lambda rows: (rows.role is RowRole.CONTEXT, not rows.held, rows.dataset.name))


def united(first: Sequence[int], second: Sequence[int]) -> Sequence[int]:
    return sorted({*first, *second}) if first and second else first or second
