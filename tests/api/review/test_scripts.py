"""Reading the stored text of scripts."""

from dataclasses import replace

from headwater.store.review import scripts
from tests.api.graphs import seeing
from tests.harness import Headwater

ONE = "query($origin: String!) { script(origin: $origin) { origin sql dialect namespace } }"
LIST = """query($search: String, $first: Int! = 100, $after: String) {
  scripts(search: $search, first: $first, after: $after) {
    totalCount pageInfo { hasNextPage endCursor } nodes { origin sql } } }"""
SCRIPTS = {
    "marts/Sales.sql": "CREATE VIEW open.sales AS SELECT x FROM open.raw",
    "marts/noted.sql": "CREATE VIEW open.noted AS SELECT x FROM open.raw; -- unlike closed.wages",
    "marts/nothing.sql": "SELECT 1",
    "marts/pay.sql": "CREATE VIEW open.pay AS SELECT x FROM closed.wages",
    "staging/sales.sql": "CREATE TABLE open.staged (x int)",
}


def origins(page):
    return [script["origin"] for script in page["nodes"]]


async def test_a_viewer_lists_counts_and_opens_only_the_scripts_that_name_nothing_hidden(hw, monkeypatch):
    for origin, sql in SCRIPTS.items():
        await hw.import_sql(sql, origin)
    assert {script["origin"]: script["sql"] for script in (await hw.one(LIST))["nodes"]} == SCRIPTS
    found = await hw.one(LIST, search="SALES marts")
    assert (origins(found), found["totalCount"]) == (["marts/Sales.sql"], 1)
    assert await hw.one(ONE, origin="marts/pay.sql") == {
        "origin": "marts/pay.sql",
        "sql": SCRIPTS["marts/pay.sql"],
        "dialect": "postgres",
        "namespace": "default",
    }
    assert await hw.one(ONE, origin="none") is await hw.one(ONE, origin="\0") is None

    guest, readable = seeing(hw, "open.*"), ["marts/Sales.sql", "staging/sales.sql"]
    assert [origin for origin in SCRIPTS if await guest.one(ONE, origin=origin)] == readable
    assert await guest.statements(LIST, first=1) == await guest.statements(LIST)
    monkeypatch.setattr(scripts, "_LEAST_FETCHED", 1)
    first = await guest.one(LIST, first=1)
    rest = await guest.one(LIST, first=1, after=first["pageInfo"]["endCursor"])
    assert origins(first) + origins(rest) == readable and first["totalCount"] == 2
    assert (first["pageInfo"]["hasNextPage"], rest["pageInfo"]["hasNextPage"]) == (True, False)


async def test_a_script_that_may_hold_marked_rows_needs_their_clearance(hw):
    define = """mutation { defineDataset(input: {name: "open.people", columns: [{name: "ssn", markings: ["pii"]}]}) {
      id } }"""
    await hw.query(define)
    await hw.import_sql(
        "CREATE TABLE open.plain (x int); INSERT INTO people VALUES ('078-05-1120')", "seed.sql"
    )
    await hw.import_sql("CREATE TABLE open.other (x int)", "other.sql")
    guest = seeing(hw, "*")
    assert await guest.one(ONE, origin="seed.sql") is None
    assert (origins(page := await guest.one(LIST)), page["totalCount"]) == (["other.sql"], 1)
    viewer = replace(guest.writer.viewer, clearances=frozenset({"pii"}))
    cleared = Headwater(replace(hw.writer, viewer=viewer), hw.folder)
    assert "078-05-1120" in (await cleared.one(ONE, origin="seed.sql"))["sql"]
    assert origins(await cleared.one(LIST)) == ["other.sql", "seed.sql"]


async def test_no_password_shows_and_the_shown_text_reviews_as_unchanged(hw):
    await hw.import_sql(
        """CREATE USER ann PASSWORD 'hunter2';
        CREATE USER MAPPING FOR ann SERVER far OPTIONS (user 'ann', password 'hunter2');
        CREATE VIEW v AS SELECT x FROM dblink('host=far user=ann password=hunter2', 'SELECT 1') AS t (x int);
        CREATE VIEW w AS SELECT x FROM v; -- postgresql://ann:hunter2@far/db"""
    )
    shown = (await hw.one(ONE, origin="script"))["sql"]
    assert "hunter2" not in shown + str(await hw.one(LIST)) and "CREATE USER ann PASSWORD '';" in shown
    review = await hw.one(
        'query($sql: String!) { reviewSql(sql: $sql, origin: "script") { changes { kind } } }', sql=shown
    )
    assert review == {"changes": []}
