"""Opening the store directly, as commands and Python programs do."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from headwater.model.access.viewers import OWNER
from headwater.reading.access.principals import viewer_as
from headwater.settings import Settings
from headwater.store.db.database import open_database
from headwater.writing.writer import Writer


@asynccontextmanager
async def open_writer(settings: Settings, principal: str | None = None) -> AsyncIterator[Writer]:
    """Open the database, and yield a Writer with the rights of the owner, or of `principal` if one is named."""
    async with open_database(settings) as database:
        viewer = OWNER if principal is None else await viewer_as(database, principal)
        yield Writer(database, viewer, settings)
