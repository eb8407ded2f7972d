"""The graph between assets."""

from collections.abc import Awaitable
from datetime import datetime
from typing import Annotated

import strawberry
from strawberry import Parent

from headwater.api import refs
from headwater.api.context import Info
from headwater.api.fields import AsOf, argument, attribute, field, maybe
from headwater.api.node import asset_number
from headwater.model import records
from headwater.model.lineage.graphs import Truncation
from headwater.model.lineage.reports import Capture, Direction
from headwater.reading.lineage import graph as graphs
from headwater.reading.loader_group import gathered


@strawberry.type(description="One party's account of how an asset is made.")
class Derivation:
    capture: Capture = attribute("How it became known.")
    origin: str | None = attribute("The script, job or project that reported it.")
    sql: str | None = attribute("Its SQL. Null too where that names an asset hidden from the caller.")
    description: str | None = attribute("What it does, for people.")
    columns_known: bool = attribute("Whether its column lineage is complete.")
    problems: list[refs.Problem] = attribute("What could not be analysed or verified.")
    created_at: datetime = attribute("When its origin first reported it.")
    created_by: str | None = attribute("The principal that first reported it.")
    updated_at: datetime = attribute("When it last changed.")
    updated_by: str | None = attribute("The principal that last changed it.")
    last_seen_at: datetime = attribute("When it was last reported, changed or not.")

    @field(refs.Pipeline | None, "The job or routine that carries it out.")
    @staticmethod
    def pipeline(derivation: Parent[records.StoredDerivation], info: Info) -> object:
        return maybe(info.context.reader.assets.by_id, derivation.pipeline_id)


def derivations_of(edge: Parent[records.Edge | records.ColumnEdge], info: Info) -> Awaitable[object]:
    return gathered(map(info.context.reader.graphs.derivation, edge.derivation_ids))


HIDDEN_STEPS = "How many hidden steps it bridges. A bridge has no derivations."


@strawberry.type(description="Data flows from `source` to `target`. One edge stands for all who assert that.")
class LineageEdge:
    hidden_steps: int = attribute(HIDDEN_STEPS)
    derivations = field(list[Derivation], "One for each party that asserts it.")(derivations_of)

    @field(refs.Asset, "The upstream end.")
    @staticmethod
    def source(edge: Parent[records.Edge], info: Info) -> Awaitable[records.Asset | None]:
        return info.context.reader.assets.by_id(edge.source_id)

    @field(refs.Asset, "The downstream end.")
    @staticmethod
    def target(edge: Parent[records.Edge], info: Info) -> Awaitable[records.Asset | None]:
        return info.context.reader.assets.by_id(edge.target_id)

    @field(list[refs.ColumnEdge], "Which columns flow along it, and how.")
    @staticmethod
    def columns(edge: Parent[records.Edge], info: Info) -> Awaitable[list[records.ColumnEdge]]:
        return info.context.reader.column_graphs.along(edge)


@strawberry.type(description="An asset as one walk reached it.")
class GraphNode:
    asset: refs.Asset = attribute("The asset.")
    depth: int = attribute("Its least number of hops from the start.")
    direction: Direction | None = attribute("The side that it lies on. Null for the start.")

    @field(refs.Position, "Where to draw it, among the graph's other nodes. Computed only when selected.")
    @staticmethod
    def position(node: Parent[graphs.GraphNode], info: Info) -> Awaitable[object]:
        return info.context.reader.diagrams.position(node)


@strawberry.type(description="The graph around one asset.")
class LineageGraph:
    nodes: list[GraphNode] = attribute("The start, then nearest first. Each asset comes once.")
    truncated_by: Truncation | None = attribute("Which argument cut the walk off, if one did.")

    @field(list[LineageEdge], "All edges between the nodes.")
    @staticmethod
    def edges(graph: Parent[graphs.LineageGraph], info: Info) -> Awaitable[list[records.Edge]]:
        return info.context.reader.graphs.edges(graph)

    @field(bool, "Whether there is more than this.")
    @staticmethod
    def truncated(graph: Parent[graphs.LineageGraph]) -> bool:
        return graph.truncated_by is not None

    @field(int, "How many assets the walk went through that are hidden from the caller.")
    @staticmethod
    def restricted(graph: Parent[graphs.LineageGraph]) -> int:
        return len(graph.hidden_ids)


@strawberry.type
class EdgeQuery:
    @field(LineageEdge | None, "The edge between two assets. Null where there is none, or an end is hidden.")
    @staticmethod
    def edge(
        info: Info,
        source: Annotated[strawberry.ID, argument("The `id` of the upstream end.")],
        target: Annotated[strawberry.ID, argument("The `id` of the downstream end.")],
        as_of: AsOf = None,
    ) -> Awaitable[records.Edge | None]:
        return info.context.reader.graphs.edge(asset_number(source), asset_number(target), as_of)
