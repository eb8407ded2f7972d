"""Column lineage for a job that reports its SQL but none of its own."""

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


def with_sql_lineage(told: EventFacts, seconds: float) -> EventFacts:
    """Only the names and schemas that the job reported are used, so what else is stored makes no difference."""
    lacking = [each for each in told.outputs if each.inputs is None and not each.dropped]
    if not told.job or not told.sql or told.entries or not (lacking if told.outputs else told.inputs):
        return told
    home = (lacking or told.inputs)[0].name
    prefix = home.name.rpartition(".")[0] if "/" not in home.name else ""
    script = Script("sql", told.sql, _dialect(told, home), (prefix,) if prefix else ())
    names, catalog = _catalog(told, home)
    (analysis,) = analyze_scripts([script], catalog, statement_seconds=seconds, workers=1)
    problems = tuple(replace(each, file=None) for each in analysis.problems)

    def inputs(statements: Sequence[SqlStatement], whole: bool = False) -> Inputs:
        return _inputs(statements, names, home if prefix else None, problems, whole)

    queries = [each for each in analysis.statements if each.target is None]
    if not told.outputs:
        found = inputs(queries, whole=True)
        return replace(told, entries={told.job: found}) if found.assets else told
    outputs = []
    for output in told.outputs:
        if output in lacking:
            own = [each for each in analysis.statements if names.get(each.target or "") == output.name]
            # A dbt model reports the query alone, without the statement that stores its result.
            if found_statements := own or (queries[-1:] if len(told.outputs) == 1 else []):
                output = replace(output, inputs=inputs(found_statements))
            elif problems:
                read = frozenset(each.name for each in told.inputs)
                output = replace(output, inputs=Inputs(read, problems=problems))
        outputs.append(output)
    return replace(told, outputs=tuple(outputs))


def _dialect(told: EventFacts, home: AssetName) -> str | None:
    engine = "spark" if told.capture is Capture.SPARK else None
    for guess in filter(None, (told.dialect, engine, home.namespace.partition(":")[0])):
        with suppress(HeadwaterError):
            return check_dialect(guess)
    return None


def _catalog(told: EventFacts, home: AssetName) -> tuple[dict[str, AssetName], Catalog]:
    """SQL knows no namespaces, so a name that two datasets share goes to the input."""
    names: dict[str, AssetName] = {}
    schemas: dict[str, tuple[SchemaField, ...] | None] = {}
    for dataset in (*told.outputs, *told.inputs):
        for each in (*dataset.symlinks, dataset.name):
            known = schemas[each.name] if names.get(each.name) == dataset.name else None
            names[each.name], schemas[each.name] = dataset.name, _top_level(dataset) or known
    return names, Catalog(home.namespace, schemas)


def _top_level(dataset: DatasetFacts) -> tuple[SchemaField, ...]:
    listed = {field.name for field in dataset.schema or ()}
    return tuple(field for field in dataset.schema or () if field.name.rpartition(".")[0] not in listed)


def _inputs(
    statements: Sequence[SqlStatement],
    names: dict[str, AssetName],
    beside: AssetName | None,
    problems: tuple[Problem, ...],
    whole: bool,
) -> Inputs:
    """A table that the job did not list lies `beside` its output, if that is a table of some schema."""
    tables = {table for each in statements for table in each.inputs}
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
        not problems and all(each.columns_known for each in statements),
        problems,
    )
