"""The SELECTs, in a dataset's own dialect, that find the rows behind some of its rows where its inputs are kept."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import NamedTuple

from sqlglot import exp
from sqlglot.errors import ErrorLevel, SqlglotError

from headwater.analysis.dialects import Rules
from headwater.analysis.provenance.building.datasets import parse_type
from headwater.analysis.provenance.literals import holds_cell
from headwater.analysis.provenance.relations import Scan, operand
from headwater.analysis.provenance.rewriting import Definition, Selection, rewriting
from headwater.analysis.provenance.tracing.bodies import Bodies
from headwater.analysis.provenance.tracing.following import Follower, Reached
from headwater.analysis.provenance.tracing.sql_parts import derived, selecting, statement
from headwater.analysis.provenance.tracing.steps import Rows, Steps
from headwater.analysis.provenance.tracing.usage import Usage
from headwater.model.provenance.graphs import MarkedCellsError, Need, RowRole, TableGraph, UntraceableError
from headwater.model.syncs.tables import Cells

_TYPES = exp.DataType
_COMPARABLE = {*_TYPES.TEXT_TYPES, *_TYPES.NUMERIC_TYPES, *_TYPES.TEMPORAL_TYPES}
_COMPARABLE |= {
    exp.DType[name]
    for name in ["BOOLEAN", "UUID", "ENUM", "USERDEFINED", "SERIAL", "BIGSERIAL", "BPCHAR", "INTERVAL"]
}
_WORD = re.compile(r"[a-z_][a-z0-9_]*|[A-Z_][A-Z0-9_]*")


class WarehouseSelect(NamedTuple):
    table: int
    role: RowRole
    sql: str | None
    """None for an input of which only the absence of rows counts."""
    is_negated: bool = False


class WarehouseSelects(NamedTuple):
    selects: list[WarehouseSelect]
    warnings: list[str]
    """Why they may find other rows than those that made the value."""
    stops: list[UntraceableError]
    """Why some datasets that were to be looked through are inputs instead, and why columns are left out."""


@dataclass
class _Warehouse:
    definition: Definition
    usage: Usage
    rules: Rules
    has_row_ids: bool = False

    def __post_init__(self) -> None:
        self.uses_apply = self.rules.among("tsql", "oracle")

    def table(self, scan: Scan) -> exp.Table:
        """Name a table as the SQL does, with any first parts that it leaves to the search path."""
        written = [part.copy() for part in scan.written.parts]
        stored = self.definition.graph[scan.table].name.split(".")
        is_longer = len(written) < len(stored) <= 3 and stored[-1].casefold() == written[-1].name.casefold()
        parts = [*(map(self._identifier, stored[: -len(written)]) if is_longer else ()), *written]
        return exp.Table(**dict(zip(("this", "db", "catalog"), reversed(parts), strict=False)))

    def column(self, scan: Scan, name: str, alias: str) -> exp.Expr:
        stored = scan.stored[name]
        written = self.definition.datasets.spellings.get(stored.casefold())
        is_alone = sum(other.casefold() == stored.casefold() for other in scan.stored.values()) == 1
        identifier = written.copy() if written and is_alone else self._identifier(stored)
        return exp.Column(this=identifier, table=exp.to_identifier(alias))

    def identity(self, scan: Scan) -> list[str]:
        """A table's key, or else the columns that are read: rows that agree in those play the same part."""
        table = self.definition.graph[scan.table]
        if table.key and set(table.key) <= set(scan.stored.values()):
            return [name for name, stored in scan.stored.items() if stored in table.key]
        types = {column.name: parse_type(column.data_type, self.rules) for column in table.columns}
        read = self.usage.of(scan)
        return [
            name for name in read if (found := types[scan.stored[name]]) is None or found.this in _COMPARABLE
        ]

    def same(self, first: exp.Expr, second: exp.Expr, *, of_one_type: bool = True) -> exp.Expr:
        if self.rules.name == "postgres" and of_one_type:
            # PostgreSQL cannot hash a join on IS NOT DISTINCT FROM. Arrays are equal if both hold a null.
            return exp.Array(expressions=[first.copy()]).eq(exp.Array(expressions=[second.copy()]))
        if self.rules.among("tsql", "oracle", "redshift", "teradata", "clickhouse", "exasol"):
            return exp.paren(
                exp.or_(first.eq(second), exp.and_(first.is_(exp.null()), second.is_(exp.null())))
            )
        return exp.NullSafeEQ(this=first.copy(), expression=second.copy())

    def _identifier(self, name: str) -> exp.Identifier:
        """Write a stored name that no SQL spells. One in a single letter case is taken to be meant without quotes."""
        if not _WORD.fullmatch(name) or (self.rules.name == "postgres" and not name.islower()):
            return exp.Identifier(this=name, quoted=True)
        is_keyword = name.upper() in self.rules.dialect.tokenizer_class.KEYWORDS
        return exp.Identifier(this=self.rules.fold(name) if is_keyword else name, quoted=is_keyword)


