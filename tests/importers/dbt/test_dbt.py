import json
import shutil
from pathlib import Path

import pytest

from headwater.importers.dbt.files import read_project
from headwater.importers.dbt.importing import import_dbt
from headwater.model.errors import HeadwaterError
from tests.api.lineage.test_conditions import stored_conditions
from tests.corpus import corpus_path
from tests.importers.dbt.projects import load
from tests.importers.lineage import columns, dataset_names, derivations, flows, neighbours, origins

HERE = Path(__file__).parent
PICKS, TOTALS, LOG = "cidery.farm.picks_2024", "cidery.main.variety_totals", "cidery.main.pick_log"


@pytest.fixture
def cidery():
    """The manifest and catalog that dbt 1.11 wrote for the project in cidery/."""
    return json.loads((HERE / "cidery.json").read_text())


def model(name, sql, *parents, **more):
    node = {"resource_type": "model", "database": "db", "schema": "s", "name": name, "compiled_code": sql}
    return node | {"depends_on": {"nodes": [f"model.p.{parent}" for parent in parents]}} | more


def manifest_of(*models, adapter="postgres"):
    nodes = {f"model.p.{node['name']}": node for node in models}
    return {"metadata": {"adapter_type": adapter, "project_name": "p"}, "nodes": nodes}


def uncompiled(manifest):
    for node in manifest["nodes"].values():
        node.pop("compiled_code", None)
    return manifest


async def test_a_project_gives_its_relations_and_sees_through_ephemeral_models(hw, cidery):
    _, problems = await load(hw, **cidery)

    built = ("varieties", "variety_totals", "all_picks", "pick_log", "pick_history", "forecast")
    assert await dataset_names(hw) == {PICKS, *(f"cidery.main.{name}" for name in built)}
    assert await flows(hw, TOTALS) == {
        f"{PICKS}.g -> kg AGGREGATION",
        f"{PICKS}.variety_id -> * JOIN",
        "cidery.main.varieties.id -> * JOIN",
        "cidery.main.varieties.name -> variety IDENTITY",
        "cidery.main.varieties.name -> * GROUP_BY",
    }
    derivation = (await derivations(hw, TOTALS))[PICKS]
    assert (derivation["capture"], derivation["origin"], derivation["columnsKnown"]) == (
        "DBT",
        "cidery",
        True,
    )
    assert await hw.one(f'{{ dataset(name: "{TOTALS}") {{ description tags datasetType }} }}') == {
        "description": "Récolte by variety.",
        "tags": ["finance"],
        "datasetType": "TABLE",
    }
    assert (await columns(hw, "cidery.main.all_picks"))["Picker Name"] == "VARCHAR"
    assert [problem.partition(":")[0] for problem in problems] == ["models/forecast.py"]
    assert not (await derivations(hw, "cidery.main.forecast"))[TOTALS]["columnsKnown"]


async def test_incremental_models_and_snapshots_depend_on_their_keys_and_times(hw, cidery):
    await load(hw, **cidery)

    assert {flow for flow in await flows(hw, LOG) if "*" in flow} == {
        f"{PICKS}.id -> * JOIN",
        f"{PICKS}.picked_at -> * FILTER",
        f"{LOG}.picked_at -> * FILTER",
    }
    assert (await stored_conditions(hw, "picked_at", LOG))[None] == [
        'picked_at > (select max(picked_at) from "cidery"."main"."pick_log")'
    ]
    history = "cidery.main.pick_history"
    assert await origins(hw, history, "dbt_valid_from") == [f"{PICKS}.picked_at"]
    assert set(await origins(hw, history, "dbt_scd_id")) == {f"{PICKS}.id", f"{PICKS}.picked_at"}
    assert list(await columns(hw, history)) == list(
        cidery["catalog"]["nodes"]["snapshot.cidery.pick_history"]["columns"]
    )


async def test_exposures_become_dashboards_and_ml_models(hw, cidery):
    await load(hw, **cidery)

    assert await neighbours(hw, "harvest_report", kind="DASHBOARD") == {TOTALS, PICKS}
    assert await neighbours(hw, "yield_model", kind="ML_MODEL") == {"cidery.main.forecast"}
    found = await hw.one('{ asset(kind: DASHBOARD, name: "harvest_report") { ... on Dashboard { url } } }')
    assert found == {"url": "https://reports.example/harvest"}


async def test_without_a_catalog_only_a_star_over_a_source_is_unknown(hw, cidery):
    shutil.copytree(HERE / "cidery" / "seeds", hw.folder / "seeds")
    _, problems = await load(hw, cidery["manifest"])

    assert {problem.partition(":")[0] for problem in problems} == {
        "models/all_picks.sql",
        "models/forecast.py",
    }
    assert list(await columns(hw, "cidery.main.varieties")) == ["id", "name", "sugar"]
    assert await origins(hw, TOTALS, "kg") == [f"{PICKS}.g"]
    assert not (await derivations(hw, "cidery.main.all_picks"))[PICKS]["columnsKnown"]


