"""Who a request comes from."""

from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import State
from starlette.requests import HTTPConnection

from headwater.model.access import OWNER
from headwater.model.errors import ForbiddenError, UnauthenticatedError
from headwater.writing.writer import Writer

_FORWARDING = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip")


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ip_address(host or "").is_loopback
    except ValueError:
        return False


def _is_local(request: HTTPConnection) -> bool:
    """A web page elsewhere can make a browser send requests to loopback, but not with these headers."""
    headers = request.headers
    host = headers.get("host", "")
    try:
        return (
            is_loopback(urlsplit(f"//{host}").hostname)
            and urlsplit(headers.get("origin", f"//{host}")).netloc == host
            and not any(name in headers for name in _FORWARDING)
        )
    except ValueError:
        return False


async def writer_for(request: HTTPConnection) -> Writer:
    """Every route that reads or writes starts here."""
    if not _is_local(request):
        raise ForbiddenError(
            "This server answers only local requests. Call it at http://127.0.0.1, without a proxy."
        )
    return Writer(request.state.database, OWNER, request.state.settings)


async def writer_for_token(state: State, token: str) -> Writer:
    """For a token that came some other way than in a header, as in a WebSocket's first message."""
    raise UnauthenticatedError("The token is unknown, expired or revoked. Ask an administrator for another.")
