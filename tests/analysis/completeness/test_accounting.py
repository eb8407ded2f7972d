import pytest

from headwater.analysis.scripts import analyzer
from headwater.model.lineage.sql import Script
from tests.analysis.scoring import catalog_of

CATALOG = catalog_of(
    {
        "farm.tree": {"id": "int", "kg": "int", "date": "date", "plot": "int", "first": "int"},
        "plot": {"id": "int", "is_open": "boolean"},
        "language": {"id": "int"},
    }
)


def analysis_of(sql, dialect=None):
    return analyzer.analyze_script(Script("case.sql", sql, dialect), CATALOG)


def spots(report):
    return [*report.blind_spots, *(spot for found in report.derivations for spot in found.blind_spots)]


def doubted(report):
    """The known tables that a blind spot mentions, or that a step without column lineage reads."""
    names = {mention.dataset.name for spot in spots(report) for mention in spot.mentions}
    names |= {name.name for found in report.derivations if not found.columns_known for name in found.inputs}
    return {known for known in CATALOG.datasets if names & {known, known.rpartition(".")[2]}}


@pytest.mark.parametrize(
    ("sql", "dialect"),
    [
        ("CREATE TABEL copy AS SELECT kg FROM tree", None),
        ("creat view v as select kg from tree", None),
        ("FROBNICATE farm.tree", None),
        ("CREATE GIZMO g ON TABLE tree", "snowflake"),
        ("CREATE VIEW v AS SELECT kg FROM {{ ref('tree') }}", None),
        ("CREATE TABLE copy (kg int) ENGINE = Mirror(farm.tree)", "clickhouse"),
        ("CREATE VIEW v AS SELECT mirror_of('farm.tree', 'kg') AS kg", None),
        ("CREATE VIEW v AS SELECT far_away('SELECT max(kg) FROM tree') AS kg", None),
        ("CALL archive('tree')", None),
        (
            "CREATE PROCEDURE p(c text) LANGUAGE plpgsql AS $$ DECLARE q text := ' FROM tree'; BEGIN "
            "EXECUTE 'SELECT ' || c || q; END $$",
            None,
        ),
        (
            "CREATE FUNCTION f() RETURNS int AS $$ return plpy.execute('TABLE tree') $$ LANGUAGE plpython3u",
            None,
        ),
    ],
)
def test_what_is_not_understood_leaves_a_gap_and_a_problem(sql, dialect):
    analysis = analysis_of(sql, dialect)
    assert doubted(analysis.report) == {"farm.tree"}
    assert analysis.problems


@pytest.mark.parametrize(
    ("sql", "dialect"),
    [
        ("CREATE VIEW v AS SELECT kg AS id, plot FROM tree AS language ORDER BY id NULLS FIRST", None),
        ("CREATE VIEW v AS WITH plot AS (SELECT kg::date AS first FROM tree) SELECT first FROM plot", None),
        (
            "CREATE VIEW v AS SELECT json_build_object('plot', kg) AS j FROM tree WHERE kg::text <> 'plot'",
            None,
        ),
        ("CREATE VIEW v AS SELECT sum(kg) OVER id AS s FROM tree WINDOW id AS (PARTITION BY plot)", None),
        ("CREATE TABLE notes (a int COMMENT 'plot.id', b text DEFAULT 'farm.tree')", "mysql"),
        ("CREATE TABLE other.plot (id int); CREATE VIEW v AS SELECT plot.* FROM other.plot", None),
        ("CREATE TABLE notes (plot int, language text DEFAULT 'plot')", None),
        ("CREATE FUNCTION f(plot int) RETURNS int LANGUAGE sql AS 'SELECT plot + 1'", None),
        ("GRANT SELECT (kg) ON farm.tree TO plot; CREATE INDEX i ON tree (kg); ANALYZE plot", None),
        ("IF OBJECT_ID('plot') IS NOT NULL PRINT 'loading from plot'", "tsql"),
    ],
)
def test_a_name_that_is_something_else_leaves_no_gap(sql, dialect):
    analysis = analysis_of(sql, dialect)
    assert (analysis.problems, spots(analysis.report)) == ((), [])


def test_a_statement_that_a_skipped_one_swallowed_is_not_lost():
    report = analysis_of("ANALYZE plot\nINSERT INTO copy (w) SELECT kg FROM tree").report
    traced = {source.name for found in report.derivations for source in found.inputs}
    assert "farm.tree" in doubted(report) | traced


def test_a_query_that_does_not_parse_writes_nothing():
    (spot,) = analysis_of("SELECT kg FROM tree JOIN plot ON ON").report.blind_spots
    assert spot.writes == ()
    (spot,) = analysis_of("POUR plot FROM tree").report.blind_spots
    assert {"plot", "tree"} & {name.name for name in spot.writes} == {"plot"}


def test_a_chain_too_long_to_settle_is_a_problem(monkeypatch):
    monkeypatch.setattr(analyzer, "_MAX_PASSES", 3)
    chain = [f"CREATE VIEW v{n} AS SELECT * FROM {f'v{n - 1}' if n else 'plot'};" for n in range(6)]
    assert not analysis_of("\n".join(chain)).problems
    assert any("chain" in problem.message for problem in analysis_of("\n".join(chain[::-1])).problems)


def test_a_table_named_in_a_string_may_be_defined_by_a_later_script():
    texts = (
        "CREATE VIEW v AS SELECT mirror_of('bin') AS a, mirror_of('other') AS b",
        "CREATE TABLE s.bin (kg int)",
    )
    first, _ = analyzer.analyze_scripts([Script(text, text) for text in texts], CATALOG)
    assert [mention.dataset.name for spot in spots(first.report) for mention in spot.mentions] == ["bin"]
