"""Storing lineage that a program hands over: reports, or one SQL script."""

from collections.abc import Sequence
from dataclasses import replace

from headwater.model.lineage.reports import Report
from headwater.model.lineage.sql import Script, SqlAnalysis
from headwater.remote.calls import served
from headwater.writing.lineage.external_reports import checked_report, record_reports
from headwater.writing.lineage.recording import Recorded
from headwater.writing.lineage.sql import import_sql
from headwater.writing.writer import Writer


@served(writes=True, is_large=True)
async def store_reports(writer: Writer, reports: Sequence[Report], refuse_mass_retraction: bool) -> Recorded:
    writer = replace(writer, refuse_mass_retraction=refuse_mass_retraction)
    recorded = await record_reports(writer, list(map(checked_report, reports)))
    return recorded.counts()


@served(writes=True, is_large=True)
async def store_script(
    writer: Writer, script: Script, namespace: str, refuse_mass_retraction: bool
) -> SqlAnalysis:
    writer = replace(writer, refuse_mass_retraction=refuse_mass_retraction)
    return (await import_sql(writer, [script], namespace)).only_analysis
