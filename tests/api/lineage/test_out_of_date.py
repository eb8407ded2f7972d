"""Versions that lag behind their inputs, and the syncs that confirm them."""

from headwater.writing.syncs.pruning import prune
from headwater.writing.syncs.reverting import revert
from tests.api.graphs import ask, names, seeing
from tests.api.marts import MART, VIEW, build, load, load_mart, load_raw
from tests.writing.openlineage.events import event, send


async def reasons(hw, dataset="mart"):
    version = await ask(hw, dataset, "version { outOfDate outOfDateReasons { kind dataset { name } } }")
    assert version["outOfDate"] == bool(version["outOfDateReasons"])
    return [(why["kind"], why["dataset"] and why["dataset"]["name"]) for why in version["outOfDateReasons"]]


async def cited(hw, dataset="mart"):
    version = await ask(hw, dataset, "version { inputs { number dataset { name } } }")
    return {source["dataset"]["name"]: source["number"] for source in version["inputs"]}


async def lagging(hw):
    found = await hw.one("{ health { nodes { kind asset { name } related { name } } } }")
    return {
        node["asset"]["name"]: names(node["related"])
        for node in found["nodes"]
        if node["kind"] == "OUT_OF_DATE"
    }


async def test_a_changed_input_shows_downstream_until_a_sync_confirms_the_rows(hw):
    await hw.import_sql("CREATE TABLE report AS SELECT id FROM mart", "report")
    await build(hw)
    await load(hw, "report", "id\n1\n")
    assert (await reasons(hw), await lagging(hw)) == ([], {})

    await load_raw(hw, 6000)
    assert await reasons(hw) == [("INPUT_CHANGED", "raw")]
    assert await reasons(hw, "report") == [("INPUT_OUT_OF_DATE", "mart")]
    assert await lagging(hw) == {"mart": ["raw"], "report": ["mart"]}
    guest = seeing(hw, "mart")
    assert await lagging(guest) == {"mart": []}
    assert await ask(guest, "mart", "version { outOfDateReasons { kind changedAt dataset { name } } }") == {
        "outOfDateReasons": [{"kind": "INPUT_CHANGED", "changedAt": None, "dataset": None}]
    }
    assert (await cited(hw), await ask(hw, "mart", "version { confirmedAt }")) == (
        {"raw": 1},
        {"confirmedAt": None},
    )

    assert await load_mart(hw)
    assert (await cited(hw), await lagging(hw)) == ({"raw": 2}, {})
    assert (await ask(hw, "mart", "version { confirmedAt }"))["confirmedAt"]

    await load_raw(hw, 7000)
    assert [pruned.dataset.name async for pruned in prune(hw.writer, keep_versions=1, keep_days=0)] == ["raw"]
    versions = await ask(hw, "raw", "versions { nodes { number prunedAt } }")
    assert [version["number"] for version in versions["nodes"] if version["prunedAt"]] == [1]


async def test_an_input_that_is_pushed_again_with_the_same_rows_is_no_change(hw):
    row = {"id": "1", "cents": "5", "paid": "true"}
    await build(hw, raw=False)
    await hw.sync("raw", [row])
    await load_mart(hw)
    for rows, how in ([row], "SNAPSHOT"), ([], "APPEND"):
        await hw.sync("raw", rows, how)
        assert await reasons(hw) == []
    await hw.sync("raw", [row | {"cents": "6"}], "UPDATE")
    assert await reasons(hw) == [("INPUT_CHANGED", "raw")]
    await load_mart(hw)
    await hw.sync("raw", [row | {"cents": "6"}], "UPDATE")
    assert (await reasons(hw), await cited(hw)) == ([], {"raw": 4})

    await seeing(hw, "mart", write=["raw"]).sync("raw", [row | {"cents": "6"}], "UPDATE")
    assert await reasons(hw) == [("INPUT_CHANGED", "raw")]
    await revert(hw.writer, "raw", None, 4)
    assert await reasons(hw) == []
    await revert(hw.writer, "mart", None, 1)
    await revert(hw.writer, "raw", None, 1)
    assert await reasons(hw) == [("INPUT_CHANGED", "raw")]


