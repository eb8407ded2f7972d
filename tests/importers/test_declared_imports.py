"""The imports that a workspace declares: their order, their runs, and what happens when one fails."""

import asyncio
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from headwater.importers.declared.arguments import values_for
from headwater.importers.declared.executing import import_here
from headwater.model.errors import HeadwaterError
from headwater.model.imports.outcomes import ImportOutcome
from headwater.model.lineage.reports import Problem
from headwater.model.workspace.import_specs import ImportSpec
from headwater.plugins import IMPORTERS, load_plugin, plugin_names
from headwater.server.imports import importing
from headwater.writing.imports.pending import pending_imports
from headwater.writing.imports.running import run_due, run_imports
from tests.sources.steps import until

THREE = """
imports:
  - {name: a-reads, importer: queries, source: history.csv, after: models}
  - {name: models, importer: dbt, source: target, schedule: "@yearly"}
  - {name: shop, importer: postgres, source_env: SHOP_URL, schedule: "@yearly", owners: Ann}
"""
RUNS = """query ($name: String!) { asset(kind: PIPELINE, name: $name) { ... on Pipeline {
  nextImportAt runs { nodes { status error summary problemCount problems { message file } } } } } }"""
FINDINGS = (
    "{ health(kinds: [IMPORT_FAILED, IMPORT_OVERDUE]) { nodes { kind asset { name } run { error } } } }"
)
READERS = '{ dataset(name: "t") { impact { affected { nodes { asset { name } } } } } }'


async def runs(hw, name):
    return (await hw.one(RUNS, name=name))["runs"]["nodes"]


async def findings(hw):
    return [(found["kind"], found["asset"]["name"]) for found in (await hw.one(FINDINGS))["nodes"]]


async def sql(hw, statement):
    async with hw.writer.database.transaction() as tx:
        await tx.execute(statement)


async def let_years_pass(hw):
    await sql(hw, "UPDATE declared_import SET next_at = next_at - interval '3 years'")


def in_thread(hw):
    """Does an import's real work, without the second that a process takes to start."""
    return lambda spec: asyncio.to_thread(import_here, spec, hw.writer.settings, hw.writer.database.url)


async def run_all_due(hw, execute):
    while await run_due(hw.writer, execute):
        pass


async def test_many_workers_run_what_is_due_once_in_order_and_one_at_a_time(hw):
    await hw.apply(THREE)
    log = []

    async def execute(spec):
        log.append(f"start {spec.name}")
        await asyncio.sleep(0.01)
        log.append(f"end {spec.name}")
        return ImportOutcome(spec.name, ("Imported it.",), (Problem("Odd.", file="a.sql"),))

    await run_all_due(hw, execute)
    assert log == []
    await let_years_pass(hw)
    assert await findings(hw) == [("IMPORT_OVERDUE", "models"), ("IMPORT_OVERDUE", "shop")]
    await asyncio.gather(*(run_all_due(hw, execute) for _ in range(5)))
    assert log == [f"{step} {name}" for name in ("shop", "models", "a-reads") for step in ("start", "end")]
    assert await findings(hw) == []
    shop = await hw.one(RUNS, name="shop")
    assert shop["nextImportAt"].endswith("-01-01T00:00:00Z")
    assert shop["runs"]["nodes"] == [
        {
            "status": "COMMITTED",
            "error": None,
            "summary": ["Imported it."],
            "problemCount": 1,
            "problems": [{"message": "Odd.", "file": "a.sql"}],
        }
    ]


async def test_a_failure_wakes_no_follower_and_its_words_are_for_administrators(hw):
    await hw.apply(
        THREE
        + "groups: [{name: all, members: kim, view: {pipelines: '*', runs: '*'}}, {name: no, members: lee}]"
    )

    async def execute(spec):
        return ImportOutcome(spec.name, ("salaries",), (Problem("salaries"),), "No table salaries.")

    await hw.query('mutation { runImport(name: "models") { name } }')
    await run_all_due(hw, execute)
    assert await runs(hw, "a-reads") == []
    assert (await hw.one(FINDINGS))["nodes"][0]["run"] == {"error": "No table salaries."}
    kim, lee = await hw.as_member("kim"), await hw.as_member("lee")
    assert (await findings(kim), await findings(lee)) == ([("IMPORT_FAILED", "models")], [])
    assert [run["status"] for run in await runs(kim, "models")] == ["ABORTED"]
    assert "salaries" not in str([await runs(kim, "models"), await kim.one(FINDINGS)])
    assert (await kim.error('mutation { runImport(name: "models") { name } }'))["extensions"][
        "code"
    ] == "FORBIDDEN"


async def test_a_run_that_is_stopped_or_lost_runs_again_and_one_that_hangs_is_ended(hw):
    await hw.query(
        'mutation { defineImport(input: {name: "x", importer: "sql", source: ["x"], timeout: 0.3}) { name } }'
    )
    started = asyncio.Event()

    async def hang(spec):
        started.set()
        await asyncio.Event().wait()

    server = asyncio.create_task(run_due(hw.writer, hang))
    await started.wait()
    server.cancel()
    await asyncio.wait([server])
    # As a killed server leaves it.
    await sql(
        hw,
        "INSERT INTO run (kind, asset_id, status, started_at, alive_until) SELECT 'IMPORT', asset_id, "
        "'IN_PROGRESS', now(), now() FROM declared_import; UPDATE declared_import SET next_at = NULL",
    )
    await run_all_due(hw, hang)
    assert [run["error"].partition(".")[0] for run in await runs(hw, "x")] == [
        "It did not end within 0",
        *["The process that ran this import stopped"] * 2,
    ]
    assert (await hw.one(RUNS, name="x"))["nextImportAt"] is None


