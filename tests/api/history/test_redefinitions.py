"""A change of definitions leaves the past as it was, or says that it is no longer known."""

from tests.api.history.test_model import clock

GROUPS = """
datasets: [{name: things, key: k}, {name: groups, key: k}]
object_types:
  - name: Group
    primary_key: k
    properties: {k: text}
    projections: [{name: groups, dataset: groups, key_column: k}]
"""
WORKSPACE = f"""{GROUPS}
  - name: Thing
    primary_key: k
    properties: {{k: text, p: text, q: text}}
    projections: [{{name: things, dataset: things, key_column: k, columns: {{p: p, q: q}}}}]
    links: [{{name: group, target: Group, cardinality: one_to_one, projection: things, column: g}}]
"""
ROW = {"k": "1", "p": "x", "q": "y", "g": "1"}
AT = 'query($at: DateTime!) { objectAt(type: "Thing", key: "1", at: $at) { properties } }'


async def start(hw):
    await hw.apply(WORKSPACE)
    await hw.sync("groups", [{"k": "1"}])
    await hw.sync("things", [ROW, ROW | {"k": "2", "g": ""}])


async def history(hw, name=None, type_name="Thing", key="1"):
    document = """query($type: String!, $key: String!, $name: String) { object(type: $type, key: $key) {
      history(property: $name, incoming: true) { complete nodes { kind } } } }"""
    found = (await hw.one(document, type=type_name, key=key, name=name))["history"]
    return found["complete"], [node["kind"] for node in found["nodes"]]


async def test_a_link_keeps_the_changes_of_its_earlier_cardinality(hw):
    await start(hw)
    await hw.query(
        'mutation { editLink(type: "Thing", key: "2", link: "group", targetKey: "1", change: ADD) { id } }'
    )
    await hw.apply(WORKSPACE.replace("one_to_one", "many_to_many"))
    assert await history(hw, "group") == (True, ["LINKED", "UNLINKED", "LINKED"])


async def test_a_past_that_was_dropped_is_not_called_complete(hw):
    await start(hw)
    await hw.query('mutation { editObject(type: "Thing", key: "1", set: {q: "z"}) { id } }')
    early = await clock(hw)

    await hw.apply(WORKSPACE.replace(", q: text", "").replace(", q: q", ""), allow_drop=True)
    assert (await history(hw))[0]
    await hw.apply(WORKSPACE)
    assert [await history(hw, name) for name in "pq"] == [(True, ["CREATED"]), (False, ["CHANGED"])]
    log = await hw.one("{ commits { nodes { changes { complete totalCount } } } }")
    assert log["nodes"] == [{"changes": {"complete": False, "totalCount": 0}}]
    await hw.sync("things", [ROW | {"k": "3", "g": ""}], "APPEND")
    assert await history(hw, key="3") == (True, ["CREATED"])

    await hw.apply(WORKSPACE.replace("{k: text}", "{k: integer}"), allow_drop=True)
    assert await history(hw, "group") == (False, ["LINKED"])
    assert not (await history(hw, type_name="Group"))[0]

    await hw.apply(GROUPS, allow_drop=True)
    await hw.apply(WORKSPACE)
    assert await history(hw, "p") == (False, ["CREATED"])
    assert (await hw.error(AT, at=early))["extensions"]["code"] == "UNKNOWN_PAST"
