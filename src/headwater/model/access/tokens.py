"""Bearer tokens and shared links."""

import hashlib
import re
import secrets
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from headwater.model.access.viewers import Principal, SharedObject
from headwater.model.errors import HeadwaterError

# Tells them from JWTs, and lets secret scanners find them.
PREFIX = "hw_"
SHARED_LINK_LIFE = timedelta(days=7)

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


@dataclass(frozen=True, slots=True)
class Token:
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
    token: Token
    secret: str

    @property
    def path(self) -> str | None:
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
    return hashlib.sha256(secret.encode(errors="replace")).digest()


def parse_expiry(text: str) -> datetime:
    """A length of time from now, or a date or time. Without a zone it is UTC."""
    try:
        if length := re.fullmatch(r"(\d+) ?([smhdw])", text.strip().lower()):
            return datetime.now(UTC) + timedelta(**{_UNITS[length[2]]: int(length[1])})
        moment = datetime.fromisoformat(text)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise HeadwaterError(
            f"{text!r} is not an expiry. Write a length such as 12h or 90d, or a date such as 2031-01-31."
        ) from None
