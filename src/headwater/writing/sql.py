"""Importing SQL, and analysing it again when the columns that it depends on change."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from datetime import datetime

from headwater.analysis.threads import analyze_in_thread
from headwater.model.access import OWNER, Right, Viewer
from headwater.model.lineage import AssetFacts, Capture, Derivation, Report
from headwater.model.names import MAX_NAMESPACE_BYTES, check_name, dataset_name
from headwater.model.records import PRESENT
from headwater.model.sql import Script, SqlAnalysis
from headwater.model.successions import net_effect
from headwater.settings import Settings
from headwater.store import asset_writes, column_writes, columns, derivations, locks, scripts
from headwater.store.database import Sql, Transaction
from headwater.writing.binding import ColumnIndex, digest, written_names
from headwater.writing.lineage import Recorded, record
from headwater.writing.writer import Writer

SQL_CAPTURES = (Capture.VIEW, Capture.QUERY, Capture.PIPELINE, Capture.EXTERNAL_TABLE, Capture.CROSS_DATABASE)

# Views over each other's stars could otherwise grow for ever.
_MAX_ROUNDS = 25

OnProgress = Callable[[int, int], None]


@dataclass(frozen=True, slots=True)
class Imported:
    analyses: Sequence[SqlAnalysis]
    recorded: Recorded


async def import_sql(
    writer: Writer,
    new: Sequence[Script],
    namespace: str,
    *,
    folders: Collection[str] = (),
    on_progress: OnProgress | None = None,
) -> Imported:
    """`folders` are the origins of folders that were read whole: scripts no longer in them are retracted."""
    writer.viewer.require_some(Right.WRITE)
    check_name(namespace, "namespace", MAX_NAMESPACE_BYTES)
    for script in new:
        check_name(script.origin, "script's origin")
    async with writer.database.transaction() as tx:
        analyses = await analyze(tx, writer.settings, writer.viewer, new, namespace, on_progress)
        at = await locks.lock_graph(tx)
        known = {origin for folder in folders for origin in await scripts.origins_under(tx, folder)}
        gone = known - {script.origin for script in new}
        recorded = await store_scripts(tx, at, writer.viewer, namespace, new, analyses, gone)
        await analyze_again(tx, at, writer.settings, recorded.reshaped, {script.origin for script in new})
    return Imported(analyses, recorded)


async def analyze(
    sql: Sql,
    settings: Settings,
    viewer: Viewer,
    new: Sequence[Script],
    namespace: str,
    on_progress: OnProgress | None = None,
) -> list[SqlAnalysis]:
    catalog = await columns.catalog(sql, namespace, [script.sql for script in new], viewer.like_patterns)
    return await analyze_in_thread(new, catalog, settings.sql_seconds, on_progress=on_progress)


async def store_scripts(
    tx: Transaction,
    at: datetime,
    viewer: Viewer,
    namespace: str,
    new: Sequence[Script],
    analyses: Sequence[SqlAnalysis],
    gone: Collection[str] = (),
) -> Recorded:
    reports = net_effect([analysis.report for analysis in analyses])
    renamed = await _rename_columns(tx, viewer, reports)
    recorded = await record(tx, [*map(Report, gone), *reports], at, viewer, retract=SQL_CAPTURES)
    recorded.reshaped |= renamed
    await _remember(tx, namespace, new, analyses)
    if gone:
        await scripts.delete(tx, gone)
    return recorded


async def _rename_columns(tx: Transaction, viewer: Viewer, reports: Sequence[Report]) -> set[int]:
    renames = [each for report in reports for each in report.column_renames]
    found = await asset_writes.find(tx, {name for name, _, _ in renames}) if renames else {}
    renamed = set()
    for name, old, new in renames:
        viewer.require(Right.WRITE, name)
        if dataset := found.get(name):
            viewer.require(Right.WRITE, dataset)
            if await column_writes.rename(tx, dataset.id, old, check_name(new, "column's name")):
                renamed.add(dataset.id)
    return renamed


async def _remember(
    tx: Transaction, namespace: str, new: Sequence[Script], analyses: Sequence[SqlAnalysis]
) -> None:
    needs = {
        analysis.report.origin: [dataset_name(name, namespace) for name in analysis.depends_on_columns]
        for analysis in analyses
    }
    declared = {
        report.origin: {each.name: digest(each.columns) for each in report.assets if each.columns is not None}
        for report in (analysis.report for analysis in analyses)
    }
    found = await asset_writes.find(
        tx, {name for each in (*needs.values(), *declared.values()) for name in each}
    )
    await scripts.save(
        tx,
        namespace,
        [
            (
                script,
                {found[name].id for name in needs[script.origin] if name in found},
                {found[name].id: each for name, each in declared[script.origin].items() if name in found},
            )
            for script in new
        ],
    )


async def analyze_again(
    tx: Transaction, at: datetime, settings: Settings, reshaped: Collection[int], done: Collection[str] = ()
) -> None:
    """Bring up to date the scripts that depend on these datasets' columns, except those just `done`."""
    for _ in range(_MAX_ROUNDS):
        by_namespace: dict[str, list[Script]] = defaultdict(list)
        for namespace, script in await scripts.depending_on(tx, reshaped) if reshaped else ():
            if script.origin not in done:
                by_namespace[namespace].append(script)
        if not by_namespace:
            return
        reshaped, done = set(), ()
        for namespace, stale in by_namespace.items():
            analyses = await analyze(tx, settings, OWNER, stale, namespace)
            reports = await _still_standing(tx, [analysis.report for analysis in analyses])
            recorded = await record(tx, reports, at, Viewer(None, admin=True))
            await _remember(tx, namespace, stale, analyses)
            reshaped |= recorded.reshaped


async def _still_standing(tx: Transaction, reports: Sequence[Report]) -> list[Report]:
    """Analysing a script again does not run it again, so it undoes nothing that has happened since."""
    origins = [report.origin for report in reports]
    found = await asset_writes.find(tx, {name for report in reports for name in written_names(report)})
    ids = {name: asset.id for name, asset in found.items() if not asset.dropped_at}
    standing = {each.key for each in await derivations.standing(tx, origins)}
    overruled = await scripts.overruled(tx, origins)
    changed = [dataset_id for _, dataset_id in overruled]
    present = dict(zip(changed, map(ColumnIndex, await columns.of_assets(tx, changed, PRESENT)), strict=True))

    def stands(told: Derivation) -> bool:
        target = ids.get(told.target, 0)
        if (
            told.capture,
            told.origin,
            target,
            ids.get(told.pipeline) if told.pipeline else None,
        ) not in standing:
            return False
        written = (flow.target_column for flow in told.columns if flow.target_column)
        return (told.origin, target) not in overruled or all(map(present[target].find, written))

    kept = []
    for report in reports:
        told = tuple(filter(stands, report.derivations))
        lost = {each.target for each in report.derivations} - {each.target for each in told}
        facts = tuple(
            AssetFacts(each.name, columns=each.columns)
            for each in report.assets
            if each.name in ids and each.name not in lost and (report.origin, ids[each.name]) not in overruled
        )
        kept.append(Report(report.origin, facts, told))
    return kept
