"""The links and the title that `objectAt` gives. `test_model.py` holds the links to those of the present."""

from tests.api.history.test_model import clock
from tests.api.history.test_redefinitions import ROW, STAFF, WORKSPACE, start

LINKS = """query($type: String! = "Thing", $at: DateTime!, $incoming: Boolean! = false, $after: String) {
  objectAt(type: $type, key: "1", at: $at) { title links(incoming: $incoming, first: 1, after: $after) {
    totalCount pageInfo { endCursor } nodes { linkType { name } objectType { name } key } } } }"""


async def ends(hw, at, **variables):
    links = (await hw.one(LINKS, at=at, **variables))["links"]["nodes"]
    return [(link["linkType"]["name"], link["objectType"]["name"], link["key"]) for link in links]


async def test_past_links_are_paged_and_outlast_their_other_end(hw):
    await hw.apply(WORKSPACE.replace("one_to_one", "many_to_one").replace("Thing\n", "Thing\n    title: p\n"))
    await hw.sync("groups", [{"k": "1"}])
    await hw.sync("things", [ROW, ROW | {"k": "2"}])
    then = await clock(hw)
    await hw.sync("things", [ROW | {"p": "new", "g": ""}])
    now = await clock(hw)

    assert (await ends(hw, then), await ends(hw, now)) == ([("group", "Group", "1")], [])
    assert [(await hw.one(LINKS, at=at))["title"] for at in (then, now)] == ["x", "new"]
    group = await hw.one(LINKS, type="Group", at=then, incoming=True)
    assert (group["title"], group["links"]["totalCount"], group["links"]["nodes"][0]["key"]) == ("1", 2, "1")
    after = group["links"]["pageInfo"]["endCursor"]
    assert await ends(hw, then, type="Group", incoming=True, after=after) == [("group", "Thing", "2")]

    one = 'o%d: objectAt(type: "Thing", key: "%d", at: "%s") { links { totalCount } }'
    assert await hw.statements(f"{{ {one % (1, 1, then)} }}") == await hw.statements(
        f"{{ {one % (1, 1, then)} {one % (2, 2, then)} {one % (3, 1, now)} }}"
    )


async def test_links_that_an_erasure_or_a_new_definition_took_are_unknown(hw):
    await start(hw)
    linked = await clock(hw)
    await hw.query('mutation { eraseObject(type: "Group", key: "1") { links } }')
    assert (await hw.error(LINKS, at=linked))["extensions"]["code"] == "UNKNOWN_PAST"
    assert await ends(hw, await clock(hw)) == []

    await hw.sync("groups", [{"k": "2"}])
    await hw.sync("things", [ROW | {"g": "2"}])
    linked = await clock(hw)
    await hw.apply(WORKSPACE.partition("    links:")[0], allow_drop=True)
    await hw.apply(WORKSPACE)
    assert (await hw.error(LINKS, at=linked))["extensions"]["code"] == "UNKNOWN_PAST"
    assert await ends(hw, await clock(hw)) == [("group", "Group", "2")]


async def test_past_links_and_titles_keep_the_markings_that_their_cells_had(hw):
    titled = WORKSPACE.replace("Thing\n", "Thing\n    title: p\n") + STAFF
    marked = "things, key: k, columns: {g: {markings: [pii]}, p: {markings: [pii]}}"
    await hw.apply(titled.replace("things, key: k", marked))
    await hw.sync("groups", [{"k": "1"}])
    await hw.sync("things", [ROW])
    then, clerk = await clock(hw), await hw.as_member("clerk")
    assert await ends(clerk, then) == []

    await hw.apply(titled)
    await hw.sync("things", [ROW | {"p": "open"}])
    assert await ends(hw, then) == await ends(clerk, await clock(hw)) == [("group", "Group", "1")]
    assert (await ends(clerk, then), (await clerk.one(LINKS, at=then))["title"]) == ([], None)
