"""Sends a server of its own the most expensive requests that its limits let in, under a cap on memory and time.

For each it prints the answer, the peak memory of the worker and of its child processes, and the slowest of the small
reads that another client makes meanwhile. It fails if the server dies, or a case exceeds a bound on memory or time.
It needs Linux.
"""

import argparse
import gzip
import os
import resource
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import count
from multiprocessing import get_context
from multiprocessing.synchronize import Event
from pathlib import Path
from typing import Any

import httpx
import orjson
import psutil

from headwater.store.embedded import EmbeddedPostgres

# The cap is on address space, of which threads reserve much more than they use.
ADDRESS_SPACE, MOST_MEGABYTES, LONGEST_READ_SECONDS, LONGEST_SECONDS = 5 * 2**30, 1000, 1.0, 35
BODY, VALUES = 30 * 2**20, 2_400_000
SQLFLOW, EVENTS = "/sqlflow/generation/sqlflow/graph", "/api/v1/lineage/batch"
HEADWATER = (sys.executable, "-m", "headwater")
WORKSPACE = """
datasets: [{name: people, key: id}]
object_types:
  - {name: Person, primary_key: id, properties: {id: text, name: text, pulse: {type: number, telemetry: true}},
     projections: [{name: people, dataset: people, key_column: id, columns: {name: name}}]}
groups:
  - {name: viewers, members: [viewer], view: &all {datasets: "*", object_types: "*", dashboards: "*", pipelines: "*"}}
  - {name: writers, members: [writer], view: *all, write: *all, edit: *all, ingest: *all}
"""


@dataclass(frozen=True)
class Case:
    name: str
    body: Callable[[], bytes]
    who: str = "viewer"
    path: str = "/graphql"
    headers: dict[str, str] = field(default_factory=dict)
    at_once: int = 1


def operation(query: str, **variables: Any) -> bytes:
    return orjson.dumps({"query": query, "variables": variables})


def aliased(selection: str, times: int) -> str:
    """Repeat a selection under aliases. `#` in it stands for a number that changes from alias to alias."""
    return " ".join(f"a{n}: {selection.replace('#', str(n % 1000 + 1))}" for n in range(times))


def repeated(item: bytes, times: int) -> bytes:
    return b"[" + (item + b",") * (times - 1) + item + b"]"


def with_variable(value: bytes) -> bytes:
    return b'{"query": "{ __typename }", "variables": {"v": %s}}' % value


