"""Tokens, principals and groups, for those who manage them."""

from collections.abc import Sequence
from typing import NamedTuple

from headwater.model.access.tokens import PrincipalInfo, Token
from headwater.model.access.viewers import OWNER, Viewer
from headwater.model.errors import NotFoundError, suggest
from headwater.model.objects.ontology import Object
from headwater.model.paging import Count, Page, Window
from headwater.model.workspace.definitions import GroupSpec
from headwater.reading.batching import batched
from headwater.reading.loader_group import Listing, LoaderGroup, listing_of
from headwater.store.access import tokens
from headwater.store.db.database import READ_ONLY, Database
from headwater.store.workspace import definitions


class Membership(NamedTuple):
    group: GroupSpec
    members: list[str]
    """The principals that the group's definition lists, and those added since."""


async def viewer_as(database: Database, name: str) -> Viewer:
    """Build the viewer that a principal would be with the most privileged of its tokens."""
    async with database.transaction(READ_ONLY) as tx:
        known = {info.principal.name: info for info in await tokens.principals(tx)}
    if name in known:
        return await tokens.viewer_named(database, name, (), known[name].admin)
    if name == OWNER.name:
        return OWNER
    raise NotFoundError(f"There is no principal {name!r}. {suggest(name, known)}")


class Access(LoaderGroup):
    def tokens(self, first: int, after: str | None) -> Listing[Token]:
        """List all tokens for an administrator, and for anyone else the shared links that they made."""
        window = self.window(first, after, int)
        if self.viewer.principal is None:
            return listing_of([], window, _by_id)
        maker = None if self.viewer.admin else self.viewer.name

        async def count() -> Count:
            return Count(await tokens.count(self.sql, maker))

        return Listing(window, lambda: self._page(window, maker), count, _by_id)

    async def shared_object(self, holder: Token | Viewer) -> Object | None:
        """The object that a shared link opens. None for any other token or viewer."""
        shared = holder.shared
        return await self.reader.objects.by_id(shared.type_id, shared.object_id) if shared else None

    async def accounts(self) -> list[PrincipalInfo]:
        """List every principal with its groups, as the GraphQL type `Account` shows it. For administrators."""
        self.viewer.require_admin("list principals and groups")
        return await tokens.principals(self.sql)

    async def memberships(self) -> list[Membership]:
        principals = await self.accounts()
        return [
            Membership(
                GroupSpec.model_validate(group.body),
                [info.principal.name for info in principals if group.name in info.groups],
            )
            for group in await definitions.load(self.sql, ["groups"])
        ]

    async def account(self, name: str) -> PrincipalInfo | None:
        """Find one of `accounts` by its principal's name."""
        return next((info for info in await self.accounts() if info.principal.name == name), None)

    @batched
    async def _page(self, windows: list[Window], maker: str | None) -> Sequence[Page[Token]]:
        return [await tokens.page(self.sql, maker, window) for window in windows]


def _by_id(token: Token) -> tuple[int]:
    return (token.id,)
