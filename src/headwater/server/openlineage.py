"""The routes that OpenLineage clients post to."""

import asyncio

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from headwater.formats.openlineage.bodies import decode
from headwater.model.access import Viewer
from headwater.model.errors import HeadwaterError, UnavailableError
from headwater.model.lineage_events import Event
from headwater.server.authentication import writer_for
from headwater.server.bodies import read_body
from headwater.server.responses import json_response
from headwater.writing.openlineage.receiving import Outcome, Receiver, checked_event

# Reading less than this takes about as long as handing it to a thread.
_SMALL_BYTES = 2**17


def _read(body: bytes, viewer: Viewer, batch: bool) -> list[Event | HeadwaterError]:
    value = decode(body)
    if batch and not isinstance(value, list):
        raise HeadwaterError("A batch is a JSON array of events. Send a single event to /api/v1/lineage.")
    return [checked_event(each, viewer) for each in (value if batch else [value])]


async def _receive(request: Request, *, batch: bool) -> list[Outcome]:
    viewer = (await writer_for(request)).viewer
    body = await read_body(request)
    small = len(body) < _SMALL_BYTES
    events = _read(body, viewer, batch) if small else await asyncio.to_thread(_read, body, viewer, batch)
    receiver: Receiver = request.state.receiver
    return await receiver.receive(events, viewer)


async def _single(request: Request) -> Response:
    (outcome,) = await _receive(request, batch=False)
    if isinstance(outcome, HeadwaterError):
        raise outcome
    return json_response({"status": "success", "new": outcome})


async def _batch(request: Request) -> Response:
    outcomes = await _receive(request, batch=True)
    errors = {index: each for index, each in enumerate(outcomes) if isinstance(each, HeadwaterError)}
    retriable = {index for index, error in errors.items() if isinstance(error, UnavailableError)}
    if outcomes and len(retriable) == len(outcomes):
        raise errors[0]
    return json_response(
        {
            "status": "partial_success" if errors else "success",
            "summary": {
                "received": len(outcomes),
                "successful": len(outcomes) - len(errors),
                "failed": len(errors),
                "retriable": len(retriable),
                "non_retriable": len(errors) - len(retriable),
            },
            "failed_events": [
                {"index": index, "reason": str(error), "retriable": index in retriable}
                for index, error in errors.items()
            ],
        }
    )


# Both spellings are routes, as a client may repeat a redirected POST as a GET and take that for success.
ROUTES = [
    Route(f"/api/v1/lineage{path}{slash}", endpoint, methods=["POST"])
    for slash in ("", "/")
    for path, endpoint in (("", _single), ("/batch", _batch))
]
