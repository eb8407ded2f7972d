"""Walking assets and columns."""

import pytest

from tests.api.graphs import step, store
from tests.harness import column_names

LINEAGE = """query($name: String!, $up: Int! = 3, $down: Int! = 3, $limit: Int! = 1000) { dataset(name: $name) {
  lineage(upstreamDepth: $up, downstreamDepth: $down, limit: $limit) { truncatedBy
    nodes { depth direction asset { name } } edges { source { name } target { name } } } } }"""
ORIGINS = """query($name: String!, $column: String!) { dataset(name: $name) {
  rowOrigins { complete columns { name dataset { name } } }
  column(name: $column) { origins { complete columns { name dataset { name } } } } } }"""


async def walk(hw, name, **arguments):
    graph = (await hw.one(LINEAGE, name=name, **arguments))["lineage"]
    return {node["asset"]["name"]: node["depth"] for node in graph["nodes"]}, graph


async def test_one_graph_runs_from_the_credential_to_object_types_and_dashboards(orchard):
    depths, graph = await walk(orchard, "farm.trees")
    assert depths == {
        "farm.trees": 0,
        "staging.living": 1,
        "Growth": 1,
        "Tree": 1,
        "raw.survey": 2,
        "survey": 3,
    }
    assert [node["depth"] for node in graph["nodes"]] == [0, 1, 1, 1, 2, 3]
    assert (len(graph["edges"]), graph["truncatedBy"]) == (5, None)


@pytest.mark.parametrize(
    ("arguments", "count", "cause"),
    [
        ({"up": 2}, 5, "DEPTH"),
        ({"limit": 6}, 6, None),
        ({"limit": 5}, 5, "LIMIT"),
        ({"up": 0, "limit": 2}, 2, "LIMIT"),
    ],
)
async def test_a_walk_that_is_cut_off_says_why(orchard, arguments, count, cause):
    depths, graph = await walk(orchard, "farm.trees", **arguments)
    assert (len(depths), graph["truncatedBy"]) == (count, cause)


@pytest.mark.parametrize(("further", "cause"), [("m10", "DEPTH"), ("m00", "DEPTH"), ("start", None)])
async def test_one_asset_of_a_wide_last_level_is_enough_to_cut_a_walk_off(hw, further, cause):
    wide = [f"m{n:02}" for n in range(20)]
    await store(hw, *(step("start", middle) for middle in wide), *(step(middle, "start") for middle in wide))
    await store(hw, step(further, "m05" if further == "start" else "beyond"))
    depths, graph = await walk(hw, "start", up=0, down=1)
    assert (len(depths), graph["truncatedBy"]) == (21, cause)


async def test_a_column_leads_to_columns_properties_and_whole_assets(orchard):
    dataset = await orchard.one("""{ dataset(name: "raw.survey") {
      alive: column(name: "alive") { downstream { nodes { flows target { name } targetAsset { name } } } }
      height: column(name: "height_cm") { lineage(direction: DOWNSTREAM) { nodes { depth column { name } }
        edges { flows expression target { name } targetProperty { name } targetAsset { name } } } } } }""")
    assert dataset["alive"]["downstream"]["nodes"] == [
        {"flows": ["FILTER"], "target": None, "targetAsset": {"name": "staging.living"}}
    ]
    graph = dataset["height"]["lineage"]
    assert [(node["depth"], node["column"]["name"]) for node in graph["nodes"]] == [
        (0, "height_cm"),
        (1, "height_cm"),
        (2, "height"),
    ]
    ends = {edge["targetAsset"]["name"]: edge for edge in graph["edges"]}
    assert set(ends) == {"staging.living", "farm.trees", "Growth", "Tree"}
    assert (ends["farm.trees"]["flows"], ends["farm.trees"]["expression"]) == (
        ["TRANSFORMATION"],
        "height_cm / 100.0",
    )
    assert (ends["Tree"]["target"], ends["Tree"]["targetProperty"]) == (None, {"name": "height"})


@pytest.mark.parametrize(
    ("sql", "origins", "row_origins", "complete"),
    [
        ("CREATE VIEW t AS SELECT 1 AS x FROM s WHERE y", ["t.x"], ["s.y"], True),
        ("INSERT INTO t (x) SELECT x FROM a; INSERT INTO a (x) SELECT x FROM t", ["a.x", "t.x"], [], True),
        (
            "INSERT INTO t (x) SELECT a.x + s.y FROM a, s; INSERT INTO a (x) SELECT x FROM t",
            ["s.y"],
            [],
            True,
        ),
        (
            "CREATE VIEW m AS SELECT x, z + 1 AS y FROM s; CREATE VIEW t AS SELECT x FROM m WHERE y",
            ["s.x"],
            ["s.z"],
            True,
        ),
        (
            "CREATE TABLE s (p int, q int); CREATE VIEW m AS SELECT * FROM s, other; CREATE VIEW t AS SELECT x FROM m",
            ["m.x"],
            ["s.p", "s.q"],
            False,
        ),
    ],
)
async def test_origins_are_roots_constants_or_whole_rootless_cycles(hw, sql, origins, row_origins, complete):
    await hw.import_sql(sql)
    dataset = await hw.one(ORIGINS, name="t", column="x")
    assert column_names(dataset["column"]["origins"]) == origins
    assert column_names(dataset["rowOrigins"]) == row_origins
    assert dataset["column"]["origins"]["complete"] is dataset["rowOrigins"]["complete"] is complete


async def test_a_name_in_several_namespaces_asks_which_is_meant(hw):
    for namespace in ("east", "west"):
        await hw.query(f'mutation {{ syncRows(dataset: "t", namespace: "{namespace}", rows: []) {{ id }} }}')
        if namespace == "east":
            assert await hw.one('{ dataset(name: "t") { namespace } }') == {"namespace": "east"}
    assert "'east', 'west'" in (await hw.error('{ dataset(name: "t") { namespace } }'))["message"]


@pytest.mark.parametrize("after", ["", "nonsense", "WzFd", "WyJcdTAwMDAiLDFd"])
async def test_a_foreign_cursor_is_refused_by_name(hw, after):
    error = await hw.error("query($after: String) { datasets(after: $after) { totalCount } }", after=after)
    assert "not a cursor of this list" in error["message"]


async def test_the_end_of_time_shows_todays_graph(orchard):
    found = await orchard.one(
        '{ dataset(name: "farm.trees") { upstream(asOf: "9999-12-31T23:59:59.999999Z") { nodes { name } } } }'
    )
    assert found["upstream"]["nodes"] == [{"name": "staging.living"}]
