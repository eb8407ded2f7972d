"""Applying a workspace file, again and after changes."""

import pytest

from headwater.model.errors import HeadwaterError
from headwater.writing.workspace.applying import apply_definitions
from tests.harness import ORCHARD

STATE = """{ assets { nodes { id name tags upstream { nodes { name } }
  ... on Dataset { columns { id name } syncs { totalCount } versions { totalCount } lastSyncAt }
  ... on ObjectType { objects { nodes { id properties links { totalCount } } } projections { runs { totalCount } } }
} } }"""
TREE = '{ object(type: "Tree", key: "007") { properties } }'


def line_of(hw, text):
    lines = (hw.folder / "headwater.yaml").read_text(encoding="utf-8").splitlines()
    return next(number for number, line in enumerate(lines, 1) if text in line)


async def test_a_second_run_changes_nothing(orchard):
    await orchard.sync("farm.plots", [{"id": "3", "name": "Top"}], "APPEND")
    before = await orchard.query(STATE)
    applied = await orchard.apply()
    assert (applied.defined.added, applied.defined.changed, applied.defined.dropped, applied.due) == (
        [],
        [],
        [],
        [],
    )
    assert await orchard.query(STATE) == before


async def test_only_changed_files_sync_and_inputs_go_first(orchard):
    orchard.rewrite("trees.csv", "2.5", "2.6")
    orchard.rewrite("survey.csv", "250", "260")
    first, rest = (ORCHARD / "headwater.yaml").read_text(encoding="utf-8").split("  - name: raw.survey\n")
    trees = "  - {name: farm.trees, file: trees.csv, key: id, tags: [critical]}\n"
    applied = await orchard.apply(f"{first}{trees}  - name: raw.survey\n{rest.replace(trees, '')}")
    assert [due.spec.name for due in applied.due] == ["raw.survey", "farm.trees"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "key_column: tree_id\n        columns: {grade",
            "key_colum: tree_id\n        columns: {grade",
            "'key_column'?",
        ),
        ("role: enrichment", "role: enrich", "Use one of: backing, enrichment"),
        ("dataset: lab.grades", "dataset: lab.grade5", "Did you mean 'lab.grades'?"),
        ("{moisture: percent}", "{moisture: percnt}", "Did you mean 'percent'?"),
        ("{moisture: percent}", "{height: percent}", "Give it `telemetry: true`"),
        ("file: plots.csv", "file: plot5.csv", "There is no file"),
        ("target: Plot,", "target: Plots,", "Did you mean 'Plot'?"),
        ("    credential: survey\n", "    credential: surveys\n", "Did you mean 'survey'?"),
        ("planter: {markings", "plantr: {markings", "Did you mean 'planter'?"),
        ("columns: [height]", "columns: [hight]", "Did you mean 'height'?"),
        ("dialect: postgres", "dialect: postgress", "postgres"),
        ("    title: variety", "\ttitle: variety", "spaces, not tabs"),
        ("      grade: text", "      planter: integer", "given twice"),
    ],
)
async def test_an_issue_names_file_line_and_fix_and_nothing_is_applied(hw, old, new, message):
    await hw.plant_orchard()
    before = await hw.query(STATE)
    hw.rewrite("headwater.yaml", "tags: [critical]", "tags: [changed]")
    hw.rewrite("headwater.yaml", old, new)
    with pytest.raises(HeadwaterError) as raised:
        await hw.apply()
    place = f"headwater.yaml:{line_of(hw, new.splitlines()[0])}: "
    assert any(place in line and message in line for line in str(raised.value).splitlines()), raised.value
    assert await hw.query(STATE) == before


@pytest.mark.parametrize(
    ("changes", "what"),
    [
        ([("      planter: text\n", ""), (", planter: planter", "")], "the property 'planter' of Tree"),
        ([("      - {name: plot, ", "      # ")], "the link 'plot' of Tree"),
        ([("      - {name: plots, ", "      # ")], "the projection 'plots' of Plot"),
        ([("{id: integer, name", "{id: text, name")], "the old key of Plot"),
        ([("  - name: Plot", "  - name: Field"), ("target: Plot", "target: Field")], "object type Plot"),
        (
            [("name: farm.plots", "name: farm.fields"), ("dataset: farm.plots", "dataset: farm.fields")],
            "dataset 'farm.plots'",
        ),
    ],
)
async def test_dropping_what_holds_data_needs_the_flag(orchard, changes, what):
    before = await orchard.query(STATE)
    for old, new in changes:
        orchard.rewrite("headwater.yaml", old, new)
    with pytest.raises(HeadwaterError, match=f"This drops {what}, .* --allow-drop"):
        await orchard.apply()
    assert await orchard.query(STATE) == before
    await orchard.apply(allow_drop=True)
    assert await orchard.query(STATE) != before


