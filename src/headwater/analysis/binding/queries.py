"""Binds SELECT, set operations and WITH."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest

from sqlglot import exp

from headwater.analysis.binding.binder import Unreadable
from headwater.analysis.binding.computed.conditions import condition_reads
from headwater.analysis.binding.computed.counts import with_deciding_columns
from headwater.analysis.binding.computed.writing_out import as_data, by_name_only, in_arm
from headwater.analysis.binding.expressions import described, reads, value_of
from headwater.analysis.binding.joins import FromClause, aliased
from headwater.analysis.binding.projections import project
from headwater.analysis.binding.scopes import Scope, without
from headwater.analysis.binding.values import Ref, Refs, Relation, Value, all_of, either, matching
from headwater.analysis.binding.writes import bind_write
from headwater.analysis.grammar.base import KEEPS_TABLES
from headwater.model.lineage.reports import Flow


def bind(node: exp.Expr, scope: Scope) -> Relation:
    """Bind a query or a writing statement, and return the rows that it gives."""
    if clause := node.args.get("with_"):
        scope = _with(clause, scope)
    if isinstance(node, exp.Select):
        return _select(node, scope)
    if isinstance(node, exp.SetOperation):
        return _ordered(node, _set_operation(node, scope), scope)
    if isinstance(node, exp.Subquery | exp.Paren):
        return _ordered(node, scope.binder.query(node.this, scope), scope)
    if isinstance(node, exp.Values):
        return _values(node, scope)
    if isinstance(node, exp.DML | exp.MultitableInserts):
        return bind_write(node, scope)
    if isinstance(node, exp.Table | exp.Pivot | exp.Unnest):
        tables = FromClause(scope.child())
        tables.add(node)
        tables.scope.note_star(tables.scope.columns)
        return Relation(tuple(tables.scope.columns), frozenset(tables.rows))
    if isinstance(node, exp.Describe | exp.Summarize) and isinstance(node.this, exp.Table | exp.Query):
        return _description(node, scope)
    raise Unreadable("This is not a statement that Headwater knows. Check its spelling and the dialect.")


def _description(node: exp.Expr, scope: Scope) -> Relation:
    """DESCRIBE as a subquery, which tells of a table, and DuckDB's SUMMARIZE, which also reads its values."""
    table = scope.binder.query(node.this, scope)
    refs = all_of(table.columns if isinstance(node, exp.Summarize) else (), Flow.AGGREGATION)
    return Relation((Value(None, refs),), table.rows)


def _with(clause: exp.With, outer: Scope) -> Scope:
    binder = outer.binder
    scope = outer.child()
    scope.ctes = dict(outer.ctes)
    recursive = clause.args.get("recursive") or binder.rules.among("tsql", "oracle", "sqlite", "snowflake")
    for cte in clause.expressions:
        name = binder.name(cte.args["alias"].this)
        if cte.args.get("scalar"):
            scope.macros = {**scope.macros, name.casefold(): cte.this}
        elif recursive and _names_itself(cte):
            _recursive(cte, name, clause, scope)
        else:
            scope.ctes[name] = aliased(binder.query(cte.this, scope), cte, binder)
    return scope


def _names_itself(cte: exp.CTE) -> bool:
    return isinstance(cte.this.unnest(), exp.SetOperation) and any(
        not table.db and table.name.casefold() == cte.alias.casefold() for table in cte.find_all(exp.Table)
    )


def _recursive(cte: exp.CTE, name: str, clause: exp.With, scope: Scope) -> None:
    """Bind a recursive CTE over and over until its lineage stops growing.

    A value can take several steps of the recursion to reach a column.
    """
    binder = scope.binder
    body = seed = cte.this.unnest()
    while isinstance(seed, exp.SetOperation):
        seed = seed.this
    seeded = _with(body.args["with_"], scope) if body.args.get("with_") else scope
    known, grown = None, aliased(binder.query(seed, seeded), cte, binder)
    while known is None or (_reach(known), known.rows) != (_reach(grown), grown.rows):
        known = scope.ctes[name] = by_name_only(grown)
        grown = aliased(binder.query(body, scope), cte, binder)
    columns = list(grown.columns)
    for extra in filter(None, (clause.args.get("search"), clause.args.get("cycle"))):
        keys = reads(_listed(extra.args.get("this")), Flow.TRANSFORMATION, scope.child(grown.columns))
        added = filter(None, (extra.args.get("expression"), extra.args.get("using")))
        columns += [Value(binder.name(column), keys) for column in added]
    scope.ctes[name] = Relation(tuple(columns), grown.rows)


