"""What an expression's syntax says about the rows and columns that it depends on."""

from collections.abc import Mapping
from typing import NamedTuple

from sqlglot import exp

from headwater.analysis.binding.computed.formulas import Formulas, branches

# Words that parse as columns, and are the same for every row.
_SESSION_WORDS = frozenset(
    {"current_user", "session_user", "system_user", "current_role", "current_schema", "current_catalog"}
    | {"default", "sysdate", "systimestamp", "localtime", "localtimestamp", "sessiontimezone", "dbtimezone"}
    | {"utc_timestamp", "utc_date", "utc_time"}
)
_UNKNOWN_VALUES = (exp.Star, exp.Columns, exp.Parameter, exp.Placeholder, exp.PositionalColumn, exp.Values)
_NULL_WITHOUT_ROWS = (exp.Sum, exp.Min, exp.Max, exp.Avg)
_ARITHMETIC = (exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Mod)
_PASSING_NULL = (exp.Paren, exp.Cast, exp.Neg, exp.Round, exp.Abs, exp.Lower, exp.Upper, exp.Trim)


class Traits(NamedTuple):
    spans_rows: bool
    """Whether it holds an aggregate, a window or a subquery."""
    may_span_rows: bool
    """Whether it does, or calls a function that is not known and so may be an aggregate."""
    reads_only_names: bool
    """Whether it can read nothing but the columns whose formulas are known."""
    follows_nulls: bool


def traits_of(node: exp.Expr, known: Mapping[int, Formulas]) -> Traits:
    """`known` has the formulas of the expression's columns, by the id of their nodes."""
    spans = calls = reads_more = False
    for part in node.walk(prune=_reads_table):
        if isinstance(part, exp.Column):
            reads_more = reads_more or not (known.get(id(part)) or is_session_word(part))
        elif isinstance(part, exp.AggFunc | exp.Window):
            spans = True
        elif isinstance(part, exp.Anonymous):
            calls = True
        elif _reads_table(part):
            spans = reads_more = True
        elif isinstance(part, _UNKNOWN_VALUES) or (
            isinstance(part, exp.Dot) and not isinstance(part.expression, exp.Func)
        ):
            reads_more = True
    if calls and (select := node.parent_select) and select.args.get("group"):
        spans = True
    return Traits(spans, spans or calls, not reads_more, _follows_nulls(node, known))


def is_session_word(node: exp.Column) -> bool:
    return not node.table and node.name.casefold() in _SESSION_WORDS


def _reads_table(node: exp.Expr) -> bool:
    return isinstance(node, exp.Select) and bool(node.args.get("from_"))


def _follows_nulls(node: exp.Expr, known: Mapping[int, Formulas]) -> bool:
    stack = [node]
    while stack:
        part = stack.pop()
        if isinstance(part, _ARITHMETIC):
            stack += part.this, part.expression
        elif isinstance(part, _PASSING_NULL):
            stack.append(part.this)
        elif isinstance(part, _NULL_WITHOUT_ROWS) or (
            isinstance(part, exp.Column)
            and not is_session_word(part)
            and all(formula.follows_nulls for formula in branches(known.get(id(part), ())))
        ):
            return True
    return False


def is_outer_joined(item: exp.Expr) -> bool:
    """Whether an item of FROM is on a side of a join that gets NULLs where nothing matches."""
    if isinstance(item, exp.Lateral) and (item.args.get("outer") or item.args.get("cross_apply") is False):
        return True
    holder = item.parent
    if isinstance(holder, exp.Join) and holder.side in ("LEFT", "FULL"):
        return True
    owner = holder.parent if isinstance(holder, exp.From | exp.Join) else item
    joins = (owner and owner.args.get("joins")) or []
    later = joins[(holder.index or 0) + 1 :] if isinstance(holder, exp.Join) else joins
    if any(join.side in ("RIGHT", "FULL") for join in later):
        return True
    # A join in parentheses is missing as a whole.
    around = owner if isinstance(holder, exp.Join) else holder
    return isinstance(around, exp.Table | exp.Subquery) and is_outer_joined(around)
