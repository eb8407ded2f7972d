"""Reads the actions of ALTER TABLE and ALTER VIEW. One that is on no list here is not understood."""

from collections.abc import Callable, Iterator

from headwater.analysis import effects as do
from headwater.analysis.binding.binder import Binder, Unreadable
from headwater.analysis.binding.definitions import row_moves, table_options
from headwater.analysis.binding.definitions.column_changes import (
    move_column,
    put_column,
    rename_column,
    share_with_followers,
    stored_name,
)
from headwater.analysis.binding.definitions.columns import field_of, is_constraint, is_other_part
from headwater.analysis.binding.definitions.constraints import default_key_label, index_label
from headwater.analysis.binding.definitions.phrases import after, before, skip_cluster, take
from headwater.analysis.binding.definitions.places import expression, own_columns, table_scope, unrefer
from headwater.analysis.binding.definitions.policies import attached_policies, column_mask, detach_policy
from headwater.analysis.binding.definitions.renames import rename_table, swap
from headwater.analysis.binding.definitions.skipped import TABLE_ACTIONS
from headwater.analysis.binding.definitions.tables import create_table, element, note_type, query_start
from headwater.analysis.binding.names import Bound, Role
from headwater.analysis.tokens import Cursor
from headwater.model.lineage.reports import SchemaField

Action = Callable[[Bound, Cursor, int, Binder], Bound | None]
"""Reads one action from after its keywords, and returns the table if it changed its columns."""

_COLUMN_VERBS = ("ADD", "DROP", "ALTER", "MODIFY")
# What can follow a column's name in ALTER COLUMN or MODIFY, other than a type.
_NO_TYPE = (
    *("SET", "DROP", "UNSET", "RESET", "ADD", "RESTART", "REMOVE", "SYNC", "ENCRYPT", "DECRYPT", "MODIFY"),
    *("VISIBLE", "INVISIBLE", "ANNOTATIONS", "ENABLE", "DISABLE"),
)


def alter_table(cursor: Cursor, shift: int, binder: Binder) -> None:
    """Read the ALTER of a table or view, from its name on."""
    if cursor.peek(-1) == "VIEW" and query_start(cursor) is not None and not after(cursor, "MODIFY QUERY"):
        create_table(cursor, shift, binder)
        return
    take(cursor, "IF EXISTS")
    if take(cursor, "ALL IN TABLESPACE"):
        binder.moves_no_data = True
        return
    cursor.take("ONLY")
    table = binder.table(cursor.name(), Role.TARGET)
    skip_cluster(cursor)
    take(cursor, "*", "WITH CHECK", "WITH NOCHECK")
    table_options.note_labels(cursor.part(cursor.index), binder)
    if verb := take(cursor, *_WHOLE):
        _WHOLE[verb](table, cursor, shift, binder)
        return
    for item in _items(cursor):
        verb = _verb(item, verb)
        if verb in _ACTIONS:
            table = _ACTIONS[verb](table, item, shift, binder) or table
    # Settings may hold any word.
    binder.moves_no_data = (
        not binder.effects and not binder.trees and not binder.unaccounted and verb not in _ACTIONS
    )


def _items(cursor: Cursor) -> Iterator[Cursor]:
    """Yield each action. Oracle puts no comma between `ADD (...)` and the next."""
    for item in cursor.items():
        tokens = item.tokens
        cuts = [
            i for i in item.outermost() if i and tokens[i - 1].key == ")" and tokens[i].key in _COLUMN_VERBS
        ]
        cuts = cuts if item.rules.among("oracle") else []
        yield from (
            item.part(start, end) for start, end in zip([0, *cuts], [*cuts, len(tokens)], strict=True)
        )


def _verb(item: Cursor, previous: str) -> str:
    """Pass the keywords of an action. An item without any goes on with the `previous` one, as in `ADD a int, b int`."""
    lists = previous.startswith(_COLUMN_VERBS) and item.rules.among("tsql", "snowflake", "hive", "teradata")
    if lists and item.peek() not in _COLUMN_VERBS:
        return "DROP COLUMN" if previous.startswith("DROP") and item.take("COLUMN") else previous
    if verb := take(item, *_ACTIONS, *TABLE_ACTIONS):
        return verb
    if previous in (*TABLE_ACTIONS, "SET", "UNSET", "MODIFY") or (
        previous in ("ADD", "DROP COLUMN") and not item.rules.name
    ):
        return previous
    word = item.text[item.offset : item.tokens[0].end][:40]
    raise Unreadable(
        f"Headwater does not know what ALTER TABLE ... {word} does. Check its spelling and the dialect."
    )


