"""The columns of UNNEST, EXPLODE, FLATTEN and other functions that give rows."""

import math
import re
from collections.abc import Sequence

from sqlglot import exp

from headwater.analysis.binding.constructs.arguments import Call, function_name
from headwater.analysis.binding.constructs.built_ins import built_in_table
from headwater.analysis.binding.expressions import reads, value_of
from headwater.analysis.binding.scopes import Scope
from headwater.analysis.binding.values import Relation, Value, all_of, through
from headwater.analysis.procedural.collection_tables import collection_table
from headwater.analysis.routines.function_calls import function_rows
from headwater.model.lineage.reports import Flow

_FIXED_COLUMNS = {
    "flatten": ("seq", "key", "path", "index", "value", "this"),
    "split_to_table": ("seq", "index", "value"),
    "strtok_split_to_table": ("seq", "index", "value"),
    "string_split": ("value", "ordinal"),
    **dict.fromkeys(("variant_explode", "variant_explode_outer"), ("pos", "key", "value")),
    **dict.fromkeys(("numbers", "numbers_mt"), ("number",)),
    "openjson": ("key", "value", "type"),
    **dict.fromkeys(("json_each_text", "jsonb_each", "jsonb_each_text"), ("key", "value")),
    **{f"{kind}_array_elements{text}": ("value",) for kind in ("json", "jsonb") for text in ("", "_text")},
}
_ONE_COLUMN = {
    *("generate_series", "generate_subscripts", "range", "regexp_split_to_table", "regexp_matches"),
    *("string_to_table", "json_object_keys", "jsonb_object_keys", "jsonb_path_query", "unnest"),
}
# Functions that make their rows from their arguments alone.
_SELF_CONTAINED = re.compile(
    r"jsonb?_(each|array_elements|to_record|populate_record|path_query|table|tree|tuple|query)\w*|xml(sequence|table)|openxml"
    r"|generate_?(series|random|date_array|timestamp_array|array)|(pos|variant_|acl)?explode(_outer)?|inline(_outer)?"
    r"|regexp_split_to_array|zeros(_mt)?|parse_url_tuple|stack|values|pg_(?!read|logical)\w+|ts_debug|ts_parse"
)
_SYSTEM_SCHEMAS = ((), ("pg_catalog",))
_DECLARED = (exp.JSONColumnDef, exp.OpenJSONColumnDef, exp.ColumnDef)


def function_table(node: exp.Expr, alias: str, names: Sequence[str], scope: Scope) -> Relation:
    """Return the relation that a table function gives.

    `names` are the columns that the alias lists. The arguments also decide how many rows there are.
    """
    if stored := function_rows(node, alias, names, scope, value_of):
        return stored
    if function_name(node) == "table" and scope.binder.rules.among("presto", "athena") and node.expressions:
        node = node.expressions[0]
    if relation := collection_table(node, scope) or built_in_table(node, scope):
        return relation
    if isinstance(node, exp.Generator):
        return Relation((), reads(node.iter_expressions(), Flow.FILTER, scope))
    if isinstance(node, exp.Unnest):
        columns = _unnest(node, alias, names, scope)
    else:
        columns = generated_columns(node, names, scope, alias)
    return Relation(tuple(columns), all_of(columns, Flow.JOIN))


def _is_self_contained(call: Call) -> bool:
    """Whether a function is one of the database's own that read nothing but their arguments."""
    listed = call.name in _FIXED_COLUMNS or call.name in _ONE_COLUMN or _SELF_CONTAINED.fullmatch(call.name)
    # The nodes of a T-SQL value of type xml.
    return (call.name == "nodes" and isinstance(call.node, exp.Anonymous)) or (
        call.qualifier in _SYSTEM_SCHEMAS and bool(listed or not isinstance(call.node, exp.Anonymous))
    )


def _element(array: exp.Expr, name: str, scope: Scope) -> Value:
    value = value_of(array, scope)
    return Value(name, through(Flow.TRANSFORMATION, value.refs), fields=scope.members(value))


def _unnest(node: exp.Unnest, alias: str, names: Sequence[str], scope: Scope) -> list[Value]:
    rules = scope.binder.rules
    columns = [_element(array, alias or "unnest", scope) for array in node.expressions]
    refs = all_of(columns, Flow.TRANSFORMATION)
    offset = node.args.get("offset")
    if rules.among("bigquery") and not names:
        unnamed = Value("f0_" if _holds_scalars(node.expressions[0]) else None, refs)
        columns = list(columns[0].fields or [unnamed])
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


def _holds_scalars(array: exp.Expr) -> bool:
    if isinstance(array, exp.Array):
        return all(isinstance(item, exp.Literal) for item in array.expressions)
    return function_name(array).startswith(("generate", "split", "regexp_extract_all"))


def generated_columns(node: exp.Expr, names: Sequence[str], scope: Scope, alias: str = "") -> list[Value]:
    """Return the columns of a function that gives rows. `names` are those that its alias lists."""
    binder = scope.binder
    name = function_name(node)
    if name == "inline_outer" and node.expressions:
        node = exp.Inline(this=node.expressions[0])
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
    if name == "stack" and (given := Call.of(node).positional) and (names or given[0].is_int):
        cells = given[1:]
        names = names or [f"col{i}" for i in range(math.ceil(len(cells) / max(1, int(given[0].name))))]
        return [Value(n, reads(cells[i :: len(names)], Flow.IDENTITY, scope)) for i, n in enumerate(names)]
    refs = reads([node], Flow.TRANSFORMATION, scope)
    fixed = _FIXED_COLUMNS.get(name, ())
    if not _is_self_contained(Call.of(node)):
        binder.fault(f"Columns cannot be traced into the table function {name}. Add its edges by hand.")
    if name == "range" and binder.rules.among("spark"):
        fixed = ("id",)
    if name in ("json_tuple", "parse_url_tuple"):
        fixed = tuple(f"c{i}" for i in range(len(Call.of(node).positional) - 1))
    if name == "json_each" and not binder.rules.among("sqlite"):
        fixed = ("key", "value")
    declared = [binder.name(column.this) for column in node.find_all(*_DECLARED, bfs=False) if column.this]
    known = names or declared or [binder.rules.fold(column) for column in fixed]
    if not known and name in _ONE_COLUMN:
        known = [name if binder.rules.among("duckdb") else alias or name]
    return [Value(column, refs) for column in known] or [Value(None, refs)]
