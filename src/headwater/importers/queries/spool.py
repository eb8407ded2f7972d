"""Holds the shaped statements of one import on disk, to put each session in order and to drop repeats.

It is a temporary SQLite database, which is gone when it is closed. No literal is written to it.
"""

import sqlite3
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby, islice
from operator import itemgetter

import orjson

from headwater.analysis.usage.sessions import Session, passing_tables, step_of
from headwater.analysis.usage.shapes import shape_id
from headwater.model.usage.history import History, Run, Shape

_BATCH_ROWS = 10_000
_CACHED_SHAPES = 10_000

_TABLES = """
CREATE TABLE shape (id INTEGER PRIMARY KEY, body BLOB, is_silent, starts_state, ends_table);
CREATE TABLE statement (digest, file, session, at, shape, history, user, runs, adds_up);
CREATE TABLE followed AS SELECT * FROM statement;
"""
_WITH_STATE = """CREATE TABLE with_state AS SELECT DISTINCT session FROM statement
    WHERE session IS NOT NULL AND shape IN (SELECT id FROM shape WHERE starts_state)"""
_IN_ORDER = "SELECT * FROM statement WHERE session IN with_state {} ORDER BY session, at, rowid"
# Equal statements of plain SQL are told apart by their shapes, which hold the search path, and are added up.
_RUNS = """WITH every AS NOT MATERIALIZED (
    SELECT * FROM followed UNION ALL SELECT * FROM statement
    WHERE (session IS NULL OR session NOT IN with_state) AND shape NOT IN (SELECT id FROM shape WHERE is_silent))
SELECT digest, shape, history, user, at, max(runs) FROM (
    SELECT digest, shape, history, user, at, runs FROM every WHERE NOT adds_up
    UNION ALL SELECT (digest | shape) & ~(digest & shape), shape, history, user, at, sum(runs) FROM every
    WHERE adds_up GROUP BY digest, shape, file)
GROUP BY digest"""


class Spool:
    """The statements of one import."""

    def __init__(self, namespace: str) -> None:
        self._namespace = namespace
        self._db = sqlite3.connect("")
        self._db.executescript(f"PRAGMA journal_mode = OFF; {_TABLES}")
        self._rows: list[tuple[object, ...]] = []
        self._histories: dict[History, int] = {}
        self.id_of = lru_cache(_CACHED_SHAPES)(self._add_shape)
        self.shape = lru_cache(_CACHED_SHAPES)(self._shape)

    def close(self) -> None:
        self._db.close()

    def _add_shape(self, shape: Shape) -> int:
        number, step = shape_id(self._namespace, shape), step_of(shape.sql, shape.dialect)
        self._db.execute(
            "INSERT OR IGNORE INTO shape VALUES (?, ?, ?, ?, ?)",
            (number, orjson.dumps(list(shape)), step.is_silent, step.starts_state, bool(step.ended)),
        )
        return number

    def _shape(self, number: int) -> Shape:
        (body,) = self._db.execute("SELECT body FROM shape WHERE id = ?", (number,)).fetchone()
        return Shape.from_fields(orjson.loads(body))

    def add(self, run: Run, file: int, session: int | None, adds_up: bool) -> None:
        history = self._histories.setdefault(run.history, len(self._histories))
        self._rows.append(
            (run.digest, file, session, run.at, run.shape_id, history, run.user, run.runs, adds_up)
        )
        if len(self._rows) == _BATCH_ROWS:
            self._flush("statement")

    def _flush(self, table: str) -> None:
        self._db.executemany(f"INSERT INTO {table} VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", self._rows)
        self._rows.clear()

    def follow_sessions(self) -> None:
        """Give each statement what it needs of its session. Call it once, after the last `add`."""
        self._flush("statement")
        self._db.execute(_WITH_STATE)
        changing = "AND shape IN (SELECT id FROM shape WHERE starts_state OR ends_table)"
        changes = groupby(self._db.execute(_IN_ORDER.format(changing)), itemgetter(2))
        sessions = groupby(self._db.execute(_IN_ORDER.format("")), itemgetter(2))
        for (_, changed), (_, statements) in zip(changes, sessions, strict=True):
            shapes = (self.shape(row[4]) for row in changed)
            session = Session(passing_tables(step_of(shape.sql, shape.dialect) for shape in shapes))
            for row in statements:
                if shape := session.follow(self.shape(row[4])):
                    self._rows.append((*row[:4], self.id_of(shape), *row[5:]))
                if len(self._rows) == _BATCH_ROWS:
                    self._flush("followed")
        self._flush("followed")

    def runs(self) -> Iterator[list[Run]]:
        """Yield each execution once, in batches. Those that read and write nothing are left out."""
        histories, found = list(self._histories), self._db.execute(_RUNS)
        while batch := list(islice(found, _BATCH_ROWS)):
            yield [Run(digest, shape, histories[at], *rest) for digest, shape, at, *rest in batch]
