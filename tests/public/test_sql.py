"""`headwater.analyze_sql`, and the package that offers it."""

import subprocess
import sys

import pytest

import headwater


def sources(analysis):
    return {
        column.name: sorted(f"{read.dataset}.{read.column}" for read in column.inputs)
        for column in analysis.statements[-1].columns
    }


@pytest.mark.parametrize(
    "columns", [["id", "total"], {"id": "int", "total": None}, map(headwater.SchemaField, ("id", "total"))]
)
def test_a_catalog_expands_stars(columns):
    analysis = headwater.analyze_sql("SELECT * FROM shop.orders", catalog={"shop.orders": columns})
    assert sources(analysis) == {"id": ["shop.orders.id"], "total": ["shop.orders.total"]}
    assert analysis.problems == ()


def test_the_dialect_decides_how_text_is_read():
    sql = "SELECT TOP 3 [unit price] * qty AS worth FROM items"
    assert sources(headwater.analyze_sql(sql, dialect="tsql")) == {"worth": ["items.qty", "items.unit price"]}


def test_what_is_not_understood_is_a_problem_and_not_an_empty_answer():
    assert headwater.analyze_sql("SELECT a FROM t;\nSELEKT oops FROM").problems[0].span.line == 2
    assert not headwater.analyze_sql("SELECT * FROM unknown").statements[0].columns_known


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({"sql": b"SELECT 1"}, "must be text"),
        ({"dialect": "snowflak"}, "snowflake"),
        ({"dialect": {"t": ["id"]}}, "`catalog=`"),
        ({"catalog": {("shop", "t"): ["id"]}}, "dotted names"),
        ({"catalog": ["t"]}, "must be a mapping"),
        ({"catalog": {"t": "id"}}, "entry 't'"),
        ({"catalog": {"shop": {"orders": {"id": "int"}}}}, "whole dotted name"),
    ],
)
def test_bad_arguments_name_their_fix(arguments, said):
    with pytest.raises(headwater.HeadwaterError, match=said):
        headwater.analyze_sql(**{"sql": "SELECT 1", **arguments})


def test_analysis_loads_no_database_driver_or_server_and_the_import_alone_loads_nothing():
    code = """
import sys, headwater
heavy = lambda: sorted({"asyncpg", "pydantic", "sqlglot", "starlette", "strawberry"} & sys.modules.keys())
print(heavy())
headwater.analyze_sql("SELECT a FROM t")
print(heavy())"""
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert printed.splitlines() == ["[]", "['pydantic', 'sqlglot']"]
