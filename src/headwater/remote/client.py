"""The server that a command or a program works through, and the connection to it."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING
from urllib.parse import quote, urlsplit

from headwater.model.errors import HeadwaterError

if TYPE_CHECKING:
    import httpx

URL_VARIABLE, TOKEN_VARIABLE = "HEADWATER_URL", "HEADWATER_TOKEN"
ACTING_HEADER = "Headwater-As"
# A server says something every few seconds, however long a call takes.
SILENT_SECONDS = 120
_CONNECT_SECONDS = 10


@dataclass(frozen=True)
class Server:
    """A server's address, with the token to send."""

    url: str
    token: str | None = field(default=None, repr=False)
    principal: str | None = None
    """Whose rights an administrator's questions have."""

    @cached_property
    def http(self) -> "httpx.AsyncClient":
        import httpx

        headers = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        if self.principal is not None:
            headers[ACTING_HEADER] = quote(self.principal, errors="backslashreplace")
        return httpx.AsyncClient(
            headers=headers, timeout=httpx.Timeout(SILENT_SECONDS, connect=_CONNECT_SECONDS, pool=None)
        )

    @asynccontextmanager
    async def opened(self) -> AsyncIterator["Server"]:
        try:
            yield self
        finally:
            if "http" in vars(self):
                await self.http.aclose()


def url_in_environment() -> str | None:
    return os.environ.get(URL_VARIABLE, "").strip() or None


def named_server(
    url: str | None = None, token: str | None = None, principal: str | None = None
) -> Server | None:
    """The server at `url`, or else at HEADWATER_URL. None if neither is given.

    HEADWATER_TOKEN stands in for `token`, unless HEADWATER_URL says that it belongs to another server.
    """
    usual = url_in_environment()
    if url is None and usual is None:
        return None
    address = _checked_address(usual or "", URL_VARIABLE) if url is None else _checked_address(url, "The URL")
    if token is None and (usual is None or _root(usual) == address):
        token = os.environ.get(TOKEN_VARIABLE)
    token = (token or "").strip()
    if not (token.isascii() and token.isprintable()) or " " in token:
        raise HeadwaterError(
            "The token holds a space, a line break or a character beyond ASCII. Give it alone."
        )
    return Server(address, token or None, principal)


def _root(url: str) -> str:
    """`headwater serve` prints the address of its GraphQL route, and people copy that."""
    return url.strip().rstrip("/").removesuffix("/graphql")


def _checked_address(url: str, what: str) -> str:
    # The messages do not quote it, since it may be a database's URL with a password.
    try:
        parts = urlsplit(address := _root(url))
        is_http = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_http = False
    if not is_http or not address.isprintable():
        raise HeadwaterError(
            f"{what} is not a server's address, such as https://lineage.example.com. "
            "A database is named in HEADWATER_DATABASE_URL, or in Settings(database_url=...)."
        )
    if parts.username is not None or parts.query or parts.fragment:
        raise HeadwaterError(
            f"{what} holds more than a server's address. Give the token apart, as in {TOKEN_VARIABLE}."
        )
    return address


def needs_database(what: str) -> HeadwaterError:
    """The error for something that was asked to work through a server, and cannot."""
    return HeadwaterError(
        f"{what} cannot work through a server, since it needs the database itself. "
        f"Run it where that can be reached, with {URL_VARIABLE} unset."
    )
