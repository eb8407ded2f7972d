"""Which expressions hand on whole structs or rows, so that each field keeps its own lineage."""

from collections.abc import Callable, Iterator

from sqlglot import exp

from headwater.analysis.binding.constructs.arguments import Call, function_name
from headwater.analysis.binding.operands import operands
from headwater.analysis.binding.scopes import Scope
from headwater.analysis.binding.values import COMPOSED, Refs, Value, passed
from headwater.analysis.dialects import Rules
from headwater.analysis.tokens import Cursor
from headwater.model.lineage.reports import Flow

_FIRST_ARGUMENT = (
    *(
        exp.Paren,
        exp.Bracket,
        exp.IgnoreNulls,
        exp.RespectNulls,
        exp.Limit,
        exp.Order,
        exp.HavingMax,
        exp.Window,
    ),
    *(exp.Filter, exp.ArrayAgg, exp.ArrayUniqueAgg, exp.ArrayConcatAgg, exp.ArrayReverse, exp.AnyValue),
    *(exp.ArgMax, exp.ArgMin, exp.First, exp.Last, exp.FirstValue, exp.LastValue, exp.NthValue),
    *(exp.ArrayFirst, exp.ArrayLast, exp.Explode, exp.ExplodeOuter),
)
_PARSERS = ("from_json", "from_csv", "from_xml")
CARRIES: dict[type[exp.Expr], tuple[str, ...]] = {
    **dict.fromkeys(_FIRST_ARGUMENT, ("this",)),
    **dict.fromkeys((exp.Coalesce, exp.ArrayConcat), ("this", "expressions")),
    **dict.fromkeys((exp.Lag, exp.Lead), ("this", "default")),
    **dict.fromkeys((exp.Array, exp.Distinct), ("expressions",)),
    exp.If: ("true", "false"),
    exp.Case: ("ifs", "default"),
}
"""For each kind of node, the arguments whose structs, or arrays of structs, become its result."""


def carried_fields(
    node: exp.Expr,
    scope: Scope,
    value_of: Callable[[exp.Expr, Scope], Value],
    reads: Callable[[list[exp.Expr], Flow, Scope], Refs],
) -> tuple[Value, ...] | None:
    """Return the fields of an expression that picks or gathers whole structs, such as `ARRAY_AGG(t)[OFFSET(0)]`."""
    carried: list[tuple[tuple[Value, ...], Flow]] = []
    choosing = []
    stack = [(node, Flow.IDENTITY)]
    while stack:
        part, flow = stack.pop()
        if keys := CARRIES.get(type(part)):
            for child, inner in reversed(list(operands(part, scope))):
                if child.parent is part and child.arg_key in keys:
                    stack.append((child, COMPOSED[flow][inner]))
                else:
                    choosing.append((child, Flow.WINDOW if inner is Flow.WINDOW else Flow.CONDITIONAL))
        elif isinstance(part, exp.Tuple) and carried:
            carried.append((tuple(value_of(item, scope) for item in part.expressions), flow))
        elif _declares_fields(part) and (fields := scope.members(value_of(part, scope))):
            carried.append((fields, flow))
        elif not isinstance(part, exp.Null):
            return None
    return _merged_fields(
        carried, frozenset().union(*(reads([part], flow, scope) for part, flow in choosing))
    )


def _declares_fields(node: exp.Expr) -> bool:
    """Whether a node is of a kind whose value may have known fields of its own."""
    return isinstance(node, exp.Column | exp.Struct | exp.Cast) or function_name(node) in _PARSERS


def _merged_fields(carried: list[tuple[tuple[Value, ...], Flow]], choosing: Refs) -> tuple[Value, ...] | None:
    """Return the fields of a value that is one of several structs, or None if those do not line up.

    Each struct comes with the flow that it passes through. `choosing` are the reads that pick among them.
    """
    shapes = {tuple(field.name is None for field in fields) for fields, _ in carried}
    if len(shapes) != 1:
        return None
    return tuple(
        Value(
            first.name,
            choosing.union(*(passed(flow, fields[index].refs) for fields, flow in carried)),
            first.data_type,
        )
        for index, first in enumerate(carried[0][0])
    )


def parsed_fields(node: exp.Expr, refs: Refs, rules: Rules) -> tuple[Value, ...] | None:
    """Return the fields that Spark's `from_json(text, 'a INT, b STRING')` and its kin declare."""
    if function_name(node) not in _PARSERS:
        return None
    schema = Call.of(node).argument(1)
    if schema is None or not schema.is_string:
        return None
    return tuple(Value(name, refs) for name in _declared_names(Cursor.over(schema.name, rules))) or None


def _declared_names(cursor: Cursor) -> Iterator[str]:
    while cursor.take("ARRAY", "<"):
        pass
    if cursor.take("STRUCT", "<") or not (cursor.index or cursor.peek() == "{" or cursor.peek(1) == "<"):
        yield from filter(None, (item.column() for item in cursor.items()))
