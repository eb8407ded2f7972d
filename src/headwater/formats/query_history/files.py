"""Opening a file of query history, and telling its format from its content."""

import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from enum import StrEnum
from io import TextIOWrapper
from itertools import chain
from pathlib import Path
from typing import BinaryIO, NamedTuple, TextIO, cast

from headwater.formats.compression import unpacked
from headwater.formats.query_history import postgres_logs, rows
from headwater.formats.query_history.rows import Row
from headwater.formats.tables import read_table
from headwater.formats.text import choose_encoding, find_encoding, read_bytes
from headwater.model.errors import DataError
from headwater.model.syncs.tables import Batch, ReadOptions
from headwater.model.usage.history import Execution, HistorySource
from headwater.model.wording import listed, printable


class HistoryFormat(StrEnum):
    """The formats of query history."""

    SNOWFLAKE = "snowflake"
    BIGQUERY = "bigquery"
    DATABRICKS = "databricks"
    CSVLOG = "csvlog"
    JSONLOG = "jsonlog"
    PG_STAT_STATEMENTS = "pg_stat_statements"
    SQL = "sql"
    LINES = "lines"
    """Plain SQL with one statement on each line."""


class HistoryFile(NamedTuple):
    source: HistorySource
    rows: Iterator[Row]
    bytes_read: Callable[[], int]


Splitter = Callable[[TextIO, str], Iterator[str]]
"""Cuts plain SQL into statements, given the text and the file's name."""

_HEAD_BYTES = 1 << 16
_AROUND = " \t\n;"
_CSVLOG = re.compile(
    r"(?m)\A\s*log_time,|^\"?\d{4}-\d\d-\d\d \d\d:\d\d:\d\d[^,\n]*,.*,\"?[0-9a-f]{8}\.[0-9a-f]+\"?,\"?\d+\"?,"
)
_JSONLOG = re.compile(r'\s*\{.*"error_severity"\s*:')
_STDERR_LOG = re.compile(r'[^"\n]*\b(LOG|STATEMENT|ERROR|FATAL|DETAIL):  ')
_JSON_RECORD = re.compile(
    r'\s*\{(?!\s*"(res|next_page_token|has_next_page)")(?=[^\[]*"(?i:job_id|query_id|query)")'
)
_SQL = re.compile(
    r"(?i)\s*(--|/\*|\\|\(|(SELECT|WITH|INSERT|UPDATE|DELETE|MERGE|CREATE|ALTER|DROP|USE|SET|BEGIN|START|COPY|CALL"
    r"|DECLARE|TRUNCATE|EXPLAIN|SHOW|GRANT|DO|PREPARE|EXEC|EXECUTE|TABLE|COMMIT)[\s;(*])"
)
_WHOLE_LINE = re.compile(
    r"(?i)(SELECT|DELETE|MERGE|USE|DROP)\b|UPDATE\b.*\bSET\b|WITH\b.*\)\s*(SELECT|INSERT|UPDATE|DELETE)\b"
    r"|(INSERT|CREATE)\b.*\b(SELECT|VALUES)\b"
)
_GOES_ON = re.compile(r"(?i);|\b(UNION|ALL|EXCEPT|INTERSECT|AS)$")


@contextmanager
def open_history(
    path: Path, form: HistoryFormat | None, encoding: str | None, split: Splitter
) -> Iterator[HistoryFile]:
    """Open a file, which may be compressed with gzip. Its rows are read as they are asked for."""
    name = str(path)
    with ExitStack() as stack:
        try:
            file = cast(BinaryIO, stack.enter_context(path.open("rb")))
            if not file.seekable():
                raise DataError(f"{name} is a pipe, which cannot be read twice. Save the history to a file.")
        except OSError:
            # It words the cause.
            read_bytes(path)
            raise
        content = stack.enter_context(unpacked(file, name))
        head = content.read(_HEAD_BYTES)
        content.seek(0)
        codec = choose_encoding(head, encoding)
        start = head.decode(codec, "replace").removeprefix("\ufeff")
        form = form or _text_format(name, start)
        if form in (HistoryFormat.CSVLOG, HistoryFormat.JSONLOG):
            # A log has each statement in its database's encoding, so one file may hold several.
            text = TextIOWrapper(content, encoding or "utf-8-sig", "replace", newline="")
            read = postgres_logs.csv_entries if form is HistoryFormat.CSVLOG else postgres_logs.json_entries
            source, found = (
                HistorySource.POSTGRES_LOG,
                postgres_logs.log_statements(read(text, name), name),
            )
        elif form in (HistoryFormat.SQL, HistoryFormat.LINES):
            text = TextIOWrapper(content, find_encoding(content, name, encoding))
            statements = split(text, name) if form is HistoryFormat.SQL else text
            source = HistorySource.SQL
            found = (Execution(sql.strip(_AROUND), sql, session=name, adds_up=True) for sql in statements)
        else:
            # One record with a list in it would otherwise pass for a document that holds a list of records.
            options = ReadOptions("jsonl" if _JSON_RECORD.match(start) else None, encoding=encoding)
            source, found = _table_rows(read_table(file, name, options, rows.COLUMNS), name, form)
        yield HistoryFile(source, found, file.tell)


def _text_format(name: str, start: str) -> HistoryFormat | None:
    """Return the format of a log or of plain SQL, or None for a table."""
    if _JSONLOG.match(start):
        return HistoryFormat.JSONLOG
    if name.lower().removesuffix(".gz").endswith(".sql") or _SQL.match(start) or not start.strip():
        return HistoryFormat.LINES if _is_one_to_a_line(start) else HistoryFormat.SQL
    if _CSVLOG.match(start.lstrip()):
        return HistoryFormat.CSVLOG
    if _STDERR_LOG.match(start):
        raise DataError(
            f"{name} is a PostgreSQL log in plain text, whose entries cannot be told apart for certain. "
            "Set log_destination to csvlog or jsonlog, and import that."
        )
    return None


def _is_one_to_a_line(start: str) -> bool:
    """Whether each line is a whole statement, and none ends in a semicolon."""
    start = start.rpartition("\n")[0] if len(start) > _HEAD_BYTES // 4 else start
    lines = [line for line in map(str.strip, start.split("\n")) if line and not line.startswith("--")]
    return bool(lines) and all(
        _WHOLE_LINE.match(line) and not _GOES_ON.search(line) and line.count("(") == line.count(")")
        for line in lines
    )


def _table_rows(
    batches: Iterator[Batch], name: str, form: HistoryFormat | None
) -> tuple[HistorySource, Iterator[Row]]:
    first = next(batches)
    source = HistorySource[form.name] if form else rows.source_of(first.columns)
    if not first.columns:
        return source or HistorySource.SQL, iter(())
    if source is None or not {rows.READERS[source][0], "query_text"} & {*first.columns}:
        raise DataError(
            f"{name} has the columns {printable(listed(first.columns, 8))}, which are those of no query history. "
            "It needs QUERY_TEXT (Snowflake), query and job_id (BigQuery), statement_text (Databricks), or query and "
            "calls (pg_stat_statements). For a log or plain SQL, give --format."
        )
    read = rows.READERS[source][1]

    def found() -> Iterator[Row]:
        lost: set[Execution | None] = set()
        for batch in chain([first], batches):
            unit = batch.unit.capitalize()
            for row, line in zip(batch.rows, batch.lines, strict=True):
                yield read(row, f"{unit} {line} of {name}")
            lost.update(map(rows.lost_statements, batch.rows if "dealloc" in batch.columns else ()))
        yield from lost

    return source, found()
