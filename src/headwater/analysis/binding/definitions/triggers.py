"""Reads what runs when a table changes or a time comes: PostgreSQL's rules, triggers' columns, alerts and tasks."""

from headwater.analysis import effects as do
from headwater.analysis.binding.binder import Binder, Unreadable, relation_of
from headwater.analysis.binding.definitions.phrases import after, before, clauses, phrase_at, take
from headwater.analysis.binding.definitions.places import (
    column_refs,
    expression,
    fill,
    named_table,
    new_name,
    own_columns,
    pipeline,
    query,
    refer,
    routine_place,
    unrefer,
)
from headwater.analysis.binding.names import Bound, Role
from headwater.analysis.binding.scopes import Scope, Table
from headwater.analysis.binding.values import Place, Refs, Value, matching, reading, through
from headwater.analysis.tokens import Cursor
from headwater.model.lineage.reports import Flow


def create_rule(cursor: Cursor, shift: int, binder: Binder) -> None:
    """Read a PostgreSQL rule as a pipeline that is named after its table."""
    name = cursor.column()
    if not cursor.take("AS", "ON"):
        # SQL Server's rule is a check on a value.
        binder.moves_no_data = True
        return
    event, rest, actions = cursor.peek(), after(cursor, "TO"), after(cursor, "DO")
    if not rest or not actions:
        raise Unreadable("A rule needs the form `AS ON event TO table DO action`.")
    table = named_table(rest.name(), binder)
    take(actions, "ALSO", "INSTEAD")
    binder.late = binder.fixes_stars = True
    if event == "SELECT":
        fill(table.place, query(actions, shift, Scope(binder)), binder, view=True)
        return
    scope = Scope(binder)
    scope.tables = [Table((version,), relation_of(table)) for version in ("new", "old")]
    with pipeline((*table.place.name.split("."), name), binder):
        rows = reading(table.place)
        if rest.take("WHERE"):
            own = scope.child(relation_of(table).columns)
            rows |= through(Flow.FILTER, expression(before(rest, "DO"), shift, own).refs)
        binder.effects.append(do.Write(None, (), rows, complete=True))
        listed = actions.part(0)
        listed.index = actions.index
        several = listed.group()
        for _, action in clauses(several if several and not listed.peek() else actions, ";"):
            if action.peek() not in ("", "NOTHING", "NOTIFY"):
                _act(action, rows, shift, scope)
            elif action.take("NOTIFY"):
                binder.labels.add(action.column().casefold())


def _act(action: Cursor, rows: Refs, shift: int, scope: Scope) -> None:
    """Bind a statement that runs only where `rows` let it."""
    effects = scope.binder.effects
    first = len(effects)
    result = query(action, shift, scope.child())
    for index, effect in enumerate(effects[first:], first):
        if isinstance(effect, do.Write):
            effects[index] = do.Write(effect.place, effect.columns, effect.rows | rows)
    if result.columns:
        effects.append(do.Write(None, result.columns, result.rows))


def drop_rule(cursor: Cursor, shift: int, binder: Binder) -> None:
    binder.moves_no_data = True
    take(cursor, "IF EXISTS")
    name = cursor.column()
    if cursor.take("ON"):
        table = binder.table(cursor.name(), Role.TARGET).place
        _drop_pipeline((*table.name.split("."), name), binder)


def _drop_pipeline(parts: do.Parts, binder: Binder) -> None:
    place = routine_place(parts, Role.TARGET, binder)
    if binder.ask(binder.names.exists, place) and not binder.ask(binder.names.signatures, place):
        binder.effects.append(do.Drop(place))


def trigger_label(name: str) -> str:
    return f"trigger {name.rpartition('.')[2]}"


def trigger_name(parts: do.Parts, table: Place, binder: Binder, runs: do.Parts = ()) -> do.Parts:
    """Return the name of a trigger's pipeline, which starts with its table's if a routine has the trigger's own."""
    is_taken = parts[-1:] == runs[-1:] or binder.ask(binder.names.callee, parts, True).overloads
    return (*table.name.split("."), parts[-1]) if is_taken else parts


