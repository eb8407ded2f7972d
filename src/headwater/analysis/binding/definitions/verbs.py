"""Hands a statement to its reader by its first words, or passes over one that is known to move no data."""

import re
from itertools import pairwise

from headwater.analysis import effects as do
from headwater.analysis.binding.binder import Binder
from headwater.analysis.binding.definitions import change_feeds, files, objects, renames, schemas
from headwater.analysis.binding.definitions.phrases import after, phrase_at, take
from headwater.analysis.binding.definitions.places import Reader, copy_rows
from headwater.analysis.binding.definitions.skipped import VERBS
from headwater.analysis.binding.names import Role
from headwater.analysis.tokens import STRING, Cursor
from headwater.model.lineage.reports import Capture

_EXPLAINED = ("INSERT", "UPDATE", "DELETE", "MERGE", "WITH", "CREATE", "EXECUTE")


def read_statement(text: str, shift: int, binder: Binder) -> bool:
    """Read a statement from its tokens. Return False if it is of a kind that has to be parsed."""
    first = re.match(r"(\w*)\s*(\w*)", text)
    assert first
    if first[1].upper() == "GET" and binder.rules.among("snowflake"):
        # It fetches the files of a stage.
        binder.moves_no_data = True
        return True
    # Most queries are told apart without the cost of their tokens.
    if first[1].upper() not in _FIRST_WORDS or (
        first[1].upper() in ("UPDATE", "DELETE") and _is_write(first[2])
    ):
        return False
    cursor = Cursor.over(text, binder.rules)
    verb = phrase_at(cursor, (*_READERS, *VERBS))
    # PL/SQL calls a procedure by its bare name, which may be any of these words.
    if not verb or (binder.rules.among("oracle") and _is_call(cursor, binder)):
        return False
    if verb.startswith(("UPDATE", "DELETE")) and cursor.find("SET", "WHERE") is not None:
        return False
    if verb in _READERS:
        _READERS[verb](cursor, shift, binder)
    else:
        binder.moves_no_data = True
    return True


def _is_call(cursor: Cursor, binder: Binder) -> bool:
    if cursor.peek(1):
        return cursor.peek(1) in ("(", ".")
    return binder.ask(binder.names.routine, (cursor.peek(),), Role.INPUT)[1]


def _is_write(second: str) -> bool:
    return f"UPDATE {second.upper()}" not in VERBS and f"DELETE {second.upper()}" not in VERBS


def explained_start(text: str, binder: Binder) -> int | None:
    """Return where the statement starts that EXPLAIN ANALYZE runs, if it is one that writes."""
    cursor = Cursor.over(text, binder.rules)
    start = cursor.find(*_EXPLAINED, "SELECT")
    if start is None or cursor.tokens[start].key == "SELECT":
        return None
    keys = [token.key for token in cursor.tokens[: start + 1]]
    runs = any(
        key in ("ANALYZE", "ANALYSE") and then not in ("FALSE", "OFF", "0") for key, then in pairwise(keys)
    )
    return cursor.tokens[start].start if runs else None


def truncate(cursor: Cursor, shift: int, binder: Binder) -> None:
    take(cursor, "TRUNCATE", "TRUNCATE TABLE", "TRUNCATE MATERIALIZED VIEW")
    take(cursor, "IF EXISTS")
    for item in cursor.items():
        item.take("ONLY")
        place = binder.table(item.name(), Role.TARGET).place
        if item.find("PARTITION", "WITH") is None:
            binder.effects.append(do.Empty(place))


def comment(cursor: Cursor, shift: int, binder: Binder) -> None:
    binder.moves_no_data = True
    if take(cursor, "COMMENT ON TABLE", "COMMENT ON VIEW"):
        place = binder.table(cursor.name(), Role.TARGET).place
        if cursor.take("IS") and cursor.peek() == STRING:
            binder.effects.append(do.Describe(place, cursor.literal()))
    elif take(cursor, "COMMENT ON COLUMN") and len(parts := cursor.name()) > 1 and cursor.take("IS"):
        text = cursor.literal() if cursor.peek() == STRING else ""
        binder.effects.append(do.Describe(binder.table(parts[:-1], Role.TARGET).place, text, parts[-1]))


def undrop(cursor: Cursor, shift: int, binder: Binder) -> None:
    """Read UNDROP TABLE, or Oracle's `FLASHBACK TABLE name TO BEFORE DROP`."""
    binder.moves_no_data = True
    cursor.index = 2
    if cursor.peek() != "WITH":
        binder.effects.append(do.Undrop(binder.table(cursor.name(), Role.TARGET).place))


def restore(cursor: Cursor, shift: int, binder: Binder) -> None:
    """Read RESTORE TABLE. Only ClickHouse's `name AS other` fills another table."""
    binder.moves_no_data = True
    for item in cursor.part(1).items() if binder.rules.among("clickhouse") else ():
        if item.take("TABLE") and (name := item.name()) and item.take("AS"):
            source, target = binder.table(name, Role.INPUT), binder.table(item.name(), Role.TARGET)
            copy_rows(source, target, Capture.QUERY, binder)


def cache_table(cursor: Cursor, shift: int, binder: Binder) -> None:
    """Read Spark's CACHE TABLE, which defines a temporary view if it has a query."""
    if after(cursor, "AS", "SELECT"):
        objects.create(cursor, shift, binder)
    else:
        binder.moves_no_data = True


def attach(cursor: Cursor, shift: int, binder: Binder) -> None:
    """Read ClickHouse's ATTACH, which is a CREATE if it holds the definition."""
    if binder.rules.among("clickhouse") and after(cursor, "(", "AS"):
        objects.create(cursor, shift, binder)
    else:
        binder.moves_no_data = True


_READERS: dict[str, Reader] = {
    **dict.fromkeys(("CREATE", "REPLACE TABLE", "REPLACE VIEW"), objects.create),
    "ALTER": objects.alter,
    "DROP": objects.drop,
    "CACHE": cache_table,
    "ATTACH": attach,
    **dict.fromkeys(("UNDROP TABLE", "FLASHBACK TABLE"), undrop),
    "RESTORE TABLE": restore,
    "RENAME": renames.rename,
    "EXCHANGE": renames.exchange_tables,
    "TRUNCATE": truncate,
    "COMMENT": comment,
    "USE": schemas.use,
    "SET": schemas.set_option,
    **dict.fromkeys(("COPY", "BULK INSERT"), files.copy),
    "LOAD": files.load,
    "UNLOAD": files.unload,
    "EXPORT DATA": files.export_data,
    **dict.fromkeys(("EXPORT DATABASE", "IMPORT DATABASE", "COPY FROM DATABASE"), files.whole_database),
    "EXPORT TABLE": files.export_table,
    **dict.fromkeys(("IMPORT TABLE", "IMPORT EXTERNAL TABLE"), files.import_table),
    **dict.fromkeys(("APPLY CHANGES", "AUTO CDC"), change_feeds.apply_changes),
}
_FIRST_WORDS = frozenset(phrase.split()[0] for phrase in (*_READERS, *VERBS))
