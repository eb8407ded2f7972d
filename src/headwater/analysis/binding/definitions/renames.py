"""Reads the statements that rename or swap tables and columns."""

from headwater.analysis import effects as do
from headwater.analysis.binding.binder import Binder, Unreadable
from headwater.analysis.binding.definitions.column_changes import rename_column
from headwater.analysis.binding.definitions.phrases import take
from headwater.analysis.binding.definitions.places import new_place
from headwater.analysis.binding.names import Bound, Role
from headwater.analysis.binding.values import Place, PlaceKind
from headwater.analysis.tokens import STRING, Cursor


def rename_table(old: Bound, name: do.Parts, binder: Binder) -> None:
    stays = not binder.rules.among("mysql", "clickhouse")
    beside = tuple(old.place.name.split(".")[: -len(name)]) if stays and name else ()
    new = new_place((*beside, *name), old.place.kind is PlaceKind.TEMPORARY, binder)
    binder.labels.update(word.casefold() for word in name[-1:])
    binder.effects.append(do.Rename(old.place, new))


def swap(first: Place, second: Place, binder: Binder) -> None:
    aside = Place(PlaceKind.DATASET, "\0swap")
    binder.effects += [do.Rename(first, aside), do.Rename(second, first), do.Rename(aside, second)]


def rename(cursor: Cursor, shift: int, binder: Binder) -> None:
    """Read a RENAME statement."""
    cursor.index = 1
    if take(cursor, "USER", "DATABASE"):
        binder.moves_no_data = True
        return
    take(cursor, "TABLE", "TABLES", "VIEW", "DICTIONARY", "OBJECT", "OBJECT : :")
    for item in cursor.items():
        old = binder.table(item.name(), Role.TARGET)
        if item.take("COLUMN"):
            column = item.column()
            item.take("TO")
            rename_column(old, column, item.column(), binder)
        elif take(item, "TO", "AS"):
            rename_table(old, item.name(), binder)


def exchange_tables(cursor: Cursor, shift: int, binder: Binder) -> None:
    """Read ClickHouse's `EXCHANGE TABLES a AND b`."""
    cursor.index = 2
    for item in cursor.items():
        first = binder.table(item.name(), Role.TARGET)
        item.take("AND")
        swap(first.place, binder.table(item.name(), Role.TARGET).place, binder)


def sp_rename(cursor: Cursor, binder: Binder) -> None:
    """Read a call of SQL Server's `sp_rename`, from after its name. Arguments go by position or by name."""
    given = {}
    for parameter, item in zip(("@OBJNAME", "@NEWNAME", "@OBJTYPE"), cursor.items(), strict=False):
        named = item.peek() if item.peek(1) == "=" else ""
        item.index += 2 * bool(named)
        if item.peek().startswith("@") or not item.peek():
            raise Unreadable("What this renames is only known when the script runs. Write the names out.")
        given[named or parameter] = item.literal() if item.peek() == STRING else item.column()
    old = Cursor.over(given.get("@OBJNAME", ""), binder.rules).name()
    new, kind = given.get("@NEWNAME"), given.get("@OBJTYPE", "").upper()
    if not old or not new:
        return
    if kind == "COLUMN" and len(old) > 1:
        rename_column(binder.table(old[:-1], Role.TARGET), old[-1], binder.rules.fold(new, True), binder)
    elif not kind:
        names = old, (*old[:-1], *binder.rules.fold_table([(new, True)]))
        binder.effects.append(do.Rename(*(binder.table(parts, Role.TARGET).place for parts in names)))
