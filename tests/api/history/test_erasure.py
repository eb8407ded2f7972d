"""An erased object is in no later backup, and all else stays right."""

import json
import zipfile

import pytest

from headwater.model.errors import ForbiddenError
from headwater.public.store import Store
from headwater.writing.backups import back_up, restore
from headwater.writing.syncs.running import sync_source
from tests.api.history.test_model import clock

REPORT = """type rows edits points links commits requestedBy { name } datasets { dataset rows versions }
  unreached { kind name count keys message }"""
ERASE = f"""mutation($type: String! = "Person", $key: String!, $dry: Boolean! = false) {{
  eraseObject(type: $type, key: $key, dryRun: $dry) {{ {REPORT} }} }}"""
VERSIONS = """query($name: String!) { dataset(name: $name) { rowCount versions { nodes { number rowCount
  rows { totalCount nodes { index line data } } diffSummary { added changed removed }
  producer { ... on Sync { added: rowsAdded changed: rowsChanged removed: rowsRemoved } } } } } }"""
PAGE = """query($name: String!, $number: Int!, $after: String) { dataset(name: $name) { version(number: $number) {
  rows(first: 1, after: $after) { nodes { index line data } pageInfo { hasNextPage endCursor } } } } }"""

KEY = "canary-key"
PEOPLE = """
datasets: [{name: people, key: id}, {name: notes}, {name: pairs}, {name: steps}]
object_types:
  - name: Person
    primary_key: id
    properties: {id: text, name: text, phone: text, note: text, steps: {type: text, telemetry: true}}
    projections:
      - {name: people, dataset: people, key_column: id, columns: {name: name, phone: phone}}
      - {name: steps, role: telemetry, dataset: steps, key_column: who, time_column: at, columns: {steps: n}}
      NOTES
    links:
      - {name: knows, target: Person, cardinality: many_to_many, dataset: pairs, key_column: a, column: b}
      - {name: boss, target: Person, cardinality: many_to_one, projection: people, column: boss}
"""
NOTES = "- {name: notes, role: enrichment, dataset: notes, key_column: who, columns: {note: text}}"


async def backup_of(hw):
    """The bytes of each table in a new backup."""
    await back_up(hw.writer, hw.folder / "backup.zip")
    with zipfile.ZipFile(hw.folder / "backup.zip") as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def holding(backup, text):
    return {table for table, content in backup.items() if text.encode() in content.lower()}


async def sync(hw, dataset, rows, how="SNAPSHOT"):
    assert (await hw.sync(dataset, rows, how))["error"] is None


async def versions_of(hw, name):
    """Each version's rows, oldest first, once their counts are found to agree with them."""
    dataset = await hw.one(VERSIONS, name=name)
    versions = sorted(dataset["versions"]["nodes"], key=lambda version: version["number"])
    for version in versions:
        assert version["rowCount"] == version["rows"]["totalCount"] == len(version["rows"]["nodes"])
        assert version["producer"] == version["diffSummary"]
    assert not versions or dataset["rowCount"] == versions[-1]["rowCount"]
    return [version["rows"]["nodes"] for version in versions]


async def cells_of(hw, name, column):
    return [[row["data"].get(column) for row in rows] for rows in await versions_of(hw, name)]


def unreached(report, *kinds):
    return {
        (found["kind"], found["name"], found["count"])
        for found in report["unreached"]
        if found["kind"] in kinds
    }


def person(key, name, **more):
    return {"id": key, "name": name, "phone": "", "boss": ""} | more


