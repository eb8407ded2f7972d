"""What a change to an asset or a column affects.

A walk finds only which assets are reached. Why each one is affected is worked out for a page at a time.
"""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import chain
from typing import NamedTuple

from headwater.model.catalog.labels import Owner
from headwater.model.catalog.names import AssetKind
from headwater.model.lineage.impact import Asides, Effect, Gap, GapCause, ImpactFrontier, Input, Level, Reason
from headwater.model.paging import Count, Page, Window, from_ticks, to_ticks
from headwater.model.records import PRESENT, Asset, Column
from headwater.model.trust.checks import Check
from headwater.reading.batching import batched
from headwater.reading.catalog.search import words_of
from headwater.reading.lineage.gaps import Doubts
from headwater.reading.loader_group import Listing, LoaderGroup
from headwater.store.catalog import owners
from headwater.store.lineage import impact
from headwater.store.trust import checks

_ANY_DEPTH = 2**31 - 3


class ImpactRequest(NamedTuple):
    """The asset or column whose impact is asked for, with the depth and the time of the walk."""

    asset_id: int
    column_id: int | None
    depth: int
    as_of: datetime


@dataclass(eq=False, slots=True)
class _Reach:
    """The assets that one change reaches, and the gaps in that answer."""

    question: ImpactRequest
    doubts: Doubts
    depths: dict[int, int] = field(default_factory=dict)
    """The depth of each asset by its id, in order of depth and id."""
    frontier: ImpactFrontier | None = None
    reached: ImpactFrontier | None = None
    """For a column's change: all that it reaches, the last level too."""
    asides: dict[int, Reason] = field(default_factory=dict)
    """Why each asset is listed that a blind spot or a reference leads to. An edge into it counts before this."""
    _fed: set[int] = field(default_factory=set)
    """The assets that are reached by more than a reference."""

    @classmethod
    def of(cls, question: ImpactRequest) -> "_Reach":
        return cls(question, Doubts(question.asset_id, question.as_of))

    def add_level(self, depth: int, asset_ids: Iterable[int], asides: Asides) -> None:
        """Add the assets that are reached at one depth, and what was met beside the edges that lead to them."""
        reached = set(asset_ids)
        self.add(depth, chain(reached, (holder for holder, _ in asides.referring)))
        for spot_id, asset_id in asides.spots:
            self.doubts.spots.setdefault(spot_id, asset_id)
        if depth <= self.question.depth:
            self._fed |= reached
            for effect, pairs in ((Effect.UNKNOWN, asides.guessed), (Effect.REFERENCE, asides.referring)):
                for asset_id, via_id in pairs:
                    self.asides.setdefault(asset_id, Reason(effect, [], [], via_id))

    def explained(self, asset_id: int, by_edges: Reason) -> Reason:
        """Return why an asset is affected, given what its edges say."""
        aside = self.asides.get(asset_id)
        if by_edges.via_id is not None or aside is None:
            return by_edges
        return replace(aside, effect=Effect.UNKNOWN) if asset_id in self._fed else aside

    def add(self, depth: int, asset_ids: Iterable[int]) -> None:
        fresh = set(asset_ids).difference(self.depths)
        if depth <= self.question.depth:
            self.depths.update(dict.fromkeys(sorted(fresh), depth))
        elif fresh:
            self.doubts.plain.add(Gap.DEPTH)

    def changed(self) -> tuple[int, ...]:
        return (self.doubts.start_id, *self._fed)

    def checks_among(self, found: Iterable[Check]) -> list[Check]:
        """Return the checks that read what changes, or whose pipeline names it."""
        changed, reached = set(self.changed()), self.reached

        def reads_a_change(check: Check) -> bool:
            columns: Sequence[int | None] = check.column_ids or [None]
            return reached is None or any(reached.changes(check.asset_id, column_id) for column_id in columns)

        return [
            check
            for check in found
            if check.pipeline_id in self.depths or (check.asset_id in changed and reads_a_change(check))
        ]

    def after(self, place: tuple[int, ...]) -> list[int]:
        ids = list(self.depths)
        return ids[bisect_right(ids, place, key=lambda asset_id: (self.depths[asset_id], asset_id)) :]


