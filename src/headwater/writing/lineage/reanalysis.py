"""Analysing stored scripts again when the columns that they depend on change.

A script is analysed and stored with the present rights of whoever imported it, never with those of the writer
who changed the columns.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from itertools import count

from headwater.analysis.scripts.isolated import FOR_WRITES, analyze_isolated
from headwater.model.access.viewers import Requester, Right, Viewer
from headwater.model.errors import ForbiddenError, LimitError
from headwater.model.lineage.reports import Problem, Report
from headwater.model.lineage.sql import Catalog, Script, SqlAnalysis
from headwater.settings import Settings
from headwater.store.access import tokens
from headwater.store.catalog import asset_writes, assets
from headwater.store.db.attempts import outside_transaction
from headwater.store.db.database import Transaction
from headwater.store.lineage import derivations, routines, scripts
from headwater.writing.access.markings import refresh_markings
from headwater.writing.lineage.binding import read_names, written_names
from headwater.writing.lineage.blind_spots import replace_blind_spots, within_grants
from headwater.writing.lineage.recording import authorize, record
from headwater.writing.lineage.references import replace_references
from headwater.writing.lineage.standing import still_standing
from headwater.writing.lineage.stored_scripts import save_scripts
from headwater.writing.lineage.summaries import end_former_writes

# How often one script is analysed in one write. Views that select `*` from each other could grow for ever.
_MAX_ROUNDS = 25
_SINGLE_STEPS = 3

_OUTDATED = (
    "Columns that this SQL depends on have changed, and it could not be analysed again: {}. Import it again."
)
_NO_RIGHTS = Problem(_OUTDATED.format("whoever imported it lacks the grants for that"))
_ENDLESS = Problem(_OUTDATED.format("views that select * from each other keep changing"))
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
    times: Counter[str] = Counter()
    for rounds in count():
        # A long chain would take a round for each link, so past the first few the rest is analysed at once.
        found = await scripts.depending_on(tx, reshaped, onward=rounds >= _SINGLE_STEPS) if reshaped else []
        outdated = [(namespace, script) for namespace, script in found if script.origin not in done]
        times.update(script.origin for _, script in outdated)
        if endless := {script.origin for _, script in outdated if times[script.origin] > _MAX_ROUNDS}:
            await _leave_gap(tx, endless, reshaped, _ENDLESS)
        outdated = [pair for pair in outdated if pair[1].origin not in endless]
        if not outdated:
            return
        reshaped, done = await analyze_stored(tx, at, settings, outdated, reshaped), ()


async def analyze_stored(
    tx: Transaction,
    at: datetime,
    settings: Settings,
    outdated: Sequence[tuple[str, Script]],
    changed: Collection[int] = (),
) -> set[int]:
    """Analyse (namespace, script) pairs again, and return the datasets whose columns this changed.

    `changed` are the datasets that made it necessary. Without any, it is the rules of analysis that have changed.
    """
    groups = await _groups(tx, outdated)
    inputs = tuple((group.scripts, group.catalog.key, group.viewer.admin) for group in groups)
    results = await outside_transaction(inputs, partial(_analyze_all, groups, settings))
    reshaped: set[int] = set()
    for group, analyses in zip(groups, results, strict=True):
        if analyses is None:
            await _leave_gap(tx, [script.origin for script in group.scripts], changed, _NO_MEMORY)
        else:
            reshaped |= await _store(tx, at, group, analyses, changed)
    return reshaped


async def _groups(tx: Transaction, outdated: Sequence[tuple[str, Script]]) -> list[_Group]:
    authors = await scripts.authors(tx, [script.origin for _, script in outdated]) if outdated else {}
    grouped: dict[tuple[str, Requester | None], list[Script]] = defaultdict(list)
    for namespace, script in outdated:
        grouped[namespace, authors.get(script.origin)].append(script)
    groups = []
    for (namespace, author), own in grouped.items():
        # Without a principal, since nobody made this change by hand.
        viewer = replace(await tokens.present_rights(tx, author), principal=None) if author else Viewer(None)
        catalog = replace(
            await routines.catalog(tx, namespace, [script.sql for script in own], viewer), is_later=True
        )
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
    reports, in_part = await still_standing(
        tx,
        [analysis.report for analysis in analyses],
        new_rules=not changed,
        call_targets={(a.report.origin, name) for a in analyses for name in a.call_targets},
    )
    refused = await _refused(tx, group.viewer, reports)
    if refused:
        await _leave_gap(tx, refused, changed, _NO_RIGHTS)
    reports = [report for report in reports if report.origin not in refused]
    await end_former_writes(tx, [a.report for a in analyses if a.report.origin not in refused], at)
    recorded = await record(tx, reports, at, group.viewer)
    await replace_references(tx, reports, recorded.assets, at, group.viewer)
    narrowed = await within_grants(tx, reports, group.viewer)
    await refresh_markings(tx, await replace_blind_spots(tx, narrowed, at, group.viewer, in_part))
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
