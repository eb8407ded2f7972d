"""Which failed checks, failed runs and out-of-date datasets bear on an asset, a column or a value."""

import random
from datetime import UTC, datetime

import pytest

from headwater import AssetFacts, CheckFacts, CheckResult, CheckStatus, Report, dataset_name
from headwater.writing.lineage.external_reports import record_reports
from tests.writing.openlineage.events import copies, dataset, event, send

AT = datetime(2026, 1, 1, tzinfo=UTC)
TRUST = """trust { ok complete restricted failedChecks { name } failedRuns { __typename } outOfDate { name }
  troubles { kind effect asset { name } check { name } } }"""
SHOP = """
CREATE TABLE buyer (id int, town text, fax text);
CREATE TABLE sale (id int, buyer_id int, cents int, state text, note text);
CREATE VIEW paid AS SELECT buyer_id, cents, note FROM sale WHERE state = 'paid';
CREATE TABLE spend AS SELECT town, sum(cents) AS cents, count(*) AS sales
FROM buyer b JOIN paid ON buyer_id = b.id GROUP BY town;
"""


async def fail(hw, *places, kind="not_null"):
    """Make a check fail on each "dataset.column" or "dataset". Its name is that text."""
    failed = (CheckResult(AT, CheckStatus.FAILED),)
    facts = [
        AssetFacts(dataset_name(name), checks=(CheckFacts(place, column or None, kind, results=failed),))
        for place in places
        for name, _, column in [place.partition(":" if ":" in place else ".")]
    ]
    await record_reports(hw.writer, [Report("checks", tuple(facts))])


async def trust(hw, name, column=None):
    inner = f'column(name: "{column}") {{ {TRUST} }}' if column else TRUST
    found = await hw.one(f'{{ dataset(name: "{name}") {{ {inner} }} }}')
    return (found["column"] if column else found)["trust"]


async def effects(hw, name, column=None):
    return [
        (found["check"]["name"], found["effect"]) for found in (await trust(hw, name, column))["troubles"]
    ]


async def of_value(hw, name, key="T1"):
    found = await hw.one(
        f'{{ object(type: "Tree", key: "{key}") {{ lineage {{ property(name: "{name}") {{ {TRUST} }} }} }} }}'
    )
    return found["lineage"]["property"]["trust"]


async def test_a_check_counts_where_its_column_feeds_filters_or_joins_nearest_to_the_source_first(hw):
    await hw.import_sql(SHOP)
    await fail(hw, "spend.cents", "paid.cents", "sale.cents", "sale.state", "sale.note", "buyer.fax", "buyer")
    assert await effects(hw, "spend", "cents") == [
        ("buyer", "ROWS"),
        ("sale.cents", "VALUES"),
        ("sale.state", "ROWS"),
        ("paid.cents", "VALUES"),
        ("spend.cents", "VALUES"),
    ]
    assert await effects(hw, "spend", "town") == [("buyer", "VALUES"), ("sale.state", "ROWS")]
    assert [name for name, _ in await effects(hw, "spend")] == [
        name for name, _ in await effects(hw, "spend", "cents")
    ]
    assert [name for name, _ in await effects(hw, "buyer")] == ["buyer", "buyer.fax"]


async def test_repeated_rows_count_against_columns_and_sums_but_not_one_copied_value(hw):
    await hw.import_sql(SHOP)
    await hw.apply(
        """object_types:
  - name: Tree
    primary_key: town
    properties: {town: text, name: text, cents: number, sales: number}
    projections: [{name: spend, dataset: spend, key_column: town, columns: {name: town, cents: cents, sales: sales}}]"""
    )
    await hw.sync("spend", [{"town": "T1", "cents": 1, "sales": 1}])
    await fail(hw, "sale.id", kind="unique")
    assert [(await of_value(hw, name))["ok"] for name in ("cents", "sales", "name")] == [False, False, True]
    assert await effects(hw, "paid") == await effects(hw, "paid", "cents") == [("sale.id", "ROWS")]


