import json
import uuid

from headwater.model.lineage.reports import Capture
from tests.api.graphs import ask, by_asset, id_of, impact, names, now, seeing, step, store

ADD = """mutation($source: ID!, $target: ID!, $columns: [ColumnMappingInput!], $sql: String, $pipeline: ID,
                  $capture: Capture! = MANUAL) {
  addLineage(source: $source, target: $target, columns: $columns, sql: $sql, pipeline: $pipeline, capture: $capture) {
    derivations { capture createdBy columnsKnown pipeline { name } }
    columns { source { name } target { name } flows function } } }"""
REMOVE = "mutation($source: ID!, $target: ID!) { removeLineage(source: $source, target: $target) }"
RETRACT = "mutation($origin: String!, $target: ID) { retractOrigin(origin: $origin, target: $target) }"
DELETE = "mutation($id: ID!) { deleteAsset(id: $id) }"
TABLES = "CREATE TABLE a (x int, y int); CREATE TABLE b (x int, y int)"


def same(*columns):
    return [{"fromColumns": [name], "toColumn": name} for name in columns]


async def ends(hw, source="a", target="b"):
    return {"source": await id_of(hw, source), "target": await id_of(hw, target)}


async def captures(hw):
    """Of each column edge out of `a`."""
    edges = (await ask(hw, "a", "lineage { edges { columns { source { name } derivations { capture } } } }"))[
        "edges"
    ]
    return {
        c["source"]["name"]: sorted(d["capture"] for d in c["derivations"])
        for e in edges
        for c in e["columns"]
    }


async def downstream(hw, dataset, arguments="limit: 10"):
    graph = await ask(
        hw, dataset, f"lineage(upstreamDepth: 0, {arguments}) {{ nodes {{ asset {{ name }} }} }}"
    )
    return [node["asset"]["name"] for node in graph["nodes"][1:]]


async def test_a_manual_edge_survives_a_rescan_and_its_retraction(hw):
    await hw.import_sql(TABLES, "tables")
    await hw.import_sql("INSERT INTO b (x) SELECT x FROM a", "scan")
    await hw.one(ADD, **await ends(hw), columns=same("x", "y"))
    await hw.import_sql("INSERT INTO b (x) SELECT x + 1 FROM a", "scan")
    assert await captures(hw) == {"x": ["MANUAL", "QUERY"], "y": ["MANUAL"]}
    assert [await hw.one(RETRACT, origin="scan") for _ in range(2)] == [1, 0]
    assert await captures(hw) == {"x": ["MANUAL"], "y": ["MANUAL"]}


async def test_removing_a_manual_edge_leaves_what_others_assert(hw):
    await hw.import_sql(f"{TABLES}; INSERT INTO b (x) SELECT x FROM a")
    await hw.one(ADD, **await ends(hw), columns=same("y"))
    assert [await hw.one(REMOVE, **await ends(hw)) for _ in range(2)] == [True, False]
    assert await captures(hw) == {"x": ["QUERY"]}


async def test_adding_again_replaces_the_manual_edge_with_any_capture(hw):
    await hw.import_sql(TABLES)
    job = await hw.one('mutation { createPipeline(name: "copy") { id } }')
    mapping = {"fromColumns": ["X", "y"], "toColumn": "x", "function": "CONCAT"}
    edge = await hw.one(ADD, **await ends(hw), columns=[mapping], pipeline=job["id"])
    assert edge["derivations"] == [
        {"capture": "MANUAL", "createdBy": "owner", "columnsKnown": True, "pipeline": {"name": "copy"}}
    ]
    assert [(c["source"]["name"], c["function"]) for c in edge["columns"]] == [
        ("x", "CONCAT"),
        ("y", "CONCAT"),
    ]
    for capture in Capture:
        edge = await hw.one(ADD, **await ends(hw), capture=capture.value)
        assert ([derivation["capture"] for derivation in edge["derivations"]], edge["columns"]) == (
            [capture],
            [],
        )
    assert await hw.one(REMOVE, **await ends(hw))
    assert await downstream(hw, "a") == []


async def test_a_wrong_manual_edge_is_refused_with_the_fix(hw):
    await hw.import_sql(TABLES)
    pair = await ends(hw)
    for change, message in [
        ({"columns": same("z")}, "has no column 'z'. Choose from: x, y."),
        ({"columns": [{"fromColumns": [], "toColumn": "x"}]}, "Name at least one"),
        ({"target": pair["source"]}, "the same asset"),
        ({"pipeline": pair["source"]}, "is no pipeline"),
        ({"source": "nonsense"}, "not the id of an asset"),
        ({"sql": "\x00"}, "NUL"),
    ]:
        assert message in (await hw.error(ADD, **pair | change))["message"]
    assert await downstream(hw, "a") == []


async def test_writes_need_grants_and_confirm_nothing_hidden(hw):
    await hw.import_sql(f"{TABLES}; CREATE VIEW wages AS SELECT x FROM a", "script")
    pair, wages = await ends(hw), await id_of(hw, "wages")
    reader, writer = seeing(hw, "a", "b"), seeing(hw, "a", "b", write=["*"])
    await hw.one(ADD, **pair, sql="INSERT INTO b SELECT * FROM a JOIN Wages USING (x)")
    assert "ages" not in json.dumps(await ask(reader, "b", "lineage { edges { derivations { sql } } }"))
    for document, variables in [
        (ADD, pair),
        (REMOVE, pair),
        (DELETE, {"id": pair["target"]}),
        (RETRACT, {"origin": "manual edge from dataset 'a' in 'default'"}),
        ('mutation($id: ID!) { describeAsset(id: $id, addTags: ["t"]) { id } }', {"id": pair["target"]}),
        ('mutation { createDashboard(name: "b") { id } }', {}),
    ]:
        assert (await reader.error(document, **variables))["extensions"]["code"] == "FORBIDDEN", document
    error = await writer.error(ADD, **pair | {"source": wages})
    assert (error["extensions"]["code"], "wages" in error["message"]) == ("NOT_FOUND", False)
    assert await writer.one(RETRACT, origin="script") == 0


