"""Paged lists, in Relay's form. A connection's parent is a Listing, so only what is selected is fetched."""

from collections.abc import Awaitable, Mapping
from datetime import datetime
from typing import Any, NamedTuple

import strawberry
from strawberry import Parent

from headwater.api import refs
from headwater.api.fields import attribute, field
from headwater.model.ids import encode_cursor
from headwater.model.paging import Page
from headwater.reading.history.changes import History
from headwater.reading.loader_group import Listing


@strawberry.type(description="Where a page lies in its list.")
class PageInfo:
    has_next_page: bool = attribute("Whether items follow this page.")
    has_previous_page: bool = attribute("Whether this page was asked for with `after`.")
    start_cursor: str | None = attribute("The cursor of the first item.")
    end_cursor: str | None = attribute("The cursor of the last item: pass it as `after` for the next page.")


class _Edge(NamedTuple):
    cursor: str
    node: object


def _nodes(listing: Parent[Listing[Any]]) -> Awaitable[Page[Any]]:
    return listing.page()


async def _edges(listing: Parent[Listing[Any]]) -> list[_Edge]:
    return [_Edge(encode_cursor(listing.place(node)), node) for node in await listing.page()]


async def _page_info(listing: Parent[Listing[Any]]) -> PageInfo:
    page = await listing.page()
    first, last = (encode_cursor(listing.place(page[end])) if page else None for end in (0, -1))
    earlier = listing.window.after is not None
    return PageInfo(has_next_page=page.more, has_previous_page=earlier, start_cursor=first, end_cursor=last)


async def _total(listing: Parent[Listing[Any]]) -> int:
    return (await listing.count()).total


async def _restricted(listing: Parent[Listing[Any]]) -> int:
    return (await listing.count()).restricted


def _complete(history: Parent[History]) -> Awaitable[bool]:
    return history.complete()


def _known_since(history: Parent[History]) -> Awaitable[datetime | None]:
    return history.known_since()


def connection(
    name: str, node: Any, *, restricted: bool = False, more: Mapping[str, Any] | None = None
) -> Any:
    """Build the GraphQL type `{name}Connection`, with its edge type. `more` has further fields for it."""
    edge_fields = {
        "__annotations__": {"cursor": str, "node": node},
        "cursor": attribute("Pass it as `after` to go on from here."),
        "node": attribute("The item."),
    }
    edge: Any = strawberry.type(
        type(f"{name}ConnectionEdge", (), edge_fields), description="An item with its cursor."
    )
    fields = {
        "nodes": field(list[node], "The items of this page.")(_nodes),
        "edges": field(list[edge], "The items of this page, each with its cursor.")(_edges),
        "page_info": field(PageInfo, "Where this page lies.")(_page_info),
        "total_count": field(int, "How many items the caller can see in the whole list.")(_total),
        **(more or {}),
    }
    if restricted:
        fields["restricted"] = field(int, "How many neighbours are left out as hidden from the caller.")(
            _restricted
        )
    return strawberry.type(type(f"{name}Connection", (), fields), description=f"A page of {name} items.")


AssetConnection: Any = connection("Asset", refs.Asset, restricted=True)
ColumnEdgeConnection: Any = connection("ColumnEdge", refs.ColumnEdge, restricted=True)
CommitConnection: Any = connection("Commit", refs.Commit)
CredentialConnection: Any = connection("Credential", refs.Credential)
DatasetConnection: Any = connection("Dataset", refs.Dataset)
DatasetVersionConnection: Any = connection("DatasetVersion", refs.DatasetVersion)
LinkConnection: Any = connection("Link", refs.Link)
ObjectConnection: Any = connection("Object", refs.Object)
ObjectTypeConnection: Any = connection("ObjectType", refs.ObjectType)
PipelineRunConnection: Any = connection("PipelineRun", refs.PipelineRun)
PointConnection: Any = connection("Point", refs.Point)
ProjectionRunConnection: Any = connection("ProjectionRun", refs.ProjectionRun)
RowConnection: Any = connection("Row", refs.Row)
RunConnection: Any = connection("Run", refs.Run)
SyncConnection: Any = connection("Sync", refs.Sync)
ValueChangeConnection: Any = connection(
    "ValueChange",
    refs.ValueChange,
    more={
        "complete": field(
            bool,
            "Whether no change is missing. Rows that were pruned, or edits from before an upgrade, leave gaps.",
        )(_complete),
        "known_since": field(
            datetime | None, "After this time no change is missing. Null where there is no gap."
        )(_known_since),
    },
)
