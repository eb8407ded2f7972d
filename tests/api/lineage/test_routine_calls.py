import pytest

from headwater.model.lineage.sql import Script
from headwater.writing.lineage.sql import import_sql
from tests.harness import column_names

COLUMN = """query ($name: String!, $column: String!) { dataset(name: $name) { column(name: $column) {
  markings origins { complete columns { name dataset { name } } } } } }"""
TABLES = """CREATE TABLE client (id int, email text, town text); CREATE TABLE tray (id int);
    CREATE TABLE outbox (addr text)"""
ROUTINES = """
    CREATE OR REPLACE FUNCTION enqueue(a text) RETURNS void LANGUAGE sql AS 'INSERT INTO outbox VALUES (a)';
    CREATE OR REPLACE FUNCTION email_of(i int) RETURNS text LANGUAGE sql AS 'SELECT email FROM client WHERE id = i'"""
CALLERS = """
    CREATE PROCEDURE mail_all() LANGUAGE plpgsql AS $$ DECLARE r record;
    BEGIN FOR r IN SELECT email FROM client LOOP PERFORM enqueue(r.email); END LOOP; END $$;
    CREATE VIEW mailing AS SELECT email_of(id) AS addr FROM tray"""
WORKSPACE = """
datasets: [{name: client, columns: {email: {markings: [pii]}}}]
groups:
  - name: packers
    members: [packer]
    view: {datasets: [tray, mailing], pipelines: ["*"]}
    write: {datasets: [mailing]}
  - name: clerks
    members: [clerk]
    view: {datasets: ["*"], pipelines: ["*"]}
    write: {datasets: [mailing], pipelines: [mail_all]}
"""
FROM_EMAIL = (["pii"], True, ["client.email"])


async def column(hw, name):
    dataset, column_name = name.split(".")
    found = (await hw.one(COLUMN, name=dataset, column=column_name))["column"]
    return found["markings"], found["origins"]["complete"], column_names(found["origins"])


@pytest.fixture
async def bakery(hw):
    await hw.import_sql(TABLES, "tables")
    await hw.apply(WORKSPACE)
    return hw


@pytest.mark.parametrize("texts", [(ROUTINES, CALLERS), (CALLERS, ROUTINES)])
@pytest.mark.parametrize("together", [False, True])
async def test_values_pass_through_routines_in_any_order_of_import(bakery, texts, together):
    scripts = [Script(f"{number}.sql", text, "postgres") for number, text in enumerate(texts)]
    for imported in [scripts] if together else [scripts[:1], scripts[1:]]:
        await import_sql(bakery.writer, imported, "default")
    assert await column(bakery, "outbox.addr") == FROM_EMAIL
    assert await column(bakery, "mailing.addr") == FROM_EMAIL


async def test_callers_follow_a_routine_that_changes_and_changes_back(bakery):
    await bakery.import_sql(ROUTINES + ";" + CALLERS, "first")
    changed = ROUTINES.replace("SELECT email", "SELECT town").replace(
        "INSERT INTO outbox VALUES", "SELECT length"
    )
    await bakery.import_sql(changed, "second")
    assert (await column(bakery, "mailing.addr"))[1:] == (True, ["client.town"])
    assert (await column(bakery, "outbox.addr"))[1:] == (True, ["outbox.addr"])

    await bakery.import_sql(ROUTINES, "second")
    assert await column(bakery, "mailing.addr") == await column(bakery, "outbox.addr") == FROM_EMAIL


async def test_a_change_reaches_the_callers_of_callers(bakery):
    await bakery.import_sql("CREATE VIEW mailing AS SELECT contact(id) AS addr FROM tray", "view")
    await bakery.import_sql("CREATE FUNCTION contact(n int) RETURNS text RETURN email_of(n)", "outer")
    await bakery.import_sql(ROUTINES, "inner")
    assert await column(bakery, "mailing.addr") == FROM_EMAIL


async def test_dynamic_sql_in_a_routine_spreads_markings_and_leaves_origins_incomplete(bakery):
    await bakery.import_sql(
        """CREATE FUNCTION enqueue(a text) RETURNS void LANGUAGE plpgsql AS $$
        BEGIN EXECUTE format('INSERT INTO outbox VALUES (%L)', a); END $$;
        CREATE FUNCTION email_of(i int) RETURNS text LANGUAGE plpython3u AS $$
        return plpy.execute('SELECT email FROM client')[i]['email'] $$""",
        "routines",
    )
    await bakery.import_sql(CALLERS, "callers")
    assert (await column(bakery, "outbox.addr"))[:2] == (["pii"], False)
    assert (await column(bakery, "mailing.addr"))[:2] == (["pii"], False)


async def test_a_summary_shows_nothing_hidden(bakery):
    await bakery.import_sql(ROUTINES, "routines")
    packer = await bakery.as_member("packer")
    view = "CREATE VIEW mailing AS SELECT email_of(id) AS addr FROM tray"
    answer = str(await packer.import_sql(view, "view"))
    assert "cannot be followed out of the routine email_of" in answer
    assert "client" not in answer
    assert (await column(bakery, "mailing.addr"))[:2] == (["pii"], False)


async def test_calling_a_routine_takes_no_grant_on_what_it_writes(bakery):
    await bakery.import_sql(ROUTINES, "routines")
    clerk = await bakery.as_member("clerk")
    (problem,) = (await clerk.import_sql(CALLERS, "callers"))["problems"]
    assert "cannot be followed into the routine enqueue" in problem["message"]
    assert await column(bakery, "mailing.addr") == FROM_EMAIL
    # Nobody marks a dataset that they may not write, but the column that goes there is not called safe.
    assert (await column(bakery, "outbox.addr"))[0] == []
    found = await bakery.one('{ dataset(name: "client") { column(name: "email") { impact { gaps } } } }')
    assert "UNTRACED" in found["column"]["impact"]["gaps"]
