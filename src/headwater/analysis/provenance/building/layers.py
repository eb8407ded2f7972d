"""Splitting a SELECT into relations that each do one thing: join, merge, add windows, or keep the first rows."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from sqlglot import exp

from headwater.analysis.provenance.building.context import Context
from headwater.analysis.provenance.building.expressions import over
from headwater.analysis.provenance.building.scopes import Output, Result
from headwater.analysis.provenance.relations import Aggregate, Nested, Relation, Select, Windows

_MODIFIERS = (exp.Filter, exp.WithinGroup, exp.IgnoreNulls, exp.RespectNulls)
_SETS = (exp.Rollup, exp.Cube, exp.GroupingSets)
# Built into some database, and not known to SQLGlot.
_OTHER_AGGREGATES = re.compile(
    r".*agg|every|product|geomean|geometric_mean|mean|entropy|sem|mad|f(sum|avg)|kahan_sum|w(eighted_)?avg|total"
    r"|histogram.*|arbitrary|reservoir_quantile|quantile_.*|approx_.*|regr_.*|bit_(and|or|xor)|std|try_(sum|avg)"
)


def core(call: exp.Expr) -> exp.Expr:
    """Return the function inside FILTER, WITHIN GROUP and IGNORE NULLS."""
    while isinstance(call, _MODIFIERS):
        call = call.this
    return call


def is_aggregate(node: exp.Expr) -> bool:
    """Whether a node is the whole call of an aggregate, and no window function."""
    if node.arg_key == "this" and isinstance(node.parent, (exp.Window, *_MODIFIERS)):
        return False
    if unknown := _unknown_call(node):
        has_modifier = any(isinstance(argument, exp.Distinct | exp.Order) for argument in unknown.expressions)
        return has_modifier or bool(_OTHER_AGGREGATES.fullmatch(unknown.name.lower()))
    is_scalar = isinstance(node, exp.Max | exp.Min) and node.expressions
    return isinstance(node, exp.Filter | exp.WithinGroup) or (
        isinstance(core(node), exp.AggFunc) and not is_scalar
    )


def _unknown_call(node: exp.Expr) -> exp.Anonymous | None:
    """Return the call that a node is, with or without a schema, if SQLGlot does not know its function."""
    call = node.expression if isinstance(node, exp.Dot) else node
    return call if isinstance(call, exp.Anonymous) else None


def lift(select: Select, value: exp.Expr, context: Context, label: str = "") -> Output:
    """Make an expression an output of a `Select`, unless it is one."""
    value = value.unnest() if isinstance(value, exp.Paren) else value
    name = next((name for name, known in select.outputs.items() if known == value), None)
    if name is None:
        name = context.namer(label or (value.name if isinstance(value, exp.Column) else "value"))
        select.outputs[name] = value.copy()
        select.columns.append(name)
    return Output(label, name, value.type)


def _is_leaf(node: exp.Expr) -> bool:
    """Whether a node reads a row: a column, a parameter, or a subquery with the test that is made of it."""
    if isinstance(node, exp.Column | exp.Placeholder):
        return True
    inner = (
        child.this if isinstance(child, exp.Any | exp.All) else child for child in node.iter_expressions()
    )
    is_test = isinstance(node, exp.In) or any(
        isinstance(n, exp.Any | exp.All) for n in node.iter_expressions()
    )
    return any(isinstance(child.unnest() if is_test else child, Nested) for child in inner)


def _over_outputs(value: exp.Expr, select: Select, context: Context) -> exp.Expr:
    """Return an expression in terms of outputs of the `Select`, adding those that it needs."""
    return value.transform(lambda node: lift(select, node, context).read() if _is_leaf(node) else node)


def _reading(relation: Relation, context: Context) -> tuple[Select, Callable[[Output], exp.Expr]]:
    select, _ = over(Result(relation, ()), context)
    (alias,) = select.sources()
    return select, lambda output: output.read(alias)


def _grouping_keys(items: Iterable[exp.Expr]) -> Iterator[exp.Expr]:
    for item in items:
        if isinstance(item, (*_SETS, exp.Tuple)):
            yield from _grouping_keys(item.expressions)
        else:
            yield item


def aggregated(
    select: Select, group: exp.Group | None, values: Sequence[exp.Expr], context: Context
) -> tuple[Select, list[exp.Expr]]:
    """Group a `Select`'s rows. Returns a `Select` over the groups, and `values` in its terms."""
    grouping = group.copy() if group else exp.Group()
    keys: dict[exp.Expr, Output] = {}
    for key in list(_grouping_keys(grouping.iter_expressions())):
        output = lift(select, key, context)
        keys[select.outputs[output.column]] = output
        key.replace(output.read())
    names = [output.column for output in keys.values()]
    groups = Aggregate(context.namer("groups"), context.table, list(names), select, names)
    groups.grouping = grouping if grouping.find(*_SETS) else None
    above, read = _reading(groups, context)

    def call(value: exp.Expr, label: str) -> exp.Expr:
        name = next((name for name, known in groups.calls.items() if known == value), None)
        if name is None:
            groups.calls[name := context.namer(label)] = value
            groups.columns.append(name)
        return read(Output("", name, value.type))

    def reads_ungrouped(value: exp.Expr) -> bool:
        """Only an aggregate can, such as one that the user has defined."""
        parts = list(value.walk(prune=lambda node: node in keys or is_aggregate(node)))
        is_window = isinstance(value.parent, exp.Window)
        return not is_window and any(isinstance(node, exp.Column) and node not in keys for node in parts)

    def of_group(node: exp.Expr) -> exp.Expr:
        if isinstance(node, exp.Grouping | exp.GroupingId):
            return call(node.transform(lambda part: keys[part].read() if part in keys else part), "grouping")
        if is_aggregate(node) or (_unknown_call(node) and reads_ungrouped(node)):
            return call(_over_outputs(node, select, context), core(node).key)
        if node in keys and node.find(exp.Column, Nested):
            return read(keys[node])
        if not isinstance(node, exp.Column):
            return node
        # A column that is not grouped by: the keys determine it, or else the database takes any row's.
        output = lift(select, node, context)
        if group and not groups.grouping and context.rules.among("postgres"):
            keys[node.copy()] = output
            groups.keys.append(output.column)
            groups.columns.append(output.column)
            return read(output)
        return call(exp.AnyValue(this=output.read()), node.name)

    return above, [value.transform(of_group) for value in values]


