"""What the statements that make a dataset add up to."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from headwater.analysis.binding.values import Offsets
from headwater.analysis.review.meanings.shapes import Flaw, Shape, Term
from headwater.analysis.review.sides.lives import Life, Step
from headwater.analysis.review.sides.units import Unit
from headwater.model.catalog.names import AssetName

REST = "*"
"""Stands for the columns that are not known."""


class Finding(NamedTuple):
    """A flaw, with the definition that has it."""

    unit: Unit
    flaw: Flaw


class Read(NamedTuple):
    """A use of another dataset, or of one of its columns."""

    key: AssetName
    column: str | None
    into: str | None
    """The reader's column that it goes into. None if it bears on the rows, and REST if it is only named."""
    unit: Unit
    at: Offsets | None = None
    spares: frozenset[AssetName] = frozenset()
    """In a trigger's function, the keys of the tables for whose rows it is not made."""


class Blind(NamedTuple):
    """Something that was not understood, and so may read any of the datasets and columns that it mentions."""

    finding: Finding
    datasets: Collection[str]
    """The last words of their names."""
    columns: Collection[str] | None = None
    """Case-folded names, or None if it may read all."""
    is_edited: bool = False
    misses_only_columns: bool = False
    """Whether it is known which tables it reads, and only not which of their columns."""


class Constraint(NamedTuple):
    finding: Finding
    suits_new_column: bool
    """Whether the rows that are there meet it, if its column is new."""


class LostField(NamedTuple):
    loss: str
    """What the change took away from it, and the fix."""
    source: AssetName
    """The key of the dataset that it lost that from."""
    is_defined: bool
    """Whether someone wrote it, unlike a column that the tool lists because its table has it."""


class Inputs(Protocol):
    """The rest of one side, as the statements of one dataset see it."""

    def shape(self, life: Life) -> Shape: ...

    def named(self, name: AssetName) -> Life: ...

    def routines(self, word: str) -> list[Life]: ...

    def loss(self, life: Life, column: str | None) -> str | None:
        """Say that the change took away a dataset, or this column of it, if it did."""

    def is_renamed(self, life: Life) -> bool: ...

    def is_retyped(self, life: Life, column: str) -> bool: ...

    def is_edited(self, step: Step) -> bool: ...


@dataclass
class Logic:
    """How one dataset is made on one side, in terms of the datasets that it reads."""

    shape: Shape = field(default_factory=lambda: Shape(""))
    types: dict[str, str | None] = field(default_factory=dict)
    """The types that DDL or a catalog gives its columns, and that their meanings therefore do not hold."""
    reads: list[Read] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    blinds: list[Blind] = field(default_factory=list)
    constraints: dict[tuple[str, str], Constraint] = field(default_factory=dict)
    """What its rows must meet, by the column's first name or "", and the rule's wording."""
    lost: dict[str, LostField] = field(default_factory=dict)
    """The fields of a BI tool's dataset that can no longer be computed. Its other fields still can."""
    is_one_query: bool = False
    is_unread: bool = False
    """Whether its definition could not be read, so that nothing is known of its columns."""


@dataclass
class Parts:
    """What each statement gives the rows and the columns, in the order in which they run."""

    rows: list[str] = field(default_factory=list)
    columns: dict[str | None, list[Term]] = field(default_factory=lambda: defaultdict(list))
    query: Shape | None = None
    """The result of the query that defines the dataset, if one does."""
    filled: set[str] = field(default_factory=set)
    """The columns that a statement which is run again and again writes."""

    def add(self, column: str | None, meaning: str) -> None:
        self.columns[column].append(Term(column, meaning))
