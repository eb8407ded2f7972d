"""SQLFlow's relationships, from stored lineage or from analysed SQL."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count, pairwise
from typing import NamedTuple

from headwater.importers.sqlflow.names import BATCH, DATASET_TYPES, OTHER_KINDS
from headwater.model.catalog.names import AssetKind
from headwater.model.lineage.interchange import Extract
from headwater.model.lineage.reports import Capture, DatasetType, Flow, SchemaField, Span
from headwater.model.lineage.sql import SqlAnalysis, SqlInput, SqlStatement
from headwater.model.records import Asset

PROCEDURE = "procedure"
RESULT = "select_list"

_NOT_KEYWORDS = re.compile(r"--[^\n]*|/\*.*?(?:\*/|\Z)|'[^']*'|\"[^\"]*\"", re.DOTALL)
_EFFECT = re.compile(r"[()]|\b(?:insert|update|delete|merge|view|table|replace(?= into))\b")
_EFFECTS = {"view": "create_view", "table": "create_table", "replace": "insert"}
_COMPARISON = re.compile(r"\s*(?:[<>=!]{1,3}|is\s+(?:not\s+)?distinct\s+from)\s*(?:\S+\.)?", re.IGNORECASE)


class Table(NamedTuple):
    """Anything that a relationship can end at: a dataset, a procedure, or a query's result."""

    type: str
    namespace: str
    name: str


class End(NamedTuple):
    """The source or the target of a relationship: a column of a table, or its rows."""

    table: Table
    column: str | None = None
    """The column's name, or None for the table's rows."""
    spans: tuple[Span, ...] = ()
    flows: frozenset[Flow] = frozenset()
    expression: str | None = None


@dataclass(frozen=True, eq=False, slots=True)
class Process:
    """What SQLFlow calls a process: one statement, or one stored derivation."""

    home: Table
    effect: str
    capture: Capture
    columns_known: bool
    procedure: Table | None = None
    sql: str | None = None
    span: Span | None = None


class Relationship(NamedTuple):
    type: str
    process: Process
    target: End
    sources: Sequence[End]
    function: str | None = None


@dataclass(slots=True)
class Model:
    """Lineage in SQLFlow's terms, ready to be written as its JSON."""

    tables: dict[Table, Sequence[SchemaField]] = field(default_factory=dict)
    """The tables, each with the columns that are known apart from the relationships."""
    relationships: list[Relationship] = field(default_factory=list)

    def add_flows(
        self, process: Process, target: End, sources: Sequence[End], function: str | None = None
    ) -> None:
        """Add the relationships from some sources to one target.

        A source whose value flows is `fdd`. One that only decides rows, or their window, is `fdr`.
        """
        by_type: dict[str, list[End]] = defaultdict(list)
        for source in sources:
            direct = target.column is not None and source.flows != {Flow.WINDOW}
            by_type["fdd" if direct else "fdr"].append(source)
        self.relationships += [
            Relationship(t, process, target, ends, function) for t, ends in by_type.items()
        ]

    def keep_types(self, types: Collection[str]) -> None:
        """Leave out the relationships of other types. A process that loses a flow no longer counts as complete."""
        partial = {
            relationship.process: replace(relationship.process, columns_known=False)
            for relationship in self.relationships
            if relationship.type in ("fdd", "fdr") and relationship.type not in types
        }
        self.relationships = [
            relationship._replace(process=partial.get(relationship.process, relationship.process))
            for relationship in self.relationships
            if relationship.type in types
        ]


def effect_of(sql: str, otherwise: str) -> str:
    """Return SQLFlow's effect type for a statement, such as `insert` or `create_view`.

    The first telling keyword outside brackets decides, so that a WITH clause in front does not count.
    """
    depth = 0
    for word in _EFFECT.findall(_NOT_KEYWORDS.sub(" ", sql).lower()):
        if word in "()":
            depth += 1 if word == "(" else -1
        elif not depth:
            return _EFFECTS.get(word) or word
    return otherwise


def _dataset_type(stored: DatasetType | None) -> str:
    return next((name for name, dataset_type in DATASET_TYPES.items() if dataset_type is stored), "table")


def _table(asset: Asset) -> Table:
    if asset.kind is AssetKind.PIPELINE:
        return Table(PROCEDURE, asset.namespace, asset.name)
    other = asset.kind.lower()
    return Table(
        other if other in OTHER_KINDS else _dataset_type(asset.dataset_type), asset.namespace, asset.name
    )


