import pytest

from tests.api.access.canaries import event

WORKSPACE = """
datasets:
  - {name: staff, columns: {salary: {markings: [pay]}}}
groups:
  - {name: all, members: [clerk, auditor, feeder], view: {datasets: ["*"], object_types: ["*"]}}
  - {name: payroll, members: [auditor], clearances: [pay]}
  - {name: feeding, members: [feeder], write: {datasets: ["*"]}}
  - {name: reports, members: [reader], view: {datasets: [report]}}
"""
COPY = "CREATE TABLE copy AS SELECT id, salary * 12 AS yearly FROM staff"
REASONS = """query($dataset: String!, $column: String!) { dataset(name: $dataset) { column(name: $column) {
  markingReasons { marking kept throughRows hiddenSteps source { name } path { name } } } } }"""


@pytest.fixture
async def office(hw):
    await hw.apply(WORKSPACE)
    await hw.sync("staff", [{"id": 1, "salary": 10}])
    return hw


async def marks(hw, dataset):
    found = await hw.one("query($d: String!) { dataset(name: $d) { columns { name markings } } }", d=dataset)
    return {column["name"]: column["markings"] for column in found["columns"]}


async def cells(hw, dataset, number=None):
    """The columns that a clerk can read in a version's first row."""
    query = "query($d: String!, $n: Int) { dataset(name: $d) { version(number: $n) { rows { nodes { data } } } } }"
    found = await (await hw.as_member("clerk")).one(query, d=dataset, n=number)
    return set(found["version"]["rows"]["nodes"][0]["data"])


async def reasons(hw, dataset, column):
    return (await hw.one(REASONS, dataset=dataset, column=column))["column"]["markingReasons"]


async def test_a_marking_follows_values_and_a_marked_filter_marks_every_column(office):
    await office.import_sql(
        f"""{COPY}; CREATE TABLE rich AS SELECT id FROM copy WHERE yearly > 9;
        CREATE TABLE tally AS SELECT count(*) AS n FROM rich; CREATE TABLE ids AS SELECT id FROM copy"""
    )
    assert await marks(office, "copy") == {"id": [], "yearly": ["pay"]}
    assert await marks(office, "rich") == {"id": ["pay"]}
    assert await marks(office, "tally") == {"n": ["pay"]}
    assert await marks(office, "ids") == {"id": []}


async def test_a_marking_added_later_reaches_stored_versions_and_goes_round_cycles(office):
    cycle = "INSERT INTO b (id) SELECT id FROM a; INSERT INTO a (id) SELECT id FROM b"
    await office.import_sql(f"INSERT INTO a (id) SELECT id FROM staff; {cycle}")
    await office.apply(WORKSPACE.replace("{salary:", "{id: {markings: [who]}, salary:"))
    assert await marks(office, "b") == {"id": ["who"]}
    assert await cells(office, "staff") == set()
    await office.import_sql(cycle)
    assert await marks(office, "b") == {"id": []}


async def test_changing_lineage_declassifies_no_stored_row(office):
    await office.import_sql(COPY)
    await office.sync("copy", [{"id": 1, "yearly": 120}])
    await (await office.as_member("feeder")).import_sql(
        "CREATE TABLE copy AS SELECT id, 0 AS yearly FROM staff"
    )
    assert await cells(office, "copy") == {"id"}
    assert [(reason["kept"], reason["source"]) for reason in await reasons(office, "copy", "yearly")] == [
        (True, {"name": "yearly"})
    ]
    await office.sync("copy", [{"id": 2, "yearly": 0}], "APPEND")
    assert await cells(office, "copy", 2) == {"id"}
    await office.sync("copy", [{"id": 1, "yearly": 0}])
    assert [await cells(office, "copy", number) for number in (1, 2, 3)] == [{"id"}, {"id"}, {"id", "yearly"}]


@pytest.mark.parametrize(
    "sql",
    [
        "DROP TABLE staff; CREATE TABLE staff (id int, salary int)",
        "ALTER TABLE staff DROP COLUMN salary",
        "ALTER TABLE staff RENAME COLUMN salary TO wage",
        'CREATE TABLE staff (id int, "SALARY" int)',
        "ALTER TABLE staff RENAME TO crew",
        "CREATE TABLE crew (id int, salary int); DROP TABLE staff; ALTER TABLE crew RENAME TO staff",
    ],
)
async def test_a_writer_cannot_shed_a_marking_by_reshaping_the_table(office, sql):
    await (await office.as_member("feeder")).import_sql(sql)
    everything = "{ datasets { nodes { versions { nodes { rows { nodes { data } } } } } } }"
    seen = await (await office.as_member("clerk")).one(everything)
    rows = [row["data"] for d in seen["nodes"] for v in d["versions"]["nodes"] for row in v["rows"]["nodes"]]
    assert [set(row) for row in rows] == [{"id"}]


