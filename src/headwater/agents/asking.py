"""The one way in which the tools reach a store: GraphQL, with the caller's grants and limits."""

from collections.abc import Awaitable, Callable, Mapping

from headwater.model.errors import QueryError
from headwater.model.syncs.tables import Json

Run = Callable[[str, Mapping[str, Json]], Awaitable[Mapping[str, Json]]]
"""Runs a document with its variables, and gives the whole response: `data`, and `errors` if there are any."""


async def ask(run: Run, document: str, /, **variables: Json) -> Json:
    """Return a query's data. Any error raises QueryError, since a part of an answer can read as all of it."""
    response = await run(document, variables)
    if response.get("errors"):
        raise QueryError(response["errors"], response.get("data"))
    return response["data"]
