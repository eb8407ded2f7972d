"""MCP over Streamable HTTP, without sessions: each request is authenticated and answered by itself."""

import asyncio
from collections.abc import Mapping
from functools import cache, partial
from types import ModuleType

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import Message

from headwater.api.engine import execution
from headwater.api.engine.budget import too_slow
from headwater.model.errors import LimitError
from headwater.model.syncs.tables import Json
from headwater.server.authentication import writer_for
from headwater.server.http.bodies import parse_json, parsed, read_body
from headwater.server.routes.operations import as_errors
from headwater.writing.writer import Writer

# The SDK's own limit. It parses a message on the event loop.
_MOST_BYTES = 4 * 2**20


class MessageTooLargeError(LimitError):
    status = 413


async def endpoint(request: Request) -> Response:
    deadline = asyncio.get_running_loop().time() + request.state.settings.request_seconds
    writer = await writer_for(request)
    body = await read_body(request)
    if len(body) > _MOST_BYTES:
        raise MessageTooLargeError(f"An MCP message may have {_MOST_BYTES:,} bytes. Send less SQL at once.")
    # Only for the limits on depth and values, which the SDK does not have.
    await parsed(partial(parse_json, settings=writer.settings), body)
    unread: list[Message] = [{"type": "http.request", "body": body}]
    sent: list[Message] = []

    async def receive() -> Message:
        return unread.pop() if unread else await request.receive()

    async def send(message: Message) -> None:
        sent.append(message)

    protocol = _protocol() if _protocol.cache_info().currsize else await asyncio.to_thread(_protocol)
    await protocol.answer_post(partial(_run, writer, deadline), request.scope, receive, send)
    start, *parts = sent
    headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in start["headers"]}
    return Response(b"".join(part.get("body", b"") for part in parts), start["status"], headers)


@cache
def _protocol() -> ModuleType:
    """Import the SDK at the first request. That takes about a second, so it is first called in a thread."""
    from headwater.agents import protocol

    return protocol


async def _run(
    writer: Writer, deadline: float, document: str, variables: Mapping[str, Json]
) -> Mapping[str, Json]:
    """Run one of a tool's queries. They share the request's time, so that the tool can still say that it ran out."""
    try:
        async with asyncio.timeout_at(deadline):
            return await execution.execute(writer, execution.Request(document, variables))
    except TimeoutError:
        return as_errors(too_slow(writer.settings))


ROUTES = [Route("/mcp", endpoint, methods=["POST"])]
