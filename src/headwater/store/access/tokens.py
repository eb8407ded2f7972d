"""Tokens, principals and the members of groups."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

from headwater.model.access.grants import viewer_in
from headwater.model.access.tokens import PrincipalInfo, Token
from headwater.model.access.viewers import OWNER, Principal, PrincipalType, Requester, SharedObject, Viewer
from headwater.model.paging import Page, Window
from headwater.model.workspace.definitions import GroupSpec
from headwater.store.db.database import Database, Record, Sql, Transaction
from headwater.store.workspace import definitions

_ACTIVE = "t.revoked_at IS NULL AND (t.expires_at IS NULL OR t.expires_at > now())"


def _type_of(name: str, schema: str = "") -> str:
    """The SQL for a principal's type. `name` is the SQL for its name."""
    return f"""coalesce((SELECT body ->> 'type' FROM {schema}definition
        WHERE (section, namespace, name) = ('principals', 'default', {name})), 'USER')"""


def _groups_of(name: str, schema: str, named: str = "'{}'") -> str:
    """The SQL for the definitions of a principal's groups, and of those in the array `named`."""
    return f"""ARRAY(SELECT body::text FROM {schema}definition
        WHERE section = 'groups' AND namespace = 'default' AND name = ANY ({named}::text[] || ARRAY(
            SELECT name FROM {schema}definition WHERE section = 'groups' AND body::jsonb -> 'members' ? {name}
            UNION ALL SELECT group_name FROM {schema}membership WHERE principal = {name}))
        ORDER BY name)"""


@lru_cache(maxsize=1000)
def _viewer(
    name: str, kind: str, admin: bool, groups: tuple[str, ...], claimed: tuple[str, ...] = ()
) -> Viewer:
    """Build a viewer from its groups' definitions.

    The cache saves compiling the patterns again. Its key is all that the database returned, so it is never out of
    date.
    """
    specs = [GroupSpec.model_validate_json(group) for group in groups]
    return replace(
        viewer_in(Principal(PrincipalType[kind], name), specs, admin=admin), claimed_groups=claimed
    )


async def any_made(database: Database) -> bool:
    """Whether a token was ever made for a principal. Shared links do not count."""
    statement = f"SELECT FROM {database.schema}.token WHERE principal IS NOT NULL LIMIT 1"
    return bool(await database.fetch_shared(statement))


class TokenHolder(NamedTuple):
    """The viewer that a token stands for, with a way to check later that it still does."""

    viewer: Viewer
    condition: str
    """A statement that finds a row for as long as the token would still give this viewer."""


async def holding(database: Database, digest: bytes) -> TokenHolder | None:
    """Look up the holder of an active token, in one statement."""
    schema = f"{database.schema}."
    records = await database.fetch_shared(
        f"""SELECT t.principal, {_type_of("t.principal", schema)}, t.admin, {_groups_of("t.principal", schema)},
            (SELECT stamp FROM {schema}access_stamp), t.expires_at, t.shared_type_id, t.shared_object_id
        FROM {schema}token t WHERE t.digest = $1 AND {_ACTIVE}""",
        digest,
    )
    if not records:
        return None
    name, kind, admin, groups, stamp, expires_at, *shared = records[0]
    viewer = (
        Viewer(None, shared=SharedObject(*shared))
        if name is None
        else _viewer(name, kind, admin, tuple(groups))
    )
    unexpired = f" AND now() < '{expires_at.isoformat()}'" if expires_at else ""
    return TokenHolder(viewer, f"SELECT FROM access_stamp WHERE stamp = '{stamp}'{unexpired}")


async def holder(database: Database, digest: bytes) -> Viewer | None:
    """The viewer that an active token stands for, or None."""
    found = await holding(database, digest)
    return found.viewer if found else None


async def viewer_named(database: Database, name: str, groups: Collection[str], admin: bool) -> Viewer:
    """The viewer for a principal's name, in the groups that list it and those in `groups`. One statement."""
    schema = f"{database.schema}."
    records = await database.fetch_shared(
        f"SELECT {_type_of('$1', schema)} AS type, {_groups_of('$1', schema, '$2')} AS groups",
        name,
        tuple(groups),
    )
    return _viewer(name, records[0]["type"], admin, tuple(records[0]["groups"]), tuple(groups))


async def present_rights(sql: Sql, requester: Requester) -> Viewer:
    """The requester with the grants of its groups as they are now.

    An administrator stays one, so that tokens may expire, until all its administrator's tokens are revoked.
    """
    if requester.name is None:
        return Viewer(None, requester.admin)
    admin = requester.admin
    if admin and requester.name != OWNER.name:
        statement = (
            "SELECT bool_and(revoked_at IS NOT NULL) AS revoked FROM token WHERE principal = $1 AND admin"
        )
        admin = not (await sql.fetch(statement, requester.name))[0]["revoked"]
    groups = [] if admin else await definitions.groups_of(sql, requester.name, requester.claimed_groups)
    return viewer_in(Principal(PrincipalType.USER, requester.name), groups, admin=admin)


