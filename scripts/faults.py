"""Kills the server and PostgreSQL with SIGKILL while clients write, then checks that nothing was lost.

Usage: .venv/bin/python scripts/faults.py [KILLS]

The server is started again by this script, as a supervisor would. PostgreSQL has to come back by itself.
"""

import asyncio
import itertools
import os
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from random import Random
from typing import Any

import httpx
import psutil

BATCH = 300
WORKSPACE = """
datasets: [{name: log, key: id}, {name: dials, key: id}]
object_types:
  - name: Entry
    primary_key: id
    properties: {id: text, batch: integer}
    projections: [{name: log, dataset: log, key_column: id, columns: {batch: batch}}]
  - name: Dial
    primary_key: id
    properties: {id: text, level: integer, a: integer, b: integer}
    projections: [{name: dials, dataset: dials, key_column: id, columns: {level: level}}]
"""
SYNC = """mutation($name: String!, $type: SyncType!, $rows: [JSON!]!) {
  syncRows(dataset: $name, type: $type, rows: $rows) { status version { number } } }"""
EDIT = 'mutation($key: String!, $set: JSON) { editObject(type: "Dial", key: $key, set: $set) { key } }'
DIALS = """{ dataset(name: "dials") { version { number } } objectType(name: "Dial") { objects(first: 20) { nodes {
  properties lineage { property(name: "level") { value source { ... on ProjectionSource {
    datasetVersion { number } row { data } } } } } } } } }"""


class NoAnswerError(Exception):
    """A request got no usable answer, so its write may or may not have happened."""


class Trial:
    """A server, the clients' steps against it, and the writes that it has acknowledged."""

    def __init__(self, home: Path, client: httpx.AsyncClient, port: int) -> None:
        self.home, self.client, self.port = home, client, port
        self.env = {k: v for k, v in os.environ.items() if not k.startswith("HEADWATER_")} | {
            "HEADWATER_HOME": str(home)
        }
        self.server: subprocess.Popen[bytes] | None = None
        self.batches: dict[int, int] = {}
        """The version that each acknowledged batch became."""
        self.edits: list[int] = []
        self.runs: list[str] = []
        self.level = -1
        self.reads = 0
        self.faults: list[str] = []

    def command(self, *arguments: str) -> subprocess.Popen[bytes]:
        with (self.home / "server.log").open("ab") as log:
            return subprocess.Popen(
                [sys.executable, "-m", "headwater", *arguments], env=self.env, stdout=log, stderr=log
            )

    def start(self) -> None:
        self.server = self.command("serve", "--port", str(self.port))

    async def ask(self, query: str, **variables: Any) -> Any:
        answer = (await self.client.post("/graphql", json={"query": query, "variables": variables})).json()
        if codes := {error["extensions"]["code"] for error in answer.get("errors", ())}:
            if codes != {"UNAVAILABLE"}:
                self.faults.append(f"An error other than UNAVAILABLE: {answer['errors'][0]}")
            raise NoAnswerError
        return answer["data"]

    async def append(self, number: int) -> None:
        rows = [{"id": f"{number}-{n}", "batch": number} for n in range(BATCH)]
        sync = (await self.ask(SYNC, name="log", type="APPEND", rows=rows))["syncRows"]
        if sync["status"] == "COMMITTED":
            self.batches[number] = sync["version"]["number"]

    async def turn_dials(self, number: int) -> None:
        rows = [{"id": str(n), "level": number} for n in range(20)]
        if (await self.ask(SYNC, name="dials", type="UPDATE", rows=rows))["syncRows"][
            "status"
        ] == "COMMITTED":
            self.level = number

    async def edit(self, number: int) -> None:
        """Edit one of the objects that are being synced at the same time."""
        await self.ask(EDIT, key=str(number % 20), set={"a": number, "b": number})
        self.edits.append(number)

    async def report(self, _: int) -> None:
        run = str(uuid.uuid4())
        event = {
            "eventType": "COMPLETE",
            "eventTime": datetime.now(UTC).isoformat(),
            "producer": "https://example.com/faults",
            "schemaURL": "https://example.com/schema",
            "run": {"runId": run},
            "job": {"namespace": "faults", "name": "copy"},
            "inputs": [{"namespace": "faults", "name": "in"}],
            "outputs": [{"namespace": "faults", "name": "out"}],
        }
        if (await self.client.post("/api/v1/lineage", json=event)).is_success:
            self.runs.append(run)

    async def read(self, _: int) -> list[Any]:
        """Read the dials, and check that the answer shows one state, no older than the last acknowledged one."""
        acknowledged = self.level
        data = await self.ask(DIALS)
        dials, version = data["objectType"]["objects"]["nodes"], data["dataset"]["version"]["number"]
        states = set()
        for dial in dials:
            values, level = dial["properties"], dial["lineage"]["property"]
            source = level["source"]
            states |= {
                (value, source["datasetVersion"]["number"])
                for value in (level["value"], values["level"], source["row"]["data"]["level"])
            }
            if values["a"] != values["b"]:
                self.faults.append(f"Half of an edit: {values}")
        if len(states) != 1 or min(states) < (acknowledged, 0) or min(states)[1] != version:
            self.faults.append(
                f"A mixed or stale state after level {acknowledged}: {states} in version {version}"
            )
        self.reads += 1
        return list(dials)

    async def keep(self, step: Callable[[int], Awaitable[object]]) -> None:
        for number in itertools.count(1):
            try:
                await step(number)
            except (httpx.TransportError, NoAnswerError):
                await asyncio.sleep(0.05)

    async def until_ready(self) -> float:
        start = time.monotonic()
        while time.monotonic() < start + 90:
            with suppress(httpx.TransportError):
                if (await self.client.get("/readyz")).is_success:
                    return time.monotonic() - start
            await asyncio.sleep(0.05)
        raise SystemExit(f"Service did not return:\n{(self.home / 'server.log').read_text()[-3000:]}")

    def kill(self, victim: str) -> None:
        assert self.server
        if victim != "server":
            postmaster = psutil.Process(
                int((self.home / "postgres/data/postmaster.pid").read_text().split()[0])
            )
            for process in [postmaster] if victim == "postmaster" else [postmaster, *postmaster.children()]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
        if victim in ("server", "everything"):
            self.server.kill()
            self.server.wait()
            self.start()

    async def pages(self, query: str, *path: str) -> list[Any]:
        nodes, after = [], None
        while True:
            page = await self.ask(query.replace("PAGE", "pageInfo { hasNextPage endCursor }"), after=after)
            for key in path:
                page = page[key]
            nodes += page["nodes"]
            if not page["pageInfo"]["hasNextPage"]:
                return nodes
            after = page["pageInfo"]["endCursor"]

    async def verify(self) -> None:
        def expect(holds: bool, fault: str) -> None:
            self.faults += [] if holds else [fault]

        log = 'query($after: String) { dataset(name: "log") { %s } }'
        listed = "(first: 1000, after: $after) { PAGE nodes { %s } }"
        rows = await self.pages(log % f"version {{ rows{listed % 'data'} }}", "dataset", "version", "rows")
        versions = await self.pages(log % f"versions{listed % 'number rowCount'}", "dataset", "versions")
        syncs = await self.pages(log % f"syncs{listed % 'status'}", "dataset", "syncs")
        stored = Counter(row["data"]["batch"] for row in rows)
        expect(self.batches.keys() <= stored.keys(), "An acknowledged sync is missing.")
        expect(set(stored.values()) == {BATCH}, "A sync is there in part.")
        expect(
            [v["rowCount"] for v in versions] == [n * BATCH for n in range(len(stored), 0, -1)],
            "A version is partial.",
        )
        statuses = Counter(sync["status"] for sync in syncs)
        expect(
            statuses["COMMITTED"] == len(stored) and not statuses["IN_PROGRESS"],
            f"Syncs ended as {statuses}.",
        )
        count = (await self.ask('{ objectType(name: "Entry") { objectCount } }'))["objectType"]["objectCount"]
        expect(count == len(rows), "Objects and rows differ.")

        dials = {dial["properties"]["id"]: dial["properties"]["a"] for dial in await self.read(0)}
        expect(all((dials[str(n % 20)] or 0) >= n for n in self.edits), "An acknowledged edit is missing.")
        fields = "producer { ... on PipelineRun { externalId } }"
        made = await self.pages(
            log.replace('"log"', '"out"') % f"versions{listed % fields}", "dataset", "versions"
        )
        expect(
            {v["producer"]["externalId"] for v in made} >= set(self.runs), "An acknowledged event is missing."
        )
        print(
            f"Acknowledged: {len(self.batches)} appends ({statuses['ABORTED']} were cut off and ABORTED), "
            f"{len(self.edits)} edits, {len(self.runs)} events. {self.reads} explanations were checked meanwhile."
        )


