from itertools import groupby

DIAGRAM = """diagram { restricted
  nodes { key type name depth position { x y } metadata nodeId } edges { type sourceKey targetKey metadata } }"""
OF_TREE = f'{{ objectType(name: "Tree") {{ {DIAGRAM} }} }}'


def arrows(diagram):
    names = {card["key"]: card["name"] for card in diagram["nodes"]}
    return {
        (names[a["sourceKey"]], a["type"], names[a["targetKey"]]): a["metadata"] for a in diagram["edges"]
    }


def cards(diagram):
    return {(card["type"], card["name"]): card for card in diagram["nodes"]}


async def test_a_type_is_drawn_from_its_credentials_to_the_types_that_it_links_with(orchard):
    diagram = (await orchard.one(OF_TREE))["diagram"]
    drawn, found = arrows(diagram), cards(diagram)
    assert {
        ("survey", "SOURCES", "farm.moisture sync"),
        ("farm.moisture sync", "SYNCS", "farm.moisture"),
        ("moisture", "MAPS_TO", "Tree"),
        ("trees", "MAPS_TO", "plot"),
        ("Tree", "LINKS_TO", "plot"),
        ("plot", "LINKS_TO", "Plot"),
    } <= drawn.keys()
    assert drawn["lab.grades", "BACKS", "grades"] == {"keyColumn": "tree_id", "propertyCount": 2}
    assert found["CREDENTIAL", "survey"]["metadata"] == {"service": "csv"}
    assert found["SYNC", "farm.trees sync"]["metadata"] == {
        "syncType": "SNAPSHOT",
        "trigger": "SOURCE",
        "requestedBy": "owner",
    }
    assert found["OBJECT_TYPE", "Tree"]["metadata"] == {"objectCount": 3, "propertyCount": 6}
    assert found["DATASET", "farm.trees"]["metadata"].keys() == {"rowCount", "columnCount", "lastSyncAt"}
    stages = sorted({(c["position"]["x"], c["depth"], c["type"]) for c in diagram["nodes"]})
    assert [stage[1:] for stage in stages] == [
        (3, "CREDENTIAL"),
        (2, "SYNC"),
        (1, "DATASET"),
        (1, "TIME_SERIES"),
        (1, "MAPPING"),
        (0, "LINK_TYPE"),
        (0, "OBJECT_TYPE"),
    ]
    opened = {
        (
            card["type"],
            (await orchard.one("query($id: ID!) { node(id: $id) { t: __typename } }", id=node))["t"],
        )
        for card in diagram["nodes"]
        if (node := card["nodeId"])
    }
    assert {("SYNC", "Sync"), ("MAPPING", "Projection"), ("LINK_TYPE", "LinkType")} < opened


async def test_datasets_of_one_credential_lie_together(hw):
    hw.write("rows.csv", "id\n1\n")
    await hw.apply(
        "credentials: [{name: c0, service: csv, type: file}, {name: c1, service: csv, type: file}]\ndatasets:\n"
        + "".join(f"- {{name: d{n}, credential: c{n % 2}, file: rows.csv}}\n" for n in range(6))
        + "object_types:\n- name: Tree\n  primary_key: id\n  properties: {id: text}\n  projections:\n"
        + "".join(f"  - {{name: p{n}, dataset: d{n}, key_column: id}}\n" for n in range(6))
    )
    nodes = (await hw.one(OF_TREE))["diagram"]["nodes"]
    column = sorted((c["position"]["y"], int(c["name"][1]) % 2) for c in nodes if c["type"] == "DATASET")
    assert [len(list(run)) for _, run in groupby(credential for _, credential in column)] == [3, 3]


async def test_an_object_is_drawn_with_only_what_made_it_and_the_sync_that_wrote_its_row(orchard):
    row = {"variety": "cox", "height": "1", "planter": "Ada", "plot_id": "1"}
    await orchard.sync("farm.trees", [{"id": "new", **row}], "APPEND")
    await orchard.sync("farm.trees", [{"id": "newer", **row}], "UPDATE")
    diagram = (await orchard.one(f'{{ object(type: "Tree", key: "new") {{ {DIAGRAM} }} }}'))["diagram"]
    assert arrows(diagram) == {
        ("farm.trees sync", "SYNCS", "farm.trees"): None,
        ("farm.trees", "BACKS", "trees"): {"keyColumn": "id", "propertyCount": 3},
        ("trees", "MAPS_TO", "Tree"): {"propertyCount": 3},
    }
    assert cards(diagram)["SYNC", "farm.trees sync"]["metadata"] == {
        "syncType": "APPEND",
        "trigger": "PUSH",
        "requestedBy": "owner",
    }


async def test_hidden_datasets_and_credentials_are_counted_and_not_named(orchard):
    diagram = (await (await orchard.as_member("agronomy-app")).one(OF_TREE))["diagram"]
    assert diagram["restricted"] == 2
    assert ("DATASET", "farm.trees") in cards(diagram)
    assert not any(name in str(diagram) for name in ("lab.grades", "survey"))


async def test_positions_put_upstream_on_the_left_and_cost_one_statement_only_when_selected(orchard):
    query = '{ dataset(name: "farm.trees") { lineage(upstreamDepth: 5) { nodes { asset { name } %s } } } }'
    nodes = (await orchard.one(query % "position { x }"))["lineage"]["nodes"]
    x = {node["asset"]["name"]: node["position"]["x"] for node in nodes}
    assert 0 == x["survey"] < x["raw.survey"] < x["staging.living"] < x["farm.trees"] < x["Tree"]
    assert await orchard.statements(query % "position { x }") == await orchard.statements(query % "") + 1
