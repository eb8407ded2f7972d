"""Finds the columns that a PostgreSQL statement needs because its rows have the type of a table's."""

from collections.abc import Iterable

from headwater.analysis import effects as do
from headwater.analysis.binding.binder import Binder
from headwater.analysis.binding.names import Role
from headwater.analysis.binding.values import PlaceKind, Ref
from headwater.analysis.completeness.written_names import WrittenName
from headwater.analysis.tokens import Cursor
from headwater.model.lineage.reports import Flow

_TRANSITION = (
    "{} is not known, and may be the trigger's transition table. "
    "Import its definition, or the trigger together with this function."
)


def cast_types(cursor: Cursor, names: Iterable[WrittenName], shift: int = 0) -> list[WrittenName]:
    """Return the names after `::` that may be those of tables."""
    if "::" not in cursor.text or not cursor.rules.among("postgres"):
        return []
    after_colon = (name for name in names if ":" in name.before and not name.is_sql_word)
    return [name for name in after_colon if cursor.text[: name.at[0] - shift].rstrip().endswith("::")]


def note_cast_fields(cursor: Cursor, names: list[WrittenName], shift: int, binder: Binder) -> None:
    """Refer to each column of a table after `::` that the statement names, as in `(value::orders).total`."""
    for name in cast_types(cursor, names, shift):
        words = {other.parts[-1].casefold() for other in names}
        for bound in binder.ask(binder.names.known, name.parts):
            named = [column.name for column in bound.columns or () if column.name.casefold() in words]
            binder.named.update(Ref(bound.place, column, Flow.UNSPECIFIED, name.at) for column in named)


def doubt_transition_tables(names: list[WrittenName], binder: Binder) -> None:
    """Add a blind spot where a trigger function reads an unknown table as if it were that of its trigger."""
    watched = binder.ask(binder.names.watched) if binder.rules.among("postgres") else ()
    for bound, role in binder.tables.items() if watched else ():
        is_bare = any(name.parts == (bound.place.name.rpartition(".")[2],) for name in names)
        if role is Role.INPUT and bound.place.kind is PlaceKind.DATASET and bound.columns is None and is_bare:
            read = {ref.column for ref in binder.named if ref.place == bound.place}
            refs = frozenset(
                Ref(table.place, column.name, Flow.UNSPECIFIED)
                for table in watched
                for column in table.columns or ()
                if binder.star or column.name in read or read == {None}
            )
            if refs:
                binder.unaccounted.append(
                    do.Unaccounted(_TRANSITION.format(bound.place.name), binder.at, refs)
                )
