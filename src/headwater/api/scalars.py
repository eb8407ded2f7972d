"""The scalars beyond GraphQL's own."""

from datetime import UTC, datetime
from typing import Any, NewType

import strawberry
from strawberry.scalars import JSON
from strawberry.types.scalar import ScalarDefinition

BigInt = NewType("BigInt", int)
Json: Any = JSON

# The driver sends the very last microsecond as infinity, at which no derivation holds.
_LAST_TIME = datetime.max.replace(microsecond=999_998, tzinfo=UTC)


def _parse_time(text: object) -> datetime:
    try:
        moment = datetime.fromisoformat(text.upper()) if isinstance(text, str) else None
        if moment and moment.tzinfo:
            return min(moment.astimezone(UTC), _LAST_TIME)
    except (ValueError, OverflowError):
        pass
    raise ValueError("Write a time with its zone, such as 2026-04-03T09:30:00Z.")


SCALARS: dict[object, ScalarDefinition] = {
    BigInt: strawberry.scalar(
        name="BigInt",
        description="A whole number that may pass 32 bits, as a JSON number.",
        serialize=int,
        parse_value=int,
    ),
    datetime: strawberry.scalar(
        name="DateTime",
        description="An RFC 3339 time. Results are in UTC; an argument needs a zone.",
        serialize=lambda moment: moment.astimezone(UTC).isoformat().replace("+00:00", "Z"),
        parse_value=_parse_time,
    ),
    JSON: strawberry.scalar(
        name="JSON",
        description="Any JSON value.",
        serialize=lambda value: value,
        parse_value=lambda value: value,
    ),
}
