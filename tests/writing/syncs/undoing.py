"""What the tests of diffs, removals and reverts share."""

from headwater.writing.syncs.pruning import prune
from headwater.writing.syncs.running import sync_file

SYNC = "status error notices unchanged rowsAdded rowsChanged rowsRemoved version { number }"
CLERK = """
groups:
  - name: clerks
    members: [clerk]
    view: {datasets: ["*"], object_types: ["*"], runs: ["*"]}
    write: {datasets: ["*"]}
"""


def numbered(*ids, **cells):
    return [{"id": str(number), **cells} for number in ids]


async def push(hw, rows, how="SNAPSHOT", *, dataset="t", allow=False):
    return await hw.one(
        f"""mutation($dataset: String!, $rows: [JSON!]!, $how: SyncType!, $allow: Boolean!) {{
          syncRows(dataset: $dataset, rows: $rows, type: $how, allowRemoval: $allow) {{ {SYNC} }} }}""",
        dataset=dataset,
        rows=rows,
        how=how,
        allow=allow,
    )


async def load(hw, text, how=None):
    """Sync `t` from a CSV file, which is gone afterwards."""
    path = hw.write("rows.csv", text)
    synced = await sync_file(hw.writer, "t", None, path, how)
    path.unlink()
    assert synced.run.error is None
    return synced


async def revert(hw, number, *, allow=False):
    return await hw.one(
        f"""mutation($number: Int!, $allow: Boolean!) {{
          revertDataset(dataset: "t", toVersion: $number, allowRemoval: $allow) {{ {SYNC} }} }}""",
        number=number,
        allow=allow,
    )


async def version(hw, selection, number=None):
    document = (
        f'query($number: Int) {{ dataset(name: "t") {{ version(number: $number) {{ {selection} }} }} }}'
    )
    return (await hw.one(document, number=number))["version"]


async def diff(hw, start=None, end=None):
    """The changes as (kind, key, before, after)."""
    arguments = f"(from: {start})" if start else ""
    found = (await version(hw, f"diff{arguments} {{ totalCount nodes {{ kind key before after }} }}", end))[
        "diff"
    ]
    assert found["totalCount"] == len(found["nodes"])
    return [tuple(change.values()) for change in found["nodes"]]


def counts(sync):
    return sync["rowsAdded"], sync["rowsChanged"], sync["rowsRemoved"]


async def prune_all(hw):
    return [pruned async for pruned in prune(hw.writer, keep_versions=1, keep_days=0)]
