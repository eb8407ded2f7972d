from datetime import UTC, datetime
from itertools import groupby

from tests.api.access.canaries import event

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


async def test_a_type_shows_each_kind_of_sync_that_brought_its_rows_also_after_an_event(orchard, connect):
    await orchard.sync("lab.grades", [{"tree_id": "8", "grade": "A", "variety": "", "tested_at": ""}])
    for how, key in (("APPEND", "a"), ("APPEND", "b"), ("UPDATE", "a")):
        await orchard.sync(
            "lab.grades", [{"tree_id": key, "grade": how, "variety": "", "tested_at": ""}], how
        )
    reported = event("load", [], ["lab.grades"]) | {"eventTime": datetime.now(UTC).isoformat()}
    (await (await connect()).post("/api/v1/lineage", json=reported)).raise_for_status()
    nodes = (await orchard.one(OF_TREE))["diagram"]["nodes"]
    syncs = [card["metadata"].get("syncType") for card in nodes if card["name"] == "lab.grades sync"]
    assert syncs == ["UPDATE", "APPEND", "SNAPSHOT"]


async def test_a_join_table_to_a_hidden_type_is_counted_and_not_named(orchard):
    orchard.rewrite("headwater.yaml", "target: Tree\n        card", "target: Plot\n        card")
    orchard.rewrite("headwater.yaml", "column: receiver", "column: plot")
    orchard.rewrite("headwater.yaml", 'view: {object_types: ["*"]', "view: {object_types: [Tree]")
    orchard.write("pollination.csv", "donor,receiver,plot\n8,007,1\n")
    await orchard.sync("farm.pollination", [{"donor": "8", "receiver": "007", "plot": "1"}])
    await orchard.apply(allow_drop=True)
    query = f'{{ objectType(name: "Tree") {{ id projections {{ id name runs {{ nodes {{ id }} }} }} {DIAGRAM} }} }}'
    whole, agronomy = await orchard.one(query), await orchard.as_member("agronomy-app")
    assert cards(whole["diagram"])["LINK_TYPE", "pollinates"]["metadata"] == {
        "cardinality": "MANY_TO_MANY",
        "sourceTypeId": whole["id"],
    }
    seen = await agronomy.one(query)
    assert "pollinat" not in str(seen)
    # The type Plot, the mapping, lab.grades and the credential.
    assert seen["diagram"]["restricted"] == 4
    hidden = whole["projections"][-1]
    for node in (hidden, hidden["runs"]["nodes"][0]):
        assert await agronomy.one("query($id: ID!) { node(id: $id) { id } }", id=node["id"]) is None


async def edit_cards(hw, root='objectType(name: "Tree")'):
    diagram = (await hw.one(f"{{ {root} {{ {DIAGRAM.replace('diagram', 'diagram(edits: true)')} }} }}"))[
        "diagram"
    ]
    found = [card for card in diagram["nodes"] if card["type"] == "EDIT"]
    assert all((card["name"], "MAPS_TO", "Tree") in arrows(diagram) for card in found)
    return found


async def edit(hw, key, values):
    await hw.query(f'mutation {{ editObject(type: "Tree", key: "{key}", set: {{{values}}}) {{ id }} }}')


async def test_an_object_shows_the_edits_that_make_it_exist_or_decide_a_value(orchard):
    picker, new = await orchard.as_member("picker-app"), 'object(type: "Tree", key: "new")'
    await edit(picker, "new", "height: 1")
    await edit(picker, "new", "height: 2")
    await edit(orchard, "new", 'height: 3, grade: "A"')
    await edit(orchard, "new", 'planter: "Ada"')

    found = await edit_cards(orchard, new)
    assert [(card["name"], card["metadata"]["propertyCount"]) for card in found] == [
        ("Edit by picker-app", 0),
        ("Edit by owner", 2),
        ("Edit by owner", 1),
    ]
    commit = await orchard.one(
        "query($id: ID!) { node(id: $id) { ... on Commit { committedAt } } }", id=found[0]["nodeId"]
    )
    assert datetime.fromisoformat(found[0]["metadata"]["committedAt"]) == datetime.fromisoformat(
        commit["committedAt"]
    )
    assert [card["key"] for card in await edit_cards(picker, new)] == [card["key"] for card in found[:2]]
    assert "EDIT" not in str(await orchard.query(f"{{ {new} {{ {DIAGRAM} }} {OF_TREE[1:]}"))


async def test_a_type_counts_only_the_objects_whose_edits_are_in_force_and_visible(orchard):
    async def counts(hw):
        return [(card["name"], card["metadata"]["objectCount"]) for card in await edit_cards(hw)]

    picker = await orchard.as_member("picker-app")
    await orchard.sync(
        "lab.grades", [{"tree_id": "8", "grade": "A", "variety": "", "tested_at": "2999-01-01"}]
    )
    await edit(orchard, "8", 'grade: "loses to the row"')
    assert await counts(orchard) == []
    await edit(orchard, "8", 'planter: "marked"')
    assert (await counts(orchard), await counts(picker)) == ([("Edits", 1)], [])
    await edit(orchard, "007", 'grade: "B"')
    await edit(orchard, "new", "")
    assert (await counts(orchard), await counts(picker)) == ([("Edits", 3)], [("Edits", 2)])
    await orchard.query('mutation { deleteObject(type: "Tree", key: "007") { id } }')
    assert await counts(picker) == [("Edits", 1)]
