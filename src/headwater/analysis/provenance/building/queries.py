"""Building a query: its CTEs, set operations and recursion."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial

from sqlglot import exp

from headwater.analysis.provenance.building.context import Context, refuse_others
from headwater.analysis.provenance.building.expressions import ExpressionBinder, over
from headwater.analysis.provenance.building.layers import deduplicated, lift, sort_keys
from headwater.analysis.provenance.building.scopes import Output, Result, Scope
from headwater.analysis.provenance.building.selects import (
    UNKNOWN_STAR,
    bound_order,
    build_select,
    is_sliced,
    sliced,
)
from headwater.analysis.provenance.relations import (
    Arm,
    Comparison,
    Recursion,
    Select,
    UnionAll,
    Working,
    reachable,
)
from headwater.model.provenance.graphs import UntraceableError


def build_query(written: exp.Expr, context: Context) -> Result:
    context = with_ctes(written, context)
    if isinstance(written, exp.Select):
        return _without_copying(build_select(written, context))
    if isinstance(written, exp.Values):
        return build_select(exp.select("*").from_(written), context)
    if isinstance(written, exp.Subquery):
        refuse_others(written, "this alias with_ order limit offset")
        result = build_query(written.this, context)
    elif isinstance(written, exp.SetOperation):
        refuse_others(written, "this expression distinct by_name with_ order limit offset")
        result = _set_operation(written, context)
    else:
        raise UntraceableError("is no query")
    if not is_sliced(written):
        return result
    select, columns = over(result, context)
    binder = ExpressionBinder(context, Scope(context.rules, context.outer, columns))
    outputs = [lift(select, value, context, label) for label, value in columns]
    order = sort_keys(select, bound_order(written, binder, columns), context)
    return sliced(Result(select, outputs, result.is_partial), written, order, context)


def with_ctes(written: exp.Expr, context: Context) -> Context:
    if not (clause := written.args.get("with_")):
        return context
    refuse_others(clause, "expressions recursive")
    may_recurse = clause.recursive or context.rules.among("tsql", "oracle", "snowflake", "sqlite")
    for cte in clause.expressions:
        build = _recursive if may_recurse and _reads_itself(cte) else _plain_cte
        built = cache(partial(build, cte, context))
        context = replace(context, ctes={**context.ctes, cte.alias.casefold(): built})
    return context


def union_all(left: Result, right: Result, context: Context) -> Result:
    """Add up two results by their columns' names. Each has null in those that it lacks."""
    labels = {output.label.casefold(): output.label for output in (*left.outputs, *right.outputs)}
    left, right = (_padded(side, list(labels.values()), context) for side in (left, right))
    return _added_up(left, right, context)


def _without_copying(result: Result) -> Result:
    """Pass over a SELECT that only renames or picks the columns of one source."""
    select = result.relation
    if not isinstance(select, Select) or any(
        select.clauses.args.get(part) for part in ("joins", "where", "laterals")
    ):
        return result
    sources = list(select.sources().values())
    if (
        len(sources) != 1
        or sources[0].expressions
        or select.generated
        or isinstance(sources[0].relation, Working)
    ):
        return result
    if not all(isinstance(value, exp.Column) for value in select.outputs.values()):
        return result
    outputs = [output._replace(column=select.outputs[output.column].name) for output in result.outputs]
    return Result(sources[0].relation, outputs, result.is_partial)


def _reads_itself(cte: exp.CTE) -> bool:
    names = (table.name.casefold() for table in cte.this.find_all(exp.Table) if not table.db)
    return isinstance(cte.this.unnest(), exp.Union) and cte.alias.casefold() in names


def _plain_cte(cte: exp.CTE, context: Context) -> Result:
    result = build_query(cte.this, context).relabelled(cte.alias_column_names)
    name_after(result, cte.alias, context)
    return result


def name_after(result: Result, name: str, context: Context) -> None:
    """Give a relation the name that the user knows it by, to make the SQL for a warehouse easier to read."""
    if result.relation.name.startswith("part_"):
        result.relation.name = context.namer(name)


