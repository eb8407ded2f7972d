"""A dataset with the SQL that makes it and the datasets that this reads: all that tracing its rows needs to know."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple, TypeAlias

from headwater.model.lineage.reports import SchemaField


class RowRole(StrEnum):
    """What an input row does for a value."""

    CONTRIBUTES = "CONTRIBUTES"
    CONTEXT = "CONTEXT"


class WriterSql(NamedTuple):
    """One derivation's SQL."""

    sql: str
    dialect: str | None
    inputs: tuple[int, ...]
    """The places in the graph of the datasets that it reads."""


@dataclass(frozen=True, slots=True)
class GraphTable:
    """A dataset in a `TableGraph`. One with `writers` is looked through, and one without is an input."""

    names: tuple[str, ...]
    """Its name, then its aliases."""
    columns: tuple[SchemaField, ...]
    columns_known: bool = True
    writers: tuple[WriterSql, ...] = ()
    key: tuple[str, ...] = ()
    marked: frozenset[str] = frozenset()
    """The columns whose cells the viewer is not cleared for."""
    is_unrepeatable: bool = False
    """Whether its writers' SQL need not be what wrote its rows, as with an incremental model or a snapshot."""

    @property
    def name(self) -> str:
        return self.names[0]


TableGraph: TypeAlias = tuple[GraphTable, ...]
"""The dataset whose rows are traced comes first."""


@dataclass(frozen=True, slots=True)
class Need:
    """What the value that was asked about needs of some rows."""

    flowing: frozenset[str] = frozenset()
    """The columns whose cells flow into it."""
    deciding: frozenset[str] = frozenset()
    """The columns that decide which rows count."""
    counted: bool = False
    """Whether it counts the rows, as `count(*)` does."""

    @property
    def columns(self) -> frozenset[str]:
        return self.flowing | self.deciding

    @property
    def role(self) -> RowRole:
        return RowRole.CONTRIBUTES if self.flowing or self.counted else RowRole.CONTEXT

    def __or__(self, other: "Need") -> "Need":
        return Need(
            self.flowing | other.flowing, self.deciding | other.deciding, self.counted or other.counted
        )


class UntraceableError(Exception):
    """The rows behind a value cannot be told. `table` is the place in the graph of the dataset at fault."""

    def __init__(self, reason: str, table: int | None = None) -> None:
        super().__init__(reason, table)
        self.reason, self.table = reason, table


class MarkedCellsError(UntraceableError):
    """The value is computed from, or its rows are chosen by, cells that the viewer is not cleared for."""


class TooManyPathsError(UntraceableError):
    """The SQL, with all that it looks through, is too large to follow."""

    @classmethod
    def of(cls, what: str) -> "TooManyPathsError":
        return cls(f"{what}, counting those of the datasets that it looks through", 0)