async def plant_canaries(hw):
    ann, bob = person("ann", "Ann", boss="bob"), person("bob", "Bob")
    await sync(hw, "people", [person(f" {KEY} ", "canary-before-the-type"), bob])
    await hw.apply(PEOPLE.replace("NOTES", NOTES))
    await sync(hw, "notes", [{"who": KEY, "text": "canary-note"}, {"who": "ann", "text": "fine"}])
    await sync(hw, "people", [ann, person(KEY, "canary-1", phone="canary-phone", boss="ann"), bob])
    await sync(hw, "people", [bob, person(KEY, "canary-1", phone="canary-phone", boss="ann"), ann])
    await sync(hw, "people", [{"id": KEY, "name": "canary-2"}], "UPDATE")
    await sync(hw, "pairs", [{"a": KEY, "b": "ann"}, {"a": "bob", "b": KEY}, {"a": "ann", "b": "bob"}])
    for day in (1, 2):
        readings = [(KEY, f"canary-point-{day}"), ("ann", "3")]
        await sync(hw, "steps", [{"who": who, "at": f"2026-01-0{day}", "n": n} for who, n in readings])
    target = f'type: "Person", key: "{KEY}"'
    await hw.query(f"""mutation {{
      a: editObject({target}, set: {{name: "canary-edit-1"}},
        action: {{action: "call canary-2", run: "canary-run"}}) {{ id }}
      b: editObject({target}, set: {{name: "canary-edit-2"}}) {{ id }}
      c: appendTelemetry({target}, property: "steps",
        points: {{at: "2026-02-01T00:00:00Z", value: "canary-posted"}}) {{ id }}
      d: editLink({target}, link: "knows", targetKey: "bob") {{ id }}
      e: editLink(type: "Person", key: "ann", link: "boss", targetKey: "{KEY}",
        action: {{action: "to canary-2"}}) {{ id }}
      f: editObject(type: "Person", key: "bob", set: {{note: "met"}},
        action: {{action: "meet", run: "with/{KEY}"}}) {{ id }}
      g: shareObject({target}, description: "for canary-2") {{ secret }} }}""")
    await hw.apply(PEOPLE.replace("NOTES", ""), allow_drop=True)
    await hw.query('mutation { revertDataset(dataset: "people", toVersion: 2) { status } }')


async def test_a_later_backup_holds_nothing_of_an_erased_object_and_still_works(hw):
    await plant_canaries(hw)
    names = "people", "notes", "pairs", "steps"
    versions = {name: await versions_of(hw, name) for name in names}
    before = await backup_of(hw)
    evidence = {"projected_row", "projected_link", "property_edit", "telemetry_point"}
    assert holding(before, "canary") >= {
        *("dataset_row", "object", "commit", "token", "link_edit"),
        *evidence,
        *(f"past_{table}" for table in evidence),
    }

    planned = await hw.one(ERASE, key=KEY, dry=True)
    assert await backup_of(hw) == before
    report = await hw.one(ERASE, key=KEY)
    assert report == planned
    assert [report[count] for count in ("rows", "edits", "points", "links", "commits")] == [9, 4, 3, 5, 5]
    assert [tuple(found.values()) for found in report["datasets"]] == [
        ("notes", 1, 1),
        ("pairs", 2, 1),
        ("people", 4, 5),
        ("steps", 2, 2),
    ]
    assert [found["kind"] for found in report["unreached"]] == [*["SOURCE"] * 4, "BACKUPS"]
    assert holding(await backup_of(hw), "canary") == set()

    await restore(hw.writer, hw.folder / "backup.zip", replace=True)
    for name in names:
        left = [[row for row in rows if "canary" not in json.dumps(row)] for rows in versions[name]]
        assert await versions_of(hw, name) == left
    paged, after = [], None
    for _ in range(2):
        page = (await hw.one(PAGE, name="people", number=3, after=after))["version"]["rows"]
        paged, after = paged + page["nodes"], page["pageInfo"]["endCursor"]
    assert [row["index"] for row in paged] == [0, 2] and not page["pageInfo"]["hasNextPage"]

    found = await hw.query(f"""{{
      object(type: "Person", key: "{KEY}", includeDeleted: true) {{ key }}
      objectType(name: "Person") {{ objects {{ totalCount nodes {{ key history {{ complete }}
        links {{ nodes {{ linkType {{ name }} target {{ key }} lineage {{ targetKey {{ changedAt }} }} }} }} }} }} }}
      commits(by: "owner") {{ nodes {{ kind object {{ key }} action {{ run }} }} }}
      tokens {{ nodes {{ active }} }}
      erasures {{ totalCount nodes {{ number dryRun erasedAt {REPORT} }} }} }}""")
    assert found["object"] is None and found["tokens"]["nodes"] == [{"active": False}]
    objects = found["objectType"]["objects"]
    bob, ann = objects["nodes"]
    assert objects["totalCount"] == 2 and not ann["history"]["complete"] and not bob["history"]["complete"]
    # An edit had replaced Ann's boss Bob, and he does not come back.
    (link,) = ann["links"]["nodes"]
    assert link["linkType"]["name"] == "knows" and link["lineage"]["targetKey"]["changedAt"]
    assert found["commits"]["nodes"][:3] == [
        {"kind": "EDIT", "object": {"key": "bob"}, "action": {"run": "with/[erased]"}},
        {"kind": "LINK", "object": {"key": "ann"}, "action": None},
        {"kind": "LINK", "object": None, "action": None},
    ]
    (record,) = found["erasures"]["nodes"]
    assert record.pop("erasedAt") and found["erasures"]["totalCount"] == 1
    assert record == report | {"number": 1, "dryRun": False, "datasets": None, "unreached": None}

    reverted = await hw.one('mutation { revertDataset(dataset: "people", toVersion: 4) { status rowCount } }')
    assert reverted == {"status": "COMMITTED", "rowCount": 2}
    assert holding(await backup_of(hw), "canary") == set()
    await sync(hw, "people", [person(KEY, "New")], "UPDATE")
    back = await hw.one(
        f'{{ object(type: "Person", key: "{KEY}") {{ properties history {{ nodes {{ kind }} }} }} }}'
    )
    assert back["properties"]["name"] == "New" and back["history"]["nodes"] == [{"kind": "CREATED"}]


