"""GraphQL over HTTP: the API at `/graphql`, and its Federation subgraph at `/federation`."""

import asyncio
import gzip
from collections.abc import Callable
from functools import partial
from time import monotonic

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response, StreamingResponse
from starlette.routing import Route

from headwater.api.engine import execution
from headwater.api.engine.budget import ResponseSize
from headwater.model.errors import HeadwaterError, LimitError
from headwater.model.syncs.tables import Json
from headwater.server.authentication import TokenCache
from headwater.server.http.bodies import parse_json, parsed, read_body
from headwater.server.http.json_streaming import STREAM_FROM_BYTES, gzipped, json_pieces
from headwater.server.http.negotiation import GRAPHQL_RESPONSE, JSON, body_type, response_type, takes_gzip
from headwater.server.routes.operations import (
    as_errors,
    is_mutation,
    operation_of,
    read_operations,
    run_operation,
)
from headwater.server.routes.persisted import UnknownHashError
from headwater.server.writes import Writes
from headwater.store.db.database import Snapshot, dump_json
from headwater.writing.writer import Writer

# A smaller response fits a packet or two anyway, and a larger one is too long a job for the event loop.
_COMPRESS_FROM, _THREAD_FROM = 2048, 2**18
_GZIP = {"Content-Encoding": "gzip", "Vary": "Accept-Encoding"}


async def endpoint(request: Request, federated: bool = False) -> Response:
    accept = request.headers.get("accept", "")
    if request.method != "POST" and not request.query_params and "text/html" in accept:
        return RedirectResponse("/playground")
    token_cache: TokenCache = request.state.token_cache
    writer, snapshot = await token_cache.admit(request)
    try:
        return await _answer(request, response_type(accept), writer, snapshot, federated)
    finally:
        snapshot.release()


async def _answer(
    request: Request, media_type: str, writer: Writer, snapshot: Snapshot, federated: bool
) -> Response:
    posted = request.method == "POST"
    body = await _from_body(request) if posted else _from_url(request)
    read = partial(operation_of, persisted=request.state.persisted_queries, federated=federated)
    size = ResponseSize()
    if isinstance(body, list):
        snapshot.release()
        answers = await _run_batch(request.state.writes, writer, body, read, size)
        return await _respond(request, answers, 200, media_type, size)
    try:
        asked = read(body)
    except UnknownHashError as error:
        return await _respond(request, as_errors(error), 200, media_type)
    if not posted and await is_mutation(asked, writer.settings):
        refusal = as_errors(HeadwaterError("A mutation cannot be sent with GET. Use POST."))
        response = await _respond(request, refusal, 405, media_type)
        response.headers["Allow"] = "POST"
        return response
    answer = await run_operation(request.state.writes, writer, asked, size, snapshot)
    # Clients that ask for plain JSON read errors only from a 200.
    status = 400 if media_type == GRAPHQL_RESPONSE and "data" not in answer else 200
    return await _respond(request, answer, status, media_type, size)


async def _from_body(request: Request) -> Json:
    if body_type(request.headers.get("content-type", "")) == JSON:
        return await parsed(
            partial(read_operations, settings=request.state.settings), await read_body(request)
        )
    try:
        return {"query": (await read_body(request)).decode("utf-8-sig")}
    except UnicodeDecodeError:
        raise HeadwaterError("The body is not UTF-8. Encode it as that.") from None


def _from_url(request: Request) -> Json:
    given = request.query_params
    return {name: given.get(name) or None for name in ("query", "operationName")} | {
        name: parse_json(given.get(name) or "null", request.state.settings, f"`{name}`")
        for name in ("variables", "extensions")
    }


async def _run_batch(
    writes: Writes,
    writer: Writer,
    bodies: list[Json],
    read: Callable[[Json], execution.Request],
    size: ResponseSize,
) -> list[Json]:
    """Run a batch's operations in order, so that each sees the mutations before it and all need one connection."""
    settings = writer.settings
    if not bodies:
        raise HeadwaterError("The batch is empty. Put an operation in it.")
    if len(bodies) > settings.max_batch_operations:
        raise LimitError(
            f"The batch has {len(bodies)} operations, past the limit of {settings.max_batch_operations}. "
            "Split it, or raise HEADWATER_MAX_BATCH_OPERATIONS."
        )
    writer, deadline = writer.for_request(monotonic()), monotonic() + settings.request_seconds
    answers: list[Json] = []
    for body in bodies:
        try:
            if monotonic() > deadline:
                raise LimitError(
                    f"The batch ran past the limit of {settings.request_seconds:g} s before this operation "
                    "started. Send it again, or raise HEADWATER_REQUEST_SECONDS."
                )
            answers.append(await run_operation(writes, writer, read(body), size))
        except HeadwaterError as error:
            answers.append(as_errors(error))
    return answers


async def _respond(
    request: Request, answer: Json, status: int, media_type: str, size: ResponseSize | None = None
) -> Response:
    headers = {"Content-Type": f"{media_type}; charset=utf-8", "Cache-Control": "no-store"}
    compress = takes_gzip(request.headers.get("accept-encoding", ""))
    if size and size.bytes >= STREAM_FROM_BYTES:
        pieces = json_pieces(answer)
        return StreamingResponse(
            gzipped(pieces) if compress else pieces, status, headers | (_GZIP if compress else {})
        )
    content = dump_json(answer)
    if len(content) >= _COMPRESS_FROM and compress:
        headers |= _GZIP
        large = len(content) >= _THREAD_FROM
        content = await asyncio.to_thread(gzip.compress, content, 1) if large else gzip.compress(content, 1)
    # Freeing a large answer takes nearly as long as encoding it, and can wait until it is sent.
    asyncio.get_running_loop().call_soon(id, answer)
    return Response(content, status, headers)


ROUTES = [
    Route("/graphql", endpoint, methods=["GET", "POST"]),
    Route("/federation", partial(endpoint, federated=True), methods=["GET", "POST"]),
]
