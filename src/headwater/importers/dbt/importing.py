"""Importing a dbt project."""

import asyncio
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import groupby

from headwater.analysis.scripts.isolated import FOR_WRITES, run_analysis
from headwater.importers.dbt.catalog_age import with_newer_columns
from headwater.importers.dbt.lineage import analyze_project
from headwater.importers.dbt.project import Project
from headwater.importers.dbt.relations import dialect_of
from headwater.importers.dbt.results import NodeResult
from headwater.importers.namespaces import namespace_warnings
from headwater.model.access.viewers import Right, Viewer
from headwater.model.catalog.names import MAX_NAMESPACE_BYTES, AssetKind, AssetName, check_name
from headwater.model.errors import ForbiddenError
from headwater.model.lineage.reports import Capture, Problem
from headwater.model.wording import listed
from headwater.store.catalog import catalog_times
from headwater.store.db.database import READ_ONLY
from headwater.store.lineage import imported, routines
from headwater.writing.lineage.binding import written_names
from headwater.writing.lineage.inventories import require_inventory, store_inventory
from headwater.writing.lineage.recording import Recorded
from headwater.writing.lineage.sql import OnProgress
from headwater.writing.writer import Writer


async def import_dbt(
    writer: Writer,
    project: Project,
    namespace: str,
    origin: str | None = None,
    on_progress: OnProgress | None = None,
    results: Sequence[NodeResult] = (),
) -> tuple[Recorded, Sequence[Problem]]:
    """Analyze a dbt project and store its lineage, replacing what its origin reported before.

    `results` are added to the history of its checks and builds. The caller must be able to view and write all that
    the project lists, and all that its origin listed before.
    """
    viewer = writer.viewer
    viewer.require_some(Right.WRITE)
    check_name(namespace, "namespace", MAX_NAMESPACE_BYTES)
    origin = check_name(project.name if origin is None else origin, "project's origin")
    async with writer.database.transaction(READ_ONLY) as tx:
        await require_inventory(tx, viewer, origin)
        remembered = await imported.compiled(tx, origin)
        texts = [text for node in project.nodes.values() for text in node.texts]
        texts += (macro.text for macro in project.macros.values() if not macro.is_built_in)
        texts += (compiled.sql for compiled in remembered.values())
        catalog = await routines.catalog(tx, namespace, texts, viewer)
        names = [node.name for node in project.nodes.values() if node.in_catalog]
        newer = (
            await catalog_times.newer_than(tx, namespace, names, project.catalog_at, viewer.like_patterns)
            if project.catalog_at
            else {}
        )
    project, notices = with_newer_columns(project, newer)
    settings = writer.settings
    analyze = partial(
        analyze_project, project, origin, catalog, remembered, settings.sql_seconds, results=results
    )
    if viewer.admin:
        analysis = await asyncio.to_thread(analyze, on_progress=on_progress)
    else:
        analysis = await run_analysis(FOR_WRITES, analyze, settings.sql_memory_bytes)
        _require_grants(
            viewer, [*written_names(analysis.report), *(build.pipeline for build in analysis.builds)]
        )
    warnings = await namespace_warnings(writer, [analysis.report], namespace)
    # dbt leaves the table of a removed model in the warehouse, so no dataset is dropped.
    recorded = await store_inventory(
        writer,
        analysis.report,
        retract=[Capture.DBT],
        drop=[AssetKind.DASHBOARD, AssetKind.ML_MODEL, AssetKind.PIPELINE],
        compiled=analysis.compiled,
        seen_at={name: at for name in analysis.catalogued if (at := project.catalog_at)},
        dialect=dialect_of(project.adapter),
        unrepeatable=analysis.unrepeatable,
        builds=analysis.builds,
    )
    recorded.warnings += warnings
    return recorded, (*notices, *analysis.problems)


def _require_grants(viewer: Viewer, names: Iterable[AssetName]) -> None:
    """Name what is lacking, all at once. The names come from the caller's own project."""
    lacking = sorted({name for name in names if not (viewer.sees(name) and viewer.may(Right.WRITE, name))})
    if lacking:
        by_kind = (
            f"the {kind.label}s {listed([name.name for name in own], 3)}"
            for kind, own in groupby(lacking, lambda name: name.kind)
        )
        raise ForbiddenError(
            f"Importing this project needs the `view` and `write` grants on {'; '.join(by_kind)}. "
            "Ask an administrator for them."
        )
