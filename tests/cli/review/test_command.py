"""`headwater review`, run as a user runs it."""

import json
import subprocess
import sys
from pathlib import Path

import asyncpg
import pytest
from graphql import build_schema, get_named_type

import headwater as package
from tests.cli.review.folders import RECOMPUTED, RENAMED, SHOP, UNPARSED, commit, write
from tests.harness import Command
from tests.importers.dbt import projects

SCHEMA = Path(__file__).parents[3] / "schema.graphql"
WORKSPACE = """
sql: [{file: old}]
dashboards: [{name: Board, tags: [critical], reads: [revenue]}]
"""


@pytest.fixture
def alone(tmp_path):
    """The command on a machine without a store."""
    return Command("", tmp_path)


def versions(folder, edits):
    write(folder / "old", SHOP)
    write(folder / "new", SHOP | edits)


def outcomes(done):
    return {found["dataset"]: found["outcome"] for found in json.loads(done.stdout)["consequences"]}


def test_a_break_is_shown_at_its_line_and_no_store_is_made(alone):
    versions(alone.folder, RENAMED)
    done = alone("review", "old", "new")
    assert "column total renamed to gross" in done.stdout
    assert "revenue: BREAKS (total)  new/marts/revenue.sql:2\n" in done.stdout
    assert "statuses" not in done.stdout
    assert done.stdout.splitlines()[-1].startswith("BREAKS: ")
    assert done.stderr == ""
    assert sorted(path.name for path in alone.folder.iterdir()) == ["new", "old"]


def test_plain_sql_is_reviewed_without_loading_the_store_or_dbt(alone):
    versions(alone.folder, RENAMED)
    command = [sys.executable, "-X", "importtime", "-m", "headwater", "review", "old", "new"]
    loaded = subprocess.run(
        command, env=alone.env, cwd=alone.folder, capture_output=True, text=True, check=True
    )
    assert "headwater.analysis.review" in loaded.stderr
    assert [name for name in ("asyncpg", "strawberry", "importers.dbt") if name in loaded.stderr] == []


@pytest.mark.parametrize(
    ("edits", "options", "failure"),
    [
        (RENAMED, ["--fail-on", "breaks"], "Failed: something breaks.\n"),
        (RECOMPUTED, ["--fail-on", "breaks"], ""),
        (RECOMPUTED, ["--fail-on", "breaks", "--fail-on", "changes"], "Failed: data may change.\n"),
        (UNPARSED, ["--fail-on", "breaks"], "Failed: it could not be told what happens to"),
    ],
)
def test_a_gate_exits_with_3_after_the_report(alone, edits, options, failure):
    versions(alone.folder, edits)
    done = alone("review", "old", "new", "--format", "markdown", *options, code=3 if failure else 0)
    assert done.stdout.startswith("### Headwater review: ")
    assert failure in done.stderr if failure else done.stderr == ""


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["old"], 2, "Give two paths"),
        (["old", "new", "--base", "main"], 2, "Give two paths"),
        (["old", "new", "--format", "selector"], 1, "this is plain SQL"),
        (
            ["old", "new", "--fail-on", "break"],
            1,
            "takes 'break' for a tag, but SQL has no tags without a store",
        ),
        (["old", "new", "--store"], 1, "There is no store"),
        (["old", "new", "--as", "ann"], 1, "There is no store"),
    ],
)
def test_options_that_cannot_work_are_refused(alone, arguments, code, message):
    versions(alone.folder, {})
    assert message in alone("review", *arguments, code=code).stderr
    assert not (alone.folder / "home").exists()


def test_annotations_name_files_from_the_top_of_the_repository(tmp_path):
    write(tmp_path / "db/sql", SHOP)
    commit(tmp_path, {})
    write(tmp_path / "db/sql", RENAMED)
    printed = Command("", tmp_path / "db")("review", "--base", "HEAD", "sql", "--format", "github").stdout
    assert printed.startswith("::error file=db/sql/marts/revenue.sql,line=2,endLine=2,col=12,endColumn=16,")


def test_two_files_are_compared_whatever_their_names(tmp_path):
    write(tmp_path, {"old.sql": "SELECT a, b FROM t", "new.sql": "SELECT a, b + 1 AS b FROM t"})
    review = package.review_change(tmp_path / "old.sql", tmp_path / "new.sql")
    assert [(change.dataset, change.column, change.kind) for change in review.changes] == [
        ("new", "b", "EXPRESSION")
    ]


