"""A revert brings an earlier version back as it was: rows, readings, markings and lineage."""

import json

import pytest

from headwater.model.records import SyncType
from headwater.store.syncs import runs
from headwater.writing.syncs import reverting
from headwater.writing.syncs.running import sync_source
from tests.writing.syncs.undoing import CLERK, counts, diff, load, numbered, prune_all, push, revert, version

CONTENTS = "schema { name dataType } rows { nodes { line data } }"
OBJECTS = '{ objectType(name: "T") { objects { nodes { properties } } } }'


def workspace(dataset="key: id", v="text"):
    return f"""
datasets:
  - {{name: source, columns: {{secret: {{markings: [pii]}}}}}}
  - {{name: t, {dataset}}}
object_types:
  - name: T
    primary_key: id
    properties: {{id: text, v: {v}}}
    projections: [{{name: p, dataset: t, key_column: id, columns: {{v: v}}}}]
{CLERK}"""


async def values(hw):
    return [node["properties"].get("v") for node in (await hw.one(OBJECTS))["objects"]["nodes"]]


async def test_rows_order_lines_columns_and_objects_return_without_the_file(hw):
    await hw.apply(workspace())
    await load(hw, "id,v,w\n1,a,x\n2,b,y\n3,c,z\n")
    await load(hw, 'id,v,w\n3,c,z\n,blank,\n4,"two\nlines",\n1,a,x\n2,b,y\n')
    await load(hw, "id,v\n1,changed\n", SyncType.UPDATE)
    await push(hw, [{"id": 10**30 + 1, "v": "big", "w": {"deep": [1e22, 1.0, None]}}], "APPEND")
    wanted, objects = await version(hw, CONTENTS), await values(hw)
    await load(hw, "v,id\nc,3\n")

    assert counts(await revert(hw, 4)) == (4, 1, 0)
    assert (await version(hw, CONTENTS), await values(hw)) == (wanted, objects)
    assert await diff(hw, 4, 6) == []
    assert await version(hw, "restoredFrom { number } producer { ... on Sync { trigger syncType } }") == {
        "restoredFrom": {"number": 4},
        "producer": {"trigger": "REVERT", "syncType": "SNAPSHOT"},
    }
    await revert(hw, 2)
    assert await version(hw, CONTENTS) == await version(hw, CONTENTS, 2)


async def test_a_version_without_columns_returns_without_them(hw):
    await push(hw, [])
    await push(hw, numbered(1))
    await revert(hw, 1)
    assert await version(hw, CONTENTS) == {"schema": [], "rows": {"nodes": []}}


async def test_cells_are_read_as_they_were_then(hw):
    async def properties():
        return (await hw.one(OBJECTS))["objects"]["nodes"][0]["properties"]

    rows = "id,v,day,level\n1,1.234,03/04/2026,-999\n"
    for read in ('dates: day_first, decimal: ","', 'dates: month_first, decimal: ".", missing: "-999"'):
        text = workspace(f"read: {{{read}}}", "number, day: date, level: number")
        await hw.apply(text.replace("{v: v}", "{v: v, day: day, level: level}"))
        await load(hw, rows)
    later = await properties()
    assert (later["v"], later["day"], later.get("level")) == (1.234, "2026-03-04", None)
    await revert(hw, 1)
    assert await properties() == {"id": "1", "v": 1234, "day": "2026-04-03", "level": -999}
    await load(hw, rows)
    assert await properties() == later


async def test_rows_that_fail_todays_checks_abort_the_revert_and_show_no_cell(hw):
    await hw.apply(workspace())
    await load(hw, "id;v;code\n1;1.234;a\n")
    await load(hw, "id,v,code\n1,5,\n")
    await load(hw, "id,v,code\n1,5,a\n")
    await hw.apply(workspace("key: code", "number"))
    aborted = await reverting.revert((await hw.as_member("clerk")).writer, "t", None, 1)
    assert "could start decimals or separate thousands" in aborted.run.error
    assert aborted.cell is None
    assert "is blank in 1 row of version 2" in (await revert(hw, 2))["error"]
    assert await version(hw, "number") == {"number": 3}


@pytest.mark.parametrize("how", ["definition", "rename"])
async def test_a_revert_does_not_launder_marked_cells(hw, how):
    await hw.apply(workspace("columns: {v: {markings: [pii]}}" if how == "definition" else "key: id"))
    await push(hw, numbered(1, v="canary"))
    await hw.import_sql("CREATE VIEW copy AS SELECT * FROM t", "view")
    if how == "definition":
        await hw.apply(workspace())
    else:
        await hw.import_sql("INSERT INTO t (v) SELECT secret FROM source", "fill")
        await hw.import_sql("ALTER TABLE t RENAME COLUMN v TO w", "fill")
    clerk = await hw.as_member("clerk")
    await push(clerk, numbered(1, v="open"))
    assert await values(clerk) == ["open"]

    for number in (1, 3):
        assert (await revert(clerk, number))["status"] == "COMMITTED"
        assert await values(hw) == ["canary"]
        assert "canary" not in json.dumps(
            [await values(clerk), await version(clerk, CONTENTS), await diff(clerk, 2)]
        )
        copied = await hw.one('{ dataset(name: "copy") { column(name: "v") { markings } } }')
        assert copied["column"]["markings"] == ["pii"]
    await push(clerk, numbered(1, v="open"))
    assert await values(clerk) == ["open"]


