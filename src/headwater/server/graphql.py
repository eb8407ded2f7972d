"""GraphQL over HTTP."""

from starlette.requests import Request
from starlette.responses import Response

from headwater.api import execution
from headwater.model.errors import HeadwaterError
from headwater.server.authentication import writer_for
from headwater.server.bodies import read_json
from headwater.server.responses import json_response


async def endpoint(request: Request) -> Response:
    writer = await writer_for(request)
    body = await read_json(request) if request.method == "POST" else {}
    match body:
        case {"query": str(query)} if isinstance(body.get("variables"), dict | None):
            asked = execution.Request(query, body.get("variables"), body.get("operationName"))
            return json_response(await execution.execute(writer, asked))
    raise HeadwaterError('POST a JSON body such as {"query": "{ datasets { totalCount } }"}.')
