"""JSON responses, and errors as responses."""

from collections.abc import Mapping

from starlette.requests import HTTPConnection
from starlette.responses import Response

from headwater.model.errors import HeadwaterError
from headwater.model.tables import Json
from headwater.store.database import dump_json

_STATUS = {"UNAUTHENTICATED": 401, "FORBIDDEN": 403, "NOT_FOUND": 404, "UNAVAILABLE": 503}


def json_response(body: Json, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(dump_json(body), status, headers, "application/json")


def status_of(error: Exception) -> int:
    """An error's own `status`, or else the one that goes with its code."""
    return getattr(error, "status", None) or _STATUS.get(getattr(error, "code", ""), 400)


def error_response(_request: HTTPConnection, error: Exception) -> Response:
    """A HeadwaterError from any route, in the form of a GraphQL error."""
    code, status = getattr(error, "code", HeadwaterError.code), status_of(error)
    headers = {"WWW-Authenticate": 'Bearer realm="Headwater"'} if status == 401 else None
    return json_response(error_body(str(error), code), status, headers)


def error_body(message: str, code: str) -> Json:
    return {"errors": [{"message": message, "extensions": {"code": code}}]}
