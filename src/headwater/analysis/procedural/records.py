"""Binds PL/SQL's records and collections. A collection holds all that is put into any of its elements."""

from headwater.analysis import effects as do
from headwater.analysis.binding.binder import Binder
from headwater.analysis.binding.joins import renamed
from headwater.analysis.binding.values import Place, PlaceKind, Relation, Value
from headwater.analysis.procedural.pieces import Piece
from headwater.analysis.tokens import Cursor
from headwater.model.lineage.reports import SchemaField


def declare_fields(piece: Piece, binder: Binder) -> None:
    """Give a record that a piece declares its fields, each without a value."""
    cursor = Cursor.over(piece.data_type, binder.rules)
    names: list[str] = []
    if cursor.take("RECORD") and (listed := cursor.group()):
        names = [item.column() for item in listed.items()]
    elif (table := cursor.name()) and cursor.take("%", "ROWTYPE"):
        known = binder.ask(binder.names.known, table)
        names = [column.name for bound in known[:1] for column in bound.columns or ()]
    for name in piece.into if names and piece.certain else ():
        place = Place(PlaceKind.VARIABLE, name.casefold())
        binder.effects.append(do.Reshape(place, tuple(map(SchemaField, names))))
        binder.effects.append(do.Write(place, tuple(map(Value, names))))


def fitted(result: Relation, names: tuple[str, ...], binder: Binder) -> Relation:
    """Name a result's columns after the fields of the record that takes them by position."""
    bound = binder.ask(binder.names.variable, names[0].rstrip(".")) if len(names) == 1 else None
    if bound and bound.columns and binder.rules.among("oracle") and len(bound.columns) == len(result.columns):
        return renamed(result, [column.name for column in bound.columns])
    return result
