"""Puts the result of a query or an expression into variables."""

from headwater.analysis import effects as do
from headwater.analysis.binding.binder import Binder, relation_of
from headwater.analysis.binding.joins import renamed
from headwater.analysis.binding.names import Bound
from headwater.analysis.binding.values import ALL, Place, PlaceKind, Relation, Value
from headwater.analysis.binding.writes import Target
from headwater.model.lineage.reports import Flow, SchemaField


def fetched(result: Relation, binder: Binder) -> Relation:
    """Expand a result that is a bare cursor or record into that variable's columns."""
    if len(result.columns) == 1 and len(result.columns[0].refs) == 1:
        [ref] = result.columns[0].refs
        if ref.place.kind is PlaceKind.VARIABLE and (ref.column, ref.flow) == (ALL, Flow.IDENTITY):
            bound = binder.ask(binder.names.variable, ref.place.name)
            if bound and bound.columns:
                return Relation(relation_of(bound).columns, result.rows)
    return result


def assign(
    names: tuple[str, ...], result: Relation, watched: Bound | None, certain: bool, binder: Binder
) -> None:
    """Record that a result is assigned to variables.

    An assignment that may not run adds to what a variable can hold; a certain one replaces it.
    """
    whole = len(names) == 1 or len(result.columns) == 1
    values: tuple[Value, ...] = result.columns if whole else renamed(result, names).columns
    for index, name in enumerate(names):
        own = values if whole else values[index : index + 1]
        holder, part, field = name.partition(".")
        if watched and field and holder.casefold() == "new":
            target = Target(relation_of(watched), (), binder)
            target.set_in_order([field], own)
            target.finish(result.rows)
            continue
        place = Place(PlaceKind.VARIABLE, holder.casefold())
        if (certain and not part) or not binder.ask(binder.names.variable, holder):
            binder.effects.append(do.Define(place))
        if len(own) > 1 and all(value.name for value in own):
            binder.effects.append(do.Reshape(place, tuple(SchemaField(value.name or "") for value in own)))
        binder.effects.append(
            do.Write(place, tuple(v.named(field) for v in own) if field else own, result.rows)
        )
