"""Opening the store directly, as commands and Python programs do."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from headwater.model.access.viewers import OWNER
from headwater.reading.access.principals import viewer_as
from headwater.settings import Settings
from headwater.store.db.database import open_database
from headwater.writing.upgrading import upgrade_store
from headwater.writing.writer import Writer


@asynccontextmanager
async def open_writer(
    settings: Settings, principal: str | None = None, *, upgrade: bool = True
) -> AsyncIterator[Writer]:
    """Open the database, and yield a Writer with the rights of the owner, or of `principal` if one is named.

    With `upgrade`, what an earlier release stored is first indexed and analysed again.
    """
    async with open_database(settings) as database:
        if upgrade:
            await upgrade_store(Writer(database, OWNER, settings))
        viewer = OWNER if principal is None else await viewer_as(database, principal)
        yield Writer(database, viewer, settings)
