"""Times reads while a large sync, editors, an import and events all write, and again without them."""

import asyncio
import itertools
import os
import statistics
import sys
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from multiprocessing import get_context
from multiprocessing.synchronize import Event
from pathlib import Path
from random import Random
from typing import Any

from benchmark import queries
from benchmark.catalog import name_of
from benchmark.client import Call, Connection, answer_of

EDITORS, SENDERS, STATEMENTS = 30, 4, 2000
# Seconds between one client's requests, since real clients pause too.
_READ_PAUSE, _WRITE_PAUSE = 0.01, 0.1

_EDIT = 'mutation($key: String!, $set: JSON) { editObject(type: "Account", key: $key, set: $set) { key } }'
_IMPORT = 'mutation($sql: String!) { importSql(sql: $sql, origin: "views.sql") { problems { message } } }'


@dataclass(frozen=True)
class Reads:
    milliseconds: list[float]

    @property
    def cells(self) -> list[str]:
        times = sorted(self.milliseconds)
        figures = statistics.median(times), times[int(len(times) * 0.99)], times[-1]
        return [f"{len(times):,}", *(f"{figure:.1f}" for figure in figures)]


def _questions(datasets: int) -> list[str]:
    """The reader's queries: about other datasets, and about the very objects that are being synced and edited."""
    walk = "lineage(upstreamDepth: 4, downstreamDepth: 0) { nodes { depth asset { name } } }"
    explained = "lineage { properties { name value source { key } origins { columns { name } } } }"
    return [
        f'{{ dataset(name: "{name_of(datasets)}") {{ name rowCount {walk} }} }}',
        '{ dataset(name: "people") { rowCount columns { name } } }',
        f'{{ object(type: "Account", key: "a0000007") {{ {explained} }} }}',
    ]


async def _keep_reading(call: Call, ready: Event, done: Event) -> list[float]:
    connection, times = await Connection.open(call), []
    for _ in range(100):
        await connection.send()
    ready.set()
    while not done.is_set():
        start = time.perf_counter()
        await connection.send()
        times.append((time.perf_counter() - start) * 1000)
        await asyncio.sleep(_READ_PAUSE)
    return times


def _read(port: int, token: str, datasets: int, ready: Event, done: Event, results: Any) -> None:
    # In its parent's session, it would share processor time with the sync's command and the writing clients.
    os.setsid()
    asked = itertools.cycle(_questions(datasets))
    call = Call(port, "/graphql", lambda: {"query": next(asked)}, token)
    results.put(asyncio.run(_keep_reading(call, ready, done)))


@contextmanager
def reading(port: int, token: str, datasets: int) -> Iterator[Reads]:
    """Keep reading while the block runs, and fill in the times after it.

    The reader has a process of its own, so that the writing clients do not delay it.
    """
    context, reads = get_context("spawn"), Reads([])
    ready, done, results = context.Event(), context.Event(), context.Queue()
    process = context.Process(target=_read, args=(port, token, datasets, ready, done, results), daemon=True)
    process.start()
    try:
        ready.wait(60)
        yield reads
    finally:
        done.set()
    reads.milliseconds.extend(results.get(timeout=60))
    process.join()


def _script(round_: int) -> str:
    """A SQL script of views, in which every statement differs from that of the round before."""
    return ";\n".join(
        f"CREATE VIEW report.v{n} AS SELECT c1, c2 || '{round_}' AS c2 FROM {name_of(n + 1)} WHERE c3 > ''"
        for n in range(STATEMENTS)
    )


async def _keep_writing(call: Call, kind: str, done: asyncio.Event, outcomes: Counter[str]) -> None:
    connection = await Connection.open(call)
    while not done.is_set():
        status, answer = await connection.exchange()
        if b"UNAVAILABLE" in answer or status == 503:
            outcomes[f"{kind} told to try again"] += 1
        else:
            connection.check(status, answer)
            outcomes[kind] += 1
        await asyncio.sleep(_WRITE_PAUSE)
    connection.close()


async def writing(port: int, token: str, sync: Callable[[], Awaitable[None]]) -> Counter[str]:
    """Send edits, imports and events for as long as the sync runs, and return how many there were."""
    random, rounds = Random(3), itertools.count(time.time_ns())

    def edit() -> Any:
        changed = {"key": f"a{random.randrange(1000):07}", "set": {"seats": random.randrange(10**6)}}
        return {"query": _EDIT, "variables": changed}

    def script() -> Any:
        return {"query": _IMPORT, "variables": {"sql": _script(next(rounds))}}

    calls = [
        *[("edits", Call(port, "/graphql", edit, token))] * EDITORS,
        ("imports", Call(port, "/graphql", script, token)),
        *[("events", Call(port, "/api/v1/lineage", queries.events(), token))] * SENDERS,
    ]
    done, outcomes = asyncio.Event(), Counter[str]()
    async with asyncio.TaskGroup() as clients:
        for kind, call in calls:
            clients.create_task(_keep_writing(call, kind, done, outcomes))
        await sync()
        done.set()
    return outcomes


def change_rows(folder: Path) -> None:
    """Move the first row to the end, so that the next sync is not skipped as unchanged."""
    heading, first, rest = (folder / "rows.csv").read_bytes().split(b"\n", 2)
    (folder / "rows.csv").write_bytes(b"%s\n%s%s\n" % (heading, rest, first))


async def sync_by_command(env: Mapping[str, str], folder: Path) -> None:
    command = [sys.executable, "-m", "headwater", "sync", "people", str(folder / "rows.csv")]
    process = await asyncio.create_subprocess_exec(
        *command, env=os.environ | env, stdout=asyncio.subprocess.DEVNULL
    )
    if await process.wait():
        raise SystemExit("The sync failed.")


async def sync_in_server(port: int, token: str) -> None:
    async def ask(query: str) -> Any:
        return (await answer_of(Call(port, "/graphql", lambda: {"query": query}, token)))["data"]

    run = (await ask('mutation { syncDataset(dataset: "people", wait: 0) { id status } }'))["syncDataset"]
    while run["status"] == "IN_PROGRESS":
        await asyncio.sleep(0.5)
        run = (await ask(f'{{ node(id: "{run["id"]}") {{ id ... on Sync {{ status }} }} }}'))["node"]
    if run["status"] != "COMMITTED":
        raise SystemExit("The sync failed.")