@pytest.mark.parametrize("with_catalog", [True, False])
async def test_a_second_import_changes_nothing(hw, cidery, with_catalog):
    catalog = cidery["catalog"] if with_catalog else None
    first, _ = await load(hw, cidery["manifest"], catalog)
    second, _ = await load(hw, cidery["manifest"], catalog)
    assert (second.added, second.replaced, second.retracted, second.unchanged) == (0, 0, 0, first.added)
    assert not second.reshaped


async def test_a_manifest_without_compiled_sql_keeps_column_lineage_and_names_its_models(hw, cidery):
    await load(hw, **cidery)
    before = await flows(hw, TOTALS)

    recorded, problems = await load(hw, uncompiled(cidery["manifest"]))

    assert (recorded.replaced, recorded.retracted) == (0, 0)
    assert await flows(hw, TOTALS) == before
    assert any(f"{TOTALS} has no compiled SQL" in problem for problem in problems)


@pytest.mark.parametrize("changed", ["totals", "named"])
async def test_a_changed_model_without_compiled_sql_is_unverified_until_it_is_compiled(hw, cidery, changed):
    await load(hw, **cidery)
    before = await flows(hw, TOTALS)
    cidery["manifest"]["nodes"][f"model.cidery.{changed}"]["checksum"]["checksum"] = "other"

    for _ in range(2):
        await load(hw, uncompiled(json.loads(json.dumps(cidery["manifest"]))))
        derivation = (await derivations(hw, TOTALS))[PICKS]
        assert not derivation["columnsKnown"] and "unverified" in derivation["problems"][0]["message"]
        assert await flows(hw, TOTALS) == before
        assert (await derivations(hw, LOG))[PICKS]["columnsKnown"]

    await load(hw, **cidery)
    assert (await derivations(hw, TOTALS))[PICKS]["columnsKnown"]


async def test_a_manifest_that_was_never_compiled_gives_table_lineage(hw, cidery):
    await load(hw, uncompiled(cidery["manifest"]))
    by_input = await derivations(hw, TOTALS)
    assert {name: derivation["columnsKnown"] for name, derivation in by_input.items()} == {
        PICKS: False,
        "cidery.main.varieties": False,
    }


async def test_importing_again_takes_back_what_the_project_no_longer_says(hw, cidery):
    await hw.apply(f"datasets: [{{name: {TOTALS}, tags: [critical]}}]")
    await load(hw, **cidery)
    manifest = cidery["manifest"]
    del manifest["nodes"]["model.cidery.all_picks"], manifest["exposures"]["exposure.cidery.harvest_report"]
    totals = manifest["nodes"]["model.cidery.totals"]
    totals["tags"], totals["config"]["tags"], totals["description"] = ["daily"], [], ""

    recorded, _ = await load(hw, **cidery)

    assert recorded.retracted == 2
    assert await neighbours(hw, PICKS, "downstream") == {TOTALS, LOG}
    found = await hw.one(f'{{ dataset(name: "{TOTALS}") {{ description tags }} }}')
    assert found == {"description": None, "tags": ["daily", "critical"]}
    assert await hw.one('{ asset(kind: DASHBOARD, name: "harvest_report") { name } }') is None


async def test_an_ephemeral_model_that_dbt_has_not_injected_is_seen_through(hw):
    manifest = manifest_of(
        model("picks", "select 1 as g"),
        model(
            "weighed", "select g / 1000 as kg from db.s.picks", "picks", config={"materialized": "ephemeral"}
        ),
        model("totals", "select sum(kg) as kg from __dbt__cte__weighed", "weighed"),
    )
    assert (await load(hw, manifest))[1] == []
    assert await flows(hw, "db.s.totals") == {"db.s.picks.g -> kg AGGREGATION"}
    assert await dataset_names(hw) == {"db.s.picks", "db.s.totals"}


@pytest.mark.parametrize(
    ("adapter", "database", "written", "name"),
    [
        ("snowflake", "DB", "DB.s.Picks", "DB.s.Picks"),
        ("bigquery", "my-project", "`my-project`.`s`.`Picks`", "my-project.s.Picks"),
        ("databricks", "main", "`main`.`s`.`Picks`", "main.s.Picks"),
        ("spark", None, "s.Picks", "s.Picks"),
        ("sqlserver", "db", '"db"."s"."Picks"', "db.s.Picks"),
        ("clickhouse", "", "`s`.`Picks`", "s.Picks"),
        ("sqlite", "database", 's."Picks"', "database.s.Picks"),
        ("unheard_of", "db", '"db"."s"."Picks"', "db.s.Picks"),
    ],
)
async def test_each_adapter_s_quoting_and_case_reach_one_dataset(hw, adapter, database, written, name):
    manifest = manifest_of(
        model("Picks", "select 1 as g", database=database),
        model("copy", f"-- all of it\nselect * from {written};\n", "Picks"),
        adapter=adapter,
    )
    assert (await load(hw, manifest))[1] == []
    assert await dataset_names(hw) == {name, "db.s.copy"}
    assert {flow.casefold() for flow in await flows(hw, "db.s.copy")} == {
        f"{name}.g -> g identity".casefold()
    }


