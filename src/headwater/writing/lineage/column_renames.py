"""Storing reports that may rename columns, so that the columns keep their edges and their values their markings."""

from collections.abc import Collection, Sequence
from datetime import datetime

from headwater.model.access.viewers import Right, Viewer
from headwater.model.catalog.names import check_name
from headwater.model.lineage.reports import Capture, Report
from headwater.store.access import markings
from headwater.store.catalog import aliases, asset_writes, column_writes, former_names
from headwater.store.db.database import Transaction
from headwater.writing.access.markings import refresh_markings
from headwater.writing.lineage.binding import digest
from headwater.writing.lineage.recording import Recorded, record


async def record_with_renames(
    tx: Transaction, reports: Sequence[Report], at: datetime, viewer: Viewer, retract: Collection[Capture]
) -> Recorded:
    """Carry out the reports' column renames, then store them as `record` does."""
    renamed = await _rename_columns(tx, at, viewer, reports)
    recorded = await record(tx, reports, at, viewer, retract=retract)
    await refresh_markings(tx, renamed)
    recorded.reshaped |= renamed
    return recorded


async def _rename_columns(
    tx: Transaction, at: datetime, viewer: Viewer, reports: Sequence[Report]
) -> set[int]:
    """Carry out the reports' column renames, and return the datasets in which values have moved to another name."""
    renames = [(report.origin, *rename) for report in reports for rename in report.column_renames]
    if not renames:
        return set()
    # The same import may rename the table, which is then still stored under its earlier name.
    earlier = {new: old for report in reports for old, new in report.renames}
    found = await asset_writes.find(tx, {*(name for _, name, _, _ in renames), *earlier.values()})
    renamed = set()
    for origin, name, old, new in renames:
        viewer.require(Right.WRITE, name)
        first = await aliases.first_rename(tx, digest([origin, name, old, new]))
        if dataset := found.get(name) or found.get(earlier.get(name, name)):
            viewer.require(Right.WRITE, dataset)
            done = await column_writes.rename(tx, dataset.id, old, check_name(new, "column's name"))
            # Where the new name is taken, as in a swap, the columns stay and only the values change places.
            if (done or first) and await former_names.add(tx, dataset.id, old, new, at):
                await markings.resume_at_name(tx, dataset.id, new)
                renamed.add(dataset.id)
    return renamed
