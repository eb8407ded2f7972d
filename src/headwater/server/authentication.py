"""Who a request comes from."""

from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import State
from starlette.requests import HTTPConnection

from headwater.model.access import OWNER
from headwater.model.errors import UnauthenticatedError
from headwater.model.tokens import PREFIX, digest_of
from headwater.store import tokens
from headwater.writing.writer import Writer

_FORWARDING = ("forwarded", "via", "x-forwarded-for", "x-forwarded-host", "x-forwarded-proto", "x-real-ip")
_HOW = "Send `Authorization: Bearer TOKEN`, with a token from `headwater token create`."


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ip_address(host or "").is_loopback
    except ValueError:
        return False


def _is_local(request: HTTPConnection) -> bool:
    """A web page elsewhere can make a browser send requests to loopback, but not with these headers."""
    headers = request.headers
    host, origin = headers.get("host", ""), headers.get("origin")
    # `*` lets any page send a token. It does not make any page the owner.
    trusted = set(request.state.settings.cors_origins) - {"*"}
    try:
        return (
            is_loopback(request.client and request.client.host)
            and is_loopback(urlsplit(f"//{host}").hostname)
            and (origin is None or origin in trusted or urlsplit(origin).netloc == host)
            and not any(name in headers for name in _FORWARDING)
        )
    except ValueError:
        return False


async def writer_for(connection: HTTPConnection) -> Writer:
    """Every route that reads or writes starts here. It takes one statement at most, and remembers nothing."""
    state = connection.state
    if authorization := connection.headers.get("authorization", "").strip():
        scheme, _, token = authorization.partition(" ")
        if scheme.lower() != "bearer":
            raise UnauthenticatedError(f"Only bearer tokens are accepted. {_HOW}")
        if token:
            return await writer_for_token(state, token)
    if not _is_local(connection):
        raise UnauthenticatedError(f"A request from another machine, site or proxy needs a token. {_HOW}")
    if state.settings.require_token or state.settings.jwt_issuer or await tokens.any_made(state.database):
        raise UnauthenticatedError(f"This server needs a token. {_HOW}")
    return Writer(state.database, OWNER, state.settings)


async def writer_for_token(state: State, token: str) -> Writer:
    """Also for a token that came some other way than in a header, as in a WebSocket's first message."""
    token = token.strip()
    if state.settings.jwt_issuer and not token.startswith(PREFIX):
        claims = await state.identity_provider.verify(token)
        return Writer(state.database, await tokens.viewer_named(state.database, *claims), state.settings)
    viewer = await tokens.holder(state.database, digest_of(token))
    if viewer is None:
        raise UnauthenticatedError(
            "The token is unknown, expired or revoked. Ask an administrator for another."
        )
    return Writer(state.database, viewer, state.settings)
