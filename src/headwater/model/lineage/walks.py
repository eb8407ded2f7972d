"""The lineage graph around one asset, as one viewer sees it."""

from dataclasses import dataclass, field
from datetime import datetime
from itertools import repeat
from operator import attrgetter
from typing import NamedTuple

from headwater.model.access.viewers import Viewer
from headwater.model.lineage.graphs import Truncation, cut_off
from headwater.model.lineage.reports import Direction
from headwater.model.records import AnyAsset


class Walk(NamedTuple):
    """The parameters of a walk from one asset, upstream and downstream."""

    upstream_depth: int
    downstream_depth: int
    as_of: datetime
    limit: int
    brief: bool
    """Whether to fetch each asset, the start included, as a `BriefAsset`."""


class Side(NamedTuple):
    """The assets that a walk reached in one direction, with their depths.

    They come nearest first, without the start, and with one too many where the walk was cut off.
    """

    depths: list[int]
    assets: list[AnyAsset]


class WalkResult(NamedTuple):
    """The assets that a walk reached, before its limits and the viewer's grants are applied."""

    start: AnyAsset
    upstream: Side
    downstream: Side


@dataclass(eq=False, slots=True)
class Region:
    """The assets that a walk covered.

    It does not refer to the graph's nodes, so they are freed without the garbage collector.
    """

    as_of: datetime
    assets: list[AnyAsset] = field(default_factory=list)
    hidden_ids: set[int] = field(default_factory=set)
    """The assets that the walk reached but the viewer may not see."""


class GraphNode(NamedTuple):
    depth: int
    asset: AnyAsset
    direction: Direction | None
    region: Region


@dataclass(eq=False, slots=True)
class LineageGraph(Region):
    nodes: list[GraphNode] = field(default_factory=list)
    truncated_by: Truncation | None = None


def graph_of(walked: WalkResult, walk: Walk, viewer: Viewer) -> LineageGraph:
    """Build the viewer's graph from a walk's result: cut off at the limits, and without hidden assets."""
    region, truncated_by = Region(walk.as_of), None
    reached: list[GraphNode] = []
    for side, direction, depth in (
        (walked.upstream, Direction.UPSTREAM, walk.upstream_depth),
        (walked.downstream, Direction.DOWNSTREAM, walk.downstream_depth),
    ):
        if not side.assets:
            continue
        # `tuple.__new__` skips the named tuple's own constructor, which is a slower Python function.
        fields = zip(*side, repeat(direction), repeat(region), strict=False)
        nodes, truncation = cut_off(list(map(tuple.__new__, repeat(GraphNode), fields)), depth, walk.limit)
        if truncation and truncated_by is not Truncation.LIMIT:
            truncated_by = truncation
        reached = _nearest(reached + nodes) if reached else nodes
    if len(reached) >= walk.limit:
        reached, truncated_by = reached[: walk.limit - 1], Truncation.LIMIT
    assets = list(map(attrgetter("asset"), reached))
    if hidden := viewer.hidden(assets):
        region.hidden_ids = {asset.id for asset in hidden}
        reached = [node for node in reached if node.asset.id not in region.hidden_ids]
        assets = [node.asset for node in reached]
    region.assets = [walked.start, *assets]
    nodes = [GraphNode(0, walked.start, None, region), *reached]
    return LineageGraph(region.as_of, region.assets, region.hidden_ids, nodes, truncated_by)


def _nearest(nodes: list[GraphNode]) -> list[GraphNode]:
    """Keep only the nearest node of each asset. On a cycle, an asset lies on both sides."""
    nearest: dict[int, GraphNode] = {}
    for node in sorted(nodes, key=attrgetter("depth")):
        nearest.setdefault(node.asset.id, node)
    return list(nearest.values())
