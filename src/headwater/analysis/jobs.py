"""Column lineage from the SQL that an OpenLineage job reports."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from headwater.analysis.scripts.analyzer import analyze_scripts, check_dialect
from headwater.model.catalog.names import AssetName, check_asset_name, check_name, dataset_name
from headwater.model.errors import HeadwaterError
from headwater.model.lineage.expressions import bounded
from headwater.model.lineage.reports import (
    BlindSpot,
    Capture,
    ColumnFlow,
    ConstantColumn,
    CountedRows,
    Flow,
    Mention,
    Problem,
    SchemaField,
    Span,
)
from headwater.model.lineage.sql import Catalog, Script, SqlColumn, SqlStatement
from headwater.model.openlineage.events import DatasetFacts, EventFacts, Inputs, RowLineage, SchemaKind
from headwater.model.openlineage.merging import merged, with_checked_schema


@dataclass(frozen=True, slots=True)
class _Reading:
    """One analysis of a job's SQL."""

    statements: tuple[SqlStatement, ...]
    problems: tuple[Problem, ...]
    names: dict[str, AssetName]
    """The dataset that each name stands for."""
    written: frozenset[str]
    """The tables that the SQL writes, without its temporary ones."""
    uses_schemas: bool
    blind_spots: tuple[BlindSpot, ...]
    """Those that belong to no statement with a target."""

    @property
    def inputs_found(self) -> int:
        return sum(len(column.inputs) for statement in self.statements for column in statement.columns)

    @property
    def clean(self) -> bool:
        return not self.problems and all(statement.columns_known for statement in self.statements)


def with_sql_lineage(facts: EventFacts, seconds: float) -> EventFacts:
    """Return an event's facts with what its SQL adds to the column lineage that it reports.

    Only the names and schemas that the job reported are used, so what else is stored makes no difference.
    """
    outputs = [output for output in facts.outputs if not output.dropped]
    if facts.entries:
        outputs = [DatasetFacts(name) for name, stated in facts.entries.items() if stated.columns]
    if not facts.job or not facts.sql or not (outputs if facts.outputs or facts.entries else facts.inputs):
        return facts
    home = ([output for output in outputs if output.inputs is None] or outputs or facts.inputs)[0].name
    beside = home if _prefix(home) else None
    reading = _best_reading(facts, home, seconds)
    queries = [statement for statement in reading.statements if statement.target is None]
    if not outputs:
        found = _inputs(queries, reading, beside, whole=True)
        return replace(facts, entries={facts.job: found}) if found.assets else facts

    def completed(output: DatasetFacts, stated: Inputs | None) -> DatasetFacts:
        own = [
            statement
            for statement in reading.statements
            if reading.names.get(statement.target or "") == output.name
        ]
        # A dbt model reports the query alone, without the statement that stores its result.
        if not (statements := own or (queries[-1:] if len(outputs) == 1 else [])):
            if stated:
                return replace(output, inputs=replace(stated, sql_problems=reading.problems))
            read = frozenset(dataset.name for dataset in facts.inputs)
            return replace(
                output, inputs=Inputs(read, problems=reading.problems) if reading.problems else None
            )
        # An engine that reports transformations lists all its tables. Other names in its SQL are a session's views.
        lists_all = stated is not None and stated.rows is not RowLineage.UNSTATED
        found = _inputs(statements, reading, None if lists_all else beside, whole=False)
        selected = None
        if found.columns_known and not own and not reading.uses_schemas:
            selected = [column.name for column in statements[0].columns]
        return replace(
            with_checked_schema(output, found, facts, selected), inputs=merged(stated, found, facts)
        )

    if facts.entries:
        entries = {output.name: completed(output, facts.entries[output.name]).inputs for output in outputs}
        return replace(facts, entries={name: entries.get(name) or old for name, old in facts.entries.items()})
    return replace(
        facts,
        outputs=tuple(
            output if output.dropped else completed(output, output.inputs) for output in facts.outputs
        ),
    )


def _prefix(name: AssetName) -> str:
    return name.name.rpartition(".")[0] if "/" not in name.name else ""


