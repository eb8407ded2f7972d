"""A snapshot stores only what differs, and still has its own rows, order and lines."""

from random import Random

import pytest

from headwater.model.records import SyncType
from headwater.writing.syncs.running import sync_file

WORKSPACE = """
datasets: [{name: t, key: KEY}]
object_types:
  - name: Thing
    primary_key: k
    properties: {k: text, v: text}
    projections: [{name: t, dataset: t, key_column: k, columns: {v: v}}]
"""
PAGE = """query($number: Int!, $first: Int!, $after: String) { dataset(name: "t") { version(number: $number) {
  rows(first: $first, after: $after) { nodes { index line data sync { version { number } } }
    pageInfo { hasNextPage endCursor } } } } }"""
SOURCES = """{ objectType(name: "Thing") { objects(first: 1000) { nodes { key lineage { existence { source {
  ... on ProjectionSource { datasetVersion { number } run { rowCount datasetVersion { number } } row { index line } }
} } } } } } }"""


async def rows_of(hw, number, first):
    found, after = [], None
    while True:
        page = (await hw.one(PAGE, number=number, first=first, after=after))["version"]["rows"]
        found += [(r["sync"]["version"]["number"], r["index"], r["line"], r["data"]) for r in page["nodes"]]
        if not page["pageInfo"]["hasNextPage"]:
            return found
        after = page["pageInfo"]["endCursor"]


async def stored_rows(hw):
    async with hw.writer.database.transaction() as tx:
        return await tx.value("SELECT count(*) FROM dataset_row")


async def snapshot(hw, number, pairs):
    """Sync a file, and return the rows that its version should have. A value of two lines shifts those below."""
    path = hw.write("t.csv", "k,v\n" + "".join(f'{k},"{v}"\n' for k, v in pairs))
    run = (await sync_file(hw.writer, "t", None, path, SyncType.SNAPSHOT)).run
    assert (run.error, run.unchanged) == (None, False)
    expected, line = [], 2
    for index, (k, v) in enumerate(pairs):
        expected.append((number, index, line, {"k": k, "v": v}))
        line += 1 + v.count("\n")
    return expected


@pytest.mark.parametrize("keyed", [True, False])
async def test_every_version_keeps_its_rows_order_and_lines(hw, keyed):
    await hw.apply(WORKSPACE.replace("KEY", "k" if keyed else "[]"))
    random, versions, written = Random(keyed), {}, 0
    pairs = [(f"k{n}", "a") for n in range(8)]
    for number in range(1, 13):
        before = versions.get(number - 1, [])
        if number % 4 == 0:
            await hw.sync("t", [{"k": f"n{number}", "v": "b"}], "APPEND")
            pairs.append((f"n{number}", "b"))
            versions[number] = [*before, (number, 0, 1, {"k": f"n{number}", "v": "b"})]
        else:
            pairs = [
                (k, random.choice([v] * 4 + ["two\nlines", "c"])) for k, v in pairs if random.random() < 0.9
            ]
            pairs.insert(random.randrange(len(pairs)), (f"n{number}", "a"))
            pairs.insert(random.randrange(len(pairs)), ("", "no key"))
            if number % 3 == 0:
                random.shuffle(pairs)
            versions[number] = [row for row in await snapshot(hw, number, pairs) if row[3]["k"] or not keyed]
        unmatched = [row[3] for row in before]
        for *_, cells in versions[number]:
            written += cells not in unmatched
            cells in unmatched and unmatched.remove(cells)
        assert await stored_rows(hw) == written

        cited = {}
        for thing in (await hw.one(SOURCES))["objects"]["nodes"]:
            source = thing["lineage"]["existence"]["source"]
            applied = source["datasetVersion"]
            assert source["run"]["datasetVersion"] == applied
            assert source["run"]["rowCount"] == sum(
                row[0] == applied["number"] for row in versions[applied["number"]] if row[3]["k"]
            )
            cited[thing["key"]] = applied["number"], source["row"]["index"], source["row"]["line"]
        assert cited == {row[3]["k"]: row[:3] for row in versions[number] if row[3]["k"]}
    for number, expected in versions.items():
        assert await rows_of(hw, number, 4) == expected


async def test_order_and_lines_hold_across_blocks_and_for_a_projection_that_comes_later(hw):
    await hw.apply("datasets: [{name: t, key: k}]")
    pairs = [(f"k{n}", "a") for n in range(4500)]
    await snapshot(hw, 1, pairs)
    expected = await snapshot(hw, 2, [("new", "two\nlines"), *pairs[:-2300:-1], *pairs[100:2200]])
    assert await stored_rows(hw) == 4501
    assert await rows_of(hw, 2, 1000) == expected

    await hw.apply(WORKSPACE.replace("KEY", "k"))
    things = (await hw.one(SOURCES))["objects"]["nodes"]
    cited = [(thing["key"], thing["lineage"]["existence"]["source"]["row"]["line"]) for thing in things]
    assert cited == [(cells["k"], line) for _, _, line, cells in expected[:1000]]


async def test_a_number_written_in_another_way_is_another_row(hw):
    await hw.sync("t", [{"v": "1.0"}, {"v": 1}, {"v": 2}])
    await hw.sync("t", [{"v": "1.00"}, {"v": 1.0}, {"v": 2}])
    assert [repr(row[3]["v"]) for row in await rows_of(hw, 2, 10)] == ["'1.00'", "1.0", "2"]


async def test_the_later_row_wins_a_tie_of_points_whichever_of_them_changed(orchard):
    for first in (1, 2):
        readings = [
            {"tree_id": "8", "at": "2030-01-01T00:00:00Z", "percent": percent} for percent in (first, 9)
        ]
        await orchard.sync("farm.moisture", readings)
        assert await orchard.one('{ object(type: "Tree", key: "8") { value(property: "moisture") } }') == {
            "value": 9
        }
