"""The routes that OpenLineage clients post to."""

from functools import partial
from time import monotonic

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from headwater.formats.openlineage.bodies import decode
from headwater.model.access.viewers import Viewer
from headwater.model.errors import HeadwaterError, LimitError, UnavailableError, shortened
from headwater.model.nesting import check_value_count
from headwater.model.openlineage.events import Event
from headwater.server.authentication import writer_for
from headwater.server.http.bodies import parsed, read_body
from headwater.server.http.responses import json_response
from headwater.server.writes import Writes
from headwater.settings import Settings
from headwater.writing.openlineage.receiving import Outcome, checked_event, receive_events
from headwater.writing.writer import Writer


def _read(body: bytes, viewer: Viewer, batch: bool, settings: Settings) -> list[Event | HeadwaterError]:
    check_value_count(body, "The body", settings.max_json_values)
    value = decode(body)
    if batch and not isinstance(value, list):
        raise HeadwaterError("A batch is a JSON array of events. Send a single event to /api/v1/lineage.")
    if batch and len(value) > settings.max_batch_events:
        raise LimitError(
            f"The batch has {len(value):,} events, past the limit of {settings.max_batch_events:,}. "
            "Split it, or raise HEADWATER_MAX_BATCH_EVENTS."
        )
    return [checked_event(event, viewer) for event in (value if batch else [value])]


async def _store(writer: Writer, body: bytes, batch: bool) -> list[Outcome]:
    read = partial(_read, viewer=writer.viewer, batch=batch, settings=writer.settings)
    return await receive_events(writer, await parsed(read, body))


async def _receive(request: Request, *, batch: bool) -> list[Outcome]:
    writer = (await writer_for(request)).for_request(monotonic())
    writes: Writes = request.state.writes
    return await writes.run(writer, partial(_store, body=await read_body(request), batch=batch))


async def _single(request: Request) -> Response:
    (outcome,) = await _receive(request, batch=False)
    if isinstance(outcome, HeadwaterError):
        raise outcome
    return json_response({"status": "success", "new": outcome})


async def _batch(request: Request) -> Response:
    outcomes = await _receive(request, batch=True)
    errors = {index: outcome for index, outcome in enumerate(outcomes) if isinstance(outcome, HeadwaterError)}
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
                {"index": index, "reason": shortened(str(error)), "retriable": index in retriable}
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
