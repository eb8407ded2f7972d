"""Reads the statements about a whole schema or database: choosing it, cloning it, and moving tables between two."""

import re

from headwater.analysis import effects as do
from headwater.analysis.binding.binder import Binder, relation_of
from headwater.analysis.binding.definitions.phrases import after, take
from headwater.analysis.binding.definitions.places import fill, named_table, new_name
from headwater.analysis.binding.definitions.renames import rename_table, swap
from headwater.analysis.binding.names import Role
from headwater.analysis.binding.values import Place, PlaceKind
from headwater.analysis.tokens import Cursor


def use(cursor: Cursor, shift: int, binder: Binder) -> None:
    binder.moves_no_data = True
    cursor.index = 1
    if cursor.peek() in ("ROLE", "WAREHOUSE", "SECONDARY") and cursor.peek(1):
        return
    schema, catalog = cursor.take("SCHEMA"), cursor.take("CATALOG")
    cursor.take("DATABASE")
    name = cursor.name()
    current = next(iter(binder.ask(binder.names.search_path)), ())
    if len(name) == 1 and (catalog or (binder.rules.default_schema and not schema)):
        name = (*name, binder.rules.default_schema or "default")
    elif len(name) == 1:
        name = (*current[:-1], *name)
    binder.effects.append(do.Use((name,)))


def set_option(cursor: Cursor, shift: int, binder: Binder) -> None:
    """Read a SET of the search path or the current schema. Other options are ignored."""
    if (option := cursor.find("SEARCH_PATH", "SCHEMA", "CURRENT_SCHEMA")) is None:
        binder.moves_no_data = cursor.find("(", "SELECT") is None
        return
    binder.moves_no_data = True
    cursor.index = option + 1
    take(cursor, "TO", "=")
    listed = [
        tuple(n.strip().split(".")) for item in cursor.items() for n in ".".join(item.name()).split(",")
    ]
    binder.effects.append(
        do.Use(tuple(n for n in listed if n[0] not in ("", "$user", "pg_catalog", "pg_temp", "default")))
    )


def alter_session(cursor: Cursor, shift: int, binder: Binder) -> None:
    binder.moves_no_data = True
    if schema := after(cursor, "CURRENT_SCHEMA ="):
        binder.effects.append(do.Use((schema.name(),)))


def _full_name(parts: do.Parts, is_schema: bool, binder: Binder) -> str:
    current = next(iter(binder.ask(binder.names.search_path)), ())
    return ".".join((*current[:-1], *parts) if is_schema and len(parts) == 1 else parts)


def _tables_in(container: str, binder: Binder) -> list[str]:
    """Return the rest of the name of each known table in a schema or database."""
    names = binder.ask(binder.names.like, rf"(?is){re.escape(container)}\..+")
    return [name[len(container) :] for name in names]


def clone_schema(cursor: Cursor, shift: int, binder: Binder) -> None:
    """Read `CREATE SCHEMA a CLONE b`, or the same of a database, as a clone of each known table in it."""
    is_schema = cursor.peek(-1) == "SCHEMA"
    new = _full_name(new_name(cursor), is_schema, binder)
    binder.moves_no_data = True
    if not (source := after(cursor, "CLONE", "AS COPY OF", "AS SNAPSHOT OF", "AS REPLICA OF")):
        return
    old = _full_name(source.name(), is_schema, binder)
    tables = _tables_in(old, binder)
    for rest in tables:
        table = named_table(tuple(f"{old}{rest}".split(".")), binder)
        binder.depend_on(table.place)
        fill(Place(PlaceKind.DATASET, f"{new}{rest}"), relation_of(table), binder)
    if not tables:
        binder.fault(f"The columns of the tables in {old} are not known. Import them before their clone.")


def alter_schema(cursor: Cursor, shift: int, binder: Binder) -> None:
    """Read the ALTER of a schema or database. A new name, a swap or a transfer renames tables."""
    is_schema = cursor.peek(-1) == "SCHEMA"
    take(cursor, "IF EXISTS")
    parts = cursor.name()
    binder.moves_no_data = True
    action = take(cursor, "RENAME TO", "SWAP WITH", "TRANSFER", "TRANSFER OBJECT : :")
    if action.startswith("TRANSFER") and (name := cursor.name()) and cursor.peek() != ":":
        if binder.ask(binder.names.known, name):
            rename_table(binder.table(name, Role.TARGET), (*parts, name[-1]), binder)
    elif action in ("RENAME TO", "SWAP WITH"):
        old, new = (_full_name(name, is_schema, binder) for name in (parts, cursor.name()))
        ours, theirs = _tables_in(old, binder), _tables_in(new, binder) if action == "SWAP WITH" else []
        for rest in dict.fromkeys((*ours, *theirs)):
            here, there = (Place(PlaceKind.DATASET, f"{name}{rest}") for name in (old, new))
            if rest in ours and rest in theirs:
                swap(here, there, binder)
            else:
                binder.effects.append(do.Rename(here, there) if rest in ours else do.Rename(there, here))
