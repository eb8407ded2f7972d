"""Tokens, shared links, principals and the members of groups."""

from collections.abc import Awaitable
from datetime import datetime
from typing import Annotated, Any

import strawberry
from strawberry import Parent

from headwater.api import refs
from headwater.api.access.viewer import Principal
from headwater.api.connections import connection
from headwater.api.context import Info
from headwater.api.fields import After, First, argument, attribute, field
from headwater.api.objects.objects import Key, TypeName
from headwater.model.access import tokens
from headwater.model.access.viewers import PrincipalType
from headwater.model.ids import decode_id, encode_id
from headwater.model.objects import ontology
from headwater.reading.loader_group import Listing
from headwater.writing.access import groups
from headwater.writing.access.tokens import create_token, revoke_tokens, share_object

PrincipalName = Annotated[str, argument("The principal's name.")]
GroupName = Annotated[str, argument("The group's name.")]
Description = Annotated[str | None, argument("What it is for.")]


@strawberry.type(description="A bearer token or a shared link. Only a hash of its secret is stored.")
class Token:
    principal: Principal | None = attribute("Who holds it. Null for a shared link.")
    admin: bool = attribute("Whether it may see and do everything.")
    description: str | None = attribute("What it is for.")
    created_at: datetime = attribute("When it was made.")
    created_by: str | None = attribute("The principal that made it.")
    expires_at: datetime | None = attribute("When it stops working.")
    revoked_at: datetime | None = attribute("When it was revoked.")
    active: bool = attribute("Whether it is neither expired nor revoked.")

    @field(strawberry.ID, "Names it to `revokeToken`.")
    @staticmethod
    def id(token: Parent[tokens.Token]) -> str:
        return encode_id("Token", token.id)

    @field(refs.Object | None, "The object that a shared link opens.")
    @staticmethod
    def shared_object(token: Parent[tokens.Token], info: Info) -> Awaitable[ontology.Object | None]:
        return info.context.reader.access.shared_object(token)


TokenConnection: Any = connection("Token", Token)


@strawberry.type(description="A token that was just made.")
class NewToken:
    token: Token = attribute("What is stored about it.")
    secret: str = attribute("To send as `Authorization: Bearer SECRET`. It is shown only now.")
    path: str | None = attribute("Of a shared link: where on this server a browser opens it.")


@strawberry.type(description="A principal, with what decides its access.")
class Account:
    principal: Principal = attribute("Its name and type.")
    groups: list[str] = attribute("The groups that it belongs to. A JWT may name more.")
    admin: bool = attribute("Whether it holds an active administrator's token.")


@strawberry.type
class AccessQuery:
    @field(
        TokenConnection,
        "Tokens and shared links, oldest first. Others than administrators see their own links.",
        "tokens",
    )
    @staticmethod
    def listed_tokens(info: Info, first: First = 100, after: After = None) -> Listing[tokens.Token]:
        return info.context.reader.access.tokens(first, after)

    @field(
        list[Account] | None,
        "Every principal that is defined, holds a token or is in a group. For administrators.",
    )
    @staticmethod
    def accounts(info: Info) -> object:
        return info.context.reader.access.accounts()


@strawberry.type
class AccessMutation:
    @field(NewToken, "Make a token. From the first one on, every request needs one. For administrators.")
    @staticmethod
    async def create_token(
        info: Info,
        principal: PrincipalName,
        admin: Annotated[bool, argument("Whether it may see and do everything.")] = False,
        type: Annotated[PrincipalType | None, argument("Sets the principal's type, at first USER.")] = None,
        groups: Annotated[list[str] | None, argument("Groups to add the principal to.")] = None,
        expires_at: Annotated[datetime | None, argument("Without it, the token lasts until revoked.")] = None,
        description: Description = None,
    ) -> tokens.NewToken:
        async with info.context.writing() as writer:
            return await create_token(
                writer,
                principal,
                admin=admin,
                principal_type=type,
                in_groups=groups or (),
                expires_at=expires_at,
                description=description,
            )

    @field(NewToken, "Make a shared link: a token that sees one object, without marked values or lineage.")
    @staticmethod
    async def share_object(
        info: Info,
        type: TypeName,
        key: Key,
        expires_at: Annotated[datetime | None, argument("The default is in 7 days.")] = None,
        description: Description = None,
    ) -> tokens.NewToken:
        async with info.context.writing() as writer:
            return await share_object(writer, type, key, expires_at, description)

    @field(
        Token, "Revoke a token or a shared link, at once. For administrators, and for whoever made the link."
    )
    @staticmethod
    async def revoke_token(
        info: Info, id: Annotated[strawberry.ID, argument("The token's `id`.")]
    ) -> tokens.Token:
        tag, numbers = decode_id(id) or ("", ())
        async with info.context.writing() as writer:
            token_id = numbers[0] if tag == "Token" and numbers else None
            return (await revoke_tokens(writer, token_id=token_id))[0]

    @field(Account, "Set a principal's type. For administrators.")
    @staticmethod
    async def define_principal(
        info: Info, name: PrincipalName, type: Annotated[PrincipalType, argument("Its type.")]
    ) -> tokens.PrincipalInfo | None:
        async with info.context.writing() as writer:
            await groups.define_principal(writer, name, type)
        return await info.context.reader.access.account(name)

    @field(
        Account, "Add a principal to a group. Applying the group's workspace keeps it. For administrators."
    )
    @staticmethod
    async def add_member(
        info: Info, group: GroupName, principal: PrincipalName
    ) -> tokens.PrincipalInfo | None:
        async with info.context.writing() as writer:
            await groups.add_members(writer, group, [principal])
        return await info.context.reader.access.account(principal)

    @field(
        Account | None,
        "Take a principal out of a group. Null where nothing is left of it. For administrators.",
    )
    @staticmethod
    async def remove_member(
        info: Info, group: GroupName, principal: PrincipalName
    ) -> tokens.PrincipalInfo | None:
        async with info.context.writing() as writer:
            await groups.remove_members(writer, group, [principal])
        return await info.context.reader.access.account(principal)
