"""Moments, each of which is one transaction's change to objects, and what held between them."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum
from operator import itemgetter
from typing import Generic, NamedTuple, TypeVar

from headwater.model.objects.ontology import NEVER_APPLIED, Applied, ObjectType

T = TypeVar("T")

BEGINNING = -1
"""A moment's id before every other."""
UPGRADE = 0
"""The moment of the upgrade from a release that kept no past. What holds since then may be much older."""
FOREVER = 2**63 - 1


class Moment(NamedTuple):
    """With no commit, sync or erasure, it changed definitions. Moments sort by time."""

    at: datetime
    id: int
    commit_id: int | None
    sync_id: int | None
    version_id: int | None
    """The version that the sync made."""
    erasure: bool = False


class Period(NamedTuple, Generic[T]):
    """Something that held from the moment `since` up to, and without, the moment `until`."""

    since: int
    until: int
    held: T


class Span(NamedTuple):
    """The moments of an object type after `start`, up to and with `end`."""

    type_id: int
    start: int
    end: int


class Aspect(StrEnum):
    """In what a moment changed an object."""

    EXISTENCE = "EXISTENCE"
    VALUE = "VALUE"
    LINK = "LINK"
    INCOMING_LINK = "INCOMING_LINK"
    POINTS = "POINTS"
    """Telemetry points came or went, whether or not the latest value changed."""
    DEFINITION = "DEFINITION"
    """The type's definition changed. No objects are listed, and any of them may have other values."""


class DroppedPast(NamedTuple):
    """That a moment dropped the past of a property, of a link type, or else of all objects of a type."""

    moment: Moment
    property_id: int | None
    link_type_id: int | None
    name: str | None
    """The link type's name, or that of the property if it has been defined again."""

    @property
    def whole(self) -> bool:
        return self.property_id is None and self.link_type_id is None


@dataclass(frozen=True, slots=True)
class TypePast:
    """The definitions that an object type had during a span. Each entry starts with its moment, oldest first."""

    definitions: Sequence[tuple[int, ObjectType]]
    bases: Mapping[int, Sequence[tuple[int, Applied]]]
    """By projection id."""
    dropped: Sequence[DroppedPast]
    """Of all times, also outside the span."""

    @property
    def emptied(self) -> Moment | None:
        """The last moment that dropped the type or changed its primary key, and so took all its objects."""
        return next((drop.moment for drop in reversed(self.dropped) if drop.whole), None)

    def at(self, moment_id: int) -> ObjectType | None:
        """The type as a moment left it, or None before it was defined."""
        if (defined := _latest(self.definitions, moment_id)) is None:
            return None
        projections = tuple(
            replace(projection, base=_latest(self.bases.get(projection.id, ()), moment_id) or NEVER_APPLIED)
            for projection in defined.projections
        )
        return replace(defined, projections=projections)

    @property
    def projection_ids(self) -> set[int]:
        return {projection.id for _, defined in self.definitions for projection in defined.projections}


def _latest(entries: Sequence[tuple[int, T]], moment_id: int) -> T | None:
    place = bisect_right(entries, moment_id, key=itemgetter(0))
    return entries[place - 1][1] if place else None