async def test_apply_runs_what_changed_and_a_failure_keeps_the_last_good_lineage(hw):
    views = "".join(f"create view v{number} as select a from t;" for number in range(30))
    hw.write("sql/views.sql", f"create table t (a int); {views}")
    workspace = """
imports: [{name: views, importer: sql, source: sql, options: {dialect: mysql}}]
dashboards: [{name: board, reads: [{dataset: v0, columns: a}]}]
"""

    async def run_pending(specs, changed):
        names = await pending_imports(hw.writer, specs, changed)
        return [outcome async for outcome in run_imports(hw.writer, names, in_thread(hw))]

    async def apply():
        return [outcome.error for outcome in (await hw.apply(workspace, run_imports=run_pending)).imports]

    assert await apply() == [None]
    good = await hw.one(READERS)
    assert len(good["impact"]["affected"]["nodes"]) == 31
    assert await apply() == []

    hw.write("sql/views.sql", "create table t (a int);")
    (error,) = await apply()
    assert "headwater imports run --allow-mass-retraction 'views'" in error
    assert (await hw.one(READERS), await findings(hw)) == (good, [("IMPORT_FAILED", "views")])

    hw.write("sql/views.sql", f"create table t (a int); {views} selec 1")
    assert await apply() == [None]
    assert (await findings(hw), (await runs(hw, "views"))[0]["problemCount"]) == ([], 1)


async def test_a_server_imports_a_database_in_a_process_of_its_own(hw, monkeypatch):
    with closing(sqlite3.connect(hw.folder / "shop.db")) as shop:
        shop.executescript("create table t (a int); create view v as select a from t")
    monkeypatch.setenv("SHOP_URL", "postgresql://me:hunter2-hunter2@127.0.0.1:port/shop")
    await hw.apply("""
imports:
  - {name: file, importer: database, source: "sqlite:///shop.db", schedule: "@yearly"}
  - {name: server, importer: postgres, source_env: SHOP_URL, schedule: "@yearly"}
""")
    await let_years_pass(hw)
    eager = replace(hw.writer, settings=hw.writer.settings.model_copy(update={"schedule_seconds": 0.02}))

    async with importing(eager):
        await until(lambda: findings(hw), [("IMPORT_FAILED", "server")])
    assert [run["status"] for run in await runs(hw, "file")] == ["COMMITTED"]
    assert "hunter2" not in str(await runs(hw, "server"))
    assert (await hw.one('{ dataset(name: "main.v") { name } }'))["name"] == "main.v"


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("importer: dtb", "There is no importer 'dtb'"),
        ("importer: database, source: 'mysql://me:hunter2@db/shop'", "This holds a secret"),
        ("importer: database, source: 'trino://db/shop?access_token=hunter2'", "This holds a secret"),
        ("importer: superset, options: {password: hunter2}", "name that in `password_env`"),
        ("importer: superset, options: {password_env: hunter2}", "names an environment variable"),
        ("importer: dbt, after: y", "'y', which is no import"),
        ("importer: dbt, after: y}, {name: y, importer: sql, after: x", "in a circle through 'x', 'y'"),
    ],
)
async def test_a_wrong_definition_is_refused_with_its_line(hw, entry, message):
    with pytest.raises(HeadwaterError, match=r"headwater\.yaml:2: ") as refused:
        await hw.apply(f"\nimports: [{{name: x, {entry}}}]")
    assert message in str(refused.value)
    assert "hunter2" not in str(refused.value)
    assert await hw.one("{ definitions { name } }") == []


def values(importer, source=(), **options):
    spec = ImportSpec(name="x", importer=importer, source=source, options=options)
    return values_for(load_plugin(IMPORTERS, importer), spec)


def test_options_are_read_as_the_command_reads_them(monkeypatch):
    monkeypatch.setenv("WHERE", "prod")
    found = values("queries", ["--a.csv", "b.csv"], format="SNOWFLAKE", replace="true", namespace_env="WHERE")
    assert [path.name for path in found["paths"]] == ["--a.csv", "b.csv"]
    assert (found["form"], found["replace"], found["namespace"], found["dialect"]) == (
        "snowflake",
        True,
        "prod",
        None,
    )
    assert len(values("dbt", "target", **{"run-results": ["a.json", "b.json"]})["run_results"]) == 2
    assert all(values(importer, "source") for importer in plugin_names(IMPORTERS))


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ((), {}, "Missing argument"),
        ("a", {"dialetc": "mysql"}, "has no option 'dialetc'.*dialect"),
        ("a", {"dialect": ["a", "b"]}, "takes one value"),
        ("a", {"replace": "maybe"}, "true or false"),
        ("a", {"format": "pdf"}, "'pdf' is not one of"),
        ("a", {"database_env": "NO_SUCH_VARIABLE"}, "NO_SUCH_VARIABLE is not set"),
    ],
)
def test_a_wrong_option_names_its_fix(source, options, message):
    with pytest.raises(HeadwaterError, match=message):
        values("queries", source, **options)
