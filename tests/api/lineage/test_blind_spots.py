import pytest

from headwater.model.lineage.sql import Script
from headwater.writing.lineage.sql import import_sql
from tests.api.graphs import step, store

IMPACT = """query ($name: String!, $column: String!, $asOf: DateTime) { dataset(name: $name) {
  column(name: $column) { impact(asOf: $asOf) { ...Answer } } impact(asOf: $asOf) { ...Answer } } }
fragment Answer on Impact { complete gaps affected { nodes { asset { name } effect via { name } } }
  blindSpots { gap message origin atLeaf span { line } asset { name } } }"""
COLUMN = """query ($name: String!, $column: String!) { dataset(name: $name) {
  column(name: $column) { markings origins { complete } } } }"""
TABLES = "CREATE TABLE picker (id int, phone text, town text); CREATE TABLE rota (who text);"
MIRROR = "CREATE VIEW copy AS SELECT mirror_of('picker') AS who"
WORKSPACE = """
datasets: [{name: picker, columns: {phone: {markings: [pii]}}}]
groups:
  - {name: planners, members: [planner], view: {datasets: [rota, "mine*"]}, write: {datasets: ["mine*"]}}
  - {name: clerks, members: [clerk], view: {datasets: ["*"]}, write: {datasets: ["mine*"]}}
"""


async def impact(hw, name, column=None, **more):
    found = await hw.one(IMPACT, name=name, column=column or "", **more)
    answer = (found["column"] if column else found)["impact"]
    nodes = answer["affected"]["nodes"]
    return answer | {"affected": {node["asset"]["name"]: node["effect"] for node in nodes}, "nodes": nodes}


async def column(hw, name, column_name):
    found = (await hw.one(COLUMN, name=name, column=column_name))["column"]
    return found["markings"], found["origins"]["complete"]


@pytest.fixture
async def farm(hw):
    await hw.import_sql(TABLES, "tables")
    await hw.apply(WORKSPACE)
    return hw


async def test_a_reference_is_affected_but_carries_nothing_on(farm):
    await farm.import_sql(
        "CREATE VIEW ids AS SELECT id FROM (SELECT id, phone FROM picker) q; CREATE VIEW next AS SELECT id FROM ids"
    )
    answer = await impact(farm, "picker", "phone")
    assert answer["nodes"] == [{"asset": {"name": "ids"}, "effect": "REFERENCE", "via": {"name": "picker"}}]
    assert answer["complete"]
    assert (await impact(farm, "picker", "id"))["affected"] == {"ids": "VALUES", "next": "VALUES"}
    assert (await impact(farm, "picker", "town"))["affected"] == {}
    assert await column(farm, "ids", "id") == ([], True)

    await farm.import_sql("CREATE VIEW ids AS WITH unused AS (SELECT who FROM rota) SELECT id FROM picker")
    assert (await impact(farm, "picker", "phone"))["affected"] == {}
    assert (await impact(farm, "rota"))["affected"] == {"ids": "REFERENCE"}
    assert await farm.one('{ dataset(name: "ids") { upstream { nodes { name } } } }') == {
        "upstream": {"nodes": [{"name": "picker"}]}
    }


async def test_health_finds_a_reference_to_a_dropped_column(farm):
    await farm.import_sql("CREATE TABLE ids AS SELECT id FROM (SELECT id, town FROM picker) q")
    await farm.import_sql("ALTER TABLE picker DROP COLUMN town", "migration")
    findings = await farm.one("{ health { nodes { kind asset { name } } } }")
    assert findings["nodes"] == [{"kind": "DROPPED_COLUMN", "asset": {"name": "ids"}}]


async def test_references_are_apart_from_inputs(farm):
    query = """{ analyzeSql(sql: "SELECT id FROM (SELECT id, phone FROM picker) q") {
      statements { rowInputs { column } references { dataset column flows spans { column } } } } }"""
    named = {"dataset": "picker", "column": "phone", "flows": [], "spans": [{"column": 28}]}
    assert await farm.one(query) == {"statements": [{"rowInputs": [], "references": [named]}]}


async def test_a_blind_spot_makes_impact_origins_and_markings_careful_until_it_is_retracted(farm):
    await farm.import_sql(f"\n{MIRROR};\nCREATE VIEW next AS SELECT who FROM copy")
    for answer in (await impact(farm, "picker", "town"), await impact(farm, "picker")):
        assert answer["affected"] == {"copy": "UNKNOWN", "next": "UNKNOWN"}
        assert answer["gaps"] == ["UNTRACED"]
        (spot,) = answer["blindSpots"]
        assert (spot["asset"], spot["origin"], spot["span"]) == ({"name": "picker"}, "script", {"line": 2})
        assert "did not understand how this statement uses picker" in spot["message"]
    assert await column(farm, "next", "who") == (["pii"], False)
    assert (await impact(farm, "rota", "who"))["complete"]

    seen = await farm.one('{ dataset(name: "next") { lineage { edges { derivations { createdAt } } } } }')
    then = seen["lineage"]["edges"][0]["derivations"][0]["createdAt"]
    await farm.import_sql("CREATE VIEW copy AS SELECT id AS who FROM picker")
    assert (await impact(farm, "picker", "town"))["complete"]
    assert not (await impact(farm, "picker", "town", asOf=then))["complete"]
    assert await column(farm, "copy", "who") == ([], True)


