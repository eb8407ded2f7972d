"""The instants at which the graph around an asset changed."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from headwater.model.catalog.data_types import type_periods

MOST_NAMED = 5


class LineageMoment(NamedTuple):
    at: datetime
    asset_ids: Sequence[int]
    """The first `MOST_NAMED` of the assets that changed. The one that was asked about comes first."""
    asset_count: int


class EdgeMoments(NamedTuple):
    """When edges came into or left the graph around one asset."""

    by_time: Mapping[datetime, LineageMoment]
    truncated: bool


class ColumnLife(NamedTuple):
    """When a column existed, and with which types."""

    bounds: Sequence[datetime]
    """The times at which it came and went, in turn."""
    reported: Sequence[tuple[datetime, str]]
    """Its (time, type) reports, oldest first."""

    def changes(self) -> list[datetime]:
        """Return when it came, went or changed type. Its first known type is no change, nor is a new spelling."""
        retyped = (period.since for period in type_periods(self.reported)[1:])
        return [*self.bounds, *(at for at in retyped if bisect_right(self.bounds, at) % 2)]


def moments_of(asset_id: int, edges: EdgeMoments, columns: Iterable[ColumnLife]) -> list[LineageMoment]:
    """Join the changes of an asset's columns to those of the edges around it, newest first."""
    moments = dict(edges.by_time)
    for at in {at for column in columns for at in column.changes()}:
        _, ids, count = moments.get(at, LineageMoment(at, (), 0))
        if asset_id not in ids:
            moments[at] = LineageMoment(at, [asset_id, *ids][:MOST_NAMED], count + 1)
    return sorted(moments.values(), key=lambda moment: moment.at, reverse=True)
