"""Storing `Report`s: the step that importers, SQL scripts and manual edges share."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from headwater.model.access.viewers import Right, Viewer
from headwater.model.catalog.names import AssetName, check_asset_name
from headwater.model.errors import ForbiddenError
from headwater.model.lineage.reports import Capture, Report, SchemaField
from headwater.model.records import Asset
from headwater.model.wording import plural
from headwater.store.catalog import asset_writes, assets, column_writes
from headwater.store.db.database import Transaction
from headwater.store.lineage import derivations, routines
from headwater.store.lineage.derivations import OpenDerivation
from headwater.store.syncs import versions
from headwater.writing.access.markings import refresh_markings
from headwater.writing.catalog.aliases import record_renames
from headwater.writing.catalog.labels import replace_column_labels, replace_owners
from headwater.writing.lineage.binding import bind, digest, index_columns, read_names, written_names
from headwater.writing.lineage.blind_spots import replace_blind_spots, within_grants
from headwater.writing.lineage.references import replace_references
from headwater.writing.lineage.rewording import reword
from headwater.writing.lineage.summaries import replace_summaries
from headwater.writing.trust.checks import replace_checks


@dataclass(slots=True)
class Recorded:
    """What storing some reports changed. The numbers count derivations."""

    added: int = 0
    replaced: int = 0
    unchanged: int = 0
    retracted: int = 0
    assets: dict[AssetName, Asset] = field(default_factory=dict)
    reshaped: set[int] = field(default_factory=set)
    """The assets whose columns changed, and the routines whose summaries did."""
    warnings: list[str] = field(default_factory=list)
    """What the user must not miss, such as that most of an origin's lineage was retracted."""

    def counts(self) -> "Recorded":
        """A copy with only the numbers and the warnings. The assets may hold what a caller must not see."""
        return replace(self, assets={}, reshaped=set())

    def describe(self, what: str, problems: int) -> str:
        """Say what importing `what` changed, in words that follow "Imported"."""
        return (
            f"{what}: {plural(self.added, 'derivation')} added, {self.replaced:,} replaced, "
            f"{self.unchanged:,} unchanged, {self.retracted:,} retracted; {plural(problems, 'problem')}."
        )


async def record(
    tx: Transaction,
    reports: Sequence[Report],
    at: datetime,
    viewer: Viewer,
    *,
    retract: Collection[Capture] = (),
    right: Right = Right.WRITE,
) -> Recorded:
    """Store reports, under the graph lock that gave `at`.

    A derivation replaces the one with its key. Of the captures in `retract`, whatever else the reports'
    origins said before is closed. With any `retract`, so are their other references and blind spots, and
    their owners, column labels and checks are replaced.
    """
    reports = await within_grants(tx, reports, viewer)
    written = [check_asset_name(name) for report in reports for name in written_names(report)]
    read = [check_asset_name(name) for report in reports for name in read_names(report)]
    drops = {check_asset_name(name) for report in reports for name in report.drops}
    joined = await record_renames(tx, reports, at, viewer, right)
    result = Recorded(assets=await asset_writes.ensure(tx, [*written, *read]))
    dropped = await asset_writes.find(tx, drops) if drops else {}
    if not viewer.admin:
        authorize(viewer, right, [*written, *drops], read, result.assets | dropped)

    if returned := {result.assets[name].id for name in written if result.assets[name].dropped_at}:
        await asset_writes.revive(tx, returned)
    facts = [
        (result.assets[asset_facts.name].id, asset_facts)
        for report in reports
        for asset_facts in report.assets
    ]
    await asset_writes.describe(tx, facts)
    declared = {
        asset_id: asset_facts.columns for asset_id, asset_facts in facts if asset_facts.columns is not None
    }
    result.reshaped = joined | await _declare(tx, declared, at)

    reported = [derivation for report in reports for derivation in report.derivations]
    bound = {
        derivation.key: replace(derivation, partial_names=viewer.admin)
        for derivation in await bind(tx, reported, result.assets, at)
    }
    origins = {report.origin for report in reports}
    standing = {
        derivation.key: derivation
        for derivation in await derivations.standing(
            tx, origins if retract else (), {key[2] for key in bound}
        )
    }
    stale = [
        derivation
        for key, derivation in standing.items()
        if key not in bound and derivation.capture in retract and derivation.origin in origins
    ]
    await authorize_retraction(tx, viewer, right, stale)
    again = [(standing[key], derivation) for key, derivation in bound.items() if key in standing]
    reworded = await reword(tx, again)
    same = {old.key for old, new in again if old.digest == new.digest or old.id in reworded}
    fresh = [(derivation, standing.get(key)) for key, derivation in bound.items() if key not in same]
    replaced = [before for _, before in fresh if before]

    await derivations.see_again(tx, [standing[key].id for key in same], at)
    await derivations.close(tx, [derivation.id for derivation in (*stale, *replaced)], at)
    targets = {derivation.target_id for derivation, _ in fresh}
    if opened := await derivations.insert(tx, fresh, at, viewer.name):
        await column_writes.follow_drops(tx, targets, at)
        pairs = [(before.id, new_id) for (_, before), new_id in zip(fresh, opened, strict=True) if before]
        await versions.learn_lineage(tx, opened, pairs)
    if retract:
        await replace_references(tx, reports, result.assets, at, viewer)
        targets |= await replace_blind_spots(tx, reports, at, viewer)
        targets |= await replace_column_labels(tx, reports, result.assets, at, viewer)
        await replace_owners(tx, reports, result.assets, viewer)
        await replace_checks(tx, reports, result.assets, at, viewer)
    await refresh_markings(tx, targets | result.reshaped | {derivation.target_id for derivation in stale})
    result.reshaped |= await replace_summaries(tx, reports, result.assets, at, bool(retract))
    gone = _finally_dropped(reports, dropped)
    if gone and not viewer.admin:
        # Dropping a routine ends the lineage of all that it writes.
        await _authorize_targets(
            tx, viewer, right, [target for _, target in await derivations.made_by(tx, gone)]
        )
    result.reshaped |= await drop_assets(tx, gone, at)

    result.added, result.replaced = len(fresh) - len(replaced), len(replaced)
    result.unchanged, result.retracted = len(same), len(stale)
    return result