def test_a_commit_whose_file_cannot_be_read_is_unknown_and_no_error(tmp_path):
    commit(tmp_path, SHOP | {"staging/orders.sql": "CREATE VIEW \0 orders AS SELECT 1 AS id"})
    write(tmp_path, SHOP)
    review = package.review_change(package.GitRef("HEAD"), tmp_path)
    assert review.verdict == "UNKNOWN"
    assert "orders.sql at HEAD has a NUL character" in review.consequences[0].reason


def test_dbt_projects_give_a_selector_their_tags_and_paths_that_open(alone):
    def project(name, cents):
        nodes = [
            projects.node("sales", f'select id, {cents} from "db"."raw"."sale"', ["sale"]),
            projects.node("sums", 'select sum(cents) as c from "db"."s"."sales"', ["sales"], tags=["gold"]),
            projects.node("ids", 'select id from "db"."s"."sales"', ["sales"], tags=["tin"]),
        ]
        files = {f"models/{node['name']}.sql": node["compiled_code"] for node in nodes}
        nodes = [node | {"original_file_path": file} for node, file in zip(nodes, files, strict=True)]
        manifest = json.dumps(projects.manifest(*nodes))
        write(alone.folder / name, files | {"dbt_project.yml": "", "target/manifest.json": manifest})

    project("prod", "cents")
    project("ci", "cents + 1 as cents")
    write(alone.folder, {"catalog.json": json.dumps(projects.catalog(data_type="integer"))})
    arguments = ["review", "prod/target/manifest.json", "ci", "--base-catalog", "catalog.json"]
    assert alone(*arguments, "--format", "selector", "--fail-on", "tin").stdout == "sales sums\n"
    failed = alone(*arguments, "--fail-on", "gold", "--fail-on", "glod", code=3)
    assert "ci/models/sums.sql" in failed.stdout
    assert failed.stderr.splitlines() == [
        "No asset has the tag 'glod'. Check its spelling.",
        "Failed: db.s.sums is affected, and has the tag 'gold'.",
    ]
    assert alone("review", "ci", "ci", "--format", "selector").stdout == ""


def check_fields(value, kind):
    """Check that JSON has just the fields of a GraphQL type, and of an asset some."""
    for item in value if isinstance(value, list) else [value]:
        if isinstance(item, dict):
            assert (
                item.keys() <= kind.fields.keys()
                if kind.name == "Asset"
                else item.keys() == kind.fields.keys()
            )
            for name, field in item.items():
                check_fields(field, get_named_type(kind.fields[name].type))


async def test_with_a_store_it_goes_on_to_dashboards_and_their_tags(hw, headwater, settings):
    versions(headwater.folder, RECOMPUTED)
    write(headwater.folder, {"headwater.yaml": WORKSPACE})
    headwater("apply", "headwater.yaml")
    arguments = ["review", "old", "new", "--format", "json"]

    done = headwater(*arguments, "--fail-on", "critical", code=3)
    assert outcomes(done).keys() == {"orders", "revenue", "Board"}
    assert done.stderr == "Failed: Board is affected, and has the tag 'critical'.\n"
    printed = json.loads(done.stdout)
    assert printed.pop("selector") is None
    check_fields(printed, build_schema(SCHEMA.read_text("utf-8"), assume_valid=True).type_map["Review"])

    assert outcomes(headwater(*arguments, "--no-store")) == {"orders": "VALUES", "revenue": "VALUES"}
    assert "no principal 'ann'" in headwater(*arguments, "--as", "ann", code=1).stderr
    async with package.connect(settings) as store:
        review = await store.review_change(headwater.folder / "old", headwater.folder / "new")
    assert {found.dataset: found.outcome for found in review.consequences} == outcomes(done)


async def test_a_store_is_neither_made_nor_upgraded(headwater, database_url):
    versions(headwater.folder, RECOMPUTED)
    connection = await asyncpg.connect(database_url)
    try:
        elsewhere = headwater("review", "old", "new", HEADWATER_DATABASE_SCHEMA="elsewhere").stdout
        assert "no Headwater store in the schema 'elsewhere'. Only the files were reviewed." in elsewhere
        assert await connection.fetchval("SELECT to_regnamespace('elsewhere')") is None

        await connection.execute("CREATE SCHEMA early; CREATE TABLE early.migration AS SELECT 1 AS number")
        refusal = headwater("review", "old", "new", code=1, HEADWATER_DATABASE_SCHEMA="early").stderr
        assert "from an earlier release" in refusal
        assert "--no-store" in refusal
        assert await connection.fetchval("SELECT count(*) FROM early.migration") == 1
    finally:
        await connection.close()
