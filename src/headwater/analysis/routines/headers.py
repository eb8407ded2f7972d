"""Reads the header of a routine or trigger."""

from headwater.analysis import effects as do
from headwater.analysis.binding.binder import Binder, relation_of
from headwater.analysis.binding.definitions.triggers import transition_tables, trigger_columns, trigger_name
from headwater.analysis.binding.names import Role
from headwater.analysis.binding.values import Place, PlaceKind, Ref, Value, matching, reading
from headwater.analysis.routines.signatures import read_signature
from headwater.analysis.routines.types import columns_of_type
from headwater.analysis.tokens import Cursor
from headwater.model.lineage.reports import Flow
from headwater.model.lineage.routines import Parameter, Returns


def read_header(cursor: Cursor, package: tuple[str, ...], binder: Binder) -> None:
    """Read the header of a routine or trigger, and enter its body."""
    kind = cursor.peek()
    cursor.index = 1
    cursor.take("IF", "NOT", "EXISTS")
    parts = (*package, *cursor.name()) or ("unnamed",)
    routine, _ = binder.ask(binder.names.routine, parts, Role.NEW)
    if kind == "TRIGGER" and (on := cursor.find("ON")) is not None:
        watched = binder.table(cursor.part(on + 1).name(), Role.INPUT)
        table = watched.place
        runs = () if (execute := cursor.find("EXECUTE")) is None else cursor.part(execute + 2).name()
        routine, _ = binder.ask(binder.names.routine, trigger_name(parts, table, binder, runs), Role.NEW)
        trigger_columns(cursor, routine, watched, binder)
        binder.effects.append(do.Enter(routine, (), table))
        columns = relation_of(watched)
        tested = {
            Ref(table, (matching(name, columns.columns) or [Value(name)])[0].name, Flow.FILTER)
            for name in _tested_columns(cursor, on)
        }
        if runs:
            function, known = binder.ask(binder.names.routine, runs, Role.INPUT)
            binder.effects += [
                do.Attach(function, table, transition_tables(cursor)),
                do.Write(None, (), reading(function) | reading(table) | tested, complete=known),
            ]
        elif tested:
            binder.effects.append(do.Write(None, (), reading(table) | tested))
        return
    if kind not in ("FUNCTION", "PROCEDURE", "PROC"):
        binder.effects.append(do.Enter(routine))
        return
    lists_columns = cursor.find("TABLE") is not None
    signature = read_signature(cursor, kind == "FUNCTION", binder)
    variables = [parameter.name for parameter in signature.parameters]
    if lists_columns and signature.returns is Returns.DECLARED and binder.rules.among("postgres"):
        variables += signature.columns
    binder.effects.append(do.Enter(routine, tuple(variables), None, signature, ".".join(package)))
    for parameter in signature.parameters:
        _shape_parameter(parameter, binder)


def _shape_parameter(parameter: Parameter, binder: Binder) -> None:
    """Give a parameter that is a row or a table the columns of its type."""
    columns = columns_of_type(Cursor.over(parameter.data_type, binder.rules), binder) or None
    if binder.row_type:
        binder.effects.append(do.RowOf(parameter.name, binder.row_type))
    if parameter.is_table:
        binder.effects.append(do.Receive(Place(PlaceKind.TEMPORARY, parameter.name), columns))
    elif columns:
        binder.effects.append(do.Receive(Place(PlaceKind.VARIABLE, parameter.name), columns))


def _tested_columns(trigger: Cursor, on: int) -> list[str]:
    """Return the columns that decide whether a trigger fires: those after UPDATE OF, and in its WHEN."""
    events = trigger.part(trigger.index, on)
    listed = events.part(of + 1).items() if (of := events.find("OF")) else []
    keys = [token.key for token in trigger.tokens]
    dotted = [at + 2 for at in range(on, len(keys)) if keys[at : at + 2] in (["NEW", "."], ["OLD", "."])]
    return [name for item in (*listed, *map(trigger.part, dotted)) if (name := item.column())]