_TOKEN = f"""t.id, t.principal, {_type_of("t.principal")} AS type, t.admin, t.shared_type_id, t.shared_object_id,
    t.description, t.created_at, t.created_by, t.expires_at, t.revoked_at, {_ACTIVE} AS active"""
# $1 is null for an administrator. Anyone else manages only the shared links that they made.
_MANAGED = "($1::text IS NULL OR t.principal IS NULL AND t.created_by = $1)"


def _to_token(record: Record) -> Token:
    name = record["principal"]
    principal = None if name is None else Principal(PrincipalType[record["type"]], name)
    return Token(
        id=record["id"],
        principal=principal,
        admin=record["admin"],
        shared=None if principal else SharedObject(record["shared_type_id"], record["shared_object_id"]),
        description=record["description"],
        created_at=record["created_at"],
        created_by=record["created_by"],
        expires_at=record["expires_at"],
        revoked_at=record["revoked_at"],
        active=record["active"],
    )


async def add(
    tx: Transaction,
    digest: bytes,
    holds: str | SharedObject,
    admin: bool,
    description: str | None,
    created_by: str | None,
    expires_at: datetime | None,
) -> Token:
    whose = (holds, None, None) if isinstance(holds, str) else (None, holds.type_id, holds.object_id)
    records = await tx.fetch(
        f"""INSERT INTO token AS t (digest, principal, shared_type_id, shared_object_id, admin, description,
                                    created_by, expires_at)
        VALUES ($1, $2, $3, $4, $5, $6, $7, $8) RETURNING {_TOKEN}""",
        *(digest, *whose, admin, description, created_by, expires_at),
    )
    return _to_token(records[0])


async def page(sql: Sql, maker: str | None, window: Window) -> Page[Token]:
    """A page of all tokens or, with a `maker`, of the shared links that this principal made."""
    records = await sql.fetch(
        f"SELECT {_TOKEN} FROM token t WHERE {_MANAGED} AND t.id > $2 ORDER BY t.id LIMIT $3",
        *(maker, *(window.after or (0,)), window.first + 1),
    )
    return Page([_to_token(record) for record in records], window)


async def count(sql: Sql, maker: str | None) -> int:
    return int((await sql.fetch(f"SELECT count(*) FROM token t WHERE {_MANAGED}", maker))[0]["count"])


async def revoke(
    tx: Transaction, maker: str | None, token_id: int | None, digest: bytes | None, principal: str | None
) -> list[Token]:
    """Revoke the tokens with this id, digest or principal. With a `maker`, only that principal's shared links."""
    records = await tx.fetch(
        f"""UPDATE token t SET revoked_at = coalesce(revoked_at, now())
        WHERE {_MANAGED} AND (t.id = $2 OR t.digest = $3 OR t.principal = $4) RETURNING {_TOKEN}""",
        *(maker, token_id, digest, principal),
    )
    return sorted(map(_to_token, records), key=lambda token: token.id)


async def principals(sql: Sql) -> list[PrincipalInfo]:
    """Every principal that is defined, holds a token or belongs to a group."""
    records = await sql.fetch(
        f"""SELECT p.who, {_type_of("p.who")} AS type,
            array_remove(array_agg(DISTINCT p.group_name), NULL) AS groups, bool_or(p.admin) AS admin
        FROM (SELECT principal, group_name, false FROM membership
              UNION ALL SELECT json_array_elements_text(body -> 'members'), name, false
                        FROM definition WHERE section = 'groups'
              UNION ALL SELECT name, NULL, false FROM definition WHERE section = 'principals'
              UNION ALL SELECT principal, NULL, admin AND {_ACTIVE} FROM token t WHERE principal IS NOT NULL
        ) p (who, group_name, admin) GROUP BY 1 ORDER BY 1"""
    )
    return [
        PrincipalInfo(
            Principal(PrincipalType[record["type"]], record["who"]), tuple(record["groups"]), record["admin"]
        )
        for record in records
    ]


async def add_members(tx: Transaction, group: str, names: Sequence[str]) -> None:
    await tx.execute(
        "INSERT INTO membership SELECT unnest($2::text[]), $1 ON CONFLICT DO NOTHING", group, list(names)
    )


async def remove_members(tx: Transaction, group: str, names: Sequence[str]) -> set[str]:
    """Remove principals from a group's stored members, and return those that were among them."""
    records = await tx.fetch(
        "DELETE FROM membership WHERE group_name = $1 AND principal = ANY ($2) RETURNING principal",
        group,
        list(names),
    )
    return {record["principal"] for record in records}
