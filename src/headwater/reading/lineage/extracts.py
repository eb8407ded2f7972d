"""The graph around an asset or a column with all its details, for other tools' formats."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import replace
from typing import TypeVar

from headwater.model.lineage.graphs import Truncation
from headwater.model.lineage.interchange import EdgeDerivation, Extract, ExtractColumnEdge, ExtractEdge
from headwater.model.lineage.reports import ColumnFlow, Direction
from headwater.model.records import Asset, Column, ColumnEdge, Edge, StoredDerivation, as_full
from headwater.reading.loader_group import LoaderGroup

T = TypeVar("T")


async def _by_id(load: Callable[[int], Awaitable[T | None]], ids: Iterable[int | None]) -> dict[int, T]:
    loads = {each: load(each) for each in ids if each is not None}
    return {each: found for each, loading in loads.items() if (found := await loading) is not None}


def _is_detail(edge: Edge, derivation: StoredDerivation, start: Asset) -> bool:
    """Whether the edge only joins a pipeline to the ends of an edge that it carries out."""
    if derivation.pipeline_id in (start.id, derivation.target_id):
        return False
    return derivation.pipeline_id in (edge.source_id, edge.target_id)


class Extracts(LoaderGroup):
    async def around(self, start: Asset, upstream_depth: int | None, downstream_depth: int | None) -> Extract:
        """A depth of None goes all the way."""
        reader, limit = self.reader, self.reader.settings.max_lineage_nodes
        up, down = (
            limit if depth is None else min(depth, limit) for depth in (upstream_depth, downstream_depth)
        )
        graph = await reader.graphs.lineage(start, up, down, None, limit)
        assets = {node.asset.id: as_full(node.asset) for node in graph.nodes}
        upstream = {node.asset.id for node in graph.nodes if node.direction is Direction.UPSTREAM}
        edges = await reader.graphs.edges(graph)
        accounts = await self._accounts(edges, start)
        steps = [
            ExtractEdge(
                assets[edge.source_id],
                assets[edge.target_id],
                edge.target_id == start.id or (edge.source_id != start.id and edge.target_id in upstream),
                accounts[edge],
                edge.hidden_steps,
            )
            for edge in edges
            if accounts[edge] or edge.hidden_steps
        ]
        return Extract(list(assets.values()), steps, graph.truncated_by is Truncation.LIMIT)

    async def of_column(self, start: Column, direction: Direction, depth: int) -> list[ExtractColumnEdge]:
        """Nearest first."""
        reader, limit = self.reader, self.reader.settings.max_lineage_nodes
        graph = await reader.column_graphs.lineage(start, direction, min(depth, limit), None, limit)
        into: dict[int, list[ColumnEdge]] = defaultdict(list)
        for edge in await reader.column_graphs.edges(graph):
            if edge.target_id:
                into[edge.target_id].append(edge)
        newest = {
            n: max((d for e in edges for d in e.derivation_ids), default=None) for n, edges in into.items()
        }
        derivations = await _by_id(reader.graphs.derivation, newest.values())
        names = {node.column.id: (node.column.asset, node.column.name) for node in graph.reached}
        return [
            ExtractColumnEdge(
                [names[edge.source_id] for edge in into[target]],
                name,
                next((edge.function for edge in into[target] if edge.function), None),
                derivations[told].sql if (told := newest[target]) else None,
            )
            for target, name in names.items()
            if target in into
        ]

    async def _accounts(self, edges: list[Edge], start: Asset) -> dict[Edge, list[EdgeDerivation]]:
        reader = self.reader
        derivations = await _by_id(
            reader.graphs.derivation, (d for edge in edges for d in edge.derivation_ids)
        )
        pipelines = await _by_id(reader.assets.by_id, (each.pipeline_id for each in derivations.values()))
        told = [
            (edge, derivations[each])
            for edge in edges
            for each in dict.fromkeys(edge.derivation_ids)
            if not _is_detail(edge, derivations[each], start)
        ]
        mappings = await asyncio.gather(
            *(reader.column_graphs.along(replace(edge, derivation_ids=(each.id,))) for edge, each in told)
        )
        ends = (end for found in mappings for each in found for end in (each.source_id, each.target_id))
        columns = await _by_id(reader.columns.by_id, ends)
        accounts: dict[Edge, list[EdgeDerivation]] = defaultdict(list)
        for (edge, derivation), found in zip(told, mappings, strict=True):
            flows = tuple(
                ColumnFlow(
                    columns[each.source_id].asset,
                    columns[each.source_id].name,
                    columns[each.target_id].name if each.target_id else None,
                    frozenset(each.flows),
                    each.function,
                    each.expression,
                )
                for each in found
            )
            accounts[edge].append(
                EdgeDerivation(derivation, pipelines.get(derivation.pipeline_id or 0), flows)
            )
        return accounts
