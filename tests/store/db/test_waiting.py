"""Reads never wait for writers, and nothing slow happens inside a transaction."""

import asyncio
import threading
from contextlib import asynccontextmanager
from datetime import timedelta

import pytest

from headwater.analysis.scripts import analyzer
from headwater.model.errors import BusyError
from headwater.store.db import locks
from headwater.store.db.database import open_database
from headwater.store.syncs import runs
from headwater.writing.objects.edits import edit_object
from headwater.writing.syncs.running import sync_source
from headwater.writing.writer import Writer
from tests.server.test_limits import busy_connections
from tests.sources.conftest import api, start_api  # noqa: F401
from tests.writing.openlineage.events import NAMESPACE, dataset, event, parents, send

# ruff: noqa: F811
EDIT = 'mutation { editObject(type: "Tree", key: "%s", set: {grade: "A"}) { key } }'
DASHBOARD = 'mutation { createDashboard(name: "%s") { name } }'
SYNC = 'mutation { syncRows(dataset: "farm.trees", type: UPDATE, rows: [{id: "%s"}]) { status } }'
IN_TRANSACTION = "xact_start IS NOT NULL"


@asynccontextmanager
async def holding(hw, what):
    async with hw.writer.database.transaction() as tx:
        if what == "objects":
            await locks.lock_objects(tx, await tx.value("SELECT array_agg(id) FROM object_type"))
        elif what == "definitions":
            await locks.lock_definitions(tx, change=True)
        else:
            await locks.lock_graph(tx)
        yield


async def post(client, query):
    return (await client.post("/graphql", json={"query": query})).json()


@pytest.mark.parametrize(
    ("lock", "write", "other"),
    [
        ("objects", EDIT, DASHBOARD),
        ("objects", SYNC, DASHBOARD),
        ("graph", DASHBOARD, EDIT),
        ("definitions", EDIT, DASHBOARD),
    ],
    ids=["edits", "syncs", "lineage", "definitions"],
)
async def test_waiting_writers_hold_up_no_read_and_no_other_write(orchard, connect, lock, write, other):
    client = await connect(pool_size=4, request_seconds=120)
    async with holding(orchard, lock):
        waiting = [asyncio.create_task(post(client, write % n)) for n in range(14)]
        while not await busy_connections(orchard, "wait_event_type = 'Lock'"):
            await asyncio.sleep(0.01)
        for _ in range(5):
            assert await post(client, '{ dataset(name: "farm.plots") { rowCount } }') == {
                "data": {"dataset": {"rowCount": 2}}
            }
            assert await busy_connections(orchard, "wait_event_type = 'Lock'") <= 2
        assert (await client.get("/readyz")).status_code == 200
        assert "errors" not in await post(client, other % "other")
        assert not any(task.done() for task in waiting)
    answers = await asyncio.gather(*waiting)
    assert [answer for answer in answers if "errors" in answer or "ABORTED" in str(answer)] == []


async def test_a_request_that_waits_too_long_is_told_to_try_again_and_changes_nothing(orchard, connect):
    client = await connect(request_seconds=2)
    ends = [node["id"] for node in (await orchard.one("{ datasets(first: 2) { nodes { id } } }"))["nodes"]]
    edge = {
        "edge": {"fromEntity": {"id": ends[0], "type": "table"}, "toEntity": {"id": ends[1], "type": "table"}}
    }
    async with holding(orchard, "graph"):
        answers = await asyncio.gather(
            client.post("/graphql", json={"query": DASHBOARD % "late"}),
            client.post("/graphql", json={"query": SYNC % "late"}),
            client.post("/api/v1/lineage", json=event("COMPLETE", "late#1", 0, ["a"], ["late"])),
            client.put("/api/v1/lineage", json=edge),
        )
    for answer in answers:
        (error,) = answer.json()["errors"]
        assert error["extensions"]["code"] == "UNAVAILABLE"
        assert "holding the lineage graph" in error["message"] and "Try again" in error["message"]
    assert [(answer.status_code, answer.headers.get("retry-after")) for answer in answers[2:]] == [
        (503, "1")
    ] * 2
    assert await orchard.one('{ search(text: "late") { totalCount } }') == {"totalCount": 0}
    last = await orchard.one(
        '{ dataset(name: "farm.trees") { rowCount syncs(first: 1) { nodes { status } } } }'
    )
    assert last == {"rowCount": 3, "syncs": {"nodes": [{"status": "ABORTED"}]}}


async def test_a_command_gives_up_after_its_setting(orchard, settings):
    hurried = settings.model_copy(update={"lock_wait_seconds": 0.5})
    async with open_database(hurried) as database, holding(orchard, "objects"):
        with pytest.raises(BusyError, match="holding the objects of that type"):
            await edit_object(
                Writer(database, orchard.writer.viewer, hurried), "Tree", "8", values={"grade": "A"}
            )


