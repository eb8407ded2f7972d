"""Measures the room that nightly snapshots take, and the time to sync them and to read their history."""

import argparse
import asyncio
import csv
import statistics
import tempfile
import time
from pathlib import Path
from random import Random

from benchmark import rows
from headwater.model.access.viewers import OWNER
from headwater.settings import Settings
from headwater.store.db.database import open_database
from headwater.store.embedded.postgres import EmbeddedPostgres
from headwater.writing.syncs.running import sync_file
from headwater.writing.writer import Writer
from tests.conftest import new_database
from tests.harness import Headwater

_SIZE = """SELECT sum(pg_total_relation_size(oid))::float8 / 1e6 FROM pg_class
    WHERE relnamespace = current_schema()::text::regnamespace AND relkind = 'r'"""
_ROWS = """query($number: Int, $after: String) { dataset(name: "people") { version(number: $number) {
  rows(first: 1000, after: $after) { nodes { line data } pageInfo { hasNextPage endCursor } } } } }"""
_READS = {
    "values": "properties",
    "changedAt": "lineage { properties { changedAt } }",
    "history": "history { nodes { at before after } }",
}


def next_night(table: list[list[str]], random: Random, night: int, *, shuffle: bool) -> None:
    """Change 1% of the rows: a tenth of those go, a tenth are new, and the rest get another revenue."""
    for n, place in enumerate(random.sample(range(len(table)), len(table) // 100)):
        if n % 10 == 0:
            gone = table.pop(place)
            table.insert(random.randrange(len(table)), [f"n{night}-{n}", *gone[1:]])
        elif n % 10 > 1:
            table[place] = [*table[place][:6], f"{random.random() * 1e5:.2f}", *table[place][7:]]
    if shuffle:
        random.shuffle(table)


async def megabytes(hw: Headwater) -> float:
    async with hw.writer.database.transaction() as tx:
        return float(await tx.value(_SIZE))


async def is_intact(hw: Headwater, number: int, table: list[list[str]]) -> bool:
    found, page = [], {"hasNextPage": True, "endCursor": None}
    while page["hasNextPage"]:
        listed = (await hw.one(_ROWS, number=number, after=page["endCursor"]))["version"]["rows"]
        found += [(row["line"], list(row["data"].values())) for row in listed["nodes"]]
        page = listed["pageInfo"]
    return found == list(enumerate(table, 2))


async def measure(url: str, folder: Path, row_count: int, nights: int, *, shuffle: bool) -> None:
    settings, random, path = Settings(database_url=url, home=folder), Random(3), folder / "rows.csv"
    rows.write_files(folder, row_count)
    with path.open(newline="") as file:
        header, *table = csv.reader(file)
    async with open_database(settings) as database:
        hw = Headwater(Writer(database, OWNER, settings), folder)
        await rows.define(hw.writer, folder)
        empty, sizes, seconds, tables = await megabytes(hw), [], [], []
        for night in range(nights):
            with path.open("w", newline="") as file:
                csv.writer(file).writerows([header, *table])
            start = time.perf_counter()
            if error := (await sync_file(hw.writer, "people", None, path)).run.error:
                raise SystemExit(error)
            seconds.append(time.perf_counter() - start)
            sizes.append(await megabytes(hw))
            tables.append(list(table))
            next_night(table, random, night, shuffle=shuffle)
        intact = sum([await is_intact(hw, number, then) for number, then in enumerate(tables, 1)])
        print(
            f"{'Shuffled' if shuffle else 'In order'}: {sizes[-1]:.1f} MB after {nights} nights, "
            f"{(sizes[-1] - empty) / (sizes[0] - empty):.1f}× the first night ({sizes[0]:.1f} MB, {empty:.1f} empty). "
            f"A later night takes {statistics.median(seconds[1:]) / seconds[0]:.2f}× the time of the first "
            f"({seconds[0]:.2f} s). {intact} of {nights} versions have their rows, order and lines."
        )
        times = {name: await read(hw, selection) for name, selection in _READS.items()}
        for name, taken in times.items():
            print(f"  {name} of 100 objects: {taken * 1000:.0f} ms ({taken / times['values']:.1f}×)")


async def read(hw: Headwater, selection: str) -> float:
    seconds = []
    for _ in range(15):
        start = time.perf_counter()
        await hw.query(f'{{ objectType(name: "Account") {{ objects {{ nodes {{ {selection} }} }} }} }}')
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds)


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser("scripts/bench history", description=__doc__)
    parser.add_argument("--rows", type=int, default=20_000)
    parser.add_argument("--nights", type=int, default=60)
    options = parser.parse_args(arguments)
    with tempfile.TemporaryDirectory() as folder, EmbeddedPostgres(Path(folder), None) as postgres:
        for shuffle in (False, True):
            with new_database(postgres.url) as (_, url):
                asyncio.run(measure(url, Path(folder), options.rows, options.nights, shuffle=shuffle))
