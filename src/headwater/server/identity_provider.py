"""JWTs from a company's identity provider."""

import asyncio
import logging
from time import monotonic
from typing import Any, NamedTuple

import httpx
import jwt
from cachetools import TTLCache

from headwater.model.catalog.names import is_storable
from headwater.model.errors import UnauthenticatedError, UnavailableError
from headwater.settings import Settings
from headwater.sources.http_transport import EnvironmentTransport

_log = logging.getLogger("headwater")

# Never a shared secret or `none`: with those, whoever knows the published keys could sign.
_ALGORITHMS = ("RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA")
_LEEWAY_SECONDS = 30
KEYS_FRESH_SECONDS = 300
KEYS_USABLE_SECONDS = 3600
# Tokens that name unknown keys must not turn into a stream of requests to the provider.
RETRY_SECONDS = 5
_MAX_REDIRECTS = 5


class Claims(NamedTuple):
    """Who a verified JWT says its bearer is."""

    name: str
    groups: list[str]
    admin: bool


class IdentityProvider:
    """Verifies JWTs against the provider's published keys, which it fetches and caches."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._keys: list[dict[str, Any]] = []
        self._fetched_at = self._tried_at = -float("inf")
        self._fetching = asyncio.Lock()
        self._overages: TTLCache[str, bool] = TTLCache(maxsize=10_000, ttl=3600)

    async def verify(self, token: str) -> Claims:
        settings = self._settings
        try:
            header = jwt.get_unverified_header(token)
            algorithm = header.get("alg")
            if algorithm not in _ALGORITHMS:
                raise jwt.InvalidAlgorithmError("it is not signed with a public-key algorithm")
            key = await self._key(header.get("kid"))
            claims = jwt.decode(
                token,
                jwt.PyJWK(key, key.get("alg", algorithm)),
                _ALGORITHMS,
                {"require": ["exp"]},
                issuer=settings.jwt_issuer,
                audience=settings.jwt_audience,
                leeway=_LEEWAY_SECONDS,
            )
        except (jwt.PyJWTError, ValueError, TypeError, RecursionError) as error:
            raise UnauthenticatedError(f"The JWT is not valid ({error}). Sign in again.") from None
        name, groups = _claim(claims, settings.jwt_principal_claim), _claim(claims, settings.jwt_groups_claim)
        if not (isinstance(name, str) and name and is_storable(name)):
            raise UnauthenticatedError(
                f"The JWT has no {settings.jwt_principal_claim!r} claim. Check HEADWATER_JWT_PRINCIPAL_CLAIM."
            )
        if groups is None and _has_overage(claims, settings.jwt_groups_claim):
            self._report_overage(name)
        listed = groups if isinstance(groups, list) else [groups]
        names = [group for group in listed if isinstance(group, str) and is_storable(group)]
        return Claims(name, names, settings.jwt_admin_group in names)

    def _report_overage(self, name: str) -> None:
        if name not in self._overages:
            self._overages[name] = True
            _log.warning(
                "The JWT of %r leaves out its groups (a groups overage), so they grant nothing. Have the identity "
                "provider send only the groups assigned to this application, or name a claim of roles in "
                "HEADWATER_JWT_GROUPS_CLAIM.",
                name,
            )

    async def _key(self, key_id: str | None) -> dict[str, Any]:
        known = self._find(key_id)
        due = monotonic() - self._fetched_at > KEYS_FRESH_SECONDS and not self._fetching.locked()
        if known is None or due:
            async with self._fetching:
                if monotonic() - self._tried_at > RETRY_SECONDS:
                    await self._fetch()
        if monotonic() - self._fetched_at > KEYS_USABLE_SECONDS:
            raise UnavailableError(
                "The identity provider's keys cannot be fetched. The server's log has more."
            )
        if (key := self._find(key_id)) is None:
            raise jwt.InvalidKeyError("the identity provider does not publish its key")
        return key

    def _find(self, key_id: str | None) -> dict[str, Any] | None:
        if key_id is None and len(self._keys) == 1:
            return self._keys[0]
        return next((key for key in self._keys if key.get("kid") == key_id), None)

    async def _fetch(self) -> None:
        url = self._settings.jwt_jwks_url
        try:
            async with httpx.AsyncClient(timeout=5, transport=EnvironmentTransport()) as client:
                if url is None:
                    url = f"{str(self._settings.jwt_issuer).rstrip('/')}/.well-known/openid-configuration"
                    url = (await _get_json(client, url))["jwks_uri"]
                keys = (await _get_json(client, url))["keys"]
            self._keys = [key for key in keys if key.get("use", "sig") == "sig"]
            self._fetched_at = monotonic()
        except (
            UnavailableError,
            httpx.HTTPError,
            httpx.InvalidURL,
            ValueError,
            LookupError,
            TypeError,
            AttributeError,
        ) as error:
            _log.error("Cannot read the identity provider's keys from %s: %r", url, error)
        self._tried_at = monotonic()


async def _get_json(client: httpx.AsyncClient, url: str) -> Any:
    """Fetch a document. Redirects are followed, but not from HTTPS to HTTP, where anybody could supply keys."""
    request = client.build_request("GET", url)
    for _ in range(_MAX_REDIRECTS + 1):
        response = await client.send(request)
        if response.next_request is None:
            return response.raise_for_status().json()
        if response.next_request.url.scheme not in ("https", request.url.scheme):
            raise UnavailableError(
                "It redirects away from HTTPS. Set HEADWATER_JWT_JWKS_URL to a safe address."
            )
        request = response.next_request
    raise UnavailableError(f"It redirects more than {_MAX_REDIRECTS} times.")


def _has_overage(claims: dict[str, Any], groups_claim: str) -> bool:
    """Whether the JWT says that its groups are held elsewhere, as Entra ID's does when there are too many."""
    elsewhere = claims.get("_claim_names")
    return (isinstance(elsewhere, dict) and groups_claim in elsewhere) or (
        groups_claim == "groups" and claims.get("hasgroups") in (True, "true")
    )


def _claim(claims: dict[str, Any], name: str) -> object:
    """Look up a JWT claim by its whole name, which may hold dots, or else by a path such as `realm_access.roles`."""
    if name in claims:
        return claims[name]
    value: object = claims
    for part in name.split("."):
        value = value.get(part) if isinstance(value, dict) else None
    return value
