"""Binds MySQL's `@name := value` within a query."""

from sqlglot import exp

from headwater.analysis import effects as do
from headwater.analysis.binding.binder import Binder
from headwater.analysis.binding.values import Place, PlaceKind, Value


def note_assignment(node: exp.Expr, value: Value, binder: Binder) -> None:
    """Record that the variable on the left of the node takes a value."""
    place = Place(PlaceKind.VARIABLE, f"@{node.this.name}".casefold())
    # In `@previous := @current, @current := id`, the first takes what the second got from the row before.
    again = [
        effect
        for effect in dict.fromkeys(effect for effect in binder.effects if isinstance(effect, do.Write))
        if effect.place != place
        and any(ref.place == place for column in effect.columns for ref in column.refs)
    ]
    if value.refs:
        binder.effects += [do.Write(place, (Value("value", value.refs),)), *again]


def is_assignment(node: exp.Expr) -> bool:
    return isinstance(node, exp.PropertyEQ) and isinstance(node.this, exp.Parameter)
