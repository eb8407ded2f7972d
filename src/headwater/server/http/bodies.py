"""Reading a request's body, within the limits."""

import asyncio
import codecs
import zlib
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TypeVar

import orjson
from starlette.requests import Request

from headwater.isolation import ProcessPool, TooMuchMemoryError
from headwater.model.errors import HeadwaterError, LimitError
from headwater.model.nesting import check_nesting, check_value_count, too_deep
from headwater.model.syncs.tables import Json
from headwater.server.http.large_bodies import LARGE_BYTES, release
from headwater.settings import Settings

T = TypeVar("T")

# A gzip or a zlib header, whichever is there.
_EITHER_HEADER = 32 + zlib.MAX_WBITS
_STEP = 2**20
# Reading less than this takes about as long as handing it to a thread.
_SMALL_BYTES = 2**17
CHILD_PROCESS_BYTES = 2**20
_PARSERS = ProcessPool(2)


class BodyTooLargeError(LimitError):
    status = 413

    def __init__(self, limit: int) -> None:
        super().__init__(
            f"The request body is past the limit of {limit:,} bytes, counted after decompression. "
            "Send it in parts, or raise HEADWATER_MAX_BODY_BYTES."
        )


class UnknownEncodingError(HeadwaterError):
    status = 415


async def read_body(request: Request) -> bytes:
    """Read and decompress a request's body. It stops reading as soon as the size limit is passed."""
    limit: int = request.state.settings.max_body_bytes
    encoding = request.headers.get("content-encoding", "").strip().lower() or "identity"
    if encoding not in ("identity", "gzip", "x-gzip", "deflate"):
        raise UnknownEncodingError(f"Content-Encoding {encoding!r} is not supported. Use gzip, or none.")
    length = int(request.headers.get("content-length") or 0)
    if length > limit:
        raise BodyTooLargeError(limit)

    async def check_size(size: int) -> None:
        if size > limit:
            raise BodyTooLargeError(limit)
        if size > LARGE_BYTES:
            known = length if encoding == "identity" else 0
            await request.state.large_bodies.reserve(request.scope, known or limit)

    received = bytearray()
    async for chunk in request.stream():
        received += chunk
        await check_size(len(received))
    plain = encoding == "identity" or not received
    body = bytes(received) if plain else await _inflate(memoryview(received), limit, check_size)
    release(request.scope, keep=len(body))
    return body


async def _inflate(packed: memoryview, limit: int, check_size: Callable[[int], Awaitable[None]]) -> bytes:
    body, stream, start = bytearray(), zlib.decompressobj(_EITHER_HEADER), 0
    try:
        while start < len(packed):
            if stream.eof:
                # A gzip file may hold several members.
                stream = zlib.decompressobj(_EITHER_HEADER)
            # Deflate expands about a thousandfold at most, so each piece is a short job.
            piece = packed[start : start + _STEP // 128]
            body += stream.decompress(piece, limit + 1 - len(body))
            await check_size(len(body))
            start += len(piece) - len(stream.unused_data)
            await asyncio.sleep(0)
    except zlib.error:
        pass
    else:
        if stream.eof:
            return bytes(body)
    raise HeadwaterError("The body is not complete gzip data. Compress it, or leave out Content-Encoding.")


def parse_json(text: bytes | str, settings: Settings, what: str = "The body") -> Json:
    """Parse JSON from a client, within the limits: a body, a URL's parameter or a WebSocket message."""
    check_value_count(
        text if isinstance(text, bytes) else text.encode(errors="replace"), what, settings.max_json_values
    )
    try:
        value = orjson.loads(text.removeprefix(codecs.BOM_UTF8) if isinstance(text, bytes) else text)
    except orjson.JSONDecodeError as error:
        if "depth" in error.msg or "recursion" in error.msg:
            raise too_deep(what, settings.max_json_depth) from None
        raise HeadwaterError(f"{what} is not valid JSON: {error}. Correct it.") from None
    check_nesting(value, what, settings.max_json_depth)
    return value


async def parsed(parse: Callable[[bytes], T], body: bytes, memory: int | None = None) -> T:
    """Call `parse` on a body: directly, in a thread or in a child process, by the body's size.

    The largest need a process because no other thread runs while a JSON parser does.
    """
    if len(body) < _SMALL_BYTES:
        return parse(body)
    if len(body) < CHILD_PROCESS_BYTES:
        return await asyncio.to_thread(parse, body)
    try:
        return await _PARSERS.run(partial(parse, body), memory)
    except TooMuchMemoryError:
        raise LimitError(
            f"Reading the body takes more than {memory:,} bytes of memory. Send it as JSON, or in parts."
        ) from None


async def read_json(request: Request) -> Json:
    return await parsed(partial(parse_json, settings=request.state.settings), await read_body(request))
