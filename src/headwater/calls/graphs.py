"""The assets around a dataset, for `Store.graph`."""

from headwater.calls.asking import ask
from headwater.calls.starts import find_start
from headwater.model.catalog.names import AssetKind, AssetName
from headwater.model.drawing.graphs import GraphEdge, LineageGraph
from headwater.remote.calls import served
from headwater.writing.writer import Writer

_GRAPH = """
query Graph($id: ID!, $up: Int!, $down: Int!, $limit: Int!) { node(id: $id) { ... on Dataset {
  lineage(upstreamDepth: $up, downstreamDepth: $down, limit: $limit) {
    truncatedBy restricted
    nodes { asset { id kind namespace name } }
    edges { source { id } target { id } hiddenSteps }
  }
} } }"""


@served()
async def load_graph(
    writer: Writer, dataset: str, namespace: str | None, upstream: int, downstream: int, limit: int
) -> LineageGraph:
    _, start_id = await find_start(writer, dataset, None, namespace)
    found = (await ask(writer, _GRAPH, id=start_id, up=upstream, down=downstream, limit=limit))["node"][
        "lineage"
    ]
    assets = (node["asset"] for node in found["nodes"])
    names = {
        asset["id"]: AssetName(AssetKind(asset["kind"]), asset["namespace"], asset["name"])
        for asset in assets
    }
    edges = (
        GraphEdge(names[edge["source"]["id"]], names[edge["target"]["id"]], edge["hiddenSteps"])
        for edge in found["edges"]
    )
    return LineageGraph(tuple(names.values()), tuple(edges), found["truncatedBy"], found["restricted"])
