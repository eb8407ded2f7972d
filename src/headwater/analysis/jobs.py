"""Column lineage for an OpenLineage job that reports its SQL but no column lineage."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from headwater.analysis.scripts.analyzer import analyze_scripts, check_dialect
from headwater.model.catalog.names import AssetName, check_asset_name, check_name, dataset_name
from headwater.model.errors import HeadwaterError
from headwater.model.lineage.reports import Capture, ColumnFlow, Flow, Problem, SchemaField
from headwater.model.lineage.sql import Catalog, Script, SqlColumn, SqlStatement
from headwater.model.openlineage.events import DatasetFacts, EventFacts, Inputs


def with_sql_lineage(facts: EventFacts, seconds: float) -> EventFacts:
    """Return an event's facts with column lineage from its SQL, wherever the event reports none.

    Only the names and schemas that the job reported are used, so what else is stored makes no difference.
    """
    lacking = [output for output in facts.outputs if output.inputs is None and not output.dropped]
    if not facts.job or not facts.sql or facts.entries or not (lacking if facts.outputs else facts.inputs):
        return facts
    home = (lacking or facts.inputs)[0].name
    prefix = home.name.rpartition(".")[0] if "/" not in home.name else ""
    script = Script("sql", facts.sql, _dialect(facts, home), (prefix,) if prefix else ())
    names, catalog = _catalog(facts, home)
    (analysis,) = analyze_scripts([script], catalog, statement_seconds=seconds, workers=1)
    problems = tuple(replace(problem, file=None) for problem in analysis.problems)

    def inputs(statements: Sequence[SqlStatement], whole: bool = False) -> Inputs:
        return _inputs(statements, names, home if prefix else None, problems, whole)

    queries = [statement for statement in analysis.statements if statement.target is None]
    if not facts.outputs:
        found = inputs(queries, whole=True)
        return replace(facts, entries={facts.job: found}) if found.assets else facts
    outputs = []
    for output in facts.outputs:
        if output in lacking:
            own = [
                statement
                for statement in analysis.statements
                if names.get(statement.target or "") == output.name
            ]
            # A dbt model reports the query alone, without the statement that stores its result.
            if found_statements := own or (queries[-1:] if len(facts.outputs) == 1 else []):
                output = replace(output, inputs=inputs(found_statements))
            elif problems:
                read = frozenset(dataset.name for dataset in facts.inputs)
                output = replace(output, inputs=Inputs(read, problems=problems))
        outputs.append(output)
    return replace(facts, outputs=tuple(outputs))


def _dialect(facts: EventFacts, home: AssetName) -> str | None:
    engine = "spark" if facts.capture is Capture.SPARK else None
    for guess in filter(None, (facts.dialect, engine, home.namespace.partition(":")[0])):
        with suppress(HeadwaterError):
            return check_dialect(guess)
    return None


def _catalog(facts: EventFacts, home: AssetName) -> tuple[dict[str, AssetName], Catalog]:
    """Return the dataset that each name stands for in the job's SQL, and a catalog of their columns.

    SQL knows no namespaces, so a name that two datasets share goes to the input.
    """
    names: dict[str, AssetName] = {}
    schemas: dict[str, tuple[SchemaField, ...] | None] = {}
    for dataset in (*facts.outputs, *facts.inputs):
        for alias in (*dataset.symlinks, dataset.name):
            known = schemas[alias.name] if names.get(alias.name) == dataset.name else None
            names[alias.name], schemas[alias.name] = dataset.name, _top_level(dataset) or known
    return names, Catalog(home.namespace, schemas)


def _top_level(dataset: DatasetFacts) -> tuple[SchemaField, ...]:
    """Return a dataset's columns without the members of its structs."""
    listed = {field.name for field in dataset.schema or ()}
    return tuple(field for field in dataset.schema or () if field.name.rpartition(".")[0] not in listed)


def _inputs(
    statements: Sequence[SqlStatement],
    names: dict[str, AssetName],
    beside: AssetName | None,
    problems: tuple[Problem, ...],
    whole: bool,
) -> Inputs:
    """Collect the datasets and columns that the statements read.

    A table that the job did not list is put in the namespace of `beside`, or is a problem if that is None.
    With `whole`, the columns flow into the target as a whole instead of into its columns.
    """
    tables = {table for statement in statements for table in statement.inputs}
    assets = {table: names[table] for table in tables if table in names}
    for table in sorted(tables - names.keys()):
        if beside:
            assets[table] = check_asset_name(dataset_name(table, beside.namespace))
        else:
            problems += (
                Problem(f"The SQL reads {table}, which the job does not report. Add it as an input."),
            )
    flows: dict[tuple[AssetName, str, str], set[Flow]] = defaultdict(set)
    made_by: dict[str, SqlColumn] = {}
    for statement in statements:
        for column in (*statement.columns, SqlColumn("", statement.row_inputs)):
            into = (column.name and not whole and check_name(column.name, "column's name")) or ""
            made_by.setdefault(into, column if into else SqlColumn("", ()))
            for read in column.inputs:
                if read.dataset in assets:
                    key = assets[read.dataset], check_name(read.column, "column's name"), into
                    flows[key] |= {Flow.UNSPECIFIED} if whole and column.name else read.flows
    return Inputs(
        frozenset(assets.values()),
        tuple(
            ColumnFlow(
                *(asset, column, into or None, frozenset(kinds)),
                *(made_by[into].function, made_by[into].expression),
            )
            for (asset, column, into), kinds in sorted(flows.items())
        ),
        not problems and all(statement.columns_known for statement in statements),
        problems,
    )
