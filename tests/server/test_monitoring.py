"""Request ids, logs, metrics, overload and shutdown, on the real server."""

import asyncio
import json
import signal
import subprocess
import sys

import asyncpg
import httpx
from prometheus_client.parser import text_string_to_metric_families

from headwater.store.db import locks
from headwater.writing.access.tokens import create_token

SYNC = {"query": 'mutation { syncRows(dataset: "t", rows: [{a: 1}]) { status } }'}


async def until_one_waits(tx):
    while not await tx.value(
        """SELECT EXISTS (SELECT FROM pg_locks JOIN pg_database d ON d.oid = database
        WHERE NOT granted AND datname = current_database())"""
    ):
        await asyncio.sleep(0.02)


async def test_overload_is_turned_away_and_shutdown_finishes_what_was_admitted(hw, headwater):
    env = headwater.env | {"HEADWATER_MAX_RUNNING_REQUESTS": "1", "HEADWATER_LOG_LEVEL": "info"}
    command = [sys.executable, "-m", "headwater", "serve", "--port", "0"]
    with subprocess.Popen(
        command, env=env, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            url = server.stdout.readline().split()[-1].removesuffix("/graphql")
            async with httpx.AsyncClient(base_url=url, timeout=60) as client:
                async with hw.writer.database.transaction() as tx:
                    await locks.lock_graph(tx)
                    slow = asyncio.create_task(
                        client.post("/graphql", json=SYNC, headers={"X-Request-Id": "slow-1"})
                    )
                    await asyncio.wait_for(until_one_waits(tx), 60)
                    refused = await client.post("/graphql", json=SYNC)
                    assert (refused.status_code, refused.headers["retry-after"]) == (503, "1")
                    assert "HEADWATER_MAX_RUNNING_REQUESTS" in refused.text
                    assert (await client.get("/readyz")).status_code == 200
                    server.send_signal(signal.SIGTERM)
                    await asyncio.sleep(0.3)
                finished = await slow
            assert (finished.json(), finished.headers["x-request-id"]) == (
                {"data": {"syncRows": {"status": "COMMITTED"}}},
                "slow-1",
            )
            lines = [json.loads(line) for line in server.communicate(timeout=30)[1].splitlines()]
        finally:
            server.kill()
    assert server.returncode == 0
    statuses = {line["request_id"]: line["status"] for line in lines if line["message"] == "request"}
    assert (statuses["slow-1"], statuses[refused.headers["x-request-id"]]) == (200, 503)


async def test_the_metrics_token_opens_metrics_alone_and_needs_no_database(hw, headwater, postgres_url):
    await create_token(hw.writer, "ada")
    secret, name = (
        "a long enough secret",
        (await hw.writer.database.fetch_alone("SELECT current_database()"))[0][0],
    )
    with headwater.serving(HEADWATER_METRICS_TOKEN=secret) as url:

        def status(path, token):
            return httpx.get(url + path, headers={"Authorization": f"Bearer {token}"}, timeout=60).status_code

        assert [status("/metrics", "another"), status("/graphql?query={__typename}", secret)] == [401, 401]
        admin = await asyncpg.connect(postgres_url)
        await admin.execute(f"DROP DATABASE {name} WITH (FORCE)")
        await admin.close()
        assert [status("/readyz", secret), status("/metrics", secret)] == [503, 200]


def test_metrics_add_up_over_workers(headwater):
    with headwater.serving("--workers", "2") as url:
        for _ in range(12):
            httpx.post(
                f"{url}/graphql", json={"query": "{ datasets { totalCount } }"}, timeout=60
            ).raise_for_status()
        text = httpx.get(f"{url}/metrics").text
    samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
    counts = [sample for sample in samples if sample.name == "headwater_request_seconds_count"]
    # The last answer may be on its way out while its worker has not counted it yet.
    assert [(sample.labels, sample.value >= 11) for sample in counts] == [
        ({"route": "/graphql", "status": "200"}, True)
    ]
    assert next(sample.value for sample in samples if sample.name == "headwater_sql_statements_total") >= 33
