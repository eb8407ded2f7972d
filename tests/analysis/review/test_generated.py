"""Reviews of random changes to random projects, held against running both sides on PostgreSQL."""

import asyncio
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import asyncpg
import pytest

from headwater.model.review.results import Outcome
from tests.analysis.review.generated.judging import judge
from tests.analysis.review.generated.running import Database
from tests.analysis.review.generated.trial import Tally, try_project
from tests.conftest import new_database

# A number of projects, or the seeds FIRST-LAST.
FIRST, _, LAST = os.environ.get("HEADWATER_TEST_REVIEWS", "6").rpartition("-")
SEEDS = range(int(FIRST), int(LAST) + 1) if FIRST else range(int(LAST))


@pytest.fixture(scope="module")
def tally(postgres_url):
    async def run(url):
        # Without a cache of statements, since one name stands for many tables in turn.
        connection = await asyncpg.connect(url, statement_cache_size=0)
        try:
            for seed in SEEDS:
                await try_project(Database(connection), seed, tally, shrinks=lambda _: len(tally.faults) < 3)
        finally:
            await connection.close()

    tally = Tally()
    with new_database(postgres_url) as (_, url), ThreadPoolExecutor(1) as thread:
        # In a thread, so that the event loops of other tests are left alone.
        thread.submit(asyncio.run, run(url)).result()
    return tally


def test_nothing_fails_or_differs_unflagged_and_nothing_that_runs_is_said_to_break(tally):
    print(tally.summary())

    assert not tally.faults, "\n\n".join(tally.faults)
    # Flagging everything would pass the rest.
    assert tally.counts["identical, flagged"] < tally.counts["identical"] / 3


def instead_of(old, **fields):
    return lambda said: [replace(one, **fields) if one.outcome == old else one for one in said]


def without(outcome):
    return lambda said: [one for one in said if one.outcome != outcome]


SPOILERS = {
    "fails, but is not flagged": without(Outcome.BREAKS),
    "blocked, but is not flagged": without(Outcome.BLOCKED),
    "differs, but is not flagged": lambda said: [one for one in said if one.is_edited],
    "does not bind, but is said to run": instead_of(Outcome.BREAKS, outcome=Outcome.ROWS),
    "runs, but is said not to": instead_of(Outcome.ROWS, outcome=Outcome.BREAKS),
    "has other rows, but is said to keep them": instead_of(Outcome.ROWS, outcome=Outcome.VALUES),
    "has a column that differs and is not listed": instead_of(Outcome.VALUES, columns=()),
    "gains or loses a column that is not listed": instead_of(Outcome.SCHEMA, columns=()),
}


@pytest.mark.skipif(bool(FIRST), reason="chosen seeds may lack a kind of change")
def test_each_way_of_spoiling_the_reviews_is_caught(tally):
    for kind, spoil in SPOILERS.items():
        spoilt = [
            (replace(review, consequences=spoil(review.consequences)), truth) for review, truth in tally.cases
        ]
        assert kind in {fault.kind for case in spoilt for fault in judge(*case)[0]}
