"""A full disk is named as such, and nothing is lost."""

import os
import subprocess
import sys
import time
from contextlib import suppress

import httpx
import pytest

from tests.harness import Command
from tests.http_api import SYNC, Api
from tests.writing.openlineage.events import event

FULL = "is full"
REFUSE_WRITES = """
CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN RAISE disk_full USING MESSAGE = 'could not extend file'; END $$;
CREATE TRIGGER no_room BEFORE INSERT ON dataset_row EXECUTE FUNCTION no_room();
CREATE TRIGGER no_room BEFORE INSERT ON lineage_event EXECUTE FUNCTION no_room()"""


async def test_postgresqls_error_for_a_full_disk_is_named_by_every_interface(hw, connect, headwater):
    async with hw.writer.database.transaction() as tx:
        await tx.execute(REFUSE_WRITES)
    client = await connect()
    for response in (
        await client.post(
            "/graphql", json={"query": SYNC, "variables": {"dataset": "t", "rows": [{"a": 1}]}}
        ),
        await client.post("/api/v1/lineage", json=event("COMPLETE", "j#1", 0, ["a"], ["b"])),
        await client.get("/readyz"),
    ):
        (error,) = response.json()["errors"]
        assert FULL in error["message"] and error["extensions"]["code"] == "UNAVAILABLE"
    assert response.status_code == 503
    assert FULL in headwater("sync", "t", hw.write("t.csv", "a\n1\n"), code=1).stderr
    syncs = (await hw.one('{ dataset(name: "t") { syncs { nodes { status error } } } }'))["syncs"]["nodes"]
    assert [(sync["status"], FULL in sync["error"]) for sync in syncs] == [("ABORTED", True)] * 2


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="It needs /dev/full.")  # noqa: PTH110
def test_output_to_a_full_disk_is_named(headwater):
    with open("/dev/full", "w") as full:  # noqa: PTH123
        command = [sys.executable, "-m", "headwater", "query", "{ __typename }"]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, env=headwater.env)
    assert done.returncode == 1 and FULL in done.stderr and "Traceback" not in done.stderr


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=150m", "tmpfs", disk], capture_output=True
    ).returncode:
        pytest.skip("It needs the right to mount a small file system.")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


@pytest.mark.skipif(sys.platform != "linux", reason="It mounts a tmpfs.")
def test_a_real_full_disk_is_named_and_the_server_recovers_once_there_is_room(small_disk, tmp_path):
    command = Command("", tmp_path)
    del command.env["HEADWATER_DATABASE_URL"]
    command.env["HEADWATER_HOME"] = str(small_disk / "home")
    rows = [{"id": n, "text": os.urandom(200).hex()} for n in range(5000)]
    (tmp_path / "rows.csv").write_text("id,text\n" + "".join(f"{row['id']},{row['text']}\n" for row in rows))
    with command.serving() as url:
        api = Api(url)
        assert api.one(SYNC, dataset="t", rows=rows[:1])["status"] == "COMMITTED"
        with suppress(OSError), (small_disk / "ballast").open("wb", buffering=0) as ballast:
            while True:
                ballast.write(bytes(2**20))
        ready = httpx.get(f"{url}/readyz", trust_env=False, timeout=60)
        assert ready.status_code == 503 and FULL in ready.text
        assert FULL in api.response(SYNC, dataset="t", rows=rows)["errors"][0]["message"]
        assert FULL in command("sync", "t", "rows.csv", code=1).stderr

        (small_disk / "ballast").unlink()
        for _ in range(100):
            if httpx.get(f"{url}/readyz", trust_env=False, timeout=60).status_code == 200:
                break
            time.sleep(0.2)
        assert api.one('{ dataset(name: "t") { rowCount } }') == {"rowCount": 1}
        assert api.one(SYNC, dataset="t", rows=rows)["status"] == "COMMITTED"
        assert httpx.get(f"{url}/readyz", trust_env=False, timeout=60).status_code == 200