async def test_a_check_that_failed_on_data_from_the_same_column_is_related(hw):
    await hw.import_sql(SHOP + "CREATE VIEW euros AS SELECT cents / 100 AS amount, note FROM sale")
    await fail(hw, "euros.amount", "euros.note", "paid.cents")
    found = await hw.one('{ dataset(name: "spend") { columns { trust { ok relatedChecks { name } } } } }')
    assert [column["trust"] for column in found["columns"][:2]] == [
        {"ok": True, "relatedChecks": []},
        {"ok": False, "relatedChecks": [{"name": "euros.amount"}]},
    ]


async def test_a_check_on_an_expression_counts_for_the_whole_dataset(hw):
    await hw.import_sql(SHOP)
    await fail(hw, "sale.id || note")
    assert await effects(hw, "paid", "cents") == [("sale.id || note", "VALUES")]


async def test_what_was_not_understood_lets_troubles_through_and_is_not_complete(hw):
    await hw.import_sql(SHOP + "CREATE TABLE copy (a text); INSERT INTO copy SELECT fax FROM buyer WHERE (;")
    assert (await trust(hw, "spend"))["complete"] and not (await trust(hw, "copy"))["complete"]
    await fail(hw, "buyer.fax")
    assert await effects(hw, "copy", "a") == [("buyer.fax", "UNKNOWN")]


@pytest.mark.parametrize("seed", range(3))
async def test_a_check_bears_on_exactly_what_a_change_to_its_column_affects(hw, seed):
    chance, sql = (
        random.Random(seed),
        ["CREATE TABLE t0 (a int, b int, c int)", "CREATE TABLE t1 (a int, b int, c int)"],
    )
    for number in range(2, 9):
        x, y = (f"t{chance.randrange(number)}" for _ in "xy")
        picks = [f"{chance.choice('xy')}.{chance.choice('abc')}" for _ in range(5)]
        joined = chance.choice(
            [f"JOIN {y} y ON x.a = y.a", f"CROSS JOIN {y} y", f"CROSS JOIN {y} y WHERE {picks[4]} > 0"]
        )
        sql.append(
            f"CREATE VIEW t{number} AS SELECT {picks[0]} AS a, {picks[1]} + 1 AS b, "
            f"CASE WHEN {picks[2]} > 0 THEN {picks[3]} END AS c FROM {x} x {joined}"
        )
    await hw.import_sql(";".join(sql))
    await fail(hw, *(f"t{number}.{column}" for number in range(9) for column in "abc"))
    found = await hw.one(
        """{ columns { nodes { name dataset { name } trust { failedChecks { name } } impact { checks { name } } } } }"""
    )
    by_trust, by_impact = set(), set()
    for column in found["nodes"]:
        own = f"{column['dataset']['name']}.{column['name']}"
        by_trust.update((check["name"], own) for check in column["trust"]["failedChecks"])
        by_impact.update((own, check["name"]) for check in column["impact"]["checks"])
    assert by_trust == by_impact and 27 < len(by_trust) < 27 * 14


