"""Grants and markings hold for the past as for the present."""

import json

import pytest

from headwater.writing.access.tokens import share_object

WORKSPACE = """
datasets:
  - {name: people, key: id, columns: {MARKED: {markings: [pii]}}}
object_types:
  - name: Person
    primary_key: id
    properties: {id: text, name: text, contact: text}
    projections: [{name: people, dataset: people, key_column: id, columns: {name: name, contact: COLUMN}}]
    links: [{name: boss, target: Person, cardinality: many_to_one, projection: people, column: boss}]
groups:
  - {name: staff, members: [clerk], view: {object_types: ["*"], datasets: ["*"], runs: ["*"]}}
  - {name: guests, members: [guest], view: {datasets: ["*"], runs: ["*"]}}
"""
PAST = """query($at: DateTime!) {
  objectAt(type: "Person", key: "1", at: $at) { properties lineage {
    properties { value changedAt candidates { value } } } }
  object(type: "Person", key: "1") { history { complete totalCount nodes { kind property before after } } }
  commits { totalCount nodes { properties values changes { nodes { before after } } } }
  dataset(name: "people") { syncs { nodes { affectedObjects { totalCount nodes { key } } } } } }"""


async def define(hw, marked, column="email"):
    await hw.apply(WORKSPACE.replace("MARKED", marked).replace("COLUMN", column))


async def sync(hw, **cells):
    """Returns the time after it."""
    row = {"id": "1", "name": "Ann", "email": "secret 1", "desk": "A", "boss": "", "other": ""}
    assert (await hw.sync("people", [row | cells, row | {"id": "2", "email": ""}]))["error"] is None
    return (await hw.one('{ dataset(name: "people") { version { createdAt } } }'))["version"]["createdAt"]


async def edit(hw, **values):
    await hw.query(
        'mutation($set: JSON) { editObject(type: "Person", key: "1", set: $set) { id } }', set=values
    )


async def seen_by(hw, member, at):
    return await (await hw.as_member(member) if member else hw).query(PAST, at=at)


def affected(answer):
    return [sync["affectedObjects"]["totalCount"] for sync in reversed(answer["dataset"]["syncs"]["nodes"])]


async def test_a_marked_value_leaves_no_trace_in_history_the_log_or_counts(hw):
    await define(hw, "email")
    at = await sync(hw)
    await sync(hw, email="secret 2")
    await edit(hw, contact="secret 3")
    await edit(hw, contact="secret 4", name="Anne")
    owner, clerk, guest = [await seen_by(hw, member, at) for member in (None, "clerk", "guest")]
    assert (json.dumps(owner).count("secret 3"), affected(owner), owner["commits"]["totalCount"]) == (
        5,
        [2, 1],
        2,
    )
    assert "secret" not in json.dumps(clerk) and "contact" not in json.dumps(clerk)
    assert clerk["objectAt"]["properties"] == {"id": "1", "name": "Ann"}
    assert (clerk["object"]["history"]["totalCount"], clerk["object"]["history"]["complete"]) == (2, True)
    assert (affected(clerk), clerk["commits"]["totalCount"]) == ([2, 0], 1)
    assert (guest["objectAt"], guest["commits"]["totalCount"], affected(guest)) == (None, 0, [0, 0])


@pytest.mark.parametrize(
    ("marked", "column"), [("other", "email"), ("email", "desk")], ids=["lapsed", "remapped"]
)
async def test_old_values_keep_their_markings_once_the_property_has_none(hw, marked, column):
    await define(hw, "email")
    at = await sync(hw)
    await edit(hw, contact="secret 2")
    await hw.query('mutation { editObject(type: "Person", key: "1", reset: ["contact"]) { id } }')
    await define(hw, marked, column)
    await sync(hw, email="open", desk="open")
    await sync(hw, email="new", desk="new")
    clerk = await seen_by(hw, "clerk", at)
    assert "secret" not in json.dumps(clerk)
    history = clerk["object"]["history"]
    assert (history["nodes"][0]["before"], history["nodes"][0]["after"], history["complete"]) == (
        "open",
        "new",
        False,
    )

    await hw.query('mutation { unmark(marking: "pii", dataset: "people", column: "email") { id } }')
    assert (await seen_by(hw, "clerk", at))["objectAt"]["properties"]["contact"] == "secret 1"


async def test_an_old_edit_keeps_the_marking_that_it_was_written_under(hw):
    await define(hw, "email")
    await edit(hw, contact="secret 1")
    await hw.query('mutation { editObject(type: "Person", key: "1", reset: ["contact"]) { id } }')
    await define(hw, "other")
    await edit(hw, contact="open")
    clerk = json.dumps(await seen_by(hw, "clerk", await sync(hw, email="")))
    assert "open" in clerk and "secret" not in clerk


async def test_links_and_keys_from_marked_cells_stay_hidden(hw):
    await define(hw, "boss")
    at = await sync(hw, boss="2")
    await sync(hw)
    await define(hw, "other")
    await sync(hw, name="Anne")
    owner, clerk = [await seen_by(hw, member, at) for member in (None, "clerk")]
    assert "UNLINKED" in json.dumps(owner) and "LINKED" not in json.dumps(clerk)
    assert (affected(owner), affected(clerk)) == ([2, 1, 1], [2, 0, 1])

    await define(hw, "id")
    clerk = await seen_by(hw, "clerk", at)
    assert (clerk["objectAt"], clerk["object"], affected(clerk)) == (None, None, [0, 0, 0])


async def test_a_shared_link_opens_the_present_alone(orchard, connect):
    await orchard.query('mutation { editObject(type: "Tree", key: "007", set: {height: 9}) { id } }')
    secret = (await share_object(orchard.writer, "Tree", "007")).secret
    query = """{ objectAt(type: "Tree", key: "007", at: "2999-01-01T00:00:00Z") { properties } commits { totalCount }
      viewer { sharedObject { history { complete totalCount } points(property: "moisture") { totalCount } } } }"""
    response = await (await connect()).post(
        "/graphql", json={"query": query}, headers={"Authorization": f"Bearer {secret}"}
    )
    assert response.json()["data"] == {
        "objectAt": None,
        "commits": {"totalCount": 0},
        "viewer": {
            "sharedObject": {"history": {"complete": False, "totalCount": 0}, "points": {"totalCount": 0}}
        },
    }
