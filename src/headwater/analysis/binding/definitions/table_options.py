"""Reads the options of a table that name its columns, its files or another table."""

from headwater.analysis import effects as do
from headwater.analysis.binding.binder import Binder
from headwater.analysis.binding.definitions.phrases import after, before, clauses, option, take
from headwater.analysis.binding.definitions.places import (
    column_refs,
    copy_rows,
    own_columns,
    read_files,
    refer,
    unrefer,
)
from headwater.analysis.binding.names import Bound, Role
from headwater.analysis.binding.values import ALL, Ref
from headwater.analysis.tokens import Cursor
from headwater.model.lineage.reports import Capture, DatasetType, Flow

# The clauses whose columns cannot be dropped, each with the label of its references.
_KEYS = {
    **dict.fromkeys(("PARTITION BY", "PARTITIONED BY", "SUBPARTITION BY", "PARTITIONING"), "partition key"),
    **dict.fromkeys(("CLUSTER BY", "CLUSTERED BY"), "clustering key"),
    **dict.fromkeys(("ORDER BY", "SORTED BY", "SORTKEY", "SAMPLE BY"), "sort key"),
    **dict.fromkeys(("DISTKEY", "DISTRIBUTED BY"), "distribution key"),
    "PRIMARY KEY": "primary key",
    "TTL": "time to live",
}
_OTHER_CLAUSES = (
    "SETTINGS",
    "COMMENT",
    "OPTIONS",
    "ENGINE",
    "TBLPROPERTIES",
    "LOCATION",
    "WITH",
    "USING",
    "AS",
)
# A word after one of these names something other than a table or column.
_BEFORE_LABEL = frozenset(
    """TABLESPACE CONSTRAINT INDEX KEY PARTITION SUBPARTITION CLUSTER SERVER COLLATE TRIGGER RULE SCHEMA TAG
    STORED FORMAT CONNECTION ENCODE DISTSTYLE COMPRESSION STORAGE TEXTIMAGE_ON : <""".split()  # noqa: SIM905
)


def table_keys(table: Bound, options: Cursor, binder: Binder, replacing: bool = False) -> None:
    """Record the columns by which a table is partitioned, clustered, sorted or distributed."""
    for kind, part in clauses(options, *_KEYS, *_OTHER_CLAUSES):
        if kind in _KEYS:
            take(part, "RANGE", "LIST", "HASH", "KEY", "LINEAR HASH", "LINEAR KEY", "LINEAR", "REFERENCE")
            part.take("COLUMNS")
            names = own_columns(part.group() or part, table)
            binder.labels.update(name.casefold() for name in names)
            if replacing:
                unrefer(table.place, _KEYS[kind], binder)
            refer(table.place, column_refs(table, names), _KEYS[kind], binder)
    if (
        binder.rules.among("tsql")
        and (rest := after(options, "ON"))
        and rest.name()
        and (key := rest.group())
    ):
        refer(table.place, column_refs(table, own_columns(key, table)), _KEYS["PARTITION BY"], binder)
    if binder.rules.among("tsql") and (rest := after(options, "WITH")) and (settings := rest.group()):
        for _, part in clauses(settings, "HASH", "PARTITION", "INDEX")[1:]:
            part.take("ORDER")
            if key := part.group():
                names = own_columns(before(key, "RANGE"), table)
                refer(table.place, column_refs(table, names), _KEYS["DISTKEY"], binder)


def external_files(table: Bound, options: Cursor, binder: Binder) -> None:
    """Record the files that hold a table's rows."""
    files = option(options, "LOCATION", "EXTERNAL_LOCATION", "PATH", "URIS", "FILENAME")
    if not files and (rest := after(options, "LOCATION", "LOCATION =")) and rest.peek().startswith("@"):
        files = rest.rest().split()[:1]
        binder.labels.update(word.casefold() for word in files[0].replace(".", "/").split("/"))
    read_files(table.place, files, Capture.EXTERNAL_TABLE, binder)


def remote_table(table: Bound, options: Cursor, binder: Binder) -> None:
    """Leave a blind spot on a known table that a connector's option names, since that may be another server's."""
    for text in option(options, "DBTABLE", "TABLE_NAME", "CONTENT"):
        parts = Cursor.over(text, binder.rules).name()
        for other in binder.ask(binder.names.known, parts) if parts and parts[-1] else ():
            if other.place != table.place:
                message = (
                    f"This table may show the rows of {other.place.name}. If it does, add the edge by hand."
                )
                whole = frozenset({Ref(other.place, ALL, Flow.UNSPECIFIED)})
                binder.unaccounted.append(
                    do.Unaccounted(message, binder.at, whole, written=frozenset({table.place.name}))
                )


def history_table(table: Bound, options: Cursor, binder: Binder) -> None:
    """Record that SQL Server keeps the old versions of a table's rows in its HISTORY_TABLE."""
    keys = [token.key for token in options.tokens]
    if "HISTORY_TABLE" in keys:
        history = binder.table(options.part(keys.index("HISTORY_TABLE") + 2).name(), Role.TARGET)
        if history.columns is None and table.columns:
            binder.effects.append(do.Define(history.place, table.columns, DatasetType.TABLE))
        copy_rows(table, history, Capture.QUERY, binder)


def note_labels(part: Cursor, binder: Binder) -> None:
    """Note the words that name a setting, a tablespace or the like, even if a table has the same name."""
    tokens, has_filegroups = part.tokens, binder.rules.among("tsql")
    for index, token in enumerate(tokens):
        if token.key in _BEFORE_LABEL or (token.key == "ON" and has_filegroups):
            binder.labels.update(word.casefold() for word in part.part(index + 1, index + 8).name()[-1:])
        elif token.key == "NEXTVAL" and index > 1:
            binder.labels.add(tokens[index - 2].key.casefold())
        elif token.key == "=" and index:
            binder.labels.add(tokens[index - 1].key.casefold())
    for _, value in clauses(part, "WAREHOUSE =", "OWNER TO", "ENGINE =", "FILE_FORMAT =", "USING")[1:]:
        binder.labels.update(word.casefold() for word in value.name()[-1:])
