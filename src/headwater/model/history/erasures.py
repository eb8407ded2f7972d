"""What the erasure of an object removed, and what it could not reach."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from headwater.model.access.viewers import Principal

# No object has a key like these, since keys are stored without padding. Each is followed by the erasure's moment.
ERASED_END = " erased "
"""Replaces the erased key in the past of other objects' links, whose history has a gap there."""
VACANT_END = " vacant "
"""The other end of a link edit that keeps a slot empty, where an edit had given that slot to the erased object."""


class UnreachedKind(StrEnum):
    """The kinds of place that an erasure cannot reach."""

    OTHER_OBJECTS = "OTHER_OBJECTS"
    REFERRING_ROWS = "REFERRING_ROWS"
    UNIDENTIFIED_ROWS = "UNIDENTIFIED_ROWS"
    SOURCE = "SOURCE"
    UPSTREAM = "UPSTREAM"
    DOWNSTREAM = "DOWNSTREAM"
    SIBLING = "SIBLING"
    TEXTS = "TEXTS"
    BACKUPS = "BACKUPS"


@dataclass(frozen=True, slots=True)
class Unreached:
    """A place that may still hold something of an erased object, or bring it back."""

    kind: UnreachedKind
    message: str
    """What is there, and what to do about it."""
    name: str | None = None
    """The name of the dataset or object type."""
    namespace: str | None = None
    count: int | None = None
    """How many rows, objects or texts it is about."""
    keys: tuple[str, ...] = ()
    """For OTHER_OBJECTS, the keys of the first 100."""


@dataclass(frozen=True, slots=True)
class ErasedRows:
    """How many stored rows an erasure removed from one dataset."""

    dataset: str
    namespace: str
    rows: int
    versions: int
    """How many versions had one of them."""


@dataclass(frozen=True, slots=True)
class Erasure:
    """What an erasure removed, or what a dry run would."""

    type: str
    rows: int
    """Stored rows. One that several versions share counts once."""
    edits: int
    """Edits of its values and links, present and past."""
    points: int
    links: int
    """Links from it and to it, present and past."""
    commits: int
    """Commits that stay in the audit log without their object and action."""
    requested_by: Principal | None = None
    number: int | None = None
    """The number of its record. None for a dry run, as is `erased_at`."""
    erased_at: datetime | None = None
    datasets: tuple[ErasedRows, ...] | None = None
    """This and `unreached` are told only to the caller. The record has None."""
    unreached: tuple[Unreached, ...] | None = None

    @property
    def dry_run(self) -> bool:
        return self.number is None
