"""JSON responses, and errors as responses."""

import asyncio
from collections.abc import Mapping

from starlette.requests import HTTPConnection
from starlette.responses import Response, StreamingResponse
from starlette.types import Scope

from headwater.api.engine.budget import too_large
from headwater.model.errors import HeadwaterError, shortened
from headwater.model.syncs.tables import Json
from headwater.server.http.json_streaming import STREAM_FROM_BYTES, json_pieces
from headwater.settings import Settings
from headwater.store.db.database import dump_json

_STATUS = {"UNAUTHENTICATED": 401, "FORBIDDEN": 403, "NOT_FOUND": 404, "UNAVAILABLE": 503}


def json_response(body: Json, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(dump_json(body), status, headers, "application/json")


async def bounded_json_response(
    body: Json, settings: Settings, headers: Mapping[str, str] | None = None
) -> Response:
    """A JSON response for stored data, streamed if it is large. Raises LimitError past the size limit."""

    def encode() -> Response:
        pieces, size = [], 0
        for piece in json_pieces(body):
            size += len(piece)
            if size > settings.max_response_bytes:
                raise too_large(settings)
            if size < STREAM_FROM_BYTES:
                pieces.append(piece)
        if size < STREAM_FROM_BYTES:
            return Response(b"".join(pieces), 200, headers, "application/json")
        return StreamingResponse(json_pieces(body), 200, headers, "application/json")

    return await asyncio.to_thread(encode)


def status_of(error: Exception) -> int:
    """The HTTP status for an error: its own `status`, or else the one that goes with its code."""
    return getattr(error, "status", None) or _STATUS.get(getattr(error, "code", ""), 400)


def error_response(_request: HTTPConnection, error: Exception) -> Response:
    """The response for a HeadwaterError from any route, in the form of a GraphQL error."""
    code, status = getattr(error, "code", HeadwaterError.code), status_of(error)
    headers = {"WWW-Authenticate": 'Bearer realm="Headwater"'} if status == 401 else None
    return failure_response(_request.scope, str(error), code, status, headers)


def failure_response(
    scope: Scope, message: str, code: str, status: int, headers: Mapping[str, str] | None = None
) -> Response:
    """An error as a response. OpenMetadata's clients take one without `code` and `message` at its top for success."""
    body = error_body(message, code)
    # What is posted there are OpenLineage's events.
    events = scope.get("method") == "POST" and "/api/v1/lineage" in scope["path"]
    if "/api/v1/" in scope["path"] and not events:
        body = {"code": status, "message": shortened(message), **body}
    return json_response(body, status, headers)


def error_body(message: str, code: str) -> Json:
    return {"errors": [{"message": shortened(message), "extensions": {"code": code}}]}
