"""Bearer tokens and shared links."""

import hashlib
import re
import secrets
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from headwater.model.access.viewers import Principal, SharedObject
from headwater.model.errors import HeadwaterError

# The prefix tells Headwater's tokens from JWTs, and lets secret scanners find them.
PREFIX = "hw_"
SHARED_LINK_LIFE = timedelta(days=7)

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


@dataclass(frozen=True, slots=True)
class Token:
    """A stored token, without its secret. It stands for a principal or, in a shared link, for one object."""

    id: int
    principal: Principal | None
    admin: bool
    shared: SharedObject | None
    description: str | None
    created_at: datetime
    created_by: str | None
    expires_at: datetime | None
    revoked_at: datetime | None
    active: bool


@dataclass(frozen=True, slots=True)
class NewToken:
    """A token that was just made, with its secret. Only the secret's digest is stored."""

    token: Token
    secret: str

    @property
    def path(self) -> str | None:
        """The URL path of a shared link, or None for a principal's token."""
        return f"/shared/{self.secret}" if self.token.shared else None


@dataclass(frozen=True, slots=True)
class PrincipalInfo:
    """A principal as administrators list it."""

    principal: Principal
    groups: tuple[str, ...]
    admin: bool
    """Whether it holds an active administrator's token."""


def new_secret() -> str:
    return PREFIX + secrets.token_hex(32)


def digest_of(secret: str) -> bytes:
    """The SHA-256 digest under which a token's secret is stored."""
    return hashlib.sha256(secret.encode(errors="replace")).digest()


def parse_expiry(text: str) -> datetime:
    """Read an expiry: a length of time from now, or a date or time. Without a zone it is UTC."""
    try:
        if length := re.fullmatch(r"(\d+) ?([smhdw])", text.strip().lower()):
            return datetime.now(UTC) + timedelta(**{_UNITS[length[2]]: int(length[1])})
        moment = datetime.fromisoformat(text)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise HeadwaterError(
            f"{text!r} is not an expiry. Write a length such as 12h or 90d, or a date such as 2031-01-31."
        ) from None
