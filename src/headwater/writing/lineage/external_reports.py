"""Storing the Reports that a Python program or a plug-in has built."""

from collections.abc import Sequence

from headwater.model.access.viewers import Right
from headwater.model.catalog.names import check_name, is_storable
from headwater.model.errors import HeadwaterError
from headwater.model.lineage.reports import Capture, Report
from headwater.store.db import locks
from headwater.writing.access.markings import refresh_markings
from headwater.writing.lineage.interchange import guard_texts
from headwater.writing.lineage.reanalysis import analyze_again
from headwater.writing.lineage.recording import Recorded, record
from headwater.writing.lineage.sql import rename_columns
from headwater.writing.writer import Writer, retried

# Definitions keep the lineage of syncs and projections, and `addLineage` keeps manual edges.
_CAPTURES = tuple(c for c in Capture if c not in (Capture.SYNC, Capture.PROJECTION, Capture.MANUAL))


@retried
async def record_reports(writer: Writer, reports: Sequence[Report]) -> Recorded:
    """Store reports in one transaction. Each replaces all that its origin said before."""
    viewer = writer.viewer
    viewer.require_some(Right.WRITE)
    for report in reports:
        _check(report)
    async with writer.database.transaction() as tx:
        at = await locks.lock_graph(tx)
        renamed = await rename_columns(tx, at, viewer, reports)
        recorded = await record(tx, reports, at, viewer, retract=_CAPTURES)
        await refresh_markings(tx, renamed)
        await guard_texts(
            tx, [derivation for report in reports for derivation in report.derivations], recorded
        )
        await analyze_again(tx, at, writer.settings, recorded.reshaped | renamed)
    return recorded


def _check(report: Report) -> None:
    """Refuse a report that could not be stored, or that no later one could replace."""
    if not isinstance(report, Report):
        raise HeadwaterError(f"Lineage must be a headwater.Report, not {type(report).__name__}. Build one.")
    check_name(report.origin, "report's origin")
    texts = [text for facts in report.assets for text in (facts.description, facts.url, *(facts.tags or ()))]
    seen = set()
    for derivation in report.derivations:
        which = f"The derivation of {derivation.target.name!r}"
        if derivation.origin != report.origin:
            raise HeadwaterError(
                f"{which} has the origin {derivation.origin!r}. Give it that of its report, {report.origin!r}."
            )
        if derivation.capture not in _CAPTURES:
            raise HeadwaterError(
                f"{which} cannot have the capture {derivation.capture}. Use one of: {', '.join(_CAPTURES)}."
            )
        if (key := (derivation.capture, derivation.target, derivation.pipeline)) in seen:
            raise HeadwaterError(f"{which} is given twice. Merge the two, or give each its own `pipeline`.")
        seen.add(key)
        texts += derivation.sql, derivation.description
        texts += (text for flow in derivation.columns for text in (flow.function, flow.expression))
    if not all(map(is_storable, filter(None, texts))):
        raise HeadwaterError(
            f"The report of {report.origin!r} holds a NUL character or broken Unicode. Remove it."
        )
