"""Two names that become one dataset."""

from tests.writing.openlineage.events import (
    ask,
    columns,
    dataset,
    dataset_event,
    event,
    origins,
    parents,
    renamed_from,
    send,
    symlinks,
    versions,
)

RENAME = "ALTER TABLE apples RENAME TO fruit"
IMPORT = 'mutation($sql: String!) { importSql(sql: $sql, origin: "migration") { problems { message } } }'


async def test_a_renamed_table_keeps_its_id_lineage_and_old_name(hw):
    await hw.import_sql("CREATE TABLE apples (kg int); CREATE VIEW cider AS SELECT kg FROM apples", "first")
    before = await ask(hw, "apples", "id columns { id }")
    await hw.import_sql(RENAME, "migration")
    for name in ("apples", "fruit"):
        assert await ask(hw, name, "id name columns { id }") == before | {"name": "fruit"}
    assert await origins(hw, "cider.kg") == ["fruit.kg"]


async def test_importing_a_rename_again_does_not_undo_a_later_one(hw):
    await hw.import_sql("CREATE TABLE apples (kg int)", "first")
    steps = [(RENAME, "1"), (RENAME, "1"), ("ALTER TABLE fruit RENAME TO crop", "2"), (RENAME, "1")]
    names = []
    for sql, origin in [*steps, ("ALTER TABLE crop RENAME TO apples", "3")]:
        assert await hw.import_sql(sql, origin) == {"problems": []}
        names.append((await ask(hw, "apples", "name"))["name"])
    assert names == ["fruit", "fruit", "crop", "crop", "apples"]
    assert await columns(hw, "crop") == ["kg"]
    assert await hw.one("{ datasets { totalCount } }") == {"totalCount": 1}


async def test_the_ids_of_both_datasets_and_of_their_columns_keep_resolving(hw):
    await hw.import_sql("CREATE TABLE apples AS SELECT g AS kg FROM picks", "first")
    await hw.import_sql("CREATE VIEW cider AS SELECT kg, colour FROM fruit", "second")
    old = [await ask(hw, name, 'id column(name: "kg") { id }') for name in ("apples", "fruit")]
    await hw.import_sql(RENAME, "migration")
    node = "query($id: ID!) { node(id: $id) { ... on Dataset { name } ... on Column { dataset { name } } } }"
    for former in old:
        assert await hw.one(node, id=former["id"]) == {"name": "fruit"}
        assert await hw.one(node, id=former["column"]["id"]) == {"dataset": {"name": "fruit"}}
    assert await origins(hw, "cider.kg") == ["picks.g"]
    assert await columns(hw, "fruit") == ["kg"]


async def test_rows_projections_and_markings_go_with_the_dataset(hw):
    hw.write("apples.csv", "id,kg\n1,4\n")
    await hw.apply(
        """datasets:
          - {name: apples, file: apples.csv, columns: {kg: {markings: [secret]}}}"""
    )
    await hw.import_sql("CREATE VIEW cider AS SELECT kg FROM fruit; CREATE VIEW jam AS SELECT kg FROM cider")
    await hw.import_sql(RENAME, "migration")
    assert await ask(hw, "jam", "columns { markings }") == {"columns": [{"markings": ["secret"]}]}
    hw.write("apples.csv", "id,kg\n1,5\n")
    await hw.apply()
    found = await ask(hw, "fruit", "name version { number rows { nodes { data } } }")
    assert found == {
        "name": "fruit",
        "version": {"number": 2, "rows": {"nodes": [{"data": {"id": "1", "kg": "5"}}]}},
    }


async def test_objects_stay_when_their_dataset_becomes_another_name_of_a_reported_one(orchard):
    question = "{ objectTypes { nodes { name upstream { totalCount } objects { nodes { id } } } } }"
    before = await orchard.one(question)
    await send(
        orchard,
        event("COMPLETE", "survey#1", 0, ["drone"], ["lake/trees"]),
        dataset_event(1, dataset("lake/trees", symlinks=symlinks("farm.trees", namespace="default"))),
    )
    await orchard.apply()
    assert await orchard.one(question) == before
    assert (await ask(orchard, "lake/trees", "objectTypes { name }"))["objectTypes"]
    assert "drone" in await parents(orchard, "farm.trees")
    assert len(await versions(orchard, "farm.trees")) == 2


async def test_two_datasets_with_rows_are_not_joined(hw):
    await hw.sync("apples", [{"kg": 1}])
    await hw.sync("fruit", [{"kg": 2}, {"kg": 3}])
    assert "both hold synced rows" in (await hw.error(IMPORT, sql=RENAME))["message"]
    assert [await ask(hw, name, "rowCount") for name in ("apples", "fruit")] == [
        {"rowCount": 1},
        {"rowCount": 2},
    ]


async def test_joining_needs_the_right_to_write_both(hw):
    await hw.apply('groups: [{name: g, members: [bot], view: {datasets: ["*"]}, write: {datasets: [fruit]}}]')
    await hw.import_sql("CREATE TABLE apples (kg int)")
    error = await (await hw.as_member("bot")).error(IMPORT, sql=RENAME)
    assert error["extensions"]["code"] == "FORBIDDEN"
    assert await ask(hw, "apples", "name") == {"name": "apples"}


async def test_the_latest_reported_rename_gives_the_name_and_a_failed_one_none(hw):
    await send(
        hw,
        event("COMPLETE", "move#2", 2, [], [dataset("c", lifecycleStateChange=renamed_from("b"))]),
        event("COMPLETE", "move#1", 1, [], [dataset("b", lifecycleStateChange=renamed_from("a"))]),
        event("FAIL", "move#3", 3, [], [dataset("d", lifecycleStateChange=renamed_from("c"))]),
        event("COMPLETE", "load#1", 0, ["raw"], ["a"]),
    )
    assert await ask(hw, "a", "name") == {"name": "c"}
    assert await parents(hw, "c") == ["raw"]


async def test_a_script_that_renames_and_alters_a_table_can_be_imported_again(hw):
    await hw.import_sql("CREATE TABLE apples (kg int); CREATE VIEW cider AS SELECT kg FROM apples", "first")
    script = f"{RENAME}; ALTER TABLE fruit ADD grade text; CREATE VIEW jam AS SELECT * FROM fruit"
    await hw.import_sql(script, "migration")
    question = "name columns { id name } downstream { nodes { name } }"
    before = await ask(hw, "apples", question)
    assert await hw.import_sql(script, "migration") == {"problems": []}
    assert await ask(hw, "apples", question) == before
    assert await columns(hw, "jam") == await columns(hw, "fruit") == ["kg", "grade"]
