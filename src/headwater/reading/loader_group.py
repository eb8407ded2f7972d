"""What the parts of a Reader have in common."""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Generic, TypeVar

from headwater.model.errors import HeadwaterError, LimitError
from headwater.model.ids import decode_cursor
from headwater.model.paging import Count, Page, Window

if TYPE_CHECKING:
    from headwater.reading.reader import Reader

T = TypeVar("T")


# Not frozen, which would make each of the thousands in a nested answer several times dearer.
@dataclass(slots=True)
class Listing(Generic[T]):
    """A window on a list. Neither the page nor the count costs anything until it is asked for."""

    window: Window
    page: Callable[[], Awaitable[Page[T]]]
    count: Callable[[], Awaitable[Count]]
    place: Callable[[T], tuple[int | str, ...]]
    """Where an item stands, for its cursor."""


def listing_of(items: Iterable[T], window: Window, place: Callable[[T], tuple[int | str, ...]]) -> Listing[T]:
    """For a list that is already in memory, in the order of `place`."""
    whole = list(items)

    async def page() -> Page[T]:
        return Page([each for each in whole if window.after is None or place(each) > window.after], window)

    async def count() -> Count:
        return Count(len(whole))

    return Listing(window, page, count, place)


async def gathered(loads: Iterable[Awaitable[T | None]]) -> list[T]:
    """The results that are not None. All loads start before the first is awaited, so they share a batch."""
    return [result for load in list(loads) if (result := await load) is not None]


class LoaderGroup:
    """One subject's loaders. Whatever a public method returns, the viewer may see."""

    def __init__(self, reader: "Reader") -> None:
        self.reader = reader
        self.rounds = reader.rounds
        self.sql = reader.snapshot
        self.viewer = reader.viewer
        self.patterns = reader.viewer.like_patterns
        self._first_pages: dict[int, Window] = {}

    def window(self, first: int, after: str | None, *shape: type) -> Window:
        """`shape` is the types of the parts of this list's places."""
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
