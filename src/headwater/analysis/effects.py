"""The effects of one statement: what it writes, defines, renames or drops.

Analysis returns these without changing anything, so it can run in any thread or process.
"""

from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto
from typing import NamedTuple

from sqlglot import exp

from headwater.analysis.binding.values import Offsets, Place, Refs, Relation, Value
from headwater.model.lineage.reports import Capture, DatasetType, SchemaField
from headwater.model.lineage.routines import Signature

Columns = tuple[SchemaField, ...] | None
"""The columns of a table, or None if they are not known."""
Parts = tuple[str, ...]
"""A dotted name, split into parts that are in the dialect's letter case."""


class Via(Enum):
    """The part of a call that makes a write."""

    ARGUMENTS = auto()
    BODY = auto()
    """The routine writes what it was given."""
    RESULT = auto()
    """It sets a variable, or passes its result set on. So does RETURNING."""
    GUESS = auto()
    """The routine is not known. It is taken to set a variable only if that has no value yet."""


class Block(NamedTuple):
    """The branches and loops that a statement stands in, by number, and those of them that are loops."""

    path: tuple[int, ...] = ()
    loops: tuple[int, ...] = ()


OUTERMOST = Block()


@dataclass(frozen=True, slots=True)
class Write:
    """Columns and rows go into a place or, if `place` is None, to whoever runs the query."""

    place: Place | None
    columns: tuple[Value, ...] = ()
    rows: Refs = frozenset()
    capture: Capture = Capture.QUERY
    complete: bool = False
    """Whether the write is certain to read no other columns, even if it names none."""
    via: Via | None = None
    replaces: bool = False
    """Whether a variable loses what it held, if the write runs."""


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
    """A place or one of its columns gets a description, as by COMMENT ON."""

    place: Place
    description: str
    column: str | None = None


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
    signature: Signature | None = None
    """None for a trigger or a task, which nothing calls."""
    package: str = ""
    fixes_stars: bool = False
    """Whether the database stores the body parsed, so that each `*` is written out and renames are followed."""


@dataclass(frozen=True, slots=True)
class Receive:
    """A variable or table comes from outside: a parameter that is a row or a table, or a session's variable."""

    place: Place
    columns: Columns


@dataclass(frozen=True, slots=True)
class RowOf:
    """A variable has the type of a table's rows, so that naming one of its fields names that table's column."""

    variable: str
    table: Place


@dataclass(frozen=True, slots=True)
class Leave:
    """The end of a routine's body."""


@dataclass(frozen=True, slots=True)
class DropOverload:
    """One of the routines of a name is dropped. `overload` is that of its signature."""

    routine: Place
    overload: str


@dataclass(frozen=True, slots=True)
class Attach:
    """A trigger runs `routine` for the rows of `table`."""

    routine: Place
    table: Place
    transition_tables: tuple[str, ...] = ()
    """The names under which the routine can read the changed rows."""


@dataclass(frozen=True, slots=True)
class Refer:
    """The definition of `holder` names columns from which nothing flows, as a foreign key or a policy does."""

    holder: Place
    refs: Refs
    label: str | None = None
    """The name of the constraint or policy."""
    direct: bool = False
    """Whether only a change to those columns themselves counts, and not one from upstream of them."""


@dataclass(frozen=True, slots=True)
class Unrefer:
    """The constraint or policy of this name is dropped."""

    holder: Place
    label: str


@dataclass(frozen=True, slots=True)
class PrimaryKey:
    """A table gets a primary key, which is what a foreign key without a list of columns points to."""

    place: Place
    columns: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Generate:
    """A column is computed by a formula, which a table that is made LIKE this one may copy."""

    place: Place
    column: str
    formula: str


class Sharing(StrEnum):
    """How one table shows the rows of another."""

    PARTITION = "partition"
    INHERITANCE = "inheritance"
    SYNONYM = "synonym"
    STREAM = "stream"


@dataclass(frozen=True, slots=True)
class Follow:
    """From now on the columns of `follower` change with those of `leader` or, if `how` is None, no longer do."""

    follower: Place
    leader: Place
    how: Sharing | None


@dataclass(frozen=True, slots=True)
class Undrop:
    """A dropped table comes back."""

    place: Place


@dataclass(frozen=True, slots=True)
class Step:
    """The effects that follow read tables as the statement has left them so far, not as they were before it."""


class Unaccounted(NamedTuple):
    """Names that the analysis of a statement did not account for. They become a blind spot."""

    message: str
    at: Offsets
    refs: Refs = frozenset()
    """The known tables and columns."""
    names: frozenset[str] = frozenset()
    """Names as written, which count for every dataset that has or gets such a name."""
    written: frozenset[str] = frozenset()
    """Those of `names` that the statement may write."""


class Parsed(NamedTuple):
    """The syntax tree of a statement's query. Its positions count from offset `shift` of the script."""

    tree: exp.Expr
    shift: int
    is_exact: bool
    """Whether the tree holds all that the text says, and not only what bears on lineage."""
    relations: dict[int, Relation]
    """What each item of a FROM clause was bound to, by the `id` of its node."""


Effect = (
    Write
    | Define
    | Reshape
    | Describe
    | Empty
    | Drop
    | Rename
    | Use
    | Enter
    | Receive
    | RowOf
    | Leave
    | Attach
    | DropOverload
    | Refer
    | Unrefer
    | PrimaryKey
    | Generate
    | Follow
    | Undrop
    | Step
)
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
    named: Refs = frozenset()
    """Every table and column that the text names, whether or not anything flows from it."""
    changed: Refs = frozenset()
    """The stored tables and columns that it names in order to change them."""
    unaccounted: tuple[Unaccounted, ...] = ()
    quoted: Unaccounted | None = None
    """The names within its strings, which count if SQL is built at run time beside it."""
    dynamic: bool = False
    """Whether it runs SQL that is built at run time, or code in another language."""
    block: Block = OUTERMOST
    failed: bool = False
    """Whether it could not be analysed at all."""
    unmatched: tuple[Unaccounted, ...] = ()
    """Names in strings that are no table's yet. They count if a later script of the same import defines one."""
    errors: tuple[tuple[str, str | None], ...] = ()
    """The messages of those faults for which the database refuses the statement too, each with the name at fault."""
    typed: tuple[tuple[Place, SchemaField], ...] = ()
    """The columns that it adds or gives a new type, also in tables whose other columns are not known."""
    parsed: Parsed | None = field(default=None, compare=False)
    """Only for a piece that asks for it."""
