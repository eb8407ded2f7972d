"""Making and revoking tokens and shared links."""

from collections.abc import Sequence
from datetime import UTC, datetime

from headwater.model.access.tokens import SHARED_LINK_LIFE, NewToken, Token, digest_of, new_secret
from headwater.model.access.viewers import PrincipalType, SharedObject
from headwater.model.catalog.names import check_name
from headwater.model.errors import ForbiddenError, HeadwaterError, NotFoundError
from headwater.remote.calls import served
from headwater.store.access import tokens
from headwater.store.db import locks
from headwater.store.db.database import Transaction
from headwater.writing.access import groups
from headwater.writing.objects.edits import editable_object
from headwater.writing.writer import Writer, retried


@served(writes=True)
@retried
async def create_token(
    writer: Writer,
    principal: str,
    *,
    admin: bool = False,
    principal_type: PrincipalType | None = None,
    in_groups: Sequence[str] = (),
    expires_at: datetime | None = None,
    description: str | None = None,
) -> NewToken:
    writer.viewer.require_admin("make tokens")
    check_name(principal, "principal's name")
    async with writer.database.transaction() as tx:
        if principal_type or in_groups:
            await locks.lock_definitions(tx, change=True)
        if principal_type:
            await groups.save_type(tx, principal, principal_type)
        for group in in_groups:
            await groups.join(tx, group, [principal])
        return await _add(tx, writer, principal, admin, description, expires_at)


@served(writes=True)
@retried
async def share_object(
    writer: Writer,
    type_name: str,
    key: str,
    expires_at: datetime | None = None,
    description: str | None = None,
) -> NewToken:
    """Make a shared link to one object. The link bypasses grants, so making it takes the right to edit."""
    async with writer.database.transaction() as tx:
        object_type, found = await editable_object(tx, writer.viewer, type_name, key)
        if object_type.primary_key.markings:
            raise ForbiddenError(
                f"The key of a {type_name} is marked, and a shared link has no clearances. Make a token instead."
            )
        expires_at = expires_at or datetime.now(UTC) + SHARED_LINK_LIFE
        return await _add(tx, writer, SharedObject(found.type_id, found.id), False, description, expires_at)


async def _add(
    tx: Transaction,
    writer: Writer,
    holds: str | SharedObject,
    admin: bool,
    description: str | None,
    expires_at: datetime | None,
) -> NewToken:
    if expires_at and expires_at <= datetime.now(UTC):
        raise HeadwaterError(f"The expiry {expires_at:%Y-%m-%d %H:%M} UTC has passed. Choose a later one.")
    secret = new_secret()
    token = await tokens.add(tx, digest_of(secret), holds, admin, description, writer.viewer.name, expires_at)
    return NewToken(token, secret)


@served(writes=True)
@retried
async def revoke_tokens(
    writer: Writer, *, token_id: int | None = None, secret: str | None = None, principal: str | None = None
) -> list[Token]:
    """Revoke a token by its id or its secret, or all tokens of a principal.

    A viewer who is not an administrator can revoke only the shared links that they made.
    """
    viewer = writer.viewer
    revoked = []
    if viewer.principal:
        async with writer.database.transaction() as tx:
            maker = None if viewer.admin else viewer.name
            revoked = await tokens.revoke(
                tx, maker, token_id, digest_of(secret) if secret else None, principal
            )
    if revoked:
        return revoked
    viewer.require_admin("revoke anything but a shared link of their own")
    raise NotFoundError("There is no such token. List the tokens to see their ids and principals.")
