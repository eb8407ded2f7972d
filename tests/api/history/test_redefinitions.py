"""A change of definitions leaves the past as it was, or says that it is no longer known."""

from tests.api import marts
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


async def test_a_value_is_credited_to_its_column_after_that_is_renamed(hw):
    await marts.build(hw)
    at = await clock(hw)
    await hw.import_sql("ALTER TABLE mart RENAME big TO large", "rename")
    await hw.import_sql("ALTER TABLE mart ADD big boolean", "add")
    state = await hw.one(
        """query($at: DateTime!) { objectAt(type: "Buyer", key: "1", at: $at) { lineage { property(name: "big") {
          column { name } origins { columns { name } } } } } }""",
        at=at,
    )
    assert state["lineage"]["property"] == {
        "column": {"name": "large"},
        "origins": {"columns": [{"name": "cents"}]},
    }


async def test_of_points_with_one_time_the_later_wins_when_a_projection_reads_them_again(hw):
    telemetry = """
datasets: [{name: readings}, {name: groups, key: k}]
object_types:
  - name: Group
    primary_key: k
    properties: {k: text, n: {type: integer, telemetry: true}}
    projections:
      - {name: groups, dataset: groups, key_column: k}
      - {name: readings, role: telemetry, dataset: readings, key_column: k, time_column: t, columns: {n: n}}
"""
    await hw.apply(telemetry)
    await hw.sync("groups", [{"k": "1"}])
    for readings in ([1, 2], [3]):
        await hw.sync(
            "readings", [{"k": "1", "t": "2001-01-01T00:00:00Z", "n": n} for n in readings], "APPEND"
        )
    await hw.apply(telemetry.replace("integer", "number"))
    found = await hw.one(
        '{ object(type: "Group", key: "1") { value(property: "n") points(property: "n") { nodes { value } } } }'
    )
    assert [found["value"], *(point["value"] for point in found["points"]["nodes"])] == [3, 3, 2, 1]
    assert await history(hw, "n", "Group") == (True, ["CHANGED", "CHANGED", "CREATED"])


STAFF = 'groups: [{name: staff, members: [clerk], view: {object_types: ["*"]}}]'


async def test_past_links_keep_the_markings_of_a_dataset_that_is_dropped(hw):
    await hw.apply(
        WORKSPACE.replace("things, key: k", "things, key: k, columns: {g: {markings: [pii]}}") + STAFF
    )
    await hw.sync("groups", [{"k": "1"}])
    await hw.sync("things", [ROW])
    await hw.apply(WORKSPACE.replace("things", "others") + STAFF, allow_drop=True)
    await hw.sync("others", [ROW | {"g": ""}])
    assert await history(hw, "group") == (True, ["UNLINKED", "LINKED"])
    assert await history(await hw.as_member("clerk"), "group") == (False, [])


async def test_an_object_that_is_gone_keeps_the_markings_of_its_key(hw):
    await hw.apply(
        WORKSPACE.replace("groups, key: k", "groups, key: k, columns: {k: {markings: [pii]}}") + STAFF
    )
    await hw.sync("things", [ROW])
    await hw.sync("groups", [{"k": "1"}])
    await hw.query('mutation { deleteObject(type: "Group", key: "1") { id } }')
    await hw.apply(WORKSPACE + STAFF)
    await hw.sync("groups", [{"k": "2"}])
    document = """{ object(type: "Group", key: "1", includeDeleted: true) { key }
      all: commits { nodes { object { key } } } keyed: commits(type: "Group", key: "1") { totalCount } }"""
    clerk = await hw.as_member("clerk")
    assert (await hw.query(document))["object"] == {"key": "1"}
    assert await clerk.query(document) == {
        "object": None,
        "all": {"nodes": [{"object": None}]},
        "keyed": {"totalCount": 0},
    }
    assert await history(clerk, "group") == (False, [])
