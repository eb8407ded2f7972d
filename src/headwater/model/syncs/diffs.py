"""The differences between the rows of two versions of a dataset."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from headwater.model.lineage.reports import SchemaField
from headwater.model.objects.ontology import ObjectType, ProjectionRole
from headwater.model.syncs.tables import Cells


class RowChangeKind(StrEnum):
    ADDED = "ADDED"
    CHANGED = "CHANGED"
    REMOVED = "REMOVED"


@dataclass(frozen=True, slots=True)
class RowChange:
    """A row that only one of two versions has, or that has other cells in each."""

    kind: RowChangeKind
    key: str | None
    before: Cells | None
    after: Cells | None
    place: int
    """Its place among the changes, from 1. Unlike a stored row's index, this tells nothing about hidden cells."""


class RowCounts(NamedTuple):
    added: int = 0
    changed: int = 0
    removed: int = 0
    lost: int = 0
    """The removed rows that no added row stands in for. Without a key, a changed row is removed but not lost."""


class Comparison(NamedTuple):
    """Which two versions to compare, and how."""

    dataset_id: int
    before_id: int
    """0 compares with no rows at all."""
    after_id: int
    key_columns: tuple[str, ...]
    hidden: tuple[str, ...] = ()
    """The columns to leave out, as if neither version had them."""

    def hiding(self, columns: Collection[str]) -> "Comparison":
        """The same without these columns. Pairing rows by a hidden key would show which keys are equal."""
        key_columns = () if any(name in columns for name in self.key_columns) else self.key_columns
        return self._replace(key_columns=key_columns, hidden=tuple(sorted(columns)))


def identifying_columns(
    dataset_id: int, key: Sequence[str], readers: Iterable[ObjectType]
) -> tuple[str, ...]:
    """The dataset's key, or else the key columns of a projection that refuses two rows with one key."""
    projections = [projection for object_type in readers for projection in object_type.projections]
    unique = (
        projection.key_columns
        for role in (ProjectionRole.BACKING, ProjectionRole.ENRICHMENT)
        for projection in projections
        if projection.dataset_id == dataset_id and projection.role is role
    )
    return tuple(key or next(unique, ()))


def pairing_columns(
    keys: Iterable[tuple[str, ...]], schemas: Iterable[Sequence[SchemaField]]
) -> tuple[str, ...]:
    """The first of the keys whose columns are in all of the schemas, or no columns if there is none."""
    names = [{field.name for field in schema} for schema in schemas if schema]
    return next((key for key in keys if all(held.issuperset(key) for held in names)), ())