def transition_tables(header: Cursor) -> tuple[str, ...]:
    """Return the names that `REFERENCING NEW TABLE AS name` gives to the changed rows."""
    keys = [token.key for token in header.tokens]
    starts = (at + 2 for at in range(len(keys)) if keys[at : at + 2] in (["NEW", "TABLE"], ["OLD", "TABLE"]))
    return tuple(header.part(at + (keys[at : at + 1] == ["AS"])).column() for at in starts)


def trigger_columns(header: Cursor, trigger: Place, table: Bound, binder: Binder) -> None:
    """Record the columns that a PostgreSQL trigger names after UPDATE OF, in WHEN or as arguments.

    The table holds them, since triggers of one name on several tables are one pipeline.
    """
    call = after(header, "EXECUTE FUNCTION", "EXECUTE PROCEDURE")
    if not call:
        return
    function = call.name()
    given = [item.column() for item in (call.group() or call).items()]
    columns = relation_of(table).columns
    arguments = [
        name for name in given if matching(name, columns) or (not table.columns and name.isidentifier())
    ]
    parts = dict(clauses(before(header, "EXECUTE"), "UPDATE OF", "OR", "ON", "WHEN"))
    names = [item.column() for item in parts["UPDATE OF"].items()] if "UPDATE OF" in parts else []
    names += own_columns(parts["WHEN"], table) if "WHEN" in parts else []
    label = trigger_label(trigger.name)
    refer(table.place, column_refs(table, names), label, binder)
    refer(table.place, column_refs(table, arguments), label, binder, direct=False)
    if function and function[-1].startswith("tsvector_update_trigger") and len(given) > 2:
        words = Value(
            given[0], column_refs(table, given[2:], Flow.TRANSFORMATION), function=function[-1].upper()
        )
        binder.effects.append(do.Write(table.place, (words,)))


def drop_trigger(cursor: Cursor, shift: int, binder: Binder) -> None:
    binder.moves_no_data = True
    take(cursor, "IF EXISTS")
    for item in cursor.items():
        parts = item.name()
        if parts and item.take("ON") and not phrase_at(item, ("DATABASE", "ALL SERVER")):
            table = binder.table(item.name(), Role.TARGET).place
            unrefer(table, trigger_label(parts[-1]), binder)
            parts = trigger_name(parts, table, binder)
        _drop_pipeline(parts, binder)


def create_alert(cursor: Cursor, shift: int, binder: Binder) -> None:
    """Read Snowflake's `CREATE ALERT ... IF (EXISTS (query)) THEN action` as a pipeline."""
    parts = new_name(cursor)
    condition, action = after(cursor, "IF"), after(cursor, "THEN")
    if not condition or not action:
        raise Unreadable("An alert needs the form `IF (EXISTS (query)) THEN action`.")
    with pipeline(parts, binder):
        rows = through(Flow.FILTER, expression(before(condition, "THEN"), shift, Scope(binder)).refs)
        binder.effects.append(do.Write(None, (), rows, complete=True))
        _scheduled(action, rows, shift, binder)


def alter_task(cursor: Cursor, shift: int, binder: Binder) -> None:
    """Read the ALTER of a task or event. Only a new statement moves data."""
    take(cursor, "IF EXISTS")
    parts = cursor.name()
    if action := after(cursor, "MODIFY AS", "DO"):
        with pipeline(parts, binder):
            _scheduled(action, frozenset(), shift, binder)
    else:
        binder.moves_no_data = True


def _scheduled(action: Cursor, rows: Refs, shift: int, binder: Binder) -> None:
    if not action.take("CALL"):
        _act(action, rows, shift, Scope(binder))
    elif not action.peek().startswith("SYSTEM$"):
        binder.effects.append(do.Write(None, (), reading(routine_place(action.name(), Role.INPUT, binder))))
