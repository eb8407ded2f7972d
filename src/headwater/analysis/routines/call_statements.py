"""Reads the statements that call a procedure: CALL, EXEC and a bare name."""

import re

from headwater.analysis import effects as do
from headwater.analysis.binding import definitions
from headwater.analysis.binding.binder import Binder, BuiltAtRunTime
from headwater.analysis.binding.names import Role
from headwater.analysis.binding.values import reading
from headwater.analysis.scripts.mentions import mentioned_target
from headwater.analysis.scripts.splitting import Piece
from headwater.analysis.tokens import STRING, Cursor

_RUNS_TEXT = re.compile(r"(?i)dbms_sql\.|dbms_utility\.exec|sp_executesql")
_SYSTEM_ROUTINE = re.compile(r"(?i)(sys\.|dbms_|system\$)")


def insert_from_call(piece: Piece, binder: Binder) -> bool:
    """Analyse T-SQL's `INSERT INTO t EXEC p`. Return False for any other INSERT."""
    if not binder.rules.among("tsql"):
        return False
    cursor = Cursor.over(piece.text, binder.rules)
    call = cursor.find("EXEC", "EXECUTE")
    if call is None or not read_call(cursor.part(call), binder):
        return False
    rows = frozenset(ref for effect in binder.effects if isinstance(effect, do.Write) for ref in effect.rows)
    binder.effects.append(do.Write(binder.table(mentioned_target(cursor), Role.TARGET).place, (), rows))
    binder.fault("Columns cannot be traced through a procedure's result. Add their edges by hand.")
    return True


def read_call(cursor: Cursor, binder: Binder) -> bool:
    """Analyse CALL, EXEC, or PL/SQL's bare `name(arguments)`. Return False for any other statement."""
    explicit = cursor.take("CALL") or cursor.take("EXEC") or cursor.take("EXECUTE")
    if cursor.peek(1) == "=":
        cursor.index += 2
    dynamic = cursor.peek() in ("IMMEDIATE", "(", STRING, "SP_EXECUTESQL") or cursor.peek().startswith("@")
    if explicit and (
        dynamic or (cursor.tokens[0].key == "EXECUTE" and binder.rules.among("postgres", "mysql"))
    ):
        raise BuiltAtRunTime
    name = cursor.name()
    if not name or not (explicit or (binder.rules.among("oracle") and cursor.peek() in ("(", ""))):
        return False
    if name[-1].casefold() == "sp_rename":
        definitions.sp_rename(cursor, binder)
    elif _SYSTEM_ROUTINE.match(".".join(name)):
        binder.dynamic = bool(_RUNS_TEXT.search(".".join(name)))
    else:
        routine, _ = binder.ask(binder.names.routine, name, Role.INPUT)
        binder.effects.append(do.Write(None, (), reading(routine)))
    return True
