"""A caller learns nothing of what is hidden through a filter, an order, a count or a cursor."""

from dataclasses import replace

from headwater.model.access.tokens import digest_of
from headwater.store.access import tokens
from headwater.writing.access.tokens import share_object
from tests.api.finding.asking import LINKS, OBJECTS, ROWS, SEARCH, by, keys, refusal, searched
from tests.api.finding.test_rows import fed
from tests.harness import Headwater

CLINIC = """
datasets:
  - {name: people, key: id, columns: {name: {markings: [pii]}, pay: {markings: [pii]}, doctor: {markings: [pii]}}}
  - {name: charts, columns: {id: {markings: [pii]}}}
  - {name: secret.notes}
object_types:
  - name: Person
    primary_key: id
    title: name
    properties: {id: text, name: text, pay: {type: integer, indexed: true}, town: text, note: text}
    projections:
      - {name: people, dataset: people, key_column: id, columns: {name: name, pay: pay, town: town}}
      - {name: notes, role: enrichment, dataset: secret.notes, key_column: id, columns: {note: note}}
    links: [{name: knows, target: Person, cardinality: many_to_many}]
  - name: Chart
    primary_key: id
    properties: {id: text}
    projections: [{name: charts, dataset: charts, key_column: id}]
    links: [{name: of, target: Person, cardinality: many_to_one, projection: charts, column: person}]
  - name: Spy
    primary_key: id
    title: cover
    properties: {id: text, cover: text}
    projections: [{name: people, dataset: people, key_column: id, columns: {cover: town}}]
    links: [{name: watches, target: Person, cardinality: many_to_one, projection: people, column: id}]
groups:
  - {name: desk, members: [desk], view: {object_types: [Person, Chart], datasets: [people, charts]}}
"""


async def fill(hw, names, pays, chart):
    rows = zip(("p1", "p2"), names, pays, strict=True)
    await hw.sync(
        "people",
        [{"id": key, "name": name, "pay": pay, "town": "Ely", "doctor": ""} for key, name, pay in rows],
    )
    await hw.sync("charts", [{"id": chart, "person": "p1"}])
    await hw.sync("secret.notes", [{"id": "p2", "note": "late"}])
    await hw.query('mutation { editLink(type: "Person", key: "p1", link: "knows", targetKey: "p2") { id } }')


async def test_every_answer_is_the_same_whatever_the_marked_values_are(hw):
    await hw.apply(CLINIC)
    desk, worlds = await hw.as_member("desk"), []
    questions = [
        {"where": [{"field": field, operator: value}]}
        for field, value in (("name", "Ann"), ("pay", 10), ("id", "ann"), ("town", "Ely"), ("cover", "Ely"))
        for operator in ("eq", "gte")
    ] + [{"orderBy": by(*fields)} for fields in (["name"], ["town", "-pay"], ["-town"], ["id"])]
    for world in ((("Ann", "Bo"), (10, 20), "ann"), (("Zoe", "Annette"), (30, 5), "other")):
        await fill(hw, *world)
        asked = [(SEARCH, {"text": text}) for text in ("ann", "a", "p", "ely")]
        for question in (*questions, {"search": "ann"}, {"keys": ["ann", "p1"]}):
            asked += [(OBJECTS, question | {"type": name}) for name in ("Person", "Chart")]
            asked += [
                (LINKS, question | {"of": "Person", "key": "p1", "incoming": way}) for way in (True, False)
            ]
        asked += [
            (ROWS, question | {"dataset": name}) for question in questions for name in ("people", "charts")
        ]
        answers = [await desk.response(document, first=1, **variables) for document, variables in asked]
        # The cursor of a row holds the id of its version, which differs.
        worlds.append(
            [
                str(answer).split("endCursor")[0] if document is ROWS else answer
                for answer, (document, _) in zip(answers, asked, strict=True)
            ]
        )
    assert worlds[0] == worlds[1]
    assert "INTERNAL_SERVER_ERROR" not in str(worlds[0])


async def test_a_marked_field_is_refused_and_a_hidden_type_is_never_found(hw):
    await hw.apply(CLINIC)
    await fill(hw, ("Ann", "Bo"), (10, 20), "ann")
    desk = await hw.as_member("desk")
    refused = "FORBIDDEN: Filtering or sorting by 'pay' needs a clearance"
    assert refused in await refusal(desk, OBJECTS, type="Person", orderBy=by("pay"))
    assert refused in await refusal(
        desk, LINKS, of="Person", key="p2", where=[{"field": "pay", "isNull": True}]
    )
    assert refused in await refusal(desk, ROWS, dataset="people", where=[{"field": "pay", "eq": 10}])
    assert [await searched(viewer, "ann") for viewer in (hw, desk)] == [["ann", "p1"], []]
    assert [await searched(viewer, "ely") for viewer in (hw, desk)] == [["p1", "p2"], []]
    assert "There is no object type 'Spy'. Choose from: Chart, Person." in await refusal(
        desk, SEARCH, text="p", types=["Spy"]
    )
    assert "has no property 'cover'" in await refusal(desk, LINKS, of="Person", key="p1", orderBy=by("cover"))
    # A value shows to whoever sees its type, even if its dataset is hidden.
    assert await keys(desk, "Person", where=[{"field": "note", "eq": "late"}]) == ["p2"]
    assert [await fed(viewer, "people") for viewer in (hw, desk)] == [
        [["p1", "p1"], ["p2", "p2"]],
        [["p1"], ["p2"]],
    ]
    assert [await fed(viewer, "charts") for viewer in (hw, desk)] == [[["ann"]], [[]]]


async def test_a_shared_link_finds_its_own_object_alone(hw):
    await hw.apply(CLINIC)
    await fill(hw, ("Ann", "Bo"), (10, 20), "ann")
    secret = (await share_object(hw.writer, "Person", "p2")).secret
    link = Headwater(
        replace(hw.writer, viewer=await tokens.holder(hw.writer.database, digest_of(secret))), hw.folder
    )
    shared = await link.one("""{ viewer { sharedObject { objectType {
      a: objects(search: "p") { totalCount nodes { key } } b: objects(keys: ["p1"]) { totalCount nodes { key } }
      c: objects(search: "bo") { totalCount nodes { key } }
      d: objects(orderBy: {field: "id"}) { totalCount nodes { key } } } } } }""")
    own, none = {"totalCount": 1, "nodes": [{"key": "p2"}]}, {"totalCount": 0, "nodes": []}
    assert shared["sharedObject"]["objectType"] == {"a": own, "b": none, "c": none, "d": own}
    assert await searched(link, "p") == []
