"""DDL that an agent sends for review is not called safe where PostgreSQL refuses it, or something fails after it."""

import asyncpg
import pytest

from headwater.importers.postgres.catalog import read_database
from headwater.importers.postgres.importing import import_lineage
from tests.agents.clients import Agent

SCHEMA = """
CREATE TABLE farm (id int PRIMARY KEY);
CREATE TABLE field (id int PRIMARY KEY, farm_id int REFERENCES farm, acres int, spare int);
CREATE TABLE crop (id int, yield int);
CREATE VIEW sizes AS SELECT acres FROM field;
CREATE FUNCTION harvest() RETURNS bigint LANGUAGE sql AS $$ SELECT sum(yield) FROM field JOIN crop USING (id) $$;
CREATE FUNCTION is_even(int) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$ SELECT $1 % 2 = 0 $$;
CREATE TABLE pair (n int CHECK (is_even(n)));
CREATE FUNCTION plus(int, int) RETURNS int LANGUAGE sql AS $$ SELECT $1 + $2 $$;
CREATE AGGREGATE total(int) (SFUNC = plus, STYPE = int);
CREATE FUNCTION sow() RETURNS void LANGUAGE sql AS $$
  INSERT INTO field (id, acres) VALUES (1, 1) ON CONFLICT (id) DO UPDATE SET acres = 2 $$;
"""
USE_ALL = "SELECT harvest(), sow(), total(1); INSERT INTO pair VALUES (2); SELECT * FROM sizes"
VERDICTS = {
    "DROP TABLE @farm": "BREAKS",
    "ALTER TABLE @field ALTER acres TYPE bigint": "BREAKS",
    "ALTER TABLE @field ADD yield int": ("BREAKS", "COULD"),
    "ALTER TABLE @field RENAME spare TO yield": ("BREAKS", "COULD"),
    "DROP FUNCTION @is_even(int)": "COULD",
    "DROP FUNCTION @plus(int, int) CASCADE": "COULD",
    "CREATE OR REPLACE FUNCTION public.is_even(int) RETURNS boolean LANGUAGE sql AS 'SELECT false'": "COULD",
    "ALTER TABLE @field DROP spare, DROP CONSTRAINT field_pkey": "COULD",
    "ALTER TABLE @field DROP spare; DROP OWNED BY CURRENT_USER": "COULD",
    "ALTER TABLE @field DROP spare": "SAFE",
    "ALTER TABLE @field ADD soil text": "SAFE",
    "CREATE FUNCTION @one() RETURNS int LANGUAGE sql AS 'SELECT 1'": "SAFE",
}


async def harms(connection, change):
    transaction = connection.transaction()
    await transaction.start()
    try:
        await connection.execute(f"{change}; {USE_ALL}")
    except asyncpg.PostgresError:
        return True
    finally:
        await transaction.rollback()
    return False


@pytest.mark.parametrize("importer", ["postgres", "sql"])
async def test_only_what_does_no_harm_in_postgresql_is_safe(hw, database_url, importer):
    connection = await asyncpg.connect(database_url, server_settings={"search_path": "public"})
    try:
        await connection.execute(SCHEMA)
        prefix = ""
        if importer == "postgres":
            await import_lineage(hw.writer, await read_database(database_url))
            prefix = f"{await connection.fetchval('SELECT current_database()')}.public."
        else:
            await hw.import_sql(SCHEMA)
        for change, verdict in VERDICTS.items():
            sql = change.replace("@", prefix)
            assert await harms(connection, sql) is (verdict != "SAFE"), change
            answer = await Agent(hw)("review", sql=sql)
            assert answer.startswith(verdict), (change, answer)
    finally:
        await connection.close()
