"""JWTs from a company's identity provider."""

import asyncio
import logging
from time import monotonic
from typing import Any, NamedTuple

import httpx
import jwt

from headwater.model.catalog.names import is_storable
from headwater.model.errors import UnauthenticatedError, UnavailableError
from headwater.settings import Settings

_log = logging.getLogger("headwater")

# Never a shared secret or `none`: with those, whoever knows the published keys could sign.
_ALGORITHMS = ("RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA")
_LEEWAY_SECONDS = 30
KEYS_FRESH_SECONDS = 300
KEYS_USABLE_SECONDS = 3600
# Tokens that name unknown keys must not turn into a stream of requests to the provider.
RETRY_SECONDS = 5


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
        listed = groups if isinstance(groups, list) else [groups]
        names = [group for group in listed if isinstance(group, str) and is_storable(group)]
        return Claims(name, names, settings.jwt_admin_group in names)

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
            async with httpx.AsyncClient(timeout=5) as client:
                if url is None:
                    url = f"{str(self._settings.jwt_issuer).rstrip('/')}/.well-known/openid-configuration"
                    url = (await client.get(url)).raise_for_status().json()["jwks_uri"]
                keys = (await client.get(url)).raise_for_status().json()["keys"]
            self._keys = [key for key in keys if key.get("use", "sig") == "sig"]
            self._fetched_at = monotonic()
        except (
            httpx.HTTPError,
            httpx.InvalidURL,
            ValueError,
            LookupError,
            TypeError,
            AttributeError,
        ) as error:
            _log.error("Cannot read the identity provider's keys from %s: %r", url, error)
        self._tried_at = monotonic()


def _claim(claims: dict[str, Any], name: str) -> object:
    """Look up a JWT claim by its whole name, which may hold dots, or else by a path such as `realm_access.roles`."""
    if name in claims:
        return claims[name]
    value: object = claims
    for part in name.split("."):
        value = value.get(part) if isinstance(value, dict) else None
    return value
