"""The instants at which the graph around an asset changed, and one edge or version at such an instant."""

from datetime import datetime, timedelta
from random import Random

import pytest

from headwater.reading.lineage import moments
from tests.api.graphs import ask, id_of, names, now, seeing, step, store
from tests.writing.openlineage.events import at, dataset, event, send

MOMENTS = "truncated totalCount pageInfo { endCursor } nodes { at assetCount assets { name } }"
EDGE = "source { id } target { id } hiddenSteps derivations { origin } columns { flows }"


async def changes(hw, name, arguments=""):
    found = await ask(hw, name, f"lineageChanges{arguments} {{ {MOMENTS} }}")
    return found | {"assets": [names(moment["assets"]) for moment in found["nodes"]]}


async def test_changes_count_while_they_lie_in_the_graph_also_around_a_former_neighbour(hw):
    await hw.import_sql("CREATE VIEW old AS SELECT x FROM early", "old")
    await hw.import_sql("CREATE VIEW v AS SELECT x FROM old", "v")
    await hw.import_sql("CREATE VIEW old AS SELECT x FROM later", "old")
    await hw.import_sql("CREATE VIEW v AS SELECT x FROM new", "v")
    await hw.import_sql("CREATE VIEW old AS SELECT x FROM too_late", "old")
    await hw.import_sql("CREATE VIEW v AS SELECT x FROM new", "v")
    await hw.import_sql("CREATE VIEW v AS SELECT x + 1 AS x FROM new", "v")
    await hw.import_sql(";".join(f"CREATE VIEW r{n} AS SELECT x FROM v" for n in range(7)), "readers")
    found = await changes(hw, "v")
    assert found["assets"] == [["r0", "r1", "r2", "r3", "r4"], ["v"], ["v"], ["old"], ["v"]]
    assert [moment["assetCount"] for moment in found["nodes"]] == [7, 1, 1, 1, 1]
    assert (found["totalCount"], found["truncated"]) == (5, False)
    graphs = [
        await ask(hw, "v", f'lineage(asOf: "{m["at"]}") {{ nodes {{ asset {{ name }} }} }}')
        for m in found["nodes"][2:]
    ]
    assert [[node["asset"]["name"] for node in graph["nodes"][1:]] for graph in graphs] == [
        ["new"],
        ["old", "later"],
        ["old", "early"],
    ]
    assert (await changes(hw, "v", "(upstreamDepth: 1, downstreamDepth: 0)"))["assets"] == [["v"]] * 3
    cursor = (await changes(hw, "v", "(first: 2)"))["pageInfo"]["endCursor"]
    assert (await changes(hw, "v", f'(after: "{cursor}")'))["nodes"] == found["nodes"][2:]
    assert (
        "at least 0"
        in (await hw.error('{ dataset(name: "v") { lineageChanges(upstreamDepth: -1) { truncated } } }'))[
            "message"
        ]
    )


async def test_own_columns_count_when_they_come_go_or_change_type_but_not_for_a_spelling(hw):
    for columns in (
        "a int",
        "a int, b text",
        "a integer, b text",
        "a bigint, b text",
        "a bigint",
        "a bigint, b text",
    ):
        await hw.import_sql(f"CREATE TABLE t ({columns})")
    found = await changes(hw, "t")
    assert found["assets"] == [["t"]] * 5
    then = [
        await ask(hw, "t", f'columns(asOf: "{moment["at"]}") {{ name dataType }}')
        for moment in found["nodes"]
    ]
    assert ["".join(names(columns)) for columns in then] == ["ab", "a", "ab", "ab", "a"]
    assert [columns[0]["dataType"].lower() for columns in then] == ["bigint"] * 3 + ["int"] * 2


async def test_the_moments_are_those_at_which_the_diff_shows_an_edge_between_visible_assets(hw):
    random, all_names = Random(1), [f"{letter}{n}" for letter in "ab" for n in range(4)]
    pairs = [(source, target) for source in all_names for target in all_names if source != target]
    standing, times = set(random.sample(pairs, 9)), []
    for _ in range(14):
        standing ^= {random.choice(pairs), random.choice(sorted(standing))}
        times.append(await store(hw, *(step(*pair, column=None) for pair in sorted(standing))))
    depths = "upstreamDepth: 2, downstreamDepth: 1"
    diffs = " ".join(
        f"""d{n}: lineageDiff(since: "{(time - timedelta(microseconds=1)).isoformat()}", until: "{time.isoformat()}",
          {depths}) {{ edges {{ before {{ hiddenSteps }} after {{ hiddenSteps }} }} }}"""
        for n, time in enumerate(times)
    )
    found = await hw.one(
        f"{{ datasets {{ nodes {{ lineageChanges({depths}) {{ nodes {{ at }} }} {diffs} }} }} }}"
    )
    for asset in found["nodes"]:
        listed = [datetime.fromisoformat(moment["at"]) for moment in asset["lineageChanges"]["nodes"]]
        assert listed[::-1] == [time for n, time in enumerate(times) if asset[f"d{n}"]["edges"]]
        assert 0 < len(listed) < len(times)


