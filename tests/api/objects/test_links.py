"""Links from foreign keys, join tables and edits."""

import pytest

from headwater.model.errors import HeadwaterError

LINKS = """query($type: String!, $key: String!, $link: String, $incoming: Boolean!) { object(type: $type, key: $key) {
  links(link: $link, incoming: $incoming) { totalCount nodes { source { key } target { key } } } } }"""
EDIT = """mutation($key: String!, $link: String!, $target: String!, $change: LinkChange!) {
  editLink(type: "Tree", key: $key, link: $link, targetKey: $target, change: $change) { id } }"""
WHY = """query($link: String!, $target: String!) { link(type: "Tree", key: "007", link: $link, targetKey: $target) {
  createdBy lineage { existence { source { kind } columns { name } } } } }"""


async def linked(hw, key, link, type_name="Tree", incoming=False):
    links = (await hw.one(LINKS, type=type_name, key=key, link=link, incoming=incoming))["links"]
    assert links["totalCount"] == len(links["nodes"])
    return [node["source" if incoming else "target"]["key"] for node in links["nodes"]]


async def edit(hw, key, link, target, change="ADD"):
    await hw.query(EDIT, key=key, link=link, target=target, change=change)


async def test_a_link_needs_both_ends(orchard):
    assert await linked(orchard, "8", "pollinates") == ["007"]
    await orchard.query('mutation { editObject(type: "Tree", key: "404") { id } }')
    assert await linked(orchard, "8", "pollinates") == ["007", "404"]
    await orchard.query('mutation { deleteObject(type: "Tree", key: "007") { id } }')
    assert await linked(orchard, "8", "pollinates") == ["404"]
    assert await linked(orchard, "1", "plot", "Plot", incoming=True) == []
    refused = await orchard.error(EDIT, key="8", link="plot", target="9", change="ADD")
    assert refused["extensions"]["code"] == "NOT_FOUND"


async def test_a_link_cites_its_columns_or_its_edit(orchard):
    assert await orchard.one(WHY, link="plot", target="1") == {
        "createdBy": "FK_RESOLUTION",
        "lineage": {
            "existence": {"source": {"kind": "PROJECTION"}, "columns": [{"name": "id"}, {"name": "plot_id"}]}
        },
    }
    await edit(orchard, "007", "plot", "2")
    assert await orchard.one(WHY, link="plot", target="1") is None
    assert await orchard.one(WHY, link="plot", target="2") == {
        "createdBy": "MANUAL",
        "lineage": {"existence": {"source": {"kind": "EDIT"}, "columns": []}},
    }


async def test_an_edit_owns_a_to_one_slot_until_it_is_reset(orchard):
    await edit(orchard, "007", "plot", "2", "REMOVE")
    assert await linked(orchard, "007", "plot") == ["1"]
    await edit(orchard, "007", "plot", "1", "REMOVE")
    await orchard.sync("farm.trees", [{"id": "007", "plot_id": "2.0"}], "UPDATE")
    assert await linked(orchard, "007", "plot") == []
    await edit(orchard, "007", "plot", "1", "RESET")
    assert await linked(orchard, "2", "plot", "Plot", incoming=True) == ["007", "8"]


async def test_edits_of_a_many_to_many_link_touch_only_their_pair(orchard):
    await edit(orchard, "007", "pollinates", "8", "REMOVE")
    await edit(orchard, "007", "pollinates", "007")
    await orchard.sync(
        "farm.pollination", [{"donor": "007", "receiver": "8"}, {"donor": "007", "receiver": "10"}], "APPEND"
    )
    assert await linked(orchard, "007", "pollinates") == ["007", "10"]


async def test_a_one_to_one_link_moves_its_target(orchard):
    await edit(orchard, "007", "rootstock", "10")
    await edit(orchard, "8", "rootstock", "10")
    assert await linked(orchard, "10", "rootstock", incoming=True) == ["8"]
    assert await linked(orchard, "007", "rootstock") == []


async def test_rows_that_break_a_cardinality_are_refused(orchard):
    orchard.rewrite("headwater.yaml", "many_to_one", "one_to_one")
    await orchard.apply()
    sync = await orchard.sync("farm.trees", [{"id": "10", "plot_id": "1"}], "UPDATE")
    assert sync["status"] == "ABORTED"
    assert "column plot_id: another row links the same object" in sync["error"]


@pytest.mark.parametrize(("cardinality", "key"), [("many_to_one", "007"), ("one_to_many", "10")])
async def test_a_cardinality_that_edited_links_break_is_refused(orchard, cardinality, key):
    orchard.rewrite("headwater.yaml", "one_to_one", "many_to_many")
    await orchard.apply()
    for source, target in [("007", "8"), ("007", "10"), ("8", "10")]:
        await edit(orchard, source, "rootstock", target)
    orchard.rewrite(
        "headwater.yaml", "Tree, cardinality: many_to_many}", f"Tree, cardinality: {cardinality}}}"
    )
    with pytest.raises(HeadwaterError, match=f"Edits gave Tree '{key}' several 'rootstock' links"):
        await orchard.apply()
    await edit(orchard, "007", "rootstock", "10", "RESET")
    await orchard.apply()
    assert await linked(orchard, "007", "rootstock") == ["8"]
