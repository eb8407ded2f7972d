"""Why a column or a property is marked."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from headwater.model.access.markings import Holder, MarkingPath, holding_values, marking_paths
from headwater.model.lineage.ways import carrying
from headwater.model.records import Column
from headwater.reading.batching import batched
from headwater.reading.loader_group import LoaderGroup, gathered
from headwater.store.access import markings
from headwater.store.lineage.ways import ways_into


@dataclass(frozen=True, slots=True)
class MarkingReason:
    """One place that a marking comes from, and a shortest path from there, as the viewer sees it."""

    marking: str
    kept: bool
    through_rows: bool
    source: Column | None
    path: list[Column]
    hidden_steps: int


class Markings(LoaderGroup):
    async def reasons(self, column_id: int) -> list[MarkingReason]:
        """Explain each marking of a column or property that the viewer sees."""
        found = [] if self.viewer.shared else await self._paths(column_id)
        ids = {holder for path in found for holder in path.holders if holder > 0}
        seen = {column.id: column for column in await gathered(map(self.reader.columns.by_id, ids))}
        return [
            MarkingReason(
                path.marking,
                path.kept,
                any(holder < 0 for holder in path.holders),
                source if (source := seen.get(path.holders[0])) and not source.is_property else None,
                [seen[holder] for holder in path.holders if holder in seen and not seen[holder].is_property],
                sum(holder > 0 and holder not in seen for holder in path.holders),
            )
            for path in found
        ]

    @batched
    async def unmarked(self, ids: list[int]) -> Sequence[list[str]]:
        """The markings that an administrator stopped at a column or property."""
        return await markings.unmarked(self.sql, ids)

    @batched
    async def _paths(self, ids: list[int]) -> Sequence[list[MarkingPath]]:
        region = await markings.marked_upstream(self.sql, ids)
        states = await markings.holders(self.sql, region)
        sources: dict[Holder, list[Holder]] = defaultdict(list)
        ways, values_only = await ways_into(self.sql, region), await markings.values_only(self.sql)
        for source, target in sorted((way.source, way.target) for way in ways):
            sources[target].append(source)
        # Columns before rows, so that of two equally short paths the plainer one is reported.
        ordered = {target: found[::-1] for target, found in sources.items()}
        passing = carrying(ways)
        return [list(marking_paths(column_id, states, ordered, values_only, passing)) for column_id in ids]

    async def of_values(self, column: Column) -> list[str]:
        """Those of a column's markings whose values it may hold."""
        holders = await gathered(map(self.holding_values, column.markings))
        return [marking for marking, ids in zip(column.markings, holders, strict=True) if column.id in ids]

    @batched
    async def holding_values(self, names: list[str]) -> Sequence[frozenset[Holder]]:
        """Load all that may hold a marking's values, whether hidden or not."""
        region = {asset_id for name in names for asset_id in await markings.assets_with(self.sql, name)}
        states, ways = await markings.holders(self.sql, region), await ways_into(self.sql, region)
        return [frozenset(holding_values(name, states, ways)) for name in names]
