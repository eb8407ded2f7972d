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
    """A request that two names lead to one dataset, from a symlink or a rename."""

    name: AssetName
    other: AssetName
    rank: str
    """A dataset goes by the `name` of the highest rank, whatever the order in which its aliases arrive."""
    renames: bool = False


def symlink(name: AssetName, other: AssetName) -> Alias:
    """Return the alias for a dataset `name` that reports `other` as a symlink."""
    return Alias(name, other, f"1 {name.namespace} {name.name}")


def renaming(old: AssetName, new: AssetName, ticks: int) -> Alias:
    """Return the alias for a rename at the time `ticks`. It outranks any symlink, and any earlier rename."""
    return Alias(new, old, f"2 {ticks - to_ticks(BEGINNING):020} {new.namespace} {new.name}", True)


async def record_renames(
    tx: Transaction, reports: Iterable[Report], at: datetime, viewer: Viewer, right: Right
) -> set[int]:
    """Carry out the reports' renames, and return the ids of the datasets that were joined.

    An origin's rename happens once, however often the origin is imported.
    """
    joined: set[int] = set()
    renames = [(report.origin, *pair) for report in reports for pair in report.renames]
    for place, (origin, old, new) in enumerate(renames):
        is_dataset = old.kind is AssetKind.DATASET and new.kind is AssetKind.DATASET
        if is_dataset and await aliases.first_rename(tx, digest([origin, old, new])):
            joined |= await join(tx, renaming(old, new, to_ticks(at) + place), at, viewer, right)
    return joined


async def join(tx: Transaction, alias: Alias, at: datetime, viewer: Viewer, right: Right) -> set[int]:
    """Make both names of an alias lead to one dataset, under the graph lock that gave `at`.

    Returns that dataset's id in a set, which is empty if both names led to it already.
    """
    found = await asset_writes.ensure(tx, [check_asset_name(alias.name), check_asset_name(alias.other)])
    named, other = found[alias.name], found[alias.other]
    for required in (alias.name, alias.other, named.identity, other.identity):
        viewer.require(right, required)
    ranks = await aliases.name_ranks(tx, [named.id, other.id])
    rank, name = max(
        (alias.rank, alias.name), *((ranks[asset.id], asset.identity) for asset in (named, other))
    )
    unseen = [asset.id for asset in (named, other) if viewer.sees(name) and not viewer.sees(asset)]
    if unseen and await _hold_or_fetch_rows(tx, unseen):
        raise ForbiddenError(
            "The new name would show you rows that you may not view. Ask an administrator to rename the dataset."
        )
    kept = named if named.id == other.id else await _merge(tx, other, named, alias, at)
    if rank != ranks[kept.id] or name != kept.identity:
        await aliases.go_by(tx, kept.id, kept.identity, name, rank)
    return set() if named.id == other.id else {kept.id}


async def _hold_or_fetch_rows(tx: Transaction, dataset_ids: Sequence[int]) -> bool:
    """Return whether any of the datasets holds rows or has a source.

    A source counts because a schedule would fetch its rows later, with an administrator's rights.
    """
    if any(contents.has_rows for contents in (await aliases.contents_of(tx, dataset_ids)).values()):
        return True
    return any(spec.has_source for specs in await definitions.of_datasets(tx, dataset_ids) for spec in specs)


async def _merge(tx: Transaction, first: Asset, second: Asset, alias: Alias, at: datetime) -> Asset:
    """Merge two datasets into one, and return the one that is kept.

    Rows never move, so a dataset that holds some is kept. Otherwise a renamed one keeps its id and columns.
    """
    contents = await aliases.contents_of(tx, [first.id, second.id])
    if contents[first.id].has_rows and contents[second.id].has_rows:
        raise HeadwaterError(
            f"{alias.other.name!r} and {alias.name.name!r} cannot become one dataset, as both hold synced rows. "
            "Delete the dataset whose rows you do not need, or leave out the rename or symlink."
        )
    kept, gone = sorted((first, second), key=lambda asset: (contents[asset.id], -asset.id), reverse=True)
    if contents[first.id] == contents[second.id] and contents[first.id].declared:
        kept, gone = first, second
    if not contents[gone.id].used:
        await aliases.point(tx, kept.id, gone.id)
        return kept
    declaring = [
        asset.id for asset in (kept, gone) if contents[asset.id].declared or contents[asset.id].has_rows
    ]
    declared = await columns.of_assets(tx, declaring[:1], PRESENT)

    own, others = await columns.of_assets(tx, [kept.id, gone.id], None)
    index, exact = ColumnIndex(own), {column.name for column in others}
    same: dict[int, int] = {}
    for column in others:
        if (twin := index.find(column.name)) and (twin.name == column.name or twin.name not in exact):
            same.setdefault(twin.id, column.id)
    await aliases.move(tx, kept.id, gone.id, list(same.items()))

    if declared and declared[0]:
        fields = index.respell([SchemaField(column.name, column.data_type) for column in declared[0]])
        await column_writes.replace(tx, {kept.id: fields}, at)
    await column_writes.follow_drops(tx, [kept.id], at)
    scope = ReplayScope()
    await scope.joined(tx, [kept.id])
    await replay_graph(tx, scope, at)
    await replay_versions(tx, scope)
    standing = await derivations.standing(tx, (), [kept.id])
    newest = {derivation.key: derivation.id for derivation in standing}
    await derivations.close(
        tx, [derivation.id for derivation in standing if newest[derivation.key] != derivation.id], at
    )
    # Its readers may gain markings although it gains none that it lacked under one of its names.
    await refresh_markings(tx, await markings.downstream(tx, [kept.id]))
    return kept
