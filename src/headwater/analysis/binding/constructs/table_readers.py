"""Built-in table functions that give the rows of a table or query which their arguments name."""

import re
from collections.abc import Sequence
from dataclasses import replace

from sqlglot import exp

from headwater.analysis.binding.binder import Unreadable, relation_of
from headwater.analysis.binding.constructs.arguments import (
    RUN_TIME_NAME,
    Call,
    constant_text,
    given_table,
    is_safe_pattern,
    named_table,
    quoted_query,
    written_name,
)
from headwater.analysis.binding.constructs.table_groups import united, wildcard_tables
from headwater.analysis.binding.expressions import reads
from headwater.analysis.binding.names import Role
from headwater.analysis.binding.scopes import Scope, without
from headwater.analysis.binding.values import Refs, Relation, Value, all_of, through
from headwater.analysis.effects import Parts
from headwater.model.lineage.reports import Flow

_CHANGE_COLUMNS = {
    "table_changes": ("_change_type", "_commit_version", "_commit_timestamp"),
    "appends": ("_change_type", "_change_timestamp"),
    "changes": ("_change_type", "_change_timestamp"),
}


def listed_columns(node: exp.Expr | None, table: Relation, scope: Scope) -> list[Value]:
    """Return the columns of a table that an argument names, in one string or an array of them."""
    items = node.expressions if isinstance(node, exp.Array) else [node] if node else []
    firsts = (item.expressions[0] if isinstance(item, exp.Tuple | exp.Struct) else item for item in items)
    named = [(constant_text(item, scope.binder), scope.binder.where(item)) for item in firsts]
    if any(name is None for name, _ in named):
        return list(table.columns)
    inner = Scope(scope.binder).child(table.columns)
    return [inner.resolve((scope.binder.rules.fold(name or ""),), at) for name, at in named]


def _extended(table: Relation, added: Sequence[Value], rows: Refs = frozenset()) -> Relation:
    return Relation(
        (*without([column.name or "" for column in added], table.columns), *added), table.rows | rows
    )


def change_feed(call: Call, scope: Scope) -> Relation:
    """Databricks's `table_changes`, and BigQuery's APPENDS and CHANGES."""
    table = named_table(call.argument(0), scope)
    bounds = reads(call.arguments[1:], Flow.FILTER, scope)
    return _extended(table, [Value(name) for name in _CHANGE_COLUMNS[call.name]], bounds)


def whole_table(call: Call, scope: Scope) -> Relation:
    """DuckDB's `query_table`, and ClickHouse's `view`, `dictionary` and `loop`."""
    return replace(named_table(call.argument(0), scope), place=None)


def query_text(call: Call, scope: Scope) -> Relation:
    """Snowflake's TO_QUERY and DuckDB's `query`."""
    return quoted_query(call.argument(0, "sql"), scope)


def external_query(call: Call, scope: Scope) -> Relation:
    """BigQuery's EXTERNAL_QUERY, T-SQL's OPENQUERY and Databricks's `remote_query`."""
    server = written_name(call.argument(0), scope.binder)
    if "dbtable" in call.named:
        name = (*server, *written_name(call.named["dbtable"], scope.binder))
        return relation_of(scope.binder.table(name, Role.INPUT))
    return quoted_query(call.argument(1, "query"), scope, server)


def cluster_table(call: Call, scope: Scope) -> Relation:
    """ClickHouse's `cluster` and `remote`, which name a table as `db.t`, or in two arguments."""
    given = call.positional[1:]
    if not given:
        return Relation((Value("dummy"),))
    if table := given_table(given[0], scope):
        return table
    name = _database(given[0], scope)
    if len(name) < 2 and len(given) > 1:
        name += written_name(given[1], scope.binder)
    return relation_of(scope.binder.table(name, Role.INPUT))


def _database(node: exp.Expr, scope: Scope) -> Parts:
    current = isinstance(node, exp.Func) and "database" in node.sql().lower()
    return () if current or (node.is_string and not node.name) else written_name(node, scope.binder)


