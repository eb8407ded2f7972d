import json
import random
from itertools import islice, pairwise, permutations

from headwater.model.lineage.paths import shortest_paths
from tests.api.graphs import ask, id_of, names, now, seeing, step, store

DIFF = """{ truncatedBy restricted addedColumns { name } droppedColumns { name } edges {
  kind source { name } target { name } before { derivations { sql } }
  addedMappings { target { name } function } removedMappings { target { name } function } } }"""


async def paths(hw, start, to, arguments=""):
    found = await ask(
        hw,
        start,
        f'paths(to: "{to}" {arguments}) {{ truncated restricted paths {{ hiddenSteps assets {{ name }} }} }}',
    )
    return found | {
        "paths": [(" ".join(names(path["assets"])), path["hiddenSteps"]) for path in found["paths"]]
    }


async def test_roots_are_the_upstream_assets_with_no_upstream(orchard):
    found = await orchard.one('{ objectType(name: "Tree") { roots { totalCount nodes { name } } } }')
    assert sorted(names(found["roots"])) == ["farm.pollination", "lab.grades", "survey"]

    await store(
        orchard, step("tips", "tips"), step("tips", "a"), step("a", "b"), step("b", "a"), step("z", "b")
    )
    roots = "roots { totalCount restricted nodes { name } }"
    assert names(await ask(orchard, "b", roots)) == ["tips", "z"]
    assert names(await ask(orchard, "z", roots)) == []
    assert await ask(seeing(orchard, "b", "tips"), "b", roots) == {
        "totalCount": 1,
        "restricted": 1,
        "nodes": [{"name": "tips"}],
    }


async def test_paths_come_shortest_first_and_bridge_hidden_steps(hw):
    await store(hw, step("a", "b", job="job"), step("b", "c"), step("c", "b"), step("c", "d"), step("a", "d"))
    d = await id_of(hw, "d")
    assert await paths(hw, "a", d) == {
        "paths": [("a d", 0), ("a b c d", 0)],
        "truncated": False,
        "restricted": 0,
    }
    assert await paths(hw, "a", d, "limit: 1") == {"paths": [("a d", 0)], "truncated": True, "restricted": 0}
    assert (await paths(hw, "d", await id_of(hw, "a")))["paths"] == []
    assert (await paths(hw, "a", await id_of(hw, "job", "PIPELINE")))["paths"] == [("a job", 0)]

    guest = seeing(hw, "a", "c", "d")
    assert await paths(guest, "a", d) == {
        "paths": [("a d", 0), ("a c d", 1)],
        "truncated": False,
        "restricted": 1,
    }
    hidden = await id_of(hw, "b")
    error = await guest.error(f'{{ dataset(name: "a") {{ paths(to: "{hidden}") {{ truncated }} }} }}')
    assert error["extensions"]["code"] == "NOT_FOUND"


async def test_a_billion_paths_give_the_first_few(hw):
    sides = [(f"d{n}", f"{side}{n}", f"d{n + 1}") for n in range(30) for side in "lr"]
    await store(hw, *(step(*pair) for side in sides for pair in pairwise(side)))
    found = await paths(hw, "d0", await id_of(hw, "d30"))
    assert (len(set(found["paths"])), found["truncated"]) == (10, True)


def test_shortest_paths_are_all_simple_paths_in_order_of_length():
    chance = random.Random(3)
    for _ in range(60):
        lengths = {a: {b: chance.randint(1, 3) for b in range(6) if chance.random() < 0.5} for a in range(6)}
        candidates = [(0, *middle, 5) for size in range(5) for middle in permutations(range(1, 5), size)]
        expected = [path for path in candidates if all(b in lengths[a] for a, b in pairwise(path))]
        found = list(islice(shortest_paths(lengths, 0, 5), 100))
        assert sorted(found) == sorted(expected)
        totals = [sum(lengths[a][b] for a, b in pairwise(path)) for path in found]
        assert totals == sorted(totals)


