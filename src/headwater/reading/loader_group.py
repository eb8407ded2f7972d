"""The base class of a Reader's groups of loaders, and the paged lists that they return."""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Generic, TypeVar

from headwater.model.errors import HeadwaterError, LimitError
from headwater.model.ids import decode_cursor
from headwater.model.paging import Count, Page, Window

if TYPE_CHECKING:
    from headwater.reading.reader import Reader

T = TypeVar("T")


# Not frozen, which would make each of the thousands in a nested answer several times slower to make.
@dataclass(slots=True)
class Listing(Generic[T]):
    """A window on a list. Neither the page nor the count costs anything until it is asked for."""

    window: Window
    page: Callable[[], Awaitable[Page[T]]]
    count: Callable[[], Awaitable[Count]]
    place: Callable[[T], tuple[int | str, ...]]
    """Gives an item's sort key, which its cursor holds."""


def listing_of(items: Iterable[T], window: Window, place: Callable[[T], tuple[int | str, ...]]) -> Listing[T]:
    """Make a Listing of items that are already in memory, in the order of `place`."""
    whole = list(items)

    async def page() -> Page[T]:
        return Page([item for item in whole if window.after is None or place(item) > window.after], window)

    async def count() -> Count:
        return Count(len(whole))

    return Listing(window, page, count, place)


async def gathered(loads: Iterable[Awaitable[T | None]]) -> list[T]:
    """Await the loads, and return the results that are not None.

    All loads start before the first is awaited, so they share a batch.
    """
    return [result for load in list(loads) if (result := await load) is not None]


class LoaderGroup:
    """A Reader's loaders for one kind of thing. Whatever a public method returns, the viewer may see."""

    def __init__(self, reader: "Reader") -> None:
        self.reader = reader
        self.scheduler = reader.scheduler
        self.sql = reader.snapshot
        self.viewer = reader.viewer
        self.patterns = reader.viewer.like_patterns
        self._first_pages: dict[int, Window] = {}

    def window(self, first: int, after: str | None, *shape: type) -> Window:
        """Check `first` and decode the cursor `after`. `shape` is the types of the parts of the list's sort key."""
        if after is None and (known := self._first_pages.get(first)):
            return known
        self.check_range("first", first, 0, self.reader.settings.max_page_size, "HEADWATER_MAX_PAGE_SIZE")
        if after is None:
            return self._first_pages.setdefault(first, Window(first))
        return Window(first, decode_cursor(after, shape))

    @staticmethod
    def check_range(name: str, value: int, least: int, most: int | None = None, setting: str = "") -> None:
        if value < least:
            raise HeadwaterError(f"`{name}` is {value}. Make it at least {least}.")
        if most is not None and value > most:
            if setting:
                raise LimitError(
                    f"`{name}` is {value}, past the limit of {most}. Lower it, or raise {setting}."
                )
            raise HeadwaterError(f"`{name}` is {value}. Make it at most {most}.")
