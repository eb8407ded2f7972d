"""Syncs, projection runs and pipeline runs."""

from collections.abc import Sequence

from headwater.model.paging import Count, Page, Window
from headwater.model.records import Run, Version
from headwater.reading.batching import batched
from headwater.reading.loader_group import Listing, LoaderGroup
from headwater.store.syncs import runs
from headwater.store.syncs.runs import RunsOf


class Runs(LoaderGroup):
    @batched
    async def by_id(self, ids: list[int]) -> Sequence[Run | None]:
        return await runs.by_ids(self.sql, ids, self.patterns)

    def of_asset(self, asset_id: int, first: int, after: str | None) -> Listing[Run]:
        """List a dataset's syncs, or a pipeline's runs."""
        return self._listed(asset_id, RunsOf.ASSET, first, after)

    def of_projection(self, projection_id: int, first: int, after: str | None) -> Listing[Run]:
        return self._listed(projection_id, RunsOf.PROJECTION, first, after)

    @batched
    async def parent(self, ids: list[int]) -> Sequence[Run | None]:
        return await runs.parents(self.sql, ids, self.patterns)

    def children(self, run_id: int, first: int, after: str | None) -> Listing[Run]:
        return self._listed(run_id, RunsOf.CHILDREN, first, after)

    def reported_error(self, run: Run) -> str | None:
        """A pipeline run's error, as the viewer may read it.

        Only an administrator gets the job's own message, which can name any dataset and quote any cell.
        """
        if run.error is None or self.viewer.admin:
            return run.error
        return "The job did not complete. See its logs, or ask an administrator for its message."

    def writing(self, dataset_id: int, first: int, after: str | None) -> Listing[Run]:
        """List the syncs and pipeline runs that wrote a dataset, or tried to."""
        return self._listed(dataset_id, RunsOf.WRITERS, first, after)

    @batched
    async def versions(self, ids: list[int], *, output: bool) -> Sequence[list[Version]]:
        """Load the versions that a pipeline run read or, with `output`, wrote."""
        return await runs.versions(self.sql, ids, output, self.patterns)

    def _listed(self, parent: int, of: RunsOf, first: int, after: str | None) -> Listing[Run]:
        window = self.window(first, after, int, int)
        return Listing(
            window, lambda: self._page(parent, of, window), lambda: self._count(parent, of), runs.place_of
        )

    @batched
    async def _page(self, ids: list[int], of: RunsOf, window: Window) -> Sequence[Page[Run]]:
        return await runs.page(self.sql, ids, of, self.patterns, window)

    @batched
    async def _count(self, ids: list[int], of: RunsOf) -> Sequence[Count]:
        return await runs.count(self.sql, ids, of, self.patterns)