def _listed(nodes: exp.Expr | list[exp.Expr] | None) -> list[exp.Expr]:
    listed = nodes if isinstance(nodes, list) else [nodes] if nodes else []
    return [exp.Column(this=n.copy()) if isinstance(n, exp.Identifier) else n for n in listed]


def _reach(relation: Relation) -> Refs:
    """Return what each column reads, without positions in the text, to compare two steps of a recursion."""
    return frozenset(
        Ref(ref.place, f"{index} {ref.column}", ref.flow)
        for index, column in enumerate(relation.columns)
        for ref in column.refs
    )


def _select(node: exp.Select, outer: Scope) -> Relation:
    scope = outer.child()
    args = node.args
    tables = FromClause(scope)
    if scope.binder.rules.among("snowflake", "clickhouse", "sqlite", "teradata"):
        scope.aliases = {item.alias.casefold(): item.this for item in node.expressions if item.alias}
    if source := args.get("from_"):
        tables.add(source.this)
    elif isinstance(node.parent, exp.Insert) and isinstance(node.parent.parent, exp.MultitableInserts):
        scope.tables, scope.columns = outer.tables, outer.columns
    tables.extend(node)
    if not scope.binder.rules.among("clickhouse"):
        scope.aliases = {}
    scope.implied = [*scope.implied, *_time_windows(node, scope)]
    rows = scope.rows = tables.rows
    if windows := args.get("windows"):
        scope.windows = scope.windows | {window.name.casefold(): window for window in windows}
    if connect := args.get("connect"):
        scope.constants |= {"level"}
        rows |= reads([connect], Flow.JOIN, scope)

    columns: list[Value] = []
    if scope.binder.rules.reuses_aliases:
        scope.outputs = columns
    for item in node.expressions:
        columns += project(item, scope, len(columns))
    rows |= condition_reads([args.get("prewhere"), args.get("where")], Flow.FILTER, scope)

    scope.outputs = columns
    if group := args.get("group"):
        rows |= _grouping(group, node, columns, scope)
    if scope.counts_rows:
        columns = with_deciding_columns(columns, rows, scope.binder.at)
    rows |= condition_reads([args.get("having"), args.get("qualify")], Flow.FILTER, scope)
    if distinct := args.get("distinct"):
        on = distinct.args.get("on")
        rows |= _keys([on], columns, Flow.GROUP_BY, scope) if on else all_of(columns, Flow.GROUP_BY)
    rows |= _ordering(node, columns, scope)
    # A window that nothing uses still names its columns.
    reads((key for window in windows or () for key in window.iter_expressions()), Flow.WINDOW, scope)
    if excluded := args.get("exclude"):
        names = [scope.binder.name(name) for name in excluded]
        scope.binder.note_named((column for name in names for column in matching(name, columns)), None)
        columns = without(names, columns)
    if args.get("kind") == "STRUCT" and not _is_table(node):
        columns = [Value("", all_of(columns, Flow.TRANSFORMATION), fields=tuple(columns))]
    elif args.get("kind") == "VALUE" and _is_table(node) and len(columns) == 1:
        columns = list(scope.members(columns[0]) or columns)
    kept = tuple(scope.tables) if node.meta_get(KEEPS_TABLES) else ()
    return Relation(tuple(columns), frozenset(rows), tables=kept)


def _is_table(query: exp.Expr) -> bool:
    """Whether a query gives a table, rather than a value within an expression."""
    holder = query.parent
    while isinstance(holder, exp.Subquery | exp.SetOperation):
        holder = holder.parent
    return holder is None or isinstance(holder, exp.From | exp.Join | exp.CTE | exp.DML)


