"""Binds the elements and attributes of PL/SQL's collections and cursors."""

from collections.abc import Callable, Iterable, Sequence

from sqlglot import exp

from headwater.analysis.binding.binder import Binder
from headwater.analysis.binding.scopes import Scope
from headwater.analysis.binding.values import ALL, PlaceKind, Refs, Relation, Value, reading
from headwater.analysis.procedural.pieces import calls_of, keys_of
from headwater.model.lineage.reports import Flow

# These tell which elements there are, and nothing of their values.
_GIVE_KEYS = frozenset({"FIRST", "LAST", "NEXT", "PRIOR"})
_METHODS = _GIVE_KEYS | {"COUNT", "EXISTS", "LIMIT"}

Reader = Callable[[Iterable[exp.Expr], Flow, Scope], Refs]


def element_of(node: exp.Expr, scope: Scope, reads: Reader) -> Value | None:
    """Return the value of `rows(i)`, `rows(i).total` or `rows.COUNT`, or None if the node is none of these."""
    binder = scope.binder
    if not binder.rules.among("oracle") or not isinstance(node, exp.Anonymous | exp.Dot | exp.Column):
        return None
    chain = list(node.flatten(unnest=False)) if isinstance(node, exp.Dot) else [node]
    steps = [part for link in chain for part in (link.parts if isinstance(link, exp.Column) else [link])]
    names = [binder.rules.fold(step.meta_get("function") or step.name) for step in steps]
    subscripted = any(isinstance(step, exp.Func) for step in steps)
    counts = len(names) > 1 and names[-1] in _METHODS
    if not (subscripted or counts) or scope.table((names[0],)):
        return None
    if not (bound := binder.ask(binder.names.variable, names[0])):
        return None
    for step in steps:
        if isinstance(step, exp.Identifier):
            binder.name(step)
    subscripts = [child for step in steps if isinstance(step, exp.Func) for child in step.iter_expressions()]
    chosen = reads(subscripts, Flow.CONDITIONAL, scope)
    if counts and not any(column.name.upper() == names[-1] for column in bound.columns or ()):
        keys = scope.variable(keys_of(names[0])) if names[-1] in _GIVE_KEYS else None
        return Value("", reading(bound.place) | (keys.refs if keys else chosen))
    if scope.variable(calls_of(names[0])):
        # The arguments have gone through the function's body.
        chosen = frozenset()
    # A member function of an object, such as `shape.area()`, may read any of its attributes.
    field = (
        names[1]
        if len(names) > 1 and (len(names) > 2 or isinstance(steps[1], exp.Identifier) or bound.columns)
        else None
    )
    held = scope.variable(names[0], field or ALL) or Value("")
    return Value(field or "", held.refs | chosen)


def record_fields(
    values: Sequence[Value], names: Sequence[str], table: Relation, binder: Binder
) -> Sequence[Value]:
    """Return the fields of the record in `INSERT ... VALUES record` or `SET ROW = record`. Other values stay."""
    if len(values) != 1 or names or len(table.columns) < 2 or not binder.rules.among("oracle"):
        return values
    refs = values[0].refs
    whole = [
        r for r in refs if r.place.kind is PlaceKind.VARIABLE and (r.column, r.flow) == (ALL, Flow.IDENTITY)
    ]
    if len(whole) != 1:
        return values
    bound = binder.ask(binder.names.variable, whole[0].place.name)
    own = [column.name for column in (bound and bound.columns) or ()]
    fields = own if len(own) == len(table.columns) else [column.name or "" for column in table.columns]
    return [Value(name, (refs - {whole[0]}) | {whole[0]._replace(column=name)}) for name in fields]
