"""An operation as clients send it, in a body, a URL or a WebSocket message."""

from headwater.api import execution
from headwater.model.errors import HeadwaterError, shortened
from headwater.model.tables import Json
from headwater.server.persisted import PersistedQueries

_EXAMPLE = 'Send a JSON object such as {"query": "{ datasets { totalCount } }"}.'
_PARTS = (
    ("query", str, "a string"),
    ("operationName", str, "a string"),
    ("variables", dict, "an object"),
    ("extensions", dict, "an object"),
)


def operation_of(body: Json, persisted: PersistedQueries) -> execution.Request:
    if not isinstance(body, dict):
        raise HeadwaterError(f"The operation is not an object. {_EXAMPLE}")
    for name, kind, words in _PARTS:
        if (part := body.get(name)) is not None and not isinstance(part, kind):
            raise HeadwaterError(f"`{name}` is not {words}. Make it one, or leave it out.")
    query = body.get("query")
    if (extensions := body.get("extensions")) and "persistedQuery" in extensions:
        query = persisted.resolve(extensions["persistedQuery"], query)
    if query is None:
        raise HeadwaterError(f"The operation has no `query`. {_EXAMPLE}")
    return execution.Request(query, body.get("variables"), body.get("operationName") or None)


def as_errors(error: HeadwaterError) -> dict[str, Json]:
    return {"errors": [{"message": shortened(str(error)), "extensions": {"code": error.code}}]}
