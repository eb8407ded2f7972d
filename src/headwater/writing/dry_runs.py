"""Trying writes out: they run as they always do, and nothing is stored."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace

from headwater.model.lineage.changes import GraphChange, changes_between
from headwater.store.db import dry_runs
from headwater.store.db.database import READ_ONLY
from headwater.store.lineage import uncommitted
from headwater.writing.writer import Writer


@dataclass(frozen=True, slots=True)
class DryRun:
    """A dry run in progress."""

    writer: Writer
    """Any use case can run with it."""
    real: Writer

    async def changes(self) -> list[GraphChange]:
        """How the writes so far would change the assets, columns and derivations."""
        async with self.writer.database.transaction(READ_ONLY) as tx:
            written = await uncommitted.written_assets(tx)
            after = await uncommitted.states(tx, written)
        # A dry run that changed the graph still holds its lock, so the graph is as the run found it.
        async with self.real.database.transaction(READ_ONLY) as tx:
            return changes_between(await uncommitted.states(tx, written), after)


@asynccontextmanager
async def dry_run(writer: Writer) -> AsyncIterator[DryRun]:
    """Start a dry run, all of whose writes are undone when the block ends."""
    writer.viewer.require_admin("start a dry run")
    async with dry_runs.dry_run(writer.database) as database:
        yield DryRun(replace(writer, database=database), writer)