def of_extract(extract: Extract) -> Model:
    """Build the model of stored lineage."""
    model = Model({_table(asset): () for asset in extract.assets})
    processes: dict[int, Process] = {}
    sources_by_target: dict[tuple[Process, str | None, str | None], list[End]] = defaultdict(list)
    for step in extract.steps:
        source, target = _table(step.source), _table(step.target)
        if not step.derivations:
            sources_by_target[Process(target, "insert", Capture.MANUAL, False), None, None].append(
                End(source)
            )
        for edge_derivation in step.derivations:
            derivation = edge_derivation.derivation
            if derivation.id not in processes:
                usual = "insert" if step.target.kind is AssetKind.DATASET else "select"
                effect = effect_of(derivation.sql or "", "create_view" if target.type == "view" else usual)
                procedure = _table(edge_derivation.pipeline) if edge_derivation.pipeline else None
                processes[derivation.id] = Process(
                    target, effect, derivation.capture, derivation.columns_known, procedure, derivation.sql
                )
            process = processes[derivation.id]
            for flow in edge_derivation.columns:
                read = End(source, flow.source_column, (), flow.flows, flow.expression)
                sources_by_target[process, flow.target_column, flow.function].append(read)
            if not edge_derivation.columns and source.type == target.type == PROCEDURE:
                model.relationships.append(Relationship("call", process, End(target), [End(source)]))
            elif not edge_derivation.columns:
                sources_by_target[process, None, None].append(End(source))
    for (process, column, function), sources in sources_by_target.items():
        model.add_flows(process, End(process.home, column), sources, function)
        if joined := [end for end in sources if Flow.JOIN in end.flows]:
            model.relationships.append(Relationship("join", process, End(process.home), joined))
    return model


def of_analysis(analysis: SqlAnalysis, sql: str, namespace: str) -> Model:
    """Build the model of an analysed script, whose text is `sql`."""
    return _Script(analysis, sql, namespace).model


class _Script:
    def __init__(self, analysis: SqlAnalysis, sql: str, namespace: str) -> None:
        self._sql, self._namespace = sql, namespace
        self._lines = [0, *(found.end() for found in re.finditer(r"\r\n?|\n", sql))]
        self._results = count(1)
        self._datasets: dict[str, Table] = {}
        self.model = Model()
        for facts in analysis.report.assets:
            name = facts.name.name
            if facts.name.kind is AssetKind.PIPELINE:
                self.model.tables[self._procedure(name)] = ()
            else:
                self._datasets[name] = Table(_dataset_type(facts.dataset_type), facts.name.namespace, name)
                self.model.tables[self._datasets[name]] = facts.columns or ()
        for statement in analysis.statements:
            self._add(statement)

    def _dataset(self, name: str) -> Table:
        return self._datasets.get(name) or Table("table", self._namespace, name)

    def _procedure(self, name: str) -> Table:
        return Table(PROCEDURE, self._namespace, name)

    def _offsets(self, span: Span) -> tuple[int, int]:
        return self._lines[span.line - 1] + span.column - 1, self._lines[span.end_line - 1] + span.end_column

    def _add(self, statement: SqlStatement) -> None:
        whole = (statement.span,) if statement.span else ()
        text = self._sql[slice(*self._offsets(statement.span))] if statement.span else ""
        routine = self._procedure(statement.routine) if statement.routine else None
        caller = routine or Table("batch", self._namespace, BATCH)
        if statement.target is not None:
            home = self._dataset(statement.target)
            effect = effect_of(text, "create_table" if re.match(r"(?i)select|with", text) else "insert")
            caller = routine or home
        elif statement.columns or statement.inputs:
            home, effect = Table(RESULT, self._namespace, f"RS-{next(self._results)}"), "select"
        elif statement.calls:
            home, effect = caller, "call"
        else:
            return
        capture = Capture.PIPELINE if routine else Capture.VIEW if effect == "create_view" else Capture.QUERY
        process = Process(home, effect, capture, statement.columns_known, routine, text, statement.span)
        self.model.tables.setdefault(home, [SchemaField(column.name) for column in statement.columns])

        def ends(reads: Sequence[SqlInput], expression: str | None = None) -> list[End]:
            return [
                End(self._dataset(r.dataset), r.column, r.spans or whole, r.flows, expression) for r in reads
            ]

        for column in statement.columns:
            sources = ends(column.inputs, column.expression)
            self.model.add_flows(process, End(home, column.name, whole), sources, column.function)
        read = {source.dataset for column in statement.columns for source in column.inputs}
        read |= {source.dataset for source in statement.row_inputs}
        rows = ends(statement.row_inputs)
        unread = [End(self._dataset(name), None, whole) for name in statement.inputs if name not in read]
        self.model.add_flows(process, End(home, None, whole), rows + unread)
        joined = [end for end in rows if Flow.JOIN in end.flows]
        self.model.relationships += self._joins(process, End(home, None, whole), joined)
        if callees := [End(self._procedure(name), None, whole) for name in statement.calls]:
            self.model.relationships.append(Relationship("call", process, End(caller, None, whole), callees))

    def _joins(self, process: Process, rows: End, joined: list[End]) -> Iterator[Relationship]:
        """Yield a statement's join relationships.

        Two columns that the text compares are joined to each other; the rest, to the rows that they decide.
        """
        mentions = sorted((span, index) for index, end in enumerate(joined) for span in end.spans)
        paired: set[int] = set()
        for (left, first), (right, second) in pairwise(mentions):
            a, b = joined[first], joined[second]
            using = left == right != process.span and a.column == b.column
            if using or _COMPARISON.fullmatch(self._sql, self._offsets(left)[1], self._offsets(right)[0]):
                paired |= {first, second}
                yield Relationship("join", process, a._replace(spans=(left,)), [b._replace(spans=(right,))])
        if rest := [end for index, end in enumerate(joined) if index not in paired]:
            yield Relationship("join", process, rows, rest)
