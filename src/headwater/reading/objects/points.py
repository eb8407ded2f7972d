"""The telemetry points of objects."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from headwater.model.errors import HeadwaterError
from headwater.model.objects.ontology import Object
from headwater.model.objects.values import Source, point_candidate
from headwater.model.paging import Count, Page, Window
from headwater.model.syncs.tables import Json
from headwater.reading.batching import batched
from headwater.reading.loader_group import Listing, LoaderGroup, listing_of
from headwater.store.objects import points
from headwater.store.objects.points import ListedPoint


class ExplainedPoint(NamedTuple):
    at: datetime
    value: Json
    source: Source
    place: tuple[int, ...]


def _place(point: ExplainedPoint) -> tuple[int, ...]:
    return point.place


class Points(LoaderGroup):
    async def listed(
        self,
        subject: Object,
        name: str,
        since: datetime | None,
        until: datetime | None,
        first: int,
        after: str | None,
    ) -> Listing[ExplainedPoint]:
        window = self.window(first, after, int, int, int, int)
        object_type = await self.reader.ontology.of(subject.type_id)
        prop = object_type.property_named(name)
        if not prop.telemetry:
            raise HeadwaterError(f"{name!r} is not a telemetry property. Ask for its `history`.")
        if self.viewer.shared or not self.viewer.cleared(prop.markings):
            return listing_of([], window, _place)
        series = prop.id, subject.key

        def explained(listed: ListedPoint) -> ExplainedPoint:
            candidate = point_candidate(object_type, prop, listed.point)
            return ExplainedPoint(listed.point.at, candidate.value, candidate.source, listed.place)

        async def page() -> Page[ExplainedPoint]:
            return (await self._page(series, since, until, window)).map(explained)

        return Listing(window, page, lambda: self._count(series, since, until), _place)

    @batched
    async def _page(
        self, series: list[tuple[int, str]], since: datetime | None, until: datetime | None, window: Window
    ) -> Sequence[Page[ListedPoint]]:
        return await points.page(self.sql, series, since, until, window)

    @batched
    async def _count(
        self, series: list[tuple[int, str]], since: datetime | None, until: datetime | None
    ) -> Sequence[Count]:
        return await points.count(self.sql, series, since, until)
