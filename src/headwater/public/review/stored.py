"""Reviewing a change with all that a store knows to lie beyond it. The store is only read."""

from collections.abc import Collection

from headwater.calls.reviews import review_through
from headwater.model.access.viewers import OWNER
from headwater.model.review.results import Review
from headwater.public.review.sides import Sides
from headwater.reading.access.principals import viewer_as
from headwater.remote.client import named_server
from headwater.settings import Settings
from headwater.store.db.database import open_database
from headwater.writing.writer import Backend, Writer


async def review_with(backend: Backend, sides: Sides, tags: Collection[str] = ()) -> tuple[Review, set[str]]:
    """Return the review, and those of `tags` that some asset has."""
    review, in_use = await review_through(backend, sides.base, sides.head, sides.namespace, tags)
    return sides.finish(review), in_use


async def review_in_store(
    sides: Sides, settings: Settings, principal: str | None, tags: Collection[str]
) -> tuple[Review, set[str]]:
    """Review through the server that HEADWATER_URL names, or else in the store, which is not upgraded for it."""
    if server := named_server(principal=principal):
        async with server.opened():
            return await review_with(server, sides, tags)
    async with open_database(settings, as_it_is=True) as database:
        viewer = OWNER if principal is None else await viewer_as(database, principal)
        return await review_with(Writer(database, viewer, settings), sides, tags)