def _definitions(item: Cursor) -> list[Cursor]:
    take(item, "IF NOT EXISTS", "IF EXISTS")
    listed = item.group()
    return listed.items() if listed else [item.part(item.index)]


def add(table: Bound, item: Cursor, shift: int, binder: Binder, column: bool = False) -> Bound:
    """Read the ADD of columns, constraints, policies or partitions."""
    parts = _definitions(item)
    for part in parts:
        if not column and is_other_part(part):
            attached_policies(table, part, binder)
            table_options.external_files(table, part, binder)
            binder.labels.update(name.casefold() for name in own_columns(part, Bound(table.place)))
        elif (
            (column or not is_constraint(part)) and part.peek(1) != "." and (field := field_of(part.part(0)))
        ):
            note_type(field, binder)
            if field.name not in {old.name for old in table.columns or ()}:
                table = move_column(put_column(table, field, binder), field.name, part, binder)
            else:
                share_with_followers(table, binder)
    for part in parts:
        if column or not is_other_part(part):
            element(table, part, shift, binder, column)
    return table


def add_column(table: Bound, item: Cursor, shift: int, binder: Binder) -> Bound:
    return add(table, item, shift, binder, column=True)


def drop(table: Bound, item: Cursor, shift: int, binder: Binder) -> Bound | None:
    """Read a DROP that does not say what it drops: a column, unless it is one of the table's other parts."""
    take(item, "IF EXISTS")
    if detach_policy(table, item, binder):
        return None
    if take(item, "CLUSTERING KEY"):
        unrefer(table.place, "clustering key", binder)
    elif is_other_part(item):
        binder.labels.update(name.casefold() for name in own_columns(item, Bound(table.place)))
    elif binder.rules.among("tsql"):
        drop_constraint(table, item, shift, binder)
    elif item.peek() == "(" or item.peek(1) in ("", "CASCADE", "RESTRICT"):
        return drop_column(table, item, shift, binder)
    else:
        words = " ".join(item.rest().split()[:2])
        raise Unreadable(
            f"Headwater does not know what DROP {words} does. Check its spelling and the dialect."
        )
    return None


def drop_column(table: Bound, item: Cursor, shift: int, binder: Binder) -> Bound:
    for part in _definitions(item):
        if part.peek(1) != "." and (name := part.column()):
            table = rename_column(table, name, None, binder)
            if binder.rules.among("postgres"):
                unrefer(table.place, default_key_label(table, [name]), binder)
    return table


def drop_constraint(table: Bound, item: Cursor, shift: int, binder: Binder) -> None:
    take(item, "CONSTRAINT")
    take(item, "IF EXISTS")
    if name := item.column():
        binder.labels.add(name.casefold())
        unrefer(table.place, name, binder)


def drop_index(table: Bound, item: Cursor, shift: int, binder: Binder) -> Bound | None:
    if not item.peek():
        return drop_column(table, item.part(item.index - 1), shift, binder)
    take(item, "IF EXISTS")
    unrefer(table.place, index_label(item.column()), binder)
    return None


def alter_column(table: Bound, item: Cursor, shift: int, binder: Binder) -> Bound:
    """Read ALTER COLUMN or MODIFY: a new type, formula, key or mask."""
    if not take(item, "COLUMN") and (is_constraint(item) or is_other_part(item)):
        table_options.table_keys(table, item, binder, replacing=True)
        return table
    for part in _definitions(item):
        part.take("COLUMN")
        start, name = part.index, stored_name(table, part.column())
        if not name or part.peek() == ".":
            continue
        binder.labels.add(name.casefold())
        if take(part, "TYPE", "SET DATA TYPE") or part.peek() not in _NO_TYPE:
            typed = Cursor(part.text, [part.tokens[start], *part.tokens[part.index :]], part.rules)
            if (field := field_of(typed)) and field.data_type:
                note_type(field, binder)
                table = put_column(table, SchemaField(name, field.data_type), binder)
        table = move_column(table, name, part.part(start), binder)
        if after(part, "MASKING POLICY", "MASK"):
            column_mask(table, name, part, binder)
        elif using := after(part, "USING"):
            converted_column(table, name, using, shift, binder)
        else:
            element(table, part.part(start), shift, binder, column=True)
    return table


def converted_column(table: Bound, name: str, formula: Cursor, shift: int, binder: Binder) -> None:
    """Read the USING of a new type, if it fills the column from others."""
    if set(own_columns(formula, table)) - {name}:
        value = expression(formula, shift, table_scope(table, binder))
        binder.effects.append(do.Write(table.place, (value.named(name),)))


