"""Pages of a list, cut by key so that inserts between two pages neither repeat nor skip anything."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Window:
    first: int
    after: tuple[Any, ...] | None = None


class Page(list[T]):
    __slots__ = ("more",)

    def __init__(self, fetched: Sequence[T], window: Window) -> None:
        """`fetched` runs one past the window where the list goes on."""
        super().__init__(fetched[: window.first])
        self.more = len(fetched) > window.first


@dataclass(frozen=True, slots=True)
class Count:
    total: int
    restricted: int = 0
    """Those left out of the list, and of `total`, because the viewer may not see them."""
