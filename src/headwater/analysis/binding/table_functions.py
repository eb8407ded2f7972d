"""The columns of UNNEST, EXPLODE, FLATTEN and other functions that give rows."""

import re
from collections.abc import Sequence

from sqlglot import exp

from headwater.analysis.binding.binder import relation_of
from headwater.analysis.binding.expressions import reads, value_of
from headwater.analysis.binding.locations import location
from headwater.analysis.binding.names import Bound
from headwater.analysis.binding.scopes import Scope
from headwater.analysis.binding.values import Relation, Value, all_of, through
from headwater.model.lineage.reports import Flow

_FIXED_COLUMNS = {
    "flatten": ("seq", "key", "path", "index", "value", "this"),
    "split_to_table": ("seq", "index", "value"),
    "strtok_split_to_table": ("seq", "index", "value"),
    "string_split": ("value", "ordinal"),
    "openjson": ("key", "value", "type"),
    **dict.fromkeys(("json_each_text", "jsonb_each", "jsonb_each_text"), ("key", "value")),
    **{f"{kind}_array_elements{text}": ("value",) for kind in ("json", "jsonb") for text in ("", "_text")},
}
_ONE_COLUMN = {
    *("generate_series", "generate_subscripts", "range", "regexp_split_to_table", "regexp_matches"),
    *("string_to_table", "json_object_keys", "jsonb_object_keys", "jsonb_path_query", "unnest"),
}
_FILE_READERS = ("read_", "parquet_scan", "delta_scan", "iceberg_scan", "cloud_files")
# Functions that make their rows from their arguments alone.
_BUILT_IN = re.compile("json|xml|generat|split|explode|regexp|numbers|url_tuple")
_DECLARED = (exp.JSONColumnDef, exp.OpenJSONColumnDef, exp.ColumnDef)


def function_name(node: exp.Expr) -> str:
    node = node.expression if isinstance(node, exp.Dot) else node
    return str(
        node.meta_get("function") or (node.name if isinstance(node, exp.Anonymous) else node.key)
    ).lower()


def function_table(node: exp.Expr, alias: str, names: Sequence[str], scope: Scope) -> Relation:
    """Return the relation that a table function gives.

    `names` are the columns that the alias lists. The arguments also decide how many rows there are.
    """
    name = function_name(node)
    if name.startswith(_FILE_READERS) or (
        scope.binder.rules.among("clickhouse") and name in ("s3", "url", "file")
    ):
        first = next((n for n in node.iter_expressions() if isinstance(n, exp.Literal | exp.Array)), None)
        paths = [path.name for path in first.find_all(exp.Literal)] if first else []
        if files := [relation_of(Bound(location(path))) for path in paths]:
            gap = Value(None, frozenset(ref for file in files for ref in file.columns[0].refs))
            return Relation((gap,), frozenset(ref for file in files for ref in file.rows))
    if isinstance(node, exp.Unnest):
        columns = _unnest(node, alias, names, scope)
    else:
        columns = generated_columns(node, names, scope, alias)
    return Relation(tuple(columns), all_of(columns, Flow.JOIN))


def _element(array: exp.Expr, name: str, scope: Scope) -> Value:
    value = value_of(array, scope)
    return Value(name, through(Flow.TRANSFORMATION, value.refs), fields=scope.members(value))


def _unnest(node: exp.Unnest, alias: str, names: Sequence[str], scope: Scope) -> list[Value]:
    rules = scope.binder.rules
    columns = [_element(array, alias or "unnest", scope) for array in node.expressions]
    refs = all_of(columns, Flow.TRANSFORMATION)
    offset = node.args.get("offset")
    if rules.among("bigquery") and not names:
        columns = list(columns[0].fields or [Value(None, refs)])
    elif len(names) > len(columns) == 1:
        # A map gives keys and values, and an array of rows their fields.
        fields = columns[0].fields or ()
        columns = list(fields) if len(fields) == len(names) else [Value(name, refs) for name in names]
    elif not names and len(columns) == 1 and rules.among("presto", "athena", "postgres"):
        columns = list(columns[0].fields or columns)
    if offset:
        counter = scope.binder.name(offset) if isinstance(offset, exp.Expr) else "ordinality"
        columns.append(Value(counter, refs))
    return columns


def generated_columns(node: exp.Expr, names: Sequence[str], scope: Scope, alias: str = "") -> list[Value]:
    """Return the columns of a function that gives rows. `names` are those that its alias lists."""
    binder = scope.binder
    name = function_name(node)
    if isinstance(node, exp.Explode | exp.Inline) and name != "flatten":
        element = _element(node.this, "col", scope)
        columns = [element]
        if isinstance(node, exp.Inline):
            columns = list(element.fields or [Value(None, element.refs)])
        elif (value_of(node.this, scope).data_type or "").lower().startswith("map"):
            columns = [Value("key", element.refs), Value("value", element.refs)]
        if isinstance(node, exp.Posexplode):
            columns.insert(0, Value("pos", element.refs))
        if not names or len(names) == len(columns):
            return [c.named(n) for c, n in zip(columns, names, strict=True)] if names else columns
    if name == "stack" and names:
        cells = node.expressions[1:] if isinstance(node, exp.Anonymous) else node.expressions
        return [Value(n, reads(cells[i :: len(names)], Flow.IDENTITY, scope)) for i, n in enumerate(names)]
    refs = reads([node], Flow.TRANSFORMATION, scope)
    fixed = _FIXED_COLUMNS.get(name, ())
    called = node.expression if isinstance(node, exp.Dot) else node
    if isinstance(called, exp.Anonymous) and not (fixed or name in _ONE_COLUMN or _BUILT_IN.search(name)):
        binder.fault(f"Columns cannot be traced into the table function {name}. Add its edges by hand.")
    if name == "json_each" and not binder.rules.among("sqlite"):
        fixed = ("key", "value")
    declared = [binder.name(column.this) for column in node.find_all(*_DECLARED, bfs=False) if column.this]
    known = names or declared or [binder.rules.fold(column) for column in fixed]
    if not known and name in _ONE_COLUMN:
        known = [name if binder.rules.among("duckdb") else alias or name]
    return [Value(column, refs) for column in known] or [Value(None, refs)]
