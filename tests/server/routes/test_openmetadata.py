"""The requests that OpenMetadata's Python SDK sends to read, add, patch and delete edges."""

import pytest

from headwater.importers.openmetadata.decoding import read_openmetadata
from headwater.importers.openmetadata.patches import patched
from headwater.model.catalog.names import dataset_name
from headwater.model.errors import ForbiddenError, HeadwaterError
from headwater.model.lineage.reports import Capture
from headwater.writing.lineage.interchange import import_lineage
from headwater.writing.lineage.manual import add_lineage, remove_lineage_into
from tests.importers.graphs import mappings_around

LINEAGE = "/api/v1/lineage"
A_TO_B = "table/name/a/table/name/b"


def mapping(source, target):
    return {"fromColumns": [source], "toColumn": target}


async def ok(request):
    return (await request).raise_for_status().json()


async def test_errors_have_the_fields_without_which_the_sdk_takes_them_for_success(hw, connect):
    client = await connect()
    assert (await ok(client.get("/api/v1/system/version")))["version"] == "2.0.0"
    for response, status in (
        (await client.put(LINEAGE, json={}, headers={"Authorization": "Bearer wrong"}), 401),
        (await client.put(LINEAGE, json={}), 400),
        (await client.put("/api/v1/tables", json={}), 404),
        (await client.delete(f"{LINEAGE}/source/name/table/a/type/Guess"), 400),
        (await client.get(f"{LINEAGE}/getLineageEdge/{A_TO_B}"), 404),
    ):
        body = response.json()
        assert (response.status_code, body["code"], body["message"]) == (
            status,
            status,
            body["errors"][0]["message"],
        )


async def test_an_imported_entity_is_found_and_written_to_by_its_own_qualified_name(hw, connect):
    qualified, client = '"pg.prod".shop."v1.orders"', await connect()
    entity = {"id": "1", "type": "table", "name": "v1.orders", "fullyQualifiedName": qualified}
    await import_lineage(hw.writer, [read_openmetadata({"entity": entity}, "file.json", "om")])
    found = (await ok(client.get(f"{LINEAGE}/table/name/{qualified}")))["entity"]

    details = {"columnsLineage": [mapping(f"{qualified}.address.city", '"pg.prod".towns.name')]}
    put = await ok(client.put(f'{LINEAGE}/table/name/{qualified}/table/name/"pg.prod".towns', json=details))
    assert put["fromEntity"] == found["id"]
    assert list(await mappings_around(hw, "pg.prod.towns")) == [
        "pg.prod.shop.v1.orders.address.city > pg.prod.towns.name"
    ]


async def test_a_patch_adds_to_a_reported_edge_without_adopting_what_was_reported(hw, connect):
    client = await connect()
    await hw.import_sql("CREATE TABLE a (x int, y int); CREATE TABLE b (x int, y int)", "tables")
    await hw.import_sql("INSERT INTO b (x) SELECT x FROM a")
    patch = [{"op": "add", "path": "/columnsLineage/1", "value": mapping("a.y", "b.y")}]
    ends = await ok(client.patch(f"{LINEAGE}/{A_TO_B}", json=patch))
    by_ids = f"{LINEAGE}/getLineageEdge/{ends['fromEntity']}/{ends['toEntity']}"
    assert len((await ok(client.get(by_ids)))["edge"]["columnsLineage"]) == 2

    await hw.import_sql("SELECT 1")
    path = f"{LINEAGE}/table/{ends['fromEntity']}/table/{ends['toEntity']}"
    await ok(client.patch(path, json=[{"op": "add", "path": "/description", "value": "Typed in"}]))
    edge = (await ok(client.get(by_ids)))["edge"]
    assert (edge["columnsLineage"], edge["description"]) == ([mapping("a.y", "b.y")], "Typed in")
    assert "sqlQuery" not in edge
    await ok(client.delete(f"{LINEAGE}/{A_TO_B}"))
    assert (await client.patch(path, json=[])).status_code == 404


async def test_a_parser_s_edge_is_not_complete_and_is_deleted_by_its_source(hw, connect):
    client = await connect()
    details = {"source": "ViewLineage", "columnsLineage": [mapping("a.x", "b.x")]}
    ends = await ok(client.put(f"{LINEAGE}/{A_TO_B}", json=details))
    origins = await hw.one('{ dataset(name: "b") { column(name: "x") { origins { complete } } } }')
    assert origins["column"]["origins"] == {"complete": False}
    await ok(client.put(f"{LINEAGE}/table/name/typed/table/name/b", json={}))
    await hw.import_sql("CREATE VIEW b AS SELECT x FROM reported")

    assert await ok(client.delete(f"{LINEAGE}/table/{ends['toEntity']}/type/ViewLineage")) == {"removed": 1}
    assert set(await mappings_around(hw, "b")) == {"typed > b", "reported.x > b.x"}
    assert await ok(client.delete(f"{LINEAGE}/source/name/table/b/type/Manual")) == {"removed": 1}


async def test_deleting_by_source_needs_the_write_grant_and_spares_hidden_sources(hw):
    await hw.apply("groups: [{name: g, members: ana, view: {datasets: [a, b]}, write: {datasets: b}}]")
    for source in ("a", "secret"):
        await add_lineage(hw.writer, dataset_name(source), dataset_name("b"))
    ana = await hw.as_member("ana")
    with pytest.raises(ForbiddenError):
        await remove_lineage_into(ana.writer, dataset_name("a"), Capture.MANUAL)
    assert await remove_lineage_into(ana.writer, dataset_name("b"), Capture.MANUAL) == 1
    assert list(await mappings_around(hw, "b")) == ["secret > b"]


def test_a_patch_s_operations_apply_in_turn_and_a_misfit_is_refused():
    patch = [
        {"op": "add", "path": "/list/-", "value": 3},
        {"op": "move", "from": "/list/0", "path": "/a~1b"},
        {"op": "replace", "path": "/list/0", "value": 4},
        {"op": "remove", "path": "/text"},
    ]
    assert patched({"list": [1, 2], "text": "t"}, patch) == {"list": [4, 3], "a/b": 1}
    for path in ("/list/2", "/list/x", "/text/0", "/none/0", "list/0"):
        with pytest.raises(HeadwaterError, match="Operation 1 of the patch does not fit"):
            patched({"list": [1], "text": "t"}, [{"op": "add", "path": path, "value": 0}])
