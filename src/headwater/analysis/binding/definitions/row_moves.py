"""Reads the actions of ALTER TABLE that move or change rows. Each starts after its keywords."""

from headwater.analysis import effects as do
from headwater.analysis.binding.binder import Binder, Unreadable, relation_of
from headwater.analysis.binding.definitions.phrases import after, clauses
from headwater.analysis.binding.definitions.places import copy_rows, query, unrefer
from headwater.analysis.binding.definitions.shared_rows import inheritance_label, share_rows
from headwater.analysis.binding.names import Bound, Role
from headwater.analysis.binding.scopes import Scope
from headwater.analysis.binding.targets import Target
from headwater.analysis.binding.values import reading
from headwater.analysis.tokens import Cursor
from headwater.model.lineage.reports import Capture


def _other(item: Cursor | None, binder: Binder) -> Bound:
    return binder.table(item.name() if item else (), Role.TARGET)


def switch(table: Bound, item: Cursor, shift: int, binder: Binder) -> None:
    """Read SQL Server's `SWITCH [PARTITION n] TO table`."""
    copy_rows(table, _other(after(item, "TO"), binder), Capture.QUERY, binder)


def exchange_partition(table: Bound, item: Cursor, shift: int, binder: Binder) -> None:
    """Read `EXCHANGE PARTITION p WITH TABLE other`. Hive moves rows one way, and the others swap them."""
    other = _other(after(item, "WITH TABLE"), binder)
    if binder.rules.among("hive"):
        copy_rows(other, table, Capture.QUERY, binder)
        return
    for source, target, capture in ((other, table, Capture.QUERY), (table, other, Capture.WRITE_THROUGH)):
        if source.columns and target.columns and len(source.columns) == len(target.columns):
            # Oracle matches the columns by position.
            pairs = zip(relation_of(source).columns, target.columns, strict=True)
            columns = tuple(value.named(field.name) for value, field in pairs)
            binder.effects.append(do.Write(target.place, columns, reading(source.place), capture))
            binder.depend_on(source.place)
        else:
            copy_rows(source, target, capture, binder)


def take_rows(table: Bound, item: Cursor, shift: int, binder: Binder) -> None:
    """Read Redshift's `APPEND FROM other`, or ClickHouse's `REPLACE PARTITION p FROM other`."""
    copy_rows(_other(after(item, "FROM"), binder), table, Capture.QUERY, binder)


def move_partition(table: Bound, item: Cursor, shift: int, binder: Binder) -> None:
    """Read `MOVE PARTITION`, which may lead to another table rather than to a disk or tablespace."""
    if target := after(item, "TO TABLE"):
        copy_rows(table, _other(target, binder), Capture.QUERY, binder)


def attach_partition(table: Bound, item: Cursor, shift: int, binder: Binder) -> None:
    if not binder.rules.among("clickhouse"):
        share_rows(_other(item, binder), table, do.Sharing.PARTITION, binder)
    elif after(item, "FROM"):
        take_rows(table, item, shift, binder)


def detach_partition(table: Bound, item: Cursor, shift: int, binder: Binder) -> None:
    """Read `DETACH PARTITION`. The edges stay, as the rows that came by them do."""
    if binder.rules.among("postgres"):
        binder.effects.append(do.Follow(_other(item, binder).place, table.place, None))


def inherit(table: Bound, item: Cursor, shift: int, binder: Binder) -> None:
    share_rows(table, _other(item, binder), do.Sharing.INHERITANCE, binder)


def disinherit(table: Bound, item: Cursor, shift: int, binder: Binder) -> None:
    parent = _other(item, binder).place
    binder.effects.append(do.Follow(table.place, parent, None))
    unrefer(table.place, inheritance_label(parent.name), binder)


def mutation(table: Bound, item: Cursor, shift: int, binder: Binder) -> None:
    """Read ClickHouse's `UPDATE column = value WHERE ...` or `DELETE WHERE ...`."""
    name = ".".join(f"`{part}`" for part in table.place.name.split("."))
    head = f"UPDATE {name} SET " if item.peek(-1) == "UPDATE" else f"DELETE FROM {name} "
    parts = dict(clauses(item, "IN PARTITION", "WHERE", "SETTINGS"))
    if "WHERE" not in parts:
        raise Unreadable("ALTER TABLE changes rows only with a WHERE. Add one.")
    query(parts["WHERE"], shift, Scope(binder), f"{head}{parts[''].rest()}\nWHERE ")


def modify_query(table: Bound, item: Cursor, shift: int, binder: Binder) -> None:
    """Read the new query of a ClickHouse materialized view."""
    source = query(item, shift, Scope(binder))
    target = Target(relation_of(Bound(table.place)), (), binder)
    target.set_by_name(source.columns)
    target.finish(source.rows)
    binder.fault(
        "The table that this view fills is not known here. Define the view again with its new query."
    )
