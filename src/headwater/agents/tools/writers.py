"""The statements and jobs that write an asset."""

from headwater.agents.asking import Run, ask
from headwater.model.syncs.tables import Json

# Each input repeats the SQL that reads it.
MOST_INPUTS = 100
_WRITERS = """query($id: ID!, $limit: Int!) { node(id: $id) { ... on Asset {
  lineage(upstreamDepth: 1, downstreamDepth: 0, limit: $limit) {
    truncatedBy
    edges { hiddenSteps target { id } derivations { origin capture sql columnsKnown problems { message } } }
  }
} } }"""


async def load_writers(run: Run, asset_id: str) -> tuple[list[Json], bool]:
    """Return the distinct derivations into an asset, and whether its inputs were few enough to look at all."""
    graph = (await ask(run, _WRITERS, id=asset_id, limit=MOST_INPUTS + 1))["node"]["lineage"]
    distinct = {
        (writer["origin"], writer["capture"], writer["sql"], writer["columnsKnown"]): writer
        for edge in graph["edges"]
        if edge["target"]["id"] == asset_id
        for writer in edge["derivations"]
    }
    return list(distinct.values()), graph["truncatedBy"] != "LIMIT"
