"""What one statement does. Analysis yields these without changing anything, so it can run anywhere."""

from dataclasses import dataclass

from headwater.analysis.binding.values import Offsets, Place, Refs, Value
from headwater.model.lineage.reports import Capture, DatasetType, SchemaField

Columns = tuple[SchemaField, ...] | None
Parts = tuple[str, ...]
"""A dotted name, split and folded."""


@dataclass(frozen=True, slots=True)
class Write:
    """Columns and rows that go into a place or, with none, to whoever runs the query."""

    place: Place | None
    columns: tuple[Value, ...] = ()
    rows: Refs = frozenset()
    capture: Capture = Capture.QUERY
    complete: bool = False
    """Whether it is certain to read no other columns, even if it names none."""


@dataclass(frozen=True, slots=True)
class Define:
    place: Place
    columns: Columns = None
    dataset_type: DatasetType | None = None


@dataclass(frozen=True, slots=True)
class Reshape:
    """A change of columns. `renamed` holds (old, new) names, with None for a dropped column."""

    place: Place
    columns: Columns
    renamed: tuple[tuple[str, str | None], ...] = ()


@dataclass(frozen=True, slots=True)
class Describe:
    place: Place
    description: str


@dataclass(frozen=True, slots=True)
class Empty:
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
    search_path: tuple[Parts, ...]


@dataclass(frozen=True, slots=True)
class Enter:
    """The start of a routine's body. `table` is the one that a trigger watches."""

    routine: Place
    parameters: tuple[str, ...] = ()
    table: Place | None = None


@dataclass(frozen=True, slots=True)
class Leave:
    pass


@dataclass(frozen=True, slots=True)
class Attach:
    """A trigger runs `routine` for the rows of `table`."""

    routine: Place
    table: Place


Effect = Write | Define | Reshape | Describe | Empty | Drop | Rename | Use | Enter | Leave | Attach
Question = tuple[object, ...]
"""The name of a method of `Names`, then its arguments."""


@dataclass(frozen=True, slots=True)
class Outcome:
    effects: tuple[Effect, ...]
    faults: tuple[tuple[str, Offsets], ...]
    answers: tuple[tuple[Question, object], ...]
    """All that the analysis asked about names. While the answers hold, so does the outcome."""
    depends_on_columns: frozenset[str]
    star: Offsets | None = None
    """Stands as the position of columns that the text never names."""
    crash: str | None = None
    """The traceback of an exception that analysis did not expect."""