def _best_reading(facts: EventFacts, home: AssetName, seconds: float) -> _Reading:
    """Analyse the SQL with the schemas of the job's inputs and without them, until one way leaves no problem.

    A schema may lack columns. dbt's often do, so its SQL is first read without them.
    """
    ways = [False, True] if facts.capture is Capture.DBT else [True, False]
    readings = []
    for with_schemas in ways if any(dataset.schema for dataset in facts.inputs) else ways[:1]:
        readings.append(reading := _read(facts, home, seconds, with_schemas))
        if reading.clean:
            return reading
    return max(readings, key=lambda reading: (reading.inputs_found, reading.uses_schemas))


def _read(facts: EventFacts, home: AssetName, seconds: float, with_schemas: bool) -> _Reading:
    names: dict[str, AssetName] = {}
    schemas: dict[str, tuple[SchemaField, ...] | None] = {}
    for datasets in (facts.outputs, facts.inputs):
        trusted = with_schemas or (datasets is facts.outputs and facts.capture is not Capture.DBT)
        for dataset in datasets:
            # SQL knows no namespaces, so a name that two datasets share goes to the input.
            for alias in (*dataset.local_names, *dataset.symlinks, dataset.name):
                known = schemas[alias.name] if names.get(alias.name) == dataset.name else None
                names[alias.name] = dataset.name
                schemas[alias.name] = (_top_level(dataset) if trusted else None) or known
    script = Script("sql", facts.sql or "", _dialect(facts, home), tuple(filter(None, [_prefix(home)])))
    (analysis,) = analyze_scripts(
        [script], Catalog(home.namespace, schemas), statement_seconds=seconds, workers=1
    )
    problems = [replace(problem, file=None) for problem in analysis.problems]
    doubtful = _with_doubtful_schemas(facts)
    problems += [
        Problem(
            f"The SQL reads all columns of {table}, and the event may list only some. "
            "Name the columns in the SQL. With dbt, run `dbt docs generate` first."
        )
        for table in sorted(analysis.depends_on_columns)
        if schemas.get(table) and names[table] in doubtful
    ]
    written = frozenset(derivation.target.name for derivation in analysis.report.derivations)
    return _Reading(
        analysis.statements, tuple(problems), names, written, with_schemas, analysis.report.blind_spots
    )


def _with_doubtful_schemas(facts: EventFacts) -> set[AssetName]:
    """Return the inputs whose schemas are mere documentation, or lack a column that the job says it read."""
    listed = {
        dataset.name: {field.name.casefold() for field in dataset.schema or ()} for dataset in facts.inputs
    }
    flows = [flow for output in facts.outputs if output.inputs for flow in output.inputs.columns]
    return {dataset.name for dataset in facts.inputs if dataset.schema_kind is SchemaKind.DOCUMENTED} | {
        flow.source
        for flow in flows
        if facts.capture is not Capture.DBT
        and flow.source_column.casefold() not in listed.get(flow.source, ())
    }


def _dialect(facts: EventFacts, home: AssetName) -> str | None:
    engine = "spark" if facts.capture is Capture.SPARK else None
    for guess in filter(None, (facts.dialect, engine, home.namespace.partition(":")[0])):
        with suppress(HeadwaterError):
            return check_dialect(guess)
    return None


def _top_level(dataset: DatasetFacts) -> tuple[SchemaField, ...]:
    """Return a dataset's columns without the members of its structs."""
    listed = {field.name for field in dataset.schema or ()}
    return tuple(field for field in dataset.schema or () if field.name.rpartition(".")[0] not in listed)


