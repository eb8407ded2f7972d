"""Times `headwater import sql` on a generated query log, beside SQLGlot merely parsing the same text."""

import argparse
import os
import random
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import sqlglot

TABLES, COLUMNS = 1000, 12


def statements(count):
    pick = random.Random(1)
    for table in range(TABLES):
        yield f"CREATE TABLE dw.t{table} ({', '.join(f'c{n} int' for n in range(COLUMNS))})"
    for number in range(count - TABLES):
        target, a, b = (f"dw.t{n}" for n in pick.sample(range(TABLES), 3))
        x, y, z = (f"c{n}" for n in pick.sample(range(COLUMNS), 3))
        join = f"{a} a JOIN {b} b ON a.c0 = b.{x} WHERE b.{y} > {number}"
        yield pick.choice(
            [
                f"INSERT INTO {target} ({x}, {y}) SELECT a.{z}, sum(b.{z}) FROM {join} GROUP BY 1",
                f"WITH w AS (SELECT a.* FROM {join}) SELECT {x}, rank() OVER (ORDER BY {y}) FROM w",
                f"UPDATE {target} t SET {x} = a.{y} + 1 FROM {a} a WHERE a.c0 = t.c0 AND a.{z} = {number}",
                f"MERGE INTO {target} t USING {a} a ON a.c0 = t.c0 WHEN MATCHED THEN UPDATE SET {x} = a.{y}",
                f"CREATE OR REPLACE VIEW dw.v{number % 500} AS SELECT a.* FROM {join}",
            ]
        )


def main(arguments):
    parser = argparse.ArgumentParser(prog="scripts/bench query-log", description=__doc__)
    parser.add_argument(
        "statements",
        nargs="?",
        type=int,
        default=10_000,
        help=f"default: %(default)s; the first {TABLES} create the tables",
    )
    count = parser.parse_args(arguments).statements
    log = ";\n".join(statements(count))
    start = time.process_time()
    sqlglot.parse(log, "postgres")
    parsing = time.process_time() - start
    print(f"SQLGlot parses {count} statements in {parsing:.1f} s of CPU time")
    with TemporaryDirectory() as folder:
        (file := Path(folder) / "log.sql").write_text(log)
        env = os.environ | {"HEADWATER_HOME": f"{folder}/home", "HEADWATER_DATABASE_URL": ""}
        command = [sys.executable, "-m", "headwater"]
        subprocess.run([*command, "query", "{ __typename }"], env=env, check=True, capture_output=True)
        start, before = time.perf_counter(), sum(os.times()[2:4])
        subprocess.run([*command, "import", "sql", file, "--dialect", "postgres"], env=env, check=True)
        took, used = time.perf_counter() - start, sum(os.times()[2:4]) - before
    print(f"The command takes {used:.1f} s of CPU time ({used / parsing:.1f}x), and {took:.1f} s in all")
