"""Time reading and checking a ten-column CSV file, as ratios to csv.DictReader in the same run."""

import argparse
import csv
import random
import resource
import sys
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from headwater.formats.tables import read_table
from headwater.model.cells import ColumnCheck
from headwater.model.syncs.tables import PropertyType

TYPES = {
    "id": "TEXT",
    "name": "TEXT",
    "email": "TEXT",
    "city": "TEXT",
    "units": "INTEGER",
    "price": "NUMBER",
    "score": "NUMBER",
    "active": "BOOLEAN",
    "signed_on": "DATE",
    "seen_at": "TIMESTAMP",
}


def write(path, rows, european):
    chance = random.Random(0)
    point, day = (",", "%d/%m/%Y") if european else (".", "%Y-%m-%d")
    with path.open("w", encoding="cp1252" if european else "utf-8", newline="") as file:
        writer = csv.writer(file, delimiter=";" if european else ",")
        writer.writerow(TYPES)
        for n in range(rows):
            at = datetime(2020, 1, 1, tzinfo=UTC) + timedelta(seconds=chance.randrange(10**8))
            texts = [f"{n:07}", f"Person {n}", f"p{n}@example.com", chance.choice(["Rome", "Zürich"])]
            numbers = [str(n % 5000), f"{chance.random() * 9999:.2f}", repr(chance.random())]
            numbers = [number.replace(".", point) for number in numbers]
            writer.writerow([*texts, *numbers, n % 2 == 0, f"{at:{day}}", f"{at:{day} %H:%M:%S}"])


def measure(path, european):
    start = time.process_time()
    with path.open(encoding="cp1252" if european else "utf-8", newline="") as text:
        count = sum(1 for _ in csv.DictReader(text, delimiter=";" if european else ","))
    baseline = time.process_time() - start

    checks = [ColumnCheck(column, PropertyType(to)) for column, to in TYPES.items()]
    checking = 0.0
    start = time.process_time()
    with path.open("rb") as file:
        for batch in read_table(file, path.name):
            count -= len(batch.rows)
            before = time.process_time()
            for check in checks:
                check.add(batch)
            checking += time.process_time() - before
    reading = time.process_time() - start - checking
    for check in checks:
        check.finish()
    assert count == 0
    print(
        f"{path.stem}: DictReader {baseline:.1f} s, reading {reading / baseline:.2f}x, "
        f"checking {checking / baseline:.2f}x"
    )


def main(arguments):
    parser = argparse.ArgumentParser(prog="scripts/bench files", description=__doc__)
    parser.add_argument("rows", nargs="?", type=int, default=1_000_000, help="default: %(default)s")
    rows = parser.parse_args(arguments).rows
    with TemporaryDirectory() as folder:
        for name in ("plain", "european"):
            path = Path(folder, f"{name}.csv")
            write(path, rows, name == "european")
            measure(path, name == "european")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(f"peak memory: {peak / 1e6:.0f} MB")
