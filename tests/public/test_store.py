"""`headwater.connect`, as a Python program uses it."""

import csv
import shutil
import sqlite3
import subprocess
import sys
from dataclasses import replace
from datetime import date
from decimal import Decimal
from types import MappingProxyType

import pandas
import pytest

import headwater
from headwater import Capture, ColumnFlow, Derivation, Flow, RecordResult, Report, dataset_name
from tests.harness import ORCHARD

ROWS = "query($name: String!) { dataset(name: $name) { version { rows { nodes { data } } } } }"
UPSTREAM = "query($name: String!) { dataset(name: $name) { upstream { nodes { name } } } }"
ANALYSTS = """
datasets: [{name: people, columns: {email: {markings: pii}}}]
groups: [{name: analysts, members: ana, view: {datasets: [people, "mart.*"]}, write: {datasets: "mart.*"}}]
"""


@pytest.fixture
async def store(hw, settings):
    async with headwater.connect(settings) as opened:
        yield opened


async def rows_of(store, name):
    data = await store.query(ROWS, {"name": name})
    return [row["data"] for row in data["dataset"]["version"]["rows"]["nodes"]]


async def upstream_of(store, name):
    return [
        node["name"] for node in (await store.query(UPSTREAM, {"name": name}))["dataset"]["upstream"]["nodes"]
    ]


def copying(source, target, origin="loader", **changes):
    flow = ColumnFlow(dataset_name(source), "email", "email", frozenset({Flow.IDENTITY}))
    derivation = Derivation(Capture.PIPELINE, origin, dataset_name(target), (flow.source,), (flow,), True)
    return Report(origin, derivations=(replace(derivation, **changes),))


async def test_connect_opens_the_store_that_the_environment_names_until_its_block_ends(
    hw, settings, monkeypatch
):
    monkeypatch.setenv("HEADWATER_DATABASE_URL", settings.database_url)
    await hw.sync("t", [{"a": 1}])
    async with headwater.connect() as store:
        assert await rows_of(store, "t") == [{"a": 1}]
    with pytest.raises(headwater.HeadwaterError, match="closed"):
        await store.query("{ __typename }")


async def test_a_query_with_errors_raises_and_keeps_the_code_and_the_partial_answer(store):
    with pytest.raises(headwater.QueryError, match="Cannot query field 'nope'") as invalid:
        await store.query("{ nope }")
    assert (invalid.value.code, invalid.value.data) == ("GRAPHQL_VALIDATION_FAILED", None)
    for namespace in ("a", "b"):
        await store.sync("t", [], namespace=namespace)
    with pytest.raises(headwater.QueryError) as partial:
        await store.query('{ __typename dataset(name: "t") { name } }')
    assert partial.value.data == {"__typename": "Query", "dataset": None}
    assert partial.value.errors[0]["path"] == ["dataset"]


async def test_sync_takes_python_values_and_files_and_an_aborted_one_raises(store, tmp_path):
    rows = (MappingProxyType({"day": date(2026, 1, n), "price": Decimal("1.5")}) for n in (1, 2))
    assert (await store.sync("t", rows)).row_count == 2
    file = tmp_path / "more.csv"
    file.write_bytes("day,price\n2026-01-03,5 €\n".encode("cp1252"))
    (notice,) = (await store.sync("t", file, type="append")).notices
    assert "cp1252" in notice
    runs = await store.query('{ dataset(name: "t") { syncs { nodes { notices } } } }')
    assert runs["dataset"]["syncs"]["nodes"] == [{"notices": [notice]}, {"notices": []}]
    with pytest.raises(headwater.DataError, match="Record 2 is not an object") as aborted:
        await store.sync("t", [{"day": None}, "oops"])
    assert aborted.value.cell == "oops"
    with pytest.raises(headwater.HeadwaterError, match="snapshot, append or update"):
        await store.sync("t", [], type="merge")
    assert await rows_of(store, "t") == [
        {"day": "2026-01-01", "price": 1.5},
        {"day": "2026-01-02", "price": 1.5},
        {"day": "2026-01-03", "price": "5 €"},
    ]


