"""Importing SQL scripts."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from headwater.analysis.scripts.isolated import FOR_WRITES, analyze_isolated
from headwater.model.access.viewers import Right, Viewer
from headwater.model.catalog.names import MAX_NAMESPACE_BYTES, check_name
from headwater.model.errors import ForbiddenError
from headwater.model.lineage.net_effect import net_effect
from headwater.model.lineage.reports import Capture, Problem, Report
from headwater.model.lineage.sql import Script, SqlAnalysis
from headwater.settings import Settings
from headwater.store.db import locks
from headwater.store.db.attempts import outside_transaction
from headwater.store.db.database import READ_ONLY, Sql, Transaction
from headwater.store.lineage import routines, scripts, triggers
from headwater.writing.lineage.column_renames import record_with_renames
from headwater.writing.lineage.reanalysis import analyze_again as analyze_again
from headwater.writing.lineage.recording import Recorded
from headwater.writing.lineage.retractions import check_retraction
from headwater.writing.lineage.stored_scripts import may_replace_scripts, save_scripts
from headwater.writing.writer import Writer

SQL_CAPTURES = (
    *(Capture.VIEW, Capture.QUERY, Capture.PIPELINE, Capture.EXTERNAL_TABLE, Capture.CROSS_DATABASE),
    *(Capture.CHILD_ASSETS, Capture.WRITE_THROUGH),
)

_FOREIGN_FUNCTION = Problem(
    "The function of this trigger was not analysed for its table. Import the function's definition as SQL too."
)

OnProgress = Callable[[int, int], None]


@dataclass(frozen=True, slots=True)
class Imported:
    """The result of a SQL import: each script's analysis, and what storing them changed."""

    analyses: Sequence[SqlAnalysis]
    recorded: Recorded

    @property
    def only_analysis(self) -> SqlAnalysis:
        """The analysis of an import of one script, with the warnings about storing it."""
        return replace(self.analyses[0], notices=tuple(self.recorded.warnings))


async def import_sql(
    writer: Writer,
    new: Sequence[Script],
    namespace: str,
    *,
    folders: Collection[str] = (),
    on_progress: OnProgress | None = None,
) -> Imported:
    """Analyse scripts and store their lineage in one transaction.

    `folders` are the origins of folders that were read whole: scripts no longer in them are retracted.
    """
    writer.viewer.require_some(Right.WRITE)
    check_name(namespace, "namespace", MAX_NAMESPACE_BYTES)
    for script in new:
        check_name(script.origin, "script's origin")
    settings, viewer, origins = writer.settings, writer.viewer, {script.origin for script in new}
    async with writer.database.transaction(READ_ONLY) as tx:
        catalog = await routines.catalog(tx, namespace, [script.sql for script in new], viewer, origins)
    analyses = await analyze_isolated(
        FOR_WRITES,
        new,
        catalog,
        settings.sql_seconds,
        settings.sql_memory_bytes,
        on_progress,
        settings.sql_workers,
    )

    async def store() -> Recorded:
        async with writer.database.transaction() as tx:
            at = await locks.lock_graph(tx)
            known = {origin for folder in folders for origin in await scripts.origins_under(tx, folder)}
            recorded = await store_scripts(tx, at, viewer, namespace, new, analyses, known - origins)
            await check_retraction(tx, writer, recorded, known | origins, at, folders)
            await analyze_again(tx, at, settings, recorded.reshaped, origins)
            return recorded

    return Imported(analyses, await writer.retrying(store))


async def analyze(
    sql: Sql,
    settings: Settings,
    viewer: Viewer,
    new: Sequence[Script],
    namespace: str,
    on_progress: OnProgress | None = None,
) -> list[SqlAnalysis]:
    """Analyse scripts against the stored columns, through `outside_transaction`.

    This is for a write that learns only within its transaction which columns the scripts will meet.
    """
    origins = [script.origin for script in new]
    catalog = await routines.catalog(sql, namespace, [script.sql for script in new], viewer, origins)
    seconds, memory = settings.sql_seconds, settings.sql_memory_bytes
    return await outside_transaction(
        (tuple(new), catalog.key),
        lambda: analyze_isolated(
            FOR_WRITES, new, catalog, seconds, memory, on_progress, settings.sql_workers
        ),
    )


async def store_scripts(
    tx: Transaction,
    at: datetime,
    viewer: Viewer,
    namespace: str,
    new: Sequence[Script],
    analyses: Sequence[SqlAnalysis],
    gone: Collection[str] = (),
) -> Recorded:
    """Store analysed scripts and their lineage, and retract the origins in `gone`. The caller holds the graph lock."""
    if not await may_replace_scripts(tx, viewer, [*gone, *(script.origin for script in new)]):
        raise ForbiddenError(
            "That origin has declared a dataset on which you lack the `write` grant. "
            "Use another origin, or ask an administrator."
        )
    reports = net_effect([analysis.report for analysis in analyses])
    recorded = await record_with_renames(tx, [*map(Report, gone), *reports], at, viewer, SQL_CAPTURES)
    await save_scripts(tx, namespace, new, analyses, viewer, viewer.requester)
    if any("trigger" in script.sql.lower() for script in new):
        recorded.reshaped |= await triggers.functions_changed(
            tx, [script.origin for script in new], at, _FOREIGN_FUNCTION
        )
    if gone:
        await scripts.delete(tx, gone)
    return recorded
