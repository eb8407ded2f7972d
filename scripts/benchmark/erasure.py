"""Times the erasure of one object among many, in a new store with several versions of three datasets."""

import argparse
import asyncio
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import headwater

WORKSPACE = """
datasets: [{name: customers, key: id}, {name: orders, key: id}, {name: readings}]
object_types:
  - name: Customer
    primary_key: id
    properties: {id: integer, name: text, level: {type: integer, telemetry: true}}
    projections:
      - {name: customers, dataset: customers, key_column: id, columns: {name: name}}
      - {name: readings, role: telemetry, dataset: readings, key_column: id, time_column: at, columns: {level: n}}
  - name: Order
    primary_key: id
    properties: {id: integer}
    projections: [{name: orders, dataset: orders, key_column: id}]
    links: [{name: buyer, target: Customer, cardinality: many_to_one, projection: orders, column: buyer}]
"""
SNAPSHOTS = 5


async def measure(folder, count):
    settings = headwater.Settings(home=folder / "home", database_url=None)
    (workspace := folder / "headwater.yaml").write_text(WORKSPACE)
    async with headwater.connect(settings) as store:
        await store.apply(workspace)
        for night in range(SNAPSHOTS):
            names = (f"Customer {n}, night {night if n % 100 == 0 else 0}" for n in range(count))
            await store.sync("customers", ({"id": n, "name": name} for n, name in enumerate(names)))
        await store.sync("orders", ({"id": n, "buyer": n // 10} for n in range(count)))
        await store.sync(
            "readings", ({"id": n // 10, "at": f"2026-01-1{n % 10}", "n": n} for n in range(count))
        )
        for key in ("100", "200", "300"):
            for dry_run in (True, False):
                start = time.perf_counter()
                erasure = await store.erase("Customer", key, dry_run=dry_run)
                took = time.perf_counter() - start
                print(f"{'Dry run' if dry_run else 'Erasure'} of {erasure.rows} rows: {took:.2f} s")


def main(arguments):
    parser = argparse.ArgumentParser(prog="scripts/bench erasure", description=__doc__)
    parser.add_argument(
        "rows", nargs="?", type=int, default=200_000, help="in each dataset; default: %(default)s"
    )
    with TemporaryDirectory() as folder:
        asyncio.run(measure(Path(folder), parser.parse_args(arguments).rows))
