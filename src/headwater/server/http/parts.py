"""Reading a body that is a series of parts, each after its length, without holding it in memory."""

from collections.abc import AsyncIterator

from starlette.requests import Request

from headwater.model.errors import HeadwaterError
from headwater.remote.uploads import LENGTH
from headwater.server.http.middleware import restart_clock


class PartReader:
    """Reads a request's parts in order. Its time limit counts from the last bytes that arrived."""

    def __init__(self, request: Request) -> None:
        self._scope, self._stream, self._held = request.scope, request.stream(), b""

    async def next_length(self) -> int | None:
        """The length of the next part, or None at the end of the body."""
        if not await self._fill():
            return None
        length: int = LENGTH.unpack(b"".join([chunk async for chunk in self.chunks(LENGTH.size)]))[0]
        return length

    async def chunks(self, length: int) -> AsyncIterator[bytes]:
        while length:
            if not await self._fill():
                raise HeadwaterError("The request ends within one of its parts. Send it again.")
            chunk, self._held = self._held[:length], self._held[length:]
            length -= len(chunk)
            yield chunk

    async def _fill(self) -> bool:
        if not self._held:
            # Starlette yields an empty chunk only at the end.
            self._held = await anext(self._stream, b"")
            restart_clock(self._scope)
        return bool(self._held)
