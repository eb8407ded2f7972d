"""Building, for many questions at once, the graph of the SQL and the inputs that made each dataset."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from typing import TypeAlias

from headwater.model.provenance.graphs import TableGraph, WriterSql
from headwater.reading.provenance.lineage import Lineage, Node

MOST_DATASETS = 300
"""How many datasets one graph looks through."""

Start: TypeAlias = tuple[Node, Callable[[Lineage, Node], bool]]
"""A dataset, and the test of which datasets upstream are looked through."""


@dataclass
class Graph:
    """A `TableGraph`, with what the store knows of each of its places."""

    nodes: list[Node]
    through: set[Node] = field(default_factory=set)
    tables: TableGraph = ()
    hidden: set[int] = field(default_factory=set)
    """The ids of the datasets that the viewer may not see."""
    is_readable: bool = True
    """Whether the viewer may see all of its datasets and SQL, so that an answer may quote them."""


async def build_graphs(lineage: Lineage, starts: Collection[Start]) -> dict[Start, Graph]:
    """The statements that this takes follow the depth of the graphs, and not their number."""
    graphs = {start: Graph([start[0]]) for start in starts}
    frontier = {start: [start[0]] for start in starts}
    while frontier:
        await lineage.fetch({node for nodes in frontier.values() for node in nodes})
        reached = {}
        for start, nodes in frontier.items():
            graph, looks_through = graphs[start], start[1]
            graph.through.update(nodes)
            read = (lineage.inputs(node, writer) for node in nodes for writer in lineage.with_sql(node))
            new = [
                node
                for node in dict.fromkeys(node for found in read for node in found)
                if node not in graph.nodes
            ]
            graph.nodes += new
            deeper = [node for node in new if looks_through(lineage, node)]
            if deeper and len(graph.through) + len(deeper) <= MOST_DATASETS:
                reached[start] = deeper
        frontier = reached
    for graph in graphs.values():
        _describe(lineage, graph)
    return graphs


def _describe(lineage: Lineage, graph: Graph) -> None:
    places, tables = {node: place for place, node in enumerate(graph.nodes)}, []
    graph.hidden = {node.dataset_id for node in graph.nodes if not lineage.viewer.sees(lineage.dataset(node))}
    for node in graph.nodes:
        writers, used = [], lineage.with_sql(node) if node in graph.through else []
        for writer in used:
            graph.is_readable &= writer.is_readable and not graph.hidden
            inputs = tuple(places[found] for found in lineage.inputs(node, writer))
            writers.append(WriterSql(writer.sql or "", lineage.dialect(node, writer), inputs))
        is_unrepeatable = any(own.is_unrepeatable or node.dataset_id in own.input_ids for own in used)
        tables.append(replace(lineage.table(node), writers=tuple(writers), is_unrepeatable=is_unrepeatable))
    graph.tables = tuple(tables)
