"""JSON in and out."""

from collections.abc import Mapping

import orjson
from starlette.requests import Request
from starlette.responses import Response

from headwater.model.errors import HeadwaterError
from headwater.model.tables import Json
from headwater.store.database import dump_json

_STATUS = {"FORBIDDEN": 403, "NOT_FOUND": 404, "UNAVAILABLE": 503}


def json_response(body: Json, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(dump_json(body), status, headers, "application/json")


def error_response(_request: Request, error: Exception) -> Response:
    """A HeadwaterError from any route, in the form of a GraphQL error."""
    code = getattr(error, "code", HeadwaterError.code)
    return json_response(
        {"errors": [{"message": str(error), "extensions": {"code": code}}]}, _STATUS.get(code, 400)
    )


async def read_json(request: Request) -> Json:
    try:
        return orjson.loads(await request.body())
    except orjson.JSONDecodeError as error:
        raise HeadwaterError(f"The body is not valid JSON: {error}. Correct it.") from None
