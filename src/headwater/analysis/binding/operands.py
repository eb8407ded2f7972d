"""How each operand of an operator or function flows into its result."""

import re
from collections.abc import Iterator

from sqlglot import exp

from headwater.analysis.binding.constructs.arguments import function_name
from headwater.analysis.binding.scopes import Scope
from headwater.analysis.binding.values import matching
from headwater.analysis.grammar.base import DROPPED
from headwater.model.lineage.reports import Flow

# SQLGlot counts these among the aggregates, but each returns one row's value.
_NAVIGATION = (exp.Lag, exp.Lead, exp.FirstValue, exp.LastValue, exp.NthValue)
# Arguments that choose among values without becoming one.
_CHOOSING: dict[type[exp.Expr], dict[str, Flow]] = {
    exp.Case: {"this": Flow.CONDITIONAL},
    exp.If: {"this": Flow.CONDITIONAL},
    exp.Nvl2: {"this": Flow.CONDITIONAL},
    exp.Filter: {"expression": Flow.CONDITIONAL},
    exp.In: {"query": Flow.CONDITIONAL},
    exp.Any: {"this": Flow.CONDITIONAL},
    exp.All: {"this": Flow.CONDITIONAL},
    exp.Grouping: {"expressions": Flow.CONDITIONAL},
    exp.GroupingId: {"expressions": Flow.CONDITIONAL},
    exp.ArgMax: {"expression": Flow.CONDITIONAL},
    exp.ArgMin: {"expression": Flow.CONDITIONAL},
    exp.HavingMax: {"expression": Flow.CONDITIONAL},
    exp.Order: {"expressions": Flow.WINDOW},
    exp.Window: {"partition_by": Flow.WINDOW, "order": Flow.WINDOW, "spec": Flow.WINDOW},
}
DATE_PART = re.compile(
    r"(year|quarter|month|week|day|hour|minute|second|millisecond|microsecond|epoch|dow)s?|yy|mm|dd|hh", re.I
)


def reads_star(node: exp.Expr, scope: Scope) -> bool:
    """Whether a `*` among a function's arguments stands for all columns, as in `hash(*)`, rather than for none."""
    if isinstance(node, exp.Anonymous):
        return not node.name.lower().startswith("count") and not scope.binder.rules.among("postgres")
    return not isinstance(node, exp.Count | exp.Bracket)


def has_computed_key(pair: exp.Expr) -> bool:
    """Whether the key of a pair is an expression, as in `OBJECT_CONSTRUCT(name, value)`, rather than a name."""
    is_name = isinstance(pair.this, exp.Identifier | exp.Literal | exp.Var | exp.Parameter)
    return isinstance(pair, exp.PropertyEQ) and isinstance(pair.parent, exp.Struct) and not is_name


def operands(node: exp.Expr, scope: Scope) -> Iterator[tuple[exp.Expr, Flow]]:
    """Yield the operands of an operator or function, each with its flow."""
    aggregates = isinstance(node, exp.AggFunc) and not isinstance(node, _NAVIGATION)
    flow = Flow.AGGREGATION if aggregates else Flow.TRANSFORMATION
    choosing = _CHOOSING.get(type(node), {})
    children = list(node.iter_expressions())
    if isinstance(node, exp.Window):
        yield from ((key, Flow.WINDOW) for key in _named_window(node, scope))
    elif isinstance(node, exp.WithinGroup) and not isinstance(node.this, exp.GroupConcat | exp.ArrayAgg):
        # The ordering of percentile_cont and mode is their argument.
        yield node.this, Flow.AGGREGATION
        yield from ((key, Flow.AGGREGATION) for key in node.expression.expressions)
        return
    elif isinstance(node, exp.DecodeCase):
        last = len(children) - 1
        for index, child in enumerate(children):
            yield child, flow if index and (index % 2 == 0 or index == last) else Flow.CONDITIONAL
        return
    elif isinstance(node, exp.Kwarg | exp.PropertyEQ):
        children = children if has_computed_key(node) else [node.expression]
    elif isinstance(node, exp.Collate):
        children = [node.this]
    elif isinstance(node, exp.NextValueFor):
        return
    elif isinstance(node, exp.Any | exp.All) and not isinstance(node.this, exp.Query):
        choosing = {}
    elif isinstance(node, exp.Anonymous | exp.Trunc) and re.search("date|time|trunc", function_name(node)):
        children = [c for c in children if not _is_date_part(c, scope)]
    dropped = node.meta_get(DROPPED) or ()
    children += [c for c in dropped if not DATE_PART.fullmatch(c.name) or matching(c.name, scope.columns)]
    for child in children:
        yield child, choosing.get(child.arg_key or "", flow)


def _is_date_part(node: exp.Expr, scope: Scope) -> bool:
    bare = (
        isinstance(node, exp.Column)
        and not node.table
        and (node.index == 0 or function_name(node.parent or node) == "trunc")
    )
    return bare and bool(DATE_PART.fullmatch(node.name)) and not matching(node.name, scope.columns)


def _named_window(node: exp.Expr, scope: Scope) -> Iterator[exp.Expr]:
    seen = set()
    while (name := node.text("alias").casefold()) in scope.windows and name not in seen:
        seen.add(name)
        node = scope.windows[name]
        yield from node.iter_expressions()