def _inputs(
    statements: Sequence[SqlStatement], reading: _Reading, beside: AssetName | None, whole: bool
) -> Inputs:
    """Collect the datasets and columns that the statements read.

    A table that the job did not list is put in the namespace of `beside`, or is a problem if that is None.
    With `whole`, the columns flow into the target as a whole instead of into its columns.
    """
    names, problems = reading.names, reading.problems
    tables = {table for statement in statements for table in statement.inputs}
    assets = {table: names[table] for table in tables if table in names}
    for table in sorted(tables - names.keys()):
        if beside:
            assets[table] = check_asset_name(dataset_name(table, beside.namespace))
        else:
            problems += (
                Problem(f"The SQL reads {table}, which the job does not report. Add it as an input."),
            )
    named: set[tuple[str, str]] = set()
    for statement in statements:
        named.update(
            (found.dataset, check_name(found.column, "column's name")) for found in statement.references
        )
        named.update((table, "") for table in statement.referenced_datasets)
    references = (
        Mention(asset, column or None)
        for table, column in sorted(named)
        if (asset := names.get(table) or (beside and check_asset_name(dataset_name(table, beside.namespace))))
    )
    problems += tuple(
        Problem(f"The SQL writes {table}, which the job does not report. Add it as an output.")
        for table in sorted(reading.written - names.keys())
    )
    known = not problems and all(statement.columns_known for statement in statements)
    columns = [column for statement in statements for column in statement.columns]
    flows = _flows(statements, assets, whole)
    return Inputs(
        frozenset(assets.values()),
        flows if known else _without_repeats(flows),
        known,
        problems,
        tuple(references),
        _blind_spots(statements, reading),
        constants=frozenset(column.name for column in columns if known and not column.inputs),
        analyzed=frozenset(assets.values()) if known else None,
        counted_rows=tuple(
            CountedRows(assets[table], check_name(column.name, "column's name"), column.expressions)
            for column in columns
            for table in column.counted
            if table in assets and column.name and not whole
        ),
        constant_columns=tuple(
            ConstantColumn(check_name(column.name, "column's name"), column.constants)
            for column in columns
            if column.constants and column.name and not whole
        ),
    )


def _without_repeats(flows: Sequence[ColumnFlow]) -> tuple[ColumnFlow, ...]:
    """Leave out each read into no particular column whose input also leads into one. The gap says as much."""
    placed = {(flow.source, flow.source_column) for flow in flows if flow.target_column}
    return tuple(
        flow
        for flow in flows
        if flow.target_column
        or flow.flows != {Flow.UNSPECIFIED}
        or (flow.source, flow.source_column) not in placed
    )


def _blind_spots(statements: Sequence[SqlStatement], reading: _Reading) -> tuple[BlindSpot, ...]:
    """Return the blind spots of the statements, and those elsewhere in the SQL, with the job's names for datasets."""
    spots = [spot for statement in statements for spot in statement.blind_spots]
    spots += (
        spot
        for spot in reading.blind_spots
        if not any(_begins_in(spot.span, statement.span) for statement in statements)
    )
    mentioned = {mention.dataset for spot in spots for mention in spot.mentions}
    names = {dataset: reading.names.get(dataset.name, dataset) for dataset in mentioned}
    return tuple(dict.fromkeys(replace(spot, writes=()).renamed(names) for spot in spots))


def _begins_in(part: Span | None, whole: Span | None) -> bool:
    if part is None or whole is None:
        return False
    return (whole.line, whole.column) <= (part.line, part.column) <= (whole.end_line, whole.end_column)


def _flows(
    statements: Collection[SqlStatement], assets: dict[str, AssetName], whole: bool
) -> tuple[ColumnFlow, ...]:
    flows: dict[tuple[AssetName, str, str], set[Flow]] = defaultdict(set)
    conditions: dict[tuple[AssetName, str, str], list[str]] = defaultdict(list)
    made_by: dict[str, SqlColumn] = {}
    for statement in statements:
        for column in (*statement.columns, SqlColumn("", statement.row_inputs)):
            into = (column.name and not whole and check_name(column.name, "column's name")) or ""
            made_by.setdefault(into, column if into else SqlColumn("", ()))
            for read in column.inputs:
                if read.dataset in assets:
                    key = assets[read.dataset], check_name(read.column, "column's name"), into
                    flows[key] |= {Flow.UNSPECIFIED} if whole and column.name else read.flows
                    conditions[key] += read.conditions
    return tuple(
        ColumnFlow(
            *(asset, column, into or None, frozenset(kinds)),
            *(made_by[into].function, made_by[into].expression),
            expressions=()
            if made_by[into].expressions == (made_by[into].expression,)
            else made_by[into].expressions,
            conditions=bounded(conditions[asset, column, into]),
        )
        for (asset, column, into), kinds in sorted(flows.items())
    )
