"""A sync records what started it, who asked for it, and the credential that fetched its rows."""

from headwater.writing.syncs.running import sync_file
from headwater.writing.syncs.scheduling import run_schedule

WORKSPACE = """
credentials:
  - {name: erp, service: erp, type: file}
  - {name: crm, service: crm, type: file}
datasets:
  - {name: people, credential: erp, file: people.csv, key: id}
groups:
  - name: loaders
    members: [loader]
    view: {datasets: ["*"], runs: ["*"]}
    write: {datasets: [people]}
"""


async def syncs(hw):
    """The status, trigger, requester and credential of each sync, oldest first."""
    dataset = await hw.one(
        """{ dataset(name: "people") {
          syncs { nodes { status trigger requestedBy { name } credential { name } } } } }"""
    )
    return [
        (
            sync["status"],
            sync["trigger"],
            *((sync[who] or {}).get("name") for who in ("requestedBy", "credential")),
        )
        for sync in reversed(dataset["syncs"]["nodes"])
    ]


async def test_every_way_to_start_a_sync_is_recorded(hw):
    own = hw.write("people.csv", "id\n1\n")
    await hw.apply(WORKSPACE)
    loader = await hw.as_member("loader")
    await run_schedule(hw.writer, "erp")
    await loader.query('mutation { syncDataset(dataset: "people") { id } }')
    await loader.sync("people", [{"id": 2}])
    await sync_file(hw.writer, "people", None, hw.write("other.csv", "id\n3\n"))
    (link := hw.folder / "link.csv").symlink_to(own)
    await sync_file(hw.writer, "people", None, link)

    await loader.sync("people", [{"id": 2}, {"id": 2}])
    own.unlink()
    await run_schedule(hw.writer, "erp")
    await sync_file(hw.writer, "people", None, hw.folder / "other.csv")

    assert await syncs(hw) == [
        ("COMMITTED", "SOURCE", "owner", "erp"),
        ("COMMITTED", "SCHEDULE", None, "erp"),
        ("COMMITTED", "SOURCE", "loader", "erp"),
        ("COMMITTED", "PUSH", "loader", None),
        ("COMMITTED", "PUSH", "owner", None),
        ("COMMITTED", "SOURCE", "owner", "erp"),
        ("ABORTED", "PUSH", "loader", None),
        ("ABORTED", "SCHEDULE", None, "erp"),
        ("COMMITTED", "PUSH", "owner", None),
    ]
    assert await syncs(loader) == [(*sync[:3], None) for sync in await syncs(hw)]


async def test_a_sync_keeps_its_credential_when_the_dataset_gets_another(hw):
    hw.write("people.csv", "id\n1\n")
    await hw.apply(WORKSPACE)
    hw.write("people.csv", "id\n2\n")
    without_erp = WORKSPACE.replace("  - {name: erp, service: erp, type: file}\n", "")
    await hw.apply(without_erp.replace("credential: erp", "credential: crm"), allow_drop=True)

    assert [sync[3] for sync in await syncs(hw)] == ["erp", "crm"]
