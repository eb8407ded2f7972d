"""A review goes on from a project to all that a store holds beyond it."""

import json
from dataclasses import replace

import asyncpg
import pytest

from headwater.importers.dbt.manifest import parse_manifest
from headwater.importers.dbt.review.sides import DbtSides
from headwater.importers.postgres.catalog import read_database
from headwater.importers.postgres.importing import import_lineage
from headwater.reading.reader import Reader
from tests.api.review.asking import (
    REVIEW_SQL,
    by_name,
    outcomes,
    place,
    review_folder,
    review_sql,
    store_folder,
    what_if,
)
from tests.harness import Headwater
from tests.importers.dbt.projects import catalog, load, manifest, node
from tests.writing.openlineage.events import copies, dataset, event, send, symlinks

DBT = {"integration": "DBT", "jobType": "MODEL", "processingType": "BATCH"}
RAW = "CREATE TABLE raw (id int, mail text, town text, kg int)"
PEOPLE = "CREATE VIEW people AS SELECT id, mail, town FROM raw"
NO_TOWN = PEOPLE.replace(", town", "")
THEIRS = """CREATE TABLE sites (site_id int, kg int);
CREATE VIEW towns AS
SELECT id,
       upper(town) AS place FROM people;
CREATE VIEW places AS SELECT place FROM towns;
CREATE VIEW everyone AS SELECT * FROM people;
CREATE VIEW mails AS SELECT mail FROM everyone;
CREATE VIEW weights AS SELECT kg FROM people JOIN sites ON id = site_id;"""
WORKSPACE = """
dashboards: [{name: map, reads: [{dataset: people, columns: [town]}]}]
ml_models: [{name: spam, reads: [{dataset: mails, columns: [mail]}]}]
datasets: [{name: everyone}]
object_types:
  - name: Person
    primary_key: id
    properties: {id: text, address: text, home: text}
    projections: [{name: main, dataset: everyone, key_column: id, columns: {address: mail, home: town}}]
"""


@pytest.fixture
async def teams(hw):
    for origin, sql in {"raw.sql": RAW, "people.sql": PEOPLE, "theirs.sql": THEIRS}.items():
        await hw.import_sql(sql, origin)
    return hw


async def test_a_change_reaches_other_scripts_dashboards_models_and_properties(teams):
    await teams.apply(WORKSPACE)

    dropped = await review_sql(teams, NO_TOWN, "people.sql")
    assert dropped["verdict"] == "BREAKS"
    assert outcomes(dropped) == {
        **dict.fromkeys(("towns", "map", "Person"), "BREAKS"),
        "places": "BLOCKED",
        "people": "SCHEMA",
        "everyone": "SCHEMA",
    }
    assert place(by_name(dropped)["towns"]) == ("theirs.sql", 4, ["town"])
    assert by_name(dropped)["Person"]["columns"] == ["home"]
    assert by_name(dropped)["map"]["asset"] == {"__typename": "Dashboard", "name": "map"}

    lowered = await review_sql(teams, PEOPLE.replace("mail", "lower(mail) AS mail"), "people.sql")
    assert set(outcomes(lowered)) == {"people", "everyone", "mails", "spam", "Person"}
    assert (lowered["verdict"], by_name(lowered)["Person"]["columns"]) == ("CHANGES", ["address"])

    added = await review_sql(teams, PEOPLE.replace("town", "town, kg"), "people.sql")
    assert outcomes(added) == {"weights": "BREAKS", "people": "SCHEMA", "everyone": "SCHEMA"}

    same = await review_sql(teams, f"-- Everybody.\n{PEOPLE.lower()}", "people.sql")
    assert (same["verdict"], same["consequences"], same["notices"]) == ("SAFE", [], [])
    assert "town" in str(await teams.one('{ dataset(name: "people") { columns { name } } }'))


async def test_a_new_script_is_compared_with_what_the_store_has(teams):
    for sql in (
        NO_TOWN.replace("CREATE", "CREATE OR REPLACE"),
        "ALTER VIEW people RENAME COLUMN town TO city",
    ):
        review = await review_sql(teams, sql, "new.sql")
        assert outcomes(review)["towns"] == "BREAKS"
        assert "all of the SQL counts as new" in review["notices"][0]
    assert outcomes(await review_sql(teams, "DROP VIEW towns", "new.sql"))["places"] == "BREAKS"


async def test_the_stored_dialect_and_namespace_are_the_defaults(hw):
    sql = "CREATE TABLE [t] ([a] int, [b] int)"
    for origin, text in {"t.sql": sql, "v.sql": "CREATE VIEW v AS SELECT TOP 5 [b] FROM [t]"}.items():
        await hw.query(
            """mutation($sql: String!, $origin: String!) {
              importSql(sql: $sql, origin: $origin, dialect: "tsql", namespace: "erp") { notices } }""",
            sql=text,
            origin=origin,
        )
    narrow = sql.replace(", [b] int", "")
    assert outcomes(await review_sql(hw, narrow, "t.sql"))["v"] == "BREAKS"
    (notice,) = (await review_sql(hw, narrow, "t.sql", namespace="crm"))["notices"]
    assert "none of the changed datasets in the namespace 'crm'" in notice
    assert "'erp'" in notice
    assert "no SQL dialect" in (await hw.error(REVIEW_SQL, sql=sql, origin="t.sql", dialect="x"))["message"]


