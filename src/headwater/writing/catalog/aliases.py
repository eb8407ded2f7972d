"""Joining two names into one dataset."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from headwater.model.access.viewers import Right, Viewer
from headwater.model.catalog.names import AssetKind, AssetName, check_asset_name
from headwater.model.errors import ForbiddenError, HeadwaterError
from headwater.model.lineage.reports import Report, SchemaField
from headwater.model.paging import to_ticks
from headwater.model.records import PRESENT, Asset
from headwater.store.access import markings
from headwater.store.catalog import aliases, asset_writes, column_writes, columns
from headwater.store.db.database import Transaction
from headwater.store.lineage import derivations
from headwater.store.workspace import definitions
from headwater.writing.access.markings import refresh_markings
from headwater.writing.lineage.binding import ColumnIndex, digest
from headwater.writing.openlineage.replay import BEGINNING, ReplayScope, replay_graph, replay_versions


class Alias(NamedTuple):
    name: AssetName
    other: AssetName
    rank: str
    """A dataset goes by the `name` of the highest rank, whatever the order in which its aliases arrive."""
    renames: bool = False


def symlink(name: AssetName, other: AssetName) -> Alias:
    return Alias(name, other, f"1 {name.namespace} {name.name}")


def renaming(old: AssetName, new: AssetName, ticks: int) -> Alias:
    """Outranks any symlink, and any earlier renaming."""
    return Alias(new, old, f"2 {ticks - to_ticks(BEGINNING):020} {new.namespace} {new.name}", True)


async def record_renames(
    tx: Transaction, reports: Iterable[Report], at: datetime, viewer: Viewer, right: Right
) -> set[int]:
    """Returns the datasets that were joined. An origin renames once, however often it is imported."""
    joined: set[int] = set()
    renames = [(report.origin, *pair) for report in reports for pair in report.renames]
    for place, (origin, old, new) in enumerate(renames):
        is_dataset = old.kind is AssetKind.DATASET and new.kind is AssetKind.DATASET
        if is_dataset and await aliases.first_rename(tx, digest([origin, old, new])):
            joined |= await join(tx, renaming(old, new, to_ticks(at) + place), at, viewer, right)
    return joined


async def join(tx: Transaction, alias: Alias, at: datetime, viewer: Viewer, right: Right) -> set[int]:
    """Under the graph lock that gave `at`. Returns the dataset, unless both names led to it already."""
    found = await asset_writes.ensure(tx, [check_asset_name(alias.name), check_asset_name(alias.other)])
    named, other = found[alias.name], found[alias.other]
    for each in (alias.name, alias.other, named.identity, other.identity):
        viewer.require(right, each)
    ranks = await aliases.name_ranks(tx, [named.id, other.id])
    rank, name = max((alias.rank, alias.name), *((ranks[each.id], each.identity) for each in (named, other)))
    unseen = [each.id for each in (named, other) if viewer.sees(name) and not viewer.sees(each)]
    if unseen and await _hold_or_fetch_rows(tx, unseen):
        raise ForbiddenError(
            "The new name would show you rows that you may not view. Ask an administrator to rename the dataset."
        )
    kept = named if named.id == other.id else await _merge(tx, other, named, alias, at)
    if rank != ranks[kept.id] or name != kept.identity:
        await aliases.go_by(tx, kept.id, kept.identity, name, rank)
    return set() if named.id == other.id else {kept.id}


async def _hold_or_fetch_rows(tx: Transaction, dataset_ids: Sequence[int]) -> bool:
    """A schedule would fetch a source's rows later, with an administrator's rights."""
    if any(each.has_rows for each in (await aliases.contents_of(tx, dataset_ids)).values()):
        return True
    return any(spec.has_source for specs in await definitions.of_datasets(tx, dataset_ids) for spec in specs)


async def _merge(tx: Transaction, first: Asset, second: Asset, alias: Alias, at: datetime) -> Asset:
    """Rows never move, so the dataset that holds some stays. Otherwise a renamed one keeps its id and columns."""
    holdings = await aliases.contents_of(tx, [first.id, second.id])
    if holdings[first.id].has_rows and holdings[second.id].has_rows:
        raise HeadwaterError(
            f"{alias.other.name!r} and {alias.name.name!r} cannot become one dataset, as both hold synced rows. "
            "Delete the dataset whose rows you do not need, or leave out the rename or symlink."
        )
    kept, gone = sorted((first, second), key=lambda each: (holdings[each.id], -each.id), reverse=True)
    if holdings[first.id] == holdings[second.id] and holdings[first.id].declared:
        kept, gone = first, second
    if not holdings[gone.id].used:
        await aliases.point(tx, kept.id, gone.id)
        return kept
    declaring = [each.id for each in (kept, gone) if holdings[each.id].declared or holdings[each.id].has_rows]
    declared = await columns.of_assets(tx, declaring[:1], PRESENT)

    own, others = await columns.of_assets(tx, [kept.id, gone.id], None)
    index, exact = ColumnIndex(own), {column.name for column in others}
    same: dict[int, int] = {}
    for column in others:
        if (twin := index.find(column.name)) and (twin.name == column.name or twin.name not in exact):
            same.setdefault(twin.id, column.id)
    await aliases.move(tx, kept.id, gone.id, list(same.items()))

    if declared and declared[0]:
        fields = index.respell([SchemaField(each.name, each.data_type) for each in declared[0]])
        await column_writes.replace(tx, {kept.id: fields}, at)
    await column_writes.follow_drops(tx, [kept.id], at)
    stale = ReplayScope()
    await stale.joined(tx, [kept.id])
    await replay_graph(tx, stale, at)
    await replay_versions(tx, stale)
    standing = await derivations.standing(tx, (), [kept.id])
    newest = {each.key: each.id for each in standing}
    await derivations.close(tx, [each.id for each in standing if newest[each.key] != each.id], at)
    # Its readers may gain markings although it gains none that it lacked under one of its names.
    await refresh_markings(tx, await markings.downstream(tx, [kept.id]))
    return kept
