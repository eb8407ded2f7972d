"""Reads the header of a routine or trigger."""

from headwater.analysis import effects as do
from headwater.analysis.binding.binder import Binder
from headwater.analysis.binding.definitions.triggers import trigger_columns
from headwater.analysis.binding.names import Role
from headwater.analysis.binding.values import Ref, reading
from headwater.analysis.tokens import Cursor
from headwater.model.lineage.reports import Flow


def read_header(cursor: Cursor, package: tuple[str, ...], binder: Binder) -> None:
    """Read the header of a routine or trigger, and enter its body."""
    kind = cursor.peek()
    cursor.index = 1
    cursor.take("IF", "NOT", "EXISTS")
    routine, _ = binder.ask(binder.names.routine, (*package, *cursor.name()) or ("unnamed",), Role.NEW)
    if kind == "TRIGGER" and (on := cursor.find("ON")) is not None:
        watched = binder.table(cursor.part(on + 1).name(), Role.INPUT)
        trigger_columns(cursor, routine, watched, binder)
        table = watched.place
        binder.effects.append(do.Enter(routine, (), table))
        if (execute := cursor.find("EXECUTE")) is not None and (name := cursor.part(execute + 2).name()):
            function, known = binder.ask(binder.names.routine, name, Role.INPUT)
            tested = {Ref(table, column, Flow.FILTER) for column in _tested_columns(cursor, on)}
            binder.effects += [
                do.Attach(function, table),
                do.Write(None, (), reading(function) | reading(table) | tested, complete=known),
            ]
        return
    parameters = []
    for item in (cursor.group() or cursor).items():
        while item.peek() in ("IN", "OUT", "INOUT", "VARIADIC"):
            item.index += 1
        parameters.append(item.column().casefold())
    binder.effects.append(do.Enter(routine, tuple(parameters)))


def _tested_columns(trigger: Cursor, on: int) -> list[str]:
    """Return the columns that decide whether a trigger fires: those after UPDATE OF, and in its WHEN."""
    events = trigger.part(trigger.index, on)
    listed = events.part(of + 1).items() if (of := events.find("OF")) else []
    keys = [token.key for token in trigger.tokens]
    dotted = [at + 2 for at in range(on, len(keys)) if keys[at : at + 2] in (["NEW", "."], ["OLD", "."])]
    return [name for item in (*listed, *map(trigger.part, dotted)) if (name := item.column())]
