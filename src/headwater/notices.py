"""Notices: things that a user should know about work that succeeded, such as an encoding that was guessed."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")
A = TypeVar("A")

_listener: ContextVar[Callable[[str], None]] = ContextVar(
    "notice listener", default=logging.getLogger("headwater").warning
)


def notify(notice: str) -> None:
    """Hand a notice to whoever collects them, or else to the log."""
    _listener.get()(notice)


@contextmanager
def collecting_notices(show: Callable[[str], None] | None = None) -> Iterator[list[str]]:
    """Yield the list that gathers this block's notices. Each goes on once to `show`, or to the outer listener."""
    notices: list[str] = []
    pass_on = show or _listener.get()

    def add(notice: str) -> None:
        if notice not in notices:
            notices.append(notice)
            pass_on(notice)

    outer = _listener.set(add)
    try:
        yield notices
    finally:
        _listener.reset(outer)


def with_notices(work: Callable[[A], T], argument: A) -> tuple[T, list[str]]:
    """The result of some work with its notices, for work in another process, whose log no caller reads."""
    with collecting_notices(lambda _: None) as notices:
        return work(argument), notices
