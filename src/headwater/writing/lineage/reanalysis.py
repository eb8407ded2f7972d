"""Analysing stored scripts again when the columns that they depend on change.

A script is analysed and stored with the present rights of whoever imported it, never with those of the writer
who changed the columns.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial

from headwater.analysis.scripts.isolated import FOR_WRITES, analyze_isolated
from headwater.model.access.viewers import Requester, Right, Viewer
from headwater.model.errors import ForbiddenError, LimitError
from headwater.model.lineage.reports import AssetFacts, Derivation, Problem, Report
from headwater.model.lineage.sql import Catalog, Script, SqlAnalysis
from headwater.model.records import PRESENT
from headwater.settings import Settings
from headwater.store.access import tokens
from headwater.store.catalog import asset_writes, assets, columns
from headwater.store.db.attempts import outside_transaction
from headwater.store.db.database import Transaction
from headwater.store.lineage import derivations, scripts
from headwater.writing.access.markings import refresh_markings
from headwater.writing.lineage.binding import ColumnIndex, read_names, written_names
from headwater.writing.lineage.recording import authorize, record
from headwater.writing.lineage.stored_scripts import save_scripts

# Views that select `*` from each other could otherwise grow for ever.
_MAX_ROUNDS = 25

_OUTDATED = (
    "Columns that this SQL depends on have changed, and it could not be analysed again: {}. Import it again."
)
_NO_RIGHTS = Problem(_OUTDATED.format("whoever imported it lacks the grants for that"))
_NO_MEMORY = Problem(_OUTDATED.format("that takes more memory than HEADWATER_SQL_MEMORY_BYTES allows"))


@dataclass(frozen=True, slots=True)
class _Group:
    """The outdated scripts that one principal imported into one namespace."""

    author: Requester | None
    viewer: Viewer
    scripts: tuple[Script, ...]
    catalog: Catalog


async def analyze_again(
    tx: Transaction, at: datetime, settings: Settings, reshaped: Collection[int], done: Collection[str] = ()
) -> None:
    """Bring up to date the scripts that depend on these datasets' columns, except those just `done`."""
    for _ in range(_MAX_ROUNDS):
        groups = await _outdated(tx, reshaped, done) if reshaped else []
        if not groups:
            return
        inputs = tuple((group.scripts, group.catalog.key, group.viewer.admin) for group in groups)
        results = await outside_transaction(inputs, partial(_analyze_all, groups, settings))
        changed, reshaped, done = reshaped, set(), ()
        for group, analyses in zip(groups, results, strict=True):
            if analyses is None:
                await _leave_gap(tx, [script.origin for script in group.scripts], changed, _NO_MEMORY)
            else:
                reshaped |= await _store(tx, at, group, analyses, changed)


async def _outdated(tx: Transaction, reshaped: Collection[int], done: Collection[str]) -> list[_Group]:
    outdated = [
        (namespace, script)
        for namespace, script in await scripts.depending_on(tx, reshaped)
        if script.origin not in done
    ]
    authors = await scripts.authors(tx, [script.origin for _, script in outdated]) if outdated else {}
    grouped: dict[tuple[str, Requester | None], list[Script]] = defaultdict(list)
    for namespace, script in outdated:
        grouped[namespace, authors.get(script.origin)].append(script)
    groups = []
    for (namespace, author), own in grouped.items():
        # Without a principal, since nobody made this change by hand.
        viewer = replace(await tokens.present_rights(tx, author), principal=None) if author else Viewer(None)
        catalog = await columns.catalog(tx, namespace, [script.sql for script in own], viewer.like_patterns)
        groups.append(_Group(author, viewer, tuple(own), catalog))
    return groups


async def _analyze_all(groups: Sequence[_Group], settings: Settings) -> list[list[SqlAnalysis] | None]:
    """Return the analyses of each group's scripts.

    A group that takes too much memory gets None rather than an error, which would fail somebody else's write.
    """
    results: list[list[SqlAnalysis] | None] = []
    for group in groups:
        # An administrator's scripts may come from a command, which has no limit.
        memory = None if group.viewer.admin else settings.sql_memory_bytes
        try:
            results.append(
                await analyze_isolated(
                    FOR_WRITES,
                    group.scripts,
                    group.catalog,
                    settings.sql_seconds,
                    memory,
                    workers=settings.sql_workers,
                )
            )
        except LimitError:
            results.append(None)
    return results


