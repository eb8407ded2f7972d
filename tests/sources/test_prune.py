import random

from headwater.writing.syncs.pruning import prune
from tests.sources.steps import rows

VERSIONS = """query($name: String!) { dataset(name: $name) { versions { nodes {
    number rowCount prunedAt producer { status } rows { totalCount nodes { data } } } } } }"""


async def pruned(hw, **options):
    return {
        result.dataset.name: (result.versions, result.rows) async for result in prune(hw.writer, **options)
    }


async def versions(hw, name="orders"):
    return (await hw.one(VERSIONS, name=name))["versions"]["nodes"]


async def test_the_command_keeps_recent_versions_and_says_what_went(hw, headwater):
    for count in (3, 2, 1):
        await hw.sync("orders", [{"id": n} for n in range(count)])
    assert await pruned(hw, keep_versions=1) == {}
    assert await pruned(hw, keep_days=0) == {}
    assert await pruned(hw, keep_days=0, keep_versions=1, dry_run=True) == {"orders": (2, 2)}
    done = headwater("prune", "--keep-versions", "2", HEADWATER_KEEP_DAYS="0")
    assert done.stdout == "Dropped 1 row of orders, from 1 version.\n"
    _, second, first = await versions(hw)
    assert (second["prunedAt"], second["rows"]["totalCount"]) == (None, 2)
    assert first.pop("prunedAt")
    assert first == {
        "number": 1,
        "rowCount": 3,
        "producer": {"status": "COMMITTED"},
        "rows": {"totalCount": 0, "nodes": []},
    }


async def test_a_version_is_either_whole_or_marked_and_no_unneeded_row_stays(hw):
    await hw.apply("datasets: [{name: orders, key: id}]")
    chance, original = random.Random(7), {}
    for step in range(1, 25):
        how = chance.choice(["UPDATE", "UPDATE", "UPDATE", "APPEND", "SNAPSHOT"])
        keys = [100 + step] if how == "APPEND" else chance.sample(range(4), 2)
        await hw.sync("orders", [{"id": key, "step": step} for key in keys], how)
        original[step] = await rows(hw)
        if step % 4:
            continue
        keep = chance.randint(1, 3)
        await pruned(hw, keep_versions=keep, keep_days=0)
        found = await versions(hw)
        assert not any(version["prunedAt"] for version in found[:keep])
        for version in found:
            held = [row["data"] for row in version["rows"]["nodes"]]
            assert held == ([] if version["prunedAt"] else original[version["number"]])
        needed = {(row["id"], row["step"]) for n in range(keep) for row in original[step - n]}
        async with hw.writer.database.transaction() as tx:
            assert await tx.value("SELECT count(*) FROM dataset_row") == len(needed)


async def test_rows_that_explain_a_current_value_stay_also_upstream(orchard):
    survey = await rows(orchard, "raw.survey")
    for height in (1, 2):
        await orchard.sync("raw.survey", [row | {"height_cm": height} for row in survey])
    await orchard.sync("farm.trees", [{"id": "8", "height": 4}], "UPDATE")
    explain = """{ object(type: "Tree", key: "007") { properties lineage { properties { source {
        ... on ProjectionSource { row { data } } } } } } }"""
    before = await orchard.query(explain)
    assert await pruned(orchard, keep_versions=1, keep_days=0) == {"raw.survey": (1, 4)}
    assert await orchard.query(explain) == before
    assert await rows(orchard, "raw.survey", 1) == survey

    # Once an update brings every cell, the first row of that tree explains nothing.
    await orchard.sync("farm.trees", (await rows(orchard, "farm.trees"))[-1:], "UPDATE")
    assert await pruned(orchard, keep_versions=1, keep_days=0) == {"farm.trees": (2, 2)}
    trees = await orchard.one(
        '{ dataset(name: "farm.trees") { version(number: 1) { prunedAt inputs { number } } } }'
    )
    assert trees["version"]["prunedAt"]
    assert trees["version"]["inputs"] == [{"number": 1}]
