"""Storing what routines do with values, and keeping up the lineage of their callers."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime

from headwater.model.catalog.names import AssetKind, AssetName, dataset_name
from headwater.model.lineage.reports import BlindSpot, Mention, Report
from headwater.model.lineage.routine_grants import asset_of
from headwater.model.lineage.routines import UNTRACED, RoutineSummary
from headwater.model.lineage.sql import SqlAnalysis
from headwater.model.records import Asset
from headwater.store.catalog import asset_writes
from headwater.store.db.database import Transaction
from headwater.store.lineage import blind_spots, derivations, routines
from headwater.store.lineage.blind_spots import NewSpot
from headwater.writing.access.markings import refresh_markings

_CHANGED = (
    "A function that this model calls has been imported or changed since it was. Import the project again."
)


async def replace_summaries(
    tx: Transaction, reports: Sequence[Report], found: Mapping[AssetName, Asset], at: datetime, whole: bool
) -> set[int]:
    """Store the summaries of reports, and return the routines that now do something else.

    If the reports are `whole`, what else their origins gave before is removed.
    """
    # Only for the routines that a report defines, since those are the ones that its author may write.
    named = [
        (found[name], replace(summary, origin=report.origin))
        for report in reports
        for defined in [{facts.name for facts in report.assets}]
        for name, summary in report.summaries
        if name in defined and name in found
    ]
    new = {(routine.id, summary.signature.overload): summary for routine, summary in named}
    origins = {report.origin for report in reports} if whole else set()
    old = await routines.stored(tx, {key[0] for key in new}, origins) if new or origins else {}
    changes: dict[routines.Key, RoutineSummary | None] = {
        key: None for key, summary in old.items() if key not in new and summary.origin in origins
    }
    changes |= {key: summary for key, summary in new.items() if old.get(key) != summary}
    if changes:
        await routines.save(tx, changes)
        namespaces = {routine.id: routine.namespace for routine, _ in named}
        spots = {
            key[0]: spot
            for key, summary in changes.items()
            if summary
            and ((spot := _spot(summary, namespaces[key[0]])).mentions or spot.writes or key in old)
        }
        await _doubt_models(tx, spots, {report.origin for report in reports}, at)
    return {routine_id for routine_id, _ in changes}


def _spot(summary: RoutineSummary, namespace: str) -> BlindSpot:
    """Return a blind spot on all that a routine may bring into a caller's result, or write from its arguments."""
    mentions = []
    for read in (read for output in summary.outputs() for read in output.reads()):
        asset = asset_of(read.holder, namespace)
        if read.holder.kind == UNTRACED and read.column:
            mentions.append(Mention(dataset_name(read.column, namespace)))
        elif asset and asset.kind is AssetKind.DATASET and read.column:
            mentions.append(Mention(asset, read.column if read.column.isprintable() else None))
    targets = (asset_of(holder, namespace) for holder, _ in summary.writes)
    return BlindSpot(_CHANGED, tuple(dict.fromkeys(mentions)), writes=tuple(filter(None, targets)))


async def _doubt_models(
    tx: Transaction, spots: Mapping[int, BlindSpot], spared: Collection[str], at: datetime
) -> None:
    """Give the blind spot of a changed routine to the dbt models that call it, which cannot be analysed again."""
    calling = await routines.take_calling_models(tx, spots, spared) if spots else []
    new = [NewSpot(spots[routine], origin, False, derivation) for routine, derivation, origin, _ in calling]
    await blind_spots.add(tx, new, at, None)
    if calling:
        await refresh_markings(tx, {target_id for *_, target_id in calling})


async def save_calls(tx: Transaction, namespace: str, analyses: Iterable[SqlAnalysis]) -> None:
    """Note what stored scripts call, so that they are analysed again when such a routine changes."""
    targets = {
        a.report.origin: (a.calls, [dataset_name(name, namespace) for name in a.call_targets])
        for a in analyses
    }
    names = {name for _, written in targets.values() for name in written}
    found = await asset_writes.find(tx, names) if names else {}
    await routines.save_calls(
        tx,
        {
            origin: (calls, {found[name].id for name in written if name in found})
            for origin, (calls, written) in targets.items()
        },
    )


async def end_former_writes(tx: Transaction, reports: Sequence[Report], at: datetime) -> None:
    """End the derivations that scripts had through a routine which no longer writes their target.

    `reports` are all that their new analyses found.
    """
    former = await routines.call_targets(tx, [report.origin for report in reports])
    if not former:
        return
    made = [derivation for report in reports for derivation in report.derivations]
    found = await asset_writes.find(tx, {name for d in made for name in (d.target, d.pipeline) if name})
    ids = {name: asset.id for name, asset in found.items()}
    keys = {
        (d.capture, d.origin, ids.get(d.target), ids.get(d.pipeline) if d.pipeline else None) for d in made
    }
    standing = await derivations.standing(tx, {origin for origin, _ in former})
    stale = [d for d in standing if (d.origin, d.target_id) in former and d.key not in keys]
    await derivations.close(tx, [derivation.id for derivation in stale], at)
    await refresh_markings(tx, {derivation.target_id for derivation in stale})