PROJECT = {"people.sql": PEOPLE, "towns.sql": "CREATE TABLE towns AS SELECT id, town FROM people"}
MENDED = {
    "people.sql": NO_TOWN,
    "towns.sql": "CREATE TABLE towns AS SELECT id, 'x'::text AS town FROM people",
}
OLDER = {name: f"{sql} WHERE town <> ''" for name, sql in PROJECT.items()}


@pytest.mark.parametrize(
    "imports",
    [
        {"elsewhere/models": PROJECT},
        {"models": OLDER},
        {"old": PROJECT | {"towns.sql": OLDER["towns.sql"]}, "new": PROJECT},
        {"dump": {"all.sql": ";\n".join(OLDER.values())}},
    ],
    ids=["another folder", "an older commit", "twice", "as one file"],
)
async def test_the_projects_own_import_does_not_count_but_another_writer_does(hw, imports):
    await hw.import_sql(RAW, "raw.sql")
    for folder, files in imports.items():
        await store_folder(hw, folder, files)
    assert outcomes(await review_folder(hw, PROJECT, MENDED)) == {"towns": "VALUES", "people": "SCHEMA"}

    await store_folder(hw, "other", {"towns.sql": "\nINSERT INTO towns SELECT -id, town FROM people"})
    worst = (await review_folder(hw, PROJECT, MENDED)).consequences[0]
    assert (worst.dataset, worst.outcome, worst.file, worst.span.line) == (
        "towns",
        "BREAKS",
        "other/towns.sql",
        2,
    )


async def test_a_change_that_leaves_the_project_and_comes_back_is_followed(hw):
    base = {"people.sql": PEOPLE, "late.sql": "CREATE VIEW late AS SELECT * FROM theirs"}
    await hw.import_sql(f"{RAW}; {PEOPLE}; CREATE TABLE late (id int, mail text, town text)", "ddl.sql")
    await hw.import_sql(
        "CREATE VIEW theirs AS SELECT * FROM people; CREATE VIEW last AS SELECT town FROM late"
    )
    assert outcomes(await review_folder(hw, base, base | {"people.sql": NO_TOWN}))["last"] == "BREAKS"


async def test_what_a_stored_script_made_and_a_later_one_dropped_does_not_break(teams):
    await teams.import_sql("DROP VIEW places; DROP VIEW towns", "later.sql")
    assert outcomes(await review_sql(teams, NO_TOWN, "people.sql")) == {
        "people": "SCHEMA",
        "everyone": "SCHEMA",
    }


async def test_queries_routines_foreign_keys_and_blind_spots_are_reached(hw):
    scripts = {
        "t.sql": "CREATE TABLE t (a int, b int, c int, d int, e int)",
        "reports/t.sql": "SELECT a FROM t",
        "routine.sql": "CREATE TABLE log (b int);\n"
        "CREATE PROCEDURE fill() LANGUAGE sql AS $$\nINSERT INTO log SELECT b FROM t $$",
        "key.sql": "CREATE TABLE child (c int REFERENCES t (c))",
        "odd.sql": "INSERT INTO odd SELECT d FROM t WHERE (;",
    }
    for origin, sql in scripts.items():
        await hw.import_sql(sql, origin)
    found = {name: by_name(await what_if(hw, f"t.{name}", "DROP")) for name in "abcd"}
    assert place(found["a"]["reports/t.sql"]) == ("reports/t.sql", 1, ["a"])
    assert place(found["b"]["fill"]) == ("routine.sql", 3, ["b"])
    assert found["c"]["child"]["outcome"] == "BREAKS"
    assert "UNKNOWN" in {consequence["outcome"] for consequence in found["d"].values()}
    assert not {"reports/t.sql", "fill", "child"} & set(found["d"])


async def test_the_compiled_sql_of_a_stored_dbt_model_is_bound_again(hw):
    models = (
        node("all_buyers", 'select * from "db"."raw"."buyer"', ["buyer"]),
        node("faxes", 'select id,\n  fax from "db"."s"."all_buyers"', ["all_buyers"]),
    )
    await load(hw, manifest(*models), catalog())
    review = await what_if(hw, "db.raw.buyer.fax", "DROP")
    assert outcomes(review) == {"db.s.faxes": "BREAKS", "db.raw.buyer": "SCHEMA", "db.s.all_buyers": "SCHEMA"}
    assert place(by_name(review)["db.s.faxes"]) == ("p", 2, ["fax"])


