import httpx
import pytest

from headwater.importers.sqlflow.decoding import read_sqlflow
from headwater.writing.lineage.interchange import import_lineage
from tests.importers.graphs import mappings_around

LINEAGE = "/api/v1/lineage"
GRAPH = "/sqlflow/generation/sqlflow/graph"


@pytest.fixture
def client(orchard, headwater):
    with (
        headwater.serving(HEADWATER_SQLFLOW_RELATION_LIMIT="3") as url,
        httpx.Client(base_url=url, timeout=60, trust_env=False) as client,
    ):
        yield client


def get(client, path, **params):
    return client.get(path, params=params).raise_for_status().json()


def pairs(lineage, side):
    names = {node["id"]: node["name"] for node in (lineage["entity"], *lineage["nodes"])}
    return {(names[e["fromEntity"]], names[e["toEntity"]]): e["lineageDetails"] for e in lineage[side]}


async def test_a_diagram_is_served_with_all_its_types_whatever_user_is_claimed(orchard, client, headwater):
    ids = await orchard.one('{ objectType(name: "Tree") { id objects { nodes { id key } } } }')
    diagram = get(client, "/api/lineage", objectTypeId=ids["id"], userId="picker-app")
    assert diagram == get(client, "/api/lineage", objectTypeId="Tree")
    assert diagram.keys() == {"nodes", "edges"}
    assert {tuple(node) for node in diagram["nodes"]} == {("id", "type", "name", "metadata", "depth")}
    assert {node["type"] for node in diagram["nodes"]} == {
        *("credential", "sync", "dataset", "time_series", "mapping", "object_type", "link_type")
    }
    assert {edge["type"] for edge in diagram["edges"]} == {"sources", "syncs", "backs", "maps_to", "links_to"}
    ends = {edge[end] for edge in diagram["edges"] for end in ("sourceId", "targetId")}
    assert ends == {node["id"] for node in diagram["nodes"]}

    tree = ids["objects"]["nodes"][0]
    own = get(client, "/api/lineage", objectId=tree["id"])
    assert own == get(client, "/api/lineage", objectTypeId="Tree", objectId=tree["key"]) != diagram
    assert client.get("/api/lineage").status_code == 400
    assert client.get("/api/lineage?objectTypeId=Bush").status_code == 404

    client.headers["Authorization"] = f"Bearer {headwater('token', 'create', 'picker-app').stdout.strip()}"
    restricted = get(client, "/api/lineage", objectTypeId="Tree", userId="owner")
    assert {node["type"] for node in restricted["nodes"]} == {"mapping", "object_type", "link_type"}
    assert client.get(f"{LINEAGE}/table/name/farm.trees").status_code == 404


