"""`Column.whatIf`, and what reviews cost."""

from dataclasses import replace

import pytest

from headwater.reading.review import reviews
from tests.api.review.asking import WHAT_IF, by_name, outcomes, place, store_folder, what_if
from tests.harness import Headwater

MODELS = """CREATE TABLE raw (id int, kg int, note text);
CREATE VIEW crates AS SELECT id, kg, note FROM raw;
CREATE VIEW total AS
SELECT sum(kg) AS kg FROM crates;
CREATE VIEW heavy AS SELECT id FROM crates WHERE kg > 9;
CREATE TABLE kept (id int, kg int, note text);
INSERT INTO kept SELECT * FROM crates;"""

EVERY_COLUMN = """{ datasets { nodes { columns { whatIf(change: DROP) {
  verdict consequences { asset { name } } } } } } }"""


async def test_each_kind_of_change_is_followed_through_the_script_that_defines_the_column(hw):
    await hw.import_sql(MODELS, "models.sql")
    broken = {"total": "BREAKS", "heavy": "BREAKS"}
    changed = {"crates": "VALUES", "total": "VALUES", "heavy": "ROWS", "kept": "VALUES"}
    for change, to, expected in [
        ("DROP", None, broken | {"crates": "SCHEMA"}),
        ("RENAME", "grams", broken | {"crates": "SCHEMA"}),
        ("EXPRESSION", None, changed),
        ("ROWS", None, dict.fromkeys(changed, "ROWS")),
        ("ADD", "more", {"crates": "SCHEMA", "kept": "BREAKS"}),
        ("REORDER", "id", {"kept": "VALUES"}),
    ]:
        review = await what_if(hw, "crates.kg", change, to)
        assert outcomes(review).items() >= expected.items(), change
        assert set(outcomes(review)) <= {*expected, "crates", "kept"}, change
        assert [found["kind"] for found in review["changes"]] == [change]
    assert place(by_name(await what_if(hw, "crates.kg", "DROP"))["total"]) == ("models.sql", 4, ["kg"])
    retyped = await what_if(hw, "raw.kg", "RETYPE", "text")
    assert (retyped["changes"][0]["after"], set(outcomes(retyped))) == ("text", {"raw", *changed})
    assert (await what_if(hw, "heavy.id", "RENAME", "crate"))["verdict"] == "SAFE"


async def test_a_retype_breaks_what_refuses_it_and_is_unknown_where_a_use_cannot_be_checked(hw):
    await hw.import_sql(
        """CREATE TABLE actor (id int, name text, age int);
        CREATE VIEW names AS SELECT name FROM actor;
        CREATE MATERIALIZED VIEW kept AS SELECT id FROM actor WHERE name > '';
        CREATE VIEW ids AS SELECT id FROM actor;
        CREATE TABLE rides AS SELECT status FROM raw;
        CREATE VIEW passed AS SELECT status FROM rides;
        CREATE TABLE real AS SELECT 1 AS one FROM passed WHERE status <> 'test';
        CREATE TABLE rounded AS SELECT own(status) AS status FROM passed"""
    )
    await hw.apply("dashboards: [{name: board, reads: [{dataset: passed, columns: [status]}]}]")
    longer = await what_if(hw, "actor.name", "RETYPE", "varchar(200)")
    assert outcomes(longer) == {"actor": "VALUES", "names": "BREAKS", "kept": "BREAKS"}
    assert longer["notices"] == []
    assert outcomes(await what_if(hw, "rides.status", "RETYPE", "integer")) == {
        **dict.fromkeys(("rides", "passed"), "VALUES"),
        **dict.fromkeys(("rounded", "board"), "UNKNOWN"),
        "real": "BREAKS",
    }
    assert "'banana' is not a type" in (await what_if(hw, "actor.age", "RETYPE", "banana"))["notices"][0]


