"""The tables that a text names, found without parsing: to order files, and for SQL that does not parse."""

from headwater.analysis.effects import Parts
from headwater.analysis.tokens import Cursor

_NOT_NAMES = {
    "SELECT",
    "LATERAL",
    "UNNEST",
    "TABLE",
    "VALUES",
    "WHERE",
    "SET",
    "ONLY",
    "FROM",
    "WITH",
    "JOIN",
}
_ENDS_FROM = {"WHERE", "GROUP", "ORDER", "HAVING", "SELECT", "SET", "WINDOW", "LIMIT", "RETURNING", "VIEW"}
_FROM_IN_CALL = {
    "CONVERT",
    "TRANSLATE",
    "PARSE",
    "TRY_PARSE",
    "CHAR",
    "EXTRACT",
    "SUBSTRING",
    "TRIM",
    "OVERLAY",
}
_BEFORE_NAME = {"IF", "NOT", "EXISTS", "INTO", "OVERWRITE", "TABLE", "IGNORE", "ONLY", "FROM"}
_MODIFIERS = {"LOW_PRIORITY", "HIGH_PRIORITY", "DELAYED", "QUICK", "ALL", "FIRST", "PERCENT"}
_CREATED = ("TABLE", "VIEW", "FUNCTION", "PROCEDURE", "PROC")


def mentioned_target(cursor: Cursor) -> Parts:
    """Return the name that a statement creates, alters or writes to, or () if there is none."""
    cursor = cursor.part(0)
    verb = cursor.find("CREATE", "ALTER", "INSERT", "UPDATE", "DELETE", "MERGE", "REPLACE", "INTO")
    if verb is None:
        return ()
    cursor.index = verb + 1
    if cursor.peek(-1) in ("CREATE", "ALTER"):
        # In `CREATE STREAM s ON TABLE t`, t is not what is created.
        kind = cursor.find(*_CREATED, "ON", "FOR", "AS", "FROM")
        if kind is None or cursor.tokens[kind].key not in _CREATED:
            return ()
        cursor.index = kind + 1
    while cursor.peek() in _BEFORE_NAME | _MODIFIERS or (cursor.peek(), cursor.peek(1)) == ("TOP", "("):
        cursor.index += 1
        _ = cursor.peek(-1) == "TOP" and cursor.group()
    return () if cursor.peek() in _NOT_NAMES else cursor.name()


def mentioned_inputs(cursor: Cursor) -> list[Parts]:
    """Return the names of the tables that a statement reads, without those of its CTEs."""
    cursor = cursor.part(0)
    keys = ["", *(token.key for token in cursor.tokens), "", ""]
    found: list[Parts] = []
    ctes = set()
    clauses = [""]
    for index, key in enumerate(keys[1:-2]):
        before = keys[index]
        if key == "(":
            clauses.append(before if before in _FROM_IN_CALL else "")
        elif key == ")" and len(clauses) > 1:
            clauses.pop()
        elif key in _ENDS_FROM:
            clauses[-1] = ""
        elif before in ("WITH", "RECURSIVE", ",") and keys[index + 2 : index + 4] == ["AS", "("]:
            cursor.index = index
            ctes.add(cursor.name())
        starts = key in ("FROM", "JOIN", "USING", "CLONE") and before not in ("DISTINCT", "DELETE")
        if (starts and clauses[-1] not in _FROM_IN_CALL) or (key == "," and clauses[-1] == "FROM"):
            clauses[-1] = "FROM"
            cursor.index = index + 1
            if cursor.peek() not in _NOT_NAMES and (name := cursor.name()) and cursor.peek() != "(":
                found.append(name)
    return [name for name in dict.fromkeys(found) if name not in ctes]
