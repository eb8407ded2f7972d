"""The types that a column has had."""

from datetime import UTC, datetime
from itertools import permutations

import pytest

from headwater.model.catalog.data_types import same_type
from headwater.store.migrate import migrations
from tests.writing.openlineage.events import ask, at, dataset_event, forget_all, send

HISTORY = 'column(name: "cents") { dataType typeHistory { dataType since until } }'


def now():
    return datetime.now(UTC).isoformat()


def typed(time, data_type, namespace="default"):
    schema = {"fields": [{"name": "cents", "type": data_type}]}
    sale = {"namespace": namespace, "name": "sale", "facets": {"schema": schema}}
    return dataset_event(0, sale) | {"eventTime": time}


async def type_at(hw, time):
    found = await ask(
        hw,
        "sale",
        f"""then: column(name: "cents", asOf: "{time}") {{ dataType }} columns(asOf: "{time}") {{ name dataType }}
        column(name: "cents") {{ dataType(asOf: "{time}") }}""",
    )
    (listed,) = (column["dataType"] for column in found["columns"] if column["name"] == "cents")
    assert found["then"]["dataType"] == found["column"]["dataType"] == listed
    return listed


async def types(hw):
    column = (await ask(hw, "sale", HISTORY))["column"]
    assert column["typeHistory"][-1]["dataType"] == column["dataType"]
    return [period["dataType"] for period in column["typeHistory"]]


async def retyped(hw, name, since):
    selection = f'lineageDiff(since: "{since}") {{ retypedColumns {{ column {{ name }} before after }} }}'
    changes = (await ask(hw, name, selection))["lineageDiff"]["retypedColumns"]
    return [(change["column"]["name"], change["before"], change["after"]) for change in changes]


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("int", "INTEGER", True),
        ("character varying(20)", "VARCHAR (20)", True),
        ("numeric(10)", "DECIMAL(10, 0)", True),
        ("timestamp(3) with time zone", "timestamptz(3)", True),
        ("_int4", "integer[]", True),
        ("int8", "bigint", True),
        ("STRUCT<a INT>", "struct<a int>", True),
        ("Int8", "Int64", False),
        ("int", "bigint", False),
        ("int", "int[]", False),
        ("int", "int unsigned", False),
        ("varchar(20)", "varchar(30)", False),
        ("numeric", "numeric(10,2)", False),
        ("timestamp", "timestamp with time zone", False),
        ("enum('a')", "enum('A')", False),
    ],
)
def test_another_spelling_is_the_same_type(first, second, same):
    assert same_type(first, second) is same_type(second, first) is same


async def test_a_retyped_column_keeps_its_past_and_shows_in_the_diff_of_its_readers(hw):
    await hw.import_sql("CREATE TABLE sale (id int, cents int)")
    await hw.import_sql("CREATE VIEW doubled AS SELECT cents * 2 AS twice FROM sale", "view")
    before = now()
    await hw.import_sql("CREATE TABLE sale (id int, cents bigint, day date)")

    assert (await type_at(hw, before), await type_at(hw, now())) == ("int", "bigint")
    first, second = (await ask(hw, "sale", HISTORY))["column"]["typeHistory"]
    assert first["since"] < before < first["until"] == second["since"]
    assert second["until"] is None
    for name in ("sale", "doubled"):
        assert await retyped(hw, name, before) == [("cents", "int", "bigint")]

    await hw.apply("groups: [{name: g, members: ana, view: {datasets: doubled}}]")
    assert await retyped(await hw.as_member("ana"), "doubled", before) == []


async def test_neither_a_first_type_nor_another_spelling_nor_a_sync_without_types_is_a_change(hw):
    await hw.sync("sale", [{"cents": "1"}])
    before = now()
    await hw.import_sql("CREATE TABLE sale (cents int)")
    await hw.sync("sale", [{"cents": "2"}])
    await send(hw, typed(now(), "INTEGER"))
    assert await types(hw) == ["INTEGER"]
    assert await retyped(hw, "sale", before) == []


async def test_events_give_one_history_in_whichever_order_they_arrive(hw):
    reports = [typed(at(1), "int"), typed(at(3), "text"), typed(at(5), "int")]
    for order in permutations(reports):
        await forget_all(hw)
        await send(hw, *order)
        assert await types(hw) == ["int", "text", "int"]
        assert [await type_at(hw, at(minute)) for minute in (2, 3, 6)] == ["int", "text", "int"]


async def test_a_late_event_takes_its_place_between_imports(hw):
    await hw.import_sql("CREATE TABLE sale (cents int)")
    between = now()
    await hw.import_sql("CREATE TABLE sale (cents int, day date)")
    await send(hw, typed(between, "text"), typed(at(1), "date"))
    assert await types(hw) == ["date", "int", "text", "int"]


async def test_the_latest_event_gives_the_type_of_a_dataset_that_was_synced_without_types(hw):
    await hw.sync("sale", [{"cents": "1"}])
    await send(hw, typed(at(1), "int"), typed(at(2), "text"))
    assert await types(hw) == ["int", "text"]


async def test_the_history_of_an_upgraded_store_starts_with_its_present_type(hw):
    await send(hw, typed(at(1), "int"), typed(at(5), "text"))
    async with hw.writer.database.transaction() as tx:
        await tx.execute(f"DROP TABLE column_type; {migrations()[18]}")
    assert await types(hw) == ["text"]
    await send(hw, typed(at(3), "bigint"), typed(at(7), "date"))
    assert await types(hw) == ["bigint", "text", "date"]