@rewriting()
def warehouse_selects(
    graph: TableGraph, need: Need, row: Cells, key: Sequence[str], *, is_stored: bool
) -> WarehouseSelects:
    """Write the SELECTs for a row that the caller named by `key`, if by anything. Of one not stored only that is known.

    A dataset on the way whose SQL cannot be followed becomes an input, since the warehouse has its rows.
    """
    stops: list[UntraceableError] = []
    while True:
        try:
            definition = Definition(graph, may_read_clock=not is_stored)
            narrowed, left_out = definition.narrowed(need)
            if (
                left_out
                and left_out.table
                and graph[left_out.table].writers
                and not isinstance(left_out, MarkedCellsError)
            ):
                raise left_out
            selection = (
                _selection(definition, narrowed, row, key)
                if is_stored
                else Selection(narrowed, tuple(key), True)
            )
            return WarehouseSelects(
                *_selects(definition, selection, row), [*stops, *filter(None, [left_out])]
            )
        except UntraceableError as error:
            place = error.table
            if not place or not graph[place].writers or isinstance(error, MarkedCellsError):
                raise
            stops.append(error)
            graph = (*graph[:place], replace(graph[place], writers=()), *graph[place + 1 :])


def _selection(definition: Definition, need: Need, row: Cells, key: Sequence[str]) -> Selection:
    """The fewer cells a stored row is sought by, the fewer can be written otherwise than the database has them."""
    selection = definition.selection(need)
    if not selection.is_key and key and set(selection.identifying).issuperset(key):
        return replace(selection, identifying=tuple(key))
    plain = (name for name in selection.identifying if not isinstance(row.get(name), list | dict))
    return replace(selection, identifying=tuple(plain))


