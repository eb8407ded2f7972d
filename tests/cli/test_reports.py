import csv
import io
import json

from headwater.calls.starts import struct_holding
from headwater.formats.spreadsheet import write_csv
from tests.api.graphs import step, store


async def test_impact_prints_a_tree_and_fails_a_job_on_a_tag(orchard, headwater):
    done = headwater("impact", "raw.survey", "HEIGHT_CM", "--fail-on", "critical", code=3)
    assert done.stdout.splitlines() == [
        "raw.survey.height_cm",
        "└── staging.living: values of height_cm (identity)",
        "    └── farm.trees: values of height (transformation) #critical",
        "        ├── dashboard Growth: values (identity)",
        "        └── object type Tree: values of height (identity)",
        "Affects 2 datasets, 1 dashboard, 1 object type.",
    ]
    assert "farm.trees is affected, and has the tag 'critical'" in done.stderr

    safe = headwater("impact", "lab.grades", "--fail-on", "critcal", "--format", "json")
    assert [asset["name"] for asset in json.loads(safe.stdout)["affected"]] == ["Tree"]
    assert "No asset has the tag 'critcal'" in safe.stderr
    assert "Did you mean 'raw.survey'" in headwater("impact", "raw.survy", code=1).stderr
    field = headwater("impact", "raw.survey", "height_cm.unit")
    assert "all of 'height_cm'" in field.stderr
    assert field.stdout == done.stdout


def test_a_field_stands_for_its_struct_only_where_fields_are_not_columns():
    assert struct_holding("Visitor.home.town", ["visit", "visitor"]) == "visitor"
    assert struct_holding("visitor.emial", ["visitor", "visitor.email"]) is None


async def test_a_gap_fails_the_job_unless_it_is_at_a_leaf_and_names_stay_text(hw, headwater):
    await store(hw, step("a", "=1+1"), step("=1+1", "red\x1b[31m", column=None))
    done = headwater("impact", "a", "x", "--format", "csv", "--fail-on", "critical")
    rows = [(row["name"], row["effect"]) for row in csv.DictReader(io.StringIO(done.stdout))]
    assert rows == [("'=1+1", "VALUES"), ("red\x1b[31m", "UNKNOWN")]
    assert "a step has no column lineage" in done.stderr

    done = headwater("health", "--fail-on", "columns_unknown", code=3)
    assert done.stdout == "Steps without column lineage: 1\n  red\\x1b[31m reads =1+1\n"

    await store(hw, step("red\x1b[31m", "behind"))
    headwater("impact", "a", "x", "--fail-on", "critical", code=3)
    allowed = headwater("impact", "a", "x", "--fail-on", "critical", "--allow-gaps")
    assert "Blind spot at red\\x1b[31m (from =1+1): The step that makes this asset has no" in allowed.stdout


def test_cells_that_a_spreadsheet_would_run_or_convert_are_marked_as_text():
    risky, plain = (
        ["=A1", " +1", "-x", "@x", "\tx", "007", "1e5", "2026-01-02"],
        ["a;=b", "2nd", 'say "x"', ""],
    )
    assert next(csv.reader([write_csv([risky + plain])])) == [f"'{cell}" for cell in risky] + plain
    assert write_csv([["é", 1]]) == '\ufeff"é",1\r\n'


async def test_the_impact_of_a_drop_includes_what_reads_a_view_that_fails(hw, headwater):
    await hw.import_sql("create table t (a int, b int); create view v as select a, b from t")
    await hw.apply("dashboards: [{name: board, tags: critical, reads: [{dataset: v, columns: a}]}]")
    assert "board" not in headwater("impact", "t", "b", "--fail-on", "critical").stdout
    done = headwater("impact", "t", "b", "--drop", "--fail-on", "critical", code=3)
    assert "dashboard board: blocked. It needs v, which breaks." in done.stdout
    assert '"board","","BLOCKED"' in headwater("impact", "t", "b", "--drop", "--format", "csv").stdout
