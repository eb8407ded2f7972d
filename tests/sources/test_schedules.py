import asyncio
import subprocess
import sys
import threading
from dataclasses import replace
from datetime import datetime

import httpx
import pytest

from headwater.model.syncs.schedules import next_time
from headwater.writing.syncs.scheduling import claim_due_schedules, run_schedule, scheduling
from tests.sources.steps import rows, statuses, sync, until


@pytest.fixture
async def yearly(hw, api):
    api.answer = lambda _: [{"id": len(api.requests)}]
    await hw.apply(f"""
credentials: [{{name: api, service: shop, type: api_key, url: "{api.url}", schedule: "@yearly"}}]
datasets: [{{name: orders, credential: api, path: orders}}, {{name: pushed, credential: api}}]
""")
    return hw


async def let_years_pass(hw):
    async with hw.writer.database.transaction() as tx:
        await tx.execute("UPDATE schedule SET next_at = next_at - interval '3 years'")


def eager(hw):
    return replace(hw.writer, settings=hw.writer.settings.model_copy(update={"schedule_seconds": 0.02}))


@pytest.fixture
def stalled(yearly, api):
    """The source answers no more until the test ends."""
    ended = threading.Event()
    api.answer = lambda _: ended.wait(120) and []
    yield yearly
    ended.set()


@pytest.mark.parametrize(
    ("schedule", "after", "expected"),
    [
        ("0 6 * * MON-FRI", "2026-07-03T05:00:00Z", "2026-07-06T05:00:00Z"),
        ("30 1 * * *", "2026-10-25T01:10:00Z", "2026-10-26T01:30:00Z"),
        ("30 1 * * *", "2026-03-28T12:00:00Z", "2026-03-29T01:00:00Z"),
    ],
)
def test_a_schedule_follows_its_zone_and_runs_once_when_clocks_change(schedule, after, expected):
    assert next_time(schedule, "Europe/London", datetime.fromisoformat(after)) == datetime.fromisoformat(
        expected
    )


async def test_one_of_many_workers_gets_a_due_schedule_and_missed_times_count_once(yearly):
    assert await claim_due_schedules(yearly.writer, 2) == []
    await let_years_pass(yearly)
    due_by_worker = await asyncio.gather(*(claim_due_schedules(yearly.writer, 2) for _ in range(6)))
    assert sorted(due_by_worker) == [[]] * 5 + [["api"]]
    found = await yearly.one('{ credential(name: "api") { nextSyncAt } }')
    assert found["nextSyncAt"].endswith("-01-01T00:00:00Z")

    yearly.rewrite("headwater.yaml", ', schedule: "@yearly"', "")
    await yearly.apply()
    await let_years_pass(yearly)
    assert await claim_due_schedules(yearly.writer, 2) == []


async def test_a_server_with_two_workers_and_another_instance_sync_once(yearly, headwater, api):
    with headwater.serving("--workers", "2", HEADWATER_SCHEDULE_SECONDS="0.05", no_proxy="127.0.0.1") as url:
        await let_years_pass(yearly)
        await until(lambda: statuses(yearly), ["COMMITTED"] * 2)
        async with scheduling(eager(yearly)):
            await let_years_pass(yearly)
            await until(lambda: statuses(yearly), ["COMMITTED"] * 3)
            await asyncio.sleep(0.3)
        assert httpx.get(f"{url}/healthz", trust_env=False, timeout=60).is_success
    assert len(api.requests) == 3
    assert await rows(yearly) == [{"id": 3}]


async def test_a_running_sync_is_visible_is_not_doubled_and_is_aborted_by_a_shutdown(stalled, api):
    async with scheduling(eager(stalled)):
        assert (await sync(stalled, wait=0))["status"] == "IN_PROGRESS"
        await until(lambda: asyncio.sleep(0, len(api.requests)), 2)
        await run_schedule(stalled.writer, "api")
        assert await statuses(stalled) == ["COMMITTED", "IN_PROGRESS"]
    assert await statuses(stalled) == ["COMMITTED", "ABORTED"]


async def test_a_sync_whose_process_died_is_aborted_while_a_server_merely_runs(stalled, headwater, api):
    command = [sys.executable, "-m", "headwater", "sync", "orders"]
    async with scheduling(eager(stalled)):
        with subprocess.Popen(command, env=headwater.env | {"no_proxy": "127.0.0.1"}) as process:
            try:
                await until(lambda: asyncio.sleep(0, len(api.requests)), 2)
                await asyncio.sleep(1.2)
                assert await statuses(stalled) == ["COMMITTED", "IN_PROGRESS"]
            finally:
                process.kill()
        await until(lambda: statuses(stalled), ["COMMITTED", "ABORTED"])
    assert await rows(stalled) == [{"id": 1}]
