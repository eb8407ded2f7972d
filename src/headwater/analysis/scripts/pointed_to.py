"""The tables that a definition points to outside any query, found without parsing, to put files in order."""

from headwater.analysis.effects import Parts
from headwater.analysis.tokens import Cursor

_LIKE_TABLES = ("SYNONYM", "STREAM", "DICTIONARY", "MODEL")
# For each kind of object, the words after which it names its table.
_POINTERS = {
    **dict.fromkeys(("POLICY", "INDEX", "TRIGGER"), ("ON",)),
    **dict.fromkeys(("STREAM", "DICTIONARY", "PUBLICATION"), ("TABLE", "VIEW")),
    "SYNONYM": ("FOR",),
    "RULE": ("TO", "INTO"),
    "TABLE": ("REFERENCES", "LIKE", "INHERITS", "INHERIT", "PARTITION"),
}


def _kind(cursor: Cursor) -> int | None:
    if cursor.peek() not in ("CREATE", "ALTER", "TRIGGER"):
        return None
    return cursor.part(0, 6).find(*_POINTERS, *_LIKE_TABLES, "VIEW", "FUNCTION", "PROCEDURE")


def defined_dataset(cursor: Cursor) -> Parts:
    """Return the name of the synonym, stream, dictionary or model that a statement creates, or ()."""
    kind = _kind(cursor)
    if kind is None or cursor.tokens[kind].key not in _LIKE_TABLES:
        return ()
    rest = cursor.part(kind + 1)
    rest.take("IF", "NOT", "EXISTS")
    return rest.name()


def pointed_to(cursor: Cursor) -> list[Parts]:
    """Return the names of the tables whose columns or key a definition needs."""
    kind = _kind(cursor)
    pointers = _POINTERS.get(cursor.tokens[kind].key, ()) if kind is not None else ()
    found = []
    for index, token in enumerate(cursor.tokens if pointers else ()):
        if token.key == "DISTRIBUTED" and cursor.peek(index + 1) == "(":
            arguments = cursor.part(index + 1).group() or cursor
            found += [item.name() for item in arguments.items()[2:3]]
        elif token.key in pointers and (token.key != "PARTITION" or cursor.peek(index - 1) == "ATTACH"):
            rest = cursor.part(index + 1)
            listed = rest.group()
            names = [item.name() for item in listed.items()] if listed else [rest.name()]
            # A foreign key that lists its columns needs nothing, and tables often point to each other.
            found += [] if token.key == "REFERENCES" and rest.peek() == "(" else names
    return found
