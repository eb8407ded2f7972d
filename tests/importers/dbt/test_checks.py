"""Owners, column labels, tests and results of a dbt project. creamery.json is what the real dbt wrote."""

import copy
import json
from pathlib import Path

import pytest

from headwater import HeadwaterError, Owner, review_change
from headwater.importers.dbt import labels
from headwater.importers.dbt.files import read_project, read_results
from headwater.importers.dbt.importing import import_dbt
from headwater.notices import collecting_notices
from tests.importers.dbt import projects

ARTIFACTS = json.loads((Path(__file__).parent / "creamery.json").read_text("utf-8"))
MAIN, DAIRY = "creamery.main.", "creamery.dairy."
TRUST = "trust { ok troubles { kind effect asset { name } check { name } } }"


def write(hw, name, artifact=None):
    return hw.write(f"saved/{name}.json", json.dumps(artifact or ARTIFACTS[name]))


async def load(hw, *runs, manifest=None, sources=()):
    path = write(hw, "manifest", manifest)
    project = read_project(path, write(hw, "catalog"))
    named = [write(hw, run) if isinstance(run, str) else write(hw, "edited", run) for run in runs]
    results = read_results(project, path, named, sources)
    await import_dbt(hw.writer, project, "default", results=results)


async def ask(hw, name, selection):
    return await hw.one(f"query($name: String!) {{ dataset(name: $name) {{ {selection} }} }}", name=name)


async def checks(hw, name):
    found = (await ask(hw, name, "checks { name status column { name } }"))["checks"]
    return {check["name"]: (check["status"], check["column"] and check["column"]["name"]) for check in found}


async def troubles(hw, name, column):
    found = (await ask(hw, MAIN + name, f'column(name: "{column}") {{ {TRUST} }}'))["column"]["trust"]
    return [(t["kind"], t["asset"]["name"].rpartition(".")[2], t["effect"]) for t in found["troubles"]]


def later(run, **statuses):
    """A run's results a year later, with other statuses for the nodes whose ids hold these words."""
    text = json.dumps(ARTIFACTS[run])
    year = int(ARTIFACTS[run]["metadata"]["generated_at"][:4])
    edited = json.loads(text.replace(f'"{year}-', f'"{year + 1}-'))
    edited["metadata"]["invocation_id"] = "later"
    for result in edited["results"]:
        result["status"] = next(
            (s for word, s in statuses.items() if word in result["unique_id"]), result["status"]
        )
    return edited


async def test_each_test_is_a_check_on_the_dataset_that_it_is_about(hw):
    await load(hw, "test", sources=[write(hw, "sources")])
    assert await checks(hw, MAIN + "stg_deliveries") == {
        "accepted_values_stg_deliveries_grade__a__b": ("WARNED", "grade"),
        "every_farm_delivers": ("PASSED", None),
        "good_milk_is_measured": ("PASSED", "litres"),
        "not_null_stg_deliveries_litres": ("FAILED", "litres"),
    }
    assert await checks(hw, DAIRY + "deliveries") == {
        "freshness": ("WARNED", None),
        "source_relationships_dairy_deliveries_farm_id__id__source_dairy_farms_": ("PASSED", "farm_id"),
    }
    assert await checks(hw, DAIRY + "farms") == {}
    assert await checks(hw, MAIN + "milk_by_farm") == {
        "not_null_milk_by_farm_farm_id": ("PASSED", "farm_id"),
        "unique_reachable_farm_id": ("PASSED", None),
    }


async def test_history_grows_in_any_order_and_a_skip_replaces_no_result(hw):
    await load(hw)
    assert {status for status, _ in (await checks(hw, MAIN + "stg_deliveries")).values()} == {"NOT_RUN"}
    for runs in (["build"], ["test", "build"], ["test"]):
        await load(hw, *runs)
    selection = 'column(name: "farm_id") { checks { status history { totalCount nodes { status } } } }'
    (check,) = (await ask(hw, MAIN + "milk_by_farm", selection))["column"]["checks"]
    assert check == {
        "status": "PASSED",
        "history": {"totalCount": 2, "nodes": [{"status": "NOT_RUN"}, {"status": "PASSED"}]},
    }


async def test_a_failed_test_reaches_only_the_columns_that_it_feeds_until_it_passes(hw):
    await load(hw, "test")
    assert await troubles(hw, "milk_by_farm", "litres") == [("FAILED_CHECK", "stg_deliveries", "VALUES")]
    assert await troubles(hw, "milk_by_farm", "name") == []
    dashboard = await hw.one(
        '{ asset(kind: DASHBOARD, name: "payouts") { trust { ok failedChecks { name } } } }'
    )
    assert dashboard["trust"] == {"ok": False, "failedChecks": [{"name": "not_null_stg_deliveries_litres"}]}
    await load(hw, later("test", not_null="pass"))
    assert await troubles(hw, "milk_by_farm", "litres") == []


