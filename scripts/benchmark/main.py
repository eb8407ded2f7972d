"""Builds a large catalog and one a tenth of its size, and measures Headwater beside other servers in one run."""

import argparse
import asyncio
import os
import platform
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Mapping
from contextlib import AsyncExitStack, ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import asyncpg

from benchmark import STANDALONE, catalog, client, contention, queries, rivals, rows, servers
from benchmark.client import Call
from headwater.model.access.viewers import OWNER
from headwater.settings import Settings
from headwater.store.db.database import open_database
from headwater.store.embedded import EmbeddedPostgres
from headwater.writing.writer import Writer

PARTS = {
    "rows": "large syncs; it also builds the stores that the other parts use",
    "reads": "queries, beside PostGraphile, which needs Node 22 or later on PATH",
    "events": "receiving OpenLineage events",
    "contention": "reads beside heavy writing",
}


@dataclass(frozen=True)
class Store:
    """One of the benchmark's two databases, with the folder of its files."""

    name: str
    url: str
    datasets: int
    rows: int
    folder: Path

    @property
    def env(self) -> Mapping[str, str]:
        # The stock executor, with 32 clients asking for the largest answers, would run into the limit.
        limits = {"HEADWATER_REQUEST_SECONDS": "600"}
        return {"HEADWATER_DATABASE_URL": self.url, "HEADWATER_HOME": str(self.folder), **limits}

    def token(self, *arguments: str) -> str:
        command = [sys.executable, "-m", "headwater", "token", "create", *arguments]
        return subprocess.check_output(
            command, env=os.environ | self.env, text=True, stderr=subprocess.DEVNULL
        ).strip()


def table(title: str, heads: Iterable[str], lines: Iterable[Iterable[object]]) -> None:
    """Print a Markdown table under a heading."""
    heads = list(heads)
    print(f"\n### {title}\n\n| {' | '.join(heads)} |\n|{'---|' * len(heads)}")
    for line in lines:
        print(f"| {' | '.join(map(str, line))} |", flush=True)


async def run_sql(url: str, *statements: str) -> None:
    connection = await asyncpg.connect(url, server_settings={"search_path": "headwater"})
    for statement in statements:
        await connection.execute(statement)
    await connection.close()


async def build(admin_url: str, stores: list[Store]) -> None:
    """Create and fill each store, and time its syncs."""
    lines = []
    async with AsyncExitStack() as stack:
        writers = []
        for store in stores:
            store.folder.mkdir(exist_ok=True)
            await run_sql(admin_url, f"DROP DATABASE IF EXISTS {store.name}", f"CREATE DATABASE {store.name}")
            settings = Settings(database_url=store.url)
            writers.append(Writer(await stack.enter_async_context(open_database(settings)), OWNER, settings))
            print(f"{store.name}: {await catalog.fill(writers[-1].database, store.datasets)}", flush=True)
            await run_sql(store.url, rivals.FUNCTIONS, "VACUUM ANALYZE")
            rows.write_files(store.folder, store.rows)
            await rows.define(writers[-1], store.folder)
            keyed, plain = await rows.bare_copies(store.url, store.folder)
            seconds, megabytes = rows.snapshot(store.env, store.folder)
            await run_sql(store.url, "VACUUM ANALYZE")
            copies = f"{keyed:.1f} s ({seconds / keyed:.1f}×)", f"{plain:.1f} s ({seconds / plain:.1f}×)"
            lines.append([f"{store.rows:,}", f"{seconds:.1f} s", f"{megabytes:.0f} MB", *copies])
        updates = await rows.updates(writers, min(store.rows for store in stores))
    heads = ("Rows", "Snapshot", "Peak memory", "COPY, keyed jsonb", "COPY, bare text", "UPDATE of 100 rows")
    table(
        "Syncs",
        heads,
        ([*line, f"{update * 1000:.0f} ms"] for line, update in zip(lines, updates, strict=True)),
    )


def asking(port: int, query: str, token: str = "") -> Call:
    return Call(port, "/graphql", lambda: {"query": query}, token)


async def reads(
    stack: ExitStack, large: Store, small: Store, folder: Path, seconds: float, load: bool
) -> None:
    owner, reader, small_owner = (
        large.token("admin", "--admin"),
        large.token("reader"),
        small.token("admin", "--admin"),
    )
    # A server for each, since one that is asked twice as often has warmer caches.
    ours, restricted, tenth = (servers.headwater(stack, store.env) for store in (large, large, small))
    stock, floor = servers.rival(stack, "stock", large.env), servers.rival(stack, "floor", large.env)
    theirs = servers.postgraphile(
        stack, folder / "postgraphile", parse_qs(urlsplit(large.url).query)["host"][0], large.name
    )
    names = (
        "Headwater",
        "Restricted",
        "Stock executor",
        "PostGraphile",
        "asyncpg + orjson",
        "Tenth of the catalog",
    )
    medians, tails, rates = [], [], []
    for question, in_tenth in zip(
        queries.questions(large.datasets), queries.questions(small.datasets), strict=True
    ):
        calls = {
            "Headwater": asking(ours, question.headwater, owner),
            "Restricted": asking(restricted, question.headwater, reader),
            "Stock executor": asking(stock, question.headwater, owner),
        }
        if question.postgraphile:
            calls["PostGraphile"] = asking(theirs, question.postgraphile)
        if question.floor:
            calls["asyncpg + orjson"] = Call(floor, "/read", lambda body=question.floor: body)
        answers = {name: queries.comparable(await client.answer_of(call)) for name, call in calls.items()}
        if differing := [name for name, answer in answers.items() if answer != answers["Headwater"]]:
            raise SystemExit(f"{question.label}: {differing} answered otherwise than Headwater.")
        label = f"{question.label} ({queries.size_of(answers['Headwater']):,})"
        if question.small:
            calls["Tenth of the catalog"] = asking(tenth, in_tenth.headwater, small_owner)
        times = dict(zip(calls, await client.latencies(list(calls.values()), seconds), strict=True))
        base = times["Headwater"][0]
        cells = (f"{times[n][0]:.1f} ({times[n][0] / base:.2f}×)" if n in times else "" for n in names[1:])
        medians.append([label, f"{base:.1f}", *cells])
        tails.append([label, *(f"{times[n][1]:.1f}" if n in times else "" for n in names)])
        if load:
            rates.append(
                [
                    label,
                    *[
                        f"{await client.throughput(calls[n], seconds / 2):.0f}" if n in calls else ""
                        for n in names[:5]
                    ],
                ]
            )
        print(*medians[-1], sep="\t", file=sys.stderr)
    table("Median milliseconds, one client (and as a multiple of Headwater's)", ("Query", *names), medians)
    table("99th percentile, milliseconds", ("Query", *names), tails)
    table("Answers a second, 32 clients", ("Query", *names[:5]), rates)


