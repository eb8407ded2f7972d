"""Reads the statements that move rows between a table and files."""

import re

from headwater.analysis import effects as do
from headwater.analysis.binding.binder import Binder, Unreadable, relation_of
from headwater.analysis.binding.definitions.columns import field_of, is_constraint
from headwater.analysis.binding.definitions.phrases import after, before, column_list, option, strings, take
from headwater.analysis.binding.definitions.places import (
    column_refs,
    new_name,
    new_place,
    own_columns,
    pipeline,
    query,
    read_files,
)
from headwater.analysis.binding.definitions.table_options import note_labels
from headwater.analysis.binding.definitions.tables import query_start
from headwater.analysis.binding.locations import location
from headwater.analysis.binding.names import Bound, Role
from headwater.analysis.binding.scopes import Scope
from headwater.analysis.binding.values import Relation
from headwater.analysis.parsing import parse
from headwater.analysis.tokens import QUOTED, STRING, Cursor
from headwater.model.lineage.reports import Capture, DatasetType

_STAGE = re.compile(r"@[^\s(),;]*")
_CLIENT = ("STDIN", "STDOUT", "PSTDIN", "PSTDOUT", "PROGRAM")


def _addresses(cursor: Cursor, binder: Binder) -> list[str]:
    """Pass a Snowflake stage or some strings, and return the addresses that they give."""
    if not (stage := _STAGE.match(cursor.text, cursor.offset)) or not cursor.peek():
        return strings(cursor)
    while cursor.peek() and cursor.offset < stage.end():
        cursor.index += 1
    binder.labels.update(re.findall(r"\w+", stage[0].casefold()))
    return [stage[0]]


def _load(table: Bound, files: list[str], columns: list[str], binder: Binder) -> None:
    binder.changed |= column_refs(table, columns)
    read_files(table.place, files, Capture.QUERY, binder)


def _unload(source: Relation, files: list[str], binder: Binder) -> None:
    """Record that a result goes into files or, without any, to the client."""
    binder.effects.append(do.Write(location(files[0]) if files else None, source.columns, source.rows))


def _source(cursor: Cursor, shift: int, binder: Binder) -> Relation:
    """Pass a query in parentheses, or a table with its list of columns, and return its rows."""
    if inner := cursor.group():
        return query(inner, shift, Scope(binder))
    table = binder.table(cursor.name(), Role.INPUT)
    whole, scope = relation_of(table), Scope(binder)
    listed = [scope.column_of(whole, name, None, "") for name in column_list(cursor)]
    if not listed:
        binder.depend_on(table.place)
    return Relation(tuple(listed), whole.rows) if listed else whole


def copy(cursor: Cursor, shift: int, binder: Binder) -> None:
    """Read COPY, COPY INTO or BULK INSERT."""
    take(cursor, "COPY", "COPY BINARY", "COPY INTO", "COPY FILES INTO", "BULK INSERT")
    note_labels(cursor.part(cursor.index), binder)
    if cursor.peek() == STRING or (cursor.peek().startswith("@") and binder.rules.among("snowflake")):
        _into_files(_addresses(cursor, binder), cursor, shift, binder)
        return
    direction = cursor.find("FROM", "TO")
    if direction is None and binder.rules.among("snowflake") and (parts := cursor.name()):
        # The table's own stage is the default.
        _load(binder.table(parts, Role.TARGET), [f"@%{parts[-1]}"], [], binder)
        return
    if direction is None:
        raise Unreadable("COPY needs FROM or TO. Check the statement and the dialect.")
    rest = cursor.part(direction + 1)
    if cursor.tokens[direction].key == "TO":
        _unload(_source(cursor, shift, binder), _addresses(rest, binder), binder)
        return
    table = binder.table(cursor.name(), Role.TARGET)
    columns = column_list(cursor)
    if rest.peek() in _CLIENT:
        binder.moves_no_data = True
        return
    if inner := rest.group():
        # The query picks fields from the files, whose own columns are not known.
        rest = after(inner, "FROM") or inner
        picked = own_columns(before(inner, "FROM"), Bound(table.place))
        binder.labels.update(name.casefold() for name in picked if not _has_query(inner))
    if not (files := _addresses(rest, binder)):
        raise Unreadable("Where this loads from is only known when the script runs. Write the location out.")
    _load(table, files, columns, binder)