def _time_windows(node: exp.Select, scope: Scope) -> list[Value]:
    """Return the columns that Spark's `GROUP BY window(...)` adds."""
    group = node.args.get("group") if scope.binder.rules.among("spark") else None
    calls = [key for key in (group.expressions if group else ()) if isinstance(key, exp.Anonymous)]
    windows = [call for call in calls if call.name.lower() in ("window", "session_window")]
    return [value_of(call, scope).named(call.name.lower()) for call in windows]


def _grouping(group: exp.Expr, node: exp.Select, columns: list[Value], scope: Scope) -> Refs:
    refs = _keys(list(group.iter_expressions()), columns, Flow.GROUP_BY, scope)
    if group.args.get("all") and not group.expressions:
        summed = {item.alias.casefold() for item in node.expressions if item.find(exp.AggFunc, exp.Window)}
        plain = [item for item in node.expressions if not item.find(exp.AggFunc, exp.Window)]
        keys = (c for item in plain for c in project(item, scope, 0) if not _uses(item, summed))
        refs |= all_of(keys, Flow.GROUP_BY)
    return refs


def _uses(item: exp.Expr, names: set[str]) -> bool:
    return any(column.name.casefold() in names for column in item.find_all(exp.Column))


def _ordering(node: exp.Expr, columns: Sequence[Value], scope: Scope) -> Refs:
    clauses = filter(None, (node.args.get(key) for key in ("order", "sort", "cluster", "distribute")))
    refs = _keys([key for clause in clauses for key in clause.expressions], columns, Flow.SORT, scope)
    return refs | reads([node.args.get("limit"), node.args.get("offset")], Flow.FILTER, scope)


def _keys(keys: list[exp.Expr], columns: Sequence[Value], flow: Flow, scope: Scope) -> Refs:
    """Return what the keys of ORDER BY, GROUP BY or DISTINCT ON read. A key may be an output's number or name."""
    refs: set[Ref] = set()
    while keys:
        key = keys.pop()
        if isinstance(key, exp.Ordered | exp.Paren):
            keys.append(key.this)
        elif isinstance(key, exp.Tuple | exp.Rollup | exp.Cube | exp.GroupingSets):
            keys += key.expressions
        elif isinstance(key, exp.Literal) and key.is_int:
            before = columns[: int(key.name)]
            refs |= all_of([c for c in before if c.name is None] or before[-1:], flow)
        elif isinstance(key, exp.Var | exp.Column) and key.name.upper() == "ALL":
            refs |= all_of(columns, flow)
        elif named := _output(key, columns, scope):
            refs |= all_of(named, flow)
        else:
            refs |= reads([key], flow, scope)
    return frozenset(refs)


def _output(key: exp.Expr, columns: Sequence[Value], scope: Scope) -> list[Value]:
    """Return the outputs that a key names. A bare name means an output first, except in GROUP BY."""
    if not isinstance(key, exp.Column) or key.table:
        return []
    grouping = isinstance(key.find_ancestor(exp.Group, exp.Query), exp.Group)
    if grouping and not scope.binder.rules.among("bigquery", "clickhouse"):
        return []
    return matching(scope.binder.name(key), columns)


def _ordered(node: exp.Expr, relation: Relation, scope: Scope) -> Relation:
    rows = _ordering(node, relation.columns, scope.child(relation.columns))
    return Relation(relation.columns, relation.rows | rows)


