"""Owners, column labels and assertions in events."""

import itertools

import pytest

from headwater import dataset_name
from headwater.writing.openlineage.reinterpreting import reinterpret_events
from headwater.writing.openlineage.separating import separate_name
from tests.writing.openlineage.events import (
    NAMESPACE,
    ask,
    at,
    copies,
    dataset,
    event,
    forget_all,
    send,
    symlinks,
)

CHECKS = "checks { name status at column { name } history { nodes { status } } }"


def checked(name, *assertions, **facets):
    given = [{"assertion": "not_null", "column": "n"} | assertion for assertion in assertions]
    return dataset(name, "n", **facets) | {"inputFacets": {"dataQualityAssertions": {"assertions": given}}}


def owned(*names):
    return {"owners": [{"name": name} for name in names]}


@pytest.mark.parametrize(
    ("assertions", "status"),
    [
        ([{"success": True}], "PASSED"),
        ([{"success": False, "severity": "WARN"}], "WARNED"),
        ([{"success": False, "status": "skip"}], "NOT_RUN"),
        ([{"success": False, "status": "error", "severity": "warn"}], "FAILED"),
        ([{"success": False}, {"success": True}], "FAILED"),
        ([{"success": None, "name": 7}], "NOT_RUN"),
    ],
)
async def test_an_assertion_is_a_check(hw, assertions, status):
    await send(hw, event("FAIL", "test#1", 1, [checked("a", *assertions)]))
    (check,) = (await ask(hw, "a", CHECKS))["checks"]
    assert (check["name"], check["status"], check["column"]) == ("not_null", status, {"name": "n"})


async def test_the_history_of_a_check_does_not_depend_on_the_order_of_events(hw):
    passed, failed = checked("a", {"success": True}), checked("a", {"success": False, "actual": "3"})
    events = [
        event("COMPLETE", "test#1", 1, [passed]),
        event("START", "test#2", 2, [checked("a", {"success": True}, {"success": True, "name": "early"})]),
        event("COMPLETE", "test#2", 3, [failed]),
    ]
    for order in itertools.permutations(events):
        await forget_all(hw)
        await send(hw, *order)
        (check,) = (await ask(hw, "a", CHECKS))["checks"]
        assert check["at"][:19] == at(3)[:19]
        assert [result["status"] for result in check["history"]["nodes"]] == ["FAILED", "PASSED"]


async def test_the_latest_event_gives_owners_and_column_labels_and_a_tag_marks(hw):
    await hw.apply("markings: [{name: pii, tags: pii}]")
    schema = {"fields": [{"name": "n", "type": "int", "description": "A phone number."}]}
    tags = {"tags": [{"key": "pii", "value": "true", "field": "n"}, {"key": "tier", "value": "1"}]}
    source = dataset("a", schema=schema, tags=tags, ownership=owned("team:crm", "user:ops@farm.example"))
    copy = dataset("b", "n", columnLineage=copies(n="a.n"))
    await send(
        hw,
        event("COMPLETE", "load#2", 2, [source], [copy], ownership=owned("***", "scheduler")),
        event("COMPLETE", "load#1", 1, [dataset("a", ownership=owned("earlier"))], [copy]),
    )
    selection = "tags owners { name email } columns { description tags markings } impact { owners { name } }"
    assert await ask(hw, "a", selection) == {
        "tags": ["tier:1"],
        "owners": [
            {"name": "ops@farm.example", "email": "ops@farm.example"},
            {"name": "team:crm", "email": None},
        ],
        "columns": [{"description": "A phone number.", "tags": ["pii"], "markings": ["pii"]}],
        "impact": {"owners": [{"name": "scheduler"}]},
    }
    await send(
        hw,
        event(
            "COMPLETE", "load#3", 3, [dataset("a", tags={"tags": []}, ownership={"_deleted": True})], [copy]
        ),
    )
    assert await ask(hw, "a", "owners { name } columns { tags }") == {"owners": [], "columns": [{"tags": []}]}
    assert (await ask(hw, "b", "columns { description markings }"))["columns"] == [
        {"description": "A phone number.", "markings": ["pii"]}
    ]


async def test_a_sender_cannot_report_on_an_input_that_it_may_only_view(hw):
    await hw.apply('groups: [{name: g, members: app, view: {datasets: "*"}, ingest: {pipelines: "*"}}]')
    only_checked = checked("a", {"success": True}) | {"facets": {"ownership": owned("me")}}
    await send(await hw.as_member("app"), event("COMPLETE", "test#1", 1, [only_checked]))
    await reinterpret_events(hw.writer)
    assert await ask(hw, "a", "owners { name } checks { name }") == {"owners": [], "checks": []}


async def test_checks_and_owners_are_joined_and_separated_with_their_names(hw):
    await send(
        hw,
        event("COMPLETE", "test#1", 1, [checked("a", {"success": True}, ownership=owned("A"))]),
        event("COMPLETE", "test#2", 2, [checked("b", {"success": False})]),
        event("COMPLETE", "load#1", 3, [], [dataset("a", symlinks=symlinks("b"))]),
    )
    found = await ask(hw, "b", f"owners {{ name }} {CHECKS}")
    assert found["owners"] == [{"name": "A"}]
    assert [check["history"]["nodes"] for check in found["checks"]] == [
        [{"status": "FAILED"}, {"status": "PASSED"}]
    ]
    await separate_name(hw.writer, dataset_name("b", NAMESPACE))
    assert [await ask(hw, name, "owners { name } checks { status }") for name in "ab"] == [
        {"owners": [{"name": "A"}], "checks": [{"status": "PASSED"}]},
        {"owners": [], "checks": [{"status": "FAILED"}]},
    ]


def from_dbt(body):
    return body | {"producer": "https://github.com/OpenLineage/OpenLineage/tree/1.54.0/integration/dbt"}


async def test_dbt_tests_of_one_name_stay_apart_and_a_skipped_one_has_not_failed(hw):
    runs = [("FAIL", "1f8cf2749c", False), ("COMPLETE", "0a1b2c3d4e", True), ("ABORT", "5c9bf9911d", False)]
    for minute, (kind, ending, success) in enumerate(runs):
        inputs = [checked("a", {"success": success, "name": "same"})]
        await send(hw, from_dbt(event(kind, f"test.p.same.{ending}#1", minute, inputs)))
    assert [check["status"] for check in (await ask(hw, "a", CHECKS))["checks"]] == [
        "FAILED",
        "PASSED",
        "NOT_RUN",
    ]


async def test_a_failed_test_of_an_ephemeral_model_bears_on_the_model_that_holds_its_sql(hw):
    sql = {"query": "with __dbt__cte__eph as (select n from raw) select n from __dbt__cte__eph"}
    await send(
        hw,
        from_dbt(
            event(
                "COMPLETE",
                "mart#1",
                1,
                ["eph"],
                [dataset("mart", "n", columnLineage=copies(n="raw.n"))],
                sql=sql,
            )
        ),
        from_dbt(event("FAIL", "test#1", 2, [checked("eph", {"success": False})])),
    )
    assert (await ask(hw, "mart", "columns { trust { ok } }"))["columns"] == [{"trust": {"ok": False}}]
