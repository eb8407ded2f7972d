"""The DuckDB queries that replay a dataset's SQL for some of its rows, and find the input rows behind them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sqlglot import exp

from headwater.analysis.provenance.duckdb_sql import duckdb_type, to_duckdb, translate
from headwater.analysis.provenance.readings import Reading
from headwater.analysis.provenance.relations import Aggregate, Scan, Select, Windows
from headwater.analysis.provenance.rewriting import Definition, Selection
from headwater.analysis.provenance.tracing.bodies import Bodies
from headwater.analysis.provenance.tracing.following import Follower, Reached
from headwater.analysis.provenance.tracing.sql_parts import selecting, statement
from headwater.analysis.provenance.tracing.steps import Rows, Steps
from headwater.analysis.provenance.tracing.usage import Usage
from headwater.model.provenance.graphs import Need

ROW_ID = "row_id"
FOUND = "found"
"""The table that must hold the rows of `ReplayPlan.result` that are to be traced."""


class LoadedTable(NamedTuple):
    name: str
    columns: Mapping[str, str | None]
    """DuckDB's name for each of the dataset's columns. None for one that is null in every row, and has no type."""
    texts: frozenset[str]
    """The columns that hold text."""
    padded: frozenset[str]
    """Those of a fixed length, whose trailing spaces mean nothing."""


@dataclass(frozen=True)
class ReplayPlan:
    result: str
    """The dataset's SQL. Its first columns are those of the selection, as c0, c1 and so on."""
    script: str
    """Follows the rows in `FOUND`. It ends in one row: the ids of each of `inputs`, with nulls and repeats."""
    inputs: list[tuple[int, Need]]
    negated: frozenset[int]
    tie_probes: list[str]
    """Queries of which one gives true if rows tie in an order that the SQL picks by. Only where ties are reversed."""


@dataclass
class _DuckDB:
    tables: Mapping[int, LoadedTable]
    reading: Reading
    has_row_ids: bool = True
    uses_apply: bool = False

    def table(self, scan: Scan) -> exp.Table:
        return exp.table_(self.tables[scan.table].name)

    def column(self, scan: Scan, name: str, alias: str) -> exp.Expr:
        table = self.tables[scan.table]
        if name not in scan.stored:
            return exp.column(ROW_ID, alias)
        if (loaded := table.columns[scan.stored[name]]) is None:
            return exp.null()
        value: exp.Expr = exp.column(loaded, alias)
        if scan.stored[name] not in table.texts:
            return value
        if self.reading.ignores_trailing_spaces or scan.stored[name] in table.padded:
            value = exp.Anonymous(this="rtrim", expressions=[value, exp.Literal.string(" ")])
        collation = self.reading.collation
        return exp.paren(exp.Collate(this=value, expression=exp.var(collation))) if collation else value

    def identity(self, scan: Scan) -> list[str]:
        return [f"{scan.name}_row"]

    def same(self, first: exp.Expr, second: exp.Expr, *, of_one_type: bool = True) -> exp.Expr:
        return exp.NullSafeEQ(this=first.copy(), expression=second.copy())


def plan_replay(
    definition: Definition,
    selection: Selection,
    tables: Mapping[int, LoadedTable],
    reading: Reading,
    *,
    is_one_row: bool,
) -> ReplayPlan:
    """Plan a replay over loaded tables. It changes the definition, which serves for one plan."""
    usage = definition.usage(selection.columns)
    _translate(definition, usage)
    bodies = Bodies(usage, _DuckDB(tables, reading), definition.datasets.namer)
    bodies.reverses_ties = reading.reverses_ties
    bodies.collecting = _worth_collecting(definition, selection, usage) if is_one_row else None
    select, values = bodies.opened(definition.root)
    carried = bodies.of(definition.root).carried
    selected = {
        f"c{place}": values[definition.output(name).column] for place, name in enumerate(selection.columns)
    }
    types = {column.name: duckdb_type(column.data_type) for column in definition.graph[0].columns}
    for place, name in enumerate(selection.columns):
        if types[name] == "DATE" and 0 in definition.datasets.appended:
            # An INSERT drops the time of day.
            selected[f"c{place}"] = exp.Cast(this=selected[f"c{place}"].copy(), to=exp.DataType.build("DATE"))
    result = selecting(select, selected | {name: values[name] for name in carried})

    steps = Steps(bodies)
    follower = Follower(bodies, steps)
    need = definition.root_need(selection.need, selection.identifying if selection.is_key else ())
    follower.follow(definition.root, Rows(FOUND, {name: name for name in carried}), need)

    inputs = list(dict.fromkeys((reached.scan.table, reached.need) for reached in follower.reached))
    script = _script(bodies, steps, follower.reached, inputs)
    probes = list(_tie_probes(bodies)) if reading.reverses_ties else []
    return ReplayPlan(
        to_duckdb(statement(result, bodies.ctes)), script, inputs, frozenset(follower.negated), probes
    )


