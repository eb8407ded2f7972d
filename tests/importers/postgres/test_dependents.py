"""What PostgreSQL's own objects need, whether they are imported from its catalog or from their SQL."""

import asyncpg
import pytest

from headwater.importers.postgres.catalog import read_database
from headwater.importers.postgres.importing import import_lineage
from headwater.model.lineage.sql import Script
from headwater.writing.lineage.sql import import_sql
from tests.importers.lineage import origins

SCHEMA = """
CREATE TABLE oven (id int PRIMARY KEY, code text UNIQUE, site text, heat int, worn int, sent int, hot int,
    indexed int, checked int CHECK (checked > 0), counted int, off int);
CREATE INDEX ON oven (indexed);
CREATE STATISTICS s ON indexed, counted FROM oven;
CREATE TABLE tray (oven int REFERENCES oven, code text REFERENCES oven (code), owner text);
CREATE POLICY by_site ON oven USING (site IN (SELECT owner FROM tray));
CREATE TABLE log (heat int, free int);
CREATE RULE keep AS ON UPDATE TO oven DO ALSO (INSERT INTO log VALUES (new.heat); NOTIFY ovens);
CREATE PUBLICATION feed FOR TABLE oven (sent) WHERE (hot > 0);
CREATE FUNCTION nothing() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RETURN NEW; END $$;
CREATE TRIGGER t BEFORE UPDATE OF worn ON oven FOR EACH ROW WHEN (NEW.off > 0) EXECUTE FUNCTION nothing();
ALTER TABLE oven DISABLE TRIGGER t;
CREATE TABLE lid (a int);
CREATE FUNCTION any_lid() RETURNS boolean LANGUAGE sql RETURN EXISTS (SELECT * FROM lid);
CREATE TABLE mill (kg int, g int GENERATED ALWAYS AS (kg * 1000) STORED);
CREATE TABLE old_mill (why text) INHERITS (mill);
CREATE TABLE clip (farm int, kg numeric) PARTITION BY RANGE (farm);
CREATE TABLE clip_low PARTITION OF clip FOR VALUES FROM (0) TO (100);
CREATE VIEW wool AS SELECT farm, kg FROM clip;
CREATE TABLE bale (g int);
CREATE PROCEDURE fill() LANGUAGE sql AS $$ INSERT INTO clip_low (kg) SELECT g / 1000 FROM bale $$;
"""
IMPACTS = """{ datasets { nodes { name
  columns { name impact { complete affected { nodes { asset { name } } } } } } } }"""


@pytest.fixture(params=["postgres", "sql"])
async def prefix(request, hw, database_url):
    """Import the schema in one of the two ways, and give what its tables' names start with."""
    connection = await asyncpg.connect(database_url)
    try:
        start = f"{await connection.fetchval('SELECT current_database()')}.public"
        if request.param == "sql":
            imported = await import_sql(hw.writer, [Script("a.sql", SCHEMA, "postgres", (start,))], "default")
            assert imported.analyses[0].problems == ()
        else:
            await connection.execute(f"SET search_path = public; {SCHEMA}")
            assert (await import_lineage(hw.writer, await read_database(database_url)))[1] == []
    finally:
        await connection.close()
    return f"{start}."


async def test_columns_are_held_by_what_needs_them_and_rows_pass_through_partitions(hw, prefix):
    impacts = {
        f"{dataset['name'].removeprefix(prefix)}.{column['name']}": column["impact"]
        for dataset in (await hw.one(IMPACTS))["nodes"]
        for column in dataset["columns"]
    }
    affected = {
        column: {node["asset"]["name"].rpartition(".")[2] for node in impact["affected"]["nodes"]}
        for column, impact in impacts.items()
    }

    assert all(impact["complete"] for impact in impacts.values())
    assert {column for column, names in affected.items() if not names} == {
        *(
            "oven.indexed",
            "oven.checked",
            "oven.counted",
            "tray.oven",
            "tray.code",
            "log.free",
            "old_mill.why",
        ),
        *("wool.farm", "wool.kg"),
    }
    assert affected["oven.id"] == affected["oven.code"] == {"tray"}
    assert affected["oven.site"] == affected["tray.owner"] == {"oven"}
    assert affected["oven.heat"] == {"log", "keep"}
    assert affected["oven.sent"] == affected["oven.hot"] == {"feed"}
    assert affected["bale.g"] == {"fill", "clip_low", "clip", "wool"}
    assert await origins(hw, f"{prefix}wool", "kg") == [f"{prefix}bale.g"]
    assert (await hw.one("{ health(kinds: [CYCLE]) { totalCount } }"))["totalCount"] == 0
