"""A column that only a routine needs is not safe to drop, in whatever order the scripts come."""

import pytest

from headwater.model.lineage.sql import Script
from headwater.writing.lineage.sql import import_sql

TABLES = "CREATE TABLE picker (id int, email text); CREATE TABLE barn.note (body text)"
READER = "CREATE FUNCTION f() RETURNS text LANGUAGE sql AS 'SELECT email FROM picker'"
OVERLOAD = "CREATE FUNCTION f(n int) RETURNS int LANGUAGE sql AS 'SELECT n'"
TRIGGER = "CREATE TRIGGER f AFTER INSERT ON picker REFERENCING NEW TABLE hired EXECUTE FUNCTION f()"


def trigger_function(statement):
    return (
        f"CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN {statement}; RETURN NULL; END $$"
    )


async def safe_columns(hw, namespace):
    found = await hw.one(
        """query ($namespace: String!) { datasets(namespace: $namespace) { nodes { name
          columns { name impact { complete affected { totalCount } } } } } }""",
        namespace=namespace,
    )
    return {
        f"{dataset['name']}.{column['name']}"
        for dataset in found["nodes"]
        for column in dataset["columns"]
        if column["impact"] == {"complete": True, "affected": {"totalCount": 0}}
    }


async def safe_both_ways(hw, texts, dialect="postgres"):
    """The safe columns after one import of all the texts, and after an import of each."""
    for way in ("together", "apart"):
        scripts = [Script(f"{way}{number}.sql", text, dialect) for number, text in enumerate(texts)]
        for batch in [scripts] if way == "together" else ([script] for script in scripts):
            await import_sql(hw.writer, batch, way)
    return await safe_columns(hw, "together"), await safe_columns(hw, "apart")


@pytest.mark.parametrize(
    ("dialect", "texts"),
    [
        ("postgres", ["CREATE FUNCTION f(picker) RETURNS text LANGUAGE sql AS 'SELECT $1.email'", TABLES]),
        ("postgres", ["CREATE VIEW v AS SELECT email FROM json_populate_record(NULL::picker, '{}')", TABLES]),
        ("oracle", ["CREATE PROCEDURE p(e picker.email%TYPE) AS BEGIN NULL; END;", TABLES]),
        ("oracle", ["CREATE PROCEDURE p AS r picker%ROWTYPE; BEGIN r.email := 'x'; END;", TABLES]),
        ("postgres", [TABLES, "SELECT cron.schedule('@daily', $$SELECT email FROM picker$$)"]),
        ("tsql", [TABLES, "EXEC sp_add_jobstep @command = N'INSERT sent SELECT email FROM picker'"]),
        ("oracle", [TABLES, "BEGIN submit(q'[BEGIN UPDATE picker SET email = NULL; END;]'); END;"]),
        ("postgres", [TABLES, trigger_function("PERFORM send(new.email)"), TRIGGER]),
        ("postgres", [TABLES, trigger_function("PERFORM send(email) FROM hired"), TRIGGER]),
        ("postgres", [TABLES, trigger_function("EXECUTE tg_argv[0] USING new"), TRIGGER]),
        ("postgres", [TABLES, trigger_function("EXECUTE 'SELECT email FROM ' || tg_table_name"), TRIGGER]),
        ("postgres", [TABLES, READER, OVERLOAD]),
        ("postgres", [TABLES, READER, OVERLOAD, "DROP FUNCTION f(integer)"]),
        ("postgres", [TABLES, READER, "DROP FUNCTION IF EXISTS f(text); DROP PROCEDURE IF EXISTS f"]),
    ],
)
async def test_a_column_that_a_routine_needs_is_not_safe(hw, dialect, texts):
    for safe in await safe_both_ways(hw, texts, dialect):
        assert safe & {"picker.email", "PICKER.EMAIL"} == set()
        assert safe & {"barn.note.body", "BARN.NOTE.BODY"}


async def test_a_column_is_safe_once_every_overload_is_dropped(hw):
    texts = [TABLES, READER, OVERLOAD, "DROP FUNCTION f(); DROP FUNCTION IF EXISTS f(int4)"]
    for safe in await safe_both_ways(hw, texts):
        assert "picker.email" in safe


async def test_a_column_is_safe_once_a_later_file_replaces_its_reader_with_another_overload(hw):
    together, _ = await safe_both_ways(hw, [TABLES, READER, f"DROP FUNCTION IF EXISTS f(); {OVERLOAD}"])
    assert "picker.email" in together


async def test_a_column_that_a_routine_may_write_through_the_search_path_is_not_safe(hw):
    writer = "CREATE PROCEDURE shed.p() LANGUAGE sql AS 'INSERT INTO note (body) VALUES (1)'"
    for safe in await safe_both_ways(hw, [TABLES, writer]):
        assert safe & {"picker.email", "barn.note.body"} == {"picker.email"}
