"""Reading a request's body, within the limits."""

import asyncio
import codecs
import zlib

import orjson
from starlette.requests import Request

from headwater.model.errors import HeadwaterError, LimitError
from headwater.model.nesting import check_nesting, too_deep
from headwater.model.tables import Json
from headwater.settings import Settings

# A gzip or a zlib header, whichever is there.
_EITHER_HEADER = 32 + zlib.MAX_WBITS
_STEP = 2**20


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
    """Decompressed. It stops reading as soon as the limit is passed."""
    limit: int = request.state.settings.max_body_bytes
    encoding = request.headers.get("content-encoding", "").strip().lower() or "identity"
    if encoding not in ("identity", "gzip", "x-gzip", "deflate"):
        raise UnknownEncodingError(f"Content-Encoding {encoding!r} is not supported. Use gzip, or none.")
    if int(request.headers.get("content-length") or 0) > limit:
        raise BodyTooLargeError(limit)
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limit:
            raise BodyTooLargeError(limit)
    if encoding == "identity" or not body:
        return bytes(body)
    return await _inflate(memoryview(body), limit)


async def _inflate(packed: memoryview, limit: int) -> bytes:
    body, stream, start = bytearray(), zlib.decompressobj(_EITHER_HEADER), 0
    try:
        while start < len(packed):
            if stream.eof:
                # A gzip file may hold several members.
                stream = zlib.decompressobj(_EITHER_HEADER)
            # Deflate expands about a thousandfold at most, so each piece is a short job.
            piece = packed[start : start + _STEP // 128]
            body += stream.decompress(piece, limit + 1 - len(body))
            if len(body) > limit:
                raise BodyTooLargeError(limit)
            start += len(piece) - len(stream.unused_data)
            await asyncio.sleep(0)
    except zlib.error:
        pass
    else:
        if stream.eof:
            return bytes(body)
    raise HeadwaterError("The body is not complete gzip data. Compress it, or leave out Content-Encoding.")


def parse_json(text: bytes | str, settings: Settings, what: str = "The body") -> Json:
    """For any JSON that a client sends: a body, a URL's parameter or a WebSocket message."""
    try:
        value = orjson.loads(text.removeprefix(codecs.BOM_UTF8) if isinstance(text, bytes) else text)
    except orjson.JSONDecodeError as error:
        if "depth" in error.msg or "recursion" in error.msg:
            raise too_deep(what, settings.max_json_depth) from None
        raise HeadwaterError(f"{what} is not valid JSON: {error}. Correct it.") from None
    check_nesting(value, what, settings.max_json_depth)
    return value


async def read_json(request: Request) -> Json:
    body = await read_body(request)
    if len(body) < _STEP:
        return parse_json(body, request.state.settings)
    return await asyncio.to_thread(parse_json, body, request.state.settings)
