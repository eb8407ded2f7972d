"""Finds where a statement ends that has no semicolon."""

from headwater.analysis.tokens import Cursor

ROUTINES = ("PROCEDURE", "PROC", "FUNCTION", "TRIGGER", "PACKAGE", "TASK", "EVENT")
DML = ("SELECT", "INSERT", "UPDATE", "DELETE", "MERGE")
_TSQL_STARTS = {
    *DML,
    *(
        "WITH",
        "CREATE",
        "ALTER",
        "DROP",
        "TRUNCATE",
        "DECLARE",
        "SET",
        "EXEC",
        "EXECUTE",
        "IF",
        "ELSE",
        "USE",
    ),
    *("WHILE", "BEGIN", "END", "RETURN", "PRINT", "COMMIT", "ROLLBACK", "OPEN", "CLOSE", "FETCH", "THROW"),
    *("BULK", "DEALLOCATE", "RAISERROR", "GRANT", "BREAK", "CONTINUE", "GOTO", "WAITFOR"),
}
_OBJECTS = {"TABLE", "VIEW", "INDEX", *ROUTINES}


def tsql_end(cursor: Cursor, condition: bool = False) -> int:
    """Return the index at which a T-SQL statement ends.

    T-SQL needs no semicolons, so that is the first keyword that cannot continue the statement.
    """
    tokens, verb = cursor.tokens, "" if condition else cursor.peek()
    for index in cursor.outermost():
        key, before = tokens[index].key, tokens[index - 1].key
        after = [token.key for token in tokens[index + 1 : index + 4]]
        if verb == "INSERT" and key == "VALUES":
            verb = "SELECT"
        if key not in _TSQL_STARTS or index == cursor.index:
            continue
        if (verb == "WITH" and key in DML) or (verb == "INSERT" and key in ("SELECT", "EXEC", "EXECUTE")):
            verb = key
        elif verb == "UPDATE" and key == "SET":
            verb = "SELECT"
        elif not (
            (key == "WITH" and (after[1:] != ["AS", "("] or verb == "CREATE"))
            or before in ("UNION", "ALL", "EXCEPT", "INTERSECT", "AS", "FOR", "THEN", "ROWS", ".", ",", "OR")
            or (key == "SET" and before in ("UPDATE", "DELETE"))
            or (key, before) == ("INSERT", "BULK")
            or (key == "UPDATE" and after[:1] == ["("])
            or (key == "IF" and verb in ("DROP", "ALTER") and after[:1] == ["EXISTS"] and after[1:2] != ["("])
            or (
                verb in ("ALTER", "GRANT")
                and key in ("DROP", "ALTER", *DML)
                and not _OBJECTS.intersection(after[:1])
            )
        ):
            return index
    return len(tokens)
