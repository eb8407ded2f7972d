"""The ways by which one column, or an asset's rows, bears on another."""

from collections.abc import Collection, Iterable
from enum import Enum, auto
from typing import NamedTuple, TypeAlias

from headwater.model.lineage.reports import Flow

Holder: TypeAlias = int
"""A column, by its id, or all rows of an asset, by the asset's id negated."""

_VALUE_FLOWS = frozenset({Flow.IDENTITY, Flow.TRANSFORMATION, Flow.AGGREGATION, Flow.UNSPECIFIED})


class WayKind(Enum):
    VALUES = auto()
    """The source's values are copied, computed with or aggregated."""
    CONDITION = auto()
    """They are only tested, or order a window."""
    ROWS = auto()
    """They decide which rows the target has."""
    UNKNOWN = auto()
    """A step without column lineage, or a blind spot, may do anything with them."""
    OWN_ROWS = auto()
    """From an asset's rows to one of its own columns."""


class Way(NamedTuple):
    source: Holder
    target: Holder
    kind: WayKind
    markings: list[str]
    """The source's stored markings."""

    @property
    def carries_values(self) -> bool:
        """Whether values may pass. Those that reach an asset's rows by an unknown step may be in any of its columns."""
        return self.kind not in (WayKind.CONDITION, WayKind.ROWS)


def carrying(ways: Iterable[Way]) -> set[tuple[Holder, Holder]]:
    """Return the (source, target) pairs between which values may pass."""
    return {(way.source, way.target) for way in ways if way.carries_values}


def carry_values(flows: Collection[Flow]) -> bool:
    """Whether a column edge with these flows may pass values on."""
    return not _VALUE_FLOWS.isdisjoint(flows)
