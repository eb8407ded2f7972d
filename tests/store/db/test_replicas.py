"""Two instances, a primary and its streaming replica, and PgBouncer in transaction mode."""

import asyncio
import json
import os
import shutil
import socket
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import asyncpg
import httpx
import psutil
import pytest
from websockets.sync.client import connect

from headwater.store.embedded import EmbeddedPostgres, find_binaries
from tests.harness import ORCHARD, Command

EDIT = 'mutation($key: String!, $set: JSON) { editObject(type: "Tree", key: $key, set: $set) { properties } }'
READ = """query($key: String!) { object(type: "Tree", key: $key) { properties
  lineage { property(name: "variety") { origins { complete } } } } }"""
READS = "SELECT sum(idx_scan) FROM pg_stat_user_tables WHERE relname = 'projected_row'"


def folder_of(url):
    return parse_qs(urlsplit(url).query)["host"][0]


def ask(url, statement):
    async def fetch():
        connection = await asyncpg.connect(url)
        try:
            return await connection.fetchval(statement)
        finally:
            await connection.close()

    return asyncio.run(fetch())


@pytest.fixture
def folder():
    """Short and open, as the servers do not run as root and reach each other's sockets."""
    with tempfile.TemporaryDirectory(prefix="hw") as made:
        Path(made).chmod(0o755)
        (Path(made) / "primary").mkdir(0o755)
        yield Path(made)


@contextmanager
def replica_of(primary_home, url, home):
    data = home / "postgres" / "data"
    data.parent.mkdir(parents=True)
    backup = find_binaries(primary_home).program("pg_basebackup")
    where = ["-h", folder_of(url), "-U", "headwater", "-D", data]
    subprocess.run([backup, *where, "--write-recovery-conf", "--checkpoint=fast", "--no-sync"], check=True)
    owner = (primary_home / "postgres" / "data").stat()
    for path in (data, *data.rglob("*")):
        os.chown(path, owner.st_uid, owner.st_gid)
    with EmbeddedPostgres(home, durable=False) as replica:
        yield replica


@contextmanager
def pooled(url, folder, user_id):
    program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            "needs pgbouncer: install it, on Debian with apt"
        )
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    (folder / "pgbouncer.ini").write_text(
        f"[databases]\npostgres = host={folder_of(url)} user=headwater\n[pgbouncer]\nlisten_addr = 127.0.0.1\n"
        f"listen_port = {port}\nunix_socket_dir =\nauth_type = any\npool_mode = transaction\n"
        "default_pool_size = 3\nserver_round_robin = 1\n"
    )
    user = user_id if os.geteuid() == 0 else None
    with subprocess.Popen([program, "-q", folder / "pgbouncer.ini"], user=user) as pooler:
        try:
            while pooler.poll() is None and not psutil.Process(pooler.pid).net_connections():
                time.sleep(0.02)
            yield f"postgresql://headwater@127.0.0.1:{port}/postgres?sslmode=disable"
        finally:
            pooler.terminate()


@contextmanager
def subscribed(address, token, selection):
    with connect(f"ws{address[4:]}/graphql", subprotocols=["graphql-transport-ws"], proxy=None) as opened:
        opened.send(json.dumps({"type": "connection_init", "payload": {"Authorization": f"Bearer {token}"}}))
        opened.send(
            json.dumps({"type": "subscribe", "id": "1", "payload": {"query": f"subscription {selection}"}})
        )
        opened.send('{"type": "ping"}')
        assert [json.loads(opened.recv(30))["type"] for _ in range(2)] == ["connection_ack", "pong"]
        yield opened


def test_a_client_reads_its_own_write_through_any_instance_whatever_the_replica_does(folder):
    with ExitStack() as stack:
        primary = stack.enter_context(EmbeddedPostgres(folder / "primary", durable=False))
        replica = stack.enter_context(replica_of(folder / "primary", primary.url, folder / "replica"))
        owner = (folder / "primary" / "postgres" / "data").stat().st_uid
        headwater = Command(stack.enter_context(pooled(primary.url, folder, owner)), folder)
        headwater.env |= {"HEADWATER_POOLER": "true", "HEADWATER_LISTEN_URL": primary.url}
        headwater("apply", ORCHARD / "headwater.yaml")
        headwater.env |= {"HEADWATER_REPLICA_URLS": replica.url, "HEADWATER_REPLICA_WAIT_SECONDS": "1"}
        instances = [stack.enter_context(headwater.serving()) for _ in range(2)]
        token, passing = (headwater("token", "create", name, "--admin").stdout.strip() for name in "ab")
        client = stack.enter_context(httpx.Client(timeout=60, headers={"Authorization": f"Bearer {token}"}))
        listener = stack.enter_context(
            subscribed(instances[0], token, '{ objectChanged(type: "Tree") { object { key } } }')
        )

        def post(instance, query, **variables):
            answer = client.post(
                f"{instances[instance % 2]}/graphql", json={"query": query, "variables": variables}
            )
            assert "errors" not in answer.json(), answer.text
            return next(iter(answer.json()["data"].values()))["properties"]["height"]

        def write_then_read(key):
            for n in range(6):
                assert post(n, EDIT, key=key, set={"height": n}) == n
                assert post(n + 1, READ, key=key) == n

        def statuses():
            asked = {"json": {"query": "{ __typename }"}, "headers": {"Authorization": f"Bearer {passing}"}}
            return [client.post(f"{instance}/graphql", **asked).status_code for instance in instances * 2]

        post(1, EDIT, key="heard", set={"height": 1})
        assert json.loads(listener.recv(30))["payload"] == {
            "data": {"objectChanged": {"object": {"key": "heard"}}}
        }
        listener.close()
        with ThreadPoolExecutor(4) as threads:
            list(threads.map(write_then_read, ["007", "8", "10", "new"]))
        # A session's counters are published when it ends.
        ask(
            replica.url,
            """SELECT count(pg_terminate_backend(pid, 5000)) FROM pg_stat_activity
            WHERE pid <> pg_backend_pid() AND backend_type = 'client backend'""",
        )
        assert ask(replica.url, READS) > 0

        assert statuses() == [200] * 4
        ask(replica.url, "SELECT pg_wal_replay_pause()")
        headwater("token", "revoke", "b")
        assert statuses() == [401] * 4
        write_then_read("lagging")
        replica.stop()
        write_then_read("down")