async def test_a_test_that_the_project_no_longer_has_stops_counting(hw):
    await load(hw, "test")
    manifest = copy.deepcopy(ARTIFACTS["manifest"])
    manifest["nodes"] = {key: node for key, node in manifest["nodes"].items() if "not_null_stg" not in key}
    await load(hw, "test", manifest=manifest)
    assert "not_null_stg_deliveries_litres" not in await checks(hw, MAIN + "stg_deliveries")
    assert await troubles(hw, "milk_by_farm", "litres") == []


async def test_a_model_that_ends_in_an_error_is_a_failed_run_until_it_is_built(hw):
    await load(hw, "run", "build")
    await load(hw, "run")
    found = await ask(hw, MAIN + "broken", "runs { totalCount } trust { failedRuns { error } }")
    assert found["runs"]["totalCount"] == 2
    (run,) = found["trust"]["failedRuns"]
    assert "Could not convert" in run["error"]
    assert (await ask(hw, MAIN + "stg_farms", "trust { ok }"))["trust"]["ok"]
    await load(hw, later("run", broken="success"))
    assert (await ask(hw, MAIN + "broken", "trust { ok }"))["trust"]["ok"]


async def test_results_in_which_no_test_ran_are_never_taken_for_passes(hw):
    with pytest.raises(HeadwaterError, match="written by `dbt docs generate`, which runs no tests"):
        await load(hw, "generate")
    notices = []
    write(hw, "run_results", ARTIFACTS["generate"])
    with collecting_notices(notices.append):
        await load(hw)
    assert "No results were read from beside the manifest" in notices[0]
    assert {status for status, _ in (await checks(hw, MAIN + "stg_deliveries")).values()} == {"NOT_RUN"}


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda text: text.replace('\\"main\\"', '\\"ci\\"'), "is of another target"),
        (lambda text: text.replace(".creamery.", ".other."), "has no node of the manifest"),
        (lambda text: text.replace('"which": "build"', '"which": "build", "empty": true'), "--empty"),
        (lambda _: json.dumps(ARTIFACTS["sources"]), "is a dbt sources, not a run-results"),
    ],
)
async def test_results_that_say_nothing_of_this_data_are_refused(hw, edit, message):
    with pytest.raises(HeadwaterError, match=message):
        await load(hw, json.loads(edit(json.dumps(ARTIFACTS["build"]))))


async def test_impact_says_whom_to_tell_and_which_checks_it_reaches(hw):
    await load(hw)
    selection = 'owners { name } column(name: "litres") { impact { owners { name email } checks { name } } }'
    found = await ask(hw, DAIRY + "deliveries", selection)
    assert found["owners"] == [{"name": "Platform"}]
    assert found["column"]["impact"]["owners"] == [
        {"name": "Accounts", "email": "accounts@creamery.example"},
        {"name": "Finance", "email": None},
        {"name": "intake", "email": "intake@creamery.example"},
    ]
    names = {check["name"] for check in found["column"]["impact"]["checks"]}
    assert names >= {"not_null_stg_deliveries_litres", "good_milk_is_measured"}
    assert not names & {"accepted_values_stg_deliveries_grade__a__b", "not_null_milk_by_farm_farm_id"}


async def test_a_review_of_two_manifests_says_whom_to_tell_without_a_store(hw):
    head = copy.deepcopy(ARTIFACTS["manifest"])
    model = head["nodes"]["model.creamery.milk_by_farm"]
    model["compiled_code"] = model["compiled_code"].replace("sum(litres)", "max(litres)")
    model["checksum"]["checksum"] = "edited"
    del model["config"]["meta"], model["meta"]
    review = review_change(write(hw, "manifest"), write(hw, "head", head))
    assert review.owners == [Owner("Accounts", "accounts@creamery.example"), Owner("Finance")]


async def test_a_meta_key_marks_its_column_and_descriptions_reach_copies(hw):
    await hw.apply("markings: [{name: pii, meta: contains_pii}]")
    await load(hw)
    listed = await hw.one('{ columns(marking: "pii", valuesOnly: true) { nodes { name dataset { name } } } }')
    assert {(c["dataset"]["name"], c["name"]) for c in listed["nodes"]} == {
        (DAIRY + "farms", "email"),
        (MAIN + "stg_farms", "email"),
    }
    selection = "columns { name markings description descriptionFrom { dataset { name } } }"
    _, name, litres = (await ask(hw, MAIN + "milk_by_farm", selection))["columns"]
    assert name == {
        "name": "name",
        "markings": ["pii"],
        "description": "What the farm is called.",
        "descriptionFrom": {"dataset": {"name": DAIRY + "farms"}},
    }
    assert litres["description"] is None


