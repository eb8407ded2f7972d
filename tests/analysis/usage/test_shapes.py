import io

import pytest

from headwater.analysis.dialects import rules_for
from headwater.analysis.usage import literals
from headwater.analysis.usage.shapes import Shaper, shape_id
from headwater.model.errors import DataError
from headwater.model.usage.history import Shape


def shape(sql, dialect="postgres"):
    return "; ".join(Shaper(rules_for(dialect)).shapes(sql))


def identity(sql):
    return shape_id("default", Shape(shape(sql)))


@pytest.mark.parametrize(
    "texts",
    [
        (
            "SELECT a FROM t WHERE b = 1",
            "SELECT a\n FROM t /* x */ WHERE b=-2.5e3",
            "SELECT a FROM t WHERE b = $1",
        ),
        (
            "SELECT a FROM t WHERE b = 'x' -- y",
            "SELECT a FROM t WHERE b = 7;",
            "SELECT a FROM t WHERE b = true",
        ),
        ("SELECT a FROM t WHERE b IN (1)", "SELECT a FROM t WHERE b IN (1, 2, 'c', NULL)"),
        ("SELECT a FROM t WHERE (a, b) IN ((1, 2))", "SELECT a FROM t WHERE (a, b) IN ((1, 2), (3, 4))"),
        ("SELECT ARRAY[1::int]", "SELECT ARRAY[1::int, 2::int, 3::int]"),
        (
            "INSERT INTO t VALUES (1, now()) RETURNING a",
            "INSERT INTO t VALUES (2, now()), (NULL, now()) RETURNING a",
        ),
        ("SELECT a FROM t ORDER BY a + 1 LIMIT 5", "SELECT a FROM t ORDER BY a + 2 LIMIT 10"),
        ("SELECT timestampadd(day, 1, a) FROM t", "SELECT timestampadd(day, 7, a) FROM t"),
        ("SELECT date '2026-01-01'", "SELECT date $1"),
    ],
)
def test_statements_that_differ_only_in_literals_have_one_shape(texts):
    assert len(set(map(identity, texts))) == 1


@pytest.mark.parametrize(
    "texts",
    [
        ("SELECT a, b FROM t GROUP BY 1", "SELECT a, b FROM t GROUP BY 2"),
        ("SELECT a, b FROM t ORDER BY a, 1 DESC", "SELECT a, b FROM t ORDER BY a, 2 DESC"),
        ("SELECT DISTINCT ON (1) a, b FROM t", "SELECT DISTINCT ON (2) a, b FROM t"),
        (
            "SELECT a FROM t1",
            "SELECT a FROM t2",
            'SELECT a FROM "t 1"',
            'SELECT a FROM "t 2"',
            "SELECT a FROM t 1",
        ),
        ("SELECT a FROM t WHERE 1 IN (a, b)", "SELECT a FROM t WHERE 1 IN (a)"),
    ],
)
def test_statements_that_read_differently_have_different_shapes(texts):
    shaper = Shaper(rules_for("postgres"))
    assert len({shape_id("default", Shape(*shaper.shapes(text))) for text in texts}) == len(texts)


@pytest.mark.parametrize(
    ("dialect", "sql", "expected"),
    [
        (
            "postgres",
            r"SELECT E'a\'b', $x$it's$x$, U&'c', X'ff' /* /* d */ e */",
            "SELECT '?', '?', '?', '?'",
        ),
        ("postgres", "SELECT a::numeric(9,2), t1.c2 FROM t1", "SELECT a::numeric(9, 2), t1.c2 FROM t1"),
        ("postgres", "DO $b$ DELETE FROM t WHERE a = 'x'; -- y\n$b$", "DO $$DELETE FROM t WHERE a = '?'$$"),
        ("postgres", "DO LANGUAGE plpython3u $$ x = 'y' # z $$", "DO LANGUAGE plpython3u '?'"),
        (
            "postgres",
            "SELECT dblink('password=x', 'SELECT 5 FROM t')",
            "SELECT dblink('?', 'SELECT ? FROM t')",
        ),
        ("postgres", "SELECT run('SELECT x FROM y')", "SELECT run('<sql>')"),
        ("postgres", "INSERT INTO t VALUES ('select one from those')", "INSERT INTO t VALUES ('?')"),
        ("postgres", "INSERT INTO t (a) VALUES (1) -- select one from those", "INSERT INTO t (a) VALUES (?)"),
        ("postgres", r"SELECT a FROM t WHERE b = 'it\'s mine'", "SELECT a FROM t WHERE b = …"),
        ("postgres", "SELECT set_config('search_path', 'a, b', false)", "SET search_path TO 'a, b'"),
        ("snowflake", "SELECT $1 FROM IDENTIFIER('a.b') // c", "SELECT $1 FROM IDENTIFIER('a.b')"),
        ("snowflake", "COPY INTO t FROM @in/2026/x.csv", "COPY INTO t FROM @in"),
        ("snowflake", r"EXECUTE IMMEDIATE 'SELECT \'x\' FROM t'", "EXECUTE IMMEDIATE 'SELECT ''?'' FROM t'"),
        ("bigquery", 'SELECT "a", """b"c""", r"\\" FROM p-12.d.t # e', "SELECT '?', '?', '?' FROM p-12.d.t"),
        ("databricks", 'SELECT "a", 10L, 1.5BD FROM `t 1`', "SELECT '?', ?, ? FROM `t 1`"),
        ("tsql", "SELECT N'a', 0x1F FROM [t 1]", "SELECT '?', ? FROM [t 1]"),
    ],
)
def test_a_shape_keeps_names_and_structure_and_no_value(dialect, sql, expected):
    assert shape(sql, dialect) == expected


def test_a_file_is_split_alike_wherever_its_blocks_end(monkeypatch):
    text = (
        "SELECT ';\n;' /* ;\n */ FROM t;\n\\set x 1\nCOPY t FROM stdin;\nit's; here\n\\.\n"
        "\\copy t to 'f'\nDO $$ a;\nb $$; SELECT 2"
    )
    expected = [
        "SELECT ';\n;' /* ;\n */ FROM t",
        "COPY t FROM stdin",
        "copy t to 'f'",
        "DO $$ a;\nb $$",
        "SELECT 2",
    ]
    for size in (1, 7, 1000):
        monkeypatch.setattr(literals, "_BLOCK_CHARACTERS", size)
        found = literals.split_statements(io.StringIO(text), "f.sql", rules_for("postgres"))
        assert [statement.strip() for statement in found] == expected


def test_a_statement_without_end_is_refused(monkeypatch):
    monkeypatch.setattr(literals, "MAX_STATEMENT_CHARACTERS", 100)
    with pytest.raises(DataError, match="--format lines"):
        list(literals.split_statements(io.StringIO("SELECT 1\n" * 20), "f.sql", rules_for(None)))
