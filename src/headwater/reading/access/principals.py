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
    """Those that its definition lists, and those added since."""


async def viewer_as(database: Database, name: str) -> Viewer:
    """Who a principal would be with the best of its tokens."""
    async with database.transaction(READ_ONLY) as tx:
        known = {each.principal.name: each for each in await tokens.principals(tx)}
    if name in known:
        return await tokens.viewer_named(database, name, (), known[name].admin)
    if name == OWNER.name:
        return OWNER
    raise NotFoundError(f"There is no principal {name!r}. {suggest(name, known)}")


class Access(LoaderGroup):
    def tokens(self, first: int, after: str | None) -> Listing[Token]:
        """All for an administrator. For others, the shared links that they made."""
        window = self.window(first, after, int)
        if self.viewer.principal is None:
            return listing_of([], window, _by_id)
        maker = None if self.viewer.admin else self.viewer.name

        async def count() -> Count:
            return Count(await tokens.count(self.sql, maker))

        return Listing(window, lambda: self._page(window, maker), count, _by_id)

    async def shared_object(self, holder: Token | Viewer) -> Object | None:
        shared = holder.shared
        return await self.reader.objects.by_id(shared.type_id, shared.object_id) if shared else None

    async def accounts(self) -> list[PrincipalInfo]:
        self.viewer.require_admin("list principals and groups")
        return await tokens.principals(self.sql)

    async def memberships(self) -> list[Membership]:
        accounts = await self.accounts()
        return [
            Membership(
                GroupSpec.model_validate(each.body),
                [a.principal.name for a in accounts if each.name in a.groups],
            )
            for each in await definitions.load(self.sql, ["groups"])
        ]

    async def account(self, name: str) -> PrincipalInfo | None:
        return next((each for each in await self.accounts() if each.principal.name == name), None)

    @batched
    async def _page(self, windows: list[Window], maker: str | None) -> Sequence[Page[Token]]:
        return [await tokens.page(self.sql, maker, window) for window in windows]


def _by_id(token: Token) -> tuple[int]:
    return (token.id,)