async def test_sync_takes_data_frames_and_drivers_rows_and_refuses_what_only_looks_like_rows(store):
    frame = pandas.DataFrame(
        {
            "n": pandas.array([7, None], dtype="Int64"),
            "x": [0.5, None],
            "at": pandas.to_datetime(["2026-01-02", None]),
            "ok": [True, False],
        }
    )
    for rows in (frame, frame.to_dict("records"), [{name: frame[name][n] for name in frame} for n in (0, 1)]):
        await store.sync("t", rows)
        assert await rows_of(store, "t") == [
            {"n": 7, "x": 0.5, "at": "2026-01-02T00:00:00", "ok": True},
            {"n": None, "x": None, "at": None, "ok": False},
        ]
    database = sqlite3.connect(":memory:")
    database.row_factory = sqlite3.Row
    await store.sync("t", database.execute("SELECT 1 AS a"))
    database.close()
    for rows, said in (({}, "The rows are a dict"), (csv.DictReader(["a", "1,2"]), "without a column name")):
        with pytest.raises(headwater.DataError, match=said):
            await store.sync("t", rows)
    assert await rows_of(store, "t") == [{"a": 1}]


async def test_apply_defines_and_syncs_once_and_reports_an_aborted_sync_after_the_others(store, tmp_path):
    workspace = shutil.copytree(ORCHARD, tmp_path / "orchard") / "headwater.yaml"
    first = await store.apply(str(workspace))
    assert "Tree" in first.added
    assert "raw.survey" in [sync.dataset for sync in first.syncs]
    assert await store.apply(workspace) == headwater.ApplyResult((), (), (), (), (), ())
    assert (await store.sync("raw.survey")).unchanged

    workspace = tmp_path / "two.yaml"
    workspace.write_text("datasets: [{name: bad, file: bad.csv}, {name: good, file: good.csv}]")
    (tmp_path / "bad.csv").write_text("a,b\nx,y\nx\n")
    (tmp_path / "good.csv").write_text("a\nx\n")
    with pytest.raises(headwater.DataError, match=r"The sync of bad was aborted.*Line 3"):
        await store.apply(workspace)
    assert await rows_of(store, "good") == [{"a": "x"}]
    workspace.write_text("datasets: [{name: other}]")
    with pytest.raises(headwater.HeadwaterError, match="pass allow_drop=True"):
        await store.apply(workspace)


async def test_a_report_replaces_what_its_origin_said_and_no_other(store):
    assert await store.record(copying("a", "b"), copying("z", "b", "other")) == RecordResult(2, 0, 0, 0)
    assert await store.record(copying("a", "c")) == RecordResult(1, 0, 0, 1)
    assert (await upstream_of(store, "b"), await upstream_of(store, "c")) == (["z"], ["a"])


async def test_generators_in_a_report_are_read_like_tuples(store):
    (derivation,) = copying("a", "b").derivations
    lazy = replace(derivation, inputs=iter(derivation.inputs), columns=iter(derivation.columns))
    await store.record(copying("a", "b"))
    assert await store.record(Report("loader", derivations=iter([lazy]))) == RecordResult(0, 0, 1, 0)


async def test_a_report_joins_a_stored_name_in_another_case_and_is_warned_of_a_shorter_one(store):
    await store.sync("shop.sales", [{"price": 1}])
    shouting = headwater.analyze_sql("CREATE VIEW totals AS SELECT price FROM shop.sales", "snowflake")
    assert (await store.record(shouting.report)).notices == ()
    reach = await store.query(
        '{ dataset(name: "shop.sales") { column(name: "price") { impact { affected { nodes { asset { name } } } } } } }'
    )
    assert reach["dataset"]["column"]["impact"]["affected"]["nodes"] == [{"asset": {"name": "TOTALS"}}]

    assert (await store.import_sql("CREATE VIEW v AS SELECT * FROM sales", "v.sql")).problems == ()
    assert await upstream_of(store, "v") == ["shop.sales"]
    (notice,) = (await store.record(copying("sales", "w"))).notices
    assert "'sales' is new, and was not joined to the stored 'shop.sales'" in notice


async def test_analyses_can_be_recorded_and_two_without_an_origin_both_stay(store):
    for view in ("v", "w"):
        await store.record(headwater.analyze_sql(f"CREATE VIEW {view} AS SELECT a FROM t").report)
    assert (await upstream_of(store, "v"), await upstream_of(store, "w")) == (["t"], ["t"])