async def drop_assets(tx: Transaction, ids: Collection[int], at: datetime) -> set[int]:
    """Drop assets and their columns, close the derivations that write them or that they carry out, and return `ids`.

    The derivations that read them stay, and show as broken.
    """
    if ids:
        await derivations.close(
            tx, [derivation.id for derivation in await derivations.standing(tx, (), ids)], at
        )
        if made := await derivations.made_by(tx, ids):
            await derivations.close(tx, [derivation_id for derivation_id, _ in made], at)
            await refresh_markings(tx, {target_id for _, target_id in made})
        await column_writes.replace(tx, dict.fromkeys(ids, ()), at)
        await routines.forget(tx, ids)
        await asset_writes.mark_dropped(tx, ids, at)
    return set(ids)


def _finally_dropped(reports: Sequence[Report], dropped: Mapping[AssetName, Asset]) -> set[int]:
    """Return the ids of the assets that stay dropped, since a later report may make one again."""
    gone: set[AssetName] = set()
    for report in reports if dropped else ():
        gone = gone.difference(written_names(report)).union(report.drops)
    return {dropped[name].id for name in gone if name in dropped}


async def _declare(tx: Transaction, schemas: Mapping[int, Sequence[SchemaField]], at: datetime) -> set[int]:
    """Store the schemas that differ from those last declared, and return the assets whose columns changed."""
    if not schemas:
        return set()
    new = await column_writes.newly_declared(
        tx, {asset_id: digest(fields) for asset_id, fields in schemas.items()}
    )
    indexes = await index_columns(tx, new)
    respelled = {asset_id: indexes[asset_id].respell(schemas[asset_id]) for asset_id in sorted(new)}
    return await column_writes.replace(tx, respelled, at) if new else set()


def authorize(
    viewer: Viewer,
    right: Right,
    written: Collection[AssetName],
    read: Collection[AssetName],
    stored: Mapping[AssetName, Asset],
) -> None:
    """Raise an error unless the viewer has `right` on all that is written, and `right` or `view` on all that is read.

    Both the given name and the `stored` asset are checked. Grants are patterns, so the answer is the same whether
    or not a hidden asset exists.
    """
    for name in written:
        viewer.require(right, name)
        viewer.require(right, stored.get(name, name))
    for name in read:
        for asset in (name, stored.get(name, name)):
            if not viewer.may(right, asset):
                viewer.require(Right.VIEW, asset)


async def authorize_retraction(
    tx: Transaction, viewer: Viewer, right: Right, stale: Sequence[OpenDerivation]
) -> None:
    """Raise an error unless the viewer has `right` on the target of each of these derivations."""
    if stale and not viewer.admin:
        await _authorize_targets(tx, viewer, right, [derivation.target_id for derivation in stale])


async def _authorize_targets(
    tx: Transaction, viewer: Viewer, right: Right, target_ids: Sequence[int]
) -> None:
    if not all(target and viewer.may(right, target) for target in await assets.by_ids(tx, target_ids)):
        raise ForbiddenError(
            f"That would end the lineage of an asset on which you lack the `{right}` grant. "
            "Use another origin, or ask an administrator."
        )
