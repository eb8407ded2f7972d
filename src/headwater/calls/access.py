"""Listing groups, principals and tokens, for the commands that manage access."""

from headwater.calls.asking import reader_of
from headwater.model.access.tokens import PrincipalInfo, Token
from headwater.model.ids import encode_cursor
from headwater.reading.access.principals import Membership
from headwater.remote.calls import served
from headwater.writing.writer import Writer


@served()
async def check_caller(writer: Writer) -> None:
    """Nothing, so that a wrong address or token shows when a program connects."""


@served()
async def list_memberships(writer: Writer) -> list[Membership]:
    async with reader_of(writer) as reader:
        return await reader.access.memberships()


@served()
async def list_accounts(writer: Writer) -> list[PrincipalInfo]:
    async with reader_of(writer) as reader:
        return await reader.access.accounts()


@served()
async def list_all_tokens(writer: Writer) -> list[Token]:
    """All tokens for an administrator, and for anyone else the shared links that they made."""
    found: list[Token] = []
    async with reader_of(writer) as reader:
        while True:
            after = encode_cursor((found[-1].id,)) if found else None
            page = await reader.access.tokens(writer.settings.max_page_size, after).page()
            found += page
            if not page.more:
                return found