async def test_the_new_version_was_made_from_what_the_restored_one_was_made_from(hw):
    await hw.apply(workspace())
    for source in ("a", "b"):
        await push(hw, numbered(1, v=source), dataset=source)
        await hw.import_sql(f"INSERT INTO t (id, v) SELECT id, v FROM {source}")
        await push(hw, numbered(1, v=source))
    await push(hw, numbered(2, v="later"), dataset="a")
    await revert(hw, 1)
    assert await version(hw, "inputs { number dataset { name } }") == {
        "inputs": [{"number": 1, "dataset": {"name": "a"}}]
    }
    explained = await hw.one(
        """{ object(type: "T", key: "1") { lineage {
          property(name: "v") { origins { columns { dataset { name } } } } } } }"""
    )
    assert explained["lineage"]["property"]["origins"]["columns"] == [{"dataset": {"name": "a"}}]


async def test_lineage_that_becomes_known_later_cites_the_input_from_before_the_restored_version(hw):
    for value in ("old", "new"):
        await push(hw, numbered(1, v=value), dataset="a")
        await push(hw, numbered(1, v=value))
    await revert(hw, 1)
    await revert(hw, 3)
    await hw.import_sql("INSERT INTO t (id, v) SELECT id, v FROM a")
    assert await version(hw, "inputs { number } outOfDate") == {"inputs": [{"number": 1}], "outOfDate": True}


async def test_apply_leaves_a_revert_alone_and_a_sync_says_that_it_undoes_one(hw):
    hw.write("t.csv", "id,v\n1,good\n")
    await hw.apply(workspace("file: t.csv"))
    hw.write("t.csv", "id,v\n1,bad\n")
    await hw.apply()
    await revert(hw, 1)
    assert ((await hw.apply()).due, await values(hw)) == ([], ["good"])
    again = (await sync_source(hw.writer, "t", None)).run
    assert (again.unchanged, await values(hw)) == (False, ["bad"])
    assert "brings back the rows of version 2, which a revert had undone" in again.notices[0]


async def test_a_revert_takes_view_and_write_and_a_version_with_rows(hw, monkeypatch):
    await hw.apply("""
        datasets: [{name: t}]
        groups:
          - {name: readers, members: [reader], view: {datasets: [t]}}
          - {name: feeders, members: [feeder], write: {datasets: [t]}}""")
    await push(hw, numbered(1))
    await push(hw, numbered(2))
    mutation = 'mutation($n: Int!) { revertDataset(dataset: "t", toVersion: $n) { status } }'
    for name, grant in (("reader", "`write`"), ("feeder", "`view`")):
        assert grant in (await (await hw.as_member(name)).error(mutation, n=1))["message"]
    assert (await hw.error(mutation, n=3))["message"] == "t has no version 3. Its latest is 2."

    start_sync = runs.start_sync

    async def prune_first(*arguments):
        await prune_all(hw)
        return await start_sync(*arguments)

    monkeypatch.setattr(runs, "start_sync", prune_first)
    assert "version 1 were pruned" in (await revert(hw, 1))["error"]
    assert "version 1 were pruned" in (await hw.error(mutation, n=1))["message"]
    assert await version(hw, "number rowCount") == {"number": 2, "rowCount": 1}


async def test_a_cell_that_an_update_left_out_keeps_its_time_through_a_revert(hw):
    await hw.apply("""
datasets: [{name: t, key: id}]
object_types:
  - name: Person
    primary_key: id
    properties: {id: text, name: text}
    projections:
      - {name: t, dataset: t, key_column: id, columns: {name: name}, conflicts: most_recent, time_column: at}
""")

    async def name():
        found = await hw.one(
            """{ object(type: "Person", key: "1") { lineage { property(name: "name") { value replaced { source {
              ... on ProjectionSource { datasetVersion { number } row { line } } } } } } } }"""
        )
        explained = found["lineage"]["property"]
        return explained["value"], explained["replaced"]["source"]

    await push(hw, numbered(1, name="Ann", at="2001-01-01T00:00:00Z"))
    await hw.query('mutation { editObject(type: "Person", key: "1", set: {name: "Anne"}) { id } }')
    await push(hw, numbered(1, at="2999-01-01T00:00:00Z"), "UPDATE")
    await push(hw, numbered(1, name="Ann", at="2999-01-01T00:00:00Z"))
    for number, made in ((2, 4), (4, 5)):
        await revert(hw, number)
        assert await name() == ("Anne", {"datasetVersion": {"number": made}, "row": {"line": 1}})
    await push(hw, numbered(1, at="2999-01-02T00:00:00Z"), "UPDATE")
    await prune_all(hw)
    assert await name() == ("Anne", {"datasetVersion": {"number": 5}, "row": {"line": 1}})
