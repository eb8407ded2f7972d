"""A real server runs its writes in a child process."""

import asyncio
import gc
import pickle
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx
import psutil
import pytest
from uvicorn.protocols.http.httptools_impl import RequestResponseCycle

from headwater.model.errors import DataError
from headwater.server.http import middleware
from headwater.server.http.bodies import BodyTooLargeError
from headwater.store.db.attempts import LockTakenError
from tests.http_api import IMPORT, Api
from tests.server.test_limits import busy_connections
from tests.store.db.test_waiting import DASHBOARD, holding
from tests.writing.openlineage.events import event

COUNT = "{ assets { totalCount } }"
EDGE = {"edge": {"fromEntity": {"type": "table", "name": "x"}, "toEntity": {"type": "table", "name": "y"}}}


def write_processes():
    return [
        child
        for child in psutil.Process().children(recursive=True)
        if child.status() != psutil.STATUS_ZOMBIE and "server.write_process" in " ".join(child.cmdline())
    ]


@contextmanager
def stopped(process):
    process.suspend()
    try:
        yield
    finally:
        if process.is_running():
            process.resume()


def test_reads_go_on_while_the_write_process_does_not_run(headwater):
    with headwater.serving() as url, ThreadPoolExecutor() as threads:
        api = Api(url)
        api.one(DASHBOARD % "first")
        with stopped(*write_processes()):
            writes = [
                threads.submit(api.post, "/graphql", {"query": DASHBOARD % "second"}),
                threads.submit(api.post, "/graphql", [{"query": DASHBOARD % "third"}]),
                threads.submit(api.post, "/api/v1/lineage", event("COMPLETE", "j#1", 0, ["a"], ["b"])),
                threads.submit(httpx.put, f"{url}/api/v1/lineage", json=EDGE, timeout=60, trust_env=False),
            ]
            for _ in range(50):
                assert api.one(COUNT) == {"totalCount": 1}
            assert api.one('{ dataset(name: "mutation") { name } }') is None
            assert not any(write.done() for write in writes)
        assert [write.result().status_code for write in writes] == [200] * 4
        assert api.one(COUNT) == {"totalCount": 8}
    assert write_processes() == []


def test_a_write_process_that_dies_is_replaced_and_its_callers_are_told(headwater):
    with headwater.serving(HEADWATER_METRICS_TOKEN="m" * 16) as url, ThreadPoolExecutor() as threads:
        api = Api(url)
        api.one(DASHBOARD % "first")
        (process,) = write_processes()
        with stopped(process):
            lost = threads.submit(api.post, "/graphql", {"query": DASHBOARD % "lost"})
            while "headwater_requests_running 2" not in httpx.get(f"{url}/metrics", trust_env=False).text:
                time.sleep(0.01)
            for _ in range(20):
                api.one(COUNT)
            process.kill()
            assert lost.result().status_code == 503 and "may or may not" in lost.result().text
        assert api.one(DASHBOARD % "second") == {"name": "second"}
        assert api.one(COUNT) == {"totalCount": 2}


def test_the_write_process_ends_when_its_server_is_killed(headwater):
    with headwater.serving() as url:
        Api(url).one(DASHBOARD % "first")
        (process,) = write_processes()
        process.parent().kill()
        deadline = time.monotonic() + 60
        with pytest.raises(psutil.NoSuchProcess):
            while time.monotonic() < deadline:
                if process.status() == psutil.STATUS_ZOMBIE:
                    raise psutil.NoSuchProcess(process.pid)
                time.sleep(0.05)


def test_writes_can_stay_in_the_worker(headwater):
    with headwater.serving(HEADWATER_WRITE_PROCESS="false") as url:
        assert Api(url).one(DASHBOARD % "first") == {"name": "first"}
        assert write_processes() == []


async def test_a_write_whose_client_has_left_is_not_made(hw, headwater):
    with headwater.serving() as url:
        async with httpx.AsyncClient(base_url=url, timeout=60, trust_env=False) as client:
            async with holding(hw, "graph"):
                asking = asyncio.create_task(client.post("/graphql", json={"query": DASHBOARD % "left"}))
                while not await busy_connections(hw, "wait_event_type = 'Lock'"):
                    await asyncio.sleep(0.01)
                asking.cancel()
                # A waiting writer tries its lock five times a second.
                quiet_since = time.monotonic()
                async with asyncio.timeout(20):
                    while time.monotonic() - quiet_since < 1:
                        if await busy_connections(hw, "wait_event_type = 'Lock'"):
                            quiet_since = time.monotonic()
                        await asyncio.sleep(0.01)
            await client.post("/graphql", json={"query": DASHBOARD % "stayed"})
    assert await hw.one("{ assets { nodes { name } } }") == {"nodes": [{"name": "stayed"}]}


async def test_both_processes_together_keep_to_the_pool_size_and_large_variables_arrive_whole(hw, headwater):
    text = "é\n" * 2**19
    describe = (
        "mutation($n: String!, $d: String) { createDashboard(name: $n, description: $d) { description } }"
    )
    async with hw.writer.database.transaction() as tx:
        since = await tx.value("SELECT clock_timestamp()")
    with headwater.serving(HEADWATER_POOL_SIZE="6") as url:
        async with httpx.AsyncClient(base_url=url, timeout=60, trust_env=False) as client:
            bodies = [{"query": describe, "variables": {"n": "big", "d": text}}]
            bodies += [{"query": query} for n in range(30) for query in (COUNT, DASHBOARD % n)]
            answers = await asyncio.gather(*(client.post("/graphql", json=body) for body in bodies))
        assert [answer.text for answer in answers if "errors" in answer.json()] == []
        assert answers[0].json()["data"] == {"createDashboard": {"description": text}}
        assert (
            3
            < await busy_connections(hw, f"backend_start > '{since}' AND backend_type = 'client backend'")
            <= 6
        )


@pytest.mark.parametrize(
    "error", [BodyTooLargeError(5), LockTakenError("the rows", 1), DataError("Bad.", cell="x")]
)
def test_an_error_crosses_between_processes_unchanged(error):
    copy = pickle.loads(pickle.dumps(error))
    assert (type(copy), str(copy), vars(copy)) == (type(error), str(error), vars(error))


async def test_a_slow_request_leaves_nothing_for_the_garbage_collector(connect, monkeypatch):
    """Collecting thousands of them at once held up reads for half a second."""
    monkeypatch.setattr(middleware, "_UNWATCHED_SECONDS", 0)
    client = await connect()
    gc.collect()
    gc.disable()
    try:
        for n in range(20):
            await client.post("/graphql", json={"query": DASHBOARD % n})
        assert sum(type(tracked) is RequestResponseCycle for tracked in gc.get_objects()) <= 2
    finally:
        gc.enable()


def test_analysis_runs_at_the_priority_of_the_write_process(headwater):
    """Lowered twice, it got so little of a busy processor that imports timed out."""
    with headwater.serving() as url:
        Api(url).one(IMPORT, sql="CREATE VIEW v AS SELECT a FROM t", origin="v")
        (process,) = write_processes()
        assert [child.nice() for child in process.children()] == [process.nice()]
        assert process.nice() == min(psutil.Process().nice() + 5, 19)
