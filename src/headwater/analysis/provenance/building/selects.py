"""Building one SELECT."""

from collections.abc import Sequence

from sqlglot import exp
from sqlglot.transforms import eliminate_semi_and_anti_joins

from headwater.analysis.provenance.building.context import Context, refuse_others
from headwater.analysis.provenance.building.expressions import ExpressionBinder
from headwater.analysis.provenance.building.layers import (
    aggregated,
    deduplicated,
    is_aggregate,
    lift,
    sort_keys,
    windowed,
)
from headwater.analysis.provenance.building.scopes import Named, Result, Scope
from headwater.analysis.provenance.building.sources import SourceBinder
from headwater.analysis.provenance.relations import Select, Slice
from headwater.model.provenance.graphs import UntraceableError

_UNDERSTOOD = """with_ expressions hint distinct into from_ laterals joins where group having qualify windows
    distribute sort cluster order limit offset locks options"""
UNKNOWN_STAR = "compares whole rows of a table whose columns are not all known. Import the table's definition"


def build_select(written: exp.Select, context: Context) -> Result:
    refuse_others(written, _UNDERSTOOD)
    if not any(join.side in ("RIGHT", "FULL") for join in written.args.get("joins") or ()):
        eliminate_semi_and_anti_joins(written)
    windows = {window.name.casefold(): window for window in written.args.get("windows") or ()}
    binder = ExpressionBinder(context, Scope(context.rules, context.outer), windows)
    sources = SourceBinder(binder)
    select = Select(context.namer("part"), context.table, [], sources.clauses(written), {}, sources.generated)
    outputs, is_partial = _select_list(written, binder)
    if where := written.args.get("where"):
        select.clauses.set("where", binder.bind(where, outputs if context.rules.reuses_aliases else ()))

    def condition(clause: str) -> exp.Expr:
        found = written.args.get(clause)
        return binder.bind(found.this, outputs, not context.rules.among("postgres")) if found else exp.true()

    distinct = written.args.get("distinct")
    distinct_on = distinct.args["on"].expressions if distinct and distinct.args.get("on") else []
    order = bound_order(written, binder, outputs) if distinct_on or is_sliced(written) else []
    firsts = [_output_or_value(key, binder, outputs) for key in distinct_on]
    having, qualify = condition("having"), condition("qualify")
    values = [*(output.value for output in outputs), *firsts, *order, qualify]

    group = _group(written, binder, outputs)
    if group or any(is_aggregate(node) for value in (*values, having) for node in value.walk()):
        select, (*values, having) = aggregated(select, group, [*values, having], context)
    _filter(select, having)
    if any(value.find(exp.Window) for value in values):
        select, values = windowed(select, values, context)
    _filter(select, values.pop())

    labels = [output.label for output in outputs]
    selected = [lift(select, value, context, label) for label, value in zip(labels, values, strict=False)]
    result, rest = Result(select, selected, is_partial), values[len(labels) :]
    firsts = [lift(select, value, context).read() for value in rest[: len(firsts)]]
    order = sort_keys(select, rest[len(firsts) :], context)
    if firsts:
        kept = Slice(context.namer("first_rows"), context.table, list(select.columns), select, order)
        kept.distinct_on = firsts
        result = result._replace(relation=kept)
    elif distinct:
        if is_partial:
            raise UntraceableError(UNKNOWN_STAR)
        result = deduplicated(result, context)
    return sliced(result, written, order, context)


def is_sliced(query: exp.Expr) -> bool:
    return bool(query.args.get("limit") or query.args.get("offset"))


def sliced(result: Result, written: exp.Expr, order: list[exp.Expr], context: Context) -> Result:
    """Apply a query's LIMIT and OFFSET. `order` is in terms of the result's columns."""
    if not is_sliced(written):
        return result
    below, limit, offset = result.relation, written.args.get("limit"), written.args.get("offset")
    if any(
        part and part.find(exp.Query, exp.Column, exp.Placeholder, exp.Parameter) for part in (limit, offset)
    ):
        raise UntraceableError("has a LIMIT or an OFFSET that is no constant")
    if any(key.this.name not in below.columns for key in order):
        raise UntraceableError("sorts distinct rows by something that it does not select")
    order = [key.copy() for key in order]
    kept = Slice(context.namer("first_rows"), context.table, list(below.columns), below, order, limit, offset)
    return result._replace(relation=kept)


