"""What is wrong with assets themselves: one by one, all together, and counted by group."""

import pytest

from headwater import AssetFacts, CheckFacts, CheckResult, CheckStatus, Report, dataset_name
from headwater.model.catalog.names import AssetKind, AssetName
from headwater.writing.lineage.external_reports import record_reports
from tests.api.graphs import seeing
from tests.api.trust.test_trust import AT
from tests.writing.openlineage.events import event, send

TROUBLE = "kind asset { name } check { name } run { id }"
EACH = f"{{ assets {{ nodes {{ name troubles {{ {TROUBLE} }} trust {{ troubles {{ {TROUBLE} }} }} }} }} }}"
ALL = f"""query($kinds: [TroubleKind!], $first: Int! = 100, $after: String) {{
  troubles(kinds: $kinds, first: $first, after: $after) {{
    totalCount pageInfo {{ endCursor }} nodes {{ {TROUBLE} }} }} }}"""
GROUPS = "{ rollup(by: %s) { groups { kind namespace schema troubledAssets } } }"


@pytest.fixture
async def troubled(orchard, tmp_path):
    """A failed sync, a lagging dataset, two failed jobs, one that was made good, and checks of each status."""
    row = {"tag": "T9", "kind": "Pear", "height_cm": 1, "planter": "x", "plot": 1, "alive": True}
    await orchard.sync("raw.survey", [row], "UPDATE")
    await orchard.sync("raw.survey", [row, row])
    await send(
        orchard,
        *(event("COMPLETE", "load#1", 1, ["a"], ["b", "c"]), event("FAIL", "load#2", 2)),
        *(event("FAIL", "mended#1", 3, ["a"], ["d"]), event("COMPLETE", "mended#2", 4, ["a"], ["d"])),
        *(event("FAIL", "new#1", 5, ["a"], ["e"]), event("FAIL", "idle#1", 6)),
        together=True,
    )
    test = AssetName(AssetKind.PIPELINE, "default", "test")

    def checked(name, status, pipeline=None):
        check = CheckFacts(status, results=(CheckResult(AT, CheckStatus[status]),), pipeline=pipeline)
        return AssetFacts(dataset_name(name), checks=(check,))

    facts = (
        checked("raw.survey", "FAILED", test),
        checked("raw.warned", "WARNED"),
        checked("raw.fine", "PASSED"),
    )
    await record_reports(orchard.writer, [Report("checks", (AssetFacts(test), *facts))])
    return orchard


def places(troubles):
    return [(trouble["kind"], trouble["asset"]["name"]) for trouble in troubles]


async def own_troubles(viewer):
    """The kinds by asset, after holding them to what `trust` says of each asset itself."""
    found = (await viewer.one(EACH))["nodes"]
    for asset in found:
        own = [trouble for trouble in asset["trust"]["troubles"] if trouble["asset"]["name"] == asset["name"]]
        assert asset["troubles"] == own
    return {a["name"]: [trouble["kind"] for trouble in a["troubles"]] for a in found if a["troubles"]}


async def test_an_asset_has_the_troubles_that_trust_finds_at_it_and_all_are_listed_once(troubled, orchard):
    assert await own_troubles(troubled) == {
        "raw.survey": ["FAILED_RUN", "FAILED_CHECK"],
        "farm.trees": ["OUT_OF_DATE"],
        "raw.warned": ["WARNED_CHECK"],
        "test": ["FAILED_CHECK"],
        **{name: ["FAILED_RUN"] for name in ("b", "c", "load", "e", "new", "idle")},
    }
    whole = await troubled.one(ALL)
    assert sorted(places(whole["nodes"][:4])) == [
        ("FAILED_RUN", name) for name in ("b", "e", "idle", "raw.survey")
    ]
    assert places(whole["nodes"][4:]) == [
        ("OUT_OF_DATE", "farm.trees"),
        ("FAILED_CHECK", "raw.survey"),
        ("WARNED_CHECK", "raw.warned"),
    ]
    first = await troubled.one(ALL, first=3)
    rest = await troubled.one(ALL, after=first["pageInfo"]["endCursor"])
    assert first["nodes"] + rest["nodes"] == whole["nodes"] and first["totalCount"] == 7
    assert (await troubled.one(ALL, kinds=["WARNED_CHECK"]))["nodes"] == whole["nodes"][-1:]

    async def counts(by):
        groups = (await troubled.one(GROUPS % by))["groups"]
        return {
            tuple(group.values())[:3]: group["troubledAssets"] for group in groups if group["troubledAssets"]
        }

    alike = {
        ("DATASET", "pg://farm", None): 3,
        ("PIPELINE", "jobs", None): 3,
        ("PIPELINE", "default", None): 1,
    }
    assert await counts("SCHEMA") == alike | {
        ("DATASET", "default", "raw"): 1,
        ("DATASET", "default", "farm"): 1,
    }
    assert await counts("NAMESPACE") == alike | {("DATASET", "default", None): 2}

    each = "{ assets(first: %d) { nodes { troubles { kind } } } }"
    assert await troubled.statements(each % 1) == await troubled.statements(each % 100) == 7
    groups = "{ rollup(limit: %d) { groups { troubledAssets } } }"
    assert await troubled.statements(groups % 1) == await troubled.statements(groups % 100)
    assert await troubled.statements("{ rollup { groups { assetCount } } }") == 3


async def test_hidden_assets_runs_and_checks_are_neither_listed_nor_counted(troubled, orchard):
    # Without a `runs` grant, and without the dataset that the pipeline `test` checks.
    guest = seeing(troubled, "farm.*", "b", "load", "test")
    assert await own_troubles(guest) == {"farm.trees": ["OUT_OF_DATE"]}
    whole = await guest.one(ALL)
    assert (places(whole["nodes"]), whole["totalCount"]) == ([("OUT_OF_DATE", "farm.trees")], 1)
    assert sum(group["troubledAssets"] for group in (await guest.one(GROUPS % "SCHEMA"))["groups"]) == 1


async def test_an_overdue_source_and_a_failed_projection_are_troubles_but_a_dropped_asset_has_none(orchard):
    assert (await orchard.one(ALL))["nodes"] == []
    async with orchard.writer.database.transaction() as tx:
        await tx.execute(
            """UPDATE asset SET last_sync_at = last_sync_at - interval '3 days';
            UPDATE run SET status = 'ABORTED' WHERE asset_id = (SELECT id FROM asset WHERE name = 'Tree')"""
        )
    own = await own_troubles(orchard)
    assert (own["Tree"], own["raw.survey"]) == (["FAILED_RUN"], ["OUT_OF_DATE"])
    assert {name: [kind] for kind, name in places((await orchard.one(ALL))["nodes"])} == own
    await orchard.import_sql("DROP TABLE raw.survey")
    assert ("OUT_OF_DATE", "raw.survey") not in places((await orchard.one(ALL))["nodes"])
