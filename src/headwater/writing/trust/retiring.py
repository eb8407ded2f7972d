"""Retiring a check by hand."""

from headwater.model.access.viewers import Right
from headwater.model.errors import NotFoundError
from headwater.store.db import locks
from headwater.store.trust import check_writes, checks
from headwater.writing.lineage.manual import find_asset
from headwater.writing.writer import Writer, retried


@retried
async def retire_check(writer: Writer, check_id: int) -> None:
    """Let a check count no more, until an import lists it again or it gets a newer result."""
    viewer = writer.viewer
    viewer.require_some(Right.WRITE)
    async with writer.database.transaction() as tx:
        at = await locks.lock_graph(tx)
        (check,) = await checks.by_ids(tx, [check_id], viewer.like_patterns)
        if check is None or not check.is_seen:
            raise NotFoundError("There is no such check, or it has been retired. Pass a check's `id`.")
        viewer.require(Right.WRITE, await find_asset(tx, viewer, check.asset_id, dropped_too=True))
        await check_writes.retire(tx, [check_id], at)