def words(size: int = BODY) -> str:
    return " ".join(f"w{n:x}" for n in range(size // 8))


def lineage_event(job: str, outputs: list[Any], **facets: Any) -> dict[str, Any]:
    event = {
        "eventType": "COMPLETE",
        "eventTime": "2026-01-01T00:00:00Z",
        "run": {"runId": job},
        "outputs": outputs,
    }
    return event | {"job": {"namespace": "n", "name": job, "facets": facets}}


def wide_dataset(columns: int) -> dict[str, Any]:
    fields = [{"name": f"c{n}", "type": "text"} for n in range(columns)]
    return {"namespace": "n", "name": "wide", "facets": {"schema": {"fields": fields}}}


def cases() -> Iterator[Case]:
    big, people = (
        'asset(kind: DASHBOARD, name: "big")',
        'objectType(name: "Person") { objects(first: 1000) { nodes',
    )
    analyze = "query($s: String!) { analyzeSql(sql: $s) { problems { message } } }"
    stars = "WITH t0 AS (SELECT 1 AS a)" + "".join(
        f", t{n + 1} AS (SELECT *, *, * FROM t{n})" for n in range(30)
    )
    for name, query in {
        "6,000 aliases of a 1 MB description": f"{{ {big} {{ {aliased('description', 6000)} }} }}",
        "250 of them, which fit": f"{{ {big} {{ {aliased('description', 250)} }} }}",
        "1,000 pages that each read it": f"{{ {aliased('assets(first: #) { nodes { name } }', 1000)} }}",
        "6,000 aliases on 1,000 objects": f"{{ {people} {{ {aliased('properties', 6000)} }} }} }} }}",
        "a 1 MB alias on 1,000 objects": f"{{ {people} {{ {'k' * 2**20}: key }} }} }} }}",
        "6,000 aliases of 100,000 tags": f'{{ asset(kind: DASHBOARD, name: "tagged") {{ {aliased("tags", 6000)} }} }}',
    }.items():
        yield Case(name, lambda query=query: operation(query))
    yield Case(
        "8 answers of 250 MB at once",
        lambda: operation(f"{{ {big} {{ {aliased('description', 250)} }} }}"),
        at_once=8,
    )
    yield Case("30 MB of [],", lambda: with_variable(repeated(b"[]", BODY // 3)))
    yield Case("30 MB of [], as events", lambda: repeated(b"[]", BODY // 3), path=EVENTS)
    yield Case(
        "30 MB of [], gzipped",
        lambda: gzip.compress(repeated(b"[]", BODY // 3)),
        headers={"Content-Encoding": "gzip"},
    )
    nested = b'{"a":' * 10 + b"0" + b"}" * 10
    yield Case("as many objects as may come", lambda: with_variable(repeated(nested, VALUES // 11)))
    yield Case("8 of those at once", lambda: with_variable(repeated(nested, VALUES // 11)), at_once=8)
    yield Case("as many events as may come", lambda: repeated(b"{}", 100_000), path=EVENTS)
    for name, query in {
        "a name": "query($s: String!) { dataset(name: $s) { name } }",
        "a name, 1,000 times": f"query($s: String!) {{ {aliased('dataset(name: $s) { name }', 1000)} }}",
        "a property of 1,000 objects": f"query($s: String!) {{ {people} {{ value(property: $s) }} }} }} }}",
        "a search": "query($s: String!) { search(text: $s) { totalCount } }",
        "a cursor": "query($s: String!) { datasets(after: $s) { totalCount } }",
        "an id": "query($s: ID!) { node(id: $s) { id } }",
        "a namespace": 'query($s: String!) { dataset(name: "people", namespace: $s) { name } }',
        "a dialect": 'query($s: String!) { analyzeSql(sql: "", dialect: $s) { problems { message } } }',
        "SQL": analyze,
    }.items():
        yield Case(f"30 MB as {name}", lambda query=query: operation(query, s=words()))
    yield Case(
        "30 MB of SELECT a, a, ...", lambda: operation(analyze, s="SELECT " + "a," * (BODY // 2) + "a")
    )
    yield Case("SQL whose stars multiply", lambda: operation(analyze, s=f"{stars} SELECT * FROM t30"))
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    yield Case("30 MB of form fields", lambda: b"a=1&" * (BODY // 4), path=SQLFLOW, headers=form)
    yield Case("30 MB of form escapes", lambda: b"other=" + b"%41" * (BODY // 3), path=SQLFLOW, headers=form)
    kinds = "query($k: [AssetKind!]) { assets(kinds: $k) { totalCount } }"
    yield Case("a list of 2.4 million enums", lambda: operation(kinds, k=["DATASET"] * VALUES))

    sync = 'mutation($r: [JSON!]!) { syncRows(dataset: "wide", rows: $r) { status } }'
    yield Case(
        "a sync of 30 MB",
        lambda: operation(sync, r=[{f"column_{c}": f"cell {n}" for c in range(10)} for n in range(125_000)]),
        "writer",
    )
    points = """mutation($p: [PointInput!]!) {
      appendTelemetry(type: "Person", key: "1", property: "pulse", points: $p) { id } }"""
    yield Case(
        "500,000 points",
        lambda: operation(points, p=[{"at": "2026-01-01T00:00:00Z", "value": 1}] * 500_000),
        "writer",
    )
    unset = 'mutation($u: [String!]) { editObject(type: "Person", key: "1", unset: $u) { id } }'
    yield Case(
        "2.4 million properties", lambda: operation(unset, u=[f"p{n}" for n in range(VALUES)]), "writer"
    )
    tags = 'mutation($t: [String!]) { createDashboard(name: "more", tags: $t) { id } }'
    yield Case("2.4 million tags", lambda: operation(tags, t=[f"t{n}" for n in range(VALUES)]), "writer")
    ends = {"fromEntity": {"type": "table", "name": "people"}, "toEntity": {"type": "table", "name": "copy"}}
    yield Case(
        "30 MB as the SQL of an edge",
        lambda: orjson.dumps({"edge": ends | {"lineageDetails": {"sqlQuery": f"@ {words()}"}}}),
        "writer",
        "PUT /api/v1/lineage",
    )
    read = '{ dataset(name: "copy") { lineage { edges { derivations { capture } } } } }'
    yield Case("reading that edge", lambda: operation(read))
    script = 'mutation($s: String!) { importSql(sql: $s, origin: "long") { problems { message } } }'
    commented = f"CREATE VIEW long AS SELECT id /* a@b {words(BODY // 3)} */ FROM people"
    yield Case("10 MB of comment in an import", lambda: operation(script, s=commented), "writer")
    yield Case(
        "10 MB of comment in an event",
        lambda: orjson.dumps(
            [lineage_event("long", [{"namespace": "n", "name": "t"}], sql={"query": commented})]
        ),
        "writer",
        EVENTS,
    )
    yield Case(
        "an event with 200,000 columns",
        lambda: orjson.dumps([lineage_event("wide", [wide_dataset(200_000)])]),
        "writer",
        EVENTS,
    )
    yield Case(
        "30 MB of events",
        lambda: orjson.dumps(
            [lineage_event(f"j{n}", [{"namespace": "n", "name": "t"}], plan="x" * 3000) for n in range(9000)]
        ),
        "writer",
        EVENTS,
    )


def prepare(folder: Path, env: dict[str, str]) -> dict[str, str]:
    """Fill the store with what the cases ask about, and return a token for each principal."""
    (folder / "headwater.yaml").write_text(WORKSPACE)
    (folder / "people.csv").write_text("id,name\n" + "".join(f"{n},Person {n}\n" for n in range(1000)))

    def run(*arguments: object) -> str:
        command = [*HEADWATER, *map(str, arguments)]
        return subprocess.check_output(command, env=env, stderr=subprocess.DEVNULL, text=True).strip()

    run("apply", folder / "headwater.yaml")
    run("sync", "people", folder / "people.csv")
    tokens = {name: run("token", "create", name) for name in ("viewer", "writer")}
    tokens["admin"] = run("token", "create", "admin", "--admin")
    setup = """mutation($d: String, $t: [String!]) { a: createDashboard(name: "big", description: $d) { id }
      b: createDashboard(name: "tagged", tags: $t) { id } }"""
    with server(env) as (_, url):
        body = operation(setup, d="x" * 2**20, t=[f"{n:x}" for n in range(100_000)])
        assert send(url, tokens["admin"], Case("setup", bytes), body) == "200"
    return tokens


@contextmanager
def server(env: dict[str, str]) -> Iterator[tuple[psutil.Process, str]]:
    with psutil.Popen(
        [*HEADWATER, "serve", "--port", "0"], env=env, stdout=subprocess.PIPE, text=True
    ) as process:
        process.rlimit(resource.RLIMIT_AS, (ADDRESS_SPACE, ADDRESS_SPACE))
        try:
            yield process, process.stdout.readline().split()[-1].removesuffix("/graphql")
        finally:
            process.terminate()


def send(url: str, token: str, case: Case, body: bytes) -> str:
    """Send a case, and return the status, error code and size of its answer, which is not kept."""
    method, _, path = case.path.rpartition(" ")
    headers = {
        "Authorization": f"Bearer {token}",
        "Content-Type": "application/json",
        "Accept-Encoding": "identity",
    }
    start, size = b"", 0
    with httpx.stream(
        method or "POST",
        url + path,
        content=body,
        headers=headers | case.headers,
        timeout=120,
        trust_env=False,
    ) as answer:
        for piece in answer.iter_bytes():
            start, size = start or piece, size + len(piece)
    codes = [
        code
        for code in ("LIMIT_EXCEEDED", "INTERNAL_SERVER_ERROR", "BAD_USER_INPUT", "NOT_FOUND")
        if code.encode() in start
    ]
    return " ".join([str(answer.status_code), *codes[:1], f"{size / 1e6:.0f} MB" * (size > 1e6)]).strip()


def watch(pid: int, url: str, token: str, ready: Event, done: Event, results: Any) -> None:
    """Measure the server's peak memory and its slowest small read, until `done` is set.

    It runs in a process of its own, so that sending a case does not slow it.
    """
    worker, slowest, peak = psutil.Process(pid), [0.0], 0

    def keep_reading() -> None:
        with httpx.Client(
            headers={"Authorization": f"Bearer {token}"}, timeout=120, trust_env=False
        ) as client:
            for turn in count():
                began = time.perf_counter()
                client.post(
                    f"{url}/graphql", json={"query": '{ dataset(name: "people") { rowCount } }'}
                ).raise_for_status()
                slowest.append(time.perf_counter() - began if turn else 0)
                ready.set()
                if done.wait(0.01):
                    return

    reading = threading.Thread(target=keep_reading)
    reading.start()
    while reading.is_alive():
        with suppress(psutil.Error):
            peak = max(
                peak, sum(process.memory_info().rss for process in (worker, *worker.children(recursive=True)))
            )
        time.sleep(0.02)
    results.put((peak / 1e6, max(slowest)))


def measure(
    process: psutil.Process, url: str, tokens: dict[str, str], case: Case
) -> tuple[str, float, float, float]:
    body, context = case.body(), get_context("spawn")
    ready, done, results = context.Event(), context.Event(), context.Queue()
    watcher = context.Process(target=watch, args=(process.pid, url, tokens["admin"], ready, done, results))
    watcher.start()
    ready.wait(60)
    began = time.perf_counter()
    try:
        with ThreadPoolExecutor(case.at_once) as threads:
            answers = set(threads.map(lambda _: send(url, tokens[case.who], case, body), range(case.at_once)))
    finally:
        seconds = time.perf_counter() - began
        done.set()
    return ", ".join(sorted(answers)), seconds, *results.get(timeout=120)


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench costly-requests", description=__doc__)
    parser.add_argument("texts", nargs="*", metavar="TEXT", help="run only the cases whose names hold one")
    texts = parser.parse_args(arguments).texts
    failed = []
    with (
        tempfile.TemporaryDirectory() as folder,
        EmbeddedPostgres(Path(folder, "home"), durable=False) as postgres,
    ):
        env = os.environ | {"HEADWATER_DATABASE_URL": postgres.url}
        tokens = prepare(Path(folder), env)
        print(
            "| Request | By | Answer | Seconds | Peak MB | Slowest other read, ms |\n|---|---|---|---|---|---|"
        )
        for case in cases():
            if texts and not any(text in case.name for text in texts):
                continue
            # A server for each, since memory that Python has kept would hide what the next case takes.
            with server(env) as (process, url):
                answer, seconds, peak, slowest = measure(process, url, tokens, case)
            print(
                f"| {case.name} | {case.who} | {answer} | {seconds:.1f} | {peak:.0f} | {slowest * 1000:.0f} |",
                flush=True,
            )
            within = peak < MOST_MEGABYTES and slowest < LONGEST_READ_SECONDS and seconds < LONGEST_SECONDS
            if not within or "INTERNAL" in answer:
                failed.append(case.name)
    if failed:
        sys.exit(f"Past a bound: {'; '.join(failed)}")