def windowed(select: Select, values: Sequence[exp.Expr], context: Context) -> tuple[Select, list[exp.Expr]]:
    """Compute the window functions in `values`. Returns a `Select` over the result, and `values` in its terms."""
    windows = Windows(context.namer("windows"), context.table, [], select, {})
    above, read = _reading(windows, context)

    def of_window(node: exp.Expr) -> exp.Expr:
        if isinstance(node, exp.Column):
            return read(lift(select, node, context))
        if not isinstance(node, exp.Window):
            return node
        call, order = node.copy(), node.args.get("order")
        call.set("this", _over_outputs(node.this, select, context))
        call.set(
            "partition_by", [lift(select, key, context).read() for key in node.args.get("partition_by") or ()]
        )
        call.set(
            "order", exp.Order(expressions=sort_keys(select, order.expressions, context)) if order else None
        )
        windows.calls[name := context.namer(core(node.this).key)] = call
        return read(Output("", name, node.type))

    rewritten = [value.transform(of_window) for value in values]
    windows.columns = [*select.columns, *windows.calls]
    return above, rewritten


def sort_keys(select: Select, keys: Sequence[exp.Expr], context: Context) -> list[exp.Expr]:
    """Return the keys of an ORDER BY in terms of outputs of the `Select`."""
    copies = [key.copy() for key in keys]
    for key in copies:
        key.set("this", lift(select, key.this, context).read())
    return copies


def deduplicated(result: Result, context: Context) -> Result:
    keys = list(dict.fromkeys(output.column for output in result.outputs))
    groups = Aggregate(context.namer("unique_rows"), context.table, list(keys), result.relation, keys)
    return result._replace(relation=groups)