async def test_the_views_of_an_imported_database_are_bound_again(hw, database_url):
    connection = await asyncpg.connect(database_url)
    try:
        start = f"{await connection.fetchval('SELECT current_database()')}.public"
        await connection.execute(f"SET search_path = public; {RAW}; {PEOPLE}")
    finally:
        await connection.close()
    database = await read_database(database_url)
    await import_lineage(hw.writer, database)
    review = await what_if(hw, f"{start}.raw.town", "DROP")
    assert place(by_name(review)[f"{start}.people"]) == (database.origin, 3, ["town"])
    assert (await what_if(hw, f"{start}.raw.kg", "DROP"))["verdict"] == "SAFE"


async def test_jobs_in_other_namespaces_are_reached_through_an_alias(teams):
    people = dataset("db.people", symlinks=symlinks("people", namespace="default"))
    copy = dataset("export", columnLineage=copies(city="db.people.town"))
    await send(teams, event("COMPLETE", "copy#1", 1, [people], [copy]))
    await send(teams, event("COMPLETE", "dump#1", 2, ["db.people"], ["archive"]))
    found = outcomes(await review_sql(teams, NO_TOWN, "people.sql"))
    assert {name: found[name] for name in ("export", "copy", "archive", "towns")} == {
        **dict.fromkeys(("export", "copy", "towns"), "BREAKS"),
        "archive": "UNKNOWN",
    }


async def test_a_dataset_that_may_be_the_changed_one_under_a_longer_name_is_unknown(hw):
    await hw.import_sql("CREATE TABLE db.shop.t (a int, b int); CREATE VIEW v AS SELECT b FROM db.shop.t")
    base = {"t.sql": "CREATE VIEW shop.t AS SELECT 1 AS a, 2 AS b"}
    review = await review_folder(hw, base, {"t.sql": "CREATE VIEW shop.t AS SELECT 1 AS a"})
    assert outcomes(review)["v"] == "UNKNOWN"


async def test_a_walk_that_is_cut_off_is_unknown(teams):
    settings = teams.writer.settings.model_copy(update={"max_lineage_nodes": 2})
    limited = Headwater(replace(teams.writer, settings=settings), teams.folder)
    review = await what_if(limited, "sites.site_id", "ADD", "x")
    assert review["verdict"] == "SAFE"
    review = await what_if(limited, "raw.kg", "DROP")
    assert review["verdict"] == "UNKNOWN"
    assert "HEADWATER_MAX_LINEAGE_NODES" in review["consequences"][0]["reason"]


async def test_a_wildcard_that_was_read_before_the_table_came_is_unknown(hw):
    reader = dataset("shop.days_*", namespace="default")
    await send(hw, event("COMPLETE", "sum#1", 1, [reader], ["totals"]))
    await hw.import_sql("CREATE TABLE shop.days_1 (a int, b int)")
    assert outcomes(await what_if(hw, "shop.days_1.b", "DROP"))["totals"] == "UNKNOWN"


async def test_a_dbt_projects_own_models_and_runs_do_not_count_against_it(hw):
    def project(column):
        people = node("people", f'select id, town as {column} from "db"."raw"."buyer"', ["buyer"])
        return manifest(people, node("towns", f'select {column} as place from "db"."s"."people"', ["people"]))

    await load(hw, project("town"), catalog())
    await hw.import_sql("CREATE VIEW theirs AS SELECT town FROM db.s.people")
    people, towns = (dataset(f"db.s.{name}", namespace="default") for name in ("people", "towns"))
    runs = [("people", [], [people]), ("towns", [people], [towns]), ("test", [people], [])]
    await send(hw, *(event("COMPLETE", f"{job}#1", 1, *ends, jobType=DBT) for job, *ends in runs))

    sides = DbtSides(
        *(parse_manifest(json.dumps(project(name)), "m", None) for name in ("town", "city")), "default"
    )
    async with Reader(hw.writer.database, hw.writer.viewer, hw.writer.settings) as reader:
        review = await reader.reviews.of_change(sides.base, sides.head, "default")
    assert outcomes(review) == {"theirs": "BREAKS", "db.s.people": "SCHEMA"}


async def test_a_table_that_a_view_of_the_same_name_reads_is_not_that_view(hw):
    base = {"orders.sql": "CREATE VIEW orders AS SELECT id, net FROM raw.orders"}
    head = {"orders.sql": "CREATE VIEW orders AS SELECT id FROM raw.orders"}
    await hw.import_sql("CREATE VIEW theirs AS SELECT id FROM raw.orders")
    assert outcomes(await review_folder(hw, base, head)) == {"orders": "SCHEMA"}
    await store_folder(hw, "models", base)
    assert outcomes(await review_folder(hw, base, head)) == {"orders": "SCHEMA"}
    assert outcomes(await what_if(hw, "orders.net", "DROP")) == {"orders": "SCHEMA"}
