"""Keeps every column's markings in step with lineage."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from headwater.model.access.markings import Holder, holding_values, spread
from headwater.model.lineage.ways import carrying
from headwater.store.access import markings, tag_markings
from headwater.store.catalog import columns, former_names
from headwater.store.db.database import Sql, Transaction
from headwater.store.lineage.ways import ways_into
from headwater.store.workspace import definitions
from headwater.writing.lineage.binding import ColumnIndex


async def refresh_markings(tx: Transaction, asset_ids: Collection[int]) -> None:
    """Recompute markings from the assets whose lineage, columns, rows or own markings changed, downstream.

    The caller holds the graph lock.
    """
    if not asset_ids:
        return
    await tag_markings.add_due(tx, asset_ids)
    if not await markings.any_near(tx, asset_ids):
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


async def redefine_markings(tx: Transaction, names: Collection[str]) -> None:
    """Bring all markings into line after the definitions of these were added, changed or dropped.

    A marking that now follows values only leaves at once the stored rows that its values never reached.
    """
    tagged = await tag_markings.concerned(tx)
    marked: set[int] = set()
    values_only = await markings.values_only(tx)
    for name in names:
        marked.update(asset_ids := await markings.assets_with(tx, name))
        if name in values_only:
            states = await markings.holders(tx, asset_ids)
            holding = holding_values(name, states, await ways_into(tx, asset_ids, ever=True))
            stored = (holder for holder, state in states.items() if name in state.kept)
            await markings.release(tx, name, [holder for holder in stored if holder not in holding])
    await tag_markings.release(tx, tagged)
    await tag_markings.add_due(tx, tagged)
    await spread_markings(tx, marked.union(tagged))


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
    ways, values_only = await ways_into(tx, asset_ids), await markings.values_only(tx)
    outside = {
        way.source: frozenset(way.markings) for way in ways if way.markings and way.source not in region
    }
    flows = ((way.source, way.target) for way in ways)
    spread_out = spread(region, outside, flows, values_only, carrying(ways) if values_only else ())
    return {
        holder: state
        for holder, state in spread_out.items()
        if state != (region[holder].current, region[holder].lapsed)
    }