async def _store(
    tx: Transaction, at: datetime, group: _Group, analyses: Sequence[SqlAnalysis], changed: Collection[int]
) -> set[int]:
    """Store one group's new analyses, and return the datasets whose columns this changed in turn."""
    reports = await _still_standing(tx, [analysis.report for analysis in analyses])
    refused = await _refused(tx, group.viewer, reports)
    if refused:
        await _leave_gap(tx, refused, changed, _NO_RIGHTS)
    recorded = await record(
        tx, [report for report in reports if report.origin not in refused], at, group.viewer
    )
    await save_scripts(
        tx,
        group.catalog.namespace,
        [script for script in group.scripts if script.origin not in refused],
        [analysis for analysis in analyses if analysis.report.origin not in refused],
        group.viewer,
        group.author,
    )
    return recorded.reshaped


async def _refused(tx: Transaction, viewer: Viewer, reports: Sequence[Report]) -> set[str]:
    """Return the origins of the reports that the viewer may not store."""
    if viewer.admin:
        return set()
    named = {report.origin: (set(written_names(report)), set(read_names(report))) for report in reports}
    stored = await asset_writes.find(
        tx, {name for pair in named.values() for names in pair for name in names}
    )
    # A target that its author has lost may bind to another name now, and then it is in no report.
    standing = await derivations.standing(tx, named)
    targets = await assets.by_ids(tx, [derivation.target_id for derivation in standing])
    refused = {
        derivation.origin
        for derivation, target in zip(standing, targets, strict=True)
        if target and not viewer.may(Right.WRITE, target)
    }
    for origin, (written, read) in named.items():
        try:
            authorize(viewer, Right.WRITE, written, read, stored)
        except ForbiddenError:
            refused.add(origin)
    return refused


async def _leave_gap(
    tx: Transaction, origins: Collection[str], changed: Collection[int], problem: Problem
) -> None:
    """Mark lineage that could not be brought up to date, so that it does not pass for complete."""
    await refresh_markings(tx, await derivations.mark_outdated(tx, origins, changed, problem))


async def _still_standing(tx: Transaction, reports: Sequence[Report]) -> list[Report]:
    """Return the reports without what has been dropped, retracted or altered since their import.

    Analysing a script again does not run it again, so it must undo nothing that has happened since.
    """
    origins = [report.origin for report in reports]
    found = await asset_writes.find(tx, {name for report in reports for name in written_names(report)})
    ids = {name: asset.id for name, asset in found.items() if not asset.dropped_at}
    standing = {derivation.key for derivation in await derivations.standing(tx, origins)}
    overruled = await scripts.overruled(tx, origins)
    changed = [dataset_id for _, dataset_id in overruled]
    present = dict(zip(changed, map(ColumnIndex, await columns.of_assets(tx, changed, PRESENT)), strict=True))

    def stands(derivation: Derivation) -> bool:
        target = ids.get(derivation.target, 0)
        if (
            derivation.capture,
            derivation.origin,
            target,
            ids.get(derivation.pipeline) if derivation.pipeline else None,
        ) not in standing:
            return False
        written = (flow.target_column for flow in derivation.columns if flow.target_column)
        return (derivation.origin, target) not in overruled or all(map(present[target].find, written))

    kept = []
    for report in reports:
        remaining = tuple(filter(stands, report.derivations))
        lost = {derivation.target for derivation in report.derivations} - {
            derivation.target for derivation in remaining
        }
        facts = tuple(
            AssetFacts(asset.name, columns=asset.columns)
            for asset in report.assets
            if asset.name in ids
            and asset.name not in lost
            and (report.origin, ids[asset.name]) not in overruled
        )
        kept.append(Report(report.origin, facts, remaining))
    return kept
