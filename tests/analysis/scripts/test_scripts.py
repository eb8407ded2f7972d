import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from headwater.analysis.scripts import analyzer
from headwater.analysis.scripts.analyzer import analyze_script, analyze_scripts, check_dialect
from headwater.model.catalog.names import AssetKind, AssetName, dataset_name
from headwater.model.errors import HeadwaterError
from headwater.model.lineage.reports import Capture, DatasetType, SchemaField, Span
from headwater.model.lineage.sql import Catalog, Script
from tests.analysis.test_cases import CASES, CATALOG, edges


def analyze(sql, dialect=None):
    return analyze_script(Script("a.sql", sql, dialect), CATALOG)


def test_an_output_has_its_function_text_and_positions():
    [column] = analyze("SELECT 1;\nSELECT  round( t.kg ) AS w FROM tree t").statements[1].columns
    assert (column.name, column.function, column.expression) == ("w", "ROUND", "round( t.kg )")
    assert column.inputs[0].spans == (Span(2, 16, 2, 19),)


def test_a_problem_names_its_file_and_line():
    analysis = analyze("SELECT 1;\n\nCREATE VIEW v AS\nSELECT kg FROM tree WHERE ) x")
    assert [(p.file, p.span.line) for p in analysis.problems] == [("a.sql", 4)]
    assert not analysis.report.derivations[0].columns_known


def test_a_view_reports_its_columns_and_what_they_depend_on():
    analysis = analyze("CREATE VIEW v AS SELECT * FROM plot")
    [view] = analysis.report.assets
    assert view.dataset_type is DatasetType.VIEW
    assert view.columns == (SchemaField("id", "int"), SchemaField("is_open", "boolean"))
    assert analysis.depends_on_columns == {"plot"}


def test_a_routine_is_the_pipeline_of_what_it_writes():
    sql = "CREATE PROCEDURE p() LANGUAGE sql AS $$ INSERT INTO t (a) SELECT kg FROM tree $$"
    [made] = analyze(sql).report.derivations
    assert (made.capture, made.sql, made.columns_known) == (Capture.PIPELINE, sql, True)
    assert made.pipeline == AssetName(AssetKind.PIPELINE, "default", "p")


def test_a_location_is_named_as_openlineage_names_it_without_its_password():
    [made] = analyze("CREATE TABLE t (a INT) LOCATION 's3a://me:secret@barn/hay/'", "hive").report.derivations
    assert (made.capture, made.inputs) == (Capture.EXTERNAL_TABLE, (dataset_name("hay", "s3://barn"),))


def test_dialects_have_aliases_and_an_unknown_one_is_refused():
    assert [check_dialect(name) for name in ("PostgreSQL", "T-SQL", None)] == ["postgres", "tsql", None]
    with pytest.raises(HeadwaterError, match="snowflake"):
        analyze("SELECT 1", "snowflak")


def test_files_are_analysed_after_those_that_define_their_inputs():
    texts = [
        "CREATE VIEW c AS SELECT * FROM b",
        "CREATE VIEW b AS SELECT * FROM a",
        "CREATE TABLE s.a (x int)",
    ]
    analyses = analyze_scripts([Script(str(n), sql) for n, sql in enumerate(texts)], Catalog())
    assert [analysis.report.origin for analysis in analyses] == ["2", "1", "0"]
    assert list(edges(analyses[2].report)) == ["b.x > c.x IDENTITY"]


@pytest.mark.parametrize(
    "query",
    [
        "SELECT " + "(" * 500 + "kg" + ")" * 500 + " FROM tree",
        "SELECT " + "abs(" * 300 + "kg" + ")" * 300 + " FROM tree",
        "SELECT kg FROM (" * 200 + "SELECT kg FROM tree" + ") t" * 200,
        "SELECT " + " + ".join(["kg"] * 3000) + " FROM tree",
        " UNION ALL ".join(["SELECT kg FROM tree"] * 1200),
    ],
    ids=["parentheses", "calls", "subqueries", "sum", "union"],
)
def test_deep_nesting_is_analysed(query):
    analysis = analyze(query)
    assert analysis.problems == ()
    assert [i.column for i in analysis.statements[0].columns[0].inputs] == ["kg"]


def test_endless_nesting_is_a_problem():
    [problem] = analyze("SELECT " + "(" * 5000 + "1" + ")" * 5000).problems
    assert "nests" in problem.message


def test_a_slow_statement_stops_in_any_thread_and_keeps_its_tables():
    sql = "INSERT INTO t (a) SELECT " + " + ".join(["kg"] * 50_000) + " FROM tree"
    with ThreadPoolExecutor(1) as thread:
        [analysis] = thread.submit(
            analyze_scripts, [Script("a", sql)], CATALOG, statement_seconds=0.01
        ).result()
    assert "HEADWATER_SQL_SECONDS" in analysis.problems[0].message
    assert list(edges(analysis.report)) == ["tree > t"]


def test_a_log_gives_the_same_answer_on_many_cores(monkeypatch):
    monkeypatch.setattr(analyzer, "PARALLEL_CHARACTERS", 0)
    monkeypatch.setattr("headwater.analysis.scripts.workers._CHUNK_CHARACTERS", 500)
    lines = ["CREATE TABLE t0 (a int, b int)"]
    for n in range(1, 100):
        lines += [
            f"CREATE TABLE t{n} AS SELECT * FROM t{n // 2}",
            f"INSERT INTO t1 SELECT b, a + {n} FROM t{n}",
        ]
    log = [
        Script("log", ";\n".join(lines)),
        *(Script(n, c["sql"], c.get("dialect")) for n, c in CASES.items()),
    ]
    seen = []
    parallel = analyze_scripts(log, CATALOG, workers=2, on_progress=lambda *step: seen.append(step))
    assert parallel == analyze_scripts(log, CATALOG, workers=1)
    assert seen == [(done, len(seen)) for done in range(1, len(seen) + 1)]
    written = next(d for a in parallel for d in a.report.derivations if d.target.name == "t1")
    assert written.sql.endswith("-- and more statements")


def test_mangled_sql_never_raises():
    chance = random.Random(3)
    for case in list(CASES.values()) * 3:
        words = case["sql"].split(" ")
        cut = chance.randrange(len(words))
        words[cut : cut + chance.choice([1, 3, 99])] = chance.choice(
            [[], ["("], ["'"], ["END"], [";"], ["\0"]]
        )
        analysis = analyze(" ".join(words), case.get("dialect"))
        assert all(problem.span and problem.file for problem in analysis.problems)


def test_a_file_that_is_needed_early_brings_the_files_that_it_needs():
    texts = [
        "CREATE VIEW c AS SELECT * FROM b",
        "CREATE TABLE a (kg int)",
        "CREATE VIEW b AS SELECT * FROM a",
    ]
    analyses = analyze_scripts([Script(str(place), text) for place, text in enumerate(texts)], Catalog())
    assert [(analysis.report.origin, analysis.problems) for analysis in analyses] == [
        ("1", ()),
        ("2", ()),
        ("0", ()),
    ]


def test_calls_that_do_not_settle_give_problems(monkeypatch):
    monkeypatch.setattr("headwater.analysis.scripts.analyzer._MAX_PASSES", 3)
    chain = [f"CREATE FUNCTION f{n}(a int) RETURNS int RETURN f{n + 1}(a)" for n in range(6)]
    script = Script("chain", "; ".join(["CREATE VIEW v AS SELECT f0(x) AS y FROM t", *chain]))
    (analysis,) = analyze_scripts([script], Catalog())
    (view,) = (found for found in analysis.report.derivations if found.target.name == "v")
    assert not view.columns_known
