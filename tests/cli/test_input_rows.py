"""`headwater explain --rows` and `headwater rows`."""

import csv
import json

import pytest

WORKSPACE = """
datasets:
  - {name: sales, file: sales.csv, key: id}
  - {name: totals, file: totals.csv, key: shop}
  - {name: peaks, file: peaks.csv}
sql: [{file: model.sql, dialect: postgres}]
object_types:
  - name: Shop
    primary_key: name
    properties: {name: text, total: number, peak: {type: number, telemetry: true}}
    projections:
      - {name: totals, dataset: totals, key_column: shop, columns: {total: total}}
      - {name: peaks, role: telemetry, dataset: peaks, key_column: shop, time_column: day, columns: {peak: peak}}
"""
MODEL = """CREATE TABLE totals AS SELECT shop, sum(price) AS total FROM sales GROUP BY shop;
CREATE TABLE peaks AS SELECT shop, day, max(price) AS peak FROM sales GROUP BY shop, day"""
SALES = 'id,shop,price,day\n1,"=a\x1b[2J",2.5,2026-01-01\n2,b,4,2026-01-01\n3,b,1,2026-01-02\n'


@pytest.fixture
async def shops(hw):
    hw.write("sales.csv", SALES)
    hw.write("totals.csv", 'shop,total\n"=a\x1b[2J",2.5\nb,5\n')
    hw.write("peaks.csv", "shop,day,peak\nb,2026-01-01,4\nb,2026-01-02,1\n")
    hw.write("model.sql", MODEL)
    await hw.apply(WORKSPACE)
    return hw


def test_explain_prints_the_rows_behind_a_property(shops, headwater):
    assert headwater("explain", "Shop", "b", "--rows", "total").stdout == (
        "Shop b, total = 5\n"
        "VERIFIED: the SQL gives it again from the stored rows (totals version 1).\n"
        "\n"
        "Contributing: 2 rows of sales version 1\n"
        "  line  id  shop  price  day\n"
        "  3     2   b     4      2026-01-01\n"
        "  4     3   b     1      2026-01-02\n"
    )
    assert "Did you mean 'total'?" in headwater("explain", "Shop", "b", "--rows", "totl", code=1).stderr
    assert "go with --rows" in headwater("explain", "Shop", "b", "--sql", code=2).stderr


async def test_a_past_value_and_a_point_lead_to_their_own_rows_and_an_edit_to_none(shops):
    asked = "lineage { properties { name inputRows { replay inputs { rows { nodes { data } } } } } }"

    def ids(found):
        answers = {own["name"]: own["inputRows"] for own in found["lineage"]["properties"]}
        return {
            name: (
                answer["replay"],
                [row["data"]["id"] for rows in answer["inputs"] for row in rows["rows"]["nodes"]],
            )
            for name, answer in answers.items()
        }

    first = {"name": ("UNAVAILABLE", []), "total": ("VERIFIED", ["2", "3"]), "peak": ("VERIFIED", ["3"])}
    assert ids(await shops.one(f'{{ object(type: "Shop", key: "b") {{ {asked} }} }}')) == first
    async with shops.writer.database.transaction() as tx:
        then = await tx.value("SELECT clock_timestamp()")
    shops.write("sales.csv", SALES.replace("2,b,4,2026-01-01\n", ""))
    shops.rewrite("totals.csv", "b,5", "b,1")
    shops.rewrite("peaks.csv", "b,2026-01-01,4\n", "")
    await shops.apply()
    now = await shops.one(f'{{ object(type: "Shop", key: "b") {{ {asked} }} }}')
    assert ids(now) == first | {"total": ("VERIFIED", ["3"])}
    past = f'query($at: DateTime!) {{ objectAt(type: "Shop", key: "b", at: $at) {{ {asked} }} }}'
    assert ids(await shops.one(past, at=then.isoformat())) == first
    await shops.query('mutation { editObject(type: "Shop", key: "b", set: {total: 9}) { __typename } }')
    assert ids(await shops.one(f'{{ object(type: "Shop", key: "b") {{ {asked} }} }}'))["total"] == (
        "UNAVAILABLE",
        [],
    )


def test_rows_takes_a_key_and_keeps_cells_as_text(shops, headwater):
    shown = headwater("rows", "totals", "total", "shop==a\x1b[2J", "--sql").stdout
    assert "1 row of sales version 1" in shown and "FROM sales AS t" in shown and "\x1b" not in shown
    report = json.loads(headwater("rows", "totals", "*", "shop=b", "--format", "json", "--limit", "1").stdout)
    assert (report["recomputed"], report["inputs"][0]["rows"]["totalCount"]) == ({"shop": "b", "total": 5}, 2)
    table = list(
        csv.reader(headwater("rows", "totals", "total", "shop=b", "--format", "csv").stdout.splitlines())
    )
    assert [line[:5] for line in table[1:]] == [
        ["VERIFIED", "CONTRIBUTES", "sales", "1", line] for line in "34"
    ]
    assert "COLUMN=VALUE" in headwater("rows", "totals", "total", "b", code=1).stderr


async def test_rows_prints_the_selects_where_no_rows_are_stored(hw, headwater):
    await hw.import_sql(MODEL, dialect="snowflake")
    shown = headwater("rows", "TOTALS", "total", "shop=b").stdout
    assert "UNAVAILABLE: Headwater holds no rows of SALES" in shown
    assert "\nContributing: SALES\nWITH " in shown and "= 'b'" in shown
