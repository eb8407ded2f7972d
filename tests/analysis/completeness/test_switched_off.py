"""With the handling of any one construct switched off, the columns that its cases use become gaps, never safe.

Each handler is tried on its shortest case. Set HEADWATER_EVERY_CASE=1 to try it on all that reach it.
"""

import os
from functools import cache
from pathlib import Path

import pytest
import yaml

from headwater.analysis.scripts.analyzer import analyze_script
from headwater.model.lineage.reports import Mention
from headwater.model.lineage.sql import Script
from tests.analysis.completeness.switches import SWITCHES
from tests.analysis.test_cases import CASES as EXACT_CASES
from tests.analysis.test_cases import CATALOG

CASES = EXACT_CASES | {
    f"{dialect}: {sql}": {"dialect": dialect, "sql": sql}
    for dialect, texts in yaml.safe_load(Path(__file__).with_name("samples.yaml").read_text()).items()
    for sql in texts
}
EVERY_CASE = bool(os.environ.get("HEADWATER_EVERY_CASE"))
# Cases that need a rule of their own in the check of names, and so are always tried.
HARD = {
    "oracle log errors": ["oracle, log errors"],
    "oracle trigger rows": ["oracle, a compound trigger"],
    "create VIEW": ["an expectation drops rows"],
    "foreign_key": ["a foreign key without a list points to the primary key"],
    "generated_column": [
        "generated columns, as PostgreSQL adds them",
        "computed columns without parentheses",
    ],
    "read_execute": ["a loop follows a query in a string"],
    "select where": ["a policy holds what it names", "tsql, xml namespaces and nodes"],
}
# The check starts from the names that a statement has, so it cannot find a table that the statement does not name.
LEFT_OUT = {
    "expand": "the table's name is the value of a script's variable",
    "clickhouse merge": "a regular expression chooses the tables",
    "engine MERGE": "a regular expression chooses the tables",
    "create DATABASE": "a clone names the database, and none of its tables",
}
# The same holds of these cases, whichever handler is off.
UNNAMED = {"a wildcard reads every table that fits", "a cloned schema"}
# SQLGlot reads every form of these that has been tried, so their stand-ins are not reached.
NO_CASE = ["oracle pattern subsets", "mysql character sets"]
# Single cases that stay safe without a handler, and why.
MISREAD = {
    (
        "create SECURITY POLICY",
        "a security policy holds its predicates' columns",
    ): "it passes for CREATE POLICY",
    (
        "alter table PARTITION BY",
        "mysql statements that move no data",
    ): "it passes for Hive's PARTITION (...) SET",
    (
        "create RULE",
        "a rule follows later renames",
    ): "the blind spot keeps the table's name from before the rename",
    ("trigger_columns", "a trigger holds its columns and arguments"): "the column's name is a string",
    (
        "generated_column",
        "LIKE may copy generated columns",
    ): "the formula stands in the other table's statement",
}


def analysed(case):
    return analyze_script(Script("case.sql", CASES[case]["sql"], CASES[case].get("dialect")), CATALOG).report


def used_columns(report):
    """Return the columns that are an edge's source or a reference."""
    named = [reference.named for reference in report.references]
    for derivation in report.derivations:
        named += derivation.references
        named += (Mention(flow.source, flow.source_column) for flow in derivation.columns)
    return {(one.dataset.name.lower(), one.column.lower()) for one in named if one.column}


def called_safe(on, off):
    """Return the stored columns that are in use by one report, and of which the other shows neither use nor gap."""
    spots = [*off.blind_spots, *(spot for derivation in off.derivations for spot in derivation.blind_spots)]
    gaps = [mention for spot in spots for mention in spot.mentions]
    gaps += (Mention(name) for found in off.derivations if not found.columns_known for name in found.inputs)
    tables = {**CATALOG.datasets, **{facts.name.name: facts.columns for facts in off.assets}}
    stored = {(name.lower(), field.name.lower()) for name, fields in tables.items() for field in fields or ()}
    return {
        f"{table}.{column}"
        for table, column in used_columns(on) - used_columns(off)
        if (table, column) in stored
        and not any(
            f".{table}".endswith(f".{gap.dataset.name.lower()}") and (gap.column or column).lower() == column
            for gap in gaps
        )
    }


@cache
def survey():
    """Return each case's report with every handler on, and the cases that reach each handler."""
    reached = {name: set() for name in SWITCHES}
    reports = {}
    with pytest.MonkeyPatch.context() as patch:
        for name, switch in SWITCHES.items():
            switch.watch(patch, lambda name=name: reached[name].add(case))
        for case in CASES:
            reports[case] = analysed(case)
    return reports, reached


def reached_switches():
    return [name for name in SWITCHES if survey()[1][name]]


def test_every_handler_has_a_case():
    """Where several words share a handler, one of them is enough."""
    handlers = {SWITCHES[name].handler for name in reached_switches()}
    assert [name for name, switch in SWITCHES.items() if switch.handler not in handlers] == NO_CASE


def test_without_any_one_handler_no_column_in_use_is_safe():
    reports, reached = survey()
    safe, unchanged = {}, []
    for name in reached_switches():
        cases = sorted(
            reached[name], key=lambda case: (not used_columns(reports[case]), len(CASES[case]["sql"]), case)
        )
        changed = False
        with pytest.MonkeyPatch.context() as patch:
            SWITCHES[name].switch_off(patch)
            for case in cases:
                if changed and not EVERY_CASE and case not in HARD.get(name, ()):
                    continue
                report = analysed(case)
                changed |= report != reports[case]
                is_left_out = name in LEFT_OUT or case in UNNAMED or (name, case) in MISREAD
                if not is_left_out and (columns := called_safe(reports[case], report)):
                    safe[name, case] = columns
        unchanged += [] if changed else [name]
    assert safe == {}
    assert unchanged == []


def test_the_cases_that_are_listed_here_exist():
    reached = survey()[1]
    assert all(case in reached[name] for name, cases in HARD.items() for case in cases)
    assert all(case in reached[name] for name, case in MISREAD)
    assert CASES.keys() >= UNNAMED


def test_a_column_is_safe_if_nothing_is_left_of_its_use():
    on = analyze_script(Script("case.sql", "CREATE VIEW v AS SELECT kg FROM tree WHERE id > 0"), CATALOG)
    off = analyze_script(Script("case.sql", "CREATE VIEW v AS SELECT kg FROM tree"), CATALOG)
    assert called_safe(on.report, off.report) == {"tree.id"}


def test_a_known_routine_that_is_taken_for_an_unknown_function_leaves_a_gap(monkeypatch):
    sql = """CREATE FUNCTION stash(n int) RETURNS int LANGUAGE sql AS $$ INSERT INTO log (w) VALUES (n); SELECT 1 $$;
        CREATE VIEW v AS SELECT stash(kg) FROM tree"""
    SWITCHES["function_value"].switch_off(monkeypatch)
    report = analyze_script(Script("case.sql", sql, "postgres"), CATALOG).report
    [view] = (derivation for derivation in report.derivations if derivation.target.name == "v")
    [spot] = (spot for spot in view.blind_spots if "uses stash" in spot.message)
    assert [(mention.dataset.name, mention.column) for mention in spot.mentions] == [("tree", "kg")]
