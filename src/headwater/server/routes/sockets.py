"""GraphQL over a WebSocket, in the graphql-transport-ws protocol."""

import asyncio
import logging
from contextlib import suppress

from graphql import OperationType
from starlette.websockets import WebSocket, WebSocketDisconnect, WebSocketState

from headwater.api.engine import execution, streaming
from headwater.api.engine.budget import ResponseSize
from headwater.model.errors import (
    UNEXPECTED,
    ForbiddenError,
    HeadwaterError,
    LimitError,
    UnauthenticatedError,
)
from headwater.model.syncs.tables import Json
from headwater.server.authentication import writer_for, writer_for_token
from headwater.server.http.bodies import parse_json
from headwater.server.routes.operations import as_errors, operation_of, run_operation
from headwater.settings import Settings
from headwater.store.db.database import dump_json
from headwater.writing.writer import Writer

_log = logging.getLogger("headwater")

PROTOCOL = "graphql-transport-ws"
_INIT_SECONDS = 10


class _CloseError(Exception):
    def __init__(self, code: int, reason: str) -> None:
        super().__init__(reason)
        self.code = code


async def endpoint(socket: WebSocket) -> None:
    await socket.accept(PROTOCOL if PROTOCOL in socket.scope["subprotocols"] else None)
    await _Connection(socket).serve()


def _token_in(payload: Json) -> str | None:
    """The token in a `connection_init` payload. Browsers cannot set a WebSocket's headers, so clients put it there."""
    if not isinstance(payload, dict):
        return None
    for name, value in payload.items():
        if name.lower() in ("authorization", "token") and isinstance(value, str) and value.strip():
            return value.split()[-1]
    return _token_in(payload.get("headers"))


class _Connection:
    def __init__(self, socket: WebSocket) -> None:
        self._socket = socket
        self._settings: Settings = socket.state.settings
        self._token: str | None = None
        self._sending = asyncio.Lock()
        self._operations: dict[str, asyncio.Task[None]] = {}

    async def serve(self) -> None:
        try:
            await self._initialise()
            while True:
                await self._handle(await self._receive())
        except _CloseError as error:
            await self._close(error.code, str(error))
        except (UnauthenticatedError, ForbiddenError) as error:
            await self._close(4403, str(error))
        except HeadwaterError as error:
            await self._close(1013, str(error))
        except WebSocketDisconnect:
            pass
        finally:
            running = list(self._operations.values())
            for task in running:
                task.cancel()
            await asyncio.gather(*running, return_exceptions=True)

    async def _authenticate(self) -> Writer:
        if self._token is None:
            return await writer_for(self._socket)
        return await writer_for_token(self._socket.state, self._token)

    async def _initialise(self) -> None:
        if PROTOCOL not in self._socket.scope["subprotocols"]:
            raise _CloseError(4406, f"Subprotocol not acceptable. Use {PROTOCOL}, as graphql-ws does.")
        try:
            async with asyncio.timeout(_INIT_SECONDS):
                while (message := await self._receive())["type"] in ("ping", "pong"):
                    await self._handle(message)
        except TimeoutError:
            raise _CloseError(4408, "Connection initialisation timeout") from None
        if message["type"] != "connection_init":
            raise _CloseError(4401, "Unauthorized. Send connection_init first.")
        self._token = _token_in(message.get("payload"))
        await self._authenticate()
        await self._send({"type": "connection_ack"})

    async def _receive(self) -> dict[str, Json]:
        frame = await self._socket.receive()
        if frame["type"] == "websocket.disconnect":
            raise WebSocketDisconnect
        try:
            message = parse_json(frame.get("text") or frame.get("bytes") or "", self._settings, "The message")
        except HeadwaterError as error:
            raise _CloseError(4400, str(error)) from None
        if not isinstance(message, dict) or "type" not in message:
            raise _CloseError(4400, "The message has no `type`.")
        return message

    async def _handle(self, message: dict[str, Json]) -> None:
        match message:
            case {"type": "subscribe", "id": str(name), "payload": dict(payload)}:
                if name in self._operations:
                    raise _CloseError(4409, f"Subscriber for {name} already exists")
                started = asyncio.Event()
                self._operations[name] = asyncio.create_task(self._run(name, payload, started))
                # So whatever the client sends next, a ping or a mutation, finds it subscribed.
                await started.wait()
            case {"type": "complete", "id": str(name)}:
                if task := self._operations.pop(name, None):
                    task.cancel()
                    await asyncio.wait([task])
            case {"type": "ping"}:
                await self._send({"type": "pong"})
            case {"type": "pong"}:
                pass
            case {"type": "connection_init"}:
                raise _CloseError(4429, "Too many initialisation requests")
            case _:
                raise _CloseError(4400, f"The message is not one of {PROTOCOL}.")

    async def _run(self, name: str, payload: Json, started: asyncio.Event) -> None:
        try:
            errors = await self._answer(name, payload, started)
        except (execution.RequestError, streaming.RefusedError) as error:
            errors = error.response["errors"]
        except HeadwaterError as error:
            errors = as_errors(error)["errors"]
        except Exception:
            _log.exception("Unexpected error in a subscription")
            errors = [{"message": UNEXPECTED, "extensions": {"code": "INTERNAL_SERVER_ERROR"}}]
        finally:
            started.set()
        self._operations.pop(name, None)
        await self._send(
            {"id": name} | ({"type": "error", "payload": errors} if errors else {"type": "complete"})
        )

    async def _answer(self, name: str, payload: Json, started: asyncio.Event) -> Json:
        """Run an operation and send its responses. Returns the errors that kept it from starting, if any did."""
        if len(self._operations) > (limit := self._settings.max_socket_operations):
            raise LimitError(
                f"The socket is at its limit of {limit} operations. "
                "Complete one, or raise HEADWATER_MAX_SOCKET_OPERATIONS."
            )
        state = self._socket.state
        asked = operation_of(payload, state.persisted_queries)
        document, kind = await execution.prepared(asked, self._settings)
        if kind is OperationType.SUBSCRIPTION:
            async with streaming.subscribed(
                state.event_streams, self._authenticate, asked, document
            ) as responses:
                started.set()
                async for response in responses:
                    await self._send({"id": name, "type": "next", "payload": response})
            return None
        started.set()
        response = await run_operation(state.writes, await self._authenticate(), asked, ResponseSize())
        if "data" not in response:
            return response["errors"]
        await self._send({"id": name, "type": "next", "payload": response})
        return None

    async def _send(self, message: Json) -> None:
        """Send a message. It waits for a slow client, whose events pile up to their limit meanwhile."""
        # The loop that receives notices a client that has gone.
        with suppress(WebSocketDisconnect, RuntimeError):
            # One at a time, so that a slow client does not make the server hold many encoded answers.
            async with self._sending:
                await self._socket.send_text(dump_json(message).decode())

    async def _close(self, code: int, reason: str) -> None:
        if self._socket.application_state is WebSocketState.CONNECTED:
            with suppress(WebSocketDisconnect, RuntimeError):
                # A close frame holds 123 bytes of reason.
                await self._socket.close(code, reason.encode()[:123].decode(errors="ignore"))
