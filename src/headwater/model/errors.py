"""Failures that a user can mend. Each message names the cause and the fix."""

from collections.abc import Iterable
from difflib import get_close_matches

UNEXPECTED = "Unexpected error. The server's log has more."


class HeadwaterError(Exception):
    """Shown to the user as it is, with `code` as the GraphQL error's `extensions.code`."""

    code = "BAD_USER_INPUT"


class NotFoundError(HeadwaterError):
    code = "NOT_FOUND"


class ForbiddenError(HeadwaterError):
    code = "FORBIDDEN"


class UnauthenticatedError(HeadwaterError):
    code = "UNAUTHENTICATED"


class LimitError(HeadwaterError):
    code = "LIMIT_EXCEEDED"


class UnavailableError(HeadwaterError):
    """The database or a source cannot be used at the moment."""

    code = "UNAVAILABLE"


class DataError(HeadwaterError):
    """Rows that cannot be loaded.

    The message is stored as a run's `error`, where people who may not see the rows can read it. So it
    quotes no cell: the offending text travels in `cell`, for whoever supplied the rows.
    """

    def __init__(self, message: str, *, cell: str | None = None) -> None:
        super().__init__(message)
        self.cell = cell


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or lists the first few."""
    names = sorted(known)
    folded = {candidate.casefold(): candidate for candidate in names}
    if near := get_close_matches(name.casefold(), folded, n=1):
        return f"Did you mean {folded[near[0]]!r}?"
    if not names:
        return "There are none yet."
    more = f" and {len(names) - 10} more" if len(names) > 10 else ""
    return f"Choose from: {', '.join(names[:10])}{more}."
