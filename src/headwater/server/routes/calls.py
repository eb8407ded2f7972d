"""`/api/calls/NAME`: what commands and `headwater.connect` ask of a server. `remote/requests.py` is the other end."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, ExitStack, suppress
from dataclasses import replace
from functools import partial
from urllib.parse import unquote

from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from headwater.isolation import in_thread_if
from headwater.model.errors import (
    ForbiddenError,
    HeadwaterError,
    LimitError,
    NotFoundError,
    disk_full,
    is_disk_full,
)
from headwater.reading.access.principals import viewer_as
from headwater.remote.calls import Call
from headwater.remote.client import ACTING_HEADER
from headwater.remote.encoding import SAME_RELEASE, as_line, encode_error
from headwater.remote.requests import ANSWER_TYPE, REQUEST_TYPE, ROUTE
from headwater.remote.uploads import LENGTH, upload_in
from headwater.server.authentication import writer_for
from headwater.server.calls import CallJob, call_named
from headwater.server.http.bodies import CHILD_PROCESS_BYTES
from headwater.server.http.large_bodies import LARGE_BYTES
from headwater.server.http.parts import PartReader
from headwater.server.upload_folders import upload_folder
from headwater.server.writes import LocalWrites, Writes
from headwater.writing.writer import Writer

# Proxies end an answer that stays silent, often after a minute.
_HEARTBEAT_SECONDS = 5
_MAX_FILES = 100_000
# The second header keeps nginx from holding the lines back.
_HEADERS = {"Content-Type": ANSWER_TYPE, "X-Accel-Buffering": "no"}


async def endpoint(request: Request) -> Response:
    """POST runs a call. GET says whether one of the given sizes would be taken."""
    writer = await writer_for(request)
    call = await call_named(request.path_params["name"])
    writer = await _acting(request, writer, call)
    if request.method != "POST":
        sizes = (request.query_params.get(part, "") for part in ("arguments", "files"))
        _admit(writer, call, *(int(size) if size.isdecimal() and len(size) < 19 else 0 for size in sizes))
        return Response(headers=_HEADERS)
    if request.headers.get("content-type") != REQUEST_TYPE or "content-encoding" in request.headers:
        raise HeadwaterError("This route is for Headwater's own commands. Other programs use /graphql.")
    async with AsyncExitStack() as stack:
        job = await _receive(request, writer, call, stack)
        # Building large arguments would hold up the worker's other requests.
        is_apart = call.writes or len(job.arguments) >= CHILD_PROCESS_BYTES
        writes: Writes = request.state.writes if is_apart else LocalWrites()
        return _Answer(lambda tell: writes.run(writer, job, tell), stack.pop_all())


async def _acting(request: Request, writer: Writer, call: Call) -> Writer:
    """The writer with the rights of the principal that `--as` names, if it names one."""
    if (principal := request.headers.get(ACTING_HEADER)) is None:
        return writer
    writer.viewer.require_admin("ask as another principal")
    if call.writes:
        raise ForbiddenError(
            "A server records a change under its token's principal, and under no other. Use that principal's token."
        )
    try:
        return replace(writer, viewer=await viewer_as(writer.database, unquote(principal)))
    except NotFoundError as error:
        # To a client, 404 means that this is not a server that takes calls.
        raise HeadwaterError(str(error)) from None


def _admit(writer: Writer, call: Call, arguments: int, files: int) -> None:
    """Refuse sizes that are past the limits, and large input from a caller who could store nothing of it."""
    viewer, settings = writer.viewer, writer.settings
    takes_more = call.is_large and not viewer.shared
    limit, setting = (settings.max_call_bytes, "CALL") if takes_more else (settings.max_body_bytes, "BODY")
    if arguments > limit:
        raise LimitError(
            f"The request holds {arguments:,} bytes, past the limit of {limit:,}. "
            f"Send it in parts, or raise HEADWATER_MAX_{setting}_BYTES at the server."
        )
    if files and not any(upload_in(parameter.annotation) for parameter in call.parameters.values()):
        raise HeadwaterError(f"The call {call.name} takes no files. {SAME_RELEASE}")
    if files or (call.writes and arguments > settings.max_body_bytes):
        viewer.require_importing()
    if files > settings.max_upload_bytes:
        raise LimitError(
            f"The files are past the limit of {settings.max_upload_bytes:,} bytes. "
            "Send them in parts, or raise HEADWATER_MAX_UPLOAD_BYTES at the server."
        )


async def _receive(request: Request, writer: Writer, call: Call, stack: AsyncExitStack) -> CallJob:
    """Read the arguments, and write the files to a folder that lasts as long as the stack."""
    parts = PartReader(request)
    size = await parts.next_length() or 0
    _admit(writer, call, size, 0)
    if size > LARGE_BYTES:
        await request.state.large_bodies.reserve(request.scope, size)
    arguments = b"".join([chunk async for chunk in parts.chunks(size)])
    folder, number, files = None, 0, 0
    try:
        while (length := await parts.next_length()) is not None:
            number, files = number + 1, files + LENGTH.size + length
            _admit(writer, call, 0, files)
            if number > _MAX_FILES:
                raise LimitError(f"One command may send {_MAX_FILES:,} files. Send them in parts.")
            if folder is None:
                folder = (removing := ExitStack()).enter_context(upload_folder())
                stack.push_async_callback(asyncio.to_thread, removing.close)
            with (folder / str(number)).open("wb") as file:
                async for chunk in parts.chunks(length):
                    await in_thread_if(len(chunk) > 2**16, partial(file.write, chunk))
    except OSError as error:
        if is_disk_full(error):
            raise disk_full("the server's temporary folder") from None
        raise
    return CallJob(call.name, arguments, folder)


class _Answer(StreamingResponse):
    """Runs a call, and sends its lines as they come. The call is cancelled if its client goes."""

    def __init__(
        self, run: Callable[[Callable[[bytes], None]], Awaitable[bytes]], stack: AsyncExitStack
    ) -> None:
        self._run, self._stack = run, stack
        self._lines: asyncio.Queue[bytes | None] = asyncio.Queue()
        super().__init__(self._as_they_come(), headers=_HEADERS)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async with self._stack:
            running = asyncio.create_task(self._work())
            try:
                await super().__call__(scope, receive, send)
            finally:
                running.cancel()
                await asyncio.wait([running])

    async def _work(self) -> None:
        try:
            self._lines.put_nowait(await self._run(self._lines.put_nowait))
        except HeadwaterError as error:
            self._lines.put_nowait(as_line({"error": encode_error(error)}))
        finally:
            self._lines.put_nowait(None)

    async def _as_they_come(self) -> AsyncIterator[bytes]:
        while True:
            line: bytes | None = as_line({})
            with suppress(TimeoutError):
                line = await asyncio.wait_for(self._lines.get(), _HEARTBEAT_SECONDS)
            if line is None:
                return
            yield line


ROUTES = [Route(ROUTE + "{name}", endpoint, methods=["GET", "POST"])]