def _tie_probes(bodies: Bodies) -> Iterator[str]:
    for below, keys in bodies.usage.orders():
        if bodies.usage.parameters(below):
            # A correlated subquery is taken to have ties.
            yield "SELECT true"
            continue
        select, values = bodies.opened(below)
        keyed = selecting(select, {f"key_{place}": values[name] for place, name in enumerate(sorted(keys))})
        rows = to_duckdb(statement(keyed, bodies.ctes))
        yield f"SELECT count(*) > (SELECT count(*) FROM (SELECT DISTINCT * FROM ({rows}))) FROM ({rows})"


def _script(
    bodies: Bodies, steps: Steps, reached: Sequence[Reached], inputs: Sequence[tuple[int, Need]]
) -> str:
    """A step that another reads becomes a table, whose size DuckDB then knows. The others run in the last statement."""
    relations = {name: cte for name, cte in bodies.ctes.items() if name not in steps.queries}
    read = {table.name for query in steps.queries.values() for table in query.find_all(exp.Table)}
    statements, sources = [], {FOUND: FOUND}
    for name, query in steps.queries.items():
        whole = (
            statement(exp.select("*").from_(name), relations | {name: query})
            if query.meta.get("recursive")
            else statement(query, relations)
        )
        if name in read:
            statements.append(f"CREATE OR REPLACE TEMP TABLE {name} AS {to_duckdb(whole)}")
        sources[name] = name if name in read else f"({to_duckdb(whole)})"
    lists: dict[str, list[str]] = defaultdict(list)
    parts: dict[tuple[int, Need], list[str]] = defaultdict(list)
    for number, (scan, rows, need) in enumerate(reached):
        present = " AND ".join(f"{name} IS NOT NULL" for name in rows.present)
        ids = f"list({rows.carried[f'{scan.name}_row']}){f' FILTER ({present})' if present else ''}"
        lists[rows.step].append(f"{ids} AS ids_{number}")
        parts[scan.table, need].append(f"ids_{number}")
    # Python removes repeats faster than DuckDB, but needs more memory for a long list.
    added_up = (f"list_concat({', '.join(parts[key])})" for key in inputs)
    selected = ", ".join(
        f"CASE WHEN len({ids}) > 1000000 THEN list_distinct({ids}) ELSE {ids} END" for ids in added_up
    )
    joined = ", ".join(f"(SELECT {', '.join(own)} FROM {sources[step]})" for step, own in lists.items())
    return ";\n".join([*statements, f"SELECT {selected} FROM {joined}" if inputs else "SELECT 1"])


def _worth_collecting(definition: Definition, selection: Selection, usage: Usage) -> Aggregate | None:
    """Return the query's last GROUP BY, if seeking one row leaves it a single group to compute."""
    relation, sought = definition.root, {definition.output(name).column for name in selection.identifying}
    while isinstance(relation, Select) and len(sources := list(relation.sources().values())) == 1:
        sought = {value.name for name in sought if isinstance(value := relation.outputs[name], exp.Column)}
        relation = sources[0].relation
    if (
        not isinstance(relation, Aggregate)
        or relation.grouping
        or not selection.is_key
        or not sought >= set(relation.keys)
    ):
        return None
    is_shared = sum(child is relation for found in usage.columns for child in found.children()) > 1
    is_filtered = any(isinstance(call, exp.Filter) for call in usage.expressions(relation))
    return None if is_shared or is_filtered or usage.parameters(relation) else relation


def _translate(definition: Definition, usage: Usage) -> None:
    for relation in usage.columns:
        if isinstance(relation, Select | Aggregate | Windows):
            rules = definition.datasets.rules[relation.table]
            parts = relation.outputs if isinstance(relation, Select) else relation.calls
            for name in usage.columns[relation].intersection(parts):
                parts[name] = translate(parts[name], rules)  # type: ignore[assignment]
            if isinstance(relation, Select):
                translate(relation.clauses, rules)
