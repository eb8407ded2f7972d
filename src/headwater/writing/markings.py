"""Keeps every column's markings in step with lineage."""

from collections.abc import Collection

from headwater.model.markings import Holder, spread
from headwater.store import markings
from headwater.store.database import Transaction


async def refresh_markings(tx: Transaction, asset_ids: Collection[int]) -> None:
    """Call it under the graph lock, with the assets whose lineage, columns, rows or own markings changed."""
    if not asset_ids or not await markings.any_near(tx, asset_ids):
        return
    # Most changes move no marking, and then nothing downstream has to be looked at. In a cycle, though, a
    # marking whose source has gone would seem to arrive still.
    if await _changes(tx, asset_ids) or await markings.come_back(tx, asset_ids):
        await markings.save(tx, await _changes(tx, await markings.downstream(tx, asset_ids)))


async def _changes(
    tx: Transaction, asset_ids: Collection[int]
) -> dict[Holder, tuple[frozenset[str], dict[str, int]]]:
    region = await markings.holders(tx, asset_ids)
    flows = await markings.flows_into(tx, asset_ids)
    outside = {source: frozenset(marks) for source, _, marks in flows if marks and source not in region}
    spread_out = spread(region, outside, ((source, target) for source, target, _ in flows))
    return {
        holder: state
        for holder, state in spread_out.items()
        if state != (region[holder].current, region[holder].lapsed)
    }
