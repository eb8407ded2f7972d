"""The instants at which the graph around an asset changed."""

from collections.abc import Awaitable
from datetime import datetime
from typing import Any

import strawberry
from strawberry import Parent

from headwater.api import refs
from headwater.api.connections import connection
from headwater.api.context import Info
from headwater.api.fields import After, DownstreamDepth, First, UpstreamDepth, attribute, field
from headwater.model import records
from headwater.model.lineage import moments
from headwater.reading.lineage.moments import MomentListing
from headwater.reading.loader_group import gathered


@strawberry.type(
    description="An instant at which an edge between visible assets came, went or had a derivation replaced, or at "
    "which the dataset's own columns came, went or changed type."
)
class LineageMoment:
    at: datetime = attribute("Pass it as `asOf` to see the state just after the change.")
    asset_count: int = attribute("How many visible assets had their inputs, SQL or columns changed then.")

    @field(
        list[refs.Asset], f"The first {moments.MOST_NAMED} of those. The asset that was asked about leads."
    )
    @staticmethod
    def assets(moment: Parent[moments.LineageMoment], info: Info) -> Awaitable[list[records.Asset]]:
        return gathered(map(info.context.reader.assets.by_id, moment.asset_ids))


def _truncated(listing: Parent[MomentListing]) -> Awaitable[bool]:
    return listing.truncated()


LineageMomentConnection: Any = connection(
    "LineageMoment",
    LineageMoment,
    more={
        "truncated": field(
            bool, "Whether the walk met too many assets, so that changes may be missing. Lower the depths."
        )(_truncated)
    },
)


def moments_of(
    asset: Parent[records.Asset],
    info: Info,
    upstream_depth: UpstreamDepth = 3,
    downstream_depth: DownstreamDepth = 3,
    first: First = 100,
    after: After = None,
) -> MomentListing:
    return info.context.reader.lineage_moments.around(
        asset.id, (upstream_depth, downstream_depth), first, after
    )
