"""Owners, and the descriptions and tags of columns."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from headwater.model.catalog.labels import Owner
from headwater.model.lineage.graphs import components
from headwater.reading.batching import batched
from headwater.reading.loader_group import LoaderGroup
from headwater.store.catalog import column_labels, owners
from headwater.store.catalog.column_labels import CopyStep


class Description(NamedTuple):
    text: str | None = None
    column_id: int | None = None
    """The column that it was given to."""


class Labels(LoaderGroup):
    """The ids that these loaders take must be of assets and columns that the viewer sees."""

    @batched
    async def owners(self, asset_ids: list[int]) -> Sequence[list[Owner]]:
        return [[] for _ in asset_ids] if self.viewer.shared else await owners.of_assets(self.sql, asset_ids)

    @batched
    async def all_owners(self, keys: list[tuple[()]]) -> Sequence[list[Owner]]:
        return [await owners.everyone(self.sql, self.patterns)] * len(keys)

    @batched
    async def tags(self, column_ids: list[int]) -> Sequence[list[str]]:
        return await column_labels.tags(self.sql, column_ids)

    @batched
    async def description(self, column_ids: list[int]) -> Sequence[Description]:
        """Load a column's own description, or else that of the column that it is a plain copy of."""
        found = _descriptions(await column_labels.copy_steps(self.sql, column_ids, self.patterns))
        return [found.get(column_id, Description()) for column_id in column_ids]


def _descriptions(steps: Mapping[int, CopyStep]) -> dict[int, Description]:
    """Pass descriptions down to copies. A copy of several columns gets one only where they all have the same."""
    found: dict[int, Description] = {}
    for component in components(steps, {column_id: step.sources for column_id, step in steps.items()}):
        first = steps[component[0]]
        if first.description:
            found[component[0]] = (
                Description(first.description, component[0]) if first.is_seen else Description()
            )
            continue
        sources = {source for member in component for source in steps[member].sources}.difference(component)
        arriving = [found[source] for source in sorted(sources)]
        agreed = len({description.text for description in arriving}) == 1
        found.update(dict.fromkeys(component, arriving[0] if agreed else Description()))
    return found
