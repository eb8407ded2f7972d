"""Pages of a list, cut by key so that inserts between two pages neither repeat nor skip anything."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple, TypeVar

from headwater.model.records import PRESENT

T = TypeVar("T")

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_TICK = timedelta(microseconds=1)


def to_ticks(at: datetime) -> int:
    """A time as a cursor holds it."""
    return (at - EPOCH) // _TICK


def from_ticks(ticks: int) -> datetime:
    """A cursor can hold any number, so the time is kept within those that can be stored."""
    earliest = to_ticks(datetime(1, 1, 2, tzinfo=UTC))
    return EPOCH + min(max(ticks, earliest), to_ticks(PRESENT)) * _TICK


class Window(NamedTuple):
    first: int
    after: tuple[Any, ...] | None = None


class Page(list[T]):
    __slots__ = ("more",)

    def __init__(self, fetched: Sequence[T], window: Window) -> None:
        """`fetched` runs one past the window where the list goes on."""
        self += fetched[: window.first]
        self.more = len(fetched) > window.first


@dataclass(frozen=True, slots=True)
class Count:
    total: int
    restricted: int = 0
    """Those left out of the list, and of `total`, because the viewer may not see them."""