@dataclass(frozen=True, eq=False, slots=True)
class _Sheet:
    """The assets of one page, which are explained together."""

    reach: _Reach
    ids: list[int]


class Affected(NamedTuple):
    """An asset that a change reaches."""

    asset: Asset
    depth: int
    ticks: int
    """The time that the next page must be read at."""
    sheet: _Sheet


class Impacts(LoaderGroup):
    def of(
        self, start: Asset | Column, depth: int | None = None, as_of: datetime | None = None
    ) -> ImpactRequest:
        """Check the arguments of an impact, and return them as a request. Nothing is read yet."""
        if depth is not None:
            self.check_range("depth", depth, 0)
        asset_id, column_id = (start.asset_id, start.id) if isinstance(start, Column) else (start.id, None)
        return ImpactRequest(
            asset_id, column_id, _ANY_DEPTH if depth is None else min(depth, _ANY_DEPTH), as_of or PRESENT
        )

    def affected(
        self,
        question: ImpactRequest,
        kinds: Sequence[AssetKind] | None,
        first: int,
        after: str | None,
        search: str | None = None,
    ) -> Listing[Affected]:
        window = self.window(first, after, int, int, int)
        if window.after:
            # A new edge can move an asset to a nearer depth, and so from a coming page to a past one.
            question = question._replace(as_of=from_ticks(window.after[0]))
        wanted = None if kinds is None else tuple(dict.fromkeys(kinds))
        words = words_of(search)

        async def page() -> Page[Affected]:
            return await self._page(await self._reach(question), wanted, words, window)

        async def count() -> Count:
            reach = await self._reach(question)
            if wanted is None and not words and self.viewer.admin:
                return Count(len(reach.depths))
            tally = await self._tally(reach, words)
            return Count(sum(tally.get(kind, 0) for kind in (AssetKind if wanted is None else wanted)))

        return Listing(window, page, count, lambda item: (item.ticks, item.depth, item.asset.id))

    async def restricted(self, question: ImpactRequest) -> int:
        return 0 if self.viewer.admin else (await self._tally(await self._reach(question), ())).get(None, 0)

    async def owners(self, question: ImpactRequest) -> list[Owner]:
        return await self._owners(await self._reach(question))

    async def checks(self, question: ImpactRequest) -> list[Check]:
        return await self._checks(await self._reach(question))

    async def gaps(self, question: ImpactRequest) -> list[Gap]:
        found = await self.reader.gaps.kinds(await self._doubts(question))
        return [gap for gap in Gap if gap in found]

    async def blind_spots(self, question: ImpactRequest) -> list[GapCause]:
        return await self.reader.gaps.causes(await self._doubts(question))

    async def _doubts(self, question: ImpactRequest) -> Doubts:
        reach = await self._reach(question)
        doubts = reach.doubts
        doubts.changed = reach.changed()
        if await self.restricted(question):
            doubts.plain.add(Gap.HIDDEN)
        return doubts

    @batched
    async def reason(self, keys: list[tuple[_Sheet, int]]) -> Sequence[Reason]:
        """Explain why an asset is affected, by its sheet and its id. The reason's `via_id` may be a hidden asset."""
        frontiers = {sheet: sheet.reach.frontier for sheet, _ in keys}
        unwalked = [sheet for sheet, frontier in frontiers.items() if frontier is None]
        for depth, as_of in {sheet.reach.question[2:] for sheet in unwalked}:
            alike = [sheet for sheet in unwalked if sheet.reach.question[2:] == (depth, as_of)]
            asked = [(sheet.reach.question.asset_id, sheet.ids, list(sheet.reach.depths)) for sheet in alike]
            walks = await impact.towards(self.sql, asked, depth - 2, as_of)
            frontiers.update(zip(alike, (ImpactFrontier(levels[:depth]) for levels in walks), strict=True))
        inputs: dict[tuple[datetime, int], list[Input]] = {}
        for as_of in {sheet.reach.question.as_of for sheet in frontiers}:
            ids = list({asset_id for sheet, asset_id in keys if sheet.reach.question.as_of == as_of})
            found = await impact.inputs(self.sql, ids, as_of)
            inputs.update(zip(((as_of, asset_id) for asset_id in ids), found, strict=True))
        return [
            sheet.reach.explained(
                asset_id,
                (frontiers[sheet] or ImpactFrontier(())).reason(inputs[sheet.reach.question.as_of, asset_id]),
            )
            for sheet, asset_id in keys
        ]

    async def _reach(self, question: ImpactRequest) -> _Reach:
        asset_id, column_id, depth, as_of = question
        if self.viewer.shared:
            return _Reach(question, Doubts(0, as_of, {Gap.HIDDEN}))
        if column_id is None:
            return await self._of_asset(asset_id, depth, as_of)
        return await self._of_column((asset_id, column_id), depth, as_of)

    @batched
    async def _of_asset(self, ids: list[int], depth: int, as_of: datetime) -> Sequence[_Reach]:
        reaches = [_Reach.of(ImpactRequest(asset_id, None, depth, as_of)) for asset_id in ids]
        for reach, levels in zip(
            reaches, await impact.of_assets_with_asides(self.sql, ids, depth, as_of), strict=True
        ):
            for level in levels:
                reach.add_level(*level)
        return reaches

    @batched
    async def _of_column(
        self, starts: list[tuple[int, int]], depth: int, as_of: datetime
    ) -> Sequence[_Reach]:
        walks = await impact.of_columns(self.sql, starts, depth, as_of)
        return [
            _column_reach(ImpactRequest(*start, depth, as_of), levels)
            for start, levels in zip(starts, walks, strict=True)
        ]

    @batched
    async def _page(
        self,
        reaches: list[_Reach],
        kinds: tuple[AssetKind, ...] | None,
        words: tuple[str, ...],
        window: Window,
    ) -> Sequence[Page[Affected]]:
        limit = window.first + 1
        unfiltered = kinds is None and not words and self.viewer.admin
        waiting = [
            reach.after((window.after or ())[1:])[: limit if unfiltered else None] for reach in reaches
        ]
        found = await impact.first_visible(self.sql, waiting, kinds, self.patterns, limit, words)
        now = await impact.snapshot_time(self.sql)
        pages = []
        for reach, assets in zip(reaches, found, strict=True):
            sheet = _Sheet(reach, [asset.id for asset in assets])
            ticks = to_ticks(now if reach.question.as_of == PRESENT else reach.question.as_of)
            pages.append(
                Page([Affected(asset, reach.depths[asset.id], ticks, sheet) for asset in assets], window)
            )
        return pages

    @batched
    async def _owners(self, reaches: list[_Reach]) -> Sequence[list[Owner]]:
        return await owners.of_groups(self.sql, [reach.depths for reach in reaches], self.patterns)

    @batched
    async def _checks(self, reaches: list[_Reach]) -> Sequence[list[Check]]:
        ids = {asset_id for reach in reaches for asset_id in (*reach.changed(), *reach.depths)}
        found = [check for check in await checks.of_assets(self.sql, ids, self.patterns) if check.is_seen]
        return [reach.checks_among(found) for reach in reaches]

    @batched
    async def _tally(self, reaches: list[_Reach], words: tuple[str, ...]) -> Sequence[dict[str | None, int]]:
        return await impact.tally(self.sql, [tuple(reach.depths) for reach in reaches], self.patterns, words)


def _column_reach(question: ImpactRequest, levels: Sequence[Level]) -> _Reach:
    reach = _Reach.of(question)
    reach.frontier = ImpactFrontier(levels[: question.depth])
    reach.reached = ImpactFrontier(levels[: question.depth + 1])
    for level in levels[1:]:
        reach.add_level(
            level.depth, chain(level.touched, level.whole, level.unsure, level.pipelines), level.asides
        )
        if level.depth > question.depth:
            # More of an asset that is listed already: what reads that is not known either.
            if level.touched or level.whole or level.unsure:
                reach.doubts.plain.add(Gap.DEPTH)
        else:
            reach.doubts.steps |= dict.fromkeys(level.steps)
            reach.doubts.beyond_pipelines |= level.leaves_gap
    return reach