async def events(stack: ExitStack, store: Store, seconds: float) -> None:
    ours = Call(
        servers.headwater(stack, store.env),
        "/api/v1/lineage",
        queries.events(),
        store.token("admin", "--admin"),
    )
    bare = Call(servers.rival(stack, "floor", store.env), "/insert", queries.events())
    # Not timed: each job's first run brings new lineage, which later runs only repeat.
    await client.throughput(ours, seconds * 2)
    # In turns, so that noise hits both alike.
    turns = [[await client.throughput(call, seconds / 2) for call in (ours, bare)] for _ in range(7)]
    rates = [statistics.median(samples) for samples in zip(*turns, strict=True)]
    line = [*(f"{rate:.0f}" for rate in rates), f"{rates[0] / rates[1]:.2f}"]
    table(
        "OpenLineage events a second, 32 clients", ("Headwater", "A route that only inserts", "Ratio"), [line]
    )


async def contended(stack: ExitStack, store: Store) -> None:
    """Time reads beside writers, and then for as long without them."""
    # With the default time limit, so that writers give up as they would in use.
    port = servers.headwater(stack, {**store.env, "HEADWATER_REQUEST_SECONDS": "30"})
    owner, reader, lines = store.token("admin", "--admin"), store.token("reader"), []
    for place, sync in {
        "by the command": partial(contention.sync_by_command, store.env, store.folder),
        "in the server": partial(contention.sync_in_server, port, owner),
    }.items():
        contention.change_rows(store.folder)
        with contention.reading(port, reader, store.datasets) as busy:
            start = time.perf_counter()
            outcomes = await contention.writing(port, owner, sync)
            seconds = time.perf_counter() - start
        await run_sql(store.url, "VACUUM", "CHECKPOINT")
        # For as long, since a longer run meets a slower read by chance alone.
        with contention.reading(port, reader, store.datasets) as quiet:
            await asyncio.sleep(seconds)
        ratio = max(busy.milliseconds) / max(quiet.milliseconds)
        done = ", ".join(f"{count:,} {what}" for what, count in sorted(outcomes.items()))
        lines.append([f"Sync {place}, {seconds:.0f} s: {done}", *busy.cells, f"{ratio:.1f}×"])
        lines.append(["Nothing, for as long", *quiet.cells, ""])
    heads = ("Beside", "Reads", "Median", "99th percentile", "Slowest", "Ratio of the slowest")
    table("Milliseconds of a read beside writers", heads, lines)


def _listing(title: str, entries: Mapping[str, str]) -> str:
    return "\n".join([title, *(f"  {name:17}{summary}" for name, summary in entries.items())])


def parse(arguments: list[str]) -> argparse.Namespace:
    others = "other benchmarks, each run alone as `scripts/bench NAME [ARGUMENTS]` and with its own --help:"
    parser = argparse.ArgumentParser(
        prog="scripts/bench",
        description=__doc__,
        epilog=f"{_listing('parts:', PARTS)}\n\n{_listing(others, STANDALONE)}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("parts", nargs="*", default=list(PARTS), metavar="PART", help="all, unless given")
    parser.add_argument("--folder", type=Path, help="keep the databases here, to run parts again")
    parser.add_argument("--seconds", type=float, default=3, help="for each query")
    parser.add_argument("--no-load", action="store_true", help="leave out the runs with 32 clients")
    options = parser.parse_args(arguments)
    if unknown := [part for part in options.parts if part not in PARTS]:
        parser.error(f"{unknown[0]!r} is not one of {', '.join(PARTS)}. See --help for the other benchmarks.")
    return options


async def run(options: argparse.Namespace) -> None:
    with ExitStack() as stack:
        folder = options.folder or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        url = stack.enter_context(EmbeddedPostgres(folder / "home")).url
        large, small = (
            Store(
                name,
                url.replace("/postgres?", f"/{name}?"),
                catalog.DATASETS // part,
                rows.ROWS // part,
                folder / name,
            )
            for name, part in (("large", 1), ("small", 10))
        )
        print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
        if "rows" in options.parts:
            await build(url, [small, large])
        if "reads" in options.parts:
            await reads(stack, large, small, folder, options.seconds, not options.no_load)
        if "events" in options.parts:
            await events(stack, large, options.seconds)
        if "contention" in options.parts:
            await contended(stack, large)


def main(arguments: list[str]) -> None:
    asyncio.run(run(parse(arguments)))
