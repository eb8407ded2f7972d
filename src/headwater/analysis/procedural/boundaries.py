"""Finds where a statement ends that has no semicolon."""

from copy import copy

from headwater.analysis.tokens import Cursor

ROUTINES = ("PROCEDURE", "PROC", "FUNCTION", "TRIGGER", "PACKAGE", "TASK", "EVENT")
DML = ("SELECT", "INSERT", "UPDATE", "DELETE", "MERGE")
_PRIVILEGES = ("GRANT", "DENY", "REVOKE")
_STARTS = {
    *DML,
    *_PRIVILEGES,
    *("WITH", "CREATE", "ALTER", "DROP", "TRUNCATE", "DECLARE", "SET", "EXEC", "EXECUTE", "IF", "ELSE"),
    *("WHILE", "BEGIN", "END", "RETURN", "PRINT", "COMMIT", "ROLLBACK", "OPEN", "CLOSE", "FETCH", "THROW"),
    *("BULK", "DEALLOCATE", "RAISERROR", "BREAK", "CONTINUE", "GOTO", "WAITFOR", "USE", "REVERT", "SAVE"),
    *("DBCC", "CHECKPOINT", "RECONFIGURE", "BACKUP", "RESTORE", "KILL"),
}
_SET_OPERATORS = ("UNION", "EXCEPT", "INTERSECT", "MINUS")
# After one of these, a statement is part of the one around it.
_INTRODUCERS = ("AS", ",", ".", "FOR", "THEN", "OR")
_SETTINGS = ("SET", "USE", "COMMIT", "ROLLBACK", "DROP", "TRUNCATE")
_OBJECTS = {"TABLE", "VIEW", "INDEX", *ROUTINES}
# Pairs of words in T-SQL whose second starts no statement.
_PHRASES = {
    *(("UPDATE", "SET"), ("DELETE", "SET"), ("BULK", "INSERT"), ("ROWS", "FETCH"), ("ROW", "FETCH")),
    *(("WITH", "GRANT"), ("WITH", "ROLLBACK"), ("WITH", "EXECUTE"), ("WITH", "EXEC")),
}


def is_label(cursor: Cursor) -> bool:
    """Whether a label such as `retry:` stands at the cursor."""
    return cursor.peek().isidentifier() and cursor.peek(1) == ":" and cursor.peek(2) != ":"


def tsql_end(cursor: Cursor, condition: bool = False) -> int:
    """Return the index at which a T-SQL statement ends.

    T-SQL needs no semicolons, so that is the first keyword that cannot continue the statement.
    """
    verb = "" if condition else cursor.peek()
    here = copy(cursor)
    for index in cursor.outermost():
        here.index = index
        key, before = here.peek(), here.peek(-1)
        if index == cursor.index:
            continue
        if is_label(here) and before != ":":
            return index
        if verb == "INSERT" and (key == "VALUES" or (key, here.peek(1)) == ("(", "SELECT")):
            verb = "SELECT"
        elif key == "WITH":
            if not _starts_ctes(here):
                continue
            if before not in _INTRODUCERS and verb != "CREATE":
                return index
            verb = key
        elif (verb == "WITH" and key in DML) or (verb == "INSERT" and key in ("SELECT", "EXEC", "EXECUTE")):
            verb = key
        elif (verb, key) in (("UPDATE", "SET"), *((privilege, "TO") for privilege in _PRIVILEGES)):
            verb = "SELECT"
        elif key in _STARTS and not _continues(here, verb):
            return index
    return len(cursor.tokens)


def _starts_ctes(here: Cursor) -> bool:
    rest = copy(here)
    rest.index += 2
    rest.group()
    return here.peek(1) == "XMLNAMESPACES" or (here.peek(1) != "(" and rest.take("AS", "("))


def _continues(here: Cursor, verb: str) -> bool:
    """Whether a word that can start a T-SQL statement is part of the one that `verb` started."""
    before, key, after = here.peek(-1), here.peek(), here.peek(1)
    if before in (*_INTRODUCERS, *_SET_OPERATORS, *_PRIVILEGES) or (before, key) in _PHRASES:
        return True
    if (here.peek(-2), before) == ("UNION", "ALL") or (key, after) in (("MERGE", "JOIN"), ("UPDATE", "(")):
        return True
    if key == "IF":
        return verb in ("DROP", "ALTER") and after == "EXISTS" and here.peek(2) != "("
    return verb == "ALTER" and (
        (key in ("DROP", "ALTER") and after not in (*_OBJECTS, "SCHEMA", "DATABASE", "TYPE"))
        or (key in ("DELETE", "UPDATE") and before == "ON")
        or (key, after) in (("SET", "("), ("MERGE", "RANGE"))
    )


def statement_end(cursor: Cursor) -> int:
    """Return the index at which a statement ends, outside T-SQL: at its semicolon, unless that is plainly missing."""
    verb = cursor.peek()
    holds_statements = cursor.peek(1) in ("SCHEMA", "PUBLICATION") and verb != "USE"
    if verb not in (*DML, *_SETTINGS, "CREATE", "ALTER") or holds_statements:
        return len(cursor.tokens)
    has_query = False
    here = copy(cursor)
    for index in cursor.outermost():
        here.index = index
        key = here.peek()
        if index > cursor.index and key in _STARTS and _starts_another(here, verb, has_query):
            return index
        has_query = key == "SELECT" or (has_query and key not in _SET_OPERATORS)
    return len(cursor.tokens)


def _starts_another(here: Cursor, verb: str, has_query: bool) -> bool:
    """Whether a statement starts here that cannot be part of the one that `verb` started."""
    before, key, after = here.peek(-1), here.peek(), here.peek(1)
    if before in (*_INTRODUCERS, "=", ">", "DO", "ELSE", "BEGIN", "ALSO", "INSTEAD", "KEY"):
        return False
    if key == "CREATE":
        return after == "OR" or not _OBJECTS.isdisjoint((after, here.peek(2)))
    if "\n" not in here.text[here.tokens[here.index - 1].end : here.offset]:
        return False
    if verb in _SETTINGS and key in (*DML, "WITH", "SET", "USE"):
        return after != "("
    match key:
        case "ALTER" | "DROP" | "TRUNCATE":
            return after in ("TABLE", "VIEW") and (verb, key) != ("ALTER", "DROP")
        case "INSERT" | "MERGE" | "DELETE":
            return after in ("INTO", "FROM") and verb != "MERGE" and (verb != "CREATE" or has_query)
        case "UPDATE":
            return "SET" in (here.peek(2), here.peek(3)) and verb in DML[:4]
        case "SELECT":
            return has_query or verb in ("UPDATE", "DELETE")
        case "USE" | "GRANT":
            return has_query and after not in ("INDEX", "KEY", "FROM", ",")
    return key == "SET" and here.peek(2) in ("ON", "OFF")
