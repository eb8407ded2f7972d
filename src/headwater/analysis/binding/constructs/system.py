"""Table functions that tell about the database itself, or give the result of an earlier statement."""

import re

from sqlglot import exp

from headwater.analysis.binding.binder import BOUND, relation_of
from headwater.analysis.binding.constructs.arguments import Call, constant_text, query_in_text
from headwater.analysis.binding.expressions import reads
from headwater.analysis.binding.names import Role
from headwater.analysis.binding.scopes import Scope
from headwater.analysis.binding.values import Ref, Relation, Value
from headwater.model.lineage.reports import Flow

_QUERY = re.compile(r"(?i)[\s(]*(SELECT|WITH)\b")
# Statements whose result describes objects or counts rows, and holds no value of a table.
_DESCRIBES = re.compile(
    r"(?i)(SHOW|DESC|DESCRIBE|LIST|LS|EXPLAIN|COPY|PUT|GET|INSERT|UPDATE|DELETE|MERGE|CREATE|ALTER)\b"
)


def system_table(call: Call, scope: Scope) -> Relation:
    """A function such as `information_schema.task_history()`, which is a dataset as that schema's views are.

    The tables that it is asked about are only looked up.
    """
    binder = scope.binder
    rows: set[Ref] = set()
    for argument in call.arguments:
        if isinstance(argument, exp.TableArgument) or (
            call.name == "validate" and isinstance(argument, exp.Column)
        ):
            table = argument.this if isinstance(argument, exp.TableArgument) else argument
            table.meta[BOUND] = True
            binder.table(tuple(map(binder.name, table.parts)), Role.INPUT)
        elif constant_text(argument, binder) is None:
            rows |= reads([argument], Flow.FILTER, scope)
    name = tuple(map(binder.rules.fold, (*(call.qualifier or ("system",)), call.name)))
    found = relation_of(binder.table(name, Role.INPUT))
    return Relation(found.columns, found.rows | rows)


def result_scan(call: Call, scope: Scope) -> Relation:
    """Snowflake's RESULT_SCAN."""
    given = call.argument(0) or exp.Null()
    if not call.positional or (isinstance(given, exp.Anonymous) and given.name.upper() == "LAST_QUERY_ID"):
        given = next(iter(given.expressions), exp.Literal.number(-1))
    return earlier_result(-int(given.to_py()) if given.is_int else 0, scope)


def earlier_result(back: int, scope: Scope) -> Relation:
    """Return the result of the statement that ran `back` statements before this one."""
    binder = scope.binder
    earlier = binder.earlier
    text, shift = earlier[-back] if 0 < back <= len(earlier) else ("", 0)
    if _DESCRIBES.match(text):
        return Relation((Value(None),))
    if not _QUERY.match(text):
        binder.fault(
            "What this result holds is only known when the script runs. Select from its tables instead."
        )
        return Relation((Value(None),))
    binder.earlier = earlier[:-back]
    try:
        return query_in_text(text, shift, binder)
    finally:
        binder.earlier = earlier
