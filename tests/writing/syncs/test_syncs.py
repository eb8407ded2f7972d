"""Syncs and the versions that they make."""

import asyncio

import pytest

from headwater.model.records import SyncType
from headwater.writing.syncs.running import sync_file

VERSIONS = """query($name: String!) { dataset(name: $name) { rowCount versions { totalCount nodes {
  number rowCount schemaChanges { kind column before after } rows { nodes { index data } } } } } }"""
PLOTS = '{ objectType(name: "Plot") { objectCount objects { nodes { properties } } } }'


async def rows_by_version(hw, name):
    versions = (await hw.one(VERSIONS, name=name))["versions"]["nodes"]
    assert all(version["rowCount"] == len(version["rows"]["nodes"]) for version in versions)
    return {
        version["number"]: [list(row["data"].values()) for row in version["rows"]["nodes"]]
        for version in versions
    }


async def test_each_version_keeps_its_own_rows(orchard):
    await orchard.sync("farm.plots", [{"id": "3", "name": "Top"}], "APPEND")
    await orchard.sync("farm.plots", [{"id": "1", "name": "Nordhang"}, {"id": 4, "name": None}], "UPDATE")
    await orchard.sync("farm.plots", [{"id": "9", "name": "Only"}])
    await orchard.sync("farm.plots", [])
    first = [["1", "Südhang"], ["2", "River & Mill"]]
    assert await rows_by_version(orchard, "farm.plots") == {
        1: first,
        2: [*first, ["3", "Top"]],
        3: [["2", "River & Mill"], ["3", "Top"], ["1", "Nordhang"], [4, None]],
        4: [["9", "Only"]],
        5: [],
    }
    assert (await orchard.one(PLOTS))["objectCount"] == 0


async def test_rows_page_across_the_syncs_that_wrote_them(hw):
    for start in (0, 3, 6):
        await hw.sync("log", [{"n": n} for n in range(start, start + 3)], "APPEND")
    seen, page = [], {"endCursor": None, "hasNextPage": True}
    while page["hasNextPage"]:
        dataset = await hw.one(
            """query($after: String) { dataset(name: "log") { version {
              rows(first: 2, after: $after) { nodes { data } pageInfo { endCursor hasNextPage } } } } }""",
            after=page["endCursor"],
        )
        page = dataset["version"]["rows"]["pageInfo"]
        seen += [row["data"]["n"] for row in dataset["version"]["rows"]["nodes"]]
    assert seen == list(range(9))


async def test_schema_changes_name_added_removed_and_retyped_columns(hw):
    await hw.import_sql("CREATE TABLE crate (id int, kg int, note text)")
    await hw.sync("crate", [{"id": 1, "kg": 2, "note": "x"}])
    await hw.import_sql("CREATE TABLE crate (id int, kg text, note text)")
    await hw.sync("crate", [{"id": 1, "kg": "2", "grade": "A"}])
    latest, first = (await hw.one(VERSIONS, name="crate"))["versions"]["nodes"]
    changes = [(change["kind"], change["column"]) for change in latest["schemaChanges"]]
    assert changes == [("RETYPED", "kg"), ("ADDED", "grade"), ("REMOVED", "note")]
    assert first["schemaChanges"] == []


@pytest.mark.parametrize(
    ("how", "rows", "message"),
    [
        ("SNAPSHOT", "id,name\n5,a\n6,b\n5,c\n", "Line 4, column id: the key repeats that of line 2"),
        ("SNAPSHOT", "id,name\n5,a\n05,b\n", "Line 3, column id: the key repeats that of another row"),
        ("APPEND", "id,name\n5,a\n2,b\n", "Line 3, column id: the key repeats that of a stored row"),
        ("SNAPSHOT", "id,name\n5,a\nsecret,b\n", "Line 3, column id: the key is not a whole number"),
        ("SNAPSHOT", "id,label\n5,a\n", "no column 'name'"),
        ("UPDATE", "name,size\nsecret,1\n", "no column 'id'"),
        ("SNAPSHOT", f"id,name\n{'9' * 1001},a\n", "longer than 1000 bytes"),
    ],
)
async def test_bad_rows_abort_the_sync_by_line_and_column_and_change_nothing(orchard, how, rows, message):
    before = await orchard.one(PLOTS), await orchard.one(VERSIONS, name="farm.plots")
    await sync_file(orchard.writer, "farm.plots", None, orchard.write("new.csv", rows), SyncType(how))
    dataset = await orchard.one(
        '{ dataset(name: "farm.plots") { syncs { nodes { status error version { id } } } } }'
    )
    failed, committed = dataset["syncs"]["nodes"]
    assert (failed["status"], failed["version"], committed["status"]) == ("ABORTED", None, "COMMITTED")
    assert message in failed["error"]
    assert "secret" not in failed["error"]
    assert (await orchard.one(PLOTS), await orchard.one(VERSIONS, name="farm.plots")) == before


async def test_a_cell_that_does_not_convert_aborts_without_being_quoted(orchard):
    sync = await orchard.sync("farm.trees", [{"id": "8", "height": "secret"}], "UPDATE")
    assert (sync["status"], sync["version"]) == ("ABORTED", None)
    assert sync["error"].startswith("Record 1, column 'height'")
    assert "secret" not in sync["error"]


async def test_blank_keys_are_skipped_and_counted(orchard):
    sync = await orchard.sync(
        "farm.plots", [{"id": " ", "name": "a"}, {"id": " 3 ", "name": "b"}, {"name": "c"}]
    )
    assert (sync["rowCount"], sync["skippedRows"]) == (1, 2)
    assert (await orchard.one(PLOTS))["objects"]["nodes"] == [{"properties": {"id": 3, "name": "b"}}]


