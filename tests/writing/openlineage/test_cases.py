"""Faults that receivers of lineage events are known for."""

import asyncio
import random
from itertools import permutations

import pytest

from headwater.model.errors import LimitError
from tests.writing.openlineage.events import (
    STREAMING,
    ask,
    at,
    columns,
    copies,
    dataset,
    dataset_event,
    event,
    field,
    forget_all,
    origins,
    outcomes,
    parents,
    rows,
    run_id,
    send,
    symlinks,
    versions,
)

DAY = 24 * 60
ONE_RUN = [event("START", "j#1", 0, ["a"]), event("START", "j#1", 1), event("COMPLETE", "j#1", 5, [], ["b"])]
JAM = [
    *(
        event("COMPLETE", f"buy {name}#1", -9, [], [dataset(name, "kg")])
        for name in ("fruit", "sugar", "honey")
    ),
    event(
        "COMPLETE", "jam#1", 0, ["fruit", "sugar"], [dataset("jam", columnLineage=copies(sweet="sugar.kg"))]
    ),
    event("COMPLETE", "buy fruit#2", DAY - 9, [], ["fruit"]),
    event(
        "COMPLETE", "jam#2", DAY, ["fruit", "honey"], [dataset("jam", columnLineage=copies(sweet="honey.kg"))]
    ),
]


async def runs(hw, name):
    return (await ask(hw, name, "runs { nodes { status startedAt endedAt error } }"))["runs"]["nodes"]


@pytest.mark.parametrize("order", [1, -1])
async def test_an_input_that_a_job_stops_reading_stays_only_in_history_and_in_old_versions(hw, order):
    await send(hw, *JAM[::order])
    assert await parents(hw, "jam") == ["fruit", "honey"]
    assert await parents(hw, "jam", 60) == ["fruit", "sugar"]
    assert await parents(hw, "jam", -1) == []
    assert (await origins(hw, "jam.sweet"), await origins(hw, "jam.sweet", 60)) == (
        ["honey.kg"],
        ["sugar.kg"],
    )
    assert await versions(hw, "jam") == [
        (run_id("jam#1"), ["fruit@1", "sugar@1"]),
        (run_id("jam#2"), ["fruit@2", "honey@1"]),
    ]


async def test_a_job_that_writes_another_table_each_run_keeps_the_lineage_of_both(hw):
    await send(
        hw,
        event("COMPLETE", "copy#1", 0, ["north.csv"], ["north"]),
        event("COMPLETE", "copy#2", 1, ["south.csv"], ["south"]),
    )
    assert (await parents(hw, "north"), await parents(hw, "south")) == (["north.csv"], ["south.csv"])


async def test_a_run_is_the_same_in_all_six_orders_of_its_events(hw):
    for order in permutations(ONE_RUN):
        await send(hw, *order)
        (run,) = await runs(hw, "b")
        assert (run["status"], run["startedAt"][:16], run["endedAt"][:16]) == (
            "COMMITTED",
            at(0)[:16],
            at(5)[:16],
        )
        assert await parents(hw, "b") == ["a"]
        assert await rows(hw, "SELECT count(*) FROM derivation") == [(1,)]
        await forget_all(hw)


async def test_a_late_event_of_an_older_run_does_not_displace_a_newer_run(hw):
    await send(hw, event("COMPLETE", "j#2", 20, ["z"], ["b"]), *ONE_RUN)
    assert await parents(hw, "b") == ["z"]
    assert [run for run, _ in await versions(hw, "b")] == [run_id("j#1"), run_id("j#2")]


async def test_events_sent_six_times_at_once_make_one_run_one_version_and_one_edge(hw):
    answers = await asyncio.gather(*(outcomes(hw, body, body) for body in ONE_RUN * 3))
    assert sorted(outcome for answer in answers for outcome in answer) == [False] * 15 + [True] * 3
    assert len(await runs(hw, "b")) == len(await versions(hw, "b")) == 1
    assert await rows(hw, "SELECT count(*) FROM edge WHERE leads_up AND leads_down") == [(1,)]


