"""Reading one row of Snowflake's, BigQuery's or Databricks' history, or of pg_stat_statements."""

import re
from collections.abc import Callable, Collection
from enum import Enum, auto

import orjson

from headwater.formats.query_history.times import read_time
from headwater.model.errors import DataError
from headwater.model.syncs.tables import Cells, Json
from headwater.model.usage.history import Execution, HistorySource

COLUMNS = (
    *("query_id", "query_text", "start_time", "end_time", "user_name", "session_id", "execution_status"),
    *("database_name", "schema_name"),
    *("job_id", "query", "creation_time", "user_email", "project_id", "job_type", "statement_type", "state"),
    *("error_result", "error_result.reason", "parent_job_id", "session_info", "session_info.session_id"),
    *("destination_table", "referenced_tables"),
    *(f"destination_table.{part}" for part in ("project_id", "dataset_id", "table_id")),
    *("statement_id", "statement_text", "executed_by", "query_start_time_ms", "status"),
    *("userid", "dbid", "toplevel", "queryid", "calls", "datname", "rolname", "usename"),
    *("stats_since", "stats_reset", "dealloc", "now"),
)
"""The columns that are read, in any letter case."""

# Snowflake keeps 100,000 characters of a statement. A program that trims them may take a few off the end.
_SNOWFLAKE_CHARACTERS = 99_990
_NO_TEXT = re.compile(r"(?i)\s*(<(redacted|insufficient privilege|encrypted)>)?\s*")
_NOT_SUCCEEDED = re.compile(
    "FAIL|INCIDENT|ABORT|CANCEL|DISCONNECTED|RUNNING|QUEUED|BLOCKED|RESUMING|PENDING|(RE)?STARTED|COMPIL|NO_DATA"
)
_NULLS = ("NULL", "null", "\\N")


class Skipped(Enum):
    """Why a row is not counted."""

    FAILED = auto()
    """It failed, was cancelled, or is still running."""


Row = Execution | Skipped | None
"""None stands for a row that holds no statement."""


def source_of(columns: Collection[str]) -> HistorySource | None:
    """Return the system whose history has these columns."""
    if "statement_text" in columns or ("query_text" in columns and "query_start_time_ms" in columns):
        return HistorySource.DATABRICKS
    if "query_text" in columns:
        return HistorySource.SNOWFLAKE
    if "query" in columns and "calls" in columns:
        return HistorySource.PG_STAT_STATEMENTS
    return HistorySource.BIGQUERY if "query" in columns and "job_id" in columns else None


def _text(row: Cells, *columns: str) -> str:
    """Return the value of the first of these columns that has one."""
    for column in columns:
        if (value := row.get(column)) is not None and value != "" and value not in _NULLS:
            return str(value)
    return ""


def _succeeded(status: str, place: str) -> bool:
    """Whether a statement has succeeded. One without a status has, as in an export of only those."""
    if (word := status.strip().upper()) in ("SUCCESS", "FINISHED", "DONE", ""):
        return True
    if _NOT_SUCCEEDED.match(word):
        return False
    raise DataError(
        f"{place} has the status {status[:40]!r}, which is not known. Export the column unchanged."
    )


def _execution(identity: str, sql: str, user: str, time: str, place: str) -> Execution:
    at = read_time(time, place)
    sql = "" if _NO_TEXT.fullmatch(sql) else sql
    return Execution(identity or f"{at} {user} {sql}", sql, at, user, is_cut=not sql)


def _snowflake(row: Cells, place: str) -> Row:
    if not _succeeded(_text(row, "execution_status"), place):
        return Skipped.FAILED
    sql, time = _text(row, "query_text"), _text(row, "start_time", "end_time")
    found = _execution(_text(row, "query_id"), sql, _text(row, "user_name"), time, place)
    return found._replace(
        session=_text(row, "session_id"),
        database=_text(row, "database_name"),
        schema=_text(row, "schema_name"),
        is_cut=found.is_cut or len(sql) >= _SNOWFLAKE_CHARACTERS,
    )


def _databricks(row: Cells, place: str) -> Row:
    if not _succeeded(_text(row, "execution_status", "status"), place):
        return Skipped.FAILED
    return _execution(
        *(_text(row, "statement_id", "query_id"), _text(row, "statement_text", "query_text")),
        *(_text(row, "executed_by", "user_name"), _text(row, "start_time", "query_start_time_ms"), place),
    )._replace(session=_text(row, "session_id"))