def _selects(
    definition: Definition, selection: Selection, cells: Cells
) -> tuple[list[WarehouseSelect], list[str]]:
    need, is_key, row = (
        selection.need,
        selection.is_key,
        {name: cells.get(name) for name in selection.identifying},
    )
    usage, rules = definition.usage([*row, *need.columns]), definition.datasets.rules[0]
    for place, result in definition.datasets.built.items():
        if (
            place
            and definition.graph[place].is_unrepeatable
            and definition.graph[place].writers
            and result.relation in usage.columns
        ):
            raise UntraceableError(
                "need not be what wrote its rows, since it keeps those of earlier runs", place
            )
    for relation in usage.columns:
        if not isinstance(relation, Scan) and definition.datasets.rules[relation.table] is not rules:
            raise UntraceableError("is in another dialect than the SQL that reads it", relation.table)
    engine = _Warehouse(definition, usage, rules)
    bodies = Bodies(usage, engine, definition.datasets.namer)
    select, values = bodies.opened(definition.root)
    declared = {column.name: parse_type(column.data_type, rules) for column in definition.graph[0].columns}
    for name, cell in row.items():
        output = definition.output(name)
        value, data_type = operand(values[output.column]), declared.get(name) or output.data_type
        select.where(holds_cell(value, cell, data_type, rules, may_be_rounded=not is_key), copy=False)
    carried, steps = bodies.of(definition.root).carried, Steps(bodies)
    found = steps.add("found", selecting(select, {name: values[name] for name in carried}))
    follower = Follower(bodies, steps)
    follower.follow(
        definition.root,
        Rows(found, {name: name for name in carried}),
        definition.root_need(need, row if is_key else ()),
    )

    by_table: dict[int, dict[RowRole, list[Reached]]] = defaultdict(lambda: defaultdict(list))
    for reached in follower.reached:
        by_table[reached.scan.table][reached.need.role].append(reached)
    selects = []
    for table in sorted(by_table.keys() | follower.negated):
        roles, is_negated = by_table[table], table in follower.negated
        contributing, context = roles[RowRole.CONTRIBUTES], roles[RowRole.CONTEXT]
        if contributing:
            selects.append(
                WarehouseSelect(table, RowRole.CONTRIBUTES, _rows_of(contributing, [], engine, bodies))
            )
        if context or is_negated:
            sql = _rows_of(context, contributing, engine, bodies) if context else None
            selects.append(WarehouseSelect(table, RowRole.CONTEXT, sql, is_negated))
    warnings = {
        "The table is built in increments, so other rows may have made the value.": definition.graph[
            0
        ].is_unrepeatable,
        "The SQL picks or numbers rows by their order. Of rows that tie, a SELECT may find another.": usage.may_tie(),
        "The SQL reads the clock, so a SELECT finds the rows that count when it is run.": usage.reads_clock(),
    }
    return selects, [warning for warning, holds in warnings.items() if holds]


def _rows_of(wanted: Sequence[Reached], others: Sequence[Reached], engine: _Warehouse, bodies: Bodies) -> str:
    """Write the SELECT of a table's rows that are among `wanted` and not among `others`."""
    scan = wanted[0].scan
    identity = engine.identity(scan)

    def identities(reached: Sequence[Reached]) -> list[exp.Query]:
        selects = (selecting(rows.select(()), _columns(identity, rows.carried)) for _, rows, _ in reached)
        return list(dict.fromkeys(selects))

    query = reduce(
        lambda first, second: exp.Union(this=first, expression=second, distinct=True), identities(wanted)
    )
    if others and isinstance(query, exp.Union):
        # BigQuery takes no two kinds of set operation together, and SQLite no brackets around one.
        query = exp.select("*").from_(derived(query, "united"))
    for other in identities(others):
        query = exp.Except(this=query, expression=other, distinct=True)
    query = query.distinct() if isinstance(query, exp.Select) else query
    table = engine.table(scan)
    table.set("alias", exp.TableAlias(this=exp.to_identifier("t")))
    same = [engine.same(engine.column(scan, name, "t"), exp.column(name, "wanted")) for name in identity]
    join = exp.Join(
        this=derived(query, "wanted"), on=exp.and_(*same) if same else None, kind=None if same else "CROSS"
    )
    whole = exp.Select(expressions=[exp.Column(this=exp.Star(), table=exp.to_identifier("t"))], joins=[join])
    try:
        return _in_own_words(statement(whole.from_(table), bodies.ctes), engine.rules).sql(
            engine.rules.dialect, pretty=True, comments=False, unsupported_level=ErrorLevel.RAISE
        )
    except SqlglotError as error:
        raise UntraceableError(f"needs what its dialect lacks: {str(error).splitlines()[0]}", 0) from None


def _in_own_words(query: exp.Query, rules: Rules) -> exp.Query:
    for key in query.find_all(exp.Ordered):
        if key.meta.get("added"):
            key.set("nulls_first", rules.dialect.NULL_ORDERING == "nulls_are_small")
    # MySQL has only `GROUP BY a, b WITH ROLLUP`.
    for group in query.find_all(exp.Group) if rules.among("mysql") else ():
        if [type(item) for item in group.expressions] == [exp.Rollup]:
            group.set("expressions", group.expressions[0].expressions)
            group.set("rollup", [exp.Rollup()])
    return query


def _columns(names: Sequence[str], carried: Mapping[str, str]) -> dict[str, exp.Expr]:
    return {name: exp.column(carried[name]) for name in names}
