"""Compares impact with what PostgreSQL needs, by dropping every column of many generated schemas."""

import argparse
import asyncio
import tempfile
from pathlib import Path

from headwater.model.access.viewers import OWNER
from headwater.settings import Settings
from headwater.store.db.database import open_database
from headwater.store.embedded.postgres import EmbeddedPostgres
from headwater.writing.writer import Writer
from tests.conftest import new_database
from tests.drops.trial import try_drops
from tests.harness import Headwater


async def measure(store_url: str, trial_url: str, folder: Path, seeds: range) -> None:
    settings = Settings(database_url=store_url, home=folder)
    async with open_database(settings) as database:
        tallies = await try_drops(Headwater(Writer(database, OWNER, settings), folder), trial_url, seeds)
    for way, tally in tallies.items():
        print(
            f"import {way}: {len(tally.wrongly_safe)} of {len(tally.needed):,} needed columns called safe; "
            f"{tally.share_called_safe:.1%} of {len(tally.droppable):,} that can be dropped called safe"
        )
        for seed, table, column in tally.wrongly_safe:
            print(f"  wrongly safe: {table}.{column} with seed {seed}")


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser("scripts/bench drops", description=__doc__)
    parser.add_argument("--schemas", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1000, help="the first seed")
    options = parser.parse_args(arguments)
    with (
        tempfile.TemporaryDirectory() as folder,
        EmbeddedPostgres(Path(folder), None, durable=False) as postgres,
        new_database(postgres.url) as (_, store_url),
        new_database(postgres.url) as (_, trial_url),
    ):
        seeds = range(options.seed, options.seed + options.schemas)
        asyncio.run(measure(store_url, trial_url, Path(folder), seeds))
