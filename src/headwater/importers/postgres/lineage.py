"""Lineage from the catalog of a PostgreSQL database."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace

from headwater.analysis.binding.locations import location
from headwater.analysis.binding.names import Shelf, shelve
from headwater.analysis.scripts.analyzer import analyze_definition, analyze_scripts
from headwater.importers.postgres.schema import Relation, SourceDatabase, server_namespace
from headwater.model.catalog.names import AssetKind, AssetName, dataset_name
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
from headwater.model.lineage.sql import Catalog, Script

_COPIED = frozenset({Flow.IDENTITY})


def analyze_database(
    database: SourceDatabase, seconds: float = 10, on_progress: Callable[[int, int], None] | None = None
) -> tuple[Report, list[Problem]]:
    """The report's assets are those of the catalog alone. This call blocks."""
    namespace = database.namespace
    columns = {
        relation.name: tuple(SchemaField(c.name, c.data_type) for c in relation.columns if c.name.strip())
        for relation in database.relations
    }
    catalog = Catalog(namespace, columns, frozenset(routine.name for routine in database.routines))
    shelf = shelve(catalog)
    by_name = {relation.name: relation for relation in database.relations}
    facts: dict[AssetName, AssetFacts] = {}
    told: list[Derivation] = []
    for done, relation in enumerate(database.relations, 1):
        name = dataset_name(relation.name, namespace)
        dataset_type = DatasetType.VIEW if relation.query else DatasetType.TABLE
        facts[name] = AssetFacts(name, dataset_type, columns[relation.name], relation.comment)
        told += _inherited(relation, name, by_name)
        if relation.wrapper:
            told.append(_foreign(relation, name))
        elif computed := _computed(relation, name, database.name, shelf, seconds):
            told.append(computed)
        if on_progress:
            on_progress(done, len(database.relations))
    problems = [problem for derivation in told for problem in derivation.problems]

    scripts = []
    for routine in database.routines:
        name = AssetName(AssetKind.PIPELINE, namespace, routine.name)
        if routine.comment or name not in facts:
            facts[name] = AssetFacts(name, description=routine.comment)
        search_path = tuple(f"{database.name}.{schema}" for schema in routine.search_path)
        scripts.append(Script(routine.name, routine.definition, "postgres", search_path))
    for analysis in analyze_scripts(scripts, catalog, statement_seconds=seconds, on_progress=on_progress):
        told += analysis.report.derivations
        problems += analysis.problems
    return Report(database.origin, tuple(facts.values()), _added_up(told, database.origin)), problems


def _computed(
    relation: Relation, name: AssetName, database: str, shelf: Shelf, seconds: float
) -> Derivation | None:
    """A view, or a table's generated columns."""
    formulas = [f"{column.formula} AS {column.quoted}" for column in relation.columns if column.formula]
    if not relation.query and not formulas:
        return None
    sql = relation.query or f"SELECT {', '.join(formulas)} FROM {relation.quoted}"
    # The server leaves only its own names without a schema.
    script = Script(relation.name, sql.strip(), "postgres", (f"{database}.pg_catalog",))
    capture = Capture.VIEW if relation.query else Capture.QUERY
    told, selected = analyze_definition(script, name, capture, shelf, seconds)
    if relation.query and selected and len(selected) == len(relation.columns):
        real = {each.name: column.name for each, column in zip(selected, relation.columns, strict=True)}
        renamed = (replace(flow, target_column=real.get(flow.target_column or "")) for flow in told.columns)
        told = replace(told, columns=tuple(renamed))
    if told.columns_known:
        return told
    # The server still knows what is read, though not where it goes.
    found = {(flow.source.name, flow.source_column) for flow in told.columns}
    missed = [
        ColumnFlow(dataset_name(source, name.namespace), column, None, frozenset({Flow.UNSPECIFIED}))
        for source, column in relation.reads
        if column and (source, column) not in found
    ]
    inputs = {*told.inputs, *(dataset_name(source, name.namespace) for source, _ in relation.reads)}
    return replace(told, inputs=tuple(sorted(inputs)), columns=(*told.columns, *missed))


def _inherited(relation: Relation, name: AssetName, by_name: Mapping[str, Relation]) -> Iterator[Derivation]:
    """Rows are written to a partitioned table and reach its partitions. A plain parent shows its children's."""
    for parent in (by_name[each] for each in relation.parents if each in by_name):
        other = dataset_name(parent.name, name.namespace)
        source, target = (other, name) if relation.is_partition else (name, other)
        flows = [ColumnFlow(source, column.name, column.name, _COPIED) for column in parent.columns]
        flows += (ColumnFlow(source, key, None, frozenset({Flow.FILTER})) for key in parent.partition_key)
        yield Derivation(Capture.CHILD_ASSETS, "", target, (source,), tuple(flows), True)


def _foreign(relation: Relation, name: AssetName) -> Derivation:
    options, capture = relation.options, Capture.CROSS_DATABASE
    host, port = options.get("host") or options.get("hostaddr"), options.get("port")
    table = options.get("table_name", relation.table)
    if "filename" in options:
        file = location(options["filename"])
        source, capture = dataset_name(file.name, file.namespace), Capture.EXTERNAL_TABLE
    elif relation.wrapper == "postgres_fdw" and "dbname" in options:
        remote = f"{options['dbname']}.{options.get('schema_name', relation.schema)}.{table}"
        source = dataset_name(remote, server_namespace(host, port) if host or port else name.namespace)
    elif relation.wrapper == "mysql_fdw" and "dbname" in options:
        source = dataset_name(f"{options['dbname']}.{table}", server_namespace(host, port, "mysql", 3306))
    else:
        message = f"The options of this {relation.wrapper} table name no known source. Add its edge by hand."
        return Derivation(
            Capture.EXTERNAL_TABLE, "", name, (), problems=(Problem(message, file=relation.name),)
        )
    if capture is Capture.EXTERNAL_TABLE:
        # A file is read by position, and its own column names are not known.
        return Derivation(capture, "", name, (source,))
    flows = (ColumnFlow(source, c.remote_name or c.name, c.name, _COPIED) for c in relation.columns)
    return Derivation(capture, "", name, (source,), tuple(flows), True)


def _added_up(derivations: Iterable[Derivation], origin: str) -> tuple[Derivation, ...]:
    """One derivation for each key: overloads of a routine, and the children of a table, share theirs."""
    grouped: dict[tuple[Capture, AssetName, AssetName | None], list[Derivation]] = {}
    for each in derivations:
        grouped.setdefault((each.capture, each.target, each.pipeline), []).append(each)
    merged = []
    for same in grouped.values():
        flows: dict[tuple[AssetName, str, str | None], ColumnFlow] = {}
        for flow in (flow for each in same for flow in each.columns):
            first = flows.get(key := (flow.source, flow.source_column, flow.target_column), flow)
            flows[key] = replace(first, flows=first.flows | flow.flows)
        merged.append(
            replace(
                same[0],
                origin=origin,
                inputs=tuple(sorted({name for each in same for name in each.inputs})),
                columns=tuple(flows.values()),
                columns_known=all(each.columns_known for each in same),
                sql=";\n".join(each.sql for each in same if each.sql) or None,
                problems=tuple(problem for each in same for problem in each.problems),
            )
        )
    return tuple(merged)
