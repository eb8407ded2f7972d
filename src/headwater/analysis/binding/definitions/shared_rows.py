"""Reads the objects that show another table's rows: partitions, inheriting tables, synonyms and streams."""

from headwater.analysis import effects as do
from headwater.analysis.binding.binder import Binder, Unreadable
from headwater.analysis.binding.definitions.phrases import take
from headwater.analysis.binding.definitions.places import (
    column_refs,
    copy_rows,
    named_table,
    new_name,
    new_place,
    pipeline,
    read_files,
    refer,
)
from headwater.analysis.binding.names import Bound, Role
from headwater.analysis.binding.values import ANY, Ref, reading
from headwater.analysis.effects import Sharing
from headwater.analysis.tokens import Cursor
from headwater.model.lineage.reports import Capture, DatasetType, Flow, SchemaField

_STREAM_COLUMNS = (
    SchemaField("METADATA$ACTION", "varchar"),
    SchemaField("METADATA$ISUPDATE", "boolean"),
    SchemaField("METADATA$ROW_ID", "varchar"),
)


def share_rows(follower: Bound, leader: Bound, how: Sharing, binder: Binder) -> None:
    """Record that one table takes its columns from another, and the edges between them."""
    binder.effects += [do.Step(), do.Follow(follower.place, leader.place, how)]
    if how is Sharing.INHERITANCE:
        copy_rows(follower, leader, Capture.CHILD_ASSETS, binder)
        # Dropping a parent's column drops the child's.
        inherited = column_refs(leader, (field.name for field in leader.columns or ()))
        whole = frozenset({Ref(leader.place, ANY, Flow.UNSPECIFIED)})
        refer(follower.place, inherited or whole, inheritance_label(leader.place.name), binder)
        return
    capture = Capture.CHILD_ASSETS if how is Sharing.PARTITION else Capture.VIEW
    copy_rows(leader, follower, capture, binder)
    if how is not Sharing.STREAM:
        copy_rows(follower, leader, Capture.WRITE_THROUGH, binder)


def inheritance_label(parent: str) -> str:
    return f"inherits {parent}"


def create_synonym(cursor: Cursor, shift: int, binder: Binder) -> None:
    """Read a synonym as a view of its table that can be written to, or as a pipeline that calls its routine."""
    parts, target = new_name(cursor), cursor.find("FOR")
    if target is None:
        raise Unreadable("A synonym needs the form `CREATE SYNONYM name FOR object`.")
    meant = cursor.part(target + 1).name()
    routine, is_routine = binder.ask(binder.names.routine, meant or ("",), Role.INPUT)
    if is_routine and not binder.ask(binder.names.known, meant):
        if routine.name.rpartition(".")[2] == parts[-1] and len(parts) == 1:
            # The routine's last name finds it already.
            binder.moves_no_data = True
            return
        with pipeline(parts, binder):
            binder.effects.append(do.Write(None, (), reading(routine)))
        return
    place, table = new_place(parts, False, binder), named_table(meant, binder)
    if place != table.place:
        binder.effects.append(do.Define(place, table.columns, DatasetType.VIEW))
        share_rows(Bound(place, table.columns), table, Sharing.SYNONYM, binder)


def create_stream(cursor: Cursor, shift: int, binder: Binder) -> None:
    """Read a Snowflake stream as a view of its table, with the columns that describe each change."""
    place = new_place(new_name(cursor), False, binder)
    source = cursor.find("ON", "CLONE")
    if source is None:
        raise Unreadable("A stream needs the form `CREATE STREAM name ON TABLE table`.")
    rest = cursor.part(source + 1)
    if take(rest, "TABLE", "VIEW", "DYNAMIC TABLE", "EXTERNAL TABLE", "EVENT TABLE", "STAGE") == "STAGE":
        binder.effects.append(do.Define(place, None, DatasetType.VIEW))
        start, parts = rest.offset, rest.name()
        binder.labels.update(word.casefold() for word in parts)
        read_files(place, [f"@{cursor.text[start : rest.tokens[rest.index - 1].end]}"], Capture.VIEW, binder)
        return
    table = named_table(rest.name(), binder)
    columns = table.columns and tuple(dict.fromkeys((*table.columns, *_STREAM_COLUMNS)))
    binder.effects.append(do.Define(place, columns, DatasetType.VIEW))
    share_rows(Bound(place, columns), table, Sharing.STREAM, binder)
