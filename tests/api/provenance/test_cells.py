"""Cells are text, and are given types before a replay."""

from datetime import UTC, datetime
from decimal import Decimal

import pyarrow as pa
import pytest
from pyarrow import parquet

from tests.api.provenance.shop import Shop, listed


async def verdict(hw, sales, select, result, read="{}", declared=""):
    hw.write("sales.csv", sales)
    hw.write("result.csv", result)
    hw.write("model.sql", f"{declared}CREATE TABLE result AS {select}")
    await hw.apply(
        f"""datasets: [{{name: sales, file: sales.csv, read: {read}}}, {{name: result, file: result.csv, read: {read}}}]
sql: [{{file: model.sql, dialect: postgres}}]"""
    )
    answer = await Shop(hw, None).ask("result", {}, "v")
    return answer["replay"], listed(answer) or answer["reason"]


@pytest.mark.parametrize(
    ("sales", "select", "result", "rows"),
    [
        ("id,n\n1,9\n2,10\n", "SELECT max(n) AS v FROM sales", "v\n10\n", "1 2"),
        ("id,n\n1,007\n2,7\n", "SELECT count(*) AS v FROM sales WHERE n = '007'", "v\n1\n", "1"),
        ("id,n\n1,7\n2,\n3,NULL\n", "SELECT count(n) + sum(n) / 2 AS v FROM sales", "v\n4\n", "1 2 3"),
        ("id,n\n1,0.1\n2,0.2\n", "SELECT sum(n) AS v FROM sales HAVING sum(n) = 0.3", "v\n0.30\n", "1 2"),
        ("id,n\n1,8010\n2,1010\n", "SELECT left(n, 1) AS v FROM sales WHERE n LIKE '8%'", "v\n8\n", "1"),
        ("id,n\n1,t\n2,f\n", "SELECT bool_or(n) AS v FROM sales WHERE NOT n", "v\nf\n", "2"),
        ("id,n\n1,\n2,\n", "SELECT coalesce(sum(n), 0) AS v FROM sales", "v\n0\n", "1 2"),
        ("id,n\n1,2026-01-31\n", "SELECT n + 1 AS v FROM sales", "v\n2026-02-01\n", "1"),
        ("id,n\n1,2026-01-31T23:30:00-02:00\n", "SELECT n::date AS v FROM sales", "v\n2026-02-01\n", "1"),
        ("id,Unit Price\n1,2.675\n", 'SELECT round("Unit Price" / 1.0, 2) AS v FROM sales', "V\n2.68\n", "1"),
    ],
)
async def test_an_undeclared_column_has_the_type_that_its_cells_are_written_in(
    hw, sales, select, result, rows
):
    assert await verdict(hw, sales, select, result) == ("VERIFIED", rows)


async def test_numbers_and_dates_are_read_as_the_dataset_says(hw):
    sales = "id;n;day\n1;1.200;03.04.2026\n2;0,5;04.03.2026\n3;-;05.04.2026\n"
    select = "SELECT sum(n) AS v FROM sales WHERE day >= DATE '2026-04-01'"
    read = '{decimal: ",", dates: day_first, missing: ["-"]}'
    assert await verdict(hw, sales, select, "v;w\n1.200,00;\n", read) == ("VERIFIED", "1 3")


async def test_a_declared_type_counts_before_the_look_of_the_cells(hw):
    declared = "CREATE TABLE sales (id int, n text, price numeric);"
    select = "SELECT max(n) || max(price) / 2 AS v FROM sales"
    assert await verdict(hw, "id,n,price\n1,9,$7\n2,10,N/A\n", select, "v\n93.5\n", declared=declared) == (
        "VERIFIED",
        "1 2",
    )


async def test_a_cell_that_is_not_of_its_declared_type_is_not_guessed_at(hw):
    declared = "CREATE TABLE sales (id int, n int);"
    replay, _ = await verdict(
        hw, "id,n\n1,9\n2,many\n", "SELECT max(n) AS v FROM sales", "v\n9\n", declared=declared
    )
    reason = (await Shop(hw, None).ask("result", {}, "v"))["reason"]
    assert replay == "UNAVAILABLE" and "sales.n, of which a stored cell is not of the declared type" in reason


async def test_an_empty_text_is_not_null_where_the_source_has_nulls(hw):
    await hw.sync("notes", [{"id": 1, "note": ""}, {"id": 2, "note": None}])
    await hw.import_sql("CREATE TABLE result AS SELECT count(*) AS v FROM notes WHERE note IS NULL")
    await hw.sync("result", [{"v": 1}])
    answer = await Shop(hw, None).ask("result", {}, "v")
    assert (answer["replay"], listed(answer)) == ("VERIFIED", "2")


async def test_the_select_for_a_row_has_its_cells_as_a_database_reads_them(hw):
    read = '{decimal: ",", dates: day_first}'
    await verdict(
        hw,
        "id;n;day\n1;1.200,5;03.04.2026\n",
        "SELECT day, n AS v FROM sales",
        "day;v\n03.04.2026;1.200,5\n",
        read,
    )
    sql = (await Shop(hw, None).ask("result", {}, "v"))["inputs"][0]["sql"]
    assert "day = '2026-04-03'" in sql and "n BETWEEN 1200.4997599 AND 1200.5002401" in sql


async def test_the_types_of_a_parquet_file_are_understood(hw):
    at = datetime(2026, 1, 31, 23, 30, tzinfo=UTC)
    columns = {
        "id": pa.array([1], pa.uint32()),
        "zoned": pa.array([at], pa.timestamp("us", "UTC")),
        "naive": pa.array([at.replace(tzinfo=None)], pa.timestamp("ms")),
        "day": pa.array([at.date()]),
        "clock": pa.array([at.time()]),
        "price": pa.array([Decimal("2.50")]),
        "code": pa.array(["7"], pa.large_string()).dictionary_encode(),
        "tags": pa.array([["a", "b"]]),
    }
    parquet.write_table(pa.table(columns), hw.folder / "sales.parquet")
    await hw.apply("datasets: [{name: sales, file: sales.parquet}]")
    await hw.import_sql(
        """CREATE TABLE result AS SELECT concat_ws(' ', zoned::date + 1, hour(naive), day - 1, minute(clock), price * 2,
          code < '10', tags[2]) AS v FROM sales""",
        dialect="duckdb",
    )
    await hw.sync("result", [{"v": "2026-02-01 23 2026-01-30 30 5.00 false b"}])
    answer = await Shop(hw, None).ask("result", {}, "v")
    assert answer["replay"] == "VERIFIED", answer["reason"]
