"""Pages of a list, cut by key so that inserts between two pages neither repeat nor skip anything."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple, TypeVar

from headwater.model.records import PRESENT

T = TypeVar("T")
U = TypeVar("U")

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_TICK = timedelta(microseconds=1)


def to_ticks(at: datetime) -> int:
    """A time as a cursor holds it: in microseconds since 1970."""
    return (at - EPOCH) // _TICK


def from_ticks(ticks: int) -> datetime:
    """The time of a cursor's ticks. A cursor can hold any number, so it is clamped to what can be stored."""
    earliest = to_ticks(datetime(1, 1, 2, tzinfo=UTC))
    return EPOCH + min(max(ticks, earliest), to_ticks(PRESENT)) * _TICK


class Window(NamedTuple):
    """The page that is asked for: the `first` items after the sort key `after`."""

    first: int
    after: tuple[Any, ...] | None = None


class Page(list[T]):
    """The items of one page. `more` says whether the list goes on."""

    __slots__ = ("more",)

    def __init__(self, fetched: Sequence[T], window: Window) -> None:
        """`fetched` holds one item more than the window if the list goes on."""
        self += fetched[: window.first]
        self.more = len(fetched) > window.first

    def map(self, convert: Callable[[T], U]) -> "Page[U]":
        """The same page with each item converted."""
        converted = Page([convert(item) for item in self], Window(len(self)))
        converted.more = self.more
        return converted


@dataclass(frozen=True, slots=True)
class Count:
    total: int
    restricted: int = 0
    """How many items are left out of the list, and of `total`, because the viewer may not see them."""
