import json
import random

from headwater.model.catalog.names import AssetKind, AssetName, dataset_name
from headwater.model.lineage.reports import Capture, ColumnFlow, Derivation, Flow
from tests.api.graphs import ask, by_asset, impact, names, now, seeing, step, store

RIPE = """
CREATE TABLE tree (kg int, plot_id int, age int); CREATE TABLE plot (id int, is_open bool);
CREATE VIEW ripe AS SELECT t.kg FROM tree t JOIN plot p ON p.id = t.plot_id WHERE p.is_open;
CREATE VIEW harvest AS SELECT sum(kg) AS total FROM ripe"""

PAGE = """query($after: String) { dataset(name: "hub") { impact { complete
  affected(first: 50, after: $after) { totalCount nodes { asset { name } } pageInfo { hasNextPage endCursor } } } } }"""


async def test_a_filter_or_join_column_affects_the_rows_of_all_downstream(hw):
    await hw.import_sql(RIPE)
    for dataset, column, flow in [
        ("plot", "is_open", "FILTER"),
        ("plot", "id", "JOIN"),
        ("tree", "plot_id", "JOIN"),
    ]:
        answer = await impact(hw, dataset, column)
        assert by_asset(answer, "effect") == {"ripe": "ROWS", "harvest": "ROWS"}
        assert by_asset(answer, "flows") == {"ripe": [flow], "harvest": []}
        assert by_asset(answer, "columns") == {"ripe": [], "harvest": []}

    values = await impact(hw, "tree", "kg")
    assert by_asset(values, "effect") == {"ripe": "VALUES", "harvest": "VALUES"}
    assert by_asset(values, "columns") == {"ripe": [{"name": "kg"}], "harvest": [{"name": "total"}]}
    assert by_asset(values, "via") == {"ripe": {"name": "tree"}, "harvest": {"name": "ripe"}}
    assert by_asset(await impact(hw, "plot"), "effect") == {"ripe": "ROWS", "harvest": "ROWS"}
    assert await impact(hw, "tree") == values | {
        "affected": values["affected"]
        | {"ripe": values["affected"]["ripe"] | {"flows": ["IDENTITY", "JOIN"]}}
    }


async def test_nothing_affected_differs_from_could_not_tell(hw):
    await hw.import_sql(RIPE)
    assert await impact(hw, "tree", "age") == {"affected": {}, "complete": True, "gaps": [], "restricted": 0}

    await store(hw, step("tree", "export", column=None, job="dump"), step("export", "copy"))
    answer = await impact(hw, "tree", "age")
    assert by_asset(answer, "effect") == {"export": "UNKNOWN", "dump": "UNKNOWN", "copy": "UNKNOWN"}
    assert (answer["complete"], answer["gaps"]) == (False, ["COLUMNS_UNKNOWN"])
    # Whatever columns the step reads, it reads the dataset.
    assert (await impact(hw, "tree"))["complete"]


async def test_a_column_reaches_properties_and_dashboards(orchard):
    answer = await impact(orchard, "raw.survey", "height_cm")
    assert by_asset(answer, "depth") == {"staging.living": 1, "farm.trees": 2, "Growth": 3, "Tree": 3}
    assert set(by_asset(answer, "effect").values()) == {"VALUES"}
    assert names(answer["affected"]["Tree"]["properties"]) == ["height"]
    assert "Growth" not in (await impact(orchard, "raw.survey", "kind"))["affected"]

    found = await orchard.one(
        """{ credential(name: "survey") { impact { affected(kinds: [DASHBOARD, ML_MODEL]) {
          totalCount nodes { asset { name } effect } } } } }"""
    )
    assert found["impact"]["affected"] == {
        "totalCount": 2,
        "nodes": [
            {"asset": {"name": "Yield forecast"}, "effect": "UNKNOWN"},
            {"asset": {"name": "Growth"}, "effect": "ROWS"},
        ],
    }


async def test_only_the_pipelines_of_crossed_edges_are_affected(hw):
    await store(
        hw, step("a", "b", job="one"), step("a", "c", column="y", job="two"), step("z", "w", job="one")
    )
    assert by_asset(await impact(hw, "a", "x"), "depth") == {"b": 1, "one": 1}
    assert by_asset(await impact(hw, "a"), "effect") == dict.fromkeys(["b", "c", "one", "two"], "VALUES")


async def test_cycles_and_diamonds_give_each_asset_once_at_its_least_depth(hw):
    diamonds = [
        edge
        for n in range(30)
        for side in "lr"
        for edge in (step(f"d{n}", f"{side}{n}"), step(f"{side}{n}", f"d{n + 1}"))
    ]
    await store(hw, step("a", "b"), step("b", "c"), step("c", "a"), *diamonds)
    await hw.import_sql("CREATE TABLE bill (total int, tip int); UPDATE bill SET total = total + tip")
    for column in (None, "x"):
        assert by_asset(await impact(hw, "a", column), "depth") == {"b": 1, "c": 2}
        depths = by_asset(await impact(hw, "d0", column), "depth")
        assert (len(depths), depths["d30"]) == (90, 60)
    assert by_asset(await impact(hw, "bill", "tip"), "columns") == {"bill": [{"name": "total"}]}


