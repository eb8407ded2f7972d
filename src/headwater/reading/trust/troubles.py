"""What is wrong with assets themselves, whatever lies upstream: for one asset, for all, and counted by group."""

import asyncio
from collections.abc import Collection, Sequence
from operator import attrgetter
from typing import TYPE_CHECKING

from headwater.model.catalog.rollup import AssetGroup
from headwater.model.paging import Count, Page
from headwater.model.trust.troubles import Trouble, TroubleKind, once_each
from headwater.reading.batching import batched
from headwater.reading.loader_group import Listing, LoaderGroup, listing_of
from headwater.reading.trust import causes
from headwater.store.catalog import rollup
from headwater.store.trust import checks, suspects, upstream
from headwater.store.trust.suspects import Suspicion

if TYPE_CHECKING:
    from headwater.reading.reader import Reader

_SUSPICIONS = {
    TroubleKind.FAILED_RUN: Suspicion.RUNS,
    TroubleKind.OUT_OF_DATE: Suspicion.LATENESS,
    TroubleKind.FAILED_CHECK: Suspicion.CHECKS,
    TroubleKind.WARNED_CHECK: Suspicion.CHECKS,
}
_FAILURES = frozenset(TroubleKind) - {TroubleKind.WARNED_CHECK}
_place = attrgetter("place")


class Troubles(LoaderGroup):
    def __init__(self, reader: "Reader") -> None:
        super().__init__(reader)
        self._everywhere: dict[Suspicion, list[Trouble]] = {}
        """Shared by the lists and counts of one request, whose batches cannot wait for a common loader."""
        self._turn = asyncio.Lock()

    @batched
    async def of_asset(self, ids: list[int]) -> Sequence[list[Trouble]]:
        """Load the troubles of an asset that the viewer sees, the gravest kind first."""
        found: dict[int, list[Trouble]] = {asset_id: [] for asset_id in ids}
        for suspicion in () if self.viewer.shared else Suspicion:
            for trouble in await self._find(suspicion, ids):
                found[trouble.asset_id].append(trouble)
        return [sorted(found[asset_id], key=lambda trouble: trouble.place[0]) for asset_id in ids]

    def listed(self, kinds: Sequence[TroubleKind] | None, first: int, after: str | None) -> Listing[Trouble]:
        """List the troubles of all live assets. A run or a check that several assets share comes once."""
        window = self.window(first, after, int, int, int)
        wanted = frozenset(TroubleKind if kinds is None else kinds)

        async def page() -> Page[Trouble]:
            return await listing_of(await self._listed(wanted), window, _place).page()

        async def count() -> Count:
            return Count(len(await self._listed(wanted)))

        return Listing(window, page, count, _place)

    @batched
    async def count_in(self, groups: list[AssetGroup]) -> Sequence[int]:
        """Count the assets of a rollup's group that have a trouble other than a warning."""
        ids = {trouble.asset_id for trouble in await self._of_kinds(_FAILURES)}
        counts = {by: await rollup.count_among(self.sql, by, ids) for by in {group.by for group in groups}}
        return [counts[group.by].get((group.kind, group.namespace, group.schema), 0) for group in groups]

    @batched
    async def _listed(self, kind_sets: list[frozenset[TroubleKind]]) -> Sequence[list[Trouble]]:
        return [once_each(await self._of_kinds(kinds)) for kinds in kind_sets]

    async def _of_kinds(self, kinds: Collection[TroubleKind]) -> list[Trouble]:
        """Find the troubles of all the live assets that the viewer sees."""
        if self.viewer.shared:
            return []
        needed = {_SUSPICIONS[kind] for kind in kinds}
        async with self._turn:
            for suspicion in needed - self._everywhere.keys():
                ids = await suspects.asset_ids(self.sql, suspicion, self.patterns)
                self._everywhere[suspicion] = await self._find(suspicion, ids)
        return [
            trouble
            for suspicion in needed
            for trouble in self._everywhere[suspicion]
            if trouble.kind in kinds
        ]

    async def _find(self, suspicion: Suspicion, ids: Sequence[int]) -> list[Trouble]:
        seen = dict.fromkeys(ids, True)
        if suspicion is Suspicion.RUNS:
            found = await causes.run_troubles(self.sql, seen, self.patterns)
        elif suspicion is Suspicion.LATENESS:
            found = await causes.late_troubles(self.sql, seen, await upstream.writes(self.sql, ids))
        else:
            found = list(causes.check_troubles(await checks.of_assets(self.sql, ids, self.patterns), seen))
        return [trouble for trouble in found if trouble.is_seen]