@pytest.mark.parametrize(
    ("report", "said"),
    [
        ({"origin": "x"}, "must be a headwater.Report"),
        (copying("a", "b", inputs=("a",)), "at `derivations.0.inputs.0`.*AssetName"),
        (copying("a", "b", capture="ETL"), "at `derivations.0.capture`.*PIPELINE"),
        (copying("a", "b", " "), "origin cannot be empty"),
        (replace(copying("a", "b"), origin="another"), "that of its report"),
        (copying("a", "b", capture=Capture.PROJECTION), "cannot have the capture"),
        (copying("a", "b", sql="\0"), "NUL"),
        (
            Report("loader", derivations=copying("a", "b").derivations + copying("c", "b").derivations),
            "twice",
        ),
    ],
)
async def test_a_faulty_report_is_refused_with_all_that_came_with_it(store, report, said):
    with pytest.raises(headwater.HeadwaterError, match=said):
        await store.record(copying("x", "y", "good"), report)
    assert await store.query('{ dataset(name: "y") { name } }') == {"dataset": None}


async def test_a_principal_keeps_to_its_grants_and_recorded_lineage_carries_markings(store, hw, settings):
    await store.sync("people", [{"email": "a@example.com"}])
    await store.sync("payroll", [{"email": "b@example.com"}])
    await store.sync("mart.mail", [{"email": "a@example.com"}])
    workspace = hw.write("headwater.yaml", ANALYSTS)
    await store.apply(workspace)
    async with headwater.connect(settings, principal="ana") as ana:
        assert await ana.query('{ dataset(name: "payroll") { name } }') == {"dataset": None}
        for refused in (
            ana.sync("people", []),
            ana.sync("mart.mail", workspace),
            ana.apply(workspace),
            ana.record(copying("mart.mail", "people")),
            ana.record(copying("payroll", "mart.mail")),
        ):
            with pytest.raises(headwater.ForbiddenError):
                await refused
        assert "a@example.com" in str(await rows_of(ana, "mart.mail"))
        await store.record(copying("people", "mart.mail", sql="SELECT email FROM people -- unlike payroll"))
        assert "a@example.com" not in str(await rows_of(ana, "mart.mail"))
        edges = await ana.query(
            '{ dataset(name: "mart.mail") { lineage { edges { derivations { sql } } } } }'
        )
        assert edges["dataset"]["lineage"]["edges"] == [{"derivations": [{"sql": None}]}]


def test_a_script_without_a_main_guard_runs_once_however_large_its_sql(headwater):
    (headwater.folder / "big.sql").write_text(
        f"CREATE VIEW v AS SELECT '{'x' * 400_000}' AS a; SELECT a FROM v"
    )
    (headwater.folder / "headwater.yaml").write_text("sql: [{file: big.sql}]")
    (headwater.folder / "job.py").write_text("""
import asyncio, headwater
async def main():
    print("started", flush=True)
    async with headwater.connect() as store:
        await store.apply("headwater.yaml")
asyncio.run(main())""")
    printed = subprocess.check_output([sys.executable, "job.py"], cwd=headwater.folder, env=headwater.env)
    assert printed.split() == [b"started"]


async def test_a_derivation_with_problems_is_not_believed_to_be_complete(store):
    report = copying("a", "b")
    unsure = replace(
        report.derivations[0], columns_known=True, problems=(headwater.Problem("A macro was skipped."),)
    )
    await store.record(replace(report, derivations=(unsure,)))
    data = await store.query('{ dataset(name: "b") { columns { origins { complete } } } }')
    assert data["dataset"]["columns"] == [{"origins": {"complete": False}}]


async def test_a_source_column_that_its_dataset_lacks_gives_a_notice(store):
    await store.import_sql("CREATE TABLE a (amount int)", "tables")
    read = [("a", "AMOUNT"), ("a", "amuont"), ("unknown", "any")]
    flows = [ColumnFlow(dataset_name(name), column, "x", frozenset({Flow.IDENTITY})) for name, column in read]
    report = Report("job", derivations=(Derivation(Capture.QUERY, "job", dataset_name("b"), (), flows),))
    for _ in range(2):
        assert (await store.record(report)).notices == (
            "The dataset 'a' has no column 'amuont', so its reader shows as broken. Did you mean 'amount'?",
        )


async def test_a_sync_by_apply_warns_of_a_mass_removal_as_any_other_does(hw, settings):
    workspace = hw.write("headwater.yaml", "datasets: [{name: rows, file: rows.csv, key: id}]")
    async with headwater.connect(settings) as store:
        for count in (200, 1):
            hw.write("rows.csv", "id\n" + "".join(f"{number}\n" for number in range(count)))
            (synced,) = (await store.apply(workspace)).syncs
    assert synced.rows_removed == 199
    assert ["199" in notice for notice in synced.notices] == [True]