def change_column(table: Bound, item: Cursor, shift: int, binder: Binder) -> Bound:
    """Read `CHANGE old new type`."""
    take(item, "IF EXISTS")
    old = item.column()
    if item.peek() in ("COMMENT", "TYPE", "SET", "DROP", "FIRST", "AFTER") and item.rules.among("spark"):
        return alter_column(table, item.part(item.index - 1), shift, binder)
    new = item.part(item.index).column()
    if new and new.casefold() != old.casefold():
        table = rename_column(table, old, new, binder)
    return alter_column(table, item, shift, binder)


def replace_columns(table: Bound, item: Cursor, shift: int, binder: Binder) -> Bound:
    columns = tuple(field for part in _definitions(item) if (field := field_of(part)))
    binder.effects.append(do.Reshape(table.place, columns))
    return Bound(table.place, columns)


def rename(table: Bound, item: Cursor, shift: int, binder: Binder) -> Bound | None:
    """Read `RENAME [COLUMN] old TO new`, or MySQL's `RENAME table`."""
    take(item, "IF EXISTS")
    if item.find("TO") is None:
        rename_table(table, item.name(), binder)
        return None
    old = item.column()
    return rename_column(table, old, item.column(), binder) if item.take("TO") else None


def rename_to(table: Bound, item: Cursor, shift: int, binder: Binder) -> None:
    rename_table(table, item.name(), binder)


def set_schema(table: Bound, item: Cursor, shift: int, binder: Binder) -> None:
    rename_table(table, (*item.name(), table.place.name.rpartition(".")[2]), binder)


def swap_with(table: Bound, item: Cursor, shift: int, binder: Binder) -> None:
    swap(table.place, binder.table(item.name(), Role.TARGET).place, binder)


def set_options(table: Bound, item: Cursor, shift: int, binder: Binder) -> None:
    attached_policies(table, item, binder)
    table_options.history_table(table, item, binder)
    if after(item, "LOCATION"):
        table_options.external_files(table, item, binder)
    binder.labels.update(name.casefold() for name in own_columns(before(item, "("), Bound(table.place)))


def unset_options(table: Bound, item: Cursor, shift: int, binder: Binder) -> None:
    if not detach_policy(table, item, binder):
        binder.labels.update(name.casefold() for name in own_columns(item, Bound(table.place)))


def new_key(table: Bound, item: Cursor, shift: int, binder: Binder) -> None:
    table_options.table_keys(table, item.part(item.index - 2), binder, replacing=True)


# These take the rest of the statement, commas and all.
_WHOLE: dict[str, Action] = {
    **dict.fromkeys(("UPDATE", "DELETE"), row_moves.mutation),
    **dict.fromkeys(("CLUSTER BY", "PARTITION BY"), new_key),
    "UPDATE STATISTICS": unset_options,
    "UPDATE COLUMNS": unset_options,
    "MODIFY QUERY": row_moves.modify_query,
}
_ACTIONS: dict[str, Action] = {
    "ADD": add,
    **dict.fromkeys(("ADD COLUMN", "ADD COLUMNS"), add_column),
    "DROP": drop,
    **dict.fromkeys(("DROP COLUMN", "DROP COLUMNS", "SET UNUSED", "SET UNUSED COLUMN"), drop_column),
    **dict.fromkeys(("DROP CONSTRAINT", "DROP FOREIGN KEY", "DROP CHECK"), drop_constraint),
    **dict.fromkeys(("DROP INDEX", "DROP KEY", "DROP PROJECTION"), drop_index),
    **dict.fromkeys(("ALTER", "MODIFY"), alter_column),
    **dict.fromkeys(("CHANGE", "CHANGE COLUMN"), change_column),
    "REPLACE COLUMNS": replace_columns,
    **dict.fromkeys(("RENAME", "RENAME COLUMN"), rename),
    **dict.fromkeys(("RENAME TO", "RENAME AS"), rename_to),
    "SET SCHEMA": set_schema,
    "SWAP WITH": swap_with,
    **dict.fromkeys(("SET", "PARTITION"), set_options),
    "UNSET": unset_options,
    "SWITCH": row_moves.switch,
    **dict.fromkeys(("EXCHANGE PARTITION", "EXCHANGE SUBPARTITION"), row_moves.exchange_partition),
    **dict.fromkeys(("APPEND", "REPLACE PARTITION"), row_moves.take_rows),
    "MOVE PARTITION": row_moves.move_partition,
    "ATTACH PARTITION": row_moves.attach_partition,
    "DETACH PARTITION": row_moves.detach_partition,
    "INHERIT": row_moves.inherit,
    "NO INHERIT": row_moves.disinherit,
}