@pytest.mark.parametrize(
    ("meta", "expected"),
    [
        ({"owner": "@alice"}, [("@alice", None)]),
        ({"owner": "a@x.example, b@x.example"}, [("a@x.example",) * 2, ("b@x.example",) * 2]),
        ({"owner": "Sales, Europe"}, [("Sales, Europe", None)]),
        ({"owner": "Sales", "owner_email": "s@x.example"}, [("Sales", "s@x.example")]),
        ({"owners": [{"name": "A", "email": ["a@x.example"]}, "B"]}, [("A", "a@x.example"), ("B", None)]),
        ({"Owner": "Sales"}, [("Sales", None)]),
        ({"owner": 7, "owners": [None, "", {}]}, []),
    ],
)
def test_owners_are_read_from_meta_as_people_write_them(meta, expected):
    assert labels.owners({"config": {"meta": meta}}, {}) == tuple(Owner(*owner) for owner in expected)


def test_the_commands_import_results_beside_the_manifest_and_print_trust(headwater, tmp_path):
    (tmp_path / "target").mkdir()
    for file, name in {"manifest": "manifest", "run_results": "build", "sources": "sources"}.items():
        (tmp_path / "target" / f"{file}.json").write_text(json.dumps(ARTIFACTS[name]))
    imported = headwater("import", "dbt", ".").stdout
    assert "Checks: 4 passed, 2 warned, 1 failed, 1 not run. 1 model failed to build." in imported
    lines = headwater("trust", "payouts", "--fail", code=3).stdout.splitlines()
    assert lines[0] == f"{DAIRY}deliveries, owned by Platform <platform@creamery.example>"
    assert lines[2] == f"{MAIN}stg_deliveries, owned by intake <intake@creamery.example>"
    assert lines[3].startswith(
        "  (may bear on it) litres: The check not_null_stg_deliveries_litres failed on 1 row at "
    )
    assert lines[4:] == ["Not sound: 1 trouble. 4 checks passed on the way, and 1 had no result."]
    assert "Nothing is known to be wrong." in headwater("trust", MAIN + "stg_farms", "email", "--fail").stdout
    assert "Did you mean" in headwater("trust", "stg_farm", code=1).stderr


async def test_a_fault_that_cannot_be_stored_gives_a_notice(hw):
    notices = []
    with collecting_notices(notices.append):
        await load(hw, json.loads(json.dumps(later("test", accepted="odd")).replace("not_null_stg", "other")))
    assert "1 result with a fault, such as that of test.creamery.other_deliveries_litres" in notices[0]
    assert "The status 'odd' of test.creamery.accepted" in notices[1]


async def test_a_test_bears_on_every_column_that_it_names(hw):
    await load(hw, later("test", not_null="pass", accepted="pass", good_milk="fail"))
    found = await ask(hw, MAIN + "stg_deliveries", "columns { name trust { ok } }")
    assert [column["name"] for column in found["columns"] if not column["trust"]["ok"]] == ["litres", "grade"]
    found = await ask(hw, DAIRY + "farms", 'column(name: "id") { impact { checks { kind } } }')
    assert {"kind": "relationships"} in found["column"]["impact"]["checks"]


async def test_no_tag_is_lost_in_silence(hw):
    def tagged(*names):
        return {name: {"name": name, "tags": ["pii"]} for name in names}

    await hw.apply("markings: [{name: pii, tags: pii, follows: values}]")
    inner = "select id, lower(phone) as number from db.raw.buyer where town <> ''"
    manifest = projects.manifest(
        projects.node(
            "eph", inner, ["buyer"], config={"materialized": "ephemeral"}, columns=tagged("number", "lost")
        ),
        projects.node("calls", f"with __dbt__cte__eph as ({inner}) select * from __dbt__cte__eph", ["eph"]),
        projects.node(
            "notes", "select id, status from db.raw.sale", ["sale"], columns=tagged("status.by", "typo")
        ),
    )
    _, problems = await projects.load(hw, manifest, projects.catalog())
    marked = await hw.one('{ columns(marking: "pii") { nodes { name } } }')
    assert {column["name"] for column in marked["nodes"]} == {"phone", "number", "status"}
    assert "The tags and meta of lost are not stored" in problems[0]
    assert "1 column that cannot be found, such as db.s.notes.typo" in problems[1]
