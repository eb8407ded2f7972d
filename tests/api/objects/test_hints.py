"""A name that matches nothing gives null, and a hint in the response's extensions."""

from dataclasses import replace

from headwater.model.access.tokens import digest_of
from headwater.store.access import tokens
from tests.harness import Headwater


async def hints(hw, document, **variables):
    response = await hw.response(document, **variables)
    assert "errors" not in response
    return response["data"], sorted(
        hint["message"] for hint in response.get("extensions", {}).get("hints", ())
    )


async def test_each_wrong_name_gets_one_hint_and_stays_null(orchard):
    tree = "There is no object type 'Tre'. Did you mean 'Tree'?"
    height = "Tree has no property 'heigt'. Did you mean 'height'?"
    trees = "There is no dataset 'farm.tres'. Did you mean 'farm.trees'?"
    for document, hint in {
        '{ object(type: "Tre", key: "8") { id } }': tree,
        '{ objectType(name: "Tre") { id } }': tree,
        '{ link(type: "Tre", key: "8", link: "plot", targetKey: "1") { id } }': tree,
        '{ asset(kind: OBJECT_TYPE, name: "Tre") { id } }': tree,
        '{ dataset(name: "farm.tres") { id } }': trees,
        '{ dataset(name: "farm.tres") { lineage { truncated } } }': trees,
        '{ dataset(name: "farm.trees", namespace: "lake") { id } }': "There is no dataset 'farm.trees' in that "
        "namespace. Leave `namespace` out, or correct it.",
        '{ credential(name: "survy") { id } }': "There is no credential 'survy'. Did you mean 'survey'?",
    }.items():
        data, found = await hints(orchard, document)
        assert (list(data.values()), found) == ([None], [hint]), document

    assert await hints(orchard, '{ objectType(name: "Tree") { property(name: "heigt") { id } } }') == (
        {"objectType": {"property": None}},
        [height],
    )
    assert await hints(orchard, '{ dataset(name: "farm.trees") { column(name: "heigt") { id } } }') == (
        {"dataset": {"column": None}},
        ["farm.trees has no known column 'heigt'. Did you mean 'height'?"],
    )
    each = '{ objectType(name: "Tree") { objects { nodes { lineage { %s } } } } }'
    for selection, empty in (('x: property(name: "heigt")', None), ('x: properties(names: ["heigt"])', [])):
        data, found = await hints(orchard, each % f"{selection} {{ name }}")
        assert (data["objectType"]["objects"]["nodes"], found) == ([{"lineage": {"x": empty}}] * 3, [height])

    # Right names, for which there is nothing.
    await orchard.query('mutation { editObject(type: "Tree", key: "bare", set: {grade: "C"}) { id } }')
    assert await orchard.response(
        """{ none: object(type: "Tree", key: "none") { id }
        bare: object(type: "Tree", key: "bare") { lineage { property(name: "height") { name } } } }"""
    ) == {"data": {"none": None, "bare": {"lineage": {"property": None}}}}

    many = "{" + " ".join(f'd{n}: dataset(name: "wrong{n}") {{ id }}' for n in range(30)) + "}"
    assert len((await hints(orchard, many))[1]) == 10
    assert await orchard.statements(many) == await orchard.statements('{ dataset(name: "wrong") { id } }')
    by_name = "query($name: String!) { objectType(name: $name) { id } }"
    for odd in ("", "a\0b", "\ud800", "x" * 100_000):
        (hint,) = (await hints(orchard, by_name, name=odd))[1]
        assert len(hint.encode()) < 300


async def test_a_hint_offers_no_hidden_name_and_does_not_tell_that_one_exists(hw):
    workspace = """
    object_types:
      - {name: Tree, primary_key: id, properties: {id: text}}
      %s
    groups: [{name: pickers, members: [picker], view: {object_types: [Tree]}}]
    """
    asked = '{ a: object(type: "Salary", key: "1") { id } b: objectType(name: "Salar") { id } }'
    await hw.apply(workspace % "")
    before = await hints(await hw.as_member("picker"), asked)
    await hw.apply(workspace % "- {name: Salary, primary_key: id, properties: {id: text}}")

    assert await hints(await hw.as_member("picker"), asked) == before
    assert before[1] == [
        f"There is no object type {name!r}. Choose from: Tree." for name in ("Salar", "Salary")
    ]
    assert (await hints(await hw.as_member("stranger"), asked))[1][0] == "There is no object type 'Salar'."


async def test_an_object_that_is_gone_gets_a_hint_only_for_those_who_may_see_its_past(hw):
    await hw.apply("""
    datasets: [{name: people, key: id, columns: {id: {markings: [personal]}}}]
    object_types:
      - {name: Note, primary_key: id, properties: {id: text, text: text}}
      - name: Person
        primary_key: id
        properties: {id: text}
        projections: [{name: people, dataset: people, key_column: id, columns: {}}]
    groups:
      - {name: staff, members: [clerk], view: {object_types: [Person]}}
      - {name: cleared, members: [officer], view: {object_types: [Person]}, clearances: [personal]}
    """)
    await hw.sync("people", [{"id": "a"}, {"id": "b"}, {"id": "c"}])
    await hw.sync("people", [{"id": "a"}, {"id": "c"}])
    await hw.query('mutation { deleteObject(type: "Person", key: "a") { id } }')

    asked = '{ a: object(type: "Person", key: "a") { id } b: object(type: "Person", key: "b") { id } }'
    nothing, fix = (
        {"a": None, "b": None},
        "Pass `includeDeleted: true` to read its `history`, or use `objectAt`.",
    )
    assert await hints(await hw.as_member("officer"), asked) == (
        nothing,
        [f"Person 'a' is deleted. {fix}", f"Person 'b' no longer exists. {fix}"],
    )
    assert await hints(await hw.as_member("clerk"), asked) == (nothing, [])
    assert await hints(hw, '{ object(type: "Person", key: "a", includeDeleted: true) { exists } }') == (
        {"object": {"exists": False}},
        [],
    )

    await hw.query('mutation { editObject(type: "Note", key: "a", set: {text: "hello"}) { id } }')
    link = await hw.one('mutation { shareObject(type: "Note", key: "a") { secret } }')
    holder = await tokens.holding(hw.writer.database, digest_of(link["secret"]))
    await hw.query('mutation { deleteObject(type: "Note", key: "a") { id } }')
    shared = Headwater(replace(hw.writer, viewer=holder.viewer), hw.folder)
    assert await hints(shared, asked.replace("Person", "Note")) == (nothing, [])
