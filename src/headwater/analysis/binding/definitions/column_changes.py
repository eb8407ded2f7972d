"""Adds, renames and drops the columns of a table, and of those that take their columns from it."""

from collections.abc import Callable

from headwater.analysis import effects as do
from headwater.analysis.binding.binder import Binder
from headwater.analysis.binding.definitions.shared_rows import share_rows
from headwater.analysis.binding.names import Bound
from headwater.analysis.binding.values import Place
from headwater.analysis.tokens import Cursor
from headwater.model.lineage.reports import SchemaField

_Change = Callable[[Bound], do.Reshape]


def stored_name(table: Bound, name: str) -> str:
    """Return a column's name as its table spells it."""
    names = [field.name for field in table.columns or ()]
    return name if name in names else next((n for n in names if n.casefold() == name.casefold()), name)


def put_column(table: Bound, field: SchemaField, binder: Binder) -> Bound:
    """Add a column, or give a new type to the one of its name. Return the table as it then is."""

    def change(bound: Bound) -> do.Reshape:
        if bound.columns is None:
            return do.Reshape(bound.place, None)
        name = stored_name(bound, field.name)
        columns = {old.name: old for old in bound.columns} | {name: SchemaField(name, field.data_type)}
        return do.Reshape(bound.place, tuple(columns.values()))

    binder.labels.add(field.name.casefold())
    binder.typed.append((table.place, SchemaField(stored_name(table, field.name), field.data_type)))
    return _reshape(table, change, binder, set())


def move_column(table: Bound, name: str, definition: Cursor, binder: Binder) -> Bound:
    """Put a column where its definition ends by saying: FIRST, or AFTER another. Return the table as it then is."""
    keys = [token.key for token in definition.tokens[1:][-2:]]
    if not binder.rules.among("mysql", "hive", "clickhouse") or (
        keys[-1:] != ["FIRST"] and keys[:1] != ["AFTER"]
    ):
        return table
    anchor = definition.part(-1).column() if keys[0] == "AFTER" else None

    def change(bound: Bound) -> do.Reshape:
        moved = [field for field in bound.columns or () if field.name == stored_name(bound, name)]
        others = [field for field in bound.columns or () if field not in moved]
        names = [field.name for field in others]
        if not moved or (anchor and stored_name(bound, anchor) not in names):
            return do.Reshape(bound.place, bound.columns)
        place = names.index(stored_name(bound, anchor)) + 1 if anchor else 0
        return do.Reshape(bound.place, (*others[:place], *moved, *others[place:]))

    return _reshape(table, change, binder, set())


def rename_column(table: Bound, old: str, new: str | None, binder: Binder) -> Bound:
    """Rename a column or, with no new name, drop it. Return the table as it then is."""

    def change(bound: Bound) -> do.Reshape:
        name = stored_name(bound, old)
        kept = (SchemaField(new or "", f.data_type) if f.name == name else f for f in bound.columns or ())
        columns = None if bound.columns is None else tuple({f.name: f for f in kept if f.name}.values())
        return do.Reshape(bound.place, columns, ((name, new),))

    return _reshape(table, change, binder, set())


def share_with_followers(table: Bound, binder: Binder, seen: frozenset[Place] = frozenset()) -> None:
    """Record the edges of a column that is added although the table has it, as when a script is analysed again."""
    for follower, how in binder.ask(binder.names.followers, table.place):
        if follower.place not in seen:
            share_with_followers(follower, binder, seen | {table.place})
            share_rows(follower, table, how, binder)


def _reshape(table: Bound, change: _Change, binder: Binder, seen: set[Place]) -> Bound:
    effect = change(table)
    if not effect.renamed and effect.columns == table.columns:
        return table
    binder.effects += [effect, do.Step()]
    changed = Bound(table.place, effect.columns)
    seen.add(table.place)
    for follower, how in binder.ask(binder.names.followers, table.place):
        if follower.place not in seen:
            earlier = (
                e for e in reversed(binder.effects) if isinstance(e, do.Reshape) and e.place == follower.place
            )
            current = Bound(follower.place, next(earlier, follower).columns)
            reshaped = _reshape(current, change, binder, seen)
            if len(effect.columns or ()) > len(table.columns or ()):
                share_rows(reshaped, changed, how, binder)
    return changed