def _recursive(cte: exp.CTE, context: Context) -> Result:
    union = cte.this.unnest()
    if union.args.get("distinct"):
        raise UntraceableError("has a recursive UNION, which forgets by which path a row was reached")
    refuse_others(union, "this expression distinct")
    refuse_others(cte, "this alias materialized")
    # It is computed once, so it cannot read the rows of a query around it.
    context = replace(context, outer=None)
    start = build_query(union.this, context).relabelled(cte.alias_column_names)
    outputs = _new_outputs(start, context)
    names = [output.column for output in outputs]
    working = Working(context.namer(cte.alias), context.table, names, context.namer("depth"))
    inside = {**context.ctes, cte.alias.casefold(): lambda: Result(working, outputs)}
    step = build_query(union.expression, replace(context, ctes=inside))
    readers = [found for found in reachable(step.relation) for child in found.children() if child is working]
    is_direct = isinstance(step.relation, Select) and any(
        nested.relation is working for nested in step.relation.sources().values()
    )
    if readers != [step.relation] or not is_direct:
        raise UntraceableError("has a recursive CTE whose second part is more than a join with itself")
    arms = _arms(outputs, start, step)
    return Result(Recursion(context.namer("paths"), context.table, list(names), arms, working), outputs)


def _set_operation(written: exp.SetOperation, context: Context) -> Result:
    left, right = build_query(written.this, context), build_query(written.expression, context)
    distinct = bool(written.args.get("distinct"))
    if (left.is_partial or right.is_partial) and not (written.args.get("by_name") and not distinct):
        raise UntraceableError(UNKNOWN_STAR)
    if isinstance(written, exp.Union):
        result = (union_all if written.args.get("by_name") else _added_up)(left, right, context)
        return deduplicated(result, context) if distinct else result
    if isinstance(written, exp.Except) and not distinct:
        raise UntraceableError("has EXCEPT ALL, which does not say which of several equal rows it keeps")
    refuse_others(written, "this expression distinct with_ order limit offset")
    if (
        _binds_looser(written.this)
        and isinstance(written, exp.Intersect)
        and not context.rules.among("sqlite", "oracle")
    ):
        raise UntraceableError("has INTERSECT after UNION or EXCEPT. Put the INTERSECT in brackets")
    outputs = _new_outputs(left, context)
    names, arms = [output.column for output in outputs], _arms(outputs, left, right)
    return Result(
        Comparison(context.namer("compared"), context.table, names, arms, type(written), distinct), outputs
    )


def _binds_looser(arm: exp.Expr) -> bool:
    return isinstance(arm, exp.Union | exp.Except)


def _added_up(left: Result, right: Result, context: Context) -> Result:
    outputs = _new_outputs(left, context)
    names, arms = [output.column for output in outputs], _arms(outputs, left, right)
    is_partial = left.is_partial or right.is_partial
    return Result(UnionAll(context.namer("all_rows"), context.table, names, arms), outputs, is_partial)


def _new_outputs(like: Result, context: Context) -> list[Output]:
    return [output._replace(column=context.namer(output.label or "value")) for output in like.outputs]


def _arms(outputs: Sequence[Output], left: Result, right: Result) -> tuple[Arm, Arm]:
    if len(left.outputs) != len(right.outputs):
        raise UntraceableError("has a set operation whose sides differ in their number of columns")

    def arm(side: Result) -> Arm:
        pairs = zip(outputs, side.outputs, strict=True)
        return Arm(side.relation, {whole.column: own.column for whole, own in pairs})

    return arm(left), arm(right)


def _padded(result: Result, labels: Sequence[str], context: Context) -> Result:
    select, columns = over(result, context)
    values = {label.casefold(): value for label, value in columns}
    outputs = [lift(select, values.get(label.casefold(), exp.null()), context, label) for label in labels]
    return Result(select, outputs, result.is_partial)
