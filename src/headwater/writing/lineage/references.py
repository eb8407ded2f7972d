"""Storing the references of reports, apart from those that their derivations hold."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from headwater.model.access.viewers import Viewer
from headwater.model.catalog.names import AssetName
from headwater.model.lineage.reports import Report
from headwater.model.records import Asset
from headwater.store.catalog import asset_writes
from headwater.store.db.database import Transaction
from headwater.store.lineage import references
from headwater.store.lineage.references import StoredReference
from headwater.writing.access.writable import writable
from headwater.writing.lineage.binding import column_ids


async def replace_references(
    tx: Transaction,
    reports: Sequence[Report],
    stored: Mapping[AssetName, Asset],
    at: datetime,
    viewer: Viewer,
) -> None:
    """Make the references of the reports' origins those that the reports give, and end the ones that they drop.

    A reference stays if the viewer may not write its holder.
    """
    given = [(report.origin, reference) for report in reports for reference in report.references]
    named = [(stored[reference.named.dataset].id, reference.named.column) for _, reference in given]
    ids = await column_ids(tx, {(source, column): False for source, column in named if column}, at)
    wanted = {
        StoredReference(
            origin,
            stored[reference.holder].id,
            reference.label,
            source,
            ids[source, column] if column else None,
            reference.direct,
        )
        for (origin, reference), (source, column) in zip(given, named, strict=True)
    }
    labels = [pair for report in reports for pair in report.dropped_references]
    holders = await asset_writes.find(tx, {name for name, _ in labels}) if labels else {}
    dropped = {(holders[name].id, label) for name, label in labels if name in holders}
    origins = {report.origin for report in reports}
    standing = await references.standing(tx, origins, {holder_id for holder_id, _ in dropped})
    ended = [
        old for old in standing - wanted if old.origin in origins or (old.holder_id, old.label) in dropped
    ]
    allowed = await writable(tx, viewer, (old.holder_id for old in ended))
    await references.close(tx, [old for old in ended if old.holder_id in allowed], at)
    await references.add(tx, wanted - standing, at)
