"""Storing the owners and the column labels that reports and definitions give. The caller holds the graph lock."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime

from headwater.model.access.viewers import Viewer
from headwater.model.catalog.labels import ColumnFacts, LabelSource, Owner, check_column_facts, check_owner
from headwater.model.catalog.names import AssetKind, AssetName
from headwater.model.lineage.reports import Report
from headwater.model.records import Asset
from headwater.store.access import tag_markings
from headwater.store.catalog import column_labels, column_writes, owners
from headwater.store.catalog.column_labels import ColumnLabel
from headwater.store.catalog.owners import Ownership
from headwater.store.db.database import Transaction
from headwater.writing.access.writable import writable


def ownerships(asset_id: int, source: LabelSource, origin: str, given: Iterable[Owner]) -> set[Ownership]:
    return {Ownership(asset_id, source, origin, owner.name, owner.email) for owner in map(check_owner, given)}


def labels(
    asset_id: int, source: LabelSource, origin: str, given: Iterable[ColumnFacts]
) -> list[ColumnLabel]:
    return [
        ColumnLabel(asset_id, source, origin, facts.name, facts.description or None, facts.tags, facts.meta)
        for facts in map(check_column_facts, given)
        if facts.description or facts.tags or facts.meta
    ]


async def replace_owners(
    tx: Transaction, reports: Sequence[Report], stored: Mapping[AssetName, Asset], viewer: Viewer
) -> None:
    """Make the owners that the reports' origins give those that the reports name.

    An owner stays if the viewer may not write the asset.
    """
    wanted = {
        ownership
        for report in reports
        for facts in report.assets
        for ownership in ownerships(stored[facts.name].id, LabelSource.REPORT, report.origin, facts.owners)
    }
    before = await owners.reported(tx, {report.origin for report in reports})
    allowed = await writable(tx, viewer, (old.asset_id for old in before - wanted))
    await owners.change(tx, [old for old in before - wanted if old.asset_id in allowed], wanted - before)


async def replace_column_labels(
    tx: Transaction,
    reports: Sequence[Report],
    stored: Mapping[AssetName, Asset],
    at: datetime,
    viewer: Viewer,
) -> set[int]:
    """Do the same for columns' descriptions and tags. Return the datasets whose markings the caller must refresh."""
    wanted = dict.fromkeys(
        label
        for report in reports
        for facts in report.assets
        if facts.name.kind is AssetKind.DATASET
        for label in labels(stored[facts.name].id, LabelSource.REPORT, report.origin, facts.column_facts)
    )
    before = await column_labels.reported(tx, {report.origin for report in reports})
    gone = {row_id: label.asset_id for row_id, label in before.items() if label not in wanted}
    allowed = await writable(tx, viewer, gone.values())
    kept = set(before.values())
    new = [label for label in wanted if label not in kept]
    await column_labels.change(tx, [row_id for row_id in gone if gone[row_id] in allowed], new)
    if new and (unknown := await column_labels.unknown_columns(tx, new)):
        # A marking can only spread from a column that is stored.
        await column_writes.add_mentioned(tx, [(*column, False) for column in unknown], at)
    await release_markings(
        tx, viewer, {gone[row_id] for row_id in gone if before[row_id].tags or before[row_id].meta}
    )
    return allowed | {label.asset_id for label in new}


async def release_markings(tx: Transaction, viewer: Viewer, dataset_ids: Collection[int]) -> None:
    """Drop the markings of tags that are gone. Only an administrator's write does, as only they may declassify."""
    if viewer.admin and dataset_ids:
        await tag_markings.release(tx, dataset_ids)
