"""Expressions that name a table, a model or a column in an unusual way: by a string, or without FROM."""

import re

from sqlglot import exp

from headwater.analysis.binding.constructs.arguments import Call, constant_text, given_table, named_table
from headwater.analysis.binding.scopes import Scope
from headwater.analysis.binding.values import Refs, Value, all_of, matching
from headwater.analysis.tokens import Cursor
from headwater.model.lineage.reports import Flow

Lookup = tuple[Refs, list[tuple[exp.Expr, Flow]]]
"""What an expression reads of another table, and the operands that are left, each with its flow."""

_GETS_ATTRIBUTE = re.compile(r"(?i)(dict|join)Get(?!Hierarchy|Children|Descendants|Keys)\w*")
_ASKS_DICTIONARY = re.compile(r"(?i)dict(Get|Has|IsIn)\w*")


def lookup(node: exp.Expr, scope: Scope) -> Lookup | None:
    """Return what a node reads of a table that it names, or None if it names none."""
    if isinstance(node, exp.TableArgument):
        return _whole(node, scope), []
    if isinstance(node, exp.ModelAttribute):
        return model_method(node, scope)
    if scope.binder.rules.among("clickhouse", "sqlite"):
        return dictionary_value(node, scope) or member_of_table(node, scope)
    return None


def _whole(node: exp.Expr, scope: Scope, flow: Flow = Flow.TRANSFORMATION) -> Refs:
    table = given_table(node, scope) or named_table(node, scope)
    scope.note_star(table.columns)
    return all_of(table.columns, flow) | table.rows


def model_method(node: exp.Expr, scope: Scope) -> Lookup:
    """Snowflake's `model!method(...)`."""
    model = named_table(node.this, scope)
    trained = all_of((column for column in model.columns if column.name), Flow.AGGREGATION)
    return model.rows | trained, [(given, Flow.TRANSFORMATION) for given in Call.of(node).arguments]


def dictionary_value(node: exp.Expr, scope: Scope) -> Lookup | None:
    """ClickHouse's `dictGet`, `joinGet` and their kin. The key chooses a row, and the attribute gives the value."""
    if not isinstance(node, exp.Anonymous) or len(given := node.expressions) < 2:
        return None
    if not _GETS_ATTRIBUTE.fullmatch(node.name):
        if not _ASKS_DICTIONARY.fullmatch(node.name):
            return None
        return _whole(given[0], scope, Flow.CONDITIONAL), [(key, Flow.TRANSFORMATION) for key in given[1:]]
    binder = scope.binder
    table = named_table(given[0], scope)
    inner = scope.child(table.columns)
    inner.parent = None
    attributes: list[Value] = []
    for item in given[1].expressions or [given[1]]:
        name = constant_text(item, binder)
        attributes += [inner.resolve((name,), binder.where(item))] if name else table.columns
    operands = [(key, Flow.CONDITIONAL) for key in given[1:]]
    if node.name.lower().endswith("ordefault"):
        operands[-1] = (given[-1], Flow.TRANSFORMATION)
    return all_of(attributes, Flow.TRANSFORMATION) | table.rows, operands


def member_of_table(node: exp.Expr, scope: Scope) -> Lookup | None:
    """`x IN table`, in ClickHouse and SQLite."""
    field = node.args.get("field") if isinstance(node, exp.In) else None
    if not isinstance(field, exp.Column) or field.name.casefold() in scope.macros:
        return None
    if matching(field.name, [*scope.columns, *scope.outputs]) or scope.table((field.table,)):
        return None
    return _whole(field, scope, Flow.CONDITIONAL), [(node.this, Flow.TRANSFORMATION)]


def is_identifier_call(node: exp.Expr, scope: Scope) -> bool:
    return isinstance(node, exp.DynamicIdentifier) or (
        isinstance(node, exp.Anonymous)
        and node.name.upper() == "IDENTIFIER"
        and scope.binder.rules.among("spark")
    )


def identified_column(node: exp.Expr, scope: Scope) -> Value:
    """`IDENTIFIER('name')` where a column stands. If the name is not written out, it could be any of them."""
    binder = scope.binder
    text = next(node.iter_expressions(), node)
    if name := Cursor.over(constant_text(text, binder) or "", binder.rules).name():
        return scope.resolve(name, binder.where(text))
    binder.fault("This column's name is only known when the statement runs. Write it out.")
    return Value("", all_of(scope.columns, Flow.UNSPECIFIED))