def merged_tables(call: Call, scope: Scope) -> Relation:
    """ClickHouse's `merge`, which reads each table of a database whose name fits a pattern."""
    binder = scope.binder
    pattern = constant_text(call.positional[-1], binder) if call.positional else None
    if pattern is None or not is_safe_pattern(pattern):
        raise Unreadable(RUN_TIME_NAME)
    database = _database(call.positional[0], scope) if len(call.positional) > 1 else ()
    within = rf"(.*\.)?{re.escape(database[-1])}\.[^.]*" if database else ".*"
    names = [n for n in binder.ask(binder.names.like, within) if re.search(pattern, n.rpartition(".")[2])]
    binder.fault(
        f"Which tables fit {pattern!r} is only known when the statement runs, so more may be read. Name them."
    )
    return united(names, binder) if names else Relation((Value(None),))


def dated_tables(call: Call, scope: Scope) -> Relation:
    """TABLE_DATE_RANGE of BigQuery's legacy SQL, which is a wildcard by another name."""
    given = call.argument(0)
    if not isinstance(given, exp.Column):
        raise Unreadable(RUN_TIME_NAME)
    scope.binder.name(given)
    *before, start = scope.binder.rules.fold_table([(part.name, True) for part in given.parts])
    name = (*before, f"{start}*")
    return wildcard_tables(name, scope.binder) or relation_of(scope.binder.table(name, Role.INPUT))


def semantic_view(call: Call, scope: Scope) -> Relation:
    """Snowflake's SEMANTIC_VIEW, whose metrics, dimensions and facts are the columns of that view."""
    node = call.node
    view = scope.binder.query(node.this, scope)
    inner = scope.child(view.columns)
    # A qualifier is one of the view's own logical tables.
    for column in node.find_all(exp.Column):
        column.set("table", None)
    columns: list[Value] = []
    for item in (item for key in ("dimensions", "facts", "metrics") for item in node.args.get(key) or ()):
        if item.is_star:
            columns += view.columns
        else:
            flow = Flow.IDENTITY if isinstance(item.unalias(), exp.Column) else Flow.TRANSFORMATION
            name = scope.binder.name(item.args.get("alias") or item)
            columns.append(Value(name, reads([item.unalias()], flow, inner)))
    return Relation(tuple(columns), view.rows | reads([node.args.get("where")], Flow.FILTER, inner))


def gap_fill(call: Call, scope: Scope) -> Relation:
    """BigQuery's GAP_FILL, which gives the time, the keys and the values that it is told of."""
    table = named_table(call.argument(0), scope)
    keys = listed_columns(call.argument(1, "ts_column"), table, scope)
    keys += listed_columns(call.argument(3, "partitioning_columns"), table, scope)
    listed = call.argument(4, "value_columns")
    values = (
        listed_columns(listed, table, scope)
        if listed
        else without([k.name or "" for k in keys], table.columns)
    )
    filled = [replace(value, refs=through(Flow.TRANSFORMATION, value.refs)) for value in values]
    return Relation((*keys, *filled), table.rows | all_of(keys, Flow.GROUP_BY))


def range_sessions(call: Call, scope: Scope) -> Relation:
    """BigQuery's RANGE_SESSIONIZE."""
    table = named_table(call.argument(0), scope)
    refs = all_of(listed_columns(call.argument(1), table, scope), Flow.AGGREGATION)
    refs |= all_of(listed_columns(call.argument(2), table, scope), Flow.WINDOW)
    return _extended(table, [Value("session_range", refs)])


def excluded_columns(call: Call, scope: Scope) -> Relation:
    """Trino's `exclude_columns`."""
    table = named_table(call.argument(0, "input"), scope)
    listed = call.argument(1, "columns") or exp.Null()
    inner = scope.child(table.columns)
    gone = [inner.resolve((scope.binder.name(name),), None).name or "" for name in listed.expressions]
    return Relation(tuple(without(gone, table.columns)), table.rows)
