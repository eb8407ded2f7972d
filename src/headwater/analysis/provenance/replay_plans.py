"""The DuckDB queries that replay a dataset's SQL for some of its rows, and find the input rows behind them."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from sqlglot import exp

from headwater.analysis.provenance.duckdb_sql import to_duckdb, translate
from headwater.analysis.provenance.relations import Aggregate, Scan, Select, Windows
from headwater.analysis.provenance.rewriting import Definition, Selection
from headwater.analysis.provenance.tracing.bodies import Bodies
from headwater.analysis.provenance.tracing.following import Follower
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


class InputQuery(NamedTuple):
    table: int
    need: Need
    sql: str
    """Selects the `ROW_ID` of rows, perhaps several times, and perhaps null."""


@dataclass(frozen=True)
class ReplayPlan:
    result: str
    """The dataset's SQL. Its first columns are those of the selection, as c0, c1 and so on."""
    steps: list[tuple[str, str]]
    """The tables to make from `FOUND`, in order, each with its query."""
    inputs: list[InputQuery]
    negated: frozenset[int]
    tables: frozenset[int]
    """All inputs that were followed, or negated."""


@dataclass
class _DuckDB:
    tables: Mapping[int, LoadedTable]
    has_row_ids: bool = True
    uses_apply: bool = False

    def table(self, scan: Scan) -> exp.Table:
        return exp.table_(self.tables[scan.table].name)

    def column(self, scan: Scan, name: str, alias: str) -> exp.Expr:
        loaded = self.tables[scan.table].columns[scan.stored[name]] if name in scan.stored else ROW_ID
        return exp.column(loaded, alias) if loaded else exp.null()

    def identity(self, scan: Scan) -> list[str]:
        return [f"{scan.name}_row"]

    def same(self, first: exp.Expr, second: exp.Expr, *, of_one_type: bool = True) -> exp.Expr:
        return exp.NullSafeEQ(this=first.copy(), expression=second.copy())


def plan_replay(
    definition: Definition,
    selection: Selection,
    tables: Mapping[int, LoadedTable],
    *,
    reverse_ties: bool = False,
) -> ReplayPlan:
    """Plan a replay over loaded tables. It changes the definition, which serves for one plan."""
    usage = definition.usage(selection.columns)
    _translate(definition, usage)
    bodies = Bodies(usage, _DuckDB(tables), definition.datasets.namer)
    bodies.reverses_ties = reverse_ties
    select, values = bodies.opened(definition.root)
    carried = bodies.of(definition.root).carried
    selected = {
        f"c{place}": values[definition.output(name).column] for place, name in enumerate(selection.columns)
    }
    result = selecting(select, selected | {name: values[name] for name in carried})

    steps = Steps(bodies)
    follower = Follower(bodies, steps)
    need = definition.root_need(selection.need, selection.identifying if selection.is_key else ())
    follower.follow(definition.root, Rows(FOUND, {name: name for name in carried}), need)

    def written(query: exp.Query, own: str = "") -> str:
        ctes = {name: cte for name, cte in bodies.ctes.items() if name not in steps.queries or name == own}
        return to_duckdb(statement(query, ctes))

    def step(name: str, query: exp.Query) -> str:
        is_recursive = query.meta.get("recursive")
        return written(exp.select("*").from_(name), name) if is_recursive else written(query)

    selects: dict[tuple[int, Need], dict[str, None]] = defaultdict(dict)
    for scan, rows, own in follower.reached:
        column = rows.carried[f"{scan.name}_row"]
        selects[scan.table, own][to_duckdb(selecting(rows.select(()), {ROW_ID: exp.column(column)}))] = None
    return ReplayPlan(
        written(result),
        [(name, step(name, query)) for name, query in steps.queries.items()],
        [InputQuery(*key, " UNION ALL ".join(parts)) for key, parts in selects.items()],
        frozenset(follower.negated),
        frozenset(follower.negated | {table for table, _ in selects}),
    )


def _translate(definition: Definition, usage: Usage) -> None:
    for relation in usage.columns:
        if isinstance(relation, Select | Aggregate | Windows):
            rules = definition.datasets.rules[relation.table]
            parts = relation.outputs if isinstance(relation, Select) else relation.calls
            for name in usage.columns[relation].intersection(parts):
                parts[name] = translate(parts[name], rules)  # type: ignore[assignment]
            if isinstance(relation, Select):
                translate(relation.clauses, rules)