@pytest.fixture
async def analyses(hw, monkeypatch):
    """For each statement that is analysed, how many transactions were open."""
    loop, analyze_piece, seen = asyncio.get_running_loop(), analyzer.analyze_piece, []

    def watched(*arguments):
        seen.append(asyncio.run_coroutine_threadsafe(busy_connections(hw, IN_TRANSACTION), loop).result())
        return analyze_piece(*arguments)

    monkeypatch.setattr(analyzer, "analyze_piece", watched)
    return seen


async def column_names(hw, name):
    found = await hw.one("query($n: String!) { dataset(name: $n) { columns { name } } }", n=name)
    return [column["name"] for column in found["columns"]]


@pytest.mark.parametrize("way", ["sync", "large sync", "import", "event", "apply"])
async def test_sql_is_analysed_with_no_transaction_open(hw, analyses, way):
    importing = """mutation($sql: String!, $ns: String!) {
      importSql(sql: $sql, origin: $sql, namespace: $ns) { problems { message } } }"""
    for sql in ("CREATE VIEW v AS SELECT * FROM base", "CREATE VIEW w AS SELECT * FROM v"):
        await hw.query(importing, sql=sql, ns=NAMESPACE)
    before = len(analyses)
    if way.endswith("sync"):
        sync = """mutation($r: [JSON!]!, $ns: String) {
          syncRows(dataset: "base", namespace: $ns, rows: $r) { rowCount } }"""
        rows = [{"a": n, "b": n} for n in range(1 if way == "sync" else 3000)]
        assert await hw.one(sync, r=rows, ns=NAMESPACE) == {"rowCount": len(rows)}
    elif way == "import":
        await hw.query(importing, sql="CREATE TABLE base (a int, b int)", ns=NAMESPACE)
    elif way == "event":
        sql = {"query": f"INSERT INTO base SELECT a, b FROM raw -- {hw.folder.name}"}
        await send(hw, event("COMPLETE", "fill#1", 0, ["raw"], [dataset("base", "a b")], sql=sql))
        assert await parents(hw, "base") == ["raw"]
    else:
        hw.write("base.sql", "CREATE TABLE base (a int, b int)")
        await hw.apply(f"sql: [{{file: base.sql, namespace: '{NAMESPACE}'}}]")
    assert await column_names(hw, "w") == ["a", "b"]
    assert len(analyses) >= before + 2 and set(analyses) == {0}


async def test_a_query_gives_its_connection_back_before_it_analyses_sql(orchard, analyses):
    answer = await orchard.query(
        '{ analyzeSql(sql: "SELECT * FROM farm.plots") { statements { columns { name } } } viewer { admin } '
        'dataset(name: "farm.plots") { rowCount } }'
    )
    assert list(answer) == ["analyzeSql", "viewer", "dataset"]
    assert answer["analyzeSql"]["statements"] == [{"columns": [{"name": "id"}, {"name": "name"}]}]
    assert analyses[-1] == 0


async def test_an_analysis_that_another_write_has_outdated_is_not_stored(hw, monkeypatch):
    await hw.import_sql("CREATE VIEW v AS SELECT * FROM base, other")
    await hw.sync("other", [{"x": 1}])
    loop, analyze_piece, overtaking = asyncio.get_running_loop(), analyzer.analyze_piece, [{"x": 1, "y": 2}]

    def overtaken(*arguments):
        if overtaking:
            asyncio.run_coroutine_threadsafe(hw.sync("other", [overtaking.pop()]), loop).result()
        return analyze_piece(*arguments)

    monkeypatch.setattr(analyzer, "analyze_piece", overtaken)
    await hw.sync("base", [{"a": 1}])
    assert await column_names(hw, "v") == ["a", "x", "y"]


async def test_a_sync_waits_for_its_source_with_no_transaction_and_stays_alive(hw, api, monkeypatch):
    monkeypatch.setattr(runs, "LEASE", timedelta(seconds=1))
    api.answer = lambda _: [{"id": "first"}]
    await hw.apply(
        f'credentials: [{{name: desk, service: desk, type: api_key, url: "{api.url}"}}]\n'
        "datasets: [{name: orders, credential: desk, path: orders}]"
    )
    asked, released = threading.Event(), threading.Event()

    def slowly(_):
        api.answer = lambda _: [{"id": "newest"}]
        asked.set()
        released.wait(60)
        return [{"id": "outdated"}]

    api.answer = slowly
    slow = asyncio.create_task(sync_source(hw.writer, "orders", None))
    try:
        assert await asyncio.to_thread(asked.wait, 30)
        assert await busy_connections(hw, IN_TRANSACTION) == 0
        await asyncio.sleep(1.5)
        async with hw.writer.database.transaction() as tx:
            assert await runs.abort_dead_syncs(tx, timedelta(0)) == 0
        assert (await hw.sync("orders", [{"id": "typed"}]))["status"] == "COMMITTED"
    finally:
        released.set()
    assert (await slow).run.status == "COMMITTED"
    rows = await hw.one('{ dataset(name: "orders") { version { rows { nodes { data } } } } }')
    assert rows["version"]["rows"]["nodes"] == [{"data": {"id": "newest"}}]
