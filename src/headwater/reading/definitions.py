"""Definitions as they were written, and when their schedules next run."""

from collections.abc import Sequence
from datetime import datetime

from headwater.model.definitions import Section
from headwater.reading.batching import batched
from headwater.reading.subject import Subject
from headwater.store import definitions, schedules
from headwater.store.definitions import Definition

__all__ = ["Definition", "Definitions"]


class Definitions(Subject):
    async def listed(
        self, section: Section | None, name: str | None, namespace: str | None
    ) -> list[Definition]:
        self.viewer.require_admin("read definitions")
        found = await definitions.load(self.sql, [section] if section else list(Section))
        return [each for each in found if name in (None, each.name) and namespace in (None, each.namespace)]

    @batched
    async def next_sync_at(self, credentials: list[str]) -> Sequence[datetime | None]:
        """Of a credential that the viewer sees."""
        return await schedules.next_times(self.sql, credentials)
