"""The graph with its assets gathered into groups."""

from enum import StrEnum
from typing import NamedTuple

from headwater.model.catalog.names import AssetKind
from headwater.model.lineage.reports import Capture


class Grouping(StrEnum):
    SCHEMA = "SCHEMA"
    NAMESPACE = "NAMESPACE"


class AssetGroup(NamedTuple):
    kind: AssetKind
    namespace: str
    schema: str | None
    asset_count: int
    inner_edges: int


class GroupEdge(NamedTuple):
    source: AssetGroup
    target: AssetGroup
    asset_edges: int
    capture: Capture = Capture.CHILD_ASSETS


class Rollup(NamedTuple):
    groups: list[AssetGroup]
    edges: list[GroupEdge]
    truncated: bool
