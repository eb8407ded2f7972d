"""Reads the statements that call a procedure: CALL, EXEC and a bare name."""

import re
from collections.abc import Iterator

from headwater.analysis import effects as do
from headwater.analysis.binding import definitions
from headwater.analysis.binding.binder import Binder, BuiltAtRunTime, relation_of
from headwater.analysis.binding.names import Role
from headwater.analysis.binding.scopes import Scope
from headwater.analysis.binding.targets import Target
from headwater.analysis.binding.values import PlaceKind, Relation, Value, all_of, reading
from headwater.analysis.routines import gaps
from headwater.analysis.routines.applying import apply_call, find_callee
from headwater.analysis.routines.arguments import Argument
from headwater.analysis.routines.assignments import assign
from headwater.analysis.routines.loose_expressions import loose_argument, use_up
from headwater.analysis.scripts.mentions import mentioned_target
from headwater.analysis.scripts.splitting import Piece
from headwater.analysis.tokens import STRING, Cursor
from headwater.model.lineage.reports import Flow

_RUNS_TEXT = re.compile(r"(?i)dbms_sql\.|dbms_utility\.exec|sp_executesql")
# These put their other arguments into their first.
_APPENDS = re.compile(r"(?i)(sys\.)?dbms_lob\.(append|write|writeappend|copy|convertto\w+)")
_SYSTEM_ROUTINE = re.compile(r"(?i)(sys\.|dbms_|system\$)")


def insert_from_call(piece: Piece, binder: Binder) -> bool:
    """Analyse T-SQL's `INSERT INTO t EXEC p`. Return False for any other INSERT."""
    if not binder.rules.among("tsql"):
        return False
    cursor = Cursor.over(piece.text, binder.rules)
    start = cursor.find("EXEC", "EXECUTE")
    result = None if start is None else _call(cursor.part(start), piece, binder)
    if result is None:
        return False
    table = binder.table(mentioned_target(cursor), Role.TARGET)
    if not result.columns:
        binder.effects.append(do.Write(table.place, (), result.rows))
        binder.fault("Columns cannot be traced through a procedure's result. Add their edges by hand.")
        return True
    opening = cursor.part(0, start).find("(")
    listed = None if opening is None else cursor.part(opening, start).group()
    target = Target(relation_of(table), (), binder)
    target.set_in_order([item.column() for item in listed.items()] if listed else [], result.columns)
    target.finish(result.rows)
    return True


def read_call(piece: Piece, binder: Binder) -> bool:
    """Analyse CALL, EXEC, or PL/SQL's bare `name(arguments)`. Return False for any other statement."""
    result = _call(Cursor.over(piece.text, binder.rules), piece, binder)
    if result and result.columns:
        binder.effects.append(do.Write(None, result.columns, result.rows, via=do.Via.RESULT))
    return result is not None


def assign_from_call(piece: Piece, binder: Binder) -> bool:
    """Analyse Snowflake's `variable := (CALL p(...))`. Return False for any other statement."""
    if not piece.into or not re.match(r"(?i)SELECT \(\s*CALL\b", piece.text):
        return False
    inner = Cursor.over(piece.text, binder.rules).part(1).group()
    return bool(inner and _call(inner, piece, binder))


def _call(cursor: Cursor, piece: Piece, binder: Binder) -> Relation | None:
    """Bind a call and return its result set, or return None if the statement is no call."""
    explicit = cursor.take("CALL") or cursor.take("EXEC") or cursor.take("EXECUTE")
    into = piece.into
    if cursor.peek(1) == "=":
        into = (cursor.column(),)
        cursor.index += 1
    dynamic = cursor.peek() in ("IMMEDIATE", "(", STRING, "SP_EXECUTESQL") or cursor.peek().startswith("@")
    if explicit and (
        dynamic or (cursor.tokens[0].key == "EXECUTE" and binder.rules.among("postgres", "mysql"))
    ):
        raise BuiltAtRunTime
    name = cursor.name()
    if not name or not (explicit or (binder.rules.among("oracle") and cursor.peek() in ("(", ""))):
        return None
    if name[-1].casefold() == "sp_rename":
        definitions.sp_rename(cursor, binder)
        return Relation()
    items = (cursor.group() or cursor.part(cursor.index, cursor.find("WITH", "INTO"))).items()
    arguments = [_argument(item, piece.shift, binder) for item in items]
    if cursor.take("INTO"):
        into = tuple(item.part(item.peek() == ":").column() for item in cursor.items())
    values = all_of((argument.value for argument in arguments), Flow.TRANSFORMATION)
    use_up(values, binder)
    callee = find_callee(name, False, binder)
    if not callee.exists and _SYSTEM_ROUTINE.match(".".join(name)):
        binder.dynamic = bool(_RUNS_TEXT.search(".".join(name)))
        if _APPENDS.fullmatch(".".join(name)) and arguments and arguments[0].variable:
            binder.outputs.append((arguments[0].variable, Relation((Value("", values),))))
        return Relation()
    binder.effects.append(do.Write(None, (), reading(callee.place)))
    if callee.overloads == ():
        unknown = Relation((Value("", gaps.coming_out(callee.place.name)),), reading(callee.place))
        marked = (a.variable for a, item in zip(arguments, items, strict=True) if _is_marked_output(item))
        binder.outputs += ((variable, unknown) for variable in marked if variable)
        if not binder.rules.among("tsql"):
            binder.effects += _may_set(arguments, unknown, binder)
        returned, selected = unknown, Relation((), reading(callee.place))
    else:
        results = apply_call(callee, arguments, Scope(binder), binder.at)
        returned, selected = results.returned, results.selected
    if into:
        status = binder.rules.among("tsql") and callee.overloads == ()
        assign(
            into, Relation((Value(""),)) if status else returned, None, piece.certain, binder, do.Via.RESULT
        )
    return selected


def _may_set(arguments: list[Argument], unknown: Relation, binder: Binder) -> Iterator[do.Write]:
    """Yield the writes of a procedure whose parameters are not known: it sets the variables that have no value yet."""
    body = binder.ask(binder.names.body)
    outputs = {p.name for p in body.signature.parameters if not p.is_input} if body and body.signature else ()
    for argument in arguments:
        for ref in argument.value.refs if argument.variable and "." not in argument.variable else ():
            if ref.place.kind is PlaceKind.VARIABLE and not ref.place.namespace:
                via = do.Via.RESULT if ref.place.name in outputs else do.Via.GUESS
                yield do.Write(ref.place, unknown.columns, unknown.rows, via=via)


def _argument(item: Cursor, shift: int, binder: Binder) -> Argument:
    """Bind one argument, which may be given as `name => value`, `name := value` or `@name = value OUTPUT`."""
    arrow = (item.peek(1), item.peek(2)) == ("=", ">")
    name = ""
    if arrow or item.peek(1) == ":=" or (item.peek(1) == "=" and binder.rules.among("tsql")):
        name = item.column().casefold()
        item.index += 1 + arrow
    is_output = _is_marked_output(item)
    argument = loose_argument(item.part(item.index, len(item.tokens) - is_output), shift, binder)
    # T-SQL sets only the variables that the call marks.
    variable = argument.variable if is_output or not binder.rules.among("tsql") else ""
    return argument._replace(name=name, variable=variable)


def _is_marked_output(item: Cursor) -> bool:
    return item.rules.among("tsql") and len(item.tokens) > 1 and item.tokens[-1].key in ("OUT", "OUTPUT")
