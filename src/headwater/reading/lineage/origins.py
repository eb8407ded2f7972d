"""The root columns that a column's values, or a dataset's rows, come from."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from headwater.model.lineage.graphs import find_roots, reach
from headwater.model.records import PRESENT, Column
from headwater.reading.batching import batched
from headwater.reading.loader_group import LoaderGroup
from headwater.store.lineage import origins
from headwater.store.lineage.origins import ColumnStep, DatasetStep, Node


@dataclass(frozen=True, slots=True)
class ColumnSet:
    """The root columns that the viewer sees, whether they are complete, and how many more are hidden."""

    columns: Sequence[Column] = ()
    complete: bool = True
    restricted: int = 0
    hidden_dataset_ids: frozenset[int] = frozenset()
    passed: Collection[tuple[int, int]] = ()
    """For the origins of a version: each (dataset id, version id) on the way, hidden ones too."""
    as_of: datetime = PRESENT


NO_ORIGINS = ColumnSet()


def real_sources(steps: Mapping[Node, ColumnStep | DatasetStep]) -> dict[Node, list[Node]]:
    """Return the sources of each node, without its own partitions and synonyms that nothing else writes to."""

    def is_written(part: Node, seen: frozenset[Node]) -> bool:
        step = steps[part]
        others = (source for source in step.sources if source not in seen)
        return step.unsure or any(s[0] not in step.ways_back or is_written(s, seen | {part}) for s in others)

    return {
        node: [s for s in step.sources if s[0] not in step.ways_back or is_written(s, frozenset({node}))]
        if step.ways_back
        else step.sources
        for node, step in steps.items()
    }


class Origins(LoaderGroup):
    """Loaders for root columns.

    A key is (a column's or dataset's id, a version's id), for the lineage as it was for that version. With 0 for
    the version, it is the lineage at the time `as_of`. With a version, that time says which of its citations count.
    """

    @batched
    async def of_column(self, keys: list[Node], as_of: datetime = PRESENT) -> Sequence[ColumnSet]:
        steps, roots = await self._roots(keys, as_of)
        sources = real_sources(steps) if any(version_id for _, version_id in keys) else {}
        return [
            replace(
                self._column_set(steps, [roots[key]], True),
                passed={(steps[node].column.asset_id, node[1]) for node in reach(key, sources) if node[1]},
                as_of=as_of,
            )
            for key in keys
        ]

    async def of_property(self, property_id: int) -> ColumnSet:
        return NO_ORIGINS if self.viewer.shared else await self.of_column((property_id, 0))

    @batched
    async def of_rows(self, keys: list[Node], as_of: datetime = PRESENT) -> Sequence[ColumnSet]:
        datasets = await origins.dataset_ancestry(self.sql, keys, as_of)
        deciding = list({node for step in datasets.values() for node in step.deciding})
        steps, roots = await self._roots(deciding, as_of)
        sources = real_sources(datasets)
        sets = []
        for key in keys:
            passed = reach(key, sources)
            upstream = [datasets[node] for node in passed]
            found = (roots[node] for step in upstream for node in step.deciding)
            column_set = self._column_set(steps, found, not any(step.unsure for step in upstream))
            sets.append(replace(column_set, passed=passed if key[1] else (), as_of=as_of))
        return sets

    async def _roots(
        self, starts: Sequence[Node], as_of: datetime
    ) -> tuple[Mapping[Node, ColumnStep], Mapping[Node, tuple[frozenset[Node], bool]]]:
        steps = await origins.column_ancestry(self.sql, starts, as_of)
        unsure = {node for node, step in steps.items() if step.unsure}
        return steps, find_roots(starts, real_sources(steps), unsure)

    def _column_set(
        self, steps: Mapping[Node, ColumnStep], found: Iterable[tuple[Collection[Node], bool]], complete: bool
    ) -> ColumnSet:
        columns: dict[int, Column] = {}
        for roots, sure in found:
            columns.update((root[0], steps[root].column) for root in roots if not steps[root].counts_rows)
            complete = complete and sure
        # A property that nothing is mapped to is its own root, but no column.
        roots_found = [column for column in columns.values() if not column.is_property]
        hidden = [column for column in roots_found if not self.viewer.sees(column.asset)]
        seen = sorted(
            (column for column in roots_found if self.viewer.sees(column.asset)),
            key=lambda column: (column.asset, column.name),
        )
        return ColumnSet(seen, complete, len(hidden), frozenset(column.asset_id for column in hidden))
