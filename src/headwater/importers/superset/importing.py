"""Joining what was read of a Superset to the warehouse, storing it, and saying how that went."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence

from headwater.importers.bi.storing import show_stored
from headwater.importers.bi.warehouses import open_warehouses
from headwater.importers.context import ImportContext
from headwater.importers.steps import import_step
from headwater.importers.superset.content import Content
from headwater.importers.superset.lineage import report_of, sql_by_connection
from headwater.importers.superset.names import by_mark, mark
from headwater.importers.superset.storing import store_assets, stored_assets
from headwater.model.errors import HeadwaterError
from headwater.model.lineage.reports import Capture, Problem, Report
from headwater.model.wording import listed, plural


@import_step
async def import_superset_content(
    context: ImportContext,
    content: Content,
    instance: str,
    namespace: str | None,
    targets: Sequence[str] | None,
    drop_missing: bool,
) -> None:
    writer = await context.writer()
    warehouses = await open_warehouses(writer, sql_by_connection(content), namespace, targets)
    earlier = await stored_assets(writer, instance)
    marks = {mark(uuid) for uuid in (*content.charts, *content.dashboards)}
    if content.is_whole and not drop_missing and by_mark(earlier) and marks.isdisjoint(by_mark(earlier)):
        raise HeadwaterError(
            f"This Superset has none of the charts and dashboards that are stored under {instance!r}, so nothing "
            "was stored. Give it another name with --instance, or replace those with --drop-missing."
        )
    is_whole = content.is_whole or drop_missing
    with context.progress("Analysing"):
        report = await asyncio.to_thread(
            report_of, content, instance, warehouses, () if is_whole else earlier
        )
    recorded = await store_assets(writer, report, is_whole=is_whole, has_owners=not content.is_exported)

    counts = plural(len(content.datasets), "dataset"), plural(len(content.charts), "chart")
    what = f"{', '.join(counts)} and {plural(len(content.dashboards), 'dashboard')} of {instance}"
    show_stored(context, what, recorded, warehouses.values(), [*content.problems, *_problems(report)])
    if content.is_exported:
        context.say(
            "Exports have no row-level security, so the columns that its rules read are not followed."
        )
    if absent := sorted(name.name for name in earlier - {facts.name for facts in report.assets}):
        were = plural(len(absent), "asset")
        context.say(
            f"Dropped {were} that this import lacks: {listed(absent)}."
            if is_whole
            else f"Kept {were} that only earlier imports had: {listed(absent)}. To drop them, add --drop-missing."
        )


def _problems(report: Report) -> list[Problem]:
    """Return the problems of the lineage. A chart with SQL of its own repeats its dataset's, which are shown once."""
    problems: dict[Capture, list[Problem]] = defaultdict(list)
    for found in report.derivations:
        problems[found.capture] += found.problems
    shown = {problem.message for problem in problems[Capture.SEMANTIC_MODEL]}
    others = (problem for problem in problems[Capture.DASHBOARD] if problem.message not in shown)
    return [*problems[Capture.SEMANTIC_MODEL], *others]
