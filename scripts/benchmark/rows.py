"""Times a large sync through the real command, beside a bare COPY of the same rows."""

import csv
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Mapping
from pathlib import Path
from random import Random

import asyncpg
import orjson
import psutil

from headwater.model.records import SyncType
from headwater.writing.syncs.running import sync_rows
from headwater.writing.workspace.applying import apply_definitions
from headwater.writing.writer import Writer

ROWS = 1_000_000
COLUMNS = ("id", "name", "email", "city", "plan", "seats", "revenue", "active", "joined", "updated_at")

WORKSPACE = """
datasets: [{name: people, key: id, file: rows.csv}]
object_types:
  - name: Account
    primary_key: id
    properties: {id: text, name: text, email: text, city: text, plan: text, seats: integer, revenue: number,
                 active: boolean, joined: date, updated_at: timestamp}
    projections:
      - name: people
        dataset: people
        key_column: id
        columns: {name: name, email: email, city: city, plan: plan, seats: seats, revenue: revenue,
                  active: active, joined: joined, updated_at: updated_at}
groups:
  - {name: readers, members: [reader], view: {datasets: ["d*", "*hub", people], object_types: [Account], runs: ["*"]}}
"""


def write_files(folder: Path, rows: int) -> None:
    """Write the rows as CSV, and as the key and JSON that a bare COPY takes."""
    random = Random(1)
    with (folder / "rows.csv").open("w", newline="") as plain, (folder / "rows.tsv").open("wb") as keyed:
        writer = csv.writer(plain)
        writer.writerow(COLUMNS)
        for n in range(rows):
            day = f"20{random.randint(15, 26)}-{random.randint(1, 12):02}-{random.randint(1, 28):02}"
            row = (
                *(
                    f"a{n:07}",
                    f"Account {random.getrandbits(24):x}",
                    f"office{n}@example.com",
                    f"City {n % 900}",
                ),
                *(random.choice(("free", "team", "enterprise")), str(random.randint(1, 5000))),
                *(
                    f"{random.random() * 1e5:.2f}",
                    random.choice(("true", "false")),
                    day,
                    f"{day}T{n % 24:02}:15:00Z",
                ),
            )
            writer.writerow(row)
            keyed.write(b"%s\t%s\n" % (row[0].encode(), orjson.dumps(dict(zip(COLUMNS, row, strict=True)))))


async def bare_copies(url: str, folder: Path) -> tuple[float, float]:
    """Return the seconds that COPY takes into a keyed jsonb table, and into ten text columns without an index."""
    connection = await asyncpg.connect(url)
    await connection.execute(
        f"""CREATE TABLE keyed (key text PRIMARY KEY, data jsonb);
        CREATE TABLE plain ({" text, ".join(COLUMNS)} text)"""
    )
    await connection.execute("CHECKPOINT")
    start = time.perf_counter()
    await connection.copy_to_table("keyed", source=folder / "rows.tsv")
    middle = time.perf_counter()
    await connection.copy_to_table("plain", source=folder / "rows.csv", format="csv", header=True)
    end = time.perf_counter()
    await connection.execute("DROP TABLE keyed, plain; CHECKPOINT")
    await connection.close()
    return middle - start, end - middle


async def define(writer: Writer, folder: Path) -> None:
    (folder / "headwater.yaml").write_text(WORKSPACE)
    await apply_definitions(writer, folder / "headwater.yaml")


def snapshot(env: Mapping[str, str], folder: Path) -> tuple[float, float]:
    """Return the seconds and the peak megabytes of `headwater sync`, from start to exit."""
    start, peak = time.perf_counter(), 0
    command = [sys.executable, "-m", "headwater", "sync", "people", str(folder / "rows.csv")]
    process = psutil.Popen(command, env=os.environ | env, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        # The kernel's own peak would count the memory of this process, from which the command was forked.
        try:
            peak = max(peak, process.memory_info().rss)
        except psutil.NoSuchProcess:
            break
        time.sleep(0.02)
    if process.wait():
        raise SystemExit("The sync failed.")
    return time.perf_counter() - start, peak / 1e6


async def updates(writers: list[Writer], rows: int, rounds: int = 15) -> list[float]:
    """For each store, the median seconds of an UPDATE of 100 of its first `rows` rows."""
    random = Random(2)
    times: list[list[float]] = [[] for _ in writers]
    for _ in range(rounds):
        changed = [{"id": f"a{n:07}", "seats": random.randint(1, 9)} for n in random.sample(range(rows), 100)]
        for writer, taken in zip(writers, times, strict=True):
            start = time.perf_counter()
            synced = await sync_rows(writer, "people", None, SyncType.UPDATE, changed)
            taken.append(time.perf_counter() - start)
            if synced.run.error:
                raise SystemExit(synced.run.error)
    return [statistics.median(taken) for taken in times]
