"""Definitions as they were written, and when their schedules next run."""

from collections.abc import Sequence
from datetime import datetime

from headwater.model.workspace.definitions import Section
from headwater.reading.batching import batched
from headwater.reading.loader_group import LoaderGroup
from headwater.store.syncs import schedules
from headwater.store.workspace import definitions
from headwater.store.workspace.definitions import Definition

__all__ = ["Definition", "Definitions"]


class Definitions(LoaderGroup):
    async def listed(
        self, section: Section | None, name: str | None, namespace: str | None
    ) -> list[Definition]:
        self.viewer.require_admin("read definitions")
        found = await definitions.load(self.sql, [section] if section else list(Section))
        return [
            definition
            for definition in found
            if name in (None, definition.name) and namespace in (None, definition.namespace)
        ]

    @batched
    async def next_sync_at(self, credentials: list[str]) -> Sequence[datetime | None]:
        """Load when a credential's schedule is next due. The name must be of a credential that the viewer sees."""
        return await schedules.next_times(self.sql, credentials)