async def test_rows_are_found_under_every_spelling_and_name_of_the_key(hw):
    await sync(hw, "members", [{"other": "7"}])
    await sync(hw, "members", [{"no": "007"}, {"no": 7.0}, {"no": "+7"}, {"no": "70"}, {"no": "seven"}])
    await hw.import_sql("ALTER TABLE members RENAME COLUMN no TO id")
    await sync(hw, "members", [{"id": 7, "code": 8}, {"id": 8, "code": 7}])
    await sync(hw, "seats", [{"row": "a|b", "seat": 1}, {"row": "a", "seat": "b|1"}])
    workspace = """
object_types:
  - {name: Member, primary_key: id, properties: {id: integer},
     projections: [{name: m, dataset: members, key_column: KEY}]}
  - {name: Seat, primary_key: id, properties: {id: text},
     projections: [{name: s, dataset: seats, key_column: [row, seat]}]}
"""
    for column in ("code", "id"):
        await hw.apply(workspace.replace("KEY", column))

    report = await hw.one(ERASE, type="Member", key="07")
    left = [[row["data"] for row in rows] for rows in await versions_of(hw, "members")]
    assert left == [[{"other": "7"}], [{"no": "70"}, {"no": "seven"}], [{"id": 8, "code": 7}]]
    assert unreached(report, "REFERRING_ROWS", "UNIDENTIFIED_ROWS", "TEXTS") == {
        ("REFERRING_ROWS", "members", 1),
        ("UNIDENTIFIED_ROWS", "members", 1),
        ("TEXTS", None, None),
    }
    await hw.one(ERASE, type="Seat", key=r"a\|b|1")
    assert await cells_of(hw, "seats", "row") == [["a"]]


SHOP = """
datasets: [{name: customers, key: row}, {name: orders}, {name: visits}]
object_types:
  - name: Person
    primary_key: id
    properties: {id: text, level: {type: text, telemetry: true}}
    projections:
      - {name: c, dataset: customers, key_column: id}
      - {name: v, role: telemetry, dataset: visits, key_column: id, time_column: at, columns: {level: said}}
    links: [{name: placed, target: Order, cardinality: one_to_many, dataset: orders, key_column: buyer, column: id}]
  - name: Account
    primary_key: id
    properties: {id: text, plan: text, said: {type: text, telemetry: true}}
    projections:
      - {name: c, dataset: customers, key_column: account, columns: {plan: plan}}
      - {name: v, role: telemetry, dataset: visits, key_column: account, time_column: at, columns: {said: said}}
  - name: Order
    primary_key: id
    properties: {id: text}
    projections: [{name: o, dataset: orders, key_column: id}]
    links: [{name: buyer, target: Person, cardinality: many_to_one, projection: o, column: buyer}]
"""


