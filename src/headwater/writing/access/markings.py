"""Keeps every column's markings in step with lineage."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from headwater.model.access.markings import Holder, spread
from headwater.store.access import markings
from headwater.store.catalog import columns, former_names
from headwater.store.db.database import Sql, Transaction
from headwater.store.workspace import definitions
from headwater.writing.lineage.binding import ColumnIndex


async def refresh_markings(tx: Transaction, asset_ids: Collection[int]) -> None:
    """Recompute markings from the assets whose lineage, columns, rows or own markings changed, downstream.

    The caller holds the graph lock.
    """
    if not asset_ids or not await markings.any_near(tx, asset_ids):
        return
    if renamed := await former_names.datasets_near(tx, asset_ids):
        # A name that a column gave up may have passed to another, which those who read by name then get.
        changed = await markings.add_own(tx, await defined_markings(tx, renamed))
        changed.update(dataset_id for dataset_id in renamed if dataset_id in asset_ids)
        asset_ids = {*asset_ids, *changed, *await markings.readers(tx, changed)}
    # Most changes move no marking, and then nothing downstream has to be looked at. In a cycle, though, a
    # marking whose source has gone would seem to arrive still.
    if await _changes(tx, asset_ids) or await markings.come_back(tx, asset_ids):
        await spread_markings(tx, asset_ids)


async def spread_markings(tx: Transaction, asset_ids: Collection[int]) -> None:
    """Recompute the markings of these assets and of all that is downstream. The caller holds the graph lock."""
    await markings.save(tx, await _changes(tx, await markings.downstream(tx, asset_ids)))


async def defined_markings(sql: Sql, dataset_ids: Sequence[int]) -> dict[int, set[str]]:
    """By column id, the markings that the datasets' definitions give to the name that it has or a name that it had."""
    own: dict[int, set[str]] = defaultdict(set)
    for specs, stored, former in zip(
        await definitions.of_datasets(sql, dataset_ids),
        await columns.of_assets(sql, dataset_ids, None),
        await former_names.of_datasets(sql, dataset_ids),
        strict=True,
    ):
        index = ColumnIndex(stored)
        for name, defined in (pair for spec in specs for pair in spec.columns.items() if pair[1].markings):
            holders = [former_name.column_id for former_name in former if former_name.name == name]
            if column := index.find(name):
                holders.append(column.id)
            for column_id in holders:
                own[column_id].update(defined.markings)
    return own


async def _changes(
    tx: Transaction, asset_ids: Collection[int]
) -> dict[Holder, tuple[frozenset[str], dict[str, int]]]:
    """The new markings and lapsed markings of those holders in the assets for which they differ from what is stored."""
    region = await markings.holders(tx, asset_ids)
    flows = await markings.flows_into(tx, asset_ids)
    outside = {source: frozenset(marks) for source, _, marks in flows if marks and source not in region}
    spread_out = spread(region, outside, ((source, target) for source, target, _ in flows))
    return {
        holder: state
        for holder, state in spread_out.items()
        if state != (region[holder].current, region[holder].lapsed)
    }
