"""Syncs that may outlast the request that started them."""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

from headwater.model.errors import HeadwaterError, LimitError
from headwater.model.records import Run, SyncType
from headwater.store.db.database import READ_ONLY, Database
from headwater.store.syncs import runs
from headwater.writing.syncs.reverting import revert
from headwater.writing.syncs.running import OnStart, Synced, sync_source
from headwater.writing.writer import Writer

_log = logging.getLogger("headwater")
_running: WeakKeyDictionary[Database, set[asyncio.Task[Synced]]] = WeakKeyDictionary()


async def start_sync(
    writer: Writer,
    name: str,
    namespace: str | None,
    sync_type: SyncType | None,
    wait: float,
    *,
    allow_removal: bool = False,
) -> Run:
    """Start a sync in the background, and return its run when it ends, or else after `wait` seconds."""

    async def sync(writer: Writer, on_start: OnStart) -> Synced:
        return await sync_source(
            writer, name, namespace, sync_type, on_start=on_start, allow_removal=allow_removal
        )

    return await _in_background(writer, sync, wait)


async def start_revert(
    writer: Writer, name: str, namespace: str | None, number: int, wait: float, *, allow_removal: bool = False
) -> Run:
    """Start a revert in the background, and return its run when it ends, or else after `wait` seconds."""

    async def sync(writer: Writer, on_start: OnStart) -> Synced:
        return await revert(writer, name, namespace, number, on_start=on_start, allow_removal=allow_removal)

    return await _in_background(writer, sync, wait)


async def _in_background(
    writer: Writer, sync: Callable[[Writer, OnStart], Coroutine[Any, Any, Synced]], wait: float
) -> Run:
    running = _running.setdefault(writer.database, set())
    # Each sync holds its source's rows in a temporary file until it ends.
    if len(running) >= max(1, writer.settings.pool_size // 2):
        raise LimitError("Too many syncs are running. Wait for one to end, or raise HEADWATER_POOL_SIZE.")
    started: asyncio.Future[int] = asyncio.get_running_loop().create_future()
    without_deadline = replace(writer, deadline=None)
    task = asyncio.create_task(sync(without_deadline, started.set_result))
    running.add(task)
    task.add_done_callback(running.discard)
    first: list[asyncio.Future[int] | asyncio.Task[Synced]] = [started, task]
    try:
        await asyncio.wait(first, return_when=asyncio.FIRST_COMPLETED)
        await asyncio.wait([task], timeout=min(wait, writer.settings.request_seconds * 0.8))
        if task.done():
            return task.result().run
    finally:
        if not task.done():
            task.add_done_callback(_log_unexpected_failure)
    async with writer.database.transaction(READ_ONLY) as tx:
        run = (await runs.by_ids(tx, [started.result()], None))[0]
    assert run is not None, "a sync in progress is never deleted"
    return run


def _log_unexpected_failure(task: asyncio.Task[Synced]) -> None:
    if not task.cancelled() and (error := task.exception()) and not isinstance(error, HeadwaterError):
        _log.error("A sync failed unexpectedly", exc_info=error)


async def interrupt_syncs(database: Database) -> None:
    """Cancel the background syncs of a database and wait for them. They end as ABORTED."""
    running = list(_running.get(database, ()))
    for task in running:
        task.cancel()
    await asyncio.gather(*running, return_exceptions=True)
