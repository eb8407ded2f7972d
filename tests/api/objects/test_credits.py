"""A version, a value and a diagram credit the sync that really brought the rows."""

import io

import pytest
from rich.console import Console

from headwater.cli.objects import explain
from headwater.writing.syncs.scheduling import run_schedule

WORKSPACE = """
credentials:
  - {name: erp, service: erp, type: file}
  - {name: crm, service: crm, type: file}
datasets:
  - {name: raw, credential: erp, file: raw.csv, key: id}
  - {name: mart, file: mart.csv, key: id}
sql: [{file: models.sql, dialect: postgres}]
object_types:
  - name: Person
    primary_key: id
    properties: {id: text, name: text, phone: text, shout: text}
    projections:
      - {name: people, dataset: raw, key_column: id, columns: {name: name, phone: phone}}
      - {name: shouts, dataset: mart, key_column: id, columns: {shout: shout}, role: enrichment}
groups:
  - name: loaders
    members: [loader]
    view: {object_types: ["*"], datasets: ["*"], runs: ["*"]}
    write: {datasets: ["*"]}
  - name: auditors
    members: [auditor]
    view: {object_types: ["*"], datasets: ["*"], credentials: ["*"]}
"""
DIAGRAM = "diagram { restricted nodes { key type name metadata } edges { type sourceKey targetKey } }"


@pytest.fixture
async def people(hw):
    hw.write("raw.csv", "id,name,phone\n1,Ann,111\n")
    hw.write("mart.csv", "id,shout\n1,ANN\n")
    hw.write(
        "models.sql",
        "CREATE VIEW clean AS SELECT id, name FROM raw; CREATE TABLE mart AS SELECT id, upper(name) shout FROM clean",
    )
    await hw.apply(WORKSPACE)
    return hw


async def arrivals(hw):
    """What `headwater explain` says about how the rows arrived."""
    console = Console(file=io.StringIO(), width=300)
    console.print(await explain.load_tree(hw.writer, "Person", "1"))
    lines = console.file.getvalue().partition("how the rows arrived\n")[2].splitlines()
    return [line.lstrip("│├└─ ") for line in lines if " version " in line]


async def drawn(hw, root='object(type: "Person", key: "1")'):
    """The trigger, requester and credential of each sync of `raw` in a diagram, and how much is hidden."""
    diagram = (await hw.one(f"{{ {root} {{ {DIAGRAM} }} }}"))["diagram"]
    names = {card["key"]: card["name"] for card in diagram["nodes"]}
    fetchers = {
        edge["targetKey"]: names[edge["sourceKey"]] for edge in diagram["edges"] if edge["type"] == "SOURCES"
    }
    syncs = [
        (card["metadata"].get("trigger"), card["metadata"].get("requestedBy"), fetchers.get(card["key"]))
        for card in diagram["nodes"]
        if card["name"] == "raw sync"
    ]
    return syncs, diagram["restricted"]


async def test_pushed_rows_are_credited_to_who_pushed_and_an_older_input_to_its_credential(people):
    await (await people.as_member("loader")).sync("raw", [{"id": 1, "name": "Bea", "phone": "222"}])

    assert await arrivals(people) == [
        "raw version 2: pushed by loader",
        "mart version 1: read from its source by owner",
        "raw version 1: fetched with credential erp by owner",
    ]
    assert await drawn(people) == ([("PUSH", "loader", None)], 0)
    assert await drawn(people, 'objectType(name: "Person")') == ([("PUSH", "loader", None)], 0)


async def test_a_new_credential_takes_no_credit_until_it_brings_rows(people):
    await people.apply(WORKSPACE.replace("credential: erp", "credential: crm"))
    await run_schedule(people.writer, "crm")
    assert await drawn(people) == ([("SOURCE", "owner", "erp")], 0)

    people.write("raw.csv", "id,name,phone\n1,Bea,111\n")
    await run_schedule(people.writer, "crm")
    assert await arrivals(people) == [
        "raw version 2: fetched with credential crm on a schedule",
        "mart version 1: read from its source by owner",
        "raw version 1: fetched with credential erp by owner",
    ]


async def test_after_an_update_every_sync_that_may_have_brought_a_cell_is_named(people):
    await people.sync("raw", [{"id": 2, "name": "Cy"}], "UPDATE")
    await people.sync("raw", [{"id": 1, "phone": "222"}], "UPDATE")
    await (await people.as_member("loader")).sync("raw", [], "APPEND")
    await people.sync("mart", [{"id": 1, "shout": "ANN"}])

    assert await arrivals(people) == [
        "raw version 3: pushed by owner",
        "raw version 1: fetched with credential erp by owner",
        "mart version 2: pushed by owner",
        "raw version 4, as an input: pushed by owner (version 3), or fetched with credential erp by owner (version 1)",
    ]
    both = ([("PUSH", "owner", None), ("SOURCE", "owner", "erp")], 0)
    assert await drawn(people) == await drawn(people, 'objectType(name: "Person")') == both


async def test_a_revert_is_credited_to_no_credential(people):
    await people.sync("raw", [{"id": 1, "name": "Bea", "phone": "222"}])
    await people.query('mutation { revertDataset(dataset: "raw", toVersion: 1) { id } }')
    await people.sync("mart", [{"id": 1, "shout": "ANN"}])

    assert await arrivals(people) == [
        "raw version 3: restored from version 1 in a revert by owner",
        "mart version 2: pushed by owner",
    ]
    assert await drawn(people, 'objectType(name: "Person")') == ([("REVERT", "owner", None)], 0)
    version = await people.one('{ dataset(name: "raw") { version { loadedIn { number } } } }')
    assert version == {"version": {"loadedIn": [{"number": 3}]}}


async def test_a_credential_and_a_run_each_take_their_own_grant(people):
    loader, auditor = await people.as_member("loader"), await people.as_member("auditor")

    assert (await arrivals(loader))[0] == "raw version 1: read from its source by owner"
    assert await drawn(loader) == ([("SOURCE", "owner", None)], 1)
    assert await arrivals(auditor) == [
        "raw version 1: fetched with credential erp",
        "mart version 1: loaded by a hidden sync",
    ]
    assert await drawn(auditor) == ([(None, None, "erp")], 0)

    restricted = "{ datasets { nodes { name version { credentialRestricted } } } }"
    for viewer, expected in ((loader, ["raw"]), (auditor, []), (people, [])):
        datasets = (await viewer.one(restricted))["nodes"]
        assert [
            d["name"] for d in datasets if d["version"] and d["version"]["credentialRestricted"]
        ] == expected


async def test_a_sync_from_before_triggers_were_recorded_is_credited_to_nobody(people):
    async with people.writer.database.transaction() as tx:
        await tx.execute(
            "UPDATE run SET (trigger, principal_type, principal_name, credential_id) = (NULL, NULL, NULL, NULL)"
        )

    assert (await arrivals(people))[0] == (
        "raw version 1: loaded before syncs recorded how, so the credential is not known"
    )
    assert await drawn(people) == ([(None, None, None)], 0)


async def test_a_revision_changes_with_a_value_or_its_source_and_with_nothing_else(people):
    async def revision():
        return (await people.one('{ object(type: "Person", key: "1") { revision } }'))["revision"]

    seen = [await revision()]
    await people.sync("raw", [{"id": 2, "name": "Cy"}], "UPDATE")
    assert await revision() == seen[0]

    await people.sync("mart", [{"id": 1, "shout": "ANN"}])
    seen.append(await revision())
    await people.query('mutation { editObject(type: "Person", key: "1", set: {name: "Ann"}) { id } }')
    assert len({*seen, await revision()}) == 3