async def test_openmetadata_s_operations_read_add_and_delete(orchard, client):
    trees, grades = (
        get(client, f"{LINEAGE}/table/name/{n}")["entity"]["id"] for n in ("farm.trees", "lab.grades")
    )
    lineage = get(client, f"{LINEAGE}/table/{trees}", upstreamDepth=2, downstreamDepth=0)
    assert {pair: details["source"] for pair, details in pairs(lineage, "upstreamEdges").items()} == {
        ("raw.survey", "staging.living"): "ViewLineage",
        ("staging.living", "farm.trees"): "QueryLineage",
    }
    assert lineage["downstreamEdges"] == []
    steps = get(client, f"{LINEAGE}/table/{trees}/column/variety", depth=5)
    assert [(step["fromColumns"], step["toColumn"], step.get("function")) for step in steps] == [
        (["staging.living.kind"], "farm.trees.variety", "LOWER"),
        (["raw.survey.kind"], "staging.living.kind", None),
    ]
    assert steps[1]["sqlQuery"].startswith("CREATE VIEW staging.living")
    assert get(client, f"{LINEAGE}/table/{trees}/column/variety", depth=1) == steps[:1]

    mapping = {"fromColumns": ["farm.trees.id"], "toColumn": "lab.grades.tree_id", "function": "DIRECT"}
    edge = {
        "fromEntity": trees,
        "toEntity": grades,
        "description": "Typed in",
        "lineageDetails": {"columnsLineage": [mapping]},
    }
    client.put(LINEAGE, json={"edge": edge}).raise_for_status()
    details = pairs(get(client, f"{LINEAGE}/table/{trees}"), "downstreamEdges")["farm.trees", "lab.grades"]
    assert (details["source"], details["description"], details["columnsLineage"]) == (
        "Manual",
        "Typed in",
        [mapping],
    )
    assert [client.delete(LINEAGE, params={"fromId": trees, "toId": grades}).status_code for _ in "12"] == [
        200,
        404,
    ]
    assert "farm.trees.id > lab.grades.tree_id" not in await mappings_around(orchard, "farm.trees")

    for response, status, message in (
        (client.put(LINEAGE, json={"edge": {"fromEntity": trees}}), 400, "`edge.toEntity` is missing"),
        (client.put(LINEAGE, json={"edge": {**edge, "toEntity": "x"}}), 404, "no entity with the id 'x'"),
        (client.get(f"{LINEAGE}/dashboard/{trees}"), 404, "no dashboard"),
        (client.get(f"{LINEAGE}/table/{trees}?upstreamDepth=-1"), 400, "whole number"),
        (client.get(f"{LINEAGE}/table/{trees}/column/varity"), 404, "Did you mean 'variety'"),
        (client.delete(LINEAGE), 400, "fromId"),
    ):
        assert response.status_code == status
        assert message in response.json()["errors"][0]["message"]


async def test_sqlflow_s_graph_is_served_for_any_encoding_of_the_request_and_can_be_imported(orchard, client):
    sql = "CREATE TABLE größe AS SELECT height + 1 AS h FROM farm.trees"
    fields = {"sqltext": sql, "dbvendor": "dbvpostgresql"}
    body = client.post(GRAPH, data=fields).json()
    assert (body["code"], body["data"]["mode"]) == (200, "global")
    assert client.post(GRAPH, json=fields).json() == body
    assert client.post(GRAPH, files={key: (None, value) for key, value in fields.items()}).json() == body
    upload = {"sqlfile": ("a.sql", sql.encode("utf-16"))}
    assert client.post(GRAPH, data={"dbvendor": "dbvpostgresql"}, files=upload).json() == body
    guessed = client.post(
        GRAPH, data={"dbvendor": "dbvpostgresql"}, files={"sqlfile": sql.encode("cp1252")}
    ).json()
    assert "Windows-1252" in guessed.pop("notices")[0]
    assert guessed == body

    assert await orchard.one('{ dataset(name: "größe") { id } }') is None
    await import_lineage(orchard.writer, [read_sqlflow(body, "answer", "default")])
    assert (await mappings_around(orchard, "größe"))["farm.trees.height > größe.h"] == ["TRANSFORMATION"]

    for types, complete in (("fdd,fdr", True), ("fdd", False)):
        filtered = client.post(
            GRAPH, data={"sqltext": f"{sql} WHERE height > 1", "showRelationType": types}
        ).json()
        assert {found.columns_known for found in read_sqlflow(filtered, "answer", "default").derivations} == {
            complete
        }

    assert (
        client.post(GRAPH, data={"sqltext": "SELECT * FROM farm.trees"}).json()["data"]["mode"] == "summary"
    )
    broken = client.post(GRAPH, data={"sqltext": "SELECT (("}).json()
    assert broken["data"]["sqlflow"]["errors"][0]["coordinates"][0]["x"] == 1
    for refused in (
        client.post(GRAPH, data={**fields, "dbvendor": "dbvnone"}),
        client.post(GRAPH, json=[]),
        client.post(GRAPH),
        client.post(GRAPH, content=b"x", headers={"content-type": "multipart/form-data; boundary=b"}),
    ):
        assert refused.status_code == refused.json()["code"] == 400
        assert refused.json()["error"]
