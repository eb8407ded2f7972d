"""Lists whose items come with their places, since an item does not hold what it is sorted by."""

from collections.abc import Awaitable, Callable
from operator import itemgetter
from typing import TypeVar

from headwater.model.finding.orders import Place
from headwater.model.paging import Count, Page, Window
from headwater.reading.loader_group import Listing

T = TypeVar("T")


def placed_listing(
    window: Window,
    mark: Place,
    page: Callable[[], Awaitable[Page[tuple[T, Place]]]],
    count: Callable[[], Awaitable[Count]],
) -> Listing[T]:
    """Make a Listing whose cursors hold `mark`, and then an item's place."""
    places: dict[int, tuple[T, Place]] = {}

    async def items() -> Page[T]:
        found = await page()
        # By identity, since a row cannot be hashed. Keeping the item keeps its id its own.
        places.update((id(placed[0]), placed) for placed in found)
        return found.map(itemgetter(0))

    return Listing(window, items, count, lambda item: (*mark, *places[id(item)][1]))
