"""The kinds of object whose CREATE and ALTER are known to move no data."""

from headwater.analysis.binding.binder import Binder, Unreadable
from headwater.analysis.tokens import Cursor

_KINDS = """INDEX SCHEMA DATABASE CATALOG NAMESPACE SEQUENCE TYPE DOMAIN EXTENSION ROLE USER LOGIN GROUP PROFILE
    TABLESPACE WAREHOUSE STAGE FORMAT INTEGRATION TAG SHARE MONITOR SECRET CREDENTIAL CONNECTION SERVER WRAPPER
    LANGUAGE COLLATION CONVERSION CAST OPERATOR AGGREGATE STATISTICS SESSION SYSTEM ACCOUNT PRIVILEGES AUTHORIZATION
    DIRECTORY VOLUME LOCATION LINK CONTEXT KEY CERTIFICATE ASSEMBLY PARTITION XML SEARCH FULLTEXT SOURCE
    FUNCTION PROCEDURE ROUTINE PACKAGE TRIGGER TASK EVENT"""
_MOVE_NO_DATA = frozenset(_KINDS.split())
_MODIFIERS = frozenset(
    [
        "OR",
        "REPLACE",
        "ALTER",
        "UNIQUE",
        "CLUSTERED",
        "NONCLUSTERED",
        "COLUMNSTORE",
        "BITMAP",
        "SPATIAL",
        "VECTOR",
        "PRIMARY",
        "TEMP",
        "TEMPORARY",
        "TRANSIENT",
        "PUBLIC",
        "GLOBAL",
        "LOCAL",
        "DEFAULT",
        "EXTERNAL",
        "FOREIGN",
        "DATA",
        "FILE",
        "STORAGE",
        "API",
        "NOTIFICATION",
        "SECURITY",
        "ACCESS",
        "RESOURCE",
        "TEXT",
        "TRUSTED",
        "PROCEDURAL",
        "MASTER",
        "SYMMETRIC",
        "ASYMMETRIC",
        "APPLICATION",
        "PLUGGABLE",
        "BIGFILE",
        "SMALLFILE",
        "UNDO",
        "EDITIONABLE",
        "NONEDITIONABLE",
    ]
)


def pass_over(cursor: Cursor, binder: Binder) -> None:
    """Pass over the CREATE or ALTER of a listed kind of object. Any other kind is not understood."""
    kind = next((token for token in cursor.tokens[1:] if token.key not in _MODIFIERS), cursor.tokens[0])
    if kind.key not in _MOVE_NO_DATA:
        words = " ".join(cursor.text[: kind.end].split())[:60]
        raise Unreadable(f"Headwater does not know what {words} does. Check its spelling and the dialect.")
    binder.moves_no_data = True
