"""Analysing again, by this release's rules, what an earlier release stored. Until then it shows as a gap."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

from headwater.model.errors import HeadwaterError
from headwater.notices import notify
from headwater.store.db import locks
from headwater.store.db.database import READ_ONLY
from headwater.store.lineage import scripts
from headwater.writing.writer import Writer, retried

_log = logging.getLogger("headwater")

# A server waits this long before it starts to answer, so that a small store is never seen half done.
_START_SECONDS = 10


async def upgrade_lineage(writer: Writer) -> None:
    """Analyse the scripts and events that an earlier release stored, if there are any."""
    has_scripts, has_events = await _outdated(writer)
    if not (has_scripts or has_events):
        return
    # Every command comes through here, so SQL analysis is only loaded when there is work for it.
    from headwater.writing.openlineage.reinterpreting import reinterpret_events

    notify("Analysing the SQL and events that an earlier release stored. This happens once.")
    try:
        while has_scripts:
            has_scripts = await _upgrade_namespace(writer)
        if has_events:
            await reinterpret_events(writer)
    except HeadwaterError as error:
        notify(f"That did not finish, so answers have gaps until the next start tries again. {error}")


async def _outdated(writer: Writer) -> tuple[bool, bool]:
    async with writer.database.transaction(READ_ONLY) as tx:
        return await scripts.any_outdated(tx)


@retried
async def _upgrade_namespace(writer: Writer) -> bool:
    """Analyse the outdated scripts of one namespace together, and return whether there were any."""
    from headwater.writing.lineage.reanalysis import analyze_again, analyze_stored

    async with writer.database.transaction() as tx:
        at = await locks.lock_graph(tx)
        if outdated := await scripts.take_outdated(tx):
            reshaped = await analyze_stored(tx, at, writer.settings, outdated)
            await analyze_again(tx, at, writer.settings, reshaped, {script.origin for _, script in outdated})
        return bool(outdated)


@asynccontextmanager
async def upgrading(
    writer: Writer, run: Callable[[Writer, Callable[[Writer], Awaitable[None]]], Awaitable[None]]
) -> AsyncIterator[None]:
    """Run `upgrade_lineage` through `run`, beside the block."""

    async def upgrade() -> None:
        try:
            if any(await _outdated(writer)):
                await run(writer, upgrade_lineage)
        except Exception:
            _log.exception("Analysing what an earlier release stored failed. The next start tries again")

    task = asyncio.create_task(upgrade())
    try:
        await asyncio.wait([task], timeout=_START_SECONDS)
        yield
    finally:
        task.cancel()
        await asyncio.wait([task])