async def test_a_hidden_asset_adds_no_moment_but_the_walk_goes_on_through_it(hw):
    chain = [step("a", "hidden"), step("hidden", "b")]
    await store(hw, *chain)
    await store(hw, *chain, step("secret", "b"))
    await store(hw, *chain, step("secret", "b"), step("root", "a"), step("b", "private"))
    assert (await changes(hw, "b"))["totalCount"] == 3
    # The columns of `b` came with the first report.
    found = await changes(seeing(hw, "root", "a", "b"), "b")
    assert found["assets"] == [["a"], ["b"]] and [m["assetCount"] for m in found["nodes"]] == [1, 1]


@pytest.mark.parametrize(("most", "truncated"), [(4, False), (3, True)])
async def test_a_walk_that_meets_its_bound_says_so(hw, monkeypatch, most, truncated):
    monkeypatch.setattr(moments, "MOST_WALKED", most)
    await store(hw, step("a", "b"), step("b", "c"), step("c", "d"), step("d", "a"))
    assert (await changes(hw, "a", "(upstreamDepth: 99, downstreamDepth: 0)"))["truncated"] is truncated


async def test_every_edge_of_a_graph_is_found_by_its_ends_also_around_a_pipeline(hw):
    await send(
        hw, event("COMPLETE", "load#1", 1, ["a", "b"], ["c"]), event("COMPLETE", "copy#1", 2, ["a"], ["c"])
    )
    query = f"""query($source: ID!, $target: ID!, $at: DateTime) {{
      edge(source: $source, target: $target, asOf: $at) {{ {EDGE} }} }}"""
    load = await hw.one(
        f"""{{ asset(kind: PIPELINE, name: "load") {{
          lineage {{ edges {{ {EDGE} }} }} lineageChanges {{ nodes {{ at }} }} }} }}"""
    )
    assert len(load["lineage"]["edges"]) == 5
    assert load["lineageChanges"]["nodes"] == [{"at": "2025-03-01T09:02:00Z"}, {"at": "2025-03-01T09:01:00Z"}]
    for edge in load["lineage"]["edges"]:
        source, target = edge["source"]["id"], edge["target"]["id"]
        assert await hw.one(query, source=source, target=target) == edge
        assert await hw.one(query, source=target, target=source) is None
        assert await hw.one(query, source=source, target=target, at=at(0)) is None
    ends = {"source": await id_of(hw, "a"), "target": await id_of(hw, "c")}
    assert [len((await hw.one(query, **ends, at=time))["derivations"]) for time in (at(1), None)] == [1, 2]
    assert [bool(await seeing(hw, *seen).one(query, **ends)) for seen in ("a", "c", "ac")] == [
        False,
        False,
        True,
    ]
    assert "not the id of an asset" in (await hw.error(query, source="x", target="y"))["message"]
    one = 'edge(source: "{source}", target: "{target}") {{ hiddenSteps }}'.format
    other = one(source=await id_of(hw, "b"), target=ends["target"])
    assert await hw.statements(f"{{ {one(**ends)} }}") == await hw.statements(
        f"{{ {one(**ends)} b: {other} }}"
    )


async def test_the_version_at_a_time_is_the_latest_committed_by_then(hw):
    async def number(name, time):
        return (await ask(hw, name, f'version(asOf: "{time}") {{ number }}') or {}).get("number")

    times = [await now(hw)]
    for n in range(2):
        await hw.sync("synced", [{"n": n}])
        times.append(await now(hw))
    assert [await number("synced", time) for time in times] == [None, 1, 2]
    await send(hw, *(event("COMPLETE", f"job#{minute}", minute, [], [dataset("late")]) for minute in (5, 3)))
    assert [await number("late", at(minute)) for minute in (2, 3, 4, 5)] == [None, 1, 1, 2]
    both = await hw.error(
        f'{{ dataset(name: "late") {{ version(number: 1, asOf: "{at(5)}") {{ number }} }} }}'
    )
    assert "Pass only one" in both["message"]
