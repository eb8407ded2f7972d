"""Storing the blind spots of reports, within the grants of whoever reports them."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime

from headwater.model.access.viewers import Right, Viewer
from headwater.model.catalog.names import AssetName
from headwater.model.lineage.reports import BlindSpot, Mention, Report
from headwater.store.catalog import assets
from headwater.store.db.database import Transaction
from headwater.store.lineage import blind_spots
from headwater.store.lineage.blind_spots import NewSpot, OpenSpot
from headwater.writing.lineage.binding import digest


async def within_grants(tx: Transaction, reports: Sequence[Report], viewer: Viewer) -> Sequence[Report]:
    """Return the reports with blind spots that name, in full, only what the viewer may see or write.

    Markings pass through a blind spot. So one on a hidden dataset would show that it exists, and one that writes
    another's dataset would mark it.
    """
    spots = [spot for report in reports for spot in report.blind_spots]
    spots += (spot for report in reports for found in report.derivations for spot in found.blind_spots)
    if viewer.admin or not spots:
        return reports
    names = {
        name for spot in spots for name in (*spot.writes, *(mention.dataset for mention in spot.mentions))
    }
    meanings = await blind_spots.names_like(tx, names)

    def allowed(name: AssetName, *rights: Right) -> list[AssetName]:
        return [full for full in meanings[name] or [name] if any(viewer.may(right, full) for right in rights)]

    def narrowed(given: Sequence[BlindSpot]) -> tuple[BlindSpot, ...]:
        return tuple(
            replace(
                spot,
                mentions=tuple(
                    Mention(full, mention.column)
                    for mention in spot.mentions
                    for full in allowed(mention.dataset, Right.VIEW, Right.WRITE)
                ),
                writes=tuple(full for name in spot.writes for full in allowed(name, Right.WRITE)),
            )
            for spot in given
        )

    return [
        replace(
            report,
            blind_spots=narrowed(report.blind_spots),
            derivations=tuple(
                replace(derivation, blind_spots=narrowed(derivation.blind_spots))
                for derivation in report.derivations
            ),
        )
        for report in reports
    ]


async def replace_blind_spots(
    tx: Transaction, reports: Sequence[Report], at: datetime, viewer: Viewer, in_part: Collection[str] = ()
) -> set[int]:
    """Make the blind spots of the reports' origins those that the reports give.

    Returns the assets that the added and the ended ones may write, whose markings have to be worked out again.
    The origins `in_part` still have lineage that an earlier release analysed, and keep the blind spot that says so.
    """
    wanted = {(report.origin, digest(spot)): spot for report in reports for spot in report.blind_spots}
    standing = await blind_spots.standing(tx, {report.origin for report in reports})
    standing = [spot for spot in standing if spot.digest or spot.origin not in in_part]
    kept = {(spot.origin, spot.digest) for spot in standing}
    ended = await _endable(
        tx, [spot for spot in standing if (spot.origin, spot.digest) not in wanted], viewer
    )
    await blind_spots.close(tx, ended, at)
    new = [
        NewSpot(spot, key[0], viewer.admin, digest=key[1]) for key, spot in wanted.items() if key not in kept
    ]
    added = await blind_spots.add(tx, new, at, viewer.name)
    return {asset_id for _, asset_id, written in await blind_spots.assets_of(tx, [*ended, *added]) if written}


async def _endable(tx: Transaction, spots: Sequence[OpenSpot], viewer: Viewer) -> list[int]:
    """Return the ids of the spots that the viewer reported, or all of whose assets the viewer may write."""
    others = (
        []
        if viewer.admin
        else [spot.id for spot in spots if not viewer.name or spot.created_by != viewer.name]
    )
    named = await blind_spots.assets_of(tx, others)
    found = await assets.by_ids(tx, [asset_id for _, asset_id, _ in named]) if named else []
    barred = {
        spot_id
        for (spot_id, _, _), asset in zip(named, found, strict=True)
        if asset and not viewer.may(Right.WRITE, asset)
    }
    return [spot.id for spot in spots if spot.id not in barred]
