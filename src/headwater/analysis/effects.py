"""The effects of one statement: what it writes, defines, renames or drops.

Analysis returns these without changing anything, so it can run in any thread or process.
"""

from dataclasses import dataclass

from headwater.analysis.binding.values import Offsets, Place, Refs, Value
from headwater.model.lineage.reports import Capture, DatasetType, SchemaField

Columns = tuple[SchemaField, ...] | None
"""The columns of a table, or None if they are not known."""
Parts = tuple[str, ...]
"""A dotted name, split into parts that are in the dialect's letter case."""


@dataclass(frozen=True, slots=True)
class Write:
    """Columns and rows go into a place or, if `place` is None, to whoever runs the query."""

    place: Place | None
    columns: tuple[Value, ...] = ()
    rows: Refs = frozenset()
    capture: Capture = Capture.QUERY
    complete: bool = False
    """Whether the write is certain to read no other columns, even if it names none."""


@dataclass(frozen=True, slots=True)
class Define:
    """A place is created, replacing any of the same name."""

    place: Place
    columns: Columns = None
    dataset_type: DatasetType | None = None


@dataclass(frozen=True, slots=True)
class Reshape:
    """The columns of a place change. `renamed` holds (old, new) names, with None for a dropped column."""

    place: Place
    columns: Columns
    renamed: tuple[tuple[str, str | None], ...] = ()


@dataclass(frozen=True, slots=True)
class Describe:
    """A place gets a description, as by COMMENT ON."""

    place: Place
    description: str


@dataclass(frozen=True, slots=True)
class Empty:
    """All the rows of a place are removed, as by TRUNCATE."""

    place: Place


@dataclass(frozen=True, slots=True)
class Drop:
    place: Place


@dataclass(frozen=True, slots=True)
class Rename:
    old: Place
    new: Place


@dataclass(frozen=True, slots=True)
class Use:
    """The search path changes."""

    search_path: tuple[Parts, ...]


@dataclass(frozen=True, slots=True)
class Enter:
    """The start of a routine's body. `table` is the one that a trigger watches."""

    routine: Place
    parameters: tuple[str, ...] = ()
    table: Place | None = None


@dataclass(frozen=True, slots=True)
class Leave:
    """The end of a routine's body."""


@dataclass(frozen=True, slots=True)
class Attach:
    """A trigger runs `routine` for the rows of `table`."""

    routine: Place
    table: Place


Effect = Write | Define | Reshape | Describe | Empty | Drop | Rename | Use | Enter | Leave | Attach
Question = tuple[object, ...]
"""A lookup of a name: the name of a method of `Names`, then its arguments."""


@dataclass(frozen=True, slots=True)
class Outcome:
    """The result of analysing one statement: its effects, its faults, and the lookups that they rest on."""

    effects: tuple[Effect, ...]
    faults: tuple[tuple[str, Offsets], ...]
    answers: tuple[tuple[Question, object], ...]
    """Every lookup that the analysis made, with its answer. The outcome is valid while the answers stay the same."""
    depends_on_columns: frozenset[str]
    star: Offsets | None = None
    """The position of the first `*`, which is reported for columns that the text never names."""
    crash: str | None = None
    """The traceback of an exception that analysis did not expect."""
