"""An operation as clients send it, in a body, a URL or a WebSocket message, and running it in the right process."""

from functools import partial
from time import monotonic

from graphql import OperationType

from headwater.api.engine import execution
from headwater.api.engine.budget import ResponseSize
from headwater.isolation import Packed
from headwater.model.errors import HeadwaterError, shortened
from headwater.model.syncs.tables import Json
from headwater.server.http.bodies import CHILD_PROCESS_BYTES, parse_json
from headwater.server.routes.persisted import PersistedQueries
from headwater.server.writes import Writes
from headwater.settings import Settings
from headwater.store.db.database import Snapshot
from headwater.writing.writer import Writer

_EXAMPLE = 'Send a JSON object such as {"query": "{ datasets { totalCount } }"}.'
_PARTS = (
    ("query", str, "a string"),
    ("operationName", str, "a string"),
    ("variables", (dict, Packed), "an object"),
    ("extensions", dict, "an object"),
)


def operation_of(body: Json, persisted: PersistedQueries, federated: bool = False) -> execution.Request:
    """Check the JSON of one operation and build its request, looking up a persisted query."""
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
    return execution.Request(query, body.get("variables"), body.get("operationName") or None, federated)


def read_operations(body: bytes, settings: Settings) -> Json:
    """Parse a body's JSON. Large variables stay packed, so that only the process that uses them builds them."""
    value = parse_json(body, settings)
    if len(body) >= CHILD_PROCESS_BYTES:
        for operation in value[: settings.max_batch_operations] if isinstance(value, list) else [value]:
            if isinstance(operation, dict) and isinstance(operation.get("variables"), dict):
                operation["variables"] = Packed.of(operation["variables"])
    return value


async def is_mutation(asked: execution.Request, settings: Settings) -> bool:
    if "mutation" not in asked.query:
        return False
    try:
        return (await execution.prepared(asked, settings))[1] is OperationType.MUTATION
    except execution.RequestError:
        return False


async def run_operation(
    writes: Writes,
    writer: Writer,
    asked: execution.Request,
    size: ResponseSize,
    snapshot: Snapshot | None = None,
) -> dict[str, Json]:
    """Execute an operation: a query in this process, and a mutation wherever the server's writes run."""
    if not await is_mutation(asked, writer.settings):
        return await execution.execute(writer, asked, snapshot=snapshot, size=size)
    if snapshot:
        snapshot.release()
    # Its time counts from now, however long the write process takes to start on it.
    job = partial(_mutate, asked=asked, size=size)
    response, size.bytes = await writes.run(writer.for_request(monotonic()), job)
    return response


async def _mutate(
    writer: Writer, asked: execution.Request, size: ResponseSize
) -> tuple[dict[str, Json], int]:
    return await execution.execute(writer, asked, size=size), size.bytes


def as_errors(error: HeadwaterError) -> dict[str, Json]:
    """The GraphQL response that reports one error."""
    return {"errors": [{"message": shortened(str(error)), "extensions": {"code": error.code}}]}
