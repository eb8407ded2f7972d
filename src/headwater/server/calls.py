"""Running a call for a client, in the worker or in the write process."""

import asyncio
import json
import logging
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from importlib import import_module
from inspect import signature
from pathlib import Path
from typing import Any

from headwater.isolation import in_thread_if
from headwater.model.errors import UNEXPECTED, HeadwaterError, LimitError, disk_full, is_disk_full
from headwater.model.nesting import check_value_count
from headwater.model.syncs.tables import Json
from headwater.notices import collecting_notices
from headwater.remote.calls import CALLS, Call
from headwater.remote.encoding import SAME_RELEASE, as_line, decode, encode, encode_error, listened_types
from headwater.remote.uploads import Received, upload_in
from headwater.server.writes import interim_messages
from headwater.writing.writer import Writer

_log = logging.getLogger("headwater")

# The modules that define calls.
_MODULES = """
    calls.access calls.datasets calls.explaining calls.exports calls.finding calls.graphs calls.history calls.impact
    calls.imports calls.lineage calls.objects calls.paging calls.queries calls.reports calls.reviews
    calls.rows calls.trust calls.webhooks
    importers.calling importers.database.importer importers.dbt.importer importers.lookml.importer
    importers.openlineage.importer importers.openmetadata.importer importers.postgres.importer
    importers.queries.importer importers.sql.importer importers.sqlflow.importer importers.superset.importing
    importers.table_syncs
    writing.access.groups writing.access.tokens writing.access.unmarking writing.erasure.erasing
    writing.finding.rebuilding writing.openlineage.separating writing.webhooks.sending writing.workspace.steps
"""
_THREAD_FROM_BYTES = 2**17
# An administrator's SQL is analysed as their command would analyse it.
_NO_MEMORY_LIMIT = {"sql_memory_bytes": 2**62}


@cache
def all_calls() -> dict[str, Call]:
    """Every call, by name. The first use takes a second, since it imports every importer."""
    for module in _MODULES.split():
        import_module(f"headwater.{module}")
    return CALLS


async def call_named(name: str) -> Call:
    if call := CALLS.get(name) or (await asyncio.to_thread(all_calls)).get(name):
        return call
    raise HeadwaterError(f"The server has no call {name[:100]!r}. {SAME_RELEASE}")


@dataclass(frozen=True, slots=True)
class CallJob:
    """One call, as a job for `Writes`. It returns the last line of the answer, and tells the others on the way."""

    name: str
    arguments: bytes
    folder: Path | None
    """Where the request's further parts are, if it has any."""

    async def __call__(self, writer: Writer) -> bytes:
        received = Received(self.folder, writer.settings.max_body_bytes)
        send = interim_messages.get()

        def tell(message: Json) -> None:
            send(_with_callers_paths(as_line(message), received))

        try:
            with collecting_notices(lambda notice: tell({"notice": notice})):
                last = await self._result(writer, received, tell)
        except HeadwaterError as error:
            last = as_line({"error": encode_error(error)})
        except Exception as error:
            last = self._failure(error)
        return _with_callers_paths(last, received)

    async def _result(self, writer: Writer, received: Received, tell: Callable[[Json], None]) -> bytes:
        call, settings = await call_named(self.name), writer.settings
        if writer.viewer.admin:
            writer = replace(writer, settings=settings.model_copy(update=_NO_MEMORY_LIMIT))
        else:
            check_value_count(self.arguments, "The request", settings.max_json_values)
        read = partial(_arguments_for, call, self.arguments, received, tell)
        arguments = await in_thread_if(len(self.arguments) > _THREAD_FROM_BYTES, read)
        limit = asyncio.timeout(None if call.writes else settings.command_seconds)
        try:
            async with limit:
                result = await call.function(writer, **arguments)
        except TimeoutError:
            if not limit.expired():
                raise
            raise LimitError(
                f"The question ran past the limit of {settings.command_seconds:g} s. "
                "Ask for less, or raise HEADWATER_COMMAND_SECONDS at the server."
            ) from None
        returned = signature(call.function).return_annotation
        return await asyncio.to_thread(lambda: as_line({"result": encode(result, returned)}))

    def _failure(self, error: Exception) -> bytes:
        if isinstance(error, OSError) and is_disk_full(error):
            return as_line({"error": encode_error(disk_full("the server's temporary folder"))})
        _log.error("Unexpected error in the call %s", self.name, exc_info=error)
        return as_line({"error": {"message": UNEXPECTED, "code": "INTERNAL_SERVER_ERROR"}})


def _arguments_for(
    call: Call, text: bytes, received: Received, tell: Callable[[Json], None]
) -> dict[str, Any]:
    try:
        sent = json.loads(text)
    except (ValueError, RecursionError):
        sent = None
    if not isinstance(sent, dict):
        raise HeadwaterError("The arguments are no JSON object, or nest too deeply. Send plain values.")
    arguments = {}
    for name, parameter in call.parameters.items():
        annotation = parameter.annotation
        if (types := listened_types(annotation)) is not None:
            arguments[name] = partial(_report_use, tell, name, types)
        elif name in sent:
            kind, value = upload_in(annotation), sent.pop(name)
            arguments[name] = received.argument(kind, value) if kind else decode(value, annotation, name)
        elif parameter.default is parameter.empty:
            raise HeadwaterError(f"The server needs {name!r} for {call.name}. {SAME_RELEASE}")
    if sent:
        raise HeadwaterError(f"The server does not know {min(sent)[:100]!r} of {call.name}. {SAME_RELEASE}")
    return arguments


def _report_use(tell: Callable[[Json], None], name: str, types: Sequence[Any], *values: object) -> None:
    tell({"tell": name, "with": list(map(encode, values, types))})


def _with_callers_paths(line: bytes, received: Received) -> bytes:
    """Where a line names the copy of a file, put the path that the caller gave."""
    if not received.origins:
        return line
    start = re.escape(json.dumps(str(received.folder))[1:-1].encode())

    def origin(found: re.Match[bytes]) -> bytes:
        return json.dumps(received.origins[int(found[1])])[1:-1].encode()

    return re.sub(start + rb"[/\\]+(\d+)\.file[/\\]+", origin, line)