async def test_markings_follow_a_manual_edge(orchard):
    await orchard.import_sql("CREATE TABLE export (who text)")
    mapping = [{"fromColumns": ["planter"], "toColumn": "who"}]
    await orchard.one(ADD, **await ends(orchard, "farm.trees", "export"), columns=mapping)
    assert await ask(orchard, "export", "columns { markings }") == [{"markings": ["personal"]}]


async def test_a_deleted_job_no_longer_joins_two_halves(hw):
    await store(
        hw,
        step("seed", "sprout", job="sow"),
        step("sprout", "plant", job="grow"),
        step("plant", "crop", job="reap"),
    )
    then, grow = await now(hw), await id_of(hw, "grow", "PIPELINE")
    assert [await hw.one(DELETE, id=grow) for _ in range(2)] == [True, False]
    assert await downstream(hw, "seed") == ["sprout"]
    assert list((await impact(hw, "seed", "x"))["affected"]) == ["sprout", "sow"]
    assert await downstream(hw, "seed", f'asOf: "{then}"') == ["sprout", "plant", "crop"]
    assert names(await hw.one("{ assets(kinds: [PIPELINE]) { nodes { name } } }")) == ["reap", "sow"]


async def test_one_target_of_an_origin_can_be_retracted(hw):
    await store(hw, step("files", "north", job="copy"), step("files", "south", job="copy"))
    assert await hw.one(RETRACT, origin="copy", target=await id_of(hw, "north")) == 1
    assert await downstream(hw, "files") == ["south"]


async def test_a_retracted_script_stays_away_when_its_input_changes(hw):
    await hw.import_sql("CREATE TABLE a (x int)", "tables")
    await hw.import_sql("CREATE VIEW v AS SELECT * FROM a", "views")
    await hw.one(RETRACT, origin="views")
    await hw.import_sql("CREATE TABLE a (x int, y int)", "tables")
    assert await downstream(hw, "a") == []


async def test_dashboards_and_models_are_created_connected_described_and_deleted(hw):
    await hw.import_sql(TABLES)
    made = await hw.query(
        """mutation { board: createDashboard(name: "Sales", url: "https://bi.example/1", tags: ["old"]) { id url }
          model: createMlModel(name: "Churn", description: "Who leaves") { id } }"""
    )
    board, model = made["board"]["id"], made["model"]["id"]
    a, b = (await ends(hw)).values()
    await hw.one(ADD, source=a, target=board, columns=same("x"))
    await hw.one(ADD, source=a, target=model, columns=same("y"))
    await hw.one(ADD, source=model, target=b)
    assert by_asset(await impact(hw, "a", "x"), "effect") == {"Sales": "VALUES"}
    assert by_asset(await impact(hw, "a", "y"), "effect") == {"Churn": "VALUES", "b": "UNKNOWN"}

    described = await hw.query(
        """mutation($board: ID!, $model: ID!) {
          board: describeAsset(id: $board, description: "Daily", addTags: ["key", "key"], removeTags: ["old"]) {
            description tags }
          model: describeAsset(id: $model, description: "") { description } }""",
        board=board,
        model=model,
    )
    assert described == {"board": {"description": "Daily", "tags": ["key"]}, "model": {"description": None}}
    assert names(await hw.one('{ assets(tag: "key") { nodes { name } } }')) == ["Sales"]

    assert await hw.one(DELETE, id=model)
    assert await downstream(hw, "a") == ["Sales"]
    assert names(await ask(hw, "b", "upstream { nodes { name } }")) == []
    assert (await hw.one('mutation { createMlModel(name: "Churn") { id } }'))["id"] == model
    refused = await hw.error('mutation { createDashboard(name: "x", url: "javascript:go()") { id } }')
    assert "https://" in refused["message"]


async def test_what_a_definition_made_is_changed_there(orchard):
    for document, variables in [
        (DELETE, {"id": await id_of(orchard, "Growth", "DASHBOARD")}),
        (DELETE, {"id": await id_of(orchard, "farm.trees")}),
        (RETRACT, {"origin": "definition of dashboard 'Growth' in 'default'"}),
    ]:
        assert "definition" in (await orchard.error(document, **variables))["message"]
    assert "Growth" in await downstream(orchard, "farm.trees")


async def test_a_job_that_events_reported_stays_deleted_until_it_runs_again(hw, headwater):
    def report(*steps, day):
        events = [
            {
                "eventType": "COMPLETE",
                "eventTime": f"{day}T09:00:00Z",
                "run": {"runId": str(uuid.uuid5(uuid.NAMESPACE_OID, day + job))},
                "job": {"namespace": "default", "name": job},
                "inputs": [{"namespace": "default", "name": source}],
                "outputs": [{"namespace": "default", "name": target}],
            }
            for job, source, target in steps
        ]
        headwater("import", "openlineage", hw.write("events.json", json.dumps(events)))

    grow = ("grow", "sprout", "plant")
    report(("sow", "seed", "sprout"), grow, day="2020-01-02")
    await hw.one(DELETE, id=await id_of(hw, "grow", "PIPELINE"))
    report(grow, ("water", "well", "plant"), day="2020-01-01")
    assert await downstream(hw, "seed") == ["sprout"]
    report(grow, day="2999-01-01")
    assert await downstream(hw, "seed") == ["sprout", "plant"]
