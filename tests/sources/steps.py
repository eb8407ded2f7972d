"""Steps that the tests of sources share."""

import asyncio


async def sync(hw, dataset="orders", how=None, wait=20):
    return await hw.one(
        """mutation($dataset: String!, $how: SyncType, $wait: Float!) {
          syncDataset(dataset: $dataset, type: $how, wait: $wait) {
            status error unchanged rowCount version { number } } }""",
        dataset=dataset,
        how=how,
        wait=wait,
    )


async def rows(hw, dataset="orders", number=None):
    found = await hw.one(
        """query($name: String!, $number: Int) {
          dataset(name: $name) { version(number: $number) { rows(first: 1000) { nodes { data } } } } }""",
        name=dataset,
        number=number,
    )
    return [row["data"] for row in found["version"]["rows"]["nodes"]]


async def statuses(hw, dataset="orders"):
    """Of its syncs, oldest first."""
    found = await hw.one(
        "query($name: String!) { dataset(name: $name) { syncs { nodes { status } } } }", name=dataset
    )
    return [run["status"] for run in reversed(found["syncs"]["nodes"])]


async def until(look, wanted):
    """Wait for `look` to give what is wanted."""
    for _ in range(1200):
        if (seen := await look()) == wanted:
            return
        await asyncio.sleep(0.05)
    raise AssertionError(f"{seen!r} never became {wanted!r}")
