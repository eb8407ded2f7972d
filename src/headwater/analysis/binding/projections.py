"""Binds the items of a select list or of RETURNING."""

from dataclasses import replace

from sqlglot import exp

from headwater.analysis.binding.constructs.arguments import function_name
from headwater.analysis.binding.expressions import chosen_columns, described, expand_star
from headwater.analysis.binding.scopes import Scope
from headwater.analysis.binding.table_functions import generated_columns
from headwater.analysis.binding.values import Value, all_of, through
from headwater.model.lineage.reports import Flow

_GENERATORS = ("stack", "inline_outer", "json_tuple", "parse_url_tuple")
_ATTRIBUTE_PHRASES = (exp.FormatPhrase, exp.TeradataTitle, exp.TeradataConversion)


def project(item: exp.Expr, scope: Scope, position: int) -> list[Value]:
    """The columns that one item of a select list makes."""
    binder = scope.binder
    if isinstance(item, exp.Star) or (isinstance(item, exp.Column | exp.Dot) and item.is_star):
        return expand_star(item, scope)
    if isinstance(item, exp.Aliases):
        return generated_columns(item.this, [binder.name(name) for name in item.expressions], scope)
    if binder.rules.among("hive") and (
        isinstance(item, exp.Explode | exp.Inline) or function_name(item) in _GENERATORS
    ):
        return generated_columns(item, [], scope)
    if isinstance(item, exp.QueryTransform):
        return _script_output(item, scope)
    if isinstance(item, exp.Apply) and (item.this.is_star or isinstance(item.this, exp.Columns)):
        function = item.expression.name
        return [
            Value(c.name and f"{function}({c.name})", through(Flow.TRANSFORMATION, c.refs))
            for c in project(item.this, scope, position)
        ]
    many = item.find(exp.Columns) if binder.rules.among("duckdb", "clickhouse") else None
    if many and not many.args.get("unpack") and many.parent_select is item.parent_select:
        return _each_column(item, many, scope)
    if isinstance(item, exp.EQ) and isinstance(item.this, exp.Parameter) and binder.rules.among("tsql"):
        item = item.expression
    value = described(item, scope)
    if isinstance(item, exp.Alias):
        return [value.named(binder.name(item.args["alias"]))]
    return [value if value.name else value.named(_default_name(item, value, scope, position))]


def _script_output(item: exp.QueryTransform, scope: Scope) -> list[Value]:
    """The columns of Hive's `TRANSFORM (...) USING 'script'`, each of which may come from any input."""
    schema = item.args.get("schema")
    names = [scope.binder.name(name) for name in schema.expressions] if schema else ["key", "value"]
    given = (column for argument in item.expressions for column in project(argument, scope, 0))
    refs = all_of(given, Flow.TRANSFORMATION)
    return [Value(name, refs, function="TRANSFORM") for name in names]


def _each_column(item: exp.Expr, many: exp.Columns, scope: Scope) -> list[Value]:
    """Expand an item such as `min(COLUMNS(*))` into one output for each column."""
    columns = chosen_columns(many, scope)
    if item.unalias() is many:
        return columns
    aggregate = many.find_ancestor(exp.AggFunc, exp.Select)
    flow = Flow.AGGREGATION if isinstance(aggregate, exp.AggFunc) else Flow.TRANSFORMATION
    many.replace(null := exp.Null())
    rest = described(item, scope)
    null.replace(many)
    return [replace(rest, name=c.name, refs=rest.refs | through(flow, c.refs)) for c in columns]


def _kept_name(item: exp.Expr, scope: Scope) -> str | None:
    """The name that a column keeps through Teradata's attributes and Spark's casts, or that ends a path in JSON."""
    rules = scope.binder.rules
    while isinstance(item, _ATTRIBUTE_PHRASES) or (isinstance(item, exp.Cast) and rules.among("spark")):
        item = item.this
    if isinstance(item, exp.JSONExtract) and item.args.get("variant_extract") and rules.among("spark"):
        keys = [key.name for key in item.expression.expressions if isinstance(key, exp.JSONPathKey)]
        return rules.fold(keys[-1]) if keys else None
    return scope.binder.name(item) if isinstance(item, exp.Column) else None


def _default_name(item: exp.Expr, value: Value, scope: Scope, position: int) -> str:
    """The database's name for an output without an alias where that is known, else one by its position."""
    if kept := _kept_name(item, scope):
        return kept
    if not scope.binder.rules.among("postgres"):
        return f"_col_{position}"
    core = item
    while isinstance(core, exp.Cast | exp.Paren | exp.Bracket | exp.Collate):
        core = core.this
    if isinstance(core, exp.Column):
        return scope.binder.name(core)
    function = core.meta_get("function") or (None if isinstance(item, exp.Cast) else value.function)
    return function.lower() if function else "?column?"
