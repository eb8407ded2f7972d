"""Importing SQL, and analysing it again when the columns that it depends on change."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from headwater.analysis.threads import analyze_in_thread
from headwater.model.access import OWNER, Right, Viewer
from headwater.model.lineage import Capture, Report
from headwater.model.names import MAX_NAMESPACE_BYTES, check_name, dataset_name
from headwater.model.sql import Script, SqlAnalysis
from headwater.settings import Settings
from headwater.store import asset_writes, columns, locks, scripts
from headwater.store.database import Sql, Transaction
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
    reports = [*map(Report, gone), *(analysis.report for analysis in analyses)]
    recorded = await record(tx, reports, at, viewer, retract=SQL_CAPTURES)
    needs = {
        analysis.report.origin: [dataset_name(name, namespace) for name in analysis.depends_on_columns]
        for analysis in analyses
    }
    found = await asset_writes.find(tx, {name for names in needs.values() for name in names})
    await scripts.save(
        tx,
        namespace,
        [(each, {found[name].id for name in needs[each.origin] if name in found}) for each in new],
    )
    if gone:
        await scripts.delete(tx, gone)
    return recorded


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
            # Its drops and renames happened when it was imported, and must not happen again.
            analyses = [
                replace(analysis, report=replace(analysis.report, drops=(), renames=()))
                for analysis in await analyze(tx, settings, OWNER, stale, namespace)
            ]
            recorded = await store_scripts(tx, at, Viewer(None, admin=True), namespace, stale, analyses)
            reshaped |= recorded.reshaped
