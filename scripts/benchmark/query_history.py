"""Times `headwater import queries` on a generated history, beside Python's csv module merely reading the file."""

import argparse
import csv
import os
import random
import subprocess
import sys
import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from headwater.store.embedded import EmbeddedPostgres

TABLES, COLUMNS, SHAPES = 1000, 12, 3000
START = datetime(2026, 3, 1, tzinfo=UTC)
SNOWFLAKE = ("QUERY_ID", "QUERY_TEXT", "DATABASE_NAME", "SCHEMA_NAME", "SESSION_ID", "USER_NAME")


def templates() -> Iterator[str]:
    """One in ten writes."""
    pick = random.Random(1)
    for number in range(SHAPES):
        target, a, b = (f"t{n}" for n in pick.sample(range(TABLES), 3))
        x, y, z = (f"c{n}" for n in pick.sample(range(COLUMNS), 3))
        query = (
            f"SELECT a.{x}, sum(b.{z}) FROM {a} a JOIN {b} b ON a.c0 = b.c0 "
            f"WHERE a.{y} IN ({{keys}}) AND b.{y} > {{number}} AND b.{x} <> 'name {{number}}' GROUP BY 1"
        )
        yield (
            query if number % 10 else f"INSERT INTO {target} ({x}, {y}) {query}"
        ) + " /* request {number} */"


def write_history(path: Path, lines: int, form: str) -> None:
    pick, shapes = random.Random(2), list(templates())
    with path.open("w", newline="") as file:
        rows = csv.writer(file)
        rows.writerows([[*SNOWFLAKE, "EXECUTION_STATUS", "START_TIME"]] if form == "snowflake" else [])
        for number in range(lines):
            keys = ", ".join(str(pick.randrange(9999)) for _ in range(pick.randint(1, 5)))
            sql = pick.choice(shapes).format(keys=keys, number=number)
            at, session = f"{START + timedelta(seconds=number):%Y-%m-%d %H:%M:%S}.000", number // 50
            user = f"user{session % 40}"
            if form == "snowflake":
                rows.writerow(
                    [f"01b2-{number}", sql, "DW", "PUBLIC", session, user, "SUCCESS", f"{at} +0000"]
                )
            else:
                entry = [
                    f"{at} UTC",
                    user,
                    "dw",
                    1,
                    "",
                    f"69a38180.{session:x}",
                    number % 50 + 1,
                    "idle",
                    "",
                    "",
                    0,
                ]
                rows.writerow([*entry, "LOG", "00000", f"statement: {sql}", *[""] * 12])


def run(env: dict[str, str], *arguments: str | Path) -> tuple[float, float]:
    """Return a command's seconds, and the peak memory of its own process in MB."""
    start = time.perf_counter()
    child = subprocess.Popen(
        [sys.executable, "-m", "headwater", *arguments], env=env, stdout=subprocess.DEVNULL
    )
    _, status, used = os.wait4(child.pid, 0)
    if status:
        raise SystemExit(f"headwater {arguments[0]} failed")
    return time.perf_counter() - start, used.ru_maxrss / (1 << (20 if sys.platform == "darwin" else 10))


def measure(folder: Path, url: str, lines: int, form: str) -> str:
    env = os.environ | {"HEADWATER_HOME": str(folder / "home"), "HEADWATER_DATABASE_URL": url}
    columns = ", ".join(f"c{n} int" for n in range(COLUMNS))
    tables, history = folder / "tables.sql", folder / "history.csv"
    tables.write_text("".join(f"CREATE TABLE dw.public.t{n} ({columns});\n" for n in range(TABLES)))
    write_history(history, lines, form)
    run(env, "import", "sql", tables)
    start = time.perf_counter()
    with history.open(newline="") as file:
        assert sum(1 for _ in csv.reader(file)) >= lines
    bare = time.perf_counter() - start
    seconds, megabytes = run(env, "import", "queries", history)
    listing, _ = run(env, "unused")
    size = history.stat().st_size / 1e6
    took = f"{seconds:.1f} s ({seconds / bare:.0f}×)"
    return f"{lines:,} | {size:.0f} MB | {bare:.2f} s | {took} | {megabytes:.0f} MB | {listing:.1f} s"


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench query-history", description=__doc__)
    parser.add_argument("lines", nargs="?", type=int, default=1_000_000, help="default: %(default)s")
    parser.add_argument("--format", choices=("snowflake", "csvlog"), default="snowflake")
    given = parser.parse_args(arguments)
    print(f"{SHAPES:,} shapes over {TABLES:,} tables, as {given.format}\n")
    print(
        "| Lines | File | Bare read | Import | Peak memory | `headwater unused` |\n|---|---|---|---|---|---|"
    )
    for lines in (given.lines // 10, given.lines):
        # A server that the command started would count towards its memory.
        with TemporaryDirectory() as folder, EmbeddedPostgres(Path(folder) / "home") as postgres:
            print(f"| {measure(Path(folder), postgres.url, lines, given.format)} |", flush=True)
