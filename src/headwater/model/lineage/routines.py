"""What a stored routine does with values: the summary that is applied wherever it is called."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from headwater.model.lineage.reports import Flow

UNTRACED = "untraced"
"""The kind of a `Holder` that stands for the inside of a routine which cannot be followed."""


class Returns(StrEnum):
    """Where the columns of a routine's result get their names."""

    NOTHING = "nothing"
    VALUE = "value"
    """The result has one column, which its caller names."""
    DECLARED = "declared"
    """The header lists the columns, or names a type that does."""
    QUERY = "query"
    """The columns are those of the query that is returned."""
    UNKNOWN = "unknown"
    """The header names a type whose definition is not known."""


@dataclass(frozen=True, slots=True)
class Parameter:
    name: str
    """In lower case. One without a name is called by its number, as `$1`."""
    data_type: str = ""
    is_input: bool = True
    is_output: bool = False
    optional: bool = False
    variadic: bool = False
    is_table: bool = False


@dataclass(frozen=True, slots=True)
class Signature:
    """What the header of a function or procedure says."""

    parameters: tuple[Parameter, ...] = ()
    overload: str = ""
    """What tells it from other routines of its name. A later definition with the same value replaces it."""
    is_function: bool = False
    returns: Returns = Returns.NOTHING
    columns: tuple[str, ...] = ()
    """The declared columns of its result."""
    many_rows: bool = False


class Holder(NamedTuple):
    """Something that holds values: a dataset, a file, a temporary table, or a variable such as a parameter."""

    kind: str
    name: str
    namespace: str = ""


class Read(NamedTuple):
    """One way in which a column is read. With no column, it says only that the holder is an input."""

    holder: Holder
    column: str | None
    flow: Flow


@dataclass(frozen=True, slots=True)
class Output:
    """Columns that a routine gives out, each with what it reads, and the reads that decide the rows."""

    columns: tuple[tuple[str | None, tuple[Read, ...]], ...] = ()
    rows: tuple[Read, ...] = ()

    def reads(self) -> Iterator[Read]:
        yield from self.rows
        for _, reads in self.columns:
            yield from reads


@dataclass(frozen=True, slots=True)
class RoutineSummary:
    """How a routine's parameters and stored columns reach its results, and where its parameters are written."""

    name: str
    origin: str
    """The script or database that defines it."""
    signature: Signature
    returned: Output = Output()
    selected: Output = Output()
    """The result set of a procedure."""
    writes: tuple[tuple[Holder, Output], ...] = ()
    """What it puts into its OUT parameters and its caller's temporary tables, and what of theirs into datasets."""
    is_foreign: bool = False
    """Whether it is a function in another language, which only computes from its arguments."""

    def outputs(self) -> Iterator[Output]:
        yield from (self.returned, self.selected, *(output for _, output in self.writes))
