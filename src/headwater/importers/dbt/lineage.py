"""Column lineage of a dbt project, model by model."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace

from headwater.analysis.binding.names import index_catalog
from headwater.analysis.binding.values import COMPOSED, PlaceKind
from headwater.analysis.dialects import check_dialect
from headwater.analysis.effects import Columns
from headwater.analysis.scripts.analyzer import analyze_definition
from headwater.importers.dbt.project import Node, NodeKind, Project
from headwater.model.catalog.names import AssetKind, AssetName, dataset_name, last_word, words
from headwater.model.errors import HeadwaterError
from headwater.model.lineage.graphs import components
from headwater.model.lineage.reports import (
    AssetFacts,
    Capture,
    ColumnFlow,
    DatasetType,
    Derivation,
    Flow,
    Problem,
    Report,
    SchemaField,
)
from headwater.model.lineage.sql import Catalog, CompiledSql, Script

# Adapters whose name is no dialect's.
_DIALECTS = {"glue": "spark", "fabricspark": "spark", "impala": "hive", "singlestore": "mysql"}
_EXPOSURES = {NodeKind.DASHBOARD: AssetKind.DASHBOARD, NodeKind.ML_MODEL: AssetKind.ML_MODEL}
_CTE = "__dbt__cte__"
_COMPILE = "Run `dbt compile` or `dbt docs generate`, then import again."


@dataclass(frozen=True, slots=True)
class ProjectAnalysis:
    report: Report
    problems: tuple[Problem, ...]
    compiled: Mapping[AssetName, CompiledSql]


def analyze_project(
    project: Project,
    origin: str,
    catalog: Catalog,
    remembered: Mapping[AssetName, CompiledSql],
    seconds: float = 10,
    on_progress: Callable[[int, int], None] | None = None,
) -> ProjectAnalysis:
    """Find the lineage of every node of a project, parents first.

    `remembered` is the `compiled` of the last import. This call blocks.
    """
    builder = _Builder(project, origin, catalog, remembered, seconds)
    parents = {key: builder.parents(node) for key, node in project.nodes.items()}
    order = [key for component in components(sorted(parents), parents) for key in component]
    for done, key in enumerate(order, 1):
        builder.add(key)
        if on_progress:
            on_progress(done, len(order))
    report = Report(origin, tuple(builder.facts), tuple(builder.derivations))
    return ProjectAnalysis(report, tuple(builder.problems), builder.compiled)


def _dialect(adapter: str | None) -> str | None:
    try:
        return check_dialect(_DIALECTS.get(adapter or "", adapter))
    except HeadwaterError:
        return None


@dataclass
class _Reach:
    """The relations and ephemeral models that a node depends on, seen through nodes that are not relations."""

    relations: dict[AssetName, None] = field(default_factory=dict)
    ephemerals: dict[str, Node] = field(default_factory=dict)
    """The ephemeral models by unique id, each after those that it reads."""


class _Builder:
    def __init__(
        self,
        project: Project,
        origin: str,
        catalog: Catalog,
        remembered: Mapping[AssetName, CompiledSql],
        seconds: float,
    ) -> None:
        self._nodes, self._origin, self._namespace = project.nodes, origin, catalog.namespace
        self._remembered, self._seconds, self._dialect = remembered, seconds, _dialect(project.adapter)
        self._stored = catalog.datasets
        self._index = index_catalog(catalog)
        self._names = self._bind_names()
        self._builders = {self._names[key]: key for key, node in self._nodes.items() if node.is_built}
        self._reaches: dict[str, _Reach] = {}
        self.facts: list[AssetFacts] = []
        self.derivations: list[Derivation] = []
        self.problems: list[Problem] = []
        self.compiled: dict[AssetName, CompiledSql] = {}
        for key, name in self._names.items():
            self._set_columns(name, self._nodes[key].columns or self._stored.get(name.name))

    def _bind_names(self) -> dict[str, AssetName]:
        """Return the dataset for each node that is a relation.

        That is the stored dataset of its name, or else the only one that differs in case alone.
        """
        alike = defaultdict(list)
        for name in self._stored:
            alike[name.casefold()].append(name)
        relations = {key: node.name for key, node in self._nodes.items() if node.is_relation}
        own = set(relations.values())
        names = {}
        for key, name in relations.items():
            near = alike.get(name.casefold(), [])
            names[key] = dataset_name(
                near[0] if len(near) == 1 and near[0] not in own else name, self._namespace
            )
        return names

    def _set_columns(self, name: AssetName, columns: Columns) -> None:
        self._index.setdefault((PlaceKind.DATASET, last_word(name.name)), {})[name.name] = columns

    def parents(self, node: Node) -> list[str]:
        """Return the ids of a node's parents. A source that is one of the project's models stands for that model."""
        known = [key for key in node.parents if key in self._nodes]
        return [self._builders.get(self._names[key], key) if key in self._names else key for key in known]

    def add(self, key: str) -> None:
        """Add the facts and lineage of one node. Its parents must have been added before."""
        node = self._nodes[key]
        reach = self._reaches[key] = _Reach()
        for parent in self.parents(node):
            if parent in self._names:
                reach.relations[self._names[parent]] = None
            elif beyond := self._reaches.get(parent):
                reach.relations |= beyond.relations
                reach.ephemerals |= beyond.ephemerals
                if self._nodes[parent].kind is NodeKind.EPHEMERAL:
                    reach.ephemerals[parent] = self._nodes[parent]
        if node.kind in _EXPOSURES:
            name = AssetName(_EXPOSURES[node.kind], self._namespace, node.name)
            self.facts.append(AssetFacts(name, None, None, node.description, node.tags, node.url))
            self.derivations.append(Derivation(Capture.DBT, self._origin, name, tuple(reach.relations)))
        elif node.is_built:
            self._build(self._names[key], node, reach)
        elif node.is_relation and self._names[key] not in self._builders:
            self.facts.append(AssetFacts(self._names[key], None, node.columns, node.description, node.tags))

    def _build(self, name: AssetName, node: Node, reach: _Reach) -> None:
        derivation, columns = self._analyze(name, node, reach)
        inputs = tuple(sorted({*derivation.inputs, *reach.relations}))
        self.derivations.append(replace(derivation, origin=self._origin, inputs=inputs))
        self.problems += derivation.problems
        view = "view" in (node.materialized or "")
        dataset_type = DatasetType.VIEW if view else DatasetType.TABLE
        self.facts.append(AssetFacts(name, dataset_type, columns, node.description, node.tags))

    def _analyze(self, name: AssetName, node: Node, reach: _Reach) -> tuple[Derivation, Columns]:
        def problem(message: str) -> Problem:
            return Problem(f"{node.name} {message}", file=node.file)

        def without_columns(message: str) -> tuple[Derivation, Columns]:
            return Derivation(Capture.DBT, self._origin, name, (), problems=(problem(message),)), node.columns

        if node.language != "sql":
            return without_columns(f"is in {node.language}, not SQL. Add its column edges by hand.")
        checksums = [node.checksum, *(ephemeral.checksum for ephemeral in reach.ephemerals.values())]
        fingerprint = hashlib.sha256(
            repr([checksums, sorted(r.name for r in reach.relations)]).encode()
        ).hexdigest()
        sql = _with_ephemerals(node.sql, reach.ephemerals.values())
        compiled = CompiledSql(sql, fingerprint) if sql else self._remembered.get(name)
        if compiled is None:
            return without_columns(f"has no compiled SQL, so only its input tables are known. {_COMPILE}")
        self.compiled[name] = compiled
        derivation, columns = self._query(name, node, compiled.sql)
        if compiled.fingerprint != fingerprint:
            doubt = problem(
                f"has changed and has no compiled SQL: its column lineage is unverified. {_COMPILE}"
            )
            self._set_columns(name, node.columns)
            flows = tuple(flow for flow in derivation.columns if flow.source in (name, *reach.relations))
            derivation = replace(derivation, inputs=(), columns=flows, columns_known=False, problems=(doubt,))
            return derivation, node.columns
        if not sql:
            self.problems.append(problem("has no compiled SQL. It has not changed, so its lineage stays."))
        return derivation, columns

    def _query(self, name: AssetName, node: Node, sql: str) -> tuple[Derivation, Columns]:
        script = Script(node.file or node.name, sql, self._dialect)
        # An incremental model reads itself, and its columns are only known after a first pass.
        for _ in range(2):
            derivation, selected = analyze_definition(script, name, Capture.DBT, self._index, self._seconds)
            columns = _all_columns(node, selected, self._stored.get(name.name))
            self._set_columns(name, columns)
            if name not in derivation.inputs:
                break
        return replace(derivation, columns=_with_bookkeeping(node, derivation.columns)), columns


def _with_ephemerals(sql: str | None, ephemerals: Iterable[Node]) -> str | None:
    """Return a model's SQL with its ephemeral models as CTEs, or None if the SQL of one is missing.

    dbt puts them in itself, but a manifest can be written before it has.
    """
    if sql is None or _CTE not in sql or re.search(rf"(?i){_CTE}[^\s(]+\s+as\s*\(", sql):
        return sql
    ctes = []
    for node in ephemerals:
        if node.sql is None:
            return None
        ctes.append(f"{_CTE}{node.name} as (\n{node.sql}\n)")
    return f"with {', '.join(ctes)}\nselect * from (\n{sql}\n) as model" if ctes else None


def _all_columns(node: Node, selected: Columns, stored: Columns) -> Columns:
    """Return the columns of a model's table.

    The SQL says which columns there are, since a catalog can be older. The catalog adds spelling and types.
    """
    if selected is None:
        return node.columns
    own = {column.name: column for column in (*selected, *map(SchemaField, node.added))}
    listed = {column.name: column for column in node.columns or ()}
    respelled = {name.casefold(): column for name, column in listed.items() if name not in own}
    columns = [listed.get(name) or respelled.pop(name.casefold(), column) for name, column in own.items()]
    if node.materialized in ("incremental", "snapshot"):
        # Such a table keeps columns that its query no longer selects.
        present = {name.casefold() for name in own}
        columns += (
            column for column in node.columns or stored or () if column.name.casefold() not in present
        )
    return tuple(columns)


def _with_bookkeeping(node: Node, flows: Collection[ColumnFlow]) -> tuple[ColumnFlow, ...]:
    """Add what dbt's own statements read: the key that they merge on, and a snapshot's times and checks."""
    uses: list[tuple[Iterable[str] | None, str | None, Flow]] = [
        (node.unique_key, None, Flow.JOIN),
        (node.watched, None, Flow.FILTER),
        *((made, name, Flow.TRANSFORMATION) for name, made in node.added.items()),
    ]
    merged = {(flow.source, flow.source_column, flow.target_column): flow for flow in flows}
    for expressions, into, outer in uses:
        texts = None if expressions is None else [text.casefold().strip('"`') for text in expressions]
        named = None if texts is None else words(" ".join(texts)).union(texts)
        for flow in flows:
            if flow.target_column and (named is None or flow.target_column.casefold() in named):
                key = (flow.source, flow.source_column, into)
                old = merged.get(key, ColumnFlow(*key, frozenset()))
                merged[key] = replace(old, flows=old.flows | {COMPOSED[outer][inner] for inner in flow.flows})
    return tuple(merged.values())
