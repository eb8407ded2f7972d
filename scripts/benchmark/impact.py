"""Times impact and search in a small graph, and again once a hub and a large tree stand beside it."""

import argparse
import asyncio
import tempfile
import time
from pathlib import Path

from headwater.api.engine.execution import Request, execute
from headwater.model.access.viewers import OWNER
from headwater.settings import Settings
from headwater.store.db.database import open_database
from headwater.writing.writer import Writer

# Makes the datasets `{prefix}0` to `{prefix}{count}`. Number n reads all columns of number `{parent}`.
GRAPH = """
INSERT INTO asset (kind, namespace, name, last_word)
SELECT 'DATASET', '{prefix}', '{prefix}' || n, '{prefix}' || n FROM generate_series(0, {count}) n;
CREATE TEMP TABLE pair AS SELECT s.id AS source, t.id AS target FROM generate_series(1, {count}) n
JOIN asset t ON t.name = '{prefix}' || n JOIN asset s ON s.name = '{prefix}' || {parent};
INSERT INTO asset_column (asset_id, name, added_at)
SELECT id, 'c' || n, now() FROM asset, generate_series(1, {columns}) n WHERE namespace = '{prefix}';
INSERT INTO derivation (id, capture, origin, target_id, columns_known, problems, mentions, digest, created_at,
                        last_seen_at, valid_from)
SELECT target, 'QUERY', target, target, true, '[]', '{{}}', '', now(), now(), now() FROM pair;
INSERT INTO edge (derivation_id, source_id, target_id, valid_from) SELECT target, source, target, now() FROM pair;
INSERT INTO column_edge (derivation_id, source_id, source_asset_id, target_id, target_asset_id, flows, valid_from)
SELECT target, s.id, source, t.id, target, '{{IDENTITY}}', now() FROM pair
JOIN asset_column t ON t.asset_id = target JOIN asset_column s ON s.asset_id = source AND s.name = t.name;
DROP TABLE pair; ANALYZE"""

PAGE = "impact { complete affected { totalCount nodes { asset { name } depth effect columns { name } } } }"
SMALL = {
    "impact of a chain's head": f'{{ dataset(name: "chain0") {{ {PAGE} }} }}',
    "impact of its column": f'{{ dataset(name: "chain0") {{ column(name: "c1") {{ {PAGE} }} }} }}',
    "roots of its end": '{ dataset(name: "chain4") { roots { nodes { name } } } }',
    "search": '{ search(text: "chain") { nodes { name } } }',
    "search with a typo": '{ search(text: "chian") { nodes { name } } }',
}
LARGE = {
    "count of the hub's readers": '{ dataset(name: "hub0") { downstream { totalCount } } }',
    "first page of the hub's impact": f'{{ dataset(name: "hub0") {{ {PAGE} }} }}',
    "first page of its column's impact": f'{{ dataset(name: "hub0") {{ column(name: "c1") {{ {PAGE} }} }} }}',
    "first page of a tree's impact": f'{{ dataset(name: "tree0") {{ {PAGE} }} }}',
    "search that half of all match": '{ search(text: "hub") { nodes { name } } }',
    "summary": "{ summary { datasets columns edges columnEdges mostConnected { name } } }",
    "rollup": "{ rollup { edges { assetEdges } } }",
    "health": "{ health { totalCount } }",
}


async def seconds(writer: Writer, document: str, repeats: int) -> float:
    """Return the best time of several runs of a query."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        response = await execute(writer, Request(document))
        times.append(time.perf_counter() - started)
        assert "errors" not in response, response
    return min(times)


async def measure(home: Path, children: int, columns: int) -> None:
    settings = Settings(home=home, database_url=None, request_seconds=600)
    async with open_database(settings) as database:
        writer = Writer(database, OWNER, settings)

        async def build(prefix: str, count: int, parent: str) -> None:
            async with database.transaction() as tx:
                await tx.execute(GRAPH.format(prefix=prefix, count=count, parent=parent, columns=columns))

        await build("chain", 4, "n - 1")
        alone = {name: await seconds(writer, document, 30) for name, document in SMALL.items()}
        await build("hub", children, "0")
        await build("tree", children, "n / 3")
        for name, document in SMALL.items():
            beside = await seconds(writer, document, 30)
            print(f"{name:36}{beside * 1000:8.1f} ms {beside / alone[name]:6.1f} x its time when alone")
        times = {name: await seconds(writer, document, 3) for name, document in LARGE.items()}
        for name, taken in times.items():
            print(f"{name:36}{taken * 1000:8.1f} ms {taken / next(iter(times.values())):6.1f} x that count")


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench impact", description=__doc__)
    parser.add_argument("--children", type=int, default=50_000, help="of the hub, and in the tree")
    parser.add_argument("--columns", type=int, default=4, help="of each dataset")
    options = parser.parse_args(arguments)
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(measure(Path(folder) / "home", options.children, options.columns))
