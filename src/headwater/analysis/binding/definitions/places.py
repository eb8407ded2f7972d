"""What the readers share: binding the tables and queries that a definition holds, and filling a table."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from headwater.analysis import effects as do
from headwater.analysis.binding.binder import Binder, relation_of
from headwater.analysis.binding.definitions.phrases import take
from headwater.analysis.binding.expressions import described
from headwater.analysis.binding.locations import location
from headwater.analysis.binding.names import Bound, Role
from headwater.analysis.binding.scopes import Scope, Table
from headwater.analysis.binding.values import (
    ANY,
    Place,
    PlaceKind,
    Ref,
    Refs,
    Relation,
    Value,
    matching,
    reading,
)
from headwater.analysis.completeness.written_names import written_names
from headwater.analysis.parsing import parse
from headwater.analysis.tokens import Cursor
from headwater.model.lineage.reports import Capture, DatasetType, Flow, SchemaField

Reader = Callable[[Cursor, int, Binder], None]


def new_place(parts: do.Parts, temporary: bool, binder: Binder) -> Place:
    """Return the place of a table or view that is being created."""
    return binder.names.temporary_place(parts) if temporary and parts else binder.table(parts, Role.NEW).place


def new_name(cursor: Cursor) -> do.Parts:
    """Pass the name of what is being created."""
    take(cursor, "IF NOT EXISTS")
    return cursor.name()


def named_table(parts: do.Parts, binder: Binder) -> Bound:
    """Bind a table that a definition points to without querying it. It may be defined further down."""
    late, binder.late = binder.late, True
    roles = dict(binder.tables)
    bound = binder.table(parts, Role.INPUT)
    # No other word of the statement can be one of its columns, as with a table that is being created.
    binder.tables[bound], binder.late = roles.get(bound, Role.NEW), late
    return bound


def fill(place: Place, source: Relation, binder: Binder, view: bool = False) -> None:
    """Define a table or view as the result of a query."""
    seen: set[str | None] = set()
    columns = []
    for position, column in enumerate(source.columns):
        repeated = column.name is not None and column.name in seen
        columns.append(column.named(f"{column.name}_{position}") if repeated else column)
        seen.add(column.name)
    fields = None if source.has_gap else tuple(SchemaField(c.name or "", c.data_type) for c in columns)
    binder.effects.append(do.Define(place, fields, DatasetType.VIEW if view else DatasetType.TABLE))
    binder.effects.append(
        do.Write(place, tuple(columns), source.rows, Capture.VIEW if view else Capture.QUERY)
    )


def copy_rows(
    source: Bound, target: Bound, capture: Capture, binder: Binder, rows: Refs = frozenset()
) -> None:
    """Record that the rows of one table go into another, each column into the one of its name."""
    binder.depend_on(source.place)
    binder.depend_on(target.place)
    given, taken = (
        relation_of(Bound(table.place, table.columns or other.columns or ())).columns
        for table, other in ((source, target), (target, source))
    )
    columns = (value.named(into.name) for into in taken for value in matching(into.name or "", given))
    binder.effects.append(do.Write(target.place, tuple(columns), rows | reading(source.place), capture))


def read_files(place: Place, addresses: Iterable[str], capture: Capture, binder: Binder) -> None:
    """Record that a table's rows come from files, if there are any."""
    if rows := frozenset(ref for address in addresses if address for ref in reading(location(address))):
        # Lineage sees through a temporary table, so what is read from it has to lead to the files.
        fields = Value(None, frozenset(Ref(ref.place, ANY, Flow.IDENTITY) for ref in rows))
        binder.effects.append(
            do.Write(place, (fields,) if place.kind is PlaceKind.TEMPORARY else (), rows, capture)
        )


def query(part: Cursor, shift: int, scope: Scope, head: str = "", tail: str = "") -> Relation:
    """Bind the remaining tokens, between `head` and `tail`, as a query or a writing statement."""
    tree = parse(f"{head}{part.rest()}{tail}", shift + part.offset - len(head), scope.binder)
    return scope.binder.query(tree, scope)


def expression(part: Cursor, shift: int, scope: Scope) -> Value:
    """Bind the remaining tokens as one expression."""
    inner = part.part(part.index)
    if (group := inner.group()) and not inner.peek() and group.peek() not in ("SELECT", "WITH"):
        part = group
    head = "SELECT ("
    tree = parse(f"{head}{part.rest()}\n)", shift + part.offset - len(head), scope.binder)
    [bracketed] = tree.expressions
    return described(bracketed.this if bracketed.key == "paren" else bracketed, scope)


def table_scope(table: Bound, binder: Binder) -> Scope:
    """Return a scope in which the columns of one table can be named."""
    scope, relation = Scope(binder), relation_of(table)
    scope.tables, scope.columns = [Table(tuple(table.place.name.split(".")), relation)], relation.columns
    return scope


def own_columns(part: Cursor, table: Bound) -> list[str]:
    """Return the table's columns among the remaining tokens. If those are unknown, any word that could be one."""
    names = [
        n for n in written_names(part.part(part.index), 0) if n.after != "(" and n.before not in (":", "AS")
    ]
    if table.columns is None:
        return [part.rules.fold(name.parts[-1], True) for name in names if not name.is_sql_word]
    columns = relation_of(table).columns
    return [c.name for name in names for word in name.parts for c in matching(word, columns) if c.name]


def column_refs(table: Bound, names: Iterable[str], flow: Flow = Flow.UNSPECIFIED) -> Refs:
    """Return reads of a table's columns, spelled as the table has them."""
    columns = relation_of(table).columns
    spelled = (next((c.name for c in matching(name, columns)), name) for name in names)
    return frozenset(Ref(table.place, name, flow) for name in spelled)


def refer(holder: Place, refs: Refs, label: str | None, binder: Binder, direct: bool = True) -> None:
    if refs and holder.kind is not PlaceKind.TEMPORARY:
        binder.effects.append(do.Refer(holder, refs, label, direct))


def unrefer(holder: Place, label: str, binder: Binder) -> None:
    # Defining a routine does not run it.
    if holder.kind is not PlaceKind.TEMPORARY and not binder.ask(binder.names.body):
        binder.effects.append(do.Unrefer(holder, label))


def routine_place(parts: do.Parts, role: Role, binder: Binder) -> Place:
    return binder.ask(binder.names.routine, parts or ("unnamed",), role)[0]


@contextmanager
def pipeline(parts: do.Parts, binder: Binder) -> Iterator[Place]:
    """Record what is bound within as the body of a pipeline, for an object that runs SQL but is no routine."""
    place = routine_place(parts, Role.NEW, binder)
    binder.late = True
    binder.effects.append(do.Enter(place, fixes_stars=binder.fixes_stars))
    yield place
    binder.effects.append(do.Leave())