async def test_a_streaming_job_shows_at_once_and_its_failure_erases_nothing(hw):
    await send(hw, event("RUNNING", "flow#1", 0, ["taps"], ["tank"], jobType=STREAMING))
    assert await parents(hw, "tank") == ["taps"]
    await send(hw, event("RUNNING", "flow#1", 1, ["taps"], ["tank"], jobType=STREAMING))
    await send(hw, event("RUNNING", "flow#1", 2, ["rain"], jobType=STREAMING), event("FAIL", "flow#1", 3))
    assert (await parents(hw, "tank", 1), await parents(hw, "tank")) == (["taps"], ["rain", "taps"])
    assert len(await versions(hw, "tank")) == 1


async def test_a_failed_run_is_an_attempt_and_makes_neither_version_nor_lineage(hw):
    message = {"errorMessage": {"message": "disk full"}}
    await send(
        hw,
        event("COMPLETE", "grow#0", -1, [], ["a"]),
        event("COMPLETE", "j#1", 0, ["a"], [dataset("b", "kg")]),
        event("FAIL", "j#2", 1, ["z"], [dataset("b", "lb")], message),
        event("COMPLETE", "k#3", 2, ["b"], ["c"]),
    )
    assert await versions(hw, "c") == [(run_id("k#3"), ["b@1"])]
    assert await versions(hw, "b") == [(run_id("j#1"), ["a@1"])]
    assert (await parents(hw, "b"), await columns(hw, "b")) == (["a"], ["kg"])
    assert [(run["status"], run["error"]) for run in await runs(hw, "b")] == [
        ("ABORTED", "disk full"),
        ("COMMITTED", None),
    ]


async def test_an_alias_joins_the_graphs_whenever_it_arrives(hw):
    barn, hive = "s3://barn", "hive://meta:9083"
    events = [
        event(
            "COMPLETE", "bale#1", 0, ["raw"], [dataset("hay", "kg", barn, columnLineage=copies(kg="raw.g"))]
        ),
        event(
            *("COMPLETE", "mix#1", 1, [dataset("farm.hay", "", hive)]),
            [dataset("feed", columnLineage=copies(hive, kg="farm.hay.kg"))],
        ),
        dataset_event(2, dataset("hay", "", barn, symlinks=symlinks("farm.hay", namespace=hive))),
    ]
    for order in permutations(events):
        await send(hw, *order)
        assert await origins(hw, "feed.kg") == ["raw.g"]
        assert await versions(hw, "feed") == [(run_id("mix#1"), ["hay@1"])]
        found = await ask(hw, "farm.hay", "id name namespace")
        assert found == await ask(hw, "hay", "id name namespace")
        assert (found["namespace"], found["name"]) == (barn, "hay")
        await forget_all(hw)


async def test_huge_parts_are_stored_or_refused_by_a_named_limit(hw):
    noise = random.Random(0).randbytes(150_000).hex()
    wide = [f"c{number}" for number in range(300)]
    filters = [field(f"wide.{name}", "FILTER") for name in wide]
    lineage = {
        "fields": {name: {"inputFields": [field(f"wide.{name}", "IDENTITY"), *filters]} for name in wide}
    }
    many = [f"t{number}" for number in range(600)]
    typed, named, indirect, crossed = await outcomes(
        hw,
        event(
            "COMPLETE", "j#1", 0, [], [dataset("typed", schema={"fields": [{"name": "x", "type": noise}]})]
        ),
        event("COMPLETE", "j#2", 0, [], [noise[:10_000]]),
        event("COMPLETE", "j#3", 0, ["wide"], [dataset("out", columnLineage=lineage)]),
        event("COMPLETE", "j#4", 0, many, many),
    )
    assert (typed, indirect) == (True, True)
    assert (await ask(hw, "typed", "columns { dataType }"))["columns"] == [{"dataType": noise}]
    assert isinstance(named, LimitError) and "2000 bytes" in str(named)
    assert isinstance(crossed, LimitError) and "250,000 edges" in str(crossed)
    assert await rows(hw, "SELECT count(*) FROM column_edge") == [(600,)]


async def test_names_are_opaque_and_come_back_exactly(hw):
    names = [("abfss://box@acct.example", "/a b/c#d"), ("pg://h", "1:t"), ("pg://h:1", "t")]
    await send(hw, event("COMPLETE", "j#1", 0, [], [dataset(name, "", space) for space, name in names]))
    found = (await hw.one("{ datasets { nodes { id namespace name } } }"))["nodes"]
    assert sorted((node["namespace"], node["name"]) for node in found) == names
    assert len({node["id"] for node in found}) == 3