async def test_columns_that_differ_in_case_alone_stay_apart(hw):
    swapped = model("b", 'select "KG" as kg, kg as "KG" from db.s.a', "a")
    await load(hw, manifest_of(model("a", 'select 1 as kg, 2 as "KG"'), swapped))
    assert await flows(hw, "db.s.b") == {"db.s.a.KG -> kg IDENTITY", "db.s.a.kg -> KG IDENTITY"}


async def test_a_model_that_does_not_parse_keeps_its_inputs_and_names_its_line(hw):
    broken = model("b", "select g,\n  1 +* 2 from db.s.a", "a", original_file_path="models\\b.sql")
    await load(hw, manifest_of(model("a", "select 1 as g"), broken, model("c", "-- nothing", "a")))

    (problem,) = (await derivations(hw, "db.s.b"))["db.s.a"]["problems"]
    assert (problem["file"], problem["span"]) == ("models/b.sql", {"line": 2})
    assert await neighbours(hw, "db.s.a", "downstream") == {"db.s.b", "db.s.c"}


async def test_a_model_joins_the_stored_dataset_that_differs_in_case_alone(hw):
    await hw.import_sql("CREATE TABLE db.s.picks AS SELECT g FROM db.raw.scale", dialect="snowflake")
    source = model("picks", None, resource_type="source")
    await load(hw, manifest_of(source, model("t", "select * from db.s.picks", "picks"), adapter="snowflake"))
    assert await origins(hw, "db.s.t", "G") == ["DB.RAW.SCALE.G"]
    assert await neighbours(hw, "db.s.t") == {"DB.S.PICKS"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is not JSON"),
        ('{\n"nodes": {', "manifest.json:2"),
        ("[]", "is not a dbt manifest"),
        ('{"results": []}', "see nodes"),
        ('{"nodes": {"model.p.a": {"tags": 3}}}', "see nodes.model.p.a.tags"),
        ('{"metadata": {"dbt_schema_version": "x/dbt/catalog/v1.json"}, "nodes": {}}', "is a dbt catalog"),
    ],
)
def test_a_file_that_is_no_manifest_is_refused_with_the_cause(tmp_path, text, message):
    (tmp_path / "manifest.json").write_text(text)
    with pytest.raises(HeadwaterError, match=message):
        read_project(tmp_path)


def test_the_command_reads_a_manifest_that_powershell_saved(headwater, cidery):
    for name, artifact in cidery.items():
        (headwater.folder / f"{name}.json").write_text(json.dumps(artifact, ensure_ascii=False), "utf-16")
    done = headwater("import", "dbt", "manifest.json", "--catalog", "catalog.json", "--namespace", "duck")
    assert done.stdout.startswith("Imported 7 relations of cidery: 7 derivations added")
    assert done.stderr.startswith("models/forecast.py: ")


@pytest.mark.corpus
@pytest.mark.parametrize("with_catalog", [True, False])
async def test_the_jaffle_shop_gives_its_known_origin_under_the_names_of_its_events(hw, with_catalog):
    folder = corpus_path("jaffle-shop")
    project = read_project(folder / "manifest.json", folder / "catalog.json" if with_catalog else None)
    _, problems = await import_dbt(hw.writer, project, "default")

    assert not problems
    assert await origins(hw, "jaffle_shop.main.customers", "customer_lifetime_value") == [
        "jaffle_shop.main.raw_payments.amount"
    ]
    events = map(json.loads, (folder / "events.jsonl").read_text().splitlines())
    assert {output["name"] for event in events for output in event.get("outputs", ())} <= await dataset_names(
        hw
    )


async def test_a_model_calls_a_function_that_is_imported_before_or_after_it(hw):
    function = (
        "CREATE FUNCTION db.s.mail_of(i int) RETURNS text RETURN (SELECT mail FROM client WHERE id = i)"
    )
    project = manifest_of(model("letters", "select s.mail_of(id) as addr from db.s.tray"))
    answer = (
        """{ dataset(name: "db.s.letters") { column(name: "addr") { markings origins { complete } } } }"""
    )
    await hw.import_sql("CREATE TABLE client (id int, mail text)", "tables")
    await hw.apply("datasets: [{name: client, columns: {mail: {markings: [pii]}}}]")
    await load(hw, project)

    await hw.import_sql(function, "function")
    assert (await hw.one(answer))["column"] == {"markings": ["pii"], "origins": {"complete": False}}

    await load(hw, project)
    assert (await hw.one(answer))["column"] == {"markings": ["pii"], "origins": {"complete": True}}
    assert await origins(hw, "db.s.letters", "addr") == ["client.mail"]
