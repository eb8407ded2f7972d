"""Calls: functions of a Writer that run at a server when they are given one in the Writer's place.

A call's annotations say how its arguments and its result travel. A parameter that is a function is a listener: the
server reports each use of it, and the client repeats that. Commands load this module at their start, so it imports
little.
"""

import inspect
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from dataclasses import dataclass
from functools import cached_property, wraps
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar

from headwater.remote.client import Server

P = ParamSpec("P")
T = TypeVar("T")
W = TypeVar("W")


@dataclass(frozen=True, eq=False)
class Call:
    """A function that clients may run. It checks its caller's rights, and returns only what they may see."""

    function: Callable[..., Awaitable[Any]]
    writes: bool
    is_large: bool
    """Whether its arguments may hold a whole project, and so pass the limit on a request's body."""

    @property
    def name(self) -> str:
        return self.function.__name__

    @cached_property
    def parameters(self) -> Mapping[str, inspect.Parameter]:
        """All but the Writer."""
        return dict(list(inspect.signature(self.function).parameters.items())[1:])


CALLS: dict[str, Call] = {}
"""The calls of the modules that have been imported, by name."""


class _Decorator(Protocol):
    def __call__(
        self, function: Callable[Concatenate[W, P], Awaitable[T]], /
    ) -> Callable[Concatenate[W | Server, P], Coroutine[Any, Any, T]]: ...


def served(*, writes: bool = False, is_large: bool = False) -> _Decorator:
    """Make a function a call. Its name is part of the protocol, and its module must be listed in `server/calls.py`."""

    def decorate(function: Callable[..., Awaitable[Any]]) -> Callable[..., Coroutine[Any, Any, Any]]:
        call = Call(function, writes, is_large)
        assert call.name not in CALLS, f"Two calls are named {call.name}."
        CALLS[call.name] = call

        @wraps(function)
        async def run(writer: Any, *arguments: Any, **options: Any) -> Any:
            if not isinstance(writer, Server):
                return await function(writer, *arguments, **options)
            from headwater.remote.requests import send

            bound = inspect.signature(function).bind(writer, *arguments, **options)
            return await send(writer, call, dict(list(bound.arguments.items())[1:]))

        return run

    return decorate
