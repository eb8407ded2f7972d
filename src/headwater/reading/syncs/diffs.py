"""How a dataset's rows differ between versions, as far as the viewer's clearances show it."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace

from headwater.model.catalog.health import Finding, FindingKind
from headwater.model.errors import NotFoundError
from headwater.model.paging import Count, Page, Window
from headwater.model.records import Run, Version
from headwater.model.syncs.diffs import Comparison, RowChange, RowCounts, pairing_columns
from headwater.model.syncs.removals import is_mass_removal, removal_warning, shrinkage
from headwater.model.syncs.tables import Cells
from headwater.reading.batching import batched
from headwater.reading.loader_group import Listing, LoaderGroup
from headwater.store.syncs import diffs, synced_versions
from headwater.store.syncs.synced_versions import SyncedVersion, require_rows


@dataclass(frozen=True, slots=True)
class Diff:
    """Two versions that can be compared, and how the viewer may compare them."""

    before: Version | None
    after: Version
    comparison: Comparison


class Diffs(LoaderGroup):
    """Its methods take versions and syncs that the viewer sees."""

    async def between(self, version: Version, from_number: int | None) -> Diff:
        """Compare a version with another of its dataset, by default the last synced one before it."""
        after = await self._with_rows(version)
        if from_number is None:
            previous = await self._previous(after)
            other = previous.version if previous else None
        elif not (other := await self.reader.versions.numbered((version.dataset_id, from_number))):
            raise NotFoundError(
                f"The dataset has no version {from_number}. Its `versions` lists those that it has."
            )
        before = await self._with_rows(other) if other else None
        return Diff(other, version, await self._comparison(before, after))

    async def changes(
        self, version: Version, from_number: int | None, first: int, after: str | None
    ) -> Listing[RowChange]:
        window = self.window(first, after, int)
        diff = await self.between(version, from_number)

        def ordered(change: RowChange) -> RowChange:
            return replace(
                change, before=_ordered(change.before, diff.before), after=_ordered(change.after, version)
            )

        async def page() -> Page[RowChange]:
            return (await self._page(diff.comparison, window)).map(ordered)

        async def count() -> Count:
            counts = await self.counts(diff.comparison)
            return Count(counts.added + counts.changed + counts.removed)

        return Listing(window, page, count, lambda change: (change.place,))

    @batched
    async def counts(self, comparisons: list[Comparison]) -> Sequence[RowCounts]:
        """Load the counts for a comparison that `between` gave."""
        return await diffs.count(self.sql, comparisons)

    async def of_sync(self, run: Run) -> RowCounts | None:
        """How many rows a sync added, changed and removed, or None where that is not known."""
        if run.unchanged:
            return RowCounts()
        after = await self._synced(run.version_id) if run.version_id else None
        if after is None or after.counts is None:
            return None
        before = await self._previous(after)
        comparison = await self._comparison(before, after)
        if before is None or not comparison.hidden:
            return after.counts
        # The stored counts include changes in hidden cells, so this viewer's are counted from the rows.
        return None if before.pruned or after.pruned else await self.counts(comparison)

    async def notices(self, run: Run) -> tuple[str, ...]:
        """A sync's notices, with a warning if it removed over half of the rows."""
        removal = await self._mass_removal(run.version_id) if run.version_id and not run.unchanged else None
        dataset = await self.reader.assets.by_id(run.asset_id) if removal else None
        if not (removal and dataset):
            return run.notices
        before = await self._synced(removal.before.id)
        earlier = (
            await self._unmended_removal(before.unmended_id, before.version.id)
            if before and before.unmended_id
            else None
        )
        return (
            *run.notices,
            removal_warning(dataset, removal.lost, removal.before, earlier.before if earlier else None),
        )

    async def restored_from(self, version: Version) -> Version | None:
        synced = await self._synced(version.id)
        return await self.reader.versions.by_id(synced.restored_id) if synced and synced.restored_id else None

    async def findings(self) -> list[Finding]:
        """The datasets that lost over half of their rows, and that nothing has mended since."""
        found = await asyncio.gather(*(self._finding(*ids) for ids in await self._unmended("all")))
        return [finding for finding in found if finding]

    async def _finding(self, removal_id: int, latest_id: int) -> Finding | None:
        if (removal := await self._unmended_removal(removal_id, latest_id)) is None:
            return None
        after = removal.after
        return Finding(
            FindingKind.MASS_REMOVAL, after.dataset_id, [], since=after.created_at, version_id=after.id
        )

    async def _unmended_removal(self, removal_id: int, latest_id: int) -> "_Removal | None":
        removal, latest = await self._mass_removal(removal_id), await self._synced(latest_id)
        if not (removal and latest):
            return None
        if removal.key_hidden and not is_mass_removal(
            shrinkage(removal.before, latest.version.row_count), removal.before
        ):
            return None
        return removal

    async def _mass_removal(self, version_id: int) -> "_Removal | None":
        after = await self._synced(version_id)
        if not (after and after.counts and after.counts.lost and (before := await self._previous(after))):
            return None
        key_hidden = (await self._comparison(before, after)).key_columns != _key_columns(before, after)
        lost = shrinkage(before.version, after.version.row_count) if key_hidden else after.counts.lost
        return (
            _Removal(before.version, after.version, lost, key_hidden)
            if is_mass_removal(lost, before.version)
            else None
        )

    async def _with_rows(self, version: Version) -> SyncedVersion:
        return require_rows(version, await self._synced(version.id), "compared")

    async def _previous(self, synced: SyncedVersion) -> SyncedVersion | None:
        return await self._synced(synced.previous_id) if synced.previous_id else None

    async def _comparison(self, before: SyncedVersion | None, after: SyncedVersion) -> Comparison:
        """A column that is hidden in either version is left out of both, or the visible cell would betray the other."""
        dataset_id = after.version.dataset_id
        whole = Comparison(
            dataset_id, before.version.id if before else 0, after.version.id, _key_columns(before, after)
        )
        if self.viewer.admin:
            return whole
        hidden: set[str] = set()
        for synced in filter(None, (before, after)):
            hidden |= await self.reader.versions.hidden_cells(synced.version)
        return whole.hiding(hidden)

    @batched
    async def _synced(self, ids: list[int]) -> Sequence[SyncedVersion | None]:
        return await synced_versions.by_ids(self.sql, ids)

    @batched
    async def _page(self, comparisons: list[Comparison], window: Window) -> Sequence[Page[RowChange]]:
        return await diffs.page(self.sql, comparisons, window)

    @batched
    async def _unmended(self, _: list[str]) -> Sequence[list[tuple[int, int]]]:
        return [await synced_versions.unmended(self.sql, self.patterns)]


@dataclass(frozen=True, slots=True)
class _Removal:
    before: Version
    after: Version
    lost: int
    key_hidden: bool
    """Whether the viewer may not see the key, and so learns only what the numbers of rows show."""


def _key_columns(before: SyncedVersion | None, after: SyncedVersion) -> tuple[str, ...]:
    latest_first = sorted(filter(None, (before, after)), key=lambda synced: -synced.version.id)
    return pairing_columns(
        [synced.key_columns for synced in latest_first], [synced.version.schema for synced in latest_first]
    )


def _ordered(cells: Cells | None, version: Version | None) -> Cells | None:
    if cells is None or version is None:
        return None
    return {field.name: cells[field.name] for field in version.schema if field.name in cells}
