"""The `Writer` that every use case takes, and retrying a use case."""

from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import dataclass, replace
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeAlias, TypeVar, cast

from headwater.model.access.viewers import Viewer
from headwater.remote.client import Server
from headwater.settings import Settings
from headwater.store.db.database import Database

T = TypeVar("T")
P = ParamSpec("P")

# The rest of a request's time is for doing the write, or for saying why it was not done.
_WAITING_SHARE = 0.8


@dataclass(frozen=True, slots=True)
class Writer:
    """The database, viewer and settings that a write runs with. Each use case checks the viewer's rights itself."""

    database: Database
    viewer: Viewer
    settings: Settings
    deadline: float | None = None
    """When it stops waiting for other writers, on the monotonic clock."""
    refuse_mass_retraction: bool = False
    """Whether an import that would retract most of its origin's lineage fails, where it otherwise warns."""

    def for_request(self, began: float) -> "Writer":
        """A copy that stops waiting for other writers early enough to say so within a request's time limit."""
        deadline = began + self.settings.request_seconds * _WAITING_SHARE
        return replace(self, deadline=min(deadline, self.deadline or deadline))

    async def retrying(self, attempt: Callable[[], Awaitable[T]]) -> T:
        """Run a write, and start it again whenever it has to wait or analyse SQL. See store/db/attempts.py."""
        return await self.database.attempts.run(attempt, self.deadline)


Backend: TypeAlias = Writer | Server
"""Where a call runs: on the database itself, or at a server."""


def retried(
    use_case: Callable[Concatenate[Writer, P], Awaitable[T]],
) -> Callable[Concatenate[Writer, P], Coroutine[Any, Any, T]]:
    """Decorate a use case to run through `Writer.retrying`.

    The use case must be one transaction, and do nothing else that could not be done twice.
    """

    @wraps(use_case)
    async def run(writer: Writer, *args: P.args, **kwargs: P.kwargs) -> T:
        return await writer.retrying(lambda: use_case(writer, *args, **kwargs))

    return cast("Callable[Concatenate[Writer, P], Coroutine[Any, Any, T]]", run)
