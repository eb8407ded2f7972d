"""The part of an upgrade that follows the migrations: deriving again from what an earlier release stored."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

from headwater.writing.finding.rebuilding import lacks_index, upgrade_index
from headwater.writing.lineage.upgrading import outdated_lineage, upgrade_lineage
from headwater.writing.writer import Writer

_log = logging.getLogger("headwater")

# A server waits this long before it starts to answer, so that a small store is never seen half done.
_START_SECONDS = 10


async def upgrade_store(writer: Writer) -> None:
    """Index the objects, and analyse the scripts and events, that an earlier release stored."""
    await upgrade_index(writer)
    await upgrade_lineage(writer)


@asynccontextmanager
async def upgrading(
    writer: Writer, run: Callable[[Writer, Callable[[Writer], Awaitable[None]]], Awaitable[None]]
) -> AsyncIterator[None]:
    """Run `upgrade_store` through `run`, beside the block."""

    async def upgrade() -> None:
        try:
            if await lacks_index(writer) or any(await outdated_lineage(writer)):
                await run(writer, upgrade_store)
        except Exception:
            _log.exception("Upgrading what an earlier release stored failed. The next start tries again")

    task = asyncio.create_task(upgrade())
    try:
        await asyncio.wait([task], timeout=_START_SECONDS)
        yield
    finally:
        task.cancel()
        await asyncio.wait([task])
