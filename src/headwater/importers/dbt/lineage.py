"""Column lineage of a dbt project, node by node."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from headwater.analysis.effects import Columns
from headwater.importers.dbt.checks import builds_of, checks_of
from headwater.importers.dbt.column_names import names_in
from headwater.importers.dbt.consumers import add_consumer, columns_read
from headwater.importers.dbt.findings import Findings, Reach, possible_columns, unused
from headwater.importers.dbt.hooks import Hooks
from headwater.importers.dbt.jinja.rendering import Renderer
from headwater.importers.dbt.model_jinja import queries_of_model
from headwater.importers.dbt.models import Models
from headwater.importers.dbt.project import Node, NodeKind, Project
from headwater.importers.dbt.relations import Relations
from headwater.importers.dbt.results import NodeResult
from headwater.importers.dbt.stray_tags import stray_tags_notice, tags_of_ephemeral
from headwater.model.catalog.labels import ColumnFacts
from headwater.model.catalog.names import AssetKind, AssetName
from headwater.model.lineage.graphs import components
from headwater.model.lineage.reports import (
    AssetFacts,
    BlindSpot,
    Capture,
    ColumnFlow,
    DatasetType,
    Derivation,
    Flow,
    Mention,
    Problem,
    Report,
)
from headwater.model.lineage.sql import Catalog, CompiledSql
from headwater.model.trust.checks import Build

_EXPOSURES = {NodeKind.DASHBOARD: AssetKind.DASHBOARD, NodeKind.ML_MODEL: AssetKind.ML_MODEL}
_CONSUMERS = (NodeKind.TEST, NodeKind.ANALYSIS, NodeKind.FUNCTION, NodeKind.PASSAGE, NodeKind.UNKNOWN)


@dataclass(frozen=True, slots=True)
class ProjectAnalysis:
    report: Report
    problems: tuple[Problem, ...]
    compiled: Mapping[AssetName, CompiledSql]
    catalogued: tuple[AssetName, ...] = ()
    """The datasets that the catalog lists."""
    unrepeatable: tuple[AssetName, ...] = ()
    """The datasets whose rows their compiled SQL need not have written."""
    builds: tuple[Build, ...] = ()


def analyze_project(
    project: Project,
    origin: str,
    catalog: Catalog,
    remembered: Mapping[AssetName, CompiledSql],
    seconds: float = 10,
    on_progress: Callable[[int, int], None] | None = None,
    results: Sequence[NodeResult] = (),
) -> ProjectAnalysis:
    """Find the lineage of every node of a project, parents first.

    `remembered` is the `compiled` of the last import. This call blocks.
    """
    builder = _Builder(project, origin, catalog, remembered, seconds)
    parents = {key: builder.parents(node) for key, node in project.nodes.items()}
    places = {NodeKind.RUN_START: 0, **dict.fromkeys(_CONSUMERS, 2), NodeKind.RUN_END: 3}
    starts = sorted(parents, key=lambda key: (places.get(project.nodes[key].kind, 1), key))
    order = [key for component in components(starts, parents) for key in component]
    for done, key in enumerate(order, 1):
        builder.add(key)
        if on_progress:
            on_progress(done, len(order))
    for key in order:
        builder.add_settings(key)
    builder.add_labels(results)
    findings = builder.findings
    catalogued = tuple(name for key, name in builder.names.items() if project.nodes[key].in_catalog)
    unrepeatable = tuple(name for key, name in builder.names.items() if project.nodes[key].is_unrepeatable)
    builds = tuple(builds_of(project, origin, builder.names, results))
    return ProjectAnalysis(
        findings.report(), tuple(findings.problems), builder.models.compiled, catalogued, unrepeatable, builds
    )


class _Builder:
    def __init__(
        self,
        project: Project,
        origin: str,
        catalog: Catalog,
        remembered: Mapping[AssetName, CompiledSql],
        seconds: float,
    ) -> None:
        self._project, self._nodes = project, project.nodes
        self._relations = Relations(project, catalog, seconds)
        self.names = self._relations.names
        self._renderer = Renderer(project, self._relations.relation)
        self.findings = Findings(origin)
        self.models = Models(project, self._relations, self._renderer, self.findings, remembered)
        self._hooks = Hooks(project, self._relations, self._renderer, self.findings)
        self._builders = {self.names[key]: key for key, node in self._nodes.items() if node.is_built}
        self._event_times = {
            name: time for key, name in self.names.items() if (time := self._nodes[key].event_time)
        }
        self._reaches: dict[str, Reach] = {}

    def parents(self, node: Node) -> list[str]:
        """Return the ids of a node's parents. A source that is one of the project's models stands for that model."""
        known = [key for key in node.parents if key in self._nodes]
        return [self._builders.get(self.names[key], key) if key in self.names else key for key in known]

    def _reach(self, node: Node) -> Reach:
        reach = Reach()
        for parent in self.parents(node):
            if parent in self.names:
                reach.relations[self.names[parent]] = None
            elif beyond := self._reaches.get(parent):
                reach.relations |= beyond.relations
                reach.ephemerals |= beyond.ephemerals
                reach.functions |= beyond.functions
                if self._nodes[parent].kind is NodeKind.EPHEMERAL:
                    reach.ephemerals[parent] = self._nodes[parent]
                elif self._nodes[parent].kind is NodeKind.FUNCTION:
                    reach.functions[parent] = None
        return reach

    def add(self, key: str) -> None:
        """Add the facts and lineage of one node. Its parents must have been added before."""
        node, findings = self._nodes[key], self.findings
        reach = self._reaches[key] = self._reach(node)
        if node.kind in _EXPOSURES:
            name = AssetName(_EXPOSURES[node.kind], self._relations.namespace, node.name)
            findings.facts[name] = AssetFacts(name, None, None, node.description, node.tags, node.url)
            findings.derive(Derivation(Capture.DBT, "", name, tuple(reach.relations)))
        elif node.kind in _CONSUMERS:
            add_consumer(node, reach, self._pointed_to(key), self._relations, findings)
        elif node.is_operation:
            self._hooks.add(key, self._hooks.render(key, [node.raw_sql], node.sql))
        elif node.is_built:
            self._build(key, node, reach)
        elif node.is_relation and (name := self.names[key]) not in self._builders:
            hooked = self._hooks.add(key, self._hooks.render(key, (*node.pre_hooks, *node.post_hooks)))
            columns = self._altered(name, node.columns, hooked)
            findings.facts[name] = AssetFacts(name, None, columns, node.description, node.tags)

    def _build(self, key: str, node: Node, reach: Reach) -> None:
        name, findings, hooks = self.names[key], self.findings, self._hooks
        before = hooks.render(key, node.pre_hooks)
        hooks.learn_tables(key, before)
        prelude = before.temporaries_of(node.sql or node.raw_sql)
        derivation, columns = self.models.analyze(key, reach, prelude)
        place = len(findings.derivations)
        queried = queries_of_model(key, reach, self._project, self._relations, self._renderer)
        sql = before.then(hooks.sort(queried.writing)).then(hooks.render(key, node.post_hooks))
        hooked = hooks.add(key, sql, derivation if prelude else None)
        altered = self._altered(name, columns, hooked)
        if hooked and altered != columns:
            derivation = _into_altered(derivation, altered, hooked)
        derivation = replace(
            derivation,
            inputs=tuple(sorted({*derivation.inputs, *reach.relations})),
            references=tuple(dict.fromkeys((*derivation.references, *unused(queried.named, derivation)))),
            columns=(*derivation.columns, *self._batch_filters(node, reach)),
            blind_spots=(*derivation.blind_spots, *filter(None, map(self._function_spot, reach.functions))),
        )
        findings.derive(derivation)
        # The model's own SQL comes before that of its hooks.
        findings.derivations.insert(place, findings.derivations.pop())
        dataset_type = DatasetType.VIEW if "view" in (node.materialized or "") else DatasetType.TABLE
        findings.facts[name] = AssetFacts(name, dataset_type, altered, node.description, node.tags)

    def _altered(self, name: AssetName, columns: Columns, hooked: Report | None) -> Columns:
        """Return a relation's columns after its hooks have added, dropped or renamed any."""
        for facts in hooked.assets if hooked else ():
            if facts.name == name and facts.columns is not None:
                self._relations.set_columns(name, facts.columns)
                return facts.columns
        return columns

    def _batch_filters(self, node: Node, reach: Reach) -> list[ColumnFlow]:
        """Return the filters that dbt puts on the inputs of a microbatch model."""
        timed = [name for name in reach.relations if node.is_microbatch and name in self._event_times]
        return [
            ColumnFlow(name, mention.column or "", None, frozenset({Flow.FILTER}))
            for name in timed
            for mention in self._relations.columns_in(name, self._event_times[name])
        ]

    def _pointed_to(self, key: str) -> list[Mention]:
        return [
            mention
            for table, columns in self._nodes[key].pointers
            for dataset in self._relations.datasets_in(self._renderer.render(table, key).outputs)
            for mention in (
                Mention(dataset),
                *(m for name in columns for m in self._relations.columns_in(dataset, name)),
            )
        ]

    def _function_spot(self, key: str) -> BlindSpot | None:
        """Return a blind spot on what a function reads, for a model that calls it."""
        node, datasets = self._nodes[key], self._reaches[key].relations
        mentions = columns_read(node, self._relations)
        if mentions is None:
            names = names_in([node.sql or node.raw_sql])
            mentions = (
                *self._relations.named_columns(datasets, names),
                *possible_columns(datasets, names, self._relations),
            )
        message = f"Values are not traced through {node.name}. Add the column edges of its callers by hand."
        return BlindSpot(message, tuple(mentions)) if mentions else None

    def add_labels(self, results: Sequence[NodeResult]) -> None:
        """Add owners, column descriptions and checks. All nodes must have been added. Several may be one dataset."""
        facts = self.findings.facts
        passed_on_to: dict[AssetName, list[ColumnFacts]] = defaultdict(list)
        for key, node in self._nodes.items():
            kind = _EXPOSURES.get(node.kind, AssetKind.PIPELINE)
            name = self.names.get(key) or AssetName(kind, self._relations.namespace, node.name)
            if (own := facts.get(name)) and (node.owners or node.column_facts):
                facts[name] = replace(
                    own, owners=own.owners + node.owners, column_facts=own.column_facts + node.column_facts
                )
            for found in tags_of_ephemeral(node, self._relations) if node.kind is NodeKind.EPHEMERAL else ():
                if isinstance(found, Problem):
                    self.findings.problems[found] = None
                else:
                    passed_on_to[found[0]].append(found[1])
        for name, passed_on in passed_on_to.items():
            own = facts.get(name, AssetFacts(name))
            facts[name] = replace(own, column_facts=(*own.column_facts, *passed_on))
        if notice := stray_tags_notice(facts, self._relations):
            self.findings.problems[Problem(notice)] = None
        for name, checks in checks_of(self._project, self.names, self._reaches, results).items():
            facts[name] = replace(facts[name], checks=tuple(checks))

    def add_settings(self, key: str) -> None:
        """Add the references that a relation's settings and constraints hold. All nodes must have been added."""
        node, name = self._nodes[key], self.names.get(key)
        if name is None:
            return
        self.findings.refer_by_name(name, [name], names_in(node.namings), self._relations)
        self.findings.refer(name, self._pointed_to(key))


def _into_altered(derivation: Derivation, columns: Columns, hooked: Report) -> Derivation:
    """Return a model's derivation into the columns that its hooks leave. What fed a dropped one is a reference."""
    renamed = {old: new for name, old, new in hooked.column_renames if name == derivation.target}
    left = {None, *(column.name for column in columns or ())}
    flows = [
        replace(
            flow, target_column=flow.target_column and renamed.get(flow.target_column, flow.target_column)
        )
        for flow in derivation.columns
    ]
    counted = [
        replace(rows, target_column=renamed.get(rows.target_column, rows.target_column))
        for rows in derivation.counted_rows
    ]
    constants = [
        replace(fixed, target_column=renamed.get(fixed.target_column, fixed.target_column))
        for fixed in derivation.constant_columns
    ]
    lost = (Mention(flow.source, flow.source_column) for flow in flows if flow.target_column not in left)
    return replace(
        derivation,
        columns=tuple(flow for flow in flows if flow.target_column in left),
        references=(*derivation.references, *lost),
        counted_rows=tuple(rows for rows in counted if rows.target_column in left),
        constant_columns=tuple(fixed for fixed in constants if fixed.target_column in left),
    )