async def test_an_answer_cut_off_by_depth_says_so(hw):
    await store(hw, step("a", "b"), step("b", "c"))
    for column in (None, "x"):
        for depth, listed, gaps in [(0, [], ["DEPTH"]), (1, ["b"], ["DEPTH"]), (2, ["b", "c"], [])]:
            answer = await impact(hw, "a", column, f"(depth: {depth})")
            assert (list(answer["affected"]), answer["gaps"], answer["complete"]) == (listed, gaps, not gaps)
            assert set(by_asset(answer, "effect").values()) <= {"VALUES"}
    assert (
        "at least 0" in (await hw.error('{ dataset(name: "a") { impact(depth: -1) { gaps } } }'))["message"]
    )


async def test_pages_give_each_dependant_once_although_the_graph_changes_between_them(hw):
    children = [f"child{n}" for n in range(250)]
    await store(hw, step("far", "elsewhere"))
    await store(hw, *(step("hub", child) for child in children), step("child0", "far"))
    seen, after, more = [], None, True
    while more:
        page = (await hw.one(PAGE, after=after))["impact"]["affected"]
        seen += [node["asset"]["name"] for node in page["nodes"]]
        more, after = page["pageInfo"].values()
        # This moves `far` to the front of the list, behind the cursor.
        await store(hw, step("hub", "far"), step("hub", f"late{len(seen)}"))
    assert sorted(seen) == sorted([*children, "far", "elsewhere"])


async def test_a_hidden_step_is_walked_through_and_counted(hw):
    await store(hw, step("hours", "wages"), step("wages", "budget"))
    for column in (None, "x"):
        answer = await impact(seeing(hw, "hours", "budget"), "hours", column)
        assert by_asset(answer, "effect") == {"budget": "VALUES"}
        assert (answer["restricted"], answer["gaps"], answer["complete"]) == (1, ["HIDDEN"], False)
        assert "wages" not in json.dumps(answer)


async def test_impact_can_be_asked_of_the_past(hw):
    await hw.import_sql("CREATE VIEW jam AS SELECT kg FROM sugar")
    then = await now(hw)
    await hw.import_sql("CREATE VIEW jam AS SELECT kg FROM honey")
    for column in (None, "kg"):
        assert by_asset(await impact(hw, "sugar", column), "effect") == {}
        assert by_asset(await impact(hw, "sugar", column, f'(asOf: "{then}")'), "effect") == {"jam": "VALUES"}


async def test_statements_do_not_grow_with_the_answer(hw):
    document = """{ datasets { nodes { columns { impact { ...I } } impact { ...I } roots { nodes { name } } } } }
    fragment I on Impact { gaps affected { totalCount nodes { effect via { name } columns { name } } } }"""
    await store(hw, step("hub", "a"), step("a", "b"))
    viewers = hw, seeing(hw, "*")
    few = [await viewer.statements(document) for viewer in viewers]
    await store(
        hw, *(step("hub", f"c{n}") for n in range(400)), *(step(f"c{n}", f"c{n + 1}") for n in range(30))
    )
    assert [await viewer.statements(document) for viewer in viewers] == few
    assert (await ask(hw, "hub", "impact { affected(first: 1) { totalCount } }"))["affected"][
        "totalCount"
    ] == 402


def _expected(derivations, dataset, column):
    """The rules applied until nothing changes, with no regard to depth or order."""
    columns = {(dataset, name) for name in (column or "xy")}
    effects = {} if column else {dataset: {"ROWS"}}
    for _ in range(40):
        for derivation in derivations:
            source, target = derivation.inputs[0].name, derivation.target.name
            found = effects.setdefault(target, set())
            reaching = effects.get(source, set())
            if derivation.columns_known:
                found |= reaching - {"VALUES"}
            elif reaching or source == dataset:
                found.add("UNKNOWN")
            for flow in derivation.columns:
                if (source, flow.source_column) in columns:
                    found.add("VALUES" if flow.target_column else "ROWS")
                    columns.add((target, flow.target_column))
    return {
        name: (min(found, key=["VALUES", "ROWS", "UNKNOWN"].index), [c for c in "xy" if (name, c) in columns])
        for name, found in effects.items()
        if found and name != dataset
    }


async def test_effects_match_a_plain_fixed_point_on_random_graphs(hw):
    chance = random.Random(5)
    for graph in range(8):
        datasets = [f"g{graph}_{n}" for n in range(9)]
        derivations = [step(datasets[0], datasets[1])]
        for number in range(15):
            source, target = map(dataset_name, chance.sample(datasets, 2))
            into = chance.choice(["x", "y", "x", "y", None])
            flow = ColumnFlow(
                source, chance.choice("xy"), into, frozenset({Flow.IDENTITY if into else Flow.FILTER})
            )
            flows = (flow,) if chance.random() < 0.85 else ()
            derivations.append(Derivation(Capture.QUERY, str(number), target, (source,), flows, bool(flows)))
        await store(hw, *derivations)
        for column in (None, "x"):
            affected = (await impact(hw, datasets[0], column))["affected"]
            affected.pop(datasets[0], None)
            found = {
                name: (node["effect"], sorted(names(node["columns"]))) for name, node in affected.items()
            }
            assert found == _expected(derivations, datasets[0], column)


async def test_a_job_that_only_reads_is_listed_and_leaves_no_gap(hw):
    check = AssetName(AssetKind.PIPELINE, "default", "check")
    await store(hw, step("a", "b"), Derivation(Capture.OPEN_LINEAGE, "check", check, (dataset_name("b"),)))
    answer = await impact(hw, "a", "x")
    assert (by_asset(answer, "effect"), answer["gaps"]) == ({"b": "VALUES", "check": "UNKNOWN"}, [])
    assert await hw.one("{ health { totalCount } }") == {"totalCount": 0}
