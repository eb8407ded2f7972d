"""A column that a separate import adds to a table reaches those that take their columns from it."""

import pytest

from headwater.model.lineage.sql import Script
from headwater.writing.lineage.sql import import_sql
from tests.api.lineage.test_blind_spots import impact

FOLLOWERS = {
    "partition": ("postgres", "CREATE TABLE other PARTITION OF bin DEFAULT"),
    "subpartition": (
        "postgres",
        "CREATE TABLE low PARTITION OF bin DEFAULT; CREATE TABLE other PARTITION OF low DEFAULT",
    ),
    "inheritance": ("postgres", "CREATE TABLE other (why text) INHERITS (bin)"),
    "synonym": ("tsql", "CREATE SYNONYM other FOR bin"),
    "stream": ("snowflake", "CREATE OR REPLACE STREAM other ON TABLE bin"),
}


@pytest.mark.parametrize("kind", FOLLOWERS)
async def test_a_column_that_another_import_adds_reaches_the_followers(hw, kind):
    dialect, follower = FOLLOWERS[kind]
    spelled = str.upper if dialect == "snowflake" else str
    first = Script(
        "1.sql", f"CREATE TABLE bin (id int); {follower}; CREATE VIEW ids AS SELECT id FROM bin", dialect
    )
    await import_sql(hw.writer, [first], "default")
    for comment in ("", " -- imported again"):
        await import_sql(
            hw.writer, [Script("2.sql", f"ALTER TABLE bin ADD kg int{comment}", dialect)], "default"
        )
        answer = await impact(hw, spelled("bin"), spelled("kg"))
        assert spelled("other") in answer["affected"]
        assert spelled("ids") not in answer["affected"]
        assert answer["complete"]
