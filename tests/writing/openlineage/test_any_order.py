"""The same events give the same graph, history and versions, however they arrive."""

import random
from collections import Counter

import pytest

from tests.writing.openlineage.events import (
    DROP,
    STREAMING,
    copies,
    dataset,
    dataset_event,
    event,
    forget_all,
    job_event,
    parents,
    renamed_from,
    rows,
    run_id,
    send,
    symlinks,
    versions,
)

# The last three reach a dropped alias with a version, a second drop, and an output that is listed twice.
SEEDS = [0, 1, 2, 5, 30, 70]
NAMES = "abcdef"
# Few enough that many events share an instant.
MINUTES = 12


def _version(id):
    return f"(SELECT a.name || '@' || v.number FROM version v JOIN asset a ON a.id = dataset_id WHERE v.id = {id})"


def _name(id, table="asset"):
    return f"(SELECT name FROM {table} WHERE id = {id})"


_DERIVATION = f"{_name('d.target_id')}, d.origin, d.sighted, d.valid_from, d.valid_to"
_LIFE = "past + tstzmultirange(tstzrange(added_at, dropped_at))"

# Everything that can be asked for, by name instead of id.
STATE = {
    "assets": f"SELECT kind, name, {_name('a.merged_into')}, description, dropped_at FROM asset a",
    "columns": f"""SELECT {_name("c.asset_id")}, name, ({_LIFE})::text FROM asset_column c
        WHERE merged_into IS NULL AND NOT isempty({_LIFE})""",
    "derivations": f"SELECT {_DERIVATION}, capture, columns_known, created_at, last_seen_at FROM derivation d",
    "edges": f"""SELECT {_DERIVATION}, {_name("e.source_id")}, {_name("e.target_id")}, e.valid_from, e.valid_to
        FROM edge e LEFT JOIN derivation d ON d.id = derivation_id""",
    "column edges": f"""SELECT {_DERIVATION}, {_name("e.source_asset_id")}, {_name("e.source_id", "asset_column")},
            {_name("e.target_id", "asset_column")}, flows, range_agg(tstzrange(e.valid_from, e.valid_to))::text
        FROM column_edge e LEFT JOIN derivation d ON d.id = derivation_id GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 9""",
    "runs": "SELECT external_id, status, started_at, ended_at, error FROM run",
    "uses": f"""SELECT r.external_id, {_name("io.dataset_id")}, output, {_version("io.version_id")}
        FROM run_dataset io JOIN run r ON r.id = run_id""",
    "versions": f"""SELECT {_version("w.id")}, created_at, w.external_id, w.row_count, schema, r.external_id
        FROM version w LEFT JOIN run r ON r.id = run_id""",
    "inputs": f"SELECT {_version('version_id')}, {_version('input_id')}, inferred FROM version_input",
    "pins": f"""SELECT {_version("version_id")}, {_DERIVATION}
        FROM version_derivation JOIN derivation d ON d.id = derivation_id""",
}


async def state(hw):
    return Counter([(part, *map(str, row)) for part, query in STATE.items() for row in await rows(hw, query)])


async def differences(hw, expected):
    found = await state(hw)
    return [*(("missing", *row) for row in expected - found), *(("extra", *row) for row in found - expected)]


def some_dataset(rng, output):
    facets, name = {}, rng.choice(NAMES)
    other = rng.choice(NAMES.replace(name, ""))
    if rng.random() < 0.15:
        facets["version"] = {"datasetVersion": rng.choice("12")}
    if rng.random() < 0.1:
        facets["documentation"] = rng.choice(
            [{"description": "ripe"}, {"description": "raw"}, {"_deleted": True}]
        )
    if rng.random() < 0.02:
        facets["symlinks"] = symlinks(other)
    if output and rng.random() < 0.5:
        facets["columnLineage"] = copies(**{rng.choice("xyz"): f"{other}.{rng.choice('xyz')}"})
    if output and rng.random() < 0.1:
        facets["lifecycleStateChange"] = rng.choice([DROP, DROP, DROP, renamed_from(other)])
    return dataset(name, rng.choice(["", "", "", "x", "x y", "y z"]), **facets)


def some_events(rng):
    def sides():
        return [
            [some_dataset(rng, output) for _ in range(rng.choice([0, 1, 1, 2]))] for output in (False, True)
        ]

    events = []
    for number in range(10):
        job = rng.choice(["press", "sort", "stream"])
        facets = {"jobType": STREAMING} if job == "stream" else {}
        minute, usual = rng.randrange(MINUTES), sides()
        for kind in rng.choice(
            [
                ["COMPLETE"],
                ["START", "COMPLETE"],
                ["START", "RUNNING", "COMPLETE"],
                ["START", "COMPLETE", "FAIL"],
            ]
        ):
            events.append(event(kind, f"{job}#{number}", minute, *rng.choice([usual, sides()]), **facets))
            minute += rng.randrange(3)
        # Most real runs repeat an earlier one.
        events.append(event("COMPLETE", f"{job}#{number} again", rng.randrange(MINUTES), *usual, **facets))
    for _ in range(3):
        events.append(job_event(rng.choice(["press", "view"]), rng.randrange(MINUTES), *sides()))
        events.append(dataset_event(rng.randrange(MINUTES), some_dataset(rng, True)))
    return events


async def send_shuffled(hw, rng, events):
    waiting = events + rng.sample(events, len(events) // 4)
    rng.shuffle(waiting)
    while waiting:
        size = rng.choice([1, 1, 2, 5])
        await send(hw, *waiting[:size], together=True)
        del waiting[:size]


@pytest.mark.parametrize("seed", SEEDS)
async def test_order_and_repetition_make_no_difference(hw, seed):
    rng = random.Random(seed)
    events = some_events(rng)
    await send(hw, *events, together=True)
    expected = await state(hw)
    assert {row[0] for row in expected} == STATE.keys()

    await forget_all(hw)
    await send(hw, *sorted(events, key=lambda body: body["eventTime"]))
    assert await differences(hw, expected) == []

    await forget_all(hw)
    await send_shuffled(hw, rng, events)
    assert await differences(hw, expected) == []


async def test_shuffled_runs_give_what_a_plain_model_of_them_in_order_gives(hw):
    rng = random.Random(1)
    events, standing, history = [], {}, []
    made = {name: [] for name in NAMES}
    for step in range(30):
        job, target, succeeds = rng.choice(["press", "sort"]), rng.choice(NAMES), rng.random() < 0.8
        read, run = rng.sample(NAMES, 2), f"{job}#{step}"
        events.append(event("START", run, 2 * step, read))
        events.append(event("COMPLETE" if succeeds else "FAIL", run, 2 * step + 1, [], [target]))
        if succeeds:
            standing[job, target] = read
            made[target].append(
                (run_id(run), sorted(f"{source}@{len(made[source])}" for source in read if made[source]))
            )
        history.append(
            (
                target,
                sorted({source for key, read in standing.items() if key[1] == target for source in read}),
            )
        )
    await send_shuffled(hw, rng, events)

    assert [
        (name, await parents(hw, name, 2 * step + 1)) for step, (name, _) in enumerate(history)
    ] == history
    assert {name: await versions(hw, name) for name in NAMES} == made
