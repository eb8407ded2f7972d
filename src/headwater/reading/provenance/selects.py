"""The SELECTs that find the rows behind values where the datasets are kept."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from headwater.analysis.provenance.warehouse_sql import WarehouseSelects, warehouse_selects
from headwater.analysis.scripts.isolated import FOR_READS, run_analysis
from headwater.model.lineage.reports import DatasetType
from headwater.model.provenance.answers import InputRows, Question, RowProvenance
from headwater.model.provenance.graphs import TableGraph, TooManyPathsError, UntraceableError
from headwater.model.provenance.keys import written_plainly
from headwater.reading.provenance.findings import Findings, in_order
from headwater.reading.provenance.graphs import Graph, Start, build_graphs
from headwater.reading.provenance.lineage import TODAY, Lineage, Node
from headwater.reading.provenance.reasons import why_untraceable, without_sql
from headwater.reading.provenance.traces import need_of
from headwater.store.db.database import Snapshot

_Job = Callable[[], WarehouseSelects]


@dataclass(frozen=True)
class Reach:
    """Which datasets the SELECTs look through. Those in `stops` never."""

    tables: bool
    """Whether also tables, and not only views."""
    stops: frozenset[int] = frozenset()

    def __call__(self, lineage: Lineage, node: Node) -> bool:
        is_view = lineage.dataset(node).dataset_type is DatasetType.VIEW and not lineage.has_rows(node)
        return node.dataset_id not in self.stops and (self.tables or is_view)


_ONE_STEP = Reach(tables=False)


@dataclass
class Selects:
    inputs: list[InputRows] = field(default_factory=list)
    reasons: list[str] = field(default_factory=list)
    """Why there are none, why they stop short, and what else to know."""
    hidden: set[int] = field(default_factory=set)


async def write_selects(
    snapshot: Snapshot, lineage: Lineage, asked: Sequence[tuple[Question, Reach]], memory: int
) -> list[Selects]:
    starts: list[Start] = [
        (Node(question.dataset_id, question.version_id, question.version_id or TODAY), reach)
        for question, reach in asked
    ]
    found = await build_graphs(lineage, set(starts))
    graphs = [found[start] for start in starts]
    jobs = [_job(lineage, question, graph) for (question, _), graph in zip(asked, graphs, strict=True)]
    await snapshot.pause()
    written = (
        await run_analysis(FOR_READS, partial(_write_all, jobs), memory) if any(jobs) else [None] * len(jobs)
    )
    return [
        _answer(lineage, question, graph, own)
        for (question, _), graph, own in zip(asked, graphs, written, strict=True)
    ]


def _job(lineage: Lineage, question: Question, graph: Graph) -> _Job | None:
    if not (graph.is_readable and graph.tables[0].writers):
        return None
    spellings = lineage.spellings(graph.nodes[0], question.cells)
    row = {name: written_plainly(cell, spellings[name]) for name, cell in question.cells.items()}
    need = need_of(question, graph.tables[0])
    write = partial(
        warehouse_selects, need=need, row=row, key=question.key, is_stored=question.version_id is not None
    )
    tables = _in_one_database(lineage, graph)
    nearest = (
        tables[0],
        *(
            table if _ONE_STEP(lineage, node) else replace(table, writers=())
            for node, table in zip(graph.nodes[1:], tables[1:], strict=True)
        ),
    )
    return partial(_as_far_as_possible, write, tables, nearest)


def _as_far_as_possible(
    write: Callable[[TableGraph], WarehouseSelects], whole: TableGraph, nearest: TableGraph
) -> WarehouseSelects:
    try:
        return write(whole)
    except TooManyPathsError as error:
        if whole == nearest:
            raise
        written = write(nearest)
        return written._replace(stops=[error, *written.stops])


def _in_one_database(lineage: Lineage, graph: Graph) -> TableGraph:
    """Stop at datasets of another namespace, and refuse to read a table in the place of an earlier version of it."""
    namespace, tables = lineage.dataset(graph.nodes[0]).namespace, []
    for place, (node, table) in enumerate(zip(graph.nodes, graph.tables, strict=True)):
        writers = tuple(
            writer._replace(
                inputs=tuple(
                    place if graph.nodes[n].dataset_id == node.dataset_id else n for n in writer.inputs
                )
            )
            for writer in table.writers
        )
        tables.append(replace(table, writers=writers if lineage.dataset(node).namespace == namespace else ()))
    return tuple(tables)


def _write_all(
    jobs: Sequence[_Job | None],
) -> list[WarehouseSelects | UntraceableError | None]:
    written: list[WarehouseSelects | UntraceableError | None] = []
    for job in jobs:
        try:
            written.append(job() if job else None)
        except UntraceableError as error:
            written.append(error)
    return written


def _answer(
    lineage: Lineage, question: Question, graph: Graph, written: WarehouseSelects | UntraceableError | None
) -> Selects:
    if not graph.tables[0].writers:
        return Selects(reasons=[without_sql(lineage, graph)])
    if written is None:
        reason = "One would tell of a dataset that is hidden from you."
        return Selects(reasons=[reason], hidden=graph.hidden)
    if isinstance(written, UntraceableError):
        return Selects(reasons=[why_untraceable(written, lineage, graph)])
    selects = Selects(reasons=[why_untraceable(stop, lineage, graph) for stop in written.stops])
    selects.reasons += written.warnings
    for place, role, sql, is_negated in written.selects:
        node = graph.nodes[place]
        selects.inputs.append(
            InputRows(
                question,
                lineage.dataset(node),
                lineage.version(node),
                role,
                held=False,
                absent=is_negated,
                sql=sql,
            )
        )
        is_stopped = any(stop.table == place for stop in written.stops)
        if question.roots and not is_stopped and not lineage.is_source(node):
            selects.reasons.append(
                f"{graph.tables[place].name} is made from other datasets, but is not followed further."
            )
    return selects


def add_selects(answer: RowProvenance, findings: Findings, selects: Selects) -> None:
    """Add to an answer the inputs whose rows no replay has found."""
    held = {rows.dataset.id for rows in answer.inputs}
    more = [rows for rows in selects.inputs if rows.dataset.id not in held]
    advice = ["Run each input's SELECT in its database."] if more else []
    further = [reason for reason in dict.fromkeys(selects.reasons) if reason not in (answer.reason or "")]
    advice += ["No SELECT is given."] if further and not selects.inputs else []
    answer.reason = " ".join([*filter(None, [answer.reason]), *advice, *further])
    answer.inputs = in_order([*answer.inputs, *more])
    answer.restricted = len(selects.hidden | findings.hidden)