async def test_a_changed_projection_runs_over_the_stored_rows_and_edits_are_retyped(orchard):
    await orchard.query('mutation { editObject(type: "Tree", key: "007", set: {height: 4.5}) { id } }')
    orchard.rewrite("headwater.yaml", "planter: planter}", "planter: plot_id}")
    orchard.rewrite("headwater.yaml", "height: {type: number", "height: {type: text")
    assert (await orchard.apply()).due == []
    properties = (await orchard.one(TREE))["properties"]
    assert (properties["planter"], properties["height"], properties["moisture"]) == ("1", "4.5", 31.5)


async def test_a_type_that_the_stored_rows_do_not_fit_is_refused(orchard):
    orchard.rewrite("headwater.yaml", "planter: text", "planter: date")
    with pytest.raises(HeadwaterError, match=r"stored rows do not fit\. Line 2, column 'planter'"):
        await orchard.apply()


async def test_names_that_yaml_would_take_for_other_things_stay_text(hw):
    hw.write("rows.csv", "no,007\na,b\n")
    await hw.apply("""
        datasets: [{name: 2026, file: rows.csv, key: no}]
        object_types:
          - {name: On, primary_key: no, properties: {no: text, 007: }, projections: [
              {name: 1.0, dataset: 2026, key_column: no, columns: {007: 007}}]}""")
    assert await hw.one('{ object(type: "On", key: "a") { properties } }') == {
        "properties": {"no": "a", "007": "b"}
    }


async def test_two_workspaces_share_a_store_without_dropping_each_others_definitions(orchard):
    applied = await apply_definitions(
        orchard.writer, orchard.write("other.yaml", "datasets: [{name: other}]")
    )
    assert (len(applied.defined.added), applied.defined.dropped) == (1, [])


async def test_another_primary_key_does_not_hand_edits_to_other_objects(hw):
    hw.write("rows.csv", "a,b\n1,2\n2,1\n")
    workspace = """
        datasets: [{name: rows, file: rows.csv}]
        object_types:
          - {name: T, primary_key: %s, properties: {%s, note: text},
             projections: [{name: rows, dataset: rows, key_column: %s}]}"""
    note = '{ object(type: "T", key: "1") { value(property: "note") } }'
    await hw.apply(workspace % ("a", "a: text", "a"))
    await hw.query('mutation { editObject(type: "T", key: "1", set: {note: "first row"}) { id } }')
    await hw.apply(workspace % ("renamed", "renamed: text", "a"))
    assert await hw.one(note) == {"value": "first row"}
    with pytest.raises(HeadwaterError, match="This drops the old key of T"):
        await hw.apply(workspace % ("b", "renamed: text, b: text", "b"))
    await hw.apply(allow_drop=True)
    assert await hw.one(note) == {"value": None}


async def test_a_moved_workspace_leaves_no_lineage_behind(orchard):
    files = list(orchard.folder.glob("*.*"))
    orchard.folder /= "moved"
    orchard.folder.mkdir()
    for file in files:
        file.rename(orchard.folder / file.name)
    assert (await orchard.apply()).due == []
    orchard.write("models.sql", "CREATE TABLE farm.trees AS SELECT id FROM farm.plots")
    await orchard.apply()
    found = await orchard.one('{ dataset(name: "farm.trees") { upstream { nodes { name } } } }')
    assert found["upstream"]["nodes"] == [{"name": "farm.plots"}]


async def test_other_settings_do_not_append_the_same_file_again(hw):
    hw.write("log.csv", "at,n\n2026-01-01,1\n")
    for settings in ("sync: snapshot", "sync: append, read: {dates: day_first}", "sync: append, key: at"):
        await hw.apply(f"datasets: [{{name: log, file: log.csv, {settings}}}]")
        assert await hw.one('{ dataset(name: "log") { rowCount } }') == {"rowCount": 1}


async def test_a_named_workspaces_scripts_do_not_give_away_where_it_lies(hw):
    hw.write("sql/v.sql", "CREATE VIEW v AS SELECT a FROM t")
    await hw.apply("{name: farm, sql: [{file: sql}]}")
    dataset = await hw.one('{ dataset(name: "v") { lineage { edges { derivations { origin } } } } }')
    assert dataset["lineage"]["edges"] == [{"derivations": [{"origin": "farm/sql/v.sql"}]}]