def whole_database(cursor: Cursor, shift: int, binder: Binder) -> None:
    raise Unreadable("Which tables this copies is only known when the script runs. Copy them one by one.")


def _has_query(inner: Cursor) -> bool:
    return any(token.key == "SELECT" for token in inner.tokens[1:])


def _into_files(files: list[str], cursor: Cursor, shift: int, binder: Binder) -> None:
    if not (rest := after(cursor, "FROM")):
        raise Unreadable("COPY INTO needs FROM. Check the statement and the dialect.")
    if sources := _addresses(rest, binder) if rest.peek() != QUOTED else []:
        read_files(location(files[0]), sources, Capture.QUERY, binder)
    else:
        _unload(_source(rest, shift, binder), files, binder)


def create_pipe(cursor: Cursor, shift: int, binder: Binder) -> None:
    """Read a Snowflake pipe as a pipeline that runs its COPY."""
    parts, body = new_name(cursor), after(cursor, "AS")
    if not body:
        raise Unreadable("A pipe needs the form `CREATE PIPE name AS COPY INTO ...`.")
    note_labels(before(cursor, "AS"), binder)
    with pipeline(parts, binder):
        copy(body.group() or body, shift, binder)


def load(cursor: Cursor, shift: int, binder: Binder) -> None:
    """Read the LOAD DATA of MySQL, Hive and BigQuery. Any other LOAD is that of an extension."""
    if not take(cursor, "LOAD DATA", "LOAD XML"):
        binder.moves_no_data = True
        return
    note_labels(cursor.part(cursor.index), binder)
    rest = after(cursor, "INTO", "OVERWRITE INTO", "OVERWRITE") or cursor
    kind = take(rest, "TABLE", "TEMP TABLE", "TEMPORARY TABLE")
    parts = rest.name()
    files = option(cursor, "INFILE", "INPATH", "URIS", "S3", "FILE", "PREFIX", "MANIFEST")
    if not files:
        raise Unreadable("Where this loads from is only known when the script runs. Write the location out.")
    listed = rest.group() if binder.rules.among("bigquery") else None
    if listed or kind.startswith("TEMP"):
        items = listed.items() if listed else []
        fields = tuple(field for item in items if not is_constraint(item) and (field := field_of(item)))
        table = Bound(new_place(parts, kind.startswith("TEMP"), binder), fields or None)
        binder.effects.append(do.Define(table.place, table.columns, DatasetType.TABLE))
    else:
        table = binder.table(parts, Role.TARGET)
    _load(table, files, own_columns(rest, table) if table.columns else [], binder)


def unload(cursor: Cursor, shift: int, binder: Binder) -> None:
    """Read Redshift's `UNLOAD ('query') TO 'location'`, or Athena's, which leaves out the query's quotes."""
    cursor.index = 1
    inner = cursor.group()
    if not inner or not cursor.take("TO") or cursor.peek() != STRING:
        raise Unreadable("UNLOAD needs the form `UNLOAD (query) TO 'location'`.")
    quoted = inner.peek() == STRING
    start = shift + inner.offset + quoted
    source = binder.query(parse(inner.literal() if quoted else inner.rest(), start, binder), Scope(binder))
    _unload(source, [cursor.literal()], binder)


def export_data(cursor: Cursor, shift: int, binder: Binder) -> None:
    """Read BigQuery's `EXPORT DATA OPTIONS (uri = ...) AS query`."""
    start = query_start(cursor)
    if start is None:
        raise Unreadable("EXPORT DATA has no query. Write it after AS.")
    options = cursor.part(0, start)
    note_labels(options, binder)
    _unload(query(cursor.part(start), shift, Scope(binder)), option(options, "URI"), binder)


def export_table(cursor: Cursor, shift: int, binder: Binder) -> None:
    """Read Hive's `EXPORT TABLE name TO 'folder'`."""
    cursor.index = 2
    source = _source(cursor, shift, binder)
    _unload(source, strings(after(cursor, "TO") or cursor), binder)


def import_table(cursor: Cursor, shift: int, binder: Binder) -> None:
    """Read Hive's `IMPORT TABLE name FROM 'folder'`."""
    take(cursor, "IMPORT TABLE", "IMPORT EXTERNAL TABLE")
    if cursor.peek() == "FROM":
        raise Unreadable("Which table this imports is only known when the script runs. Name it.")
    table = binder.table(cursor.name(), Role.TARGET)
    _load(table, strings(after(cursor, "FROM") or cursor), [], binder)
