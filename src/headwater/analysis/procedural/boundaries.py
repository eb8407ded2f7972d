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
    *("BULK", "DEALLOCATE", "RAISERROR", "GRANT", "BREAK", "CONTINUE", "GOTO", "WAITFOR", "DENY", "REVOKE"),
    *("REVERT", "SAVE", "DBCC", "CHECKPOINT", "RECONFIGURE", "BACKUP", "RESTORE", "KILL"),
}
_SET_OPERATORS = ("UNION", "EXCEPT", "INTERSECT", "MINUS")
# After one of these, a statement is part of the one around it.
_INTRODUCERS = ("AS", ",", "=", ">", "FOR", "THEN", "DO", "ELSE", "BEGIN", "ALSO", "INSTEAD", "REPLACE", "OR")
_SETTINGS = ("SET", "USE", "COMMIT", "ROLLBACK", "DROP", "TRUNCATE")
_OBJECTS = {"TABLE", "VIEW", "INDEX", *ROUTINES}


def tsql_end(cursor: Cursor, condition: bool = False) -> int:
    """Return the index at which a T-SQL statement ends.

    T-SQL needs no semicolons, so that is the first keyword that cannot continue the statement.
    """
    tokens, verb = cursor.tokens, "" if condition else cursor.peek()
    for index in cursor.outermost():
        key, before = tokens[index].key, tokens[index - 1].key
        after = [token.key for token in tokens[index + 1 : index + 4]]
        if verb == "INSERT" and (key == "VALUES" or (key, after[:1]) == ("(", ["SELECT"])):
            verb = "SELECT"
        if index > cursor.index and is_label(cursor.part(index, index + 3)) and before not in ("'", ":"):
            return index
        if (key, before) == ("WITH", "AS") and verb in ("CREATE", "ALTER"):
            verb = "WITH"
            continue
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
            or (key == "MERGE" and after[:1] in (["JOIN"], ["RANGE"]))
            or (key == "SET" and verb == "ALTER" and after[:1] == ["("])
            or (
                key in ("EXEC", "EXECUTE", "CREATE", "BACKUP")
                and before in ("GRANT", "DENY", "REVOKE", "WITH")
            )
            or (key, before)
            in (("GRANT", "WITH"), ("GRANT", "REVOKE"), ("FETCH", "ROW"), ("ROLLBACK", "WITH"))
            or (key == "UPDATE" and after[:1] == ["("])
            or (key == "IF" and verb in ("DROP", "ALTER") and after[:1] == ["EXISTS"] and after[1:2] != ["("])
            or (
                verb in ("ALTER", "GRANT", "DENY", "REVOKE")
                and key in ("DROP", "ALTER", *DML)
                and not _OBJECTS.intersection(after[:1])
            )
        ):
            return index
    return len(tokens)


def is_label(cursor: Cursor) -> bool:
    """Whether a label such as `retry:` stands at the cursor."""
    return cursor.peek().isidentifier() and cursor.peek(1) == ":" and cursor.peek(2) != ":"


def statement_end(cursor: Cursor) -> int:
    """Return the index at which a statement ends, outside T-SQL: at its semicolon, unless that is plainly missing."""
    tokens, verb = cursor.tokens, cursor.peek()
    if verb not in (*DML, *_SETTINGS, "CREATE", "ALTER") or (
        cursor.peek(1) in ("SCHEMA", "PUBLICATION") and verb != "USE"
    ):
        return len(tokens)
    has_query = False
    for index in cursor.outermost():
        key, before = tokens[index].key, tokens[index - 1]
        if index > cursor.index and key in _TSQL_STARTS and before.key not in (*_INTRODUCERS, "."):
            after = [token.key for token in tokens[index + 1 : index + 4]]
            new_line = "\n" in cursor.text[before.end : tokens[index].start]
            if _defines(key, after) and (new_line or key == "CREATE") and (verb, key) != ("ALTER", "DROP"):
                return index
            writes = (key, *after[:1]) in (("INSERT", "INTO"), ("MERGE", "INTO"), ("DELETE", "FROM"))
            if new_line and (
                (verb in _SETTINGS and key in (*DML, "WITH", "SET", "USE") and after[:1] != ["("])
                or (writes and verb != "MERGE" and (verb != "CREATE" or has_query))
                or (key == "SELECT" and (has_query or verb in ("UPDATE", "DELETE")))
                or (key == "UPDATE" and "SET" in after[1:] and verb in DML[:4] and before.key != "KEY")
                or (key == "USE" and after[:1] not in (["INDEX"], ["KEY"]) and has_query)
                or (key == "SET" and after[1:2] in (["ON"], ["OFF"]))
            ):
                return index
        has_query = key == "SELECT" or (has_query and key not in _SET_OPERATORS)
    return len(tokens)


def _defines(key: str, after: list[str]) -> bool:
    if key == "CREATE":
        return after[:1] == ["OR"] or not _OBJECTS.isdisjoint(after[:2])
    return key in ("ALTER", "DROP", "TRUNCATE") and after[:1] in (["TABLE"], ["VIEW"])
