"""Analysing SQL against the datasets that the viewer sees, without storing anything."""

import asyncio
from functools import cached_property

from headwater.analysis.scripts.isolated import FOR_READS, analyze_isolated
from headwater.model.catalog.names import DEFAULT_NAMESPACE
from headwater.model.lineage.sql import Script, SqlAnalysis
from headwater.reading.loader_group import LoaderGroup
from headwater.store.db.database import READ_ONLY
from headwater.store.lineage import routines


class Analysis(LoaderGroup):
    @cached_property
    def _lock(self) -> asyncio.Lock:
        """Runs one analysis at a time, so that a request takes one core however many aliases ask."""
        return asyncio.Lock()

    async def of_sql(self, sql: str, dialect: str | None, namespace: str | None) -> SqlAnalysis:
        self.viewer.refuse_shared_link()
        async with self._lock:
            # A transaction of its own, which has ended before the analysis begins.
            async with self.reader.database.transaction(READ_ONLY) as tx:
                catalog = await routines.catalog(tx, namespace or DEFAULT_NAMESPACE, [sql], self.viewer)
            script, settings = Script("sql", sql, dialect), self.reader.settings
            (analysis,) = await analyze_isolated(
                FOR_READS, [script], catalog, settings.sql_seconds, settings.sql_memory_bytes
            )
            return analysis