def bound_order(written: exp.Expr, binder: ExpressionBinder, outputs: Sequence[Named]) -> list[exp.Expr]:
    keys: list[exp.Expr] = []
    for key in written.args["order"].expressions if written.args.get("order") else ():
        is_all = isinstance(key.this, exp.Var) and key.name.upper() == "ALL"
        values = (
            [named.value for named in outputs] if is_all else [_output_or_value(key.this, binder, outputs)]
        )
        keys += (exp.Ordered(**key.copy().args | {"this": value.copy()}) for value in values)
    return keys


def _filter(select: Select, condition: exp.Expr) -> None:
    if condition != exp.true():
        select.clauses.where(condition, copy=False)


def _output_or_value(
    key: exp.Expr, binder: ExpressionBinder, outputs: Sequence[Named], aliases_first: bool = True
) -> exp.Expr:
    """Bind a key of ORDER BY or GROUP BY, which may be an output's number or name."""
    if isinstance(key, exp.Literal) and key.is_int:
        if not 1 <= int(key.name) <= len(outputs):
            raise UntraceableError(f"names output number {key.name}, which it does not have")
        return outputs[int(key.name) - 1].value.copy()
    return binder.bind(key.copy(), outputs, aliases_first and isinstance(key, exp.Column))


def _group(written: exp.Select, binder: ExpressionBinder, outputs: Sequence[Named]) -> exp.Group | None:
    if not (group := written.args.get("group")):
        return None
    refuse_others(group, "expressions grouping_sets cube rollup all")
    if group.args.get("all") and not group.expressions:
        plain = (
            output.value.copy()
            for output in outputs
            if output.value.find(exp.Column)
            and not any(is_aggregate(node) or isinstance(node, exp.Window) for node in output.value.walk())
        )
        return exp.Group(expressions=list(plain))
    aliases_first = binder.context.rules.among("bigquery", "clickhouse")

    def bound(item: exp.Expr) -> exp.Expr:
        if isinstance(item, exp.Rollup | exp.Cube | exp.GroupingSets | exp.Tuple):
            return type(item)(expressions=[bound(part) for part in item.expressions])
        return _output_or_value(item, binder, outputs, aliases_first)

    keys = [bound(item) for item in group.iter_expressions()]
    if len(keys) > 1 and isinstance(keys[-1], exp.Rollup | exp.Cube) and not keys[-1].expressions:
        # WITH ROLLUP, or WITH CUBE.
        keys = [type(keys[-1])(expressions=keys[:-1])]
    return exp.Group(expressions=keys)


def _select_list(written: exp.Select, binder: ExpressionBinder) -> tuple[list[Named], bool]:
    """Return the outputs, and whether a `*` may stand for more."""
    outputs: list[Named] = []
    scope, is_partial = binder.scope, False
    for item in written.expressions:
        star = item.this if isinstance(item, exp.Column) else item
        if not isinstance(star, exp.Star):
            earlier = outputs if binder.context.rules.reuses_aliases else ()
            label = "" if isinstance(item, exp.Literal) else item.output_name
            outputs.append(Named(label, binder.bind(item.unalias().copy(), earlier)))
            continue
        table = item.text("table").casefold() if star is not item else None
        if table is not None and table not in scope.tables:
            raise UntraceableError(f"selects {table}.*, which is no table of its own")
        is_partial |= table in scope.partial if table else bool(scope.partial)
        outputs += _starred(star, scope.tables[table] if table else scope.bare, binder)
    return outputs, is_partial


def _starred(star: exp.Star, columns: Sequence[Named], binder: ExpressionBinder) -> list[Named]:
    refuse_others(star, "except_ replace rename")
    left_out = {column.name.casefold() for column in star.args.get("except_") or ()}
    values = {item.alias.casefold(): binder.bind(item.this.copy()) for item in star.args.get("replace") or ()}
    labels = {item.this.name.casefold(): item.alias for item in star.args.get("rename") or ()}
    return [
        Named(labels.get(folded, label), values.get(folded, value).copy())
        for label, value in columns
        if (folded := label.casefold()) not in left_out
    ]
