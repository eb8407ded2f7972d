"""Reads the definitions of row types, and finds the columns of the type that a declaration names."""

from headwater.analysis import effects as do
from headwater.analysis.binding.binder import Binder
from headwater.analysis.binding.values import Place, PlaceKind
from headwater.analysis.completeness.sql_words import sql_words
from headwater.analysis.tokens import Cursor
from headwater.model.lineage.reports import SchemaField

_NOT_ATTRIBUTES = frozenset(
    {
        "CONSTRAINT",
        "PRIMARY",
        "UNIQUE",
        "CHECK",
        "INDEX",
        "MEMBER",
        "STATIC",
        "CONSTRUCTOR",
        "OVERRIDING",
        "MAP",
    }
)
_SCALARS = frozenset({"PLS_INTEGER", "BINARY_INTEGER", "VARCHAR2", "NVARCHAR2", "CLOB", "RAW", "SYSNAME"})


def listed_columns(listed: Cursor) -> tuple[SchemaField, ...]:
    """Return the names and types in a list such as that of `RETURNS TABLE (id int, kg numeric)`."""
    items = (item for item in listed.items() if item.peek() not in _NOT_ATTRIBUTES)
    return tuple(SchemaField(name, item.rest().lower()) for item in items if (name := item.column()))


def columns_of_type(written: Cursor, binder: Binder) -> do.Columns:
    """Return the columns of the type at the cursor: none for a scalar type, and None if the type is not known.

    A collection has those of its elements. Every column has a type, if only an empty one.
    """
    binder.row_type = None
    if (written.peek(), written.peek(1)) == ("RECORD", "(") and (
        listed := written.part(written.index + 1).group()
    ):
        return listed_columns(listed)
    first, name = written.peek(), written.name()
    if not name or (written.peek(), written.peek(1)) == ("%", "TYPE") or written.peek() == "[":
        return ()
    is_row = (written.peek(), written.peek(1)) == ("%", "ROWTYPE")
    columns = None if is_row else binder.ask(binder.names.row_type, name)
    if columns is None and is_row and (cursor := binder.ask(binder.names.variable, name[-1])):
        columns = cursor.columns
    if columns is None and len(name) == 1 and not is_row and first in sql_words(binder.rules) | _SCALARS:
        return ()
    if columns is None and (is_row or binder.rules.among("postgres")):
        for table in binder.ask(binder.names.known, name)[:1]:
            binder.note_type(table.place)
            columns = table.columns
    return columns and tuple(SchemaField(column.name, column.data_type or "") for column in columns)


def define_type(cursor: Cursor, binder: Binder) -> bool:
    """Read the definition of a composite, object, record, table or collection type. Return False for anything else."""
    start = cursor.find("TYPE")
    if start is None or any(
        t.key not in ("CREATE", "OR", "REPLACE", "EDITIONABLE") for t in cursor.tokens[:start]
    ):
        return False
    cursor = cursor.part(start + 1)
    name, body = cursor.name(), cursor.find("AS", "IS")
    if not name or body is None:
        return False
    cursor.index = body + 1
    columns = None
    if (element := cursor.find("OF")) is not None and cursor.peek() in ("TABLE", "VARRAY", "VARYING"):
        columns = columns_of_type(cursor.part(element + 1), binder)
    elif cursor.take("TABLE") or cursor.take("OBJECT") or cursor.take("RECORD") or cursor.peek() == "(":
        columns = listed_columns(listed) if (listed := cursor.group()) else None
    if columns is not None:
        binder.effects.append(do.Define(Place(PlaceKind.TYPE, ".".join(name)), columns))
    return columns is not None or start == 0
