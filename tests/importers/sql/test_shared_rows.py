"""Objects that show another table's rows, defined in an import of their own."""

import pytest

from headwater.model.lineage.sql import Script
from headwater.writing.lineage.sql import import_sql
from tests.importers.lineage import flows, origins

TABLE = "CREATE TABLE core.herd (tag int, kg int)"
SYNONYM = "CREATE SYNONYM dbo.cows FOR core.herd"
USES = (
    "CREATE VIEW dbo.heavy AS SELECT tag, kg FROM dbo.cows\nGO\nINSERT INTO dbo.cows (kg) SELECT g FROM scale"
)


async def affected(hw, dataset, column):
    found = await hw.one(
        """query($name: String!, $column: String!) { dataset(name: $name) { column(name: $column) {
          impact { complete affected { nodes { asset { name } } } } } } }""",
        name=dataset,
        column=column,
    )
    assert found["column"]["impact"]["complete"]
    return {node["asset"]["name"] for node in found["column"]["impact"]["affected"]["nodes"]}


async def findings(hw):
    return [node["kind"] for node in (await hw.one("{ health { nodes { kind } } }"))["nodes"]]


@pytest.mark.parametrize("order", [(TABLE, SYNONYM, USES), (SYNONYM, USES, TABLE), (USES, TABLE, SYNONYM)])
async def test_a_synonym_is_read_and_written_whichever_is_imported_first(hw, order):
    for number, sql in enumerate(order):
        await hw.import_sql(sql, f"{number}.sql", "tsql")

    assert await affected(hw, "core.herd", "tag") == {"dbo.cows", "dbo.heavy"}
    assert await affected(hw, "scale", "g") == {"dbo.cows", "dbo.heavy", "core.herd"}
    assert await origins(hw, "dbo.heavy", "tag") == ["core.herd.tag"]
    assert await origins(hw, "core.herd", "kg") == ["scale.g"]
    assert await findings(hw) == []


async def test_a_table_stays_the_root_and_unbroken_when_its_partitions_come_and_go(hw):
    await hw.import_sql(
        """CREATE TABLE loaf (g int) PARTITION BY LIST (g); CREATE VIEW menu AS SELECT g FROM loaf;
        CREATE TABLE one PARTITION OF loaf FOR VALUES IN (1); CREATE TABLE two PARTITION OF loaf FOR VALUES IN (2)"""
    )
    assert await affected(hw, "one", "g") >= {"loaf", "menu"}
    await hw.import_sql("DROP TABLE two", "later")

    assert await origins(hw, "menu", "g") == ["loaf.g"]
    assert await hw.one('{ dataset(name: "menu") { roots { nodes { name } } } }') == {
        "roots": {"nodes": [{"name": "loaf"}]}
    }
    assert await findings(hw) == []


async def test_files_are_analysed_after_the_tables_that_they_point_to(hw):
    texts = ("CREATE TABLE tray (o int REFERENCES oven)", "CREATE VIEW v AS SELECT * FROM fresh")
    texts += ("CREATE STREAM fresh ON TABLE oven", "CREATE TABLE oven (id int PRIMARY KEY)")
    imported = await import_sql(
        hw.writer, [Script(str(n), sql, "snowflake") for n, sql in enumerate(texts)], "default"
    )

    assert [analysis.problems for analysis in imported.analyses] == [()] * 4
    assert await affected(hw, "OVEN", "ID") == {"TRAY", "FRESH", "V"}


async def test_a_cloned_schema_has_the_tables_of_earlier_imports(hw):
    await hw.import_sql("CREATE TABLE farm.live.crate (kg int)", "tables", "snowflake")
    await hw.import_sql("CREATE SCHEMA farm.trial CLONE farm.live", "clone", "snowflake")

    assert await flows(hw, "FARM.TRIAL.CRATE") == {"FARM.LIVE.CRATE.KG -> KG IDENTITY"}


async def test_a_merge_table_shows_the_tables_of_earlier_and_later_imports(hw):
    await hw.import_sql("CREATE TABLE f.tap_1 (ml Int8) ENGINE = Log", "1", "clickhouse")
    await hw.import_sql("CREATE TABLE f.taps (ml Int8) ENGINE = Merge(f, '^tap_')", "all", "clickhouse")
    await hw.import_sql("CREATE TABLE f.tap_2 (ml Int8) ENGINE = Log", "2", "clickhouse")

    assert await flows(hw, "f.taps") == {"f.tap_1.ml -> ml IDENTITY", "f.tap_2.ml -> ml IDENTITY"}
