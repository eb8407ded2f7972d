"""The stored lineage, as a client of the API sees it, in a form that a test can state in a line."""

from tests.harness import column_names


async def flows(hw, dataset, as_of=None):
    """The column edges into a dataset: "source.column -> column FLOWS", with * for all of it."""
    found = await hw.one(
        """query($name: String!, $at: DateTime) { dataset(name: $name) {
          lineage(upstreamDepth: 1, downstreamDepth: 0, asOf: $at) { edges { target { name }
            columns { flows source { name dataset { name } } target { name } } } } } }""",
        name=dataset,
        at=as_of,
    )
    return {
        f"{c['source']['dataset']['name']}.{c['source']['name']} -> {(c['target'] or {'name': '*'})['name']} "
        + ",".join(sorted(c["flows"]))
        for edge in found["lineage"]["edges"]
        if edge["target"]["name"] == dataset
        for c in edge["columns"]
    }


async def derivations(hw, dataset):
    """By the name of the input."""
    found = await hw.one(
        """query($name: String!) { dataset(name: $name) { lineage(upstreamDepth: 1, downstreamDepth: 0) {
          edges { source { name } target { name } derivations {
            capture origin columnsKnown pipeline { name } problems { message file span { line } } } } } } }""",
        name=dataset,
    )
    edges = found["lineage"]["edges"]
    return {e["source"]["name"]: e["derivations"][0] for e in edges if e["target"]["name"] == dataset}


async def origins(hw, dataset, column):
    found = await hw.one(
        """query($name: String!, $column: String!) { dataset(name: $name) {
          column(name: $column) { origins { columns { name dataset { name } } } } } }""",
        name=dataset,
        column=column,
    )
    return column_names(found["column"]["origins"])


async def neighbours(hw, name, side="upstream", kind="DATASET"):
    found = await hw.one(
        f"query($name: String!) {{ asset(kind: {kind}, name: $name) {{ {side} {{ nodes {{ name }} }} }} }}",
        name=name,
    )
    return {node["name"] for node in found[side]["nodes"]}


async def columns(hw, dataset):
    found = await hw.one(
        "query($name: String!) { dataset(name: $name) { columns { name dataType } } }", name=dataset
    )
    return {column["name"]: column["dataType"] for column in found["columns"]}


async def dataset_names(hw):
    return {node["name"] for node in (await hw.one("{ datasets { nodes { name } } }"))["nodes"]}