async def run(trial: Trial, kills: int) -> None:
    random = Random(1)
    (trial.home / "headwater.yaml").write_text(WORKSPACE)
    trial.command("apply", str(trial.home / "headwater.yaml")).wait()
    create = [sys.executable, "-m", "headwater", "token", "create", "trial", "--admin"]
    token = subprocess.check_output(create, env=trial.env, text=True, stderr=subprocess.DEVNULL).strip()
    trial.client.headers["Authorization"] = f"Bearer {token}"
    trial.start()
    await trial.until_ready()
    await trial.turn_dials(0)
    steps = trial.append, trial.turn_dials, trial.edit, trial.report, trial.read
    clients = [asyncio.create_task(trial.keep(step)) for step in steps]
    waits = []
    for victim in itertools.islice(
        itertools.cycle(("server", "postmaster", "PostgreSQL", "everything")), kills
    ):
        # Wait until the clients are at work again, so that the kill interrupts something.
        appended = len(trial.batches)
        async with asyncio.timeout(60):
            while len(trial.batches) == appended:
                await asyncio.sleep(0.02)
        await asyncio.sleep(random.uniform(0, 0.5))
        trial.kill(victim)
        await asyncio.sleep(0.2)
        waits.append(await trial.until_ready())
    for client in clients:
        if not client.cancel():
            client.result()
    # An idle server takes up to 16 s to find that a sync's process died.
    await asyncio.sleep(20)
    await trial.verify()
    print(f"{kills} kills. Service returned within {max(waits) + 0.2:.1f} s at worst.")


async def main(kills: int) -> None:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as home:
        async with httpx.AsyncClient(base_url=f"http://127.0.0.1:{port}", timeout=60) as client:
            trial = Trial(Path(home), client, port)
            try:
                await run(trial, kills)
            finally:
                if trial.server:
                    trial.server.terminate()
                    trial.server.wait()
            if trial.faults:
                log = (trial.home / "server.log").read_text().splitlines()
                print(*{line[-400:] for line in log if "Unexpected" in line}, sep="\n", file=sys.stderr)
                raise SystemExit("\n".join(list(dict.fromkeys(trial.faults))[:20]))
    print("Nothing was lost, and no answer mixed two states.")


if __name__ == "__main__":
    asyncio.run(main(int(sys.argv[1]) if len(sys.argv) > 1 else 50))