async def test_a_value_gathers_failed_syncs_and_lagging_datasets_and_an_edit_has_nothing_upstream(orchard):
    key = (await orchard.one('{ objectType(name: "Tree") { objects(first: 1) { nodes { key } } } }'))[
        "objects"
    ]["nodes"][0]["key"]
    assert (await of_value(orchard, "height", key))["ok"]
    row = {"tag": "T9", "kind": "Pear", "height_cm": 1, "planter": "x", "plot": 1, "alive": True}
    assert (await orchard.sync("raw.survey", [row], "UPDATE"))["error"] is None
    assert (await orchard.sync("raw.survey", [row, row]))["status"] == "ABORTED"
    await fail(orchard, "raw.survey:height_cm", "raw.survey:planter")
    found = await of_value(orchard, "height", key)
    assert [(t["kind"], t["asset"]["name"]) for t in found["troubles"]] == [
        ("FAILED_RUN", "raw.survey"),
        ("FAILED_CHECK", "raw.survey"),
        ("OUT_OF_DATE", "farm.trees"),
    ]
    assert found["failedRuns"] == [{"__typename": "Sync"}] and found["outOfDate"] == [{"name": "farm.trees"}]

    restricted = await of_value(await orchard.as_member("agronomy-app"), "height", key)
    assert (restricted["ok"], restricted["restricted"], restricted["failedChecks"]) == (False, 2, [])
    growth = await orchard.one(f'{{ asset(kind: DASHBOARD, name: "Growth") {{ {TRUST} }} }}')
    assert growth["trust"]["failedChecks"] == [{"name": "raw.survey:height_cm"}]
    tree = await orchard.one(f'{{ objectType(name: "Tree") {{ {TRUST} }} }}')
    assert len(tree["trust"]["failedChecks"]) == 2

    await orchard.query(
        f'mutation {{ editObject(type: "Tree", key: "{key}", set: {{height: 2}}) {{ key }} }}'
    )
    assert (await of_value(orchard, "height", key))["ok"]


async def test_a_source_whose_scheduled_sync_is_overdue_is_out_of_date(orchard):
    async with orchard.writer.database.transaction() as tx:
        await tx.execute("UPDATE asset SET last_sync_at = last_sync_at - interval '3 days'")
    assert (await trust(orchard, "farm.trees"))["outOfDate"] == [{"name": "raw.survey"}]


async def test_a_failed_job_counts_until_that_job_succeeds(hw):
    async def failed():
        found = await hw.one(
            '{ dataset(name: "c") { trust { failedRuns { ... on PipelineRun { pipeline { name } } } } } }'
        )
        return [run["pipeline"]["name"] for run in found["trust"]["failedRuns"]]

    b = dataset("b", "n", columnLineage=copies(n="a.n"))
    await send(hw, event("COMPLETE", "load#1", 1, ["a"], [b]), event("COMPLETE", "mart#1", 2, ["b"], ["c"]))
    # As Airflow's do, the failed run names no datasets.
    await send(hw, event("FAIL", "load#2", 3), event("START", "load#3", 4, ["a"], ["b"]))
    assert await failed() == ["load"]
    await send(hw, event("COMPLETE", "other#1", 5, ["a"], ["b"]), event("FAIL", "new#1", 6, ["a"], ["b"]))
    assert await failed() == ["load", "new"]
    assert not (await hw.one('{ asset(kind: PIPELINE, name: "mart") { trust { ok } } }'))["trust"]["ok"]
    await send(hw, event("COMPLETE", "load#3", 7, ["a"], [b]))
    assert await failed() == []


async def test_a_retired_check_counts_again_only_with_a_newer_result(hw):
    await hw.import_sql(SHOP)
    await fail(hw, "sale.cents")
    (check,) = (await hw.one('{ dataset(name: "sale") { checks { id } } }'))["checks"]
    assert await hw.one("mutation($id: ID!) { retireCheck(id: $id) }", id=check["id"])
    assert (await trust(hw, "spend"))["ok"]
    assert await hw.one("query($id: ID!) { node(id: $id) { id } }", id=check["id"]) is None
    await fail(hw, "sale.cents")
    assert not (await trust(hw, "spend"))["ok"]


async def test_many_take_as_many_statements_as_one(hw):
    await hw.import_sql(SHOP)
    await fail(hw, "sale.cents", "buyer.town")
    selection = f"""owners {{ name }} {TRUST} checks {{ history {{ nodes {{ at }} }} }} impact {{ owners {{ name }} }}
      columns {{ description tags valueMarkings checks {{ name }} }}"""
    counts = [
        await hw.statements(f"{{ datasets(first: {n}) {{ nodes {{ {selection} }} }} }}") for n in (1, 4)
    ]
    assert counts[0] == counts[1]
