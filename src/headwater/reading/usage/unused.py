"""Listing the datasets and columns that nothing reads."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, TypeVar

from headwater.model.paging import Count, Page, Window
from headwater.model.passwords import name_without_password
from headwater.model.records import Asset
from headwater.model.usage.usage import LeftOut, Period, UnreadableStatement, UnusedItem, merged_periods
from headwater.reading.batching import batched
from headwater.reading.loader_group import Listing, LoaderGroup
from headwater.store.usage import unused

T = TypeVar("T")

_Key = tuple[str | None, datetime | None]


@dataclass(slots=True)
class UnusedListing(Listing[UnusedItem]):
    """What is unused, with what that answer rests on."""

    periods: Callable[[], Awaitable[list[Period]]]
    left_out: Callable[[], Awaitable[list[LeftOut]]]
    undefined: Callable[[], Awaitable[list[Asset]]]
    unreadable: Callable[[], Awaitable[list[UnreadableStatement] | None]]


class Unused(LoaderGroup):
    def listing(
        self, namespace: str | None, since: datetime | None, first: int, after: str | None
    ) -> UnusedListing:
        window = self.window(first, after, str, int, int)
        key = (namespace and name_without_password(namespace), since)

        def load(fetch: Callable[[Any, unused.Scope], Awaitable[T]]) -> Awaitable[T]:
            return self._fetched(key, fetch)

        async def count() -> Count:
            return Count((await load(unused.tally))[0])

        async def left_out() -> list[LeftOut]:
            return (await load(unused.tally))[1]

        async def periods() -> list[Period]:
            found = merged_periods(await load(unused.periods))
            return [
                _from(period, since)
                for period in found
                if not (since and period.until and period.until < since)
            ]

        async def unreadable() -> list[UnreadableStatement] | None:
            return await load(unused.unreadable_statements) if self.viewer.admin else None

        return UnusedListing(
            *(window, lambda: self._page(key, window), count, lambda item: item.place),
            *(periods, left_out, lambda: load(unused.undefined), unreadable),
        )

    @batched
    async def _page(self, keys: list[_Key], window: Window) -> Sequence[Page[UnusedItem]]:
        return [await unused.page(self.sql, unused.Scope(self.patterns, *key), window) for key in keys]

    @batched
    async def _fetched(self, keys: list[_Key], fetch: Callable[..., Awaitable[Any]]) -> Sequence[Any]:
        return [await fetch(self.sql, unused.Scope(self.patterns, *key)) for key in keys]


def _from(period: Period, since: datetime | None) -> Period:
    return period._replace(since=max(period.since, since)) if period.since and since else period
