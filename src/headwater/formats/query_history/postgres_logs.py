"""Reading the statements in PostgreSQL's csvlog and jsonlog."""

import csv
import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from operator import itemgetter
from typing import NamedTuple, TextIO

import orjson

from headwater.formats.query_history.rows import Row, Skipped
from headwater.formats.query_history.times import read_time
from headwater.formats.tables.source import MAX_ROW_CHARACTERS
from headwater.model.errors import DataError
from headwater.model.usage.history import Execution
from headwater.notices import notify

_STATEMENT = re.compile(r"(duration: [\d.]+ ms  )?(?:statement|execute (?!fetch from )[^:\n]*): ")
_SEVERAL = re.compile(r";\s*\w")
# PostgreSQL 9.0 writes this many. Later releases add columns at the end.
_CSV_COLUMNS = 23
# So many sessions can wait to learn whether their last statement failed.
_MAX_WAITING = 5000


class Entry(NamedTuple):
    """The fields of a log's entry that are read, under the names that jsonlog gives them."""

    timestamp: str
    user: str
    dbname: str
    session_id: str
    line_num: str
    ps: str
    session_start: str
    error_severity: str
    message: str
    detail: str
    statement: str


_FROM_CSV = itemgetter(0, 1, 2, 5, 6, 7, 8, 11, 13, 14, 19)


def _damaged(name: str, line: int, text: TextIO) -> None:
    """Refuse an entry that cannot be read, unless it is the last: a log may be copied while it is written."""
    if text.read(1000).strip():
        raise DataError(
            f"Line {line} of {name} is not an entry of a PostgreSQL log. Copy the log again, unchanged."
        )
    notify(f"The last entry of {name} is cut short, and was skipped.")


def _lines(text: TextIO) -> Iterator[str]:
    return iter(lambda: text.readline(MAX_ROW_CHARACTERS), "")


def csv_entries(text: TextIO, name: str) -> Iterator[Entry]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_CHARACTERS))
    reader = csv.reader(_lines(text), strict=True)
    try:
        for row in reader:
            if len(row) >= _CSV_COLUMNS:
                yield Entry(*_FROM_CSV(row))
            elif any(cell.strip() for cell in row):
                _damaged(name, reader.line_num, text)
    except csv.Error:
        _damaged(name, reader.line_num, text)


def json_entries(text: TextIO, name: str) -> Iterator[Entry]:
    for number, line in enumerate(_lines(text), 1):
        try:
            record = orjson.loads(line)
            yield Entry(*[str(record.get(field) or "") for field in Entry._fields])
        except (orjson.JSONDecodeError, AttributeError):
            if line.strip():
                _damaged(name, number, text)


class _Clock:
    """Reads a log's times, whose zone is an abbreviation such as IST that may stand for several.

    A session's id starts with the second at which it began, and the log gives that as a local time too.
    """

    def __init__(self, name: str) -> None:
        self._name = name
        self._offsets: dict[str, timedelta] = {}

    def time_of(self, entry: Entry) -> datetime | None:
        local, _, zone = entry.timestamp.rpartition(" ")
        if zone in ("UTC", "GMT") or not zone.isalpha():
            return read_time(entry.timestamp, self._name)
        if (offset := self._offsets.get(zone)) is None:
            began, _, began_in = entry.session_start.rpartition(" ")
            second, start = entry.session_id.partition(".")[0], read_time(began, self._name)
            if not start or not re.fullmatch("[0-9a-f]{1,8}", second):
                return read_time(entry.timestamp, self._name)
            offset = self._offsets[began_in] = start - datetime.fromtimestamp(int(second, 16), UTC)
        at = read_time(local, self._name)
        return at and at - offset


def _execution(entry: Entry, sql: str, clock: _Clock) -> Execution:
    identity = f"{entry.session_id} {entry.line_num} {entry.dbname}"
    return Execution(identity, sql, clock.time_of(entry), entry.user, entry.session_id, entry.dbname)


def log_statements(entries: Iterable[Entry], name: str) -> Iterator[Row]:
    """Yield each statement once, whichever of log_statement and log_min_duration_statement had it logged.

    log_statement logs a statement before it runs. So it waits here until its session's next entry says if it failed.
    """
    clock = _Clock(name)
    waiting: dict[str, Execution] = {}
    for entry in entries:
        if entry.error_severity in ("ERROR", "FATAL", "PANIC"):
            last = waiting.pop(entry.session_id, None)
            # A statement that fails before it runs is not logged, and may have the text of the one before it.
            was_running = entry.ps not in ("PARSE", "BIND") and not entry.ps.startswith("idle")
            if last and not (was_running and entry.statement in (last.sql, "")):
                yield last
                last = None
            yield Skipped.FAILED if last or entry.statement else None
            if _SEVERAL.search(entry.statement):
                # Which of them failed is not logged, and those before it ran.
                yield _execution(entry, entry.statement, clock)._replace(runs=0)
        elif entry.error_severity == "LOG" and entry.message.startswith(
            ("statement: ", "execute ", "duration: ")
        ):
            found = _STATEMENT.match(entry.message)
            if found or entry.message.startswith("duration: "):
                yield waiting.pop(entry.session_id, None)
            if not found:
                continue
            execution = _execution(entry, entry.message[found.end() :], clock)
            if entry.detail.startswith("prepare: "):
                # The PREPARE may be older than the log.
                sql = entry.detail.removeprefix("prepare: ")
                yield execution._replace(identity=f"{execution.identity} prepare", sql=sql, runs=0)
            if found[1]:
                yield execution
                continue
            waiting[entry.session_id] = execution
            if len(waiting) > _MAX_WAITING:
                yield waiting.pop(next(iter(waiting)))
    yield from waiting.values()
