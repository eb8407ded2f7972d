"""The answer to "which rows are behind this value?"."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from headwater.model.provenance.graphs import RowRole
from headwater.model.provenance.replays import Replay
from headwater.model.records import PRESENT, Asset, Version
from headwater.model.syncs.tables import Cells, Json


@dataclass(frozen=True, eq=False)
class Question:
    dataset_id: int
    version_id: int | None
    """The version that wrote the row. None where Headwater does not hold the row, and today's SQL counts."""
    cells: Cells
    """The row's cells that the viewer may see, or else only its key."""
    column: str | None
    roots: bool
    as_of: datetime = PRESENT
    row_id: int | None = None
    """Set where the row is to be listed itself if its dataset is a source."""
    key: tuple[str, ...] = ()
    """The columns by which the caller named the row."""


@dataclass(frozen=True, eq=False)
class InputRows:
    question: Question
    dataset: Asset
    version: Version | None
    role: RowRole
    row_ids: Sequence[int] = ()
    """In order."""
    held: bool = True
    absent: bool = False
    sql: str | None = None
    """Set where the rows are not held. For those that are, it is written when it is asked for."""
    stops: frozenset[int] = frozenset()
    """The datasets with SQL of their own that the answer lists, and that its SELECTs therefore do not look through."""


class ReplayStep(NamedTuple):
    """What came of replaying one dataset's SQL."""

    dataset: Asset
    version: Version | None
    replay: Replay
    reason: str | None = None
    column: str | None = None
    stored: Json = None
    recomputed: Json = None


@dataclass
class RowProvenance:
    replay: Replay
    reason: str | None
    stored: Json = None
    recomputed: Json = None
    inputs: list[InputRows] = field(default_factory=list)
    steps: list[ReplayStep] = field(default_factory=list)
    restricted: int = 0
    complete: bool = False
