"""A marking holds on the stored cell, whatever later happens to names."""

import json

import pytest

WORKSPACE = """
datasets:
  - {name: source, columns: {email: {markings: [pii]}}}
  - {name: b, key: id, columns: {MARKED}}
object_types:
  - name: Person
    primary_key: id
    properties: {id: text, email: text, city: text, note: {markings: [NOTE]}}
    projections: [{name: b, dataset: b, key_column: id, columns: {email: email, city: city}}]
groups:
  - {name: all, members: [clerk], view: {datasets: ["*"], object_types: ["*"]}, write: {datasets: ["*"]}}
"""
EVERYTHING = """{ datasets { nodes { versions { nodes { rows { nodes { data } } } } } }
  objectTypes { nodes { objects { nodes { key properties links { nodes { target { key } } } } } } } }"""
ROW = {"id": "1", "email": "canary", "city": "Ghent", "zip": "9000"}


def workspace(defined=True, note=""):
    return WORKSPACE.replace("MARKED", "email: {markings: [pii]}" if defined else "").replace("NOTE", note)


@pytest.fixture(params=["defined", "derived"])
async def clerk(hw, request):
    """`b.email` is marked by its definition, or by the column that it is copied from."""
    await hw.apply(workspace(request.param == "defined"))
    await hw.sync("b", [ROW])
    if request.param == "derived":
        await hw.import_sql("INSERT INTO b (email) SELECT email FROM source", "fill")
    return await hw.as_member("clerk")


async def seen(clerk):
    return json.dumps(await clerk.query(EVERYTHING))


def rename(old, new, table="b"):
    return f"ALTER TABLE {table} RENAME COLUMN {old} TO {new};"


@pytest.mark.parametrize(
    ("scripts", "holder"),
    [
        ([rename("email", "address")], "address"),
        ([rename("email", "address")], "email"),
        ([rename("email", "tmp"), rename("city", "email")], "email"),
        ([rename("email", "tmp") + rename("city", "email")], "tmp"),
        ([rename("email", "tmp"), rename("city", "email"), rename("tmp", "city")], "city"),
        ([rename("email", "tmp") + rename("city", "email") + rename("tmp", "city")], "city"),
        (["ALTER TABLE b DROP COLUMN city", rename("email", "city")], "city"),
        (
            [rename("email", "tmp"), "ALTER TABLE b DROP COLUMN tmp", "ALTER TABLE b ADD COLUMN email text"],
            "email",
        ),
        (["ALTER TABLE b RENAME TO c;" + rename("email", "address", "c")], "address"),
        (
            [rename("email", "tmp"), "CREATE TABLE c (id text, email text)", "ALTER TABLE b RENAME TO c"],
            "email",
        ),
    ],
)
async def test_neither_old_nor_new_cells_show_after_a_rename(hw, clerk, scripts, holder):
    """`holder` is the heading under which the next sync brings the marked values."""
    for number, sql in enumerate(scripts):
        await clerk.import_sql(sql, f"step {number}")
        assert "canary" not in await seen(clerk), sql
    for how in ("UPDATE", "SNAPSHOT", "SNAPSHOT"):
        assert (await hw.sync("b", [ROW | {"email": "x", holder: "canary"}], how))["error"] is None
        assert "canary" not in await seen(clerk), how
    assert (await seen(clerk)).count("9000") == 4


async def test_a_definition_keeps_marking_its_name_when_it_is_changed_after_a_rename(hw):
    await hw.apply(workspace())
    await hw.sync("b", [ROW])
    await hw.import_sql(rename("email", "address"))
    await hw.sync("b", [ROW | {"address": "canary"}])
    await hw.apply(workspace().replace("key: id,", "key: id, tags: [changed],"))
    await hw.sync("b", [ROW | {"address": "canary"}])
    assert "canary" not in await seen(await hw.as_member("clerk"))


async def test_old_cells_of_a_renamed_column_show_until_it_is_marked_under_its_new_name(hw):
    await hw.sync("t", [{"id": 1, "phone": "555"}])
    await hw.import_sql(rename("phone", "mobile", "t"))
    await hw.apply(workspace())
    assert "555" in await seen(await hw.as_member("clerk"))
    await hw.apply(
        workspace().replace("datasets:\n", "datasets:\n  - {name: t, columns: {mobile: {markings: [pii]}}}\n")
    )
    assert "555" not in await seen(await hw.as_member("clerk"))


async def test_a_renamed_key_column_still_hides_its_objects(hw):
    await hw.apply(workspace().replace("key: id, columns: {email", "key: id, columns: {id"))
    await hw.sync("b", [ROW | {"id": "canary", "email": "x"}])
    clerk = await hw.as_member("clerk")
    for number, sql in enumerate([rename("id", "tmp"), rename("zip", "id")]):
        await clerk.import_sql(sql, f"step {number}")
        assert "canary" not in await seen(clerk)


async def test_a_column_that_was_unmarked_does_not_unmark_the_name_that_it_takes(hw):
    await hw.apply(workspace().replace("key: id, columns: {", "key: id, columns: {zip: {markings: [pii]}, "))
    await hw.sync("b", [ROW])
    await hw.query('mutation { unmark(marking: "pii", dataset: "b", column: "zip") { name } }')
    clerk = await hw.as_member("clerk")
    await clerk.import_sql(rename("email", "tmp") + "ALTER TABLE b RENAME COLUMN zip TO email")
    await hw.sync("b", [ROW])
    assert "canary" not in await seen(clerk)


