"""The SELECTs for a warehouse whose rows Headwater does not hold."""

import duckdb
import pytest
import sqlglot

from tests.api.provenance.shop import Shop

MODELS = """
CREATE TABLE raw.orders (id int, customer int, amount int, note varchar(20));
CREATE TABLE raw.customers (id int, name varchar(20));
CREATE VIEW mart.big AS SELECT * FROM raw.orders WHERE amount > 1;
CREATE TABLE mart.totals AS SELECT c.name, sum(o.amount) AS total
FROM raw.customers c LEFT JOIN mart.big o ON o.customer = c.id GROUP BY c.name;
CREATE TABLE mart.ranked AS SELECT name, total, rank() OVER (ORDER BY total DESC) AS place FROM mart.totals;
"""
ROWS = r"""
INSERT INTO raw.orders VALUES (1, 1, 5, NULL), (2, 1, 1, NULL), (3, 2, 9, NULL), (4, 1, 2, NULL), (5, 3, 2, NULL);
INSERT INTO raw.customers VALUES (1, 'O''Neil \ --'), (2, 'Bo'), (3, 'Cy');
"""
KEY = {"name": r"O'Neil \ --"}


def inputs(answer):
    return [(rows["dataset"]["name"].lower(), rows["role"], rows["held"]) for rows in answer["inputs"]]


@pytest.mark.parametrize(
    "dialect",
    ["snowflake", "bigquery", "databricks", "mysql", "trino", "redshift", "oracle", "duckdb", "tsql"],
)
async def test_each_dialect_gets_selects_of_its_own(hw, dialect):
    """They are read in that dialect, and run in DuckDB."""
    await hw.import_sql(MODELS, dialect=dialect)
    name = "MART.RANKED" if dialect in ("snowflake", "oracle") else "mart.ranked"
    answer = await Shop(hw, None).ask(name, KEY, "place")
    assert (answer["replay"], "Run each input's SELECT in its database." in answer["reason"]) == (
        "UNAVAILABLE",
        True,
    )
    assert inputs(answer) == [
        ("raw.orders", "CONTRIBUTES", False),
        ("raw.customers", "CONTEXT", False),
        ("raw.orders", "CONTEXT", False),
    ]
    warehouse = duckdb.connect()
    warehouse.execute(f"CREATE SCHEMA raw; CREATE SCHEMA mart; {MODELS} {ROWS}")
    found = [
        warehouse.execute(sqlglot.transpile(rows["sql"], dialect, "duckdb")[0]).fetchall()
        for rows in answer["inputs"]
    ]
    assert [sorted(row[0] for row in rows) for rows in found] == [[1, 4], [1, 2], [3]]


async def test_one_step_stops_at_tables_and_looks_through_views(hw):
    await hw.import_sql(MODELS)
    ask = Shop(hw, None).ask
    assert inputs(await ask("mart.ranked", KEY, "total", roots=False)) == [
        ("mart.totals", "CONTRIBUTES", False)
    ]
    assert inputs(await ask("mart.totals", KEY, "total", roots=False))[0] == (
        "raw.orders",
        "CONTRIBUTES",
        False,
    )


@pytest.mark.parametrize(
    ("filling", "why"),
    [
        ("SELECT * FROM raw.orders WHERE amount > random()", "uses RAND"),
        (
            "SELECT * FROM raw.orders WHERE id > (SELECT max(id) FROM mart.recent)",
            "reads its own earlier rows",
        ),
    ],
)
async def test_a_table_whose_sql_cannot_be_followed_is_where_the_selects_stop(hw, filling, why):
    await hw.import_sql(
        f"""{MODELS} CREATE TABLE mart.recent (id int, customer int, amount int, note text);
        INSERT INTO mart.recent {filling};
        CREATE TABLE mart.sums AS SELECT customer, sum(amount) AS total FROM mart.recent GROUP BY 1"""
    )
    answer = await Shop(hw, None).ask("mart.sums", {"customer": 1}, "total")
    assert (inputs(answer), answer["complete"]) == ([("mart.recent", "CONTRIBUTES", False)], False)
    assert f"The SQL of mart.recent {why}" in answer["reason"]


async def test_distinct_rows_of_unknown_columns_are_not_guessed(hw):
    await hw.import_sql("CREATE TABLE result AS SELECT id, kg FROM (SELECT DISTINCT * FROM unknown) u")
    answer = await Shop(hw, None).ask("result", {"id": 1}, "kg")
    assert answer["inputs"] == [] and "columns are not all known" in answer["reason"]


async def test_a_select_that_depends_on_the_clock_comes_with_a_warning(hw):
    await hw.import_sql(
        """CREATE TABLE recent AS SELECT id, sum(kg) OVER (ORDER BY day ROWS 2 PRECEDING) AS kg FROM picks
        WHERE day > DATE_SUB(CURRENT_DATE(), INTERVAL 30 DAY)""",
        dialect="bigquery",
    )
    answer = await Shop(hw, None).ask("recent", {"id": 1}, "kg")
    assert "reads the clock" in answer["reason"]
    assert "CURRENT_DATE" in answer["inputs"][0]["sql"] and "NULLS" not in answer["inputs"][0]["sql"]


async def test_the_names_that_a_select_makes_up_hide_no_table(hw):
    async def made_up(table):
        await hw.import_sql(
            f"CREATE TABLE {table} (id int); CREATE TABLE result AS SELECT id + 1 AS id FROM {table}"
        )
        sql = (await Shop(hw, None).ask("result", {"id": 1}, "id"))["inputs"][0]["sql"]
        return [cte.alias for cte in sqlglot.parse_one(sql, "postgres").ctes]

    (usual,) = await made_up("picks")
    assert usual not in await made_up(usual)
