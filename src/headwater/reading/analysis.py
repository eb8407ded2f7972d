"""Analysing SQL against the datasets that the viewer sees, without storing anything."""

import asyncio
from functools import cached_property

from headwater.analysis.threads import analyze_in_thread
from headwater.model.errors import ForbiddenError
from headwater.model.names import DEFAULT_NAMESPACE
from headwater.model.sql import Script, SqlAnalysis
from headwater.reading.subject import Subject
from headwater.store import columns


class Analysis(Subject):
    @cached_property
    def _turn(self) -> asyncio.Lock:
        """However many aliases ask, a request takes one thread."""
        return asyncio.Lock()

    async def of_sql(self, sql: str, dialect: str | None, namespace: str | None) -> SqlAnalysis:
        if self.viewer.shared:
            raise ForbiddenError("A shared link opens one object and nothing else. Use a token.")
        async with self._turn:
            catalog = await columns.catalog(self.sql, namespace or DEFAULT_NAMESPACE, [sql], self.patterns)
            seconds = self.reader.settings.sql_seconds
            return (await analyze_in_thread([Script("sql", sql, dialect)], catalog, seconds, workers=1))[0]