async def test_unmark_stops_a_marking_in_every_version_and_can_be_undone(office):
    await office.import_sql(f"{COPY}; CREATE TABLE report AS SELECT yearly FROM copy")
    await office.sync("copy", [{"id": 1, "yearly": 120}])
    unmark = """mutation($marking: String! = "pay", $column: String, $undo: Boolean! = false) {
      unmark(marking: $marking, dataset: "copy", column: $column, undo: $undo) { name } }"""
    for column in ("yearly", None):
        await office.query(unmark, column=column)
        await office.apply()
        assert await cells(office, "copy") == {"id", "yearly"}
        assert await marks(office, "report") == {"yearly": []}
        assert await cells(office, "staff") == {"id"}
        stopped = await office.one('{ dataset(name: "copy") { column(name: "yearly") { unmarked } } }')
        assert stopped["column"]["unmarked"] == ["pay"]
        await office.query(unmark, column=column, undo=True)
        assert await cells(office, "copy") == {"id"}
        assert await marks(office, "report") == {"yearly": ["pay"]}
    assert "Did you mean 'pay'?" in (await office.error(unmark, marking="pays"))["message"]
    assert "was not unmarked" in (await office.error(unmark, undo=True))["message"]


async def test_the_reason_for_a_marking_is_its_way_here_without_the_hidden_steps(office):
    await office.import_sql(f"{COPY}; CREATE TABLE report AS SELECT id FROM copy WHERE yearly > 9")
    common = {"marking": "pay", "kept": False, "throughRows": True}
    path = [{"name": name} for name in ("salary", "yearly", "id")]
    assert await reasons(office, "report", "id") == [
        common | {"hiddenSteps": 0, "source": path[0], "path": path}
    ]
    assert await reasons(await office.as_member("reader"), "report", "id") == [
        common | {"hiddenSteps": 2, "source": None, "path": path[2:]}
    ]
    assert await reasons(office, "copy", "id") == []


PEOPLE = """
datasets:
  - {name: people, columns: {id: {markings: [KEY]}}}
  - {name: visits, columns: {who: {markings: [WHO]}, at: {markings: [WHEN]}}}
object_types:
  - name: Person
    primary_key: id
    title: ward
    properties: {id: text, name: text, ward: text}
    projections:
      - {name: people, dataset: people, key_column: id, columns: {name: name}}
      - {name: visits, role: enrichment, dataset: visits, key_column: who, columns: {ward: ward},
         time_column: at, conflicts: RULE}
groups: [{name: all, members: [clerk], view: {object_types: ["*"], datasets: ["*"]}, edit: {object_types: ["*"]}}]
"""
PERSON = '{ object(type: "Person", key: "p") { title properties sourceDatasets { name } } }'


async def clerk_with(hw, marked, rule="edits_win"):
    text = PEOPLE.replace(marked, "health").replace("RULE", rule)
    for unused in ("KEY", "WHO", "WHEN"):
        text = text.replace(unused, "")
    await hw.apply(text)
    return await hw.as_member("clerk")


async def test_a_diagram_does_not_tell_that_a_marked_row_exists(hw):
    await hw.sync("people", [{"id": "p", "name": "Pat"}])
    await hw.sync("visits", [{"who": "p", "ward": "B", "at": "2026-01-01T00:00:00Z"}])
    query = '{ object(type: "Person", key: "p") { diagram { nodes { name } } } }'
    clerk = await clerk_with(hw, "WHO")
    assert "visits" in str(await hw.one(query))
    assert "people" in (seen := str(await clerk.one(query))) and "visits" not in seen


async def test_a_marked_key_or_deciding_time_marks_what_its_row_brings(hw):
    await hw.sync("people", [{"id": "p", "name": "Pat"}])
    await hw.sync("visits", [{"who": "p", "ward": "B", "at": "2026-01-01T00:00:00Z"}])
    bare = {"title": None, "properties": {"id": "p", "name": "Pat"}, "sourceDatasets": [{"name": "people"}]}
    assert await (await clerk_with(hw, "WHO")).one(PERSON) == bare
    await hw.query('mutation { unmark(marking: "health", dataset: "visits", column: "who") { name } }')
    assert (await (await clerk_with(hw, "WHEN")).one(PERSON))["title"] == "B"
    clerk = await clerk_with(hw, "WHEN", "most_recent")
    assert await clerk.one(PERSON) == bare
    edit = 'mutation { editObject(type: "Person", key: "p", set: {ward: "C"}) { key } }'
    assert (await clerk.error(edit))["extensions"]["code"] == "FORBIDDEN"


async def test_a_marked_key_hides_the_object(hw):
    await hw.sync("people", [{"id": "p", "name": "Pat"}])
    clerk = await clerk_with(hw, "KEY")
    assert await clerk.one(PERSON) is None
    assert await clerk.one('{ objectType(name: "Person") { objects { totalCount nodes { key } } } }') == {
        "objects": {"totalCount": 0, "nodes": []}
    }
    share = 'mutation { shareObject(type: "Person", key: "p") { secret } }'
    assert "is marked" in (await hw.error(share))["message"]


async def test_markings_follow_lineage_that_a_job_reports(office, connect):
    await office.sync("staff", [{"name": "Ada"}])
    await office.apply(WORKSPACE.replace("salary", "name"))
    (
        await (await connect()).post("/api/v1/lineage", json=event("job", ["staff"], ["out"]))
    ).raise_for_status()
    assert await marks(office, "out") == {"name": ["pay"]}