def _nested(row: Cells, column: str, place: str) -> Json:
    """Return a record or a list. CSV holds one as JSON, which BigQuery's console wraps in the column's name."""
    value = row.get(column)
    if isinstance(value, str):
        try:
            value = orjson.loads(_text(row, column) or "null")
        except orjson.JSONDecodeError:
            raise DataError(
                f"{place}: {column} is not JSON. Export the jobs as JSON, or use TO_JSON_STRING."
            ) from None
    return value.get(column, value) if isinstance(value, dict) else value


def _table(record: Json, prefix: str = "") -> str:
    """Return the name in a record of BigQuery's, unless it is that of a table which only holds a result."""
    if not isinstance(record, dict):
        return ""
    parts = [_text(record, f"{prefix}{part}") for part in ("project_id", "dataset_id", "table_id")]
    return ".".join(parts).partition("$")[0] if all(parts) and not parts[1].startswith("_") else ""


def _bigquery(row: Cells, place: str) -> Row:
    error = row.get("error_result")
    if isinstance(error, str) and error.lstrip().startswith("{"):
        error = _nested(row, "error_result", place)
    failed = any(error.values()) if isinstance(error, dict) else _text(row, "error_result")
    if failed or _text(row, "error_result.reason") or not _succeeded(_text(row, "state"), place):
        return Skipped.FAILED
    if (kind := _text(row, "job_type").strip().upper()) == "LOAD":
        return None
    sql, project, statement = _text(row, "query"), _text(row, "project_id"), _text(row, "statement_type")
    tables = tuple(sorted(filter(None, map(_table, _nested(row, "referenced_tables", place) or ()))))
    if kind in ("COPY", "EXTRACT"):
        sql = " UNION ALL ".join(f"SELECT * FROM `{table}`" for table in tables)
    target = _table(_nested(row, "destination_table", place)) or _table(row, "destination_table.")
    if target and sql and (statement == "SELECT" or kind == "COPY"):
        sql = f"CREATE TABLE `{target}` AS {sql}"
    job, info = _text(row, "job_id"), _nested(row, "session_info", place)
    session = _text(info, "session_id") if isinstance(info, dict) else ""
    time = _text(row, "creation_time", "start_time", "end_time")
    found = _execution(job and f"{project} {job}", sql, _text(row, "user_email"), time, place)
    if statement == "SCRIPT":
        # Each of its statements has a job of its own.
        return found._replace(database=project, runs=0)
    session = session or _text(row, "session_info.session_id", "parent_job_id")
    return found._replace(session=session, database=project, tables=tables)


def _pg_stat_statements(row: Cells, place: str) -> Row:
    calls, sql = _text(row, "calls").strip(), _text(row, "query")
    if not re.fullmatch(r"\d{1,18}(\.0*)?", calls):
        raise DataError(f"{place}: calls is {calls[:40]!r}. Export it as a whole number, without separators.")
    if not (runs := int(calls.partition(".")[0])):
        return Skipped.FAILED
    since = read_time(_text(row, "stats_since", "stats_reset"), place)
    user = _text(row, "userid", "rolname", "usename")
    counter = (_text(row, "dbid", "datname"), user, _text(row, "toplevel")[:1].lower(), since)
    identity = f"{counter} {_text(row, 'queryid', 'query_id') or sql}"
    found = _execution(identity, sql, _text(row, "rolname", "usename", "userid"), _text(row, "now"), place)
    return found._replace(
        database=_text(row, "datname"),
        runs=runs,
        counted_since=since,
        # Without their users, the counters of one statement look alike.
        adds_up=not user,
    )


def lost_statements(row: Cells) -> Execution | None:
    """Return a stand-in for the statements that pg_stat_statements has discarded for lack of room, if it has."""
    if _text(row, "dealloc").strip() in ("", "0"):
        return None
    return Execution(f"discarded {_text(row, 'datname')}", "", database=_text(row, "datname"), is_cut=True)


READERS: dict[HistorySource, tuple[str, Callable[[Cells, str], Row]]] = {
    HistorySource.SNOWFLAKE: ("query_text", _snowflake),
    HistorySource.DATABRICKS: ("statement_text", _databricks),
    HistorySource.BIGQUERY: ("query", _bigquery),
    HistorySource.PG_STAT_STATEMENTS: ("query", _pg_stat_statements),
}
"""For each system, the column with a statement's text, and the function that reads a row at a place."""