async def test_objects_that_shared_a_row_lose_it_and_rows_that_refer_stay(hw):
    await hw.apply(SHOP)
    other = {"row": 2, "id": "other", "account": "a2", "plan": "free"}
    await sync(hw, "customers", [{"row": 1, "id": "", "account": "a1", "plan": "canary"}, other])
    await sync(hw, "customers", [{"row": 1, "id": "person"}], "UPDATE")
    await sync(hw, "orders", [{"id": "o1", "buyer": "person"}])
    visits = [
        ("other", "2026-01-01", "hello"),
        ("person", "2026-01-02", "canary"),
        ("nobody", "2025-01-01", "canary"),
    ]
    await sync(
        hw, "visits", [{"id": key, "account": "a2", "at": at, "said": said} for key, at, said in visits]
    )
    await sync(hw, "raw", [{"id": "person"}])
    await sync(hw, "beside", [{"id": "person"}])
    await hw.import_sql(
        """INSERT INTO customers (id) SELECT id FROM raw; INSERT INTO beside SELECT id FROM raw;
        CREATE VIEW mart AS SELECT id FROM customers WHERE id <> 'person'"""
    )
    then = await clock(hw)

    report = await hw.one(ERASE, key="person")
    assert unreached(
        report, "OTHER_OBJECTS", "REFERRING_ROWS", "UPSTREAM", "DOWNSTREAM", "SIBLING", "TEXTS"
    ) == {
        ("OTHER_OBJECTS", "Account", 2),
        ("REFERRING_ROWS", "orders", 1),
        ("UPSTREAM", "orders", 1),
        ("UPSTREAM", "raw", 1),
        ("DOWNSTREAM", "mart", 0),
        ("SIBLING", "beside", 1),
        ("TEXTS", None, 2),
    }
    assert report["unreached"][0]["keys"] == ["a1", "a2"]
    never_existed = await hw.one(ERASE, key="nobody")
    assert (never_existed["rows"], never_existed["points"]) == (1, 1)
    assert holding(await backup_of(hw), "canary") == set()
    assert await cells_of(hw, "customers", "row") == [[2], [2]]
    assert await cells_of(hw, "orders", "buyer") == [["person"]]

    history = "history(first: 1) { complete nodes { kind byErasure redefined } }"
    buyer = '{ object(type: "Order", key: "o1") { links { totalCount } history { complete } } }'
    accounts = await hw.query(f"""{{ a1: object(type: "Account", key: "a1", includeDeleted: true) {{ {history} }}
      objectType(name: "Account") {{ objects {{ totalCount nodes {{ properties }} }} }} }}""")
    assert accounts["a1"]["history"] == {
        "complete": False,
        "nodes": [{"kind": "DELETED", "byErasure": True, "redefined": False}],
    }
    assert accounts["objectType"]["objects"] == {
        "totalCount": 1,
        "nodes": [{"properties": {"id": "a2", "plan": "free", "said": "hello"}}],
    }
    assert (await Store(hw.writer).history("Account", "a1")).changes[0].cause.kind == "ERASURE"
    for key in ("a1", "a2"):
        error = await hw.error(
            f'{{ objectAt(type: "Account", key: "{key}", at: "{then}") {{ properties }} }}'
        )
        assert error["extensions"]["code"] == "UNKNOWN_PAST"
    assert await hw.one(buyer) == {"links": {"totalCount": 0}, "history": {"complete": False}}
    await sync(hw, "customers", [{"row": 3, "id": "person", "account": "a3", "plan": ""}], "APPEND")
    assert (await hw.one(buyer))["links"] == {"totalCount": 1}


FILES = """
datasets: [{name: people, file: people.csv, key: id}, {name: log, file: log.csv, sync: append}]
groups: [{name: editors, members: [app], view: {object_types: ["*"]}, edit: {object_types: ["*"]}}]
object_types:
  - name: Person
    primary_key: id
    properties: {id: integer, n: {type: integer, telemetry: true}}
    projections:
      - {name: p, dataset: people, key_column: id}
      - {name: l, role: telemetry, dataset: log, key_column: id, time_column: at, columns: {n: n}}
"""


async def test_a_file_brings_its_row_back_and_is_not_appended_twice(hw, headwater):
    hw.write("people.csv", "id\n1\n2\n")
    hw.write("log.csv", "id,at,n\n1,2026-01-01,5\n2,2026-01-01,6\n")
    await hw.apply(FILES)
    app = await hw.as_member("app")
    with pytest.raises(ForbiddenError):
        await Store(app.writer).erase("Person", "1", dry_run=True)
    assert (await app.error("{ erasures { totalCount } }"))["extensions"]["code"] == "FORBIDDEN"
    assert "Did you mean 'Person'" in (await hw.error(ERASE, type="Persn", key="1"))["message"]
    assert "whole number" in (await hw.error(ERASE, key="one"))["message"]
    await hw.query('mutation { deleteObject(type: "Person", key: "1") { id } }')

    planned = await Store(hw.writer).erase("Person", "1", dry_run=True)
    lines = headwater("erase", "Person", "1").stdout.splitlines()
    assert lines[0] == "Erased from Person: 2 rows, 0 edits, 1 point, 0 links."
    assert lines[4:] == [*(f"  {entry.message}" for entry in planned.unreached), "Recorded as erasure 1."]
    assert "people.csv. Remove the object's rows there, or the next sync brings them back." in lines[5]

    assert [due.spec.name for due in (await hw.apply()).due] == ["people"]
    assert (await sync_source(hw.writer, "log", None)).run.unchanged
    assert await cells_of(hw, "people", "id") == [["2"], ["1", "2"]]
    assert await cells_of(hw, "log", "id") == [["2"]]
