"""Binds Oracle's `TABLE(collection)`, which gives a row for each element."""

from sqlglot import exp

from headwater.analysis.binding.expressions import value_of
from headwater.analysis.binding.scopes import Scope
from headwater.analysis.binding.values import ALL, ANY, PlaceKind, Relation, Value, through
from headwater.model.lineage.reports import Flow

# Built-in collections of single values, and functions that give them.
_SCALARS = ("odci", "xmlsequence", "split", "dbms_debug_vc2coll", "ku$_")


def collection_table(node: exp.Expr, scope: Scope) -> Relation | None:
    """Return the rows of a collection in a variable or a column, or None if the node is anything else."""
    if not scope.binder.rules.among("oracle") or not isinstance(node, exp.Anonymous):
        return None
    if node.name.upper() != "TABLE" or not node.expressions:
        return None
    inner = node.expressions[0]
    while isinstance(inner, exp.Cast | exp.Paren):
        inner = inner.this
    called = inner.expression if isinstance(inner, exp.Dot) else inner
    name = str(called.meta_get("function") or "").lower()
    built_in = name.startswith(_SCALARS) and (name != "split" or inner.this.name.lower() == "apex_string")
    if isinstance(inner, exp.Column) and len(inner.parts) > 1:
        holder = scope.binder.rules.fold(inner.parts[0].name)
        if not (scope.table((holder,)) or scope.variable(holder)):
            # A package's function needs no parentheses.
            return None
    if not (built_in or name == "multiset" or isinstance(inner, exp.Column | exp.Query | exp.DPipe)):
        return None
    refs = value_of(inner, scope).refs
    if len(refs) == 1 and (ref := next(iter(refs))).place.kind is PlaceKind.VARIABLE and ref.column == ALL:
        return _variable(Value(None, frozenset({ref._replace(column=ANY)})), scope)
    element = through(Flow.TRANSFORMATION, refs)
    return Relation((Value("COLUMN_VALUE" if built_in else None, element),), through(Flow.JOIN, refs))


def _variable(gap: Value, scope: Scope) -> Relation:
    [ref] = gap.refs
    bound = scope.binder.ask(scope.binder.names.variable, ref.place.name)
    columns = tuple(gap.pick(column.name) for column in (bound and bound.columns) or ())
    return Relation(columns or (gap,), frozenset({ref._replace(column=None, flow=Flow.FILTER)}))
