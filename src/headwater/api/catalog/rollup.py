"""The `rollup` query: an overview of a large graph, by schema or namespace."""

from collections.abc import Awaitable
from typing import Annotated

import strawberry
from strawberry import Parent

from headwater.api.context import Info
from headwater.api.fields import argument, attribute, field
from headwater.model.catalog import rollup
from headwater.model.catalog.names import AssetKind
from headwater.model.catalog.rollup import Grouping
from headwater.model.lineage.reports import Capture

strawberry.enum(Grouping, description="SCHEMA splits the datasets of each namespace further.")


@strawberry.type(description="The assets of one kind in one namespace or schema.")
class AssetGroup:
    kind: AssetKind = attribute("The kind of its assets.")
    namespace: str = attribute("Their namespace.")
    schema: str | None = attribute("Their names without the last part: a schema, or a path's folder.")
    asset_count: int = attribute("How many assets it has.")
    inner_edges: int = attribute("How many edges have both ends in it.")

    @field(
        int, "How many of its assets have `troubles` other than WARNED_CHECK. Computed only when selected."
    )
    @staticmethod
    def troubled_assets(group: Parent[rollup.AssetGroup], info: Info) -> Awaitable[int]:
        return info.context.reader.troubles.count_in(group)


@strawberry.type(description="All the edges from one group into another.")
class GroupEdge:
    source: AssetGroup = attribute("The upstream group.")
    target: AssetGroup = attribute("The downstream group.")
    asset_edges: int = attribute("How many edges between assets it stands for.")
    capture: Capture = attribute("Always CHILD_ASSETS.")


@strawberry.type(description="What the caller sees of the graph, with assets gathered into groups.")
class Rollup:
    groups: list[AssetGroup] = attribute("The largest first.")
    edges: list[GroupEdge] = attribute("All between those groups, the largest first.")
    truncated: bool = attribute("Whether there are more groups than `limit`.")


@strawberry.type
class RollupQuery:
    @field(Rollup, "The edges between schemas or namespaces, each with a count.")
    @staticmethod
    def rollup(
        info: Info,
        by: Annotated[Grouping, argument("What makes a group.")] = Grouping.SCHEMA,
        limit: Annotated[int, argument("The most groups.")] = 1000,
    ) -> Awaitable[rollup.Rollup]:
        return info.context.reader.listings.rollup(by, limit)
