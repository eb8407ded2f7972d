"""One replay of a dataset's SQL: what is asked of the process that runs it, and what comes back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from headwater.model.lineage.reports import SchemaField
from headwater.model.provenance.graphs import Need, TableGraph, UntraceableError
from headwater.model.syncs.tables import Cells, Json, Spelling

MOST_TRACED_ROWS = 100_000
"""How many rows of one dataset are followed further upstream."""
QUOTIENT_DECIMALS = 4
"""Several databases round a quotient or an average, but none to fewer decimals than this."""
_INDEX_BITS = 32


class Replay(StrEnum):
    """Whether the SQL, run again on the stored inputs, gave the stored value."""

    VERIFIED = "VERIFIED"
    DIFFERS = "DIFFERS"
    UNAVAILABLE = "UNAVAILABLE"


def row_id_of(version_id: int, index: int) -> int:
    """Return the one number that stands for a stored row."""
    return (version_id << _INDEX_BITS) + index


def row_id_sql(version_id: str, index: str) -> str:
    return f"({version_id} << {_INDEX_BITS}) + {index}"


def place_of(row_id: int) -> tuple[int, int]:
    """Return the id of the version that a row is stored under, and its index there."""
    return divmod(row_id, 1 << _INDEX_BITS)


class StoredRows(NamedTuple):
    """The cells of a version that one viewer may see. While it is equal, they are not loaded again."""

    store: str
    erasures: int
    """Changes with each erasure from the store."""
    version: str
    columns: tuple[SchemaField, ...]
    spellings: tuple[Spelling, ...]


class Chunk(NamedTuple):
    """Some of a version's rows, in the order of their ids."""

    after: int
    last: int | None
    """The id of the last row. None if there are none, and all have been read."""
    columns: Sequence[str]
    """JSON arrays of texts: the ids, then the cells of each column. DuckDB reads that thrice as fast as rows."""
    has_typed_cells: bool
    """Whether any cell is other than a string, so that an empty string does not have to stand for null."""


@dataclass(frozen=True)
class ReplayJob:
    graph: TableGraph
    stored: Mapping[int, StoredRows]
    """The inputs that may be read, by their place in the graph."""
    need: Need
    rows: Sequence[Cells]
    """The stored rows to explain."""
    spellings: Mapping[str, Spelling]
    given_key: Sequence[str] = ()
    """The columns by which the caller named the one row."""
    is_stored: bool = True
    """If not, there is one row, of which only the graph's key is known, and nothing is compared."""


class Unloaded(NamedTuple):
    """The inputs to load first, each with the id of the last row that has arrived."""

    after: dict[int, int]


class Mismatch(NamedTuple):
    """The first stored row for which the replay did not give the same."""

    key: Cells
    column: str | None = None
    """None where the replay has no such row."""
    stored: Json = None
    recomputed: Json = None


class Doubt(StrEnum):
    """Why a replay may differ from the stored rows although the SQL made them, or be one of several that fit."""

    APPENDED = "APPENDED"
    OPEN_ORDER = "OPEN_ORDER"
    TIES = "TIES"
    DECIDED_BY_TIES = "DECIDED_BY_TIES"
    INCOMPARABLE = "INCOMPARABLE"
    GUESSED_TYPES = "GUESSED_TYPES"
    EQUAL_ROWS = "EQUAL_ROWS"
    OTHER_TIED_ROWS_FIT = "OTHER_TIED_ROWS_FIT"
    OTHER_COLLATION_FITS = "OTHER_COLLATION_FITS"
    UNREPEATABLE = "UNREPEATABLE"
    OTHER_WRITERS = "OTHER_WRITERS"
    ROWS_LEFT_OUT = "ROWS_LEFT_OUT"


class FoundRows(NamedTuple):
    table: int
    need: Need
    row_ids: Sequence[int]
    """In order."""


@dataclass
class ReplayResult:
    recomputed: Cells | None
    """What the replay gave for the first row."""
    mismatch: Mismatch | None
    doubts: set[Doubt]
    divergent: str | None = None
    """Something in the SQL that DuckDB may compute otherwise than the SQL's own database."""
    left_out: UntraceableError | None = None
    """Why some of the needed columns were not replayed."""
    inputs: list[FoundRows] = field(default_factory=list)
    absent: frozenset[int] = frozenset()
    """The inputs in which the rows depend on there being no match."""

    @property
    def is_complete(self) -> bool:
        """Whether `inputs` are sure to be the rows behind all needed columns."""
        rivals = {Doubt.OTHER_TIED_ROWS_FIT, Doubt.OTHER_COLLATION_FITS}
        return not (self.mismatch or self.left_out or self.doubts & rivals)


class NoRowsError(UntraceableError):
    """An input's rows are not in the store, or not for this viewer."""