async def test_an_unknown_statement_may_write_what_it_names(farm):
    await farm.import_sql("POUR rota FROM picker")
    assert (await impact(farm, "picker", "id"))["affected"] == {"rota": "UNKNOWN"}
    assert await column(farm, "rota", "who") == (["pii"], False)
    assert await column(farm, "picker", "town") == ([], True)

    await farm.one('mutation { retractOrigin(origin: "script") }')
    assert (await impact(farm, "picker", "id"))["complete"]
    assert await column(farm, "rota", "who") == ([], True)


async def test_a_blind_spot_finds_a_dataset_that_comes_later_and_makes_none(hw):
    await hw.import_sql("CREATE VEIW v AS SELECT kg FROM crate")
    assert await hw.one("{ datasets { totalCount } }") == {"totalCount": 0}
    await hw.import_sql("CREATE TABLE shed.Crate (kg int)", "tables")
    assert (await impact(hw, "shed.crate", "kg"))["gaps"] == ["UNTRACED"]


async def test_a_query_that_stores_nothing_still_keeps_its_columns_from_being_safe(farm):
    await farm.import_sql("SELECT town FROM picker")
    assert (await impact(farm, "picker", "town"))["gaps"] == ["UNTRACED"]
    assert (await impact(farm, "picker", "id"))["complete"]


async def test_a_dataset_under_a_shorter_name_is_a_gap(hw):
    await store(hw, step("crate", "v"))
    await hw.import_sql("CREATE TABLE shed.crate (kg int)", "tables")
    (spot,) = (await impact(hw, "shed.crate", "kg"))["blindSpots"]
    assert (spot["gap"], spot["asset"]) == ("UNTRACED", {"name": "crate"})


async def test_a_dashboard_without_columns_hides_nothing(farm):
    await farm.apply(WORKSPACE + "dashboards: [{name: board, reads: [{dataset: picker}]}]")
    answer = await impact(farm, "picker", "town")
    assert (answer["affected"], answer["complete"], answer["blindSpots"]) == ({"board": "UNKNOWN"}, True, [])


async def test_a_step_that_did_not_parse_is_no_harmless_leaf(farm):
    await farm.import_sql("CREATE VIEW v AS SELECT id FROM picker WHERE WHERE")
    (spot,) = (await impact(farm, "picker", "town"))["blindSpots"]
    assert (spot["gap"], spot["asset"], spot["atLeaf"]) == ("COLUMNS_UNKNOWN", {"name": "v"}, False)
    assert "Cannot parse" in spot["message"]


async def test_blind_spots_obey_grants(farm):
    await farm.import_sql("POUR rota WITH picker", "picker.sql")
    planner, clerk = await farm.as_member("planner"), await farm.as_member("clerk")
    answer = await impact(planner, "rota", "who")
    assert answer["gaps"] == ["HIDDEN", "UNTRACED"]
    assert "picker" not in str(answer)

    # Nobody ends another's blind spot on a dataset that they may not write.
    await clerk.import_sql("CREATE TABLE mine (a int)", "picker.sql")
    assert not (await impact(farm, "rota", "who"))["complete"]
    await farm.import_sql("", "picker.sql")

    # Nor can one mark another's dataset, or learn from markings of a hidden one.
    await clerk.import_sql("POUR rota FROM picker", "clerk.sql")
    assert await column(farm, "rota", "who") == ([], True)
    assert not (await impact(farm, "picker", "id"))["complete"]
    await clerk.import_sql("", "clerk.sql")
    await planner.import_sql("CREATE TABLE mine2 (a int); POUR mine2 FROM picker", "planner.sql")
    assert (await column(farm, "mine2", "a"))[0] == []
    assert (await impact(farm, "picker", "id"))["complete"]


async def test_a_new_column_goes_down_a_long_chain_of_stars(hw):
    await hw.import_sql("CREATE TABLE v0 (a int)", "base")
    chain = [Script(f"{n}.sql", f"CREATE VIEW v{n} AS SELECT * FROM v{n - 1}") for n in range(1, 31)]
    await import_sql(hw.writer, chain, "default")
    await hw.import_sql("CREATE TABLE v0 (a int, b int)", "base")
    answer = await impact(hw, "v0", "b")
    assert (len(answer["affected"]), answer["complete"]) == (30, True)
