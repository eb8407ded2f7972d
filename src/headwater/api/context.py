"""The context through which resolvers reach the rest of Headwater."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cached_property

import strawberry

from headwater.api.engine.budget import Budget, ResponseSize
from headwater.api.engine.hint_list import HintList
from headwater.api.engine.plans import Plans
from headwater.reading.lineage.graph import AssetSelection
from headwater.reading.reader import Reader, Snapshot
from headwater.writing.writer import Writer


class Context:
    """The reader, writer, plans and budget of one GraphQL operation. Close it to free its connection."""

    def __init__(
        self,
        writer: Writer,
        snapshot: Snapshot | None = None,
        plans: Plans | None = None,
        size: ResponseSize | None = None,
    ) -> None:
        self._writer = writer
        self.reader = self._new_reader(snapshot)
        self.plans = plans or Plans()
        self.hints = HintList()
        self.budget = Budget(writer.settings, self.reader.scheduler.hold, size)

    def spend(self, objects: int) -> None:
        """Count objects of the response. Raises LimitError past their limit, or past the time limit."""
        self.budget.spend(objects)

    @asynccontextmanager
    async def writing(self) -> AsyncIterator[Writer]:
        """Yield the writer for one mutation field. Later reads come from a new snapshot that holds its change."""
        await self.reader.close()
        try:
            yield self._writer.for_request(self.budget.began)
        finally:
            self._read_anew()

    async def release_snapshot(self) -> None:
        """Give the connection back, before slow work that needs none."""
        await self.reader.close()
        self._read_anew()

    async def close(self) -> None:
        await self.reader.close()

    def _read_anew(self) -> None:
        self.reader = self._new_reader()
        self.budget.hold = self.reader.scheduler.hold

    def _new_reader(self, snapshot: Snapshot | None = None) -> Reader:
        return Reader(self._writer.database, self._writer.viewer, self._writer.settings, snapshot)


class Info(strawberry.Info[Context, None]):
    """A resolver's `info`. The executor makes one for a field, and passes it with each parent."""

    @cached_property
    def wanted(self) -> AssetSelection:
        """What the query selects of the assets that this field gives."""
        return self.context.plans.lookahead.wanted(self)
