"""Times trust at the end of a layered warehouse, beside the walk of all that lies upstream."""

import argparse
import asyncio
import random
import tempfile
from datetime import UTC, datetime
from pathlib import Path

from benchmark.impact import seconds
from headwater import (
    AssetFacts,
    Capture,
    CheckFacts,
    CheckResult,
    CheckStatus,
    ColumnFlow,
    Derivation,
    Flow,
    Report,
    dataset_name,
)
from headwater.model.access.viewers import OWNER
from headwater.settings import Settings
from headwater.store.db.database import open_database
from headwater.writing.lineage.external_reports import record_reports
from headwater.writing.writer import Writer

LAYERS, COLUMNS = 10, 10
TRUST = "trust { ok failedChecks { name } failedRuns { id } outOfDate { name } }"
END = f'dataset(name: "l{LAYERS - 1}.t0")'
UPSTREAM = (
    f"lineage(upstreamDepth: {LAYERS}, downstreamDepth: 0, limit: 10000) {{ nodes {{ asset {{ name }} }} }}"
)
WALK = f"{{ {END} {{ {UPSTREAM} }} }}"
QUESTIONS = {
    "one column": f'{{ {END} {{ column(name: "c1") {{ {TRUST} }} }} }}',
    "one dataset": f"{{ {END} {{ {TRUST} }} }}",
    "100 datasets": f'{{ datasets(tag: "last", first: 100) {{ nodes {{ {TRUST} }} }} }}',
}


def lineage(width: int) -> Report:
    """Each dataset joins two of the layer before, and copies each column from one of them."""
    chance, derivations = random.Random(1), []
    for layer in range(1, LAYERS):
        for number in range(width):
            inputs = [dataset_name(f"l{layer - 1}.t{other}") for other in chance.sample(range(width), 2)]
            flows = [ColumnFlow(source, "c0", None, frozenset({Flow.JOIN})) for source in inputs]
            flows += (
                ColumnFlow(chance.choice(inputs), f"c{n}", f"c{n}", frozenset({Flow.IDENTITY}))
                for n in range(COLUMNS)
            )
            target = dataset_name(f"l{layer}.t{number}")
            derivations.append(Derivation(Capture.QUERY, "models", target, tuple(inputs), tuple(flows), True))
    last = tuple(
        AssetFacts(dataset_name(f"l{LAYERS - 1}.t{number}"), tags=("last",)) for number in range(width)
    )
    return Report("models", last, tuple(derivations))


def checks(width: int, failing: int) -> Report:
    """Each dataset has one check. That of the first `failing` sources fails."""
    assets = []
    for place in range(LAYERS * width):
        result = CheckResult(datetime.now(UTC), CheckStatus.FAILED if place < failing else CheckStatus.PASSED)
        name = dataset_name(f"l{place // width}.t{place % width}")
        assets.append(AssetFacts(name, checks=(CheckFacts("not_null", "c1", results=(result,)),)))
    return Report("tests", tuple(assets))


async def measure(home: Path, width: int) -> None:
    settings = Settings(home=home, database_url=None, request_seconds=600)
    async with open_database(settings) as database:
        writer = Writer(database, OWNER, settings)
        await record_reports(writer, [lineage(width)])
        for failing in (0, width // 50, width):
            await record_reports(writer, [checks(width, failing)])
            async with database.transaction() as tx:
                await tx.execute("ANALYZE")
            walk = await seconds(writer, WALK, 10)
            print(f"{failing} of {LAYERS * width:,} checks fail. The walk takes {walk * 1000:.1f} ms.")
            for name, document in QUESTIONS.items():
                taken = await seconds(writer, document, 8)
                print(f"  {name:16}{taken * 1000:8.1f} ms {taken / walk:6.1f} x the walk")


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench trust", description=__doc__)
    parser.add_argument("--width", type=int, default=500, help=f"the datasets in each of {LAYERS} layers")
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(measure(Path(folder) / "home", parser.parse_args(arguments).width))
