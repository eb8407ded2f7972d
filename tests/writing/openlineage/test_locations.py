"""Tables that lie in a folder which jobs also use by its path."""

import pytest

from tests.writing.openlineage.events import NAMESPACE, dataset, event, send

GAPS = """query($name: String!, $namespace: String) {
    dataset(name: $name, namespace: $namespace) { impact { complete blindSpots { asset { name } } } } }"""


def table(name):
    folder = {"namespace": "s3a://lake", "name": "/landing/", "type": "LOCATION"}
    return dataset(name, symlinks={"identifiers": [folder]})


async def gaps(hw, name, namespace=NAMESPACE):
    impact = (await hw.one(GAPS, name=name, namespace=namespace))["impact"]
    assert impact["complete"] == (not impact["blindSpots"])
    return sorted(spot["asset"]["name"] for spot in impact["blindSpots"])


@pytest.mark.parametrize("path", ["landing", "/landing/2026/a.json"])
async def test_a_change_to_a_folder_has_a_gap_at_each_table_in_it(hw, path):
    await send(hw, *(event("COMPLETE", f"{name}#1", 0, [table(name)], [f"from_{name}"]) for name in "ab"))
    written = [dataset(name, "", "s3://lake") for name in (path, "landing_old")]
    await send(hw, event("COMPLETE", "land#1", 1, ["feed"], written))

    assert await gaps(hw, path, "s3://lake") == await gaps(hw, "feed") == ["a", "b"]
    assert await gaps(hw, "landing_old", "s3://lake") == await gaps(hw, "a") == []


async def test_a_change_to_a_table_has_a_gap_once_its_folder_is_read(hw):
    await send(hw, event("COMPLETE", "fill#1", 0, ["feed"], [table("a")]))
    assert await gaps(hw, "feed") == []

    await send(hw, event("COMPLETE", "scan#1", 1, [dataset("landing", "", "s3://lake")], ["report"]))
    assert await gaps(hw, "feed") == ["landing"]


async def test_a_folder_that_is_joined_with_its_table_leaves_no_gap(hw):
    link = {"namespace": NAMESPACE, "name": "a", "type": "TABLE"}
    folder = dataset("landing", "", "s3://lake", symlinks={"identifiers": [link]})
    await send(hw, event("COMPLETE", "land#1", 0, ["feed"], [folder]))
    await send(hw, event("COMPLETE", "scan#1", 1, [table("a")], ["report"]))
    assert await gaps(hw, "feed") == []


async def test_an_edge_added_by_hand_closes_the_gap(hw):
    await send(hw, event("COMPLETE", "scan#1", 0, [table("a")], ["report"]))
    await send(hw, event("COMPLETE", "land#1", 1, ["feed"], [dataset("landing", "", "s3://lake")]))
    assert await gaps(hw, "feed") == ["a"]

    ends = await hw.query('{ source: dataset(name: "landing") { id } target: dataset(name: "a") { id } }')
    add = "mutation($source: ID!, $target: ID!) { addLineage(source: $source, target: $target) { hiddenSteps } }"
    await hw.query(add, **{end: found["id"] for end, found in ends.items()})
    assert await gaps(hw, "feed") == []
