"""Runs the cases in `cases/`.

Each has the files of the `base`, and those that the `head` replaces, adds or (with null) removes. Unless it is
`undeclared`, both also declare the tables t and u. `outcomes` lists every consequence: its outcome and columns.
"""

from pathlib import Path

import pytest
import yaml

from headwater.analysis.review.comparing import compare
from headwater.model.lineage.sql import Catalog, Script
from headwater.model.review.definitions import Definition

TABLES = "CREATE TABLE t (id int, a int, b int, s text);\nCREATE TABLE u (id int, c int);"
CASES = {
    f"{file.stem}: {name}": case
    for file in sorted((Path(__file__).parent / "cases").glob("*.yaml"))
    for name, case in yaml.safe_load(file.read_text()).items()
}


def review_of(case):
    base = ({} if case.get("undeclared") else {"tables": TABLES}) | case.get("base", {})
    sides = [
        [
            Definition(f"{name}.sql", Script(f"{name}.sql", sql, case.get("dialect")))
            for name, sql in files.items()
            if sql is not None
        ]
        for files in (base, base | case["head"])
    ]
    return compare(*sides, Catalog()).review


@pytest.mark.parametrize("name", CASES)
def test_case(name):
    case = CASES[name]
    review = review_of(case)
    found = {found.dataset: " ".join((found.outcome, *found.columns)) for found in review.consequences}
    assert found == case.get("outcomes", {}), [found.reason for found in review.consequences]
    assert review.verdict == case["verdict"]
    if "changes" in case:
        subjects = [".".join(filter(None, (change.dataset, change.column))) for change in review.changes]
        assert [f"{s} {c.kind}" for s, c in zip(subjects, review.changes, strict=True)] == case["changes"]
    if "notices" in case:
        assert [notice.partition(" is known")[0] for notice in review.notices] == case["notices"]
    if "says" in case:
        first = review.consequences[0]
        assert f"{first.file}:{first.span.line if first.span else ''}: {first.reason}" == case["says"]


@pytest.mark.parametrize(
    ("sql", "verdicts"),
    [
        ("select a,, b from t", {"postgres": "BREAKS", "duckdb": "BREAKS", None: "BREAKS"}),
        ("select , a from t", {"postgres": "BREAKS", "snowflake": "BREAKS"}),
        ("create view v as select , a from t", {"postgres": "BREAKS"}),
        ("select a, from t", {"postgres": "BREAKS", "mysql": "BREAKS", "spark": "UNKNOWN", None: "UNKNOWN"}),
        ("select a, from t", {"duckdb": "SAFE", "bigquery": "SAFE", "snowflake": "SAFE"}),
        ("select * except (s), a is distinct from b as d, from t", {"bigquery": "SAFE"}),
        ("select a from t group by a, order by a", {"postgres": "BREAKS", "bigquery": "UNKNOWN"}),
        ("select a from t order by a,", {"postgres": "BREAKS", "duckdb": "SAFE"}),
        ("select coalesce(a, b,) as c from t", {"postgres": "BREAKS"}),
        ("select a from t where a in (, 1)", {"postgres": "BREAKS"}),
        ("create table v (a int,)", {"postgres": "BREAKS", "tsql": "SAFE"}),
        ("select ',,' as c, t.b from t /* ,, */", {"postgres": "SAFE"}),
        ("grant insert, select, update on t to sam", {"postgres": "SAFE"}),
    ],
)
def test_an_empty_item_of_a_list_fails_where_the_dialect_refuses_it(sql, verdicts):
    found = {dialect: review_of({"dialect": dialect, "head": {"m": sql}}).verdict for dialect in verdicts}
    assert found == verdicts