async def test_an_update_needs_a_key(orchard):
    assert "Give it `key`" in (await orchard.sync("farm.pollination", [{"donor": "8"}], "UPDATE"))["error"]


async def test_the_same_file_again_makes_no_version(orchard):
    synced = await sync_file(orchard.writer, "farm.plots", None, orchard.folder / "plots.csv")
    assert (synced.run.status, synced.run.unchanged) == ("COMMITTED", True)
    assert list(await rows_by_version(orchard, "farm.plots")) == [1]


async def test_a_key_of_several_columns_is_the_same_in_rows_points_and_links(hw):
    hw.write(
        "rows.csv", "a,b,at,n\nx|y,z,2026-01-01,1\nx,y|z,2026-01-01,2\n\\, w ,2026-01-01,3\nx,,2026-01-01,4\n"
    )
    await hw.apply("""
        datasets: [{name: pairs, file: rows.csv, key: [a, b]}]
        object_types:
          - name: Pair
            primary_key: key
            properties: {key: text, n: {type: integer, telemetry: true}}
            projections:
              - {name: rows, dataset: pairs, key_column: [a, b]}
              - {name: points, role: telemetry, dataset: pairs, key_column: [a, b], time_column: at, columns: {n: n}}
            links: [{name: itself, target: Pair, cardinality: one_to_one, projection: rows, column: [a, b]}]""")
    pairs = await hw.one(
        '{ objectType(name: "Pair") { objects { nodes { properties links { totalCount } } } } }'
    )
    assert [
        (*pair["properties"].values(), pair["links"]["totalCount"]) for pair in pairs["objects"]["nodes"]
    ] == [
        ("x\\|y|z", 1, 1),
        ("x|y\\|z", 2, 1),
        ("\\\\|w", 3, 1),
    ]


async def test_concurrent_syncs_and_edits_lose_no_update(orchard):
    edit = 'mutation($key: String!) { editObject(type: "Plot", key: $key, set: {name: "edited"}) { id } }'
    await asyncio.gather(
        *(orchard.sync("farm.plots", [{"id": str(n), "name": "synced"}], "UPDATE") for n in range(1, 13)),
        *(orchard.query(edit, key=str(n)) for n in range(7, 19)),
    )
    plots = await orchard.one(PLOTS)
    names = {plot["properties"]["id"]: plot["properties"]["name"] for plot in plots["objects"]["nodes"]}
    assert names == {n: "synced" if n < 7 else "edited" for n in range(1, 19)}
    assert plots["objectCount"] == 18
    assert sorted(await rows_by_version(orchard, "farm.plots")) == list(range(1, 14))


WALK = """query($name: String!, $depth: Int!) { dataset(name: $name) { version { lineage(depth: $depth) { truncated
  nodes { depth version { number dataset { name } } } edges { inferred source { number } target { number } } } } } }"""


async def test_a_version_keeps_the_inputs_that_it_was_made_from_through_views(orchard):
    await orchard.sync("raw.survey", [{"tag": "8", "plot": "1"}], "UPDATE")
    graph = (await orchard.one(WALK, name="farm.trees", depth=5))["version"]["lineage"]
    assert [(node["version"]["dataset"]["name"], node["version"]["number"]) for node in graph["nodes"]] == [
        ("farm.trees", 1),
        ("raw.survey", 1),
    ]
    assert graph["edges"] == [{"inferred": True, "source": {"number": 1}, "target": {"number": 1}}]


async def test_the_version_walk_stops_at_its_depth_and_at_100_versions(hw):
    chain = [f"CREATE TABLE c{n + 1} AS SELECT x FROM c{n}" for n in range(3)]
    wide = "CREATE TABLE wide AS " + " UNION ".join(f"SELECT x FROM w{n}" for n in range(100))
    await hw.import_sql(";".join([*chain, wide]))
    for name in (*(f"c{n}" for n in range(4)), *(f"w{n}" for n in range(100)), "wide"):
        await hw.sync(name, [{"x": 1}])
    for name, depth, count, truncated in (("c3", 2, 3, True), ("c3", 3, 4, False), ("wide", 20, 100, True)):
        graph = (await hw.one(WALK, name=name, depth=depth))["version"]["lineage"]
        assert (len(graph["nodes"]), len(graph["edges"]), graph["truncated"]) == (count, count - 1, truncated)
    for depth in (0, 21):
        assert "`depth`" in (await hw.error(WALK, name="c3", depth=depth))["message"]


async def test_lineage_that_comes_late_names_the_input_version_of_the_time(hw):
    for name in ("source", "made", "source"):
        await hw.sync(name, [{"a": 1}])
    await hw.import_sql("CREATE TABLE made AS SELECT a FROM source")
    found = await hw.one('{ dataset(name: "made") { version { inputs { number } } } }')
    assert found["version"]["inputs"] == [{"number": 1}]


async def test_an_update_does_not_ignore_a_changed_order_of_dates(hw):
    await hw.apply("""
        datasets: [{name: days, key: id, read: {dates: day_first}}]
        object_types:
          - {name: Day, primary_key: id, properties: {id: text, on: date},
             projections: [{name: days, dataset: days, key_column: id, columns: {on: on}}]}""")
    rows = [{"id": "a", "on": "03/04/2026"}]
    await hw.sync("days", rows)
    hw.rewrite("headwater.yaml", "day_first", "month_first")
    await hw.apply()
    assert "Sync a snapshot first" in (await hw.sync("days", rows, "UPDATE"))["error"]
    await hw.sync("days", rows)
    assert await hw.one('{ object(type: "Day", key: "a") { value(property: "on") } }') == {
        "value": "2026-03-04"
    }
