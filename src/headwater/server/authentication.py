"""Authenticating requests: finding the viewer that a token, or a local request without one, stands for."""

from hmac import compare_digest
from ipaddress import ip_address
from urllib.parse import urlsplit

from pydantic import SecretStr
from starlette.datastructures import State
from starlette.requests import HTTPConnection, Request

from headwater.model.access.tokens import PREFIX, digest_of
from headwater.model.access.viewers import OWNER
from headwater.model.errors import UnauthenticatedError
from headwater.model.lru import LruCache
from headwater.server.http.large_bodies import note_caller
from headwater.settings import Settings
from headwater.store.access import tokens
from headwater.store.db.database import Database, Snapshot
from headwater.writing.writer import Writer

_FORWARDING = ("forwarded", "via", "x-forwarded-for", "x-forwarded-host", "x-forwarded-proto", "x-real-ip")
_REMEMBERED_TOKENS, _SHORT_BYTES = 10_000, 2**14
_UNKNOWN = "The token is unknown, expired or revoked. Ask an administrator for another."
_HOW = "Send `Authorization: Bearer TOKEN`, with a token from `headwater token create`."


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ip_address(host or "").is_loopback
    except ValueError:
        return False


def _is_local(request: HTTPConnection) -> bool:
    """Whether a request comes straight from this machine, and not through a proxy or from another site's page.

    A web page elsewhere can make a browser send requests to loopback, but not with these headers.
    """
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


def _token_of(connection: HTTPConnection) -> str:
    scheme, _, token = connection.headers.get("authorization", "").strip().partition(" ")
    if scheme and scheme.lower() != "bearer":
        raise UnauthenticatedError(f"Only bearer tokens are accepted. {_HOW}")
    return token.strip()


def bears(connection: HTTPConnection, secret: SecretStr | None) -> bool:
    """Whether the connection sends `secret` as its bearer token. The database is not asked."""
    return secret is not None and compare_digest(
        digest_of(_token_of(connection)), digest_of(secret.get_secret_value())
    )


async def writer_for(connection: HTTPConnection) -> Writer:
    """Authenticate a connection and return a Writer for its caller, or raise UnauthenticatedError.

    Every route that reads or writes starts here. It takes one statement at most, and caches nothing.
    """
    state = connection.state
    if token := _token_of(connection):
        writer = await writer_for_token(state, token)
        note_caller(connection, writer.viewer.name)
        return writer
    if not _is_local(connection):
        raise UnauthenticatedError(f"A request from another machine, site or proxy needs a token. {_HOW}")
    if state.settings.require_token or state.settings.jwt_issuer or await tokens.any_made(state.database):
        raise UnauthenticatedError(f"This server needs a token. {_HOW}")
    return Writer(state.database, OWNER, state.settings)


async def writer_for_token(state: State, token: str) -> Writer:
    """Authenticate a token and return a Writer for its holder.

    The token need not come from a header: a WebSocket sends it in its first message.
    """
    token = token.strip()
    if state.settings.jwt_issuer and not token.startswith(PREFIX):
        claims = await state.identity_provider.verify(token)
        return Writer(state.database, await tokens.viewer_named(state.database, *claims), state.settings)
    if viewer := await tokens.holder(state.database, digest_of(token)):
        return Writer(state.database, viewer, state.settings)
    raise UnauthenticatedError(_UNKNOWN)


class TokenCache:
    """Authenticates as `writer_for` does, but saves the round trip for a query whose token was seen before.

    The BEGIN of the query's snapshot checks that no token, group or grant has changed since.
    """

    def __init__(self, database: Database, settings: Settings) -> None:
        self._database = database
        self._settings = settings
        self._seen: LruCache[tokens.TokenHolder] = LruCache(_REMEMBERED_TOKENS)

    async def admit(self, request: Request) -> tuple[Writer, Snapshot]:
        """Authenticate a request. Returns its Writer and a snapshot for it to read, which the caller releases."""
        token = _token_of(request)
        if not token.startswith(PREFIX):
            return await writer_for(request), self._database.snapshot()
        digest = digest_of(token)
        if (seen := self._seen.get(digest)) and await _seems_a_short_query(request):
            snapshot = self._database.snapshot()
            if await snapshot.begin_if(seen.condition):
                note_caller(request, seen.viewer.name)
                return Writer(self._database, seen.viewer, self._settings), snapshot
            snapshot.release()
        self._seen.drop(digest)
        if not (seen := await tokens.holding(self._database, digest)):
            raise UnauthenticatedError(_UNKNOWN)
        self._seen.put(digest, seen, 1)
        note_caller(request, seen.viewer.name)
        return Writer(self._database, seen.viewer, self._settings), self._database.snapshot()


async def _seems_a_short_query(request: Request) -> bool:
    """Guess whether a request is a short query and no mutation. A wrong guess only wastes a snapshot.

    It reads the body, so that no database connection waits for a slow client.
    """
    if request.method != "POST":
        return True
    length = int(request.headers.get("content-length") or 0)
    return 0 < length <= _SHORT_BYTES and b"mutation" not in await request.body()
