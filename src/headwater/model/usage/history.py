"""The statements of a query history, from a file's rows to what each shape reads."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any, NamedTuple

from headwater.model.lineage.reports import Problem, Report, SchemaField

CUT = "…"
"""Ends the shape of a statement whose text is cut short, and is the whole shape of one whose text is missing."""


def short_digest(*parts: object) -> int:
    """Return 64 bits that stand for the parts, as a number that fits a bigint."""
    text = "\0".join(map(str, parts)).encode(errors="replace")
    return int.from_bytes(hashlib.blake2b(text, digest_size=8).digest(), signed=True)


ORIGIN_START = "query history "


def origin_of(shape_id: int) -> str:
    """Return the origin of a shape's lineage. Each has its own, so that none retracts another's."""
    return f"{ORIGIN_START}{shape_id % 2**64:016x}"


class HistorySource(StrEnum):
    """The system that a query history comes from."""

    SNOWFLAKE = "SNOWFLAKE"
    BIGQUERY = "BIGQUERY"
    DATABRICKS = "DATABRICKS"
    POSTGRES_LOG = "POSTGRES_LOG"
    PG_STAT_STATEMENTS = "PG_STAT_STATEMENTS"
    SQL = "SQL"

    @property
    def dialect(self) -> str | None:
        return None if self is HistorySource.SQL else "postgres" if self.is_postgres else self.lower()

    @property
    def is_postgres(self) -> bool:
        return self in (HistorySource.POSTGRES_LOG, HistorySource.PG_STAT_STATEMENTS)

    @property
    def is_per_database(self) -> bool:
        """Whether an export speaks only for the databases that its statements ran in, and not for an account."""
        return self.is_postgres or self is HistorySource.BIGQUERY

    @property
    def lists_nested(self) -> bool:
        """Whether the statements that a procedure runs have rows of their own."""
        return self in (HistorySource.SNOWFLAKE, HistorySource.BIGQUERY)


class Execution(NamedTuple):
    """One statement that ran, as an export gives it. It still has its literals."""

    identity: str
    """What is the same in every export that holds this execution."""
    sql: str
    at: datetime | None = None
    user: str = ""
    session: str = ""
    database: str = ""
    schema: str = ""
    runs: int = 1
    """How often it has run in all. With 0 it is not counted, but what it names may have been read."""
    adds_up: bool = False
    """Whether the rows of one file that have its identity are different executions, as in plain SQL."""
    is_cut: bool = False
    tables: tuple[str, ...] = ()
    """The tables that the database itself says it read."""
    counted_since: datetime | None = None
    """When a counter of runs started. `at` is then the time of the snapshot, and not that of a run."""


class Shape(NamedTuple):
    """A statement without its literals and comments, with all else that decides what it reads and writes."""

    sql: str
    dialect: str | None = None
    search_path: tuple[str, ...] = ()
    is_path_known: bool = False
    """Whether the history gives the search path. If not, a bare name may be that of a table in any schema."""
    context: tuple[str, ...] = ()
    """The earlier statements of its session that made and filled the temporary tables which it names."""
    passing: tuple[str, ...] = ()
    """The tables that it or its context creates, and that its session later drops or renames."""
    tables: tuple[str, ...] = ()
    """As `Execution.tables`."""
    lists_nested: bool = False
    """As `HistorySource.lists_nested`."""

    @classmethod
    def from_fields(cls, fields: Iterable[Any]) -> "Shape":
        """Build a shape from its fields in order, as JSON or a database gives them back."""
        return cls._make(tuple(field) if isinstance(field, list) else field for field in fields)

    @property
    def script(self) -> str:
        return ";\n".join((*(sql for sql in self.context if sql != CUT), self.sql))


class History(NamedTuple):
    """Whose statements an export holds. `database` is empty for a whole account, and where it is not known."""

    source: HistorySource
    database: str


class Run(NamedTuple):
    """An execution as it is stored: digests in place of its identity and its text."""

    digest: int
    shape_id: int
    history: History
    user: str
    at: float | None
    """In seconds since 1970."""
    runs: int


class Touch(StrEnum):
    """What a statement does to a dataset, or to one of its columns."""

    READ = "READ"
    ALL_COLUMNS = "ALL_COLUMNS"
    """It reads every column, as `*` does where they are not known."""
    ANY_COLUMN = "ANY_COLUMN"
    """It may read columns besides those that it is known to."""
    WRITE = "WRITE"


class Doubt(NamedTuple):
    """A name that may stand for a dataset which a statement reads. It may lack its first parts, or have more."""

    name: str
    is_resolved: bool = False
    """Whether it was resolved to one dataset, so that the doubt is only about that dataset's namesakes."""


@dataclass(frozen=True, slots=True)
class ShapeAnalysis:
    """What one shape reads and writes."""

    report: Report
    """Its derivations and blind spots. It drops, renames and reshapes nothing."""
    touches: frozenset[tuple[str, str | None, Touch]] = frozenset()
    """Each is (dataset, column or None, what it does)."""
    doubts: frozenset[Doubt] = frozenset()
    created: tuple[tuple[str, tuple[SchemaField, ...]], ...] = ()
    """The tables that it creates, with the columns that they had then."""
    is_opaque: bool = False
    """Whether it may read anything at all."""
    problems: tuple[Problem, ...] = ()