async def test_a_column_in_another_letter_case_does_not_catch_a_marked_heading(hw):
    await hw.apply(workspace())
    clerk = await hw.as_member("clerk")
    await clerk.import_sql('CREATE TABLE source (email text, "EMAIL" text)')
    await hw.sync("source", [{"EMAIL": "canary"}])
    assert "canary" not in await seen(clerk)


async def test_changing_one_definition_of_a_joined_dataset_keeps_the_markings_of_the_other(hw):
    both = "datasets: [{name: a, columns: {email: {markings: [pii]}}}, {name: c, tags: [%s]}]"
    await hw.apply(both % "one")
    await hw.import_sql("ALTER TABLE a RENAME TO c")
    await hw.apply(both % "two")
    assert await hw.one('{ dataset(name: "c") { columns { markings } } }') == {
        "columns": [{"markings": ["pii"]}]
    }


async def test_an_edit_keeps_the_marking_that_it_was_made_under(hw):
    await hw.apply(workspace(defined=False, note="pii"))
    await hw.import_sql("INSERT INTO b (email) SELECT email FROM source", "fill")
    await hw.sync("b", [ROW])
    await hw.query(
        'mutation { editObject(type: "Person", key: "1", set: {email: "canary", note: "open"}) { key } }'
    )
    clerk = await hw.as_member("clerk")
    await clerk.import_sql("SELECT 1", "fill")
    await clerk.sync("b", [ROW | {"email": "harmless"}])
    assert "harmless" in await seen(clerk) and "canary" not in await seen(clerk)

    await hw.apply(workspace(defined=False))
    assert "open" in await seen(clerk)
    await hw.query('mutation { unmark(marking: "pii", objectType: "Person", column: "email") { name } }')
    assert "canary" in await seen(clerk)


async def test_importing_a_rename_and_an_addition_again_spreads_no_marking(hw):
    await hw.apply(workspace())
    script = "CREATE TABLE t AS SELECT email FROM source"
    await hw.import_sql(script, "fill")
    await hw.query('mutation { retractOrigin(origin: "fill") }')
    await hw.import_sql(rename("email", "old_email", "t") + "ALTER TABLE t ADD COLUMN email text", "migrate")
    await hw.import_sql("INSERT INTO t (old_email) SELECT email FROM source", "fill")
    await hw.import_sql(rename("email", "old_email", "t") + "ALTER TABLE t ADD COLUMN email text", "migrate")
    found = await hw.one('{ dataset(name: "t") { columns { name markings } } }')
    assert {column["name"]: column["markings"] for column in found["columns"]} == {
        "old_email": ["pii"],
        "email": [],
    }


@pytest.mark.parametrize(
    "change",
    [
        rename("email", "contact", "source"),
        rename("email", "old", "source") + "ALTER TABLE source ADD COLUMN email text",
        "ALTER TABLE source DROP COLUMN email",
    ],
)
async def test_a_copy_made_with_a_star_stays_marked_under_the_name_that_it_keeps(hw, change):
    await hw.apply(workspace().replace("{name: source, columns: {email", "{name: first, columns: {email"))
    await hw.import_sql(
        "CREATE TABLE source (zip text, email text); INSERT INTO source (email) SELECT email FROM first", "t"
    )
    await hw.import_sql("CREATE VIEW v AS SELECT * FROM source", "v")
    await hw.import_sql("CREATE TABLE w AS SELECT v.* FROM v", "w")
    await hw.import_sql(change, "change")
    for name in "wvw":
        await hw.sync(name, [{"zip": "9000", "email": "canary"}])
    found = await seen(await hw.as_member("clerk"))
    assert "canary" not in found and found.count("9000") == 3


@pytest.mark.parametrize(
    ("sql", "dialect"),
    [
        ("EXEC sp_rename 'b.email', 'contact', 'COLUMN'", "tsql"),
        ("EXEC sp_rename N'[b].[email]', N'contact', N'column';", "tsql"),
        ("EXEC sys.sp_rename @newname = 'contact', @objname = 'b.email', @objtype = 'COLUMN'", "tsql"),
        ("ALTER TABLE b CHANGE email contact text", "mysql"),
        (
            "CREATE TABLE b (id text, email text, city text, zip text);" + rename("email", "contact"),
            "postgres",
        ),
    ],
)
async def test_every_way_to_state_a_rename_moves_the_marking(hw, clerk, sql, dialect):
    query = """mutation($s: String!, $d: String) {
      importSql(sql: $s, dialect: $d, origin: "x") { problems { message } } }"""
    assert await hw.one(query, s=sql, d=dialect) == {"problems": []}
    assert (await hw.sync("b", [ROW | {"email": "x", "contact": "canary"}]))["error"] is None
    found = await seen(clerk)
    assert "canary" not in found and found.count("9000") == 2


async def test_a_definition_that_marks_a_former_name_can_be_changed(hw):
    defined = "datasets: [{name: t, columns: {email: {markings: [pii]}%s}}]"
    await hw.sync("t", [ROW])
    await hw.apply(defined % "")
    await hw.import_sql(rename("email", "contact", "t"))
    await hw.apply(defined % ", zip: {markings: [pii]}")
    found = await hw.one('{ dataset(name: "t") { columns { name markings } } }')
    assert {column["name"]: column["markings"] for column in found["columns"]} == {
        "id": [],
        "contact": ["pii"],
        "city": [],
        "zip": ["pii"],
    }
