"""Checks the rows behind TPC-H's results in PostgreSQL, and times one row's answer beside the query itself."""

import argparse
import asyncio
import os
import platform
import tempfile
import time
from collections.abc import Awaitable
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from statistics import median

import duckdb

from benchmark.main import run_sql, table
from headwater.model.access.viewers import OWNER
from headwater.settings import Settings
from headwater.store.db.database import open_database
from headwater.store.embedded.postgres import EmbeddedPostgres
from headwater.writing.writer import Writer
from tests.conftest import new_database
from tests.corpus import FOLDER
from tests.harness import Headwater
from tests.provenance import tpch
from tests.provenance.answers import row_cursors
from tests.provenance.trial import Tally, examine
from tests.provenance.warehouse import Warehouse, open_warehouse

_ANSWER = """query ($dataset: String!, $row: String) { dataset(name: $dataset, namespace: "default") {
  version { rows(first: 1, after: $row) { nodes { inputRows { replay reason inputs {
    dataset { name } role rows { totalCount nodes { index data } } } } } } } } }"""


@dataclass
class Timing:
    """One query's times, in seconds."""

    name: str
    first: float
    statements: list[int] = field(default_factory=list)
    """How many each question sent to the store, the first one included. Loading rows takes more."""
    answers: list[float] = field(default_factory=list)
    postgres: list[float] = field(default_factory=list)
    duckdb: list[float] = field(default_factory=list)
    input_rows: list[int] = field(default_factory=list)

    def beside(self, others: list[float]) -> float:
        return median(self.answers) / median(others)


async def seconds(work: Awaitable[object]) -> float:
    start = time.perf_counter()
    await work
    return time.perf_counter() - start


async def answer(hw: Headwater, dataset: str, cursor: str | None) -> int:
    """Ask for one row's whole answer, and return how many input rows it counts."""
    found = (await hw.one(_ANSWER, dataset=dataset, row=cursor))["version"]["rows"]["nodes"][0]["inputRows"]
    if found["replay"] != "VERIFIED":
        raise SystemExit(f"{dataset}: {found['replay']}: {found['reason']}")
    return sum(listed["rows"]["totalCount"] for listed in found["inputs"])


def open_duckdb(definitions: dict[str, str], folder: Path, threads: int) -> duckdb.DuckDBPyConnection:
    connection = duckdb.connect(config={"threads": threads})
    for name, columns in definitions.items():
        connection.execute(
            f"CREATE TABLE {name} ({columns}); COPY {name} FROM '{folder / name}.csv' (HEADER)"
        )
    return connection


async def time_query(
    hw: Headwater, warehouse: Warehouse, duck: duckdb.DuckDBPyConnection, name: str, sql: str, turns: int
) -> Timing:
    cursors = await row_cursors(hw, name)
    Random(name).shuffle(cursors)
    database = hw.writer.database
    sent = database.statements
    timing = Timing(name, await seconds(answer(hw, name, cursors[0])))
    timing.statements.append(database.statements - sent)
    await warehouse.select(sql)
    duck.execute(sql).fetchall()
    # In turns, so that noise hits all three alike.
    for turn in range(1, turns + 1):
        sent, start = database.statements, time.perf_counter()
        timing.input_rows.append(await answer(hw, name, cursors[turn % len(cursors)]))
        timing.answers.append(time.perf_counter() - start)
        timing.statements.append(database.statements - sent)
        timing.postgres.append(await seconds(warehouse.select(sql)))
        start = time.perf_counter()
        duck.execute(sql).fetchall()
        timing.duckdb.append(time.perf_counter() - start)
    return timing


def report(timings: list[Timing]) -> None:
    lines = [
        [
            timing.name.removeprefix("tpch_q"),
            f"{median(timing.input_rows):,.0f}",
            f"{timing.statements[0]}, then {max(timing.statements[1:])}",
            f"{timing.first * 1000:,.0f}",
            f"{median(timing.answers) * 1000:,.0f}",
            *(
                f"{median(of) * 1000:,.0f} ({timing.beside(of):.1f}×)"
                for of in (timing.postgres, timing.duckdb)
            ),
        ]
        for timing in timings
    ]
    heads = ("Query", "Input rows", "Statements", "First question", "Later question", "PostgreSQL", "DuckDB")
    table("Milliseconds (and a later question as a multiple of that)", heads, lines)
    for engine, ratios in {
        "PostgreSQL": [timing.beside(timing.postgres) for timing in timings],
        "DuckDB": [timing.beside(timing.duckdb) for timing in timings],
    }.items():
        print(
            f"\nBeside {engine}: median {median(ratios):.2f}×, from {min(ratios):.1f}× to {max(ratios):.1f}×. "
            f"{sum(ratio <= 2 for ratio in ratios)} of {len(ratios)} take at most 2×."
        )


async def measure(postgres_url: str, store_url: str, folder: Path, options: argparse.Namespace) -> None:
    definitions, queries = tpch.read_queries(options.corpus / "sql" / "tpch.json")
    tpch.generate(folder / "tpch", options.scale)
    # Large pages, since the check reads every row of an answer. The timed question takes the default page.
    # Long limits, so that a slow machine gives a slow first question and no refusal.
    limits = {"max_page_size": 20_000, "request_seconds": 600, "replay_seconds": 600}
    settings = Settings(database_url=store_url, home=folder, **limits)
    async with open_database(settings) as database, open_warehouse(postgres_url) as warehouse:
        hw = Headwater(Writer(database, OWNER, settings), folder)
        await tpch.load(hw, warehouse, definitions, queries, folder / "tpch")
        await run_sql(store_url, "VACUUM ANALYZE")
        with open_duckdb(definitions, folder / "tpch", options.threads) as duck:
            report(
                [await time_query(hw, warehouse, duck, *query, options.turns) for query in queries.items()]
            )
        if options.check:
            tally = Tally()
            for subject in tpch.SUBJECTS:
                await examine(hw, warehouse, subject, tally, rows=options.check, cells=3)
            print(f"\n{tally}", *tally.faults, sep="\n")
            if tally.faults:
                raise SystemExit(1)


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser("scripts/bench provenance", description=__doc__)
    parser.add_argument(
        "corpus", type=Path, nargs="?", default=FOLDER, help="the folder that has sql/tpch.json"
    )
    parser.add_argument("--scale", type=float, default=0.1, help="TPC-H's scale factor")
    parser.add_argument("--turns", type=int, default=5, help="timed questions for each query")
    parser.add_argument("--threads", type=int, default=2, help="for the query in DuckDB; a replay has 2")
    parser.add_argument("--check", type=int, default=1, metavar="ROWS", help="rows of each result to check")
    options = parser.parse_args(arguments)
    if not (options.corpus / "sql" / "tpch.json").exists():
        parser.error(f"{options.corpus} has no sql/tpch.json. Name the corpus's folder.")
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
    with (
        tempfile.TemporaryDirectory() as folder,
        EmbeddedPostgres(Path(folder), None, durable=False) as postgres,
        new_database(postgres.url) as (_, url),
    ):
        asyncio.run(measure(postgres.url, url, Path(folder), options))
