"""The graph with its assets gathered into groups."""

from enum import StrEnum
from typing import NamedTuple

from headwater.model.catalog.names import AssetKind
from headwater.model.lineage.reports import Capture


class Grouping(StrEnum):
    SCHEMA = "SCHEMA"
    NAMESPACE = "NAMESPACE"


class AssetGroup(NamedTuple):
    """The assets of one kind in one namespace or schema."""

    kind: AssetKind
    namespace: str
    schema: str | None
    asset_count: int
    inner_edges: int
    """The number of edges between the group's own assets."""
    by: Grouping = Grouping.SCHEMA


class GroupEdge(NamedTuple):
    """The edges from the assets of one group to those of another, as a count."""

    source: AssetGroup
    target: AssetGroup
    asset_edges: int
    capture: Capture = Capture.CHILD_ASSETS


class Rollup(NamedTuple):
    groups: list[AssetGroup]
    edges: list[GroupEdge]
    truncated: bool
