"""Emptying the secrets that a script's statements set."""

import pytest

from headwater.model.review.secrets import without_secrets


@pytest.mark.parametrize(
    "statement",
    [
        "CREATE ROLE ann LOGIN ENCRYPTED PASSWORD <'it''s; x'> VALID UNTIL '2030-01-01'",
        r"alter user ann with password <E'a\'b'>",
        "ALTER ROLE ann PASSWORD <$p$a$b$p$>",
        "CREATE USER MAPPING FOR ann SERVER far OPTIONS (user 'ann', \"password\" <'x'>)",
        "CREATE LOGIN ann WITH PASSWORD = <N'x'>, CHECK_POLICY = OFF",
        "CREATE USER 'ann'@'%' IDENTIFIED WITH caching_sha2_password BY <'x'>",
        "SET PASSWORD FOR 'ann'@'%' = <'x'>",
        "CREATE DATABASE LINK far CONNECT TO ann IDENTIFIED BY <tiger#1> USING 'far'",
        "COPY t FROM 's3://b/k' CREDENTIALS <'aws_access_key_id=a;aws_secret_access_key=b'> CSV",
        "UNLOAD ('SELECT 1') TO 's3://b' SECRET_ACCESS_KEY <'x'> SESSION_TOKEN <'y'>",
        "COPY INTO @s FROM (SELECT 1) CREDENTIALS = (AWS_KEY_ID = 'a' AWS_SECRET_KEY = <'x'>)",
        "CREATE OR REPLACE STAGE s URL = 'azure://a' CREDENTIALS = (AZURE_SAS_TOKEN = <'x'>)",
        "CREATE TABLE t (a int) WITH ('connector' = 'jdbc', 'password' = <'x'>)",
        "SELECT 1;\n-- Don't commit.\nSET s3_secret_access_key = <'x'>",
        "SELECT 1 -- CREATE USER ann PASSWORD <'x'>",
        "-- Don't run: ALTER USER ann PASSWORD <'x'>",
        "COMMENT ON TABLE t IS $$Ann's$$; COPY t FROM 's3://b' CREDENTIALS <'x'>",
        "DO $$ BEGIN CREATE USER ann PASSWORD <'x'>; END $$",
        r"SELECT 'C:\'; CREATE USER ann PASSWORD <'x'>",
    ],
)
def test_what_stands_in_angle_brackets_is_emptied(statement):
    parts = statement.replace(">", "<").split("<")
    assert without_secrets("".join(parts)) == "''".join(parts[::2])


def test_dynamic_sql_keeps_its_quoting_and_lines_keep_their_numbers():
    assert (
        without_secrets("EXEC('CREATE LOGIN a WITH PASSWORD = ''x''')")
        == "EXEC('CREATE LOGIN a WITH PASSWORD = ''''')"
    )
    assert without_secrets("CREATE SECRET s (PRIVATE_KEY 'a\nb')") == "CREATE SECRET s (PRIVATE_KEY ''\n)"


@pytest.mark.parametrize(
    "query",
    [
        "SELECT 'Your password ' || hint || ' expires' FROM t WHERE password = 'x' AND token <> 'y'",
        "CREATE TABLE role AS SELECT * FROM t WHERE secret = 'x'",
        "CREATE TABLE t WITH (fillfactor = 70) AS SELECT 1 FROM u WHERE token = 'x'",
        "UPDATE t SET token = 'x', password = other",
        "SELECT 'identified by staff' AS how, \"identified by whom\" FROM t",
        "SELECT 1 -- Rows are identified by key.",
    ],
)
def test_a_query_stays_as_it_is(query):
    assert without_secrets(query) == query
