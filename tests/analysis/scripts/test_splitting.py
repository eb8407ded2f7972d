from headwater.analysis.procedural import local_routines
from headwater.analysis.scripts.analyzer import analyze_script, analyze_scripts
from headwater.model.lineage.sql import Script
from tests.analysis.scoring import catalog_of

CATALOG = catalog_of(
    {
        "north.tree": {"kg": "int"},
        "south.tree": {"kg": "int"},
        "pick_2024": {"kg": "int"},
        "plot": {"id": "int"},
    }
)


def analyzed(sql, dialect=None):
    return analyze_script(Script("a.sql", sql, dialect), CATALOG)


def blind_spots(analysis):
    report = analysis.report
    return [spot for holder in (report, *report.derivations) for spot in holder.blind_spots]


def mentioned(analysis):
    return {mention.dataset.name for spot in blind_spots(analysis) for mention in spot.mentions}


def test_positions_and_sql_are_those_of_the_text_before_variables_are_replaced():
    statement = "CREATE VIEW ${a}.v AS SELECT kg, oops FROM ${a}.tree"
    analysis = analyzed(f"SET a=north;\n{statement};", "hive")
    [problem] = analysis.problems
    assert (problem.span.line, problem.span.column) == (2, statement.index("oops") + 1)
    assert [derivation.sql for derivation in analysis.report.derivations] == [statement]


def test_an_unset_schema_leaves_a_blind_spot_on_every_table_of_that_name():
    analysis = analyzed("CREATE VIEW v AS SELECT kg FROM ${zone}.tree")
    [derivation] = analysis.report.derivations
    assert [source.name for source in derivation.inputs] == ["${zone}.tree"]
    assert not derivation.columns_known
    assert mentioned(analysis) == {"tree"}


def test_an_unset_part_of_a_name_leaves_a_blind_spot_on_the_tables_that_fit():
    assert mentioned(analyzed("CREATE VIEW v AS SELECT kg FROM pick_$(year)", "tsql")) == {"pick_2024"}
    assert mentioned(analyzed("CREATE VIEW v AS SELECT kg FROM north.&name", "oracle")) == {"north.tree"}


def test_a_python_cell_may_read_and_write_the_tables_that_it_names():
    cell = '-- MAGIC %python\n-- MAGIC spark.sql("SELECT * FROM plot").write.saveAsTable(f"{db}.copy")'
    [spot] = blind_spots(analyzed(cell, "databricks"))
    assert {mention.dataset.name for mention in spot.mentions} == {"plot", "copy"}
    assert [name.name for name in spot.writes] == ["copy"]


def test_an_open_quote_is_reported_on_its_own_line():
    sql = "CREATE VIEW v AS\nSELECT 'a' AS a,\n  'b AS b,\n  'c' AS c\nFROM plot;\nCREATE VIEW w AS SELECT 'd' AS d;"
    [problem] = analyzed(sql).problems
    assert (problem.span.line, problem.span.column) == (3, 3)


def test_a_view_is_analysed_after_the_package_that_it_calls():
    view = Script("a.sql", "CREATE VIEW v AS SELECT farm.newest() AS id FROM dual", "oracle")
    package = """CREATE PACKAGE BODY farm AS FUNCTION newest RETURN NUMBER IS n NUMBER;
        BEGIN SELECT max(id) INTO n FROM plot; RETURN n; END; END;"""
    analyses = analyze_scripts([view, Script("b.sql", package, "oracle")], CATALOG)
    [report] = [analysis.report for analysis in analyses if analysis.report.origin == "a.sql"]
    assert [(flow.source.name, flow.source_column) for flow in report.derivations[0].columns] == [
        ("plot", "id")
    ]


def test_calls_of_local_subprograms_beyond_the_bound_give_a_problem(monkeypatch):
    monkeypatch.setattr(local_routines, "_MAX_PIECES", 3)
    sql = "DECLARE PROCEDURE p IS BEGIN INSERT INTO t (a) SELECT id FROM plot; END; BEGIN p; p; END;"
    [problem] = analyzed(sql, "oracle").problems
    assert "too often" in problem.message