async def test_every_question_can_be_asked_of_the_past(hw):
    await hw.import_sql("CREATE VIEW jam AS SELECT f.kg + s.kg AS kg, s.brand FROM fruit f, sugar s")
    then = f'asOf: "{await now(hw)}"'
    await hw.import_sql("CREATE VIEW jam AS SELECT f.kg + h.kg AS kg FROM fruit f, honey h")
    for at, sweet, columns in [(then, "sugar", ["kg", "brand"]), ("asOf: null", "honey", ["kg"])]:
        jam = await hw.one(
            f"""{{ dataset(name: "jam") {{ upstream({at}) {{ nodes {{ name }} }} roots({at}) {{ nodes {{ name }} }}
              columns({at}) {{ name }} lineage({at}) {{ edges {{ source {{ name }} }} }}
              column(name: "kg", {at}) {{
                upstream({at}) {{ nodes {{ source {{ dataset {{ name }} }} }} }}
                origins({at}) {{ columns {{ dataset {{ name }} }} }}
                lineage({at}) {{ nodes {{ column {{ dataset {{ name }} }} }} }} }} }} }}"""
        )
        kg = jam["column"]
        for found in (
            names(jam["upstream"]),
            names(jam["roots"]),
            [edge["source"]["name"] for edge in jam["lineage"]["edges"]],
            [edge["source"]["dataset"]["name"] for edge in kg["upstream"]["nodes"]],
            [column["dataset"]["name"] for column in kg["origins"]["columns"]],
            [node["column"]["dataset"]["name"] for node in kg["lineage"]["nodes"][1:]],
        ):
            assert sorted(found) == ["fruit", sweet]
        assert names(jam["columns"]) == columns
        assert names(await ask(hw, sweet, f"downstream({at}) {{ nodes {{ name }} }}")) == ["jam"]


async def test_a_columns_lineage_has_each_column_once_and_says_when_it_is_cut_off(hw):
    await store(hw, step("a", "b"), step("b", "c"), step("c", "a"))
    for arguments, reached, truncated in [
        ("direction: DOWNSTREAM", "abc", False),
        ("direction: UPSTREAM", "acb", False),
        ("depth: 1", "ac", True),
        ("limit: 2", "ac", True),
    ]:
        selection = f"lineage({arguments}) {{ truncated nodes {{ depth column {{ dataset {{ name }} }} }} }}"
        graph = (await ask(hw, "a", f'column(name: "x") {{ {selection} }}'))["lineage"]
        assert [(n["depth"], n["column"]["dataset"]["name"]) for n in graph["nodes"]] == list(
            enumerate(reached)
        )
        assert graph["truncated"] is truncated


async def test_a_diff_shows_what_changed_upstream_between_two_times(hw):
    await hw.import_sql(
        "CREATE VIEW jam AS SELECT lower(f.kind) AS kind, s.brand FROM fruit f, sugar s", "jam"
    )
    await hw.import_sql("CREATE VIEW shelf AS SELECT kind FROM jam", "shelf")
    then = await now(hw)
    await hw.import_sql(
        "CREATE VIEW jam AS SELECT upper(f.kind) AS kind, h.hive FROM fruit f, honey h", "jam"
    )

    diff = await ask(hw, "shelf", f'lineageDiff(since: "{then}") {DIFF}')
    edges = {edge["source"]["name"]: edge for edge in diff["edges"]}
    assert {name: edge["kind"] for name, edge in edges.items()} == {
        "fruit": "CHANGED",
        "sugar": "REMOVED",
        "honey": "ADDED",
    }
    assert edges["fruit"]["removedMappings"] == [{"target": {"name": "kind"}, "function": "LOWER"}]
    assert edges["fruit"]["addedMappings"] == [{"target": {"name": "kind"}, "function": "UPPER"}]
    assert "sugar" in edges["fruit"]["before"]["derivations"][0]["sql"]

    own = await ask(seeing(hw, "jam", "fruit", "honey"), "jam", f'lineageDiff(since: "{then}") {DIFF}')
    assert (names(own["addedColumns"]), names(own["droppedColumns"])) == (["hive"], ["brand"])
    assert (own["restricted"], "sugar" in json.dumps(own)) == (2, False)
    assert (await ask(hw, "jam", f'lineageDiff(since: "{then}", until: "{then}") {DIFF}'))["edges"] == []


async def test_a_rollup_counts_the_edges_between_schemas(orchard):
    document = """query($by: Grouping!, $limit: Int! = 100) { rollup(by: $by, limit: $limit) { truncated
      groups { kind schema assetCount innerEdges }
      edges { source { kind schema } target { kind schema } assetEdges capture } } }"""

    def counts(rollup):
        ends = ("source", "target")
        return {
            tuple(e[end]["schema"] or e[end]["kind"] for end in ends): e["assetEdges"]
            for e in rollup["edges"]
        }

    rollup = await orchard.one(document, by="SCHEMA")
    assert rollup["groups"][0] == {"kind": "DATASET", "schema": "farm", "assetCount": 4, "innerEdges": 0}
    assert (
        counts(rollup).items()
        >= {("farm", "OBJECT_TYPE"): 4, ("raw", "staging"): 1, ("CREDENTIAL", "farm"): 2}.items()
    )
    assert {edge["capture"] for edge in rollup["edges"]} == {"CHILD_ASSETS"}
    assert await orchard.one(document, by="NAMESPACE", limit=1) == {
        "truncated": True,
        "edges": [],
        "groups": [{"kind": "DATASET", "schema": None, "assetCount": 7, "innerEdges": 2}],
    }
    assert counts(await seeing(orchard, "staging.*", "farm.*").one(document, by="SCHEMA")) == {
        ("staging", "farm"): 1
    }
