"""The graph around an asset or a column with all its details, for other tools' formats."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import replace
from itertools import chain
from typing import TypeVar

from headwater.model.lineage.graphs import Truncation
from headwater.model.lineage.interchange import EdgeDerivation, Extract, ExtractColumnEdge, ExtractEdge
from headwater.model.lineage.reports import ColumnFlow, Direction
from headwater.model.records import Asset, Column, ColumnEdge, Edge, StoredDerivation, as_full
from headwater.reading.loader_group import LoaderGroup

T = TypeVar("T")


async def _by_id(load: Callable[[int], Awaitable[T | None]], ids: Iterable[int | None]) -> dict[int, T]:
    loads = {key: load(key) for key in ids if key is not None}
    return {key: found for key, loading in loads.items() if (found := await loading) is not None}


def _is_detail(edge: Edge, derivation: StoredDerivation, start: Asset) -> bool:
    """Whether the edge only joins a pipeline to the ends of an edge that it carries out."""
    if derivation.pipeline_id in (start.id, derivation.target_id):
        return False
    return derivation.pipeline_id in (edge.source_id, edge.target_id)


class Extracts(LoaderGroup):
    async def around(self, start: Asset, upstream_depth: int | None, downstream_depth: int | None) -> Extract:
        """Extract the graph around an asset. A depth of None goes all the way."""
        reader, limit = self.reader, self.reader.settings.max_lineage_nodes
        up, down = (
            limit if depth is None else min(depth, limit) for depth in (upstream_depth, downstream_depth)
        )
        graph = await reader.graphs.lineage(start, up, down, None, limit)
        assets = {node.asset.id: as_full(node.asset) for node in graph.nodes}
        upstream = {node.asset.id for node in graph.nodes if node.direction is Direction.UPSTREAM}
        edges = await reader.graphs.edges(graph)
        derivations = await self._derivations(edges, start)
        extracted = [
            ExtractEdge(
                assets[edge.source_id],
                assets[edge.target_id],
                edge.target_id == start.id or (edge.source_id != start.id and edge.target_id in upstream),
                derivations[edge],
                edge.hidden_steps,
            )
            for edge in edges
            if derivations[edge] or edge.hidden_steps
        ]
        return Extract(list(assets.values()), extracted, graph.truncated_by is Truncation.LIMIT)

    async def of_column(self, start: Column, direction: Direction, depth: int) -> list[ExtractColumnEdge]:
        """Extract a column's lineage, with one edge for each column that others feed, nearest first."""
        reader, limit = self.reader, self.reader.settings.max_lineage_nodes
        graph = await reader.column_graphs.lineage(start, direction, min(depth, limit), None, limit)
        into: dict[int, list[ColumnEdge]] = defaultdict(list)
        for edge in await reader.column_graphs.edges(graph):
            if edge.target_id:
                into[edge.target_id].append(edge)
        newest = {
            target: max(chain.from_iterable(edge.derivation_ids for edge in edges), default=None)
            for target, edges in into.items()
        }
        derivations = await _by_id(reader.graphs.derivation, newest.values())
        names = {node.column.id: (node.column.asset, node.column.name) for node in graph.reached}
        return [
            ExtractColumnEdge(
                [names[edge.source_id] for edge in into[target]],
                name,
                next((edge.function for edge in into[target] if edge.function), None),
                derivations[newest_id].sql if (newest_id := newest[target]) else None,
            )
            for target, name in names.items()
            if target in into
        ]

    async def _derivations(self, edges: list[Edge], start: Asset) -> dict[Edge, list[EdgeDerivation]]:
        """Load each edge's derivations, with their pipelines and column flows."""
        reader = self.reader
        derivations = await _by_id(
            reader.graphs.derivation, chain.from_iterable(edge.derivation_ids for edge in edges)
        )
        pipelines = await _by_id(
            reader.assets.by_id, (derivation.pipeline_id for derivation in derivations.values())
        )
        asserted = [
            (edge, derivations[derivation_id])
            for edge in edges
            for derivation_id in dict.fromkeys(edge.derivation_ids)
            if not _is_detail(edge, derivations[derivation_id], start)
        ]
        mappings = await asyncio.gather(
            *(
                reader.column_graphs.along(replace(edge, derivation_ids=(derivation.id,)))
                for edge, derivation in asserted
            )
        )
        ends = (
            end for found in mappings for mapping in found for end in (mapping.source_id, mapping.target_id)
        )
        columns = await _by_id(reader.columns.by_id, ends)
        by_edge: dict[Edge, list[EdgeDerivation]] = defaultdict(list)
        for (edge, derivation), found in zip(asserted, mappings, strict=True):
            flows = tuple(
                ColumnFlow(
                    columns[mapping.source_id].asset,
                    columns[mapping.source_id].name,
                    columns[mapping.target_id].name if mapping.target_id else None,
                    frozenset(mapping.flows),
                    mapping.function,
                    mapping.expression,
                )
                for mapping in found
            )
            by_edge[edge].append(
                EdgeDerivation(derivation, pipelines.get(derivation.pipeline_id or 0), flows)
            )
        return by_edge
