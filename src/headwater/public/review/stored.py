"""Reviewing a change with all that a store knows to lie beyond it. The store is only read."""

from collections.abc import Collection

from headwater.model.access.viewers import OWNER
from headwater.model.catalog.names import is_storable
from headwater.model.review.results import Review
from headwater.public.review.sides import Sides
from headwater.reading.access.principals import viewer_as
from headwater.reading.reader import Reader
from headwater.settings import Settings
from headwater.store.db.database import open_database


async def review_with(reader: Reader, sides: Sides) -> Review:
    return sides.finish(await reader.reviews.of_change(sides.base, sides.head, sides.namespace))


async def review_in_store(
    sides: Sides, settings: Settings, principal: str | None, tags: Collection[str]
) -> tuple[Review, set[str]]:
    """Open the store without upgrading it. Return the review, and those of `tags` that some asset has."""
    async with open_database(settings, as_it_is=True) as database:
        viewer = OWNER if principal is None else await viewer_as(database, principal)
        async with Reader(database, viewer, settings) as reader:
            in_use = {
                tag
                for tag in tags
                if is_storable(tag) and await reader.assets.listed(1, None, tag=tag).page()
            }
            return await review_with(reader, sides), in_use