def _set_operation(node: exp.SetOperation, scope: Scope) -> Relation:
    # A long chain of UNIONs leans to the left, and is read without recursion.
    chain = [node]
    while isinstance(left := chain[-1].this, exp.SetOperation) and not left.args.get("with_"):
        chain.append(left)
    first = in_arm(scope.binder.query(chain[-1].this, scope), node, 0)
    columns, rows = first.columns, set(first.rows)
    compared = None
    for number, step in enumerate(reversed(chain), 1):
        right = in_arm(scope.binder.query(step.expression, scope), node, number)
        rows |= right.rows
        if not step.args.get("by_name"):
            # The arms must keep the same number of columns, even where nothing uses one.
            scope.binder.note_named(
                (*first.columns, *right.columns) if step is chain[-1] else right.columns, None
            )
        if isinstance(step, exp.Except):
            if not step.args.get("by_name") and all(column.name for column in (*columns, *right.columns)):
                _check_widths(columns, right.columns, step, scope)
            rows |= all_of((*columns, *right.columns), Flow.FILTER)
            continue
        if step.args.get("by_name"):
            columns = _corresponding(step, columns, right.columns, scope)
        else:
            columns = _by_position(columns, right.columns, step, scope)
        if isinstance(step, exp.Intersect):
            rows |= all_of(columns, Flow.FILTER)
        elif step.args.get("distinct"):
            compared = columns
    return Relation(columns, frozenset(rows) | all_of(compared or (), Flow.GROUP_BY))


def _check_widths(left: Sequence[Value], right: Sequence[Value], step: exp.Expr, scope: Scope) -> None:
    if len(left) != len(right):
        widths = f"{len(left)} and {len(right)} columns"
        scope.binder.error(f"The arms of this {step.key.upper()} have {widths}. Give them the same number.")


def _by_position(
    left: Sequence[Value], right: Sequence[Value], step: exp.Expr, scope: Scope
) -> tuple[Value, ...]:
    if any(column.name is None for column in (*left, *right)):
        # Past a gap, nothing says which columns line up.
        sure = min(next((i for i, c in enumerate(arm) if c.name is None), len(arm)) for arm in (left, right))
        unsure = all_of(right[sure:], Flow.UNSPECIFIED)
        if any(column.name is not None for column in right[sure:]):
            scope.binder.fault("The arms of this UNION cannot be lined up. List the columns in place of *.")
        tail = (replace(column, refs=column.refs | unsure) for column in left[sure:])
        return (*map(either, left[:sure], right), *tail)
    _check_widths(left, right, step, scope)
    return (*map(either, left, right), *left[len(right) :])


def _corresponding(
    step: exp.Expr, left: Sequence[Value], right: Sequence[Value], scope: Scope
) -> tuple[Value, ...]:
    """Return the columns of a set operation BY NAME, without those that INNER, LEFT or a list leaves out."""
    columns = _by_name(left, right)
    if listed := step.args.get("on"):
        inner = Scope(scope.binder).child(columns)
        return tuple(inner.resolve((scope.binder.name(name),), None) for name in listed)
    arms = [left, right] if step.text("kind") == "INNER" else [left] if step.text("side") == "LEFT" else []
    known = [arm for arm in arms if all(column.name for column in arm)]
    return tuple(column for column in columns if all(matching(column.name or "", arm) for arm in known))


def _by_name(left: Sequence[Value], right: Sequence[Value]) -> tuple[Value, ...]:
    def counterparts(column: Value, arm: Sequence[Value]) -> list[Value]:
        gaps = [other for other in arm if other.name is None]
        name = column.name
        return gaps if name is None else matching(name, arm) or [gap.pick(name) for gap in gaps]

    added = [c for c in right if (not matching(c.name, left) if c.name else not counterparts(c, left))]
    merged = []
    for column, arm in [*((c, right) for c in left), *((c, left) for c in added)]:
        for other in counterparts(column, arm):
            column = either(column, other)
        merged.append(column)
    return tuple(merged)


def _values(node: exp.Values, scope: Scope) -> Relation:
    rows = [row.expressions if isinstance(row, exp.Tuple) else [row] for row in node.expressions]
    prefix, base = ("col", 0) if scope.binder.rules.among("duckdb") else ("column", 1)
    prefix = "col" if scope.binder.rules.among("hive") else prefix
    columns = []
    for number, cells in enumerate(zip_longest(*rows), base):
        value = as_data(described(cells[0], scope))
        for cell in filter(None, cells[1:]):
            value = value if isinstance(cell, exp.Literal) else either(value, value_of(cell, scope))
        columns.append(value.named(scope.binder.rules.fold(f"{prefix}{number}")))
    if len(rows) > 1:
        columns = [column.computed_by(()) for column in columns]
    return Relation(tuple(columns))
