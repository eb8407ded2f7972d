"""The pieces that a script is cut into."""

from dataclasses import dataclass, field
from enum import Enum, auto

from sqlglot import exp

from headwater.analysis.binding.values import Offsets
from headwater.analysis.effects import OUTERMOST, Block


class Kind(Enum):
    """The part that a piece plays in its script."""

    STATEMENT = auto()
    CONDITION = auto()
    ASSIGNMENT = auto()
    HEADER = auto()
    """The start of a routine, up to its body."""
    END = auto()
    """The end of a routine's body."""
    OPAQUE = auto()
    """A body that is not SQL. The piece's text is the name of its language."""
    SKIPPED = auto()
    """Text that is in no other piece, such as the type of a variable. Only its names are checked."""
    CELL = auto()
    """A notebook's cell in another language."""
    TOO_DEEP = auto()
    """A call of a local subprogram that is not followed, because the script has too many."""


@dataclass(frozen=True, slots=True)
class Piece:
    """A part of a script that is analysed on its own, such as a statement, a condition or an assignment."""

    kind: Kind
    text: str
    shift: int
    """Where `text` would start in the script."""
    at: Offsets
    into: tuple[str, ...] = ()
    """The variables that take the result. On a header, the package that holds the routine."""
    certain: bool = False
    """Whether the piece stands outside every branch and loop."""
    rebuilt: bool = False
    """Whether it defines a model that is built anew from its text, rather than a view that the database stores."""
    returns: bool = False
    """Whether its value is the routine's result, as after RETURN, RETURN QUERY, RETURN NEXT and PIPE ROW."""
    data_type: str = ""
    """The type that a declaration gives its variables, as written."""
    using: tuple[str, ...] = ()
    """The variables that stand for its placeholders, if it is a string that is run with USING."""
    earlier: tuple[tuple[str, int], ...] = ()
    """The text and shift of the statements that ran just before it, if it reads the result of one."""
    block: Block = OUTERMOST
    package: str = ""
    """The package whose variables it declares."""
    fixes_stars: bool = False
    """On a header, whether the database stores the body parsed, as PostgreSQL does one that is not a string."""
    kept_trees: dict[str, tuple[exp.Expr, bool]] | None = field(default=None, compare=False)
    """If given, its syntax trees are kept here by their text, and its outcome holds the first for a review."""


def keys_of(collection: str) -> str:
    """Return the name of the variable that holds the subscripts of a collection, which no script can write."""
    return f"{collection} keys"


def calls_of(function: str) -> str:
    """Return the name of the variable that marks another as the result of a local function."""
    return f"{function} calls"


def label_of(block: str) -> str:
    """Return the name of the variable that marks a word as a label, which may qualify other variables."""
    return f"{block} label"
