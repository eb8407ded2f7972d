"""Tracing a fault to its cause: an asset's roots, the paths between two assets, and what changed."""

from collections.abc import Awaitable
from datetime import datetime
from typing import Annotated

import strawberry
from strawberry import Parent

from headwater.api import refs
from headwater.api.context import Info
from headwater.api.fields import (
    After,
    AsOf,
    DownstreamDepth,
    First,
    Limit,
    UpstreamDepth,
    argument,
    attribute,
    field,
)
from headwater.api.node import asset_number
from headwater.model import records
from headwater.model.lineage.graphs import Truncation
from headwater.reading.catalog import columns
from headwater.reading.lineage import ancestry, history
from headwater.reading.lineage.history import EdgeChangeKind
from headwater.reading.loader_group import Listing, gathered

This = Parent[records.Asset]
Change = Parent[history.EdgeChange]

strawberry.enum(EdgeChangeKind, description="CHANGED: its SQL or columns differ, or who asserts it.")


@strawberry.type(description="One way that data takes. No asset comes twice.")
class Path:
    hidden_steps: int = attribute("How many assets on it are left out as hidden from the caller.")

    @field(list[refs.Asset], "From the start to the end.")
    @staticmethod
    def assets(path: Parent[ancestry.Path], info: Info) -> Awaitable[list[records.Asset]]:
        return gathered(map(info.context.reader.assets.by_id, path.asset_ids))


@strawberry.type(description="The ways from one asset down to another.")
class Paths:
    paths: list[Path] = attribute("Shortest first. More than one shows a redundant route.")
    truncated: bool = attribute("Whether there are more than `limit`.")
    restricted: int = attribute("How many assets between the two are hidden from the caller.")


@strawberry.type(description="An edge that differs between two times.")
class EdgeChange:
    kind: EdgeChangeKind = attribute("Whether it came into the asset's lineage, left it, or changed.")
    before: refs.LineageEdge | None = attribute("As it was at `since`.")
    after: refs.LineageEdge | None = attribute("As it was at `until`.")

    @field(refs.Asset, "The upstream end.")
    @staticmethod
    def source(change: Change, info: Info) -> Awaitable[records.Asset | None]:
        return info.context.reader.assets.by_id(change.source_id)

    @field(refs.Asset, "The downstream end.")
    @staticmethod
    def target(change: Change, info: Info) -> Awaitable[records.Asset | None]:
        return info.context.reader.assets.by_id(change.target_id)

    @field(list[refs.ColumnEdge], "The column mappings that only `after` has, or has in this form.")
    @staticmethod
    def added_mappings(change: Change, info: Info) -> Awaitable[list[records.ColumnEdge]]:
        return info.context.reader.history.only_in(change.after, change.before)

    @field(list[refs.ColumnEdge], "The column mappings that only `before` has, or has in this form.")
    @staticmethod
    def removed_mappings(change: Change, info: Info) -> Awaitable[list[records.ColumnEdge]]:
        return info.context.reader.history.only_in(change.before, change.after)


@strawberry.type(description="A column whose type differs between two times.")
class TypeChange:
    column: refs.Column = attribute("The column, as it is now.")
    before: str = attribute("Its type at `since`.")
    after: str = attribute("Its type at `until`.")


@strawberry.type(description="How the graph around an asset differs between two times.")
class LineageDiff:
    edges: list[EdgeChange] = attribute("The edges that differ.")
    added_columns: list[refs.Column] = attribute("The columns that the dataset itself gained.")
    dropped_columns: list[refs.Column] = attribute("The columns that the dataset itself lost.")
    truncated: bool = attribute("Whether the graph went on beyond what was compared.")
    truncated_by: Truncation | None = attribute("Which argument cut a walk off, if one did.")
    restricted: int = attribute("How many assets the walks went through that are hidden from the caller.")

    @field(
        list[TypeChange],
        "The columns that changed type: the dataset's own, then those of the others in the graph.",
    )
    @staticmethod
    def retyped_columns(diff: Parent[history.LineageDiff], info: Info) -> Awaitable[list[columns.TypeChange]]:
        return info.context.reader.history.retyped(diff)


def roots_of(
    asset: This, info: Info, as_of: AsOf = None, first: First = 100, after: After = None
) -> Listing[records.Asset]:
    return info.context.reader.ancestry.roots(asset.id, as_of, first, after)


def paths_from(
    asset: This,
    info: Info,
    to: Annotated[strawberry.ID, argument("The `id` of an asset downstream.")],
    limit: Annotated[int, argument("The most paths, up to 100.")] = 10,
    as_of: AsOf = None,
) -> Awaitable[ancestry.Paths]:
    return info.context.reader.ancestry.paths(asset.id, asset_number(to), as_of, limit)


def diff_of(
    asset: This,
    info: Info,
    since: Annotated[datetime, argument("The earlier time.")],
    until: Annotated[datetime | None, argument("The later time. The default is now.")] = None,
    upstream_depth: UpstreamDepth = 3,
    downstream_depth: DownstreamDepth = 3,
    limit: Limit = 1000,
) -> Awaitable[history.LineageDiff]:
    return info.context.reader.history.diff(asset, since, until, (upstream_depth, downstream_depth), limit)
