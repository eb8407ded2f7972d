"""Which rows of its partition a window function reads, in terms of each row's position there."""

from typing import NamedTuple

from sqlglot import exp

from headwater.analysis.provenance.building.layers import core
from headwater.analysis.provenance.relations import names_in
from headwater.analysis.provenance.tracing.sql_parts import sort_key
from headwater.analysis.provenance.tracing.usage import depends_on_ties

_RANKS = (exp.RowNumber, exp.Rank, exp.DenseRank)
_SHARES = (exp.Ntile, exp.PercentRank, exp.CumeDist)
_OFFSETS = (exp.Lag, exp.Lead)
_PICKS = (exp.FirstValue, exp.LastValue, exp.NthValue)


class Reach(NamedTuple):
    """The rows from one position to another. None is the partition's start, or its end."""

    first: exp.Expr | None
    last: exp.Expr | None
    flows: bool = False
    """Whether their cells flow into the function's result."""


def is_ordered(call: exp.Expr) -> bool:
    """Whether a window function's rows are anything but its whole partition."""
    return depends_on_ties(call) or bool(call.args.get("order"))


def settled(call: exp.Expr, position: exp.Expr) -> exp.Expr:
    """Return a window function that takes rows which tie in the order of their positions, where it may."""
    function, spec = core(call.this), call.args.get("spec")
    if isinstance(function, exp.RowNumber):
        return position.copy()
    copy = call.copy()
    by_rows = bool(spec and spec.text("kind").upper() == "ROWS")
    ignores_peers = _is_open(call, "start") and (_is_open(call, "end") or type(call.this) is exp.FirstValue)
    if (
        by_rows
        or isinstance(function, (exp.Ntile, *_OFFSETS))
        or (isinstance(function, _PICKS) and ignores_peers)
    ):
        copy.set("order", exp.Order(expressions=[sort_key(position)]))
        if not call.args.get("order") and not spec and isinstance(function, _PICKS):
            ends = {
                "start": "UNBOUNDED",
                "start_side": "PRECEDING",
                "end": "UNBOUNDED",
                "end_side": "FOLLOWING",
            }
            copy.set("spec", exp.WindowSpec(kind="ROWS", **ends))
    return copy


def reaches(call: exp.Expr, position: exp.Expr) -> list[Reach]:
    """Return the rows that a window function reads beside its own."""
    function, window = core(call.this), settled(call, position)

    def over(other: exp.Expr) -> exp.Expr:
        copy = window.copy()
        copy.set("this", other)
        return copy

    if isinstance(function, _RANKS):
        place = position.copy() if isinstance(function, exp.RowNumber) else over(exp.Rank())
        return [Reach(None, exp.Sub(this=place, expression=exp.Literal.number(1)))]
    if isinstance(function, _SHARES):
        return [Reach(None, None)]
    if isinstance(function, _OFFSETS):
        picked = over(_picking_position(call.this, position))
        between = Reach(picked, position) if isinstance(function, exp.Lag) else Reach(position, picked)
        is_neighbour = type(call.this) in _OFFSETS and not function.args.get("offset")
        return [Reach(picked, picked, flows=True), *([] if is_neighbour else [between])]
    first = None if _is_open(call, "start") else over(exp.Min(this=position.copy()))
    last = None if _is_open(call, "end") else over(exp.Max(this=position.copy()))
    # Where a frame leaves out the row itself, the rows in between decide where it lies.
    spec = call.args.get("spec") or exp.WindowSpec()
    gaps = [Reach(last, position)] if spec.text("end_side").upper() == "PRECEDING" else []
    gaps += [Reach(position, first)] if spec.text("start_side").upper() == "FOLLOWING" else []
    if isinstance(function, _PICKS):
        picked = over(_picking_position(call.this, position))
        counts = isinstance(function, exp.NthValue) or gaps
        return [Reach(picked, picked, flows=True), *([Reach(first, last)] if counts else []), *gaps]
    return [Reach(first, last, flows=True), *gaps]


def own_columns(call: exp.Expr) -> frozenset[str] | None:
    """The columns of the row itself that flow into a window function. None if the row counts, but none of its cells."""
    function = core(call.this)
    if isinstance(function, (*_RANKS, *_SHARES)):
        return names_in(filter(None, [call.args.get("order")])) or None
    return names_in(filter(None, [function.args.get("default")]))


def read_columns(call: exp.Expr) -> frozenset[str]:
    """The columns that flow from the rows which an aggregate or a window function reads."""
    function = core(call)
    if isinstance(function, (*_OFFSETS, *_PICKS)):
        return names_in([function.this])
    return names_in([call.this if isinstance(call, exp.Filter) else call])


def _is_open(call: exp.Expr, side: str) -> bool:
    spec = call.args.get("spec")
    if not spec:
        return side == "start" or not call.args.get("order")
    return str(spec.args.get(side)).upper() == "UNBOUNDED"


def _picking_position(call: exp.Expr, position: exp.Expr) -> exp.Expr:
    """Return a function such as `lag`, changed to give the position of the row that it picks."""
    copy = call.copy()
    function = core(copy)
    picked: exp.Expr = position.copy()
    if copy.find(exp.IgnoreNulls):
        picked = exp.case().when(function.this.is_(exp.null()).not_(), picked)
    function.set("this", picked)
    function.set("default", None)
    return copy
