"""Storing the Reports that a Python program or a plug-in has built."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from pydantic import ConfigDict, TypeAdapter, ValidationError

from headwater.model.access.viewers import Right, Viewer
from headwater.model.catalog.names import check_name, is_storable
from headwater.model.errors import HeadwaterError, suggest
from headwater.model.lineage.reports import Capture, Report
from headwater.model.lineage.routines import RoutineSummary
from headwater.notices import notify
from headwater.store.catalog import columns
from headwater.store.db import locks
from headwater.store.db.database import Transaction
from headwater.writing.lineage.binding import ColumnIndex
from headwater.writing.lineage.column_renames import record_with_renames
from headwater.writing.lineage.interchange import guard_texts
from headwater.writing.lineage.near_names import under_stored_names
from headwater.writing.lineage.reanalysis import analyze_again
from headwater.writing.lineage.recording import Recorded
from headwater.writing.lineage.retractions import check_retraction
from headwater.writing.writer import Writer, retried

# Definitions keep the lineage of syncs and projections, and `addLineage` keeps manual edges.
_CAPTURES = tuple(c for c in Capture if c not in (Capture.SYNC, Capture.PROJECTION, Capture.MANUAL))
_REPORTS = TypeAdapter(list[Report], config=ConfigDict(revalidate_instances="always"))
# `Report` gives this type only by name, since the two modules import each other.
_REPORTS.rebuild(_types_namespace={"RoutineSummary": RoutineSummary})


@retried
async def record_reports(writer: Writer, reports: Sequence[Report]) -> Recorded:
    """Store reports from `checked_report` in one transaction. Each replaces all that its origin said before."""
    viewer = writer.viewer
    viewer.require_some(Right.WRITE)
    async with writer.database.transaction() as tx:
        at = await locks.lock_graph(tx)
        reports = await under_stored_names(tx, viewer, reports)
        recorded = await record_with_renames(tx, reports, at, viewer, _CAPTURES)
        await check_retraction(tx, writer, recorded, [report.origin for report in reports], at)
        await guard_texts(
            tx, [derivation for report in reports for derivation in report.derivations], recorded
        )
        await analyze_again(tx, at, writer.settings, recorded.reshaped)
        notices = await _missing_columns(tx, viewer, reports, recorded)
    for notice in notices:
        notify(notice)
    return recorded


async def _missing_columns(
    tx: Transaction, viewer: Viewer, reports: Sequence[Report], recorded: Recorded
) -> list[str]:
    """A notice for each dataset of which the reports read a column that it is known not to have.

    A misspelled column takes the edge, and leaves the right one looking unused.
    """
    read: dict[int, set[str]] = defaultdict(set)
    for flow in (
        flow for report in reports for derivation in report.derivations for flow in derivation.columns
    ):
        if viewer.sees(source := recorded.assets[flow.source]):
            read[source.id].add(flow.source_column)
    notices = []
    for names, stored in zip(read.values(), await columns.of_assets(tx, list(read), None), strict=True):
        found = filter(None, map(ColumnIndex(stored).find, sorted(names)))
        if missing := [column for column in found if column.dropped_at]:
            hint = suggest(missing[0].name, (column.name for column in stored if not column.dropped_at))
            listed = ", ".join(repr(column.name) for column in missing)
            notices.append(
                f"The dataset {missing[0].asset.name!r} has no column {listed}, so its reader shows as broken. {hint}"
            )
    return notices


def checked_report(report: object) -> Report:
    """The report with each field converted to its type, such as a list or a generator to a tuple.

    The column lineage of a derivation that has problems does not count as complete, whatever it says.
    """
    if not isinstance(report, Report):
        raise HeadwaterError(
            f"Lineage must be a headwater.Report, not {type(report).__name__}. "
            "Build one, or pass an analysis's `report`."
        )
    try:
        (typed,) = _REPORTS.validate_python([report])
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"][1:]))
        raise HeadwaterError(
            f"The report of {report.origin!r} is wrong at `{place}`. {fault['msg']}."
        ) from None
    _check(typed)
    believed = (
        replace(derivation, columns_known=False) if derivation.problems else derivation
        for derivation in typed.derivations
    )
    return replace(typed, derivations=tuple(believed))


def _check(report: Report) -> None:
    """Refuse a report that could not be stored, or that no later one could replace."""
    check_name(report.origin, "report's origin")
    texts = [text for facts in report.assets for text in (facts.description, facts.url, *(facts.tags or ()))]
    for facts in report.assets:
        texts += (text for column in facts.column_facts for text in (column.description, *column.meta))
        texts += (text for check in facts.checks for text in (check.kind, check.description, check.variant))
        texts += (result.message for check in facts.checks for result in check.results)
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
        texts += (
            text
            for flow in derivation.columns
            for text in (flow.function, flow.expression, *flow.expressions, *flow.conditions)
        )
        texts += (text for rows in derivation.counted_rows for text in rows.expressions)
        texts += (
            text
            for fixed in derivation.constant_columns
            for text in (fixed.target_column, *fixed.expressions)
        )
    if not all(map(is_storable, filter(None, texts))):
        raise HeadwaterError(
            f"The report of {report.origin!r} holds a NUL character or broken Unicode. Remove it."
        )