async def test_other_sql_makes_a_version_out_of_date_and_the_same_sql_in_another_file_does_not(hw, headwater):
    await build(hw)
    await hw.import_sql("SELECT 1", "mart")
    await hw.import_sql(MART, "moved")
    assert await reasons(hw) == []
    await hw.import_sql(VIEW.replace("paid", "NOT paid"), "view")
    assert await reasons(hw) == [("LINEAGE_CHANGED", "clean")]
    await hw.import_sql(VIEW, "view")
    assert await reasons(hw) == []
    await hw.import_sql("INSERT INTO mart SELECT id, true FROM friends", "more")
    assert (await reasons(hw), await lagging(hw)) == ([("LINEAGE_CHANGED", "mart")], {"mart": ["mart"]})
    assert "mart lags behind its own SQL" in headwater("health").stdout
    headwater("health", "--fail-on", "out_of_date", code=3)


async def test_an_update_without_rows_is_up_to_date_but_does_not_credit_old_rows_to_new_sql(hw):
    await build(hw)
    await hw.import_sql(MART.replace("clean", "refunds"), "mart")
    await load(hw, "refunds", "id,amt\n1,1\n")
    assert await load(hw, "mart", "id,big\n", "UPDATE")
    assert (await reasons(hw), await cited(hw)) == ([], {"raw": 1})
    await load(hw, "refunds", "id,amt\n1,2\n")
    assert await reasons(hw) == [("INPUT_CHANGED", "refunds")]


async def test_an_input_without_a_version_is_said_to_be_left_out(hw):
    async def graph(viewer):
        found = await ask(
            viewer, "mart", "version { lineage { complete truncated unversionedInputs { name } } }"
        )
        lineage = found["lineage"]
        return lineage["complete"], lineage["truncated"], names(lineage["unversionedInputs"])

    async def on_the_way():
        found = await hw.one("""{ object(type: "Buyer", key: "1") { lineage { property(name: "big") {
          origins { unversionedInputs { name } }
          source { ... on ProjectionSource { rowOrigins { unversionedInputs { name } } } } } } } }""")
        prop = found["lineage"]["property"]
        return [
            names(origins["unversionedInputs"]) for origins in (prop["origins"], prop["source"]["rowOrigins"])
        ]

    await build(hw, raw=False)
    assert (await graph(hw), await reasons(hw)) == ((False, False, ["raw"]), [])
    await load_raw(hw, 5000)
    assert (await graph(hw), await on_the_way()) == ((False, True, ["raw"]), [["raw"], ["raw"]])
    assert await graph(seeing(hw, "mart")) == (False, True, [])
    assert await reasons(hw) == [("INPUT_FIRST_VERSION", "raw")]
    await load_mart(hw)
    assert (await graph(hw), await on_the_way(), await reasons(hw)) == ((True, False, []), [[], []], [])


async def test_a_table_does_not_lag_behind_itself_and_a_cycle_can_catch_up(hw):
    await hw.import_sql("INSERT INTO a SELECT a.x FROM a JOIN b ON a.x = b.x; INSERT INTO b SELECT x FROM a")
    for dataset, value in ("a", 1), ("a", 2), ("b", 1):
        await load(hw, dataset, f"x\n{value}\n")
    assert await lagging(hw) == {"a": ["b"], "b": ["a"]}
    assert await load(hw, "a", "x\n2\n")
    assert await lagging(hw) == {}


async def test_a_reported_version_lags_until_its_pipeline_runs_again(hw):
    await send(
        hw, event("COMPLETE", "load#1", 1, [], ["raw"]), event("COMPLETE", "sum#1", 2, ["raw"], ["mart"])
    )
    assert await lagging(hw) == {}

    # Fetching what a run wrote is no change.
    hw.write("raw.csv", "x\n1\n")
    await hw.apply("datasets: [{name: raw, namespace: 'pg://farm', file: raw.csv}]")
    assert (await ask(hw, "raw", "version { number }"), await lagging(hw)) == ({"number": 2}, {})

    await hw.sync("raw", [{"x": "2"}])
    assert await reasons(hw) == [("INPUT_CHANGED", "raw")]
    # Its rows are still those of the last run, which read the old input.
    assert [await load(hw, "mart", "x\n1\n") for _ in range(2)] == [False, True]
    assert await reasons(hw) == [("INPUT_CHANGED", "raw")]

    await send(hw, event("COMPLETE", "first#1", 3, [], ["a"]), event("COMPLETE", "second#1", 4, ["a"], ["b"]))
    await send(hw, event("COMPLETE", "first#2", 5, [], ["a"]))
    assert await reasons(hw, "b") == [("INPUT_CHANGED", "a")]
    await send(hw, event("COMPLETE", "second#2", 6, ["a"], ["b"]))
    assert await reasons(hw, "b") == []
