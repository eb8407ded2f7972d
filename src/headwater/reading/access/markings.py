"""Why a column or a property is marked."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from headwater.model.access.markings import Holder, MarkingPath, marking_paths
from headwater.model.records import Column
from headwater.reading.batching import batched
from headwater.reading.loader_group import LoaderGroup, gathered
from headwater.store.access import markings


@dataclass(frozen=True, slots=True)
class MarkingReason:
    marking: str
    kept: bool
    through_rows: bool
    source: Column | None
    path: list[Column]
    hidden_steps: int


class Markings(LoaderGroup):
    async def reasons(self, column_id: int) -> list[MarkingReason]:
        """Of a column or property that the viewer sees."""
        found = [] if self.viewer.shared else await self._trails(column_id)
        ids = {holder for trail in found for holder in trail.holders if holder > 0}
        seen = {each.id: each for each in await gathered(map(self.reader.columns.by_id, ids))}
        return [
            MarkingReason(
                trail.marking,
                trail.kept,
                any(holder < 0 for holder in trail.holders),
                source if (source := seen.get(trail.holders[0])) and not source.is_property else None,
                [seen[each] for each in trail.holders if each in seen and not seen[each].is_property],
                sum(holder > 0 and holder not in seen for holder in trail.holders),
            )
            for trail in found
        ]

    @batched
    async def unmarked(self, ids: list[int]) -> Sequence[list[str]]:
        return await markings.unmarked(self.sql, ids)

    @batched
    async def _trails(self, ids: list[int]) -> Sequence[list[MarkingPath]]:
        region = await markings.marked_upstream(self.sql, ids)
        states = await markings.holders(self.sql, region)
        sources: dict[Holder, list[Holder]] = defaultdict(list)
        for source, target, _ in sorted(await markings.flows_into(self.sql, region)):
            sources[target].append(source)
        # Columns before rows, so that of two ways as short the plainer one is told.
        ordered = {target: found[::-1] for target, found in sources.items()}
        return [list(marking_paths(each, states, ordered)) for each in ids]
