"""Helpers for declaring the schema's fields and arguments.

A Strawberry type only declares fields. What flows through a query are the model's own values, so a resolver
takes its parent as `Parent[...]` and can return a loader's future as it is, with no wrapper or coroutine.
"""

from collections.abc import Awaitable, Callable
from datetime import datetime
from typing import Annotated, Any, TypeVar

import strawberry

T = TypeVar("T")


def attribute(description: str) -> Any:
    """A field that is read from the parent's attribute of the same name."""
    return strawberry.field(description=description)


def field(graphql_type: Any, description: str, name: str | None = None) -> Callable[[Any], Any]:
    """A field whose GraphQL type is declared here, as its resolver returns model values."""
    return lambda resolver: strawberry.field(
        resolver, name=name, description=description, graphql_type=graphql_type
    )


def argument(description: str, name: str | None = None) -> Any:
    return strawberry.argument(description=description, name=name)


def maybe(load: Callable[[int], Awaitable[T]], key: int | None) -> Awaitable[T] | None:
    """Load by a key that may be None, which gives None."""
    return None if key is None else load(key)


First = Annotated[int, argument("The most items to return.")]
After = Annotated[str | None, argument("The `endCursor` of the page before.")]
AsOf = Annotated[datetime | None, argument("Answer as the graph was at this time. The default is now.")]
Limit = Annotated[int, argument("The most nodes to reach, the start included.")]
NameSearch = Annotated[
    str | None,
    argument("Only those with each of these words in their name, in any letter case. No wildcards."),
]
UpstreamDepth = Annotated[int, argument("Hops towards the sources. 0 leaves that side out.")]
DownstreamDepth = Annotated[int, argument("Hops towards the readers. 0 leaves that side out.")]
InNamespace = Annotated[
    str | None,
    argument("Without it: `default`, else the one namespace that has the name. Several are an error."),
]
