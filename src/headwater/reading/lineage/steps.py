"""The column edges by which a value was made, as the version that it came from cites them."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from headwater.model.lineage.graphs import bridges, components
from headwater.model.lineage.reports import Flow
from headwater.model.objects.values import Decision
from headwater.model.records import ColumnEdge
from headwater.reading.batching import batched
from headwater.reading.lineage.origins import real_sources
from headwater.reading.loader_group import LoaderGroup
from headwater.store.lineage import column_edges, origins
from headwater.store.lineage.origins import ColumnStep, Node
from headwater.store.syncs import freshness


class StepGap(StrEnum):
    """Why the steps of a value may be incomplete."""

    COLUMNS_UNKNOWN = "COLUMNS_UNKNOWN"
    MIXED_LINEAGE = "MIXED_LINEAGE"
    HIDDEN = "HIDDEN"


class ValueSteps(NamedTuple):
    edges: list[ColumnEdge]
    """Each comes after those that lead to its source."""
    gaps: list[StepGap]


class _Mapping(NamedTuple):
    """A column within a version, and the property that a projection maps it to."""

    column: Node
    type_id: int
    property_id: int


class _Ancestry(NamedTuple):
    """All that is upstream of a batch of columns."""

    steps: Mapping[Node, ColumnStep]
    sources: Mapping[Node, Collection[Node]]
    edges: Mapping[tuple[int, Node], tuple[ColumnEdge, bool]]
    """By source column id and target, each edge and whether an expression of it is withheld."""
    mixed: Mapping[int, bool]
    """The versions with rows of other lineage than they cite, and whether those count as their own rows."""


class Steps(LoaderGroup):
    async def of_value(self, decision: Decision) -> ValueSteps:
        source, column = decision.winner.source, decision.winner.column
        if source.projection is None or column is None:
            return ValueSteps([], [])
        type_id = source.projection.type_id
        property_load = self.reader.columns.id_of((type_id, decision.name))
        column_id, property_id = await self.reader.columns.id_read_by(source, column), await property_load
        if not (column_id and property_id and source.version_id):
            return ValueSteps([], [StepGap.COLUMNS_UNKNOWN])
        return await self._into(_Mapping((column_id, source.version_id), type_id, property_id), source.as_of)

    @batched
    async def _into(self, mappings: list[_Mapping], as_of: datetime) -> Sequence[ValueSteps]:
        steps = await origins.column_ancestry(self.sql, [mapping.column for mapping in mappings], as_of)
        sources = {node: sorted(set(found)) for node, found in real_sources(steps).items()}
        # A projection is no part of a version, so a property stands in none.
        targets = [
            *(node for node in steps if sources[node]),
            *{(mapping.property_id, 0) for mapping in mappings},
        ]
        found = await column_edges.into_nodes(self.sql, targets, as_of, self.patterns)
        edges = {
            (edge.source_id, target): (edge, withheld)
            for target, arriving in zip(targets, found, strict=True)
            for edge, withheld in arriving
        }
        mixed = await freshness.mixing_lineage(self.sql, {version_id for _, version_id in steps}, as_of)
        return [self._assemble(mapping, _Ancestry(steps, sources, edges, mixed)) for mapping in mappings]

    def _assemble(self, mapping: _Mapping, ancestry: _Ancestry) -> ValueSteps:
        start, end = mapping.column, (mapping.property_id, 0)
        nodes = [node for component in components([start], ancestry.sources) for node in reversed(component)]
        seen = {end, *(node for node in nodes if self.viewer.sees(ancestry.steps[node].column.asset))}
        pairs = [*((source, node) for node in nodes for source in ancestry.sources[node]), (start, end)]
        # For a time before the projection was defined, no edge into the property is stored.
        mapped = ColumnEdge(start[0], mapping.type_id, mapping.property_id, (), (Flow.IDENTITY,))

        arriving: dict[Node, list[ColumnEdge]] = defaultdict(list)
        hidden = len(seen) <= len(nodes)
        for source, target in pairs:
            if source in seen and target in seen:
                edge, withheld = ancestry.edges.get((source[0], target), (mapped, False))
                arriving[target].append(edge)
                hidden = hidden or withheld
        for source, target, hidden_steps in bridges(pairs, seen.__contains__):
            asset_id = mapping.type_id if target == end else ancestry.steps[target].column.asset_id
            arriving[target].append(
                ColumnEdge(source[0], asset_id, target[0], (), (), hidden_steps=hidden_steps)
            )

        gaps = {
            StepGap.COLUMNS_UNKNOWN: any(ancestry.steps[node].unsure for node in nodes),
            # The value's own row is known to be of its version. Which rows of an input it was made from is not.
            StepGap.MIXED_LINEAGE: ancestry.mixed.get(start[1])
            or any(node[1] != start[1] and node[1] in ancestry.mixed for node in nodes),
            StepGap.HIDDEN: hidden,
        }
        edges = dict.fromkeys(edge for node in (*nodes, end) for edge in arriving[node])
        return ValueSteps(list(edges), [gap for gap, holds in gaps.items() if holds])
