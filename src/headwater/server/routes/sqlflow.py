"""SQLFlow's operation that turns SQL text into a graph. It stores nothing."""

import asyncio
from collections.abc import AsyncGenerator, Callable
from functools import partial
from hashlib import sha256
from typing import TypeVar
from urllib.parse import parse_qsl

from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from headwater.calls.asking import reader_of
from headwater.formats.documents import Part, Text, parse
from headwater.formats.text import decode_text
from headwater.importers.sqlflow.encoding import coordinates, to_sqlflow
from headwater.importers.sqlflow.names import vendor_named
from headwater.importers.sqlflow.relationships import of_analysis
from headwater.model.catalog.names import DEFAULT_NAMESPACE
from headwater.model.errors import HeadwaterError, LimitError, shortened
from headwater.model.lineage.sql import SqlAnalysis
from headwater.model.syncs.tables import Json
from headwater.notices import collecting_notices, notify, with_notices
from headwater.server.authentication import writer_for
from headwater.server.http.bodies import parse_json, parsed, read_body
from headwater.server.http.responses import bounded_json_response, error_response, json_response

_TYPES = ("fdd", "fdr", "join", "call")
_MAX_FIELDS = 100_000
_PIECE_BYTES = 2**14
_SEND_UTF8 = "Send it as UTF-8."

T = TypeVar("T")


class _Asked(Part):
    sqltext: Text = ""
    sqlfile: Text = ""
    dbvendor: Text | None = None
    namespace: Text = DEFAULT_NAMESPACE
    show_relation_type: str = ""

    @property
    def sql(self) -> str:
        return self.sqltext or self.sqlfile


async def _graph(request: Request) -> Response:
    try:
        writer = await writer_for(request)
        with collecting_notices() as notices:
            asked = parse(_Asked, await _fields(request), "The body", "a request for a graph")
        if not asked.sql.strip():
            raise HeadwaterError("There is no SQL. Send it as the field `sqltext` or the file `sqlfile`.")
        async with reader_of(writer) as reader:
            dialect = vendor_named(asked.dbvendor).dialect
            analysis = await reader.analysis.of_sql(asked.sql, dialect, asked.namespace)
        body = await asyncio.to_thread(_answer, asked, analysis, writer.settings.sqlflow_relation_limit)
        return await bounded_json_response(body | {"notices": notices} if notices else body, writer.settings)
    except HeadwaterError as error:
        # SQLFlow's clients look for `code` and `error` in the body.
        usual = error_response(request, error)
        headers = {key: value for key, value in usual.headers.items() if not key.startswith("content-")}
        return json_response(
            {"code": usual.status_code, "error": shortened(str(error))}, usual.status_code, headers
        )


def _answer(asked: _Asked, analysis: SqlAnalysis, relation_limit: int) -> Json:
    model = of_analysis(analysis, asked.sql, asked.namespace or DEFAULT_NAMESPACE)
    shown = asked.show_relation_type.replace(",", " ").lower().split() or _TYPES
    model.keep_types(shown)
    body = to_sqlflow(model, vendor_named(asked.dbvendor), relation_limit)
    if analysis.problems:
        body["data"]["sqlflow"]["errors"] = [
            {"errorMessage": problem.message, "coordinates": coordinates([problem.span])}
            for problem in analysis.problems
        ]
    return {**body, "sessionId": sha256(asked.sql.encode()).hexdigest()}


async def _fields(request: Request) -> Json:
    """The request's fields, from its URL and its body. SQLFlow's own clients send a form, and JSON is read too."""
    body, content_type = await read_body(request), request.headers.get("content-type", "").lower()
    if content_type.startswith("multipart/form-data"):
        fields = await _parts(request, body)
    elif "json" in content_type or body.lstrip().startswith(b"{"):
        fields = await parsed(partial(parse_json, settings=request.state.settings), body)
    else:
        fields = await _decoded(_form_fields, body, request.state.settings.sql_memory_bytes)
    return {**request.query_params, **fields} if isinstance(fields, dict) else fields


async def _decoded(decode: Callable[[bytes], T], body: bytes, memory: int | None = None) -> T:
    """As `parsed`, bringing the notices back from the thread or process that did the work."""
    result, notices = await parsed(partial(with_notices, decode), body, memory)
    for notice in notices:
        notify(notice)
    return result


def _form_fields(body: bytes) -> dict[str, str]:
    if body.count(b"&") >= _MAX_FIELDS:
        raise LimitError(f"The form has more than {_MAX_FIELDS:,} fields. Write & in the SQL as %26.")
    return dict(parse_qsl(decode_text(body, "The body", fix=_SEND_UTF8)))


async def _parts(request: Request, body: bytes) -> dict[str, str]:
    async def stream() -> AsyncGenerator[bytes, None]:
        for start in range(0, len(body), _PIECE_BYTES):
            yield body[start : start + _PIECE_BYTES]
            await asyncio.sleep(0)

    try:
        form = await MultiPartParser(request.headers, stream(), max_part_size=len(body)).parse()
    except (MultiPartException, ValueError) as error:
        raise HeadwaterError(f"The body is not a valid form ({error}). Send it as `curl -F` does.") from None
    try:
        return {
            key: value
            if isinstance(value, str)
            else await _decoded(partial(decode_text, name=f"`{key}`", fix=_SEND_UTF8), await value.read())
            for key, value in form.items()
        }
    finally:
        await form.close()


ROUTES = [Route("/sqlflow/generation/sqlflow/graph", _graph, methods=["POST"])]
