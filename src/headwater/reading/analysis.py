"""Analysing SQL against the datasets that the viewer sees, without storing anything."""

import asyncio

from headwater.analysis.scripts import analyze_scripts
from headwater.model.names import DEFAULT_NAMESPACE
from headwater.model.sql import Script, SqlAnalysis
from headwater.reading.subject import Subject
from headwater.store import columns


class Analysis(Subject):
    async def of_sql(self, sql: str, dialect: str | None, namespace: str | None) -> SqlAnalysis:
        catalog = await columns.catalog(self.sql, namespace or DEFAULT_NAMESPACE, [sql], self.patterns)
        seconds = self.reader.settings.sql_seconds
        scripts = [Script("sql", sql, dialect)]
        return (
            await asyncio.to_thread(analyze_scripts, scripts, catalog, statement_seconds=seconds, workers=1)
        )[0]