async def test_a_shared_trigger_function_breaks_only_for_the_table_and_column_that_it_needs(hw):
    await hw.import_sql(
        """CREATE TABLE film (title text, words tsvector, at date); CREATE TABLE actor (at date);
        CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.at = now(); RETURN NEW; END $$;
        CREATE TRIGGER on_film BEFORE UPDATE ON film FOR EACH ROW EXECUTE FUNCTION touch();
        CREATE TRIGGER on_actor BEFORE UPDATE ON actor FOR EACH ROW EXECUTE FUNCTION touch();
        CREATE TRIGGER indexing BEFORE UPDATE ON film FOR EACH ROW
          EXECUTE FUNCTION tsvector_update_trigger('words', 'pg_catalog.english', 'title')"""
    )
    film = {"film": "BREAKS", "on_film": "BLOCKED", "indexing": "BLOCKED"}
    assert outcomes(await what_if(hw, "film.at", "DROP")) == film | {"touch": "BREAKS"}
    assert outcomes(await what_if(hw, "film.words", "DROP")) == film


async def test_impact_and_what_if_both_doubt_a_table_of_a_routine_that_builds_sql(hw):
    await hw.import_sql(
        """CREATE TABLE customer (id int, mail text); CREATE TABLE other (id int);
        CREATE FUNCTION report(least text) RETURNS SETOF customer LANGUAGE plpgsql AS $$ BEGIN
          EXECUTE 'SELECT 1 WHERE 1 > ' || least; RETURN QUERY EXECUTE 'SELECT c.* FROM customer c'; END $$"""
    )
    asked = """query($name: String!) { dataset(name: $name) { column(name: "id") {
      impact { gaps } whatIf(change: DROP) { verdict } } } }"""
    for name, gaps, verdict in [("customer", ["UNTRACED"], "UNKNOWN"), ("other", [], "SAFE")]:
        column = (await hw.one(asked, name=name))["column"]
        assert (column["impact"]["gaps"], column["whatIf"]["verdict"]) == (gaps, verdict)


async def test_a_change_that_cannot_be_made_is_refused_with_its_fix(hw):
    await hw.import_sql("CREATE TABLE t (a int, b int)")
    for change, to, message in [
        ("RENAME", None, "RENAME needs `to`"),
        ("RETYPE", " ", "cannot be empty"),
        ("RENAME", "b", "has a column 'b' already"),
        ("DROP", "b", "takes no `to`"),
        ("REORDER", "c", "has no column 'c'"),
        ("REORDER", "a", "in front of itself"),
    ]:
        assert message in (await hw.error(WHAT_IF, dataset="t", column="a", change=change, to=to))["message"]


async def test_statements_do_not_grow_with_the_columns_asked_about_or_the_assets_reached(hw):
    await hw.import_sql("CREATE TABLE v0 (a int, b int); CREATE VIEW v1 AS SELECT * FROM v0")
    few = await hw.statements(EVERY_COLUMN)
    await store_folder(
        hw, "more", {f"{n}.sql": f"CREATE VIEW v{n} AS SELECT * FROM v{n - 1}" for n in range(2, 8)}
    )
    assert await hw.statements(EVERY_COLUMN) == few
    assert outcomes(await what_if(hw, "v0.a", "ADD", "c")) == {f"v{n}": "SCHEMA" for n in range(8)}


@pytest.mark.parametrize("setting", ["max_page_size", "max_response_objects"])
async def test_too_many_reviews_are_refused(hw, setting):
    await hw.import_sql("CREATE TABLE t (a int, b int, c int, d int); CREATE VIEW v AS SELECT * FROM t")
    settings = hw.writer.settings.model_copy(update={setting: 3 if setting == "max_page_size" else 7})
    limited = Headwater(replace(hw.writer, settings=settings), hw.folder)
    error = await limited.error('{ dataset(name: "t") { columns { whatIf(change: DROP) { verdict } } } }')
    assert f"HEADWATER_{setting.upper()}" in error["message"]


async def test_no_transaction_is_open_while_sql_is_analysed(hw, monkeypatch):
    await hw.import_sql(MODELS, "models.sql")
    run, counts = reviews.run_analysis, []

    async def watched(*arguments):
        statement = """SELECT count(*) FROM pg_stat_activity
            WHERE datname = current_database() AND state = 'idle in transaction'"""
        counts.append((await hw.writer.database.fetch_alone(statement))[0][0])
        return await run(*arguments)

    monkeypatch.setattr(reviews, "run_analysis", watched)
    await hw.query(
        """{ reviewSql(sql: "DROP VIEW total", origin: "x") { verdict }
          dataset(name: "raw") { downstream { nodes { downstream { nodes { name } } } }
            columns { whatIf(change: DROP) { consequences { asset { tags } } } } } }"""
    )
    assert set(counts) == {0}
