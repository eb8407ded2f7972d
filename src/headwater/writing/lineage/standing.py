"""Which parts of a script's new analysis may be stored.

Analysing a script again does not run it again, so it must undo nothing that has happened since its import.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace

from headwater.model.catalog.names import AssetName
from headwater.model.lineage.net_effect import net_effect
from headwater.model.lineage.reports import AssetFacts, Capture, Derivation, Report
from headwater.model.records import PRESENT
from headwater.store.catalog import asset_writes, columns
from headwater.store.db.database import Transaction
from headwater.store.lineage import derivations, references, scripts
from headwater.writing.lineage.binding import ColumnIndex, written_names


async def still_standing(
    tx: Transaction,
    reports: Sequence[Report],
    new_rules: bool,
    call_targets: Collection[tuple[str, str]] = (),
) -> tuple[list[Report], set[str]]:
    """Return the reports without what has been dropped, retracted or altered since their import.

    Also returns the origins of which some stored lineage stays as it was. With `new_rules`, the reports are of all
    the scripts that were imported together, and may define assets that the old rules passed over. `call_targets`
    are the (origin, dataset) pairs that are written through calls, and so come and go with what those routines do.
    """
    origins = [report.origin for report in reports]
    found = await asset_writes.find(tx, {name for report in reports for name in written_names(report)})
    ids = {name: asset.id for name, asset in found.items() if not asset.dropped_at}
    standing = {derivation.key for derivation in await derivations.standing(tx, origins)}
    ended = await derivations.ended_keys(tx, origins)
    definers = await derivations.definers(tx, ids.values())
    ended_labels = await references.ended_labels(tx, origins)
    overruled = await scripts.overruled(tx, origins)
    changed = [dataset_id for _, dataset_id in overruled]
    present = dict(zip(changed, map(ColumnIndex, await columns.of_assets(tx, changed, PRESENT)), strict=True))

    def exists(name: AssetName) -> bool:
        return name in ids or (new_rules and name not in found)

    def key_of(derivation: Derivation) -> tuple[Capture, str, int, int | None]:
        pipeline = ids.get(derivation.pipeline, 0) if derivation.pipeline else None
        return derivation.capture, derivation.origin, ids.get(derivation.target, 0), pipeline

    def redefined(name: AssetName, origin: str) -> bool:
        return origin not in definers.get(ids.get(name, 0), {origin})

    def is_new(derivation: Derivation, lasting: Collection[tuple[AssetName, AssetName | None]]) -> bool:
        """Whether a derivation that is not stored was missed before, rather than ended or replaced."""
        defined = derivation.pipeline or (derivation.target if derivation.capture is Capture.VIEW else None)
        return (
            (key_of(derivation) not in ended or (derivation.origin, derivation.target.name) in call_targets)
            and (derivation.target, derivation.pipeline) in lasting
            and exists(derivation.target)
            and not (defined and (not exists(defined) or redefined(defined, derivation.origin)))
        )

    def fits(derivation: Derivation) -> bool:
        target = ids.get(derivation.target, 0)
        written = (flow.target_column for flow in derivation.columns if flow.target_column)
        return (derivation.origin, target) not in overruled or all(map(present[target].find, written))

    kept, in_part = [], set()
    for report, net in zip(reports, net_effect(reports), strict=True):
        lasting = {(derivation.target, derivation.pipeline) for derivation in net.derivations}
        current = [d for d in report.derivations if key_of(d) in standing or is_new(d, lasting)]
        remaining = tuple(filter(fits, current))
        if len(remaining) < len(current):
            in_part.add(report.origin)
        targets = {derivation.target for derivation in remaining}
        lost = {derivation.target for derivation in report.derivations} - targets
        facts = tuple(
            AssetFacts(asset.name, columns=asset.columns) if asset.name in ids else asset
            for asset in report.assets
            if asset.name in ids or asset.name in targets
            if asset.name not in lost and (report.origin, ids.get(asset.name, 0)) not in overruled
        )
        held = tuple(
            reference
            for reference in net.references
            if (reference.holder in ids or reference.holder in targets)
            and (report.origin, ids.get(reference.holder), reference.label) not in ended_labels
        )
        kept.append(
            replace(
                Report(report.origin, facts, remaining),
                references=held,
                blind_spots=net.blind_spots,
                summaries=report.summaries,
            )
        )
    return kept, in_part
