"""Sending a call to a server, and following its answer.

The answer has one JSON object to a line: `tell` for each use of a listener, `notice`, nothing while the call is
still at work, and at the end `result` or `error`.
"""

import inspect
import json
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, suppress
from typing import Any

import httpx

from headwater.model.errors import HeadwaterError, LimitError, UnauthenticatedError, UnavailableError
from headwater.model.syncs.tables import Json
from headwater.notices import notify
from headwater.remote.calls import Call
from headwater.remote.client import TOKEN_VARIABLE, URL_VARIABLE, Server
from headwater.remote.encoding import SAME_RELEASE, as_line, decode, decode_error, encode, listened_types
from headwater.remote.uploads import LENGTH, Parts, upload_in

ROUTE = "/api/calls/"
REQUEST_TYPE, ANSWER_TYPE = "application/vnd.headwater.call", "application/vnd.headwater.answer"
# A server is asked first whether it would take more than this, since it refuses only after the whole body is sent.
_ASK_FIRST_BYTES = 2**20


async def send(server: Server, call: Call, arguments: Mapping[str, Any]) -> Any:
    """Run a call at the server, and return its result. Cancelling this ends it there too."""
    url, parameters = f"{server.url}{ROUTE}{call.name}", call.parameters
    async with AsyncExitStack() as stack:
        parts, sent = Parts(stack), {}
        for name, value in arguments.items():
            annotation = parameters[name].annotation
            if kind := upload_in(annotation):
                sent[name] = await parts.add(kind, value)
            elif listened_types(annotation) is None:
                sent[name] = _encoded(name, value, annotation)
        line = as_line(sent)
        size = LENGTH.size + len(line) + parts.size

        async def body() -> AsyncIterator[bytes]:
            yield LENGTH.pack(len(line)) + line
            async for chunk in parts.chunks():
                yield chunk

        headers = {"Content-Type": REQUEST_TYPE, "Content-Length": str(size)}
        has_begun = False
        try:
            if size > _ASK_FIRST_BYTES:
                sizes = {"arguments": len(line), "files": parts.size}
                await _require_answer(server, await server.http.get(url, params=sizes))
            async with server.http.stream("POST", url, content=body(), headers=headers) as response:
                has_begun = True
                await _require_answer(server, response, call.writes)
                async for message in _messages(response):
                    if "result" in message:
                        returned = inspect.signature(call.function).return_annotation
                        return decode(message["result"], returned, "The answer")
                    _follow(message, call, arguments)
            cause = "The answer ended early"
        except (httpx.TransportError, httpx.InvalidURL) as error:
            cause = str(error).rstrip(".") or type(error).__name__
            if not has_begun and isinstance(
                error, httpx.ConnectError | httpx.ConnectTimeout | httpx.InvalidURL
            ):
                raise UnavailableError(
                    f"Cannot reach {server.url}: {cause}. Check {URL_VARIABLE}, and that the server runs."
                ) from None
    raise UnavailableError(f"The connection to {server.url} was lost: {cause}. {_what_now(call.writes)}")


def _encoded(name: str, value: object, annotation: Any) -> Json:
    try:
        return encode(value, annotation)
    except ValueError as error:
        raise HeadwaterError(f"`{name}` cannot be sent to a server: {error}. Give plain values.") from None


def _what_now(writes: bool) -> str:
    unsure = "The change may or may not have been made. Check, and try again if it is missing."
    return unsure if writes else "Try again."


async def _messages(response: httpx.Response) -> AsyncIterator[Json]:
    """Yield each whole line. What a lost connection has cut off is left out."""
    line = bytearray()
    async for chunk in response.aiter_bytes():
        *ends, start = chunk.split(b"\n")
        for end in ends:
            yield json.loads(line + end)
            line.clear()
        line += start


def _follow(message: Json, call: Call, arguments: Mapping[str, Any]) -> None:
    if "error" in message:
        raise decode_error(message["error"])
    if "notice" in message:
        notify(message["notice"])
    elif listener := arguments.get(name := message.get("tell")):
        types = listened_types(call.parameters[name].annotation) or ()
        listener(*(decode(value, kind, name) for value, kind in zip(message["with"], types, strict=True)))


async def _require_answer(server: Server, response: httpx.Response, writes: bool = False) -> None:
    """Raise the server's refusal, or say what has answered in its place."""
    if response.status_code == 200 and response.headers.get("content-type") == ANSWER_TYPE:
        return
    status, refusal = response.status_code, None
    with suppress(ValueError, LookupError, TypeError):
        (found,) = json.loads(await response.aread())["errors"]
        refusal = decode_error({"message": found["message"], "code": found["extensions"]["code"]})
    if isinstance(refusal, UnauthenticatedError) and not server.token:
        raise UnauthenticatedError(
            f"{server.url} needs a token. Set {TOKEN_VARIABLE} to one from `headwater token create`."
        )
    if refusal and status != 404:
        raise refusal
    answered = f"{server.url} answered {status} {response.reason_phrase}"
    if response.has_redirect_location:
        place = response.url.join(response.headers["location"]).copy_with(query=None)
        raise HeadwaterError(
            f"{answered}, and points to {str(place).partition(ROUTE)[0]}. A token is not sent on. "
            f"If that is the server, name it in {URL_VARIABLE}."
        )
    if status == 413:
        raise LimitError(f"{answered}. Raise the limit on a body's size in the proxy before it, for {ROUTE}.")
    if status >= 500:
        raise UnavailableError(f"{answered}. {_what_now(writes)}")
    raise HeadwaterError(
        f"{answered}, which is not what this command expects. Check {URL_VARIABLE}. {SAME_RELEASE}"
    )
