from datetime import UTC, datetime, timedelta

from headwater.model.catalog.health import is_stale
from tests.api.graphs import ask, by_asset, impact, names, now, seeing, step, store


async def findings(hw, arguments="first: 100"):
    nodes = "nodes { kind asset { name } related { name } column { name } }"
    found = await hw.one(f"{{ health({arguments}) {{ totalCount {nodes} }} }}")
    assert found["totalCount"] == len(found["nodes"])
    return [
        (
            node["kind"],
            node["asset"]["name"],
            names(node["related"]),
            node["column"] and node["column"]["name"],
        )
        for node in found["nodes"]
    ]


async def test_a_reader_of_a_dropped_column_is_reported_as_broken(hw):
    await hw.import_sql("CREATE VIEW v AS SELECT kg, grade FROM t", "v")
    await hw.import_sql("CREATE VIEW report AS SELECT grade FROM v", "report")
    assert await findings(hw) == []
    then = await now(hw)
    await hw.import_sql("CREATE VIEW v AS SELECT kg FROM t", "v")

    grade = await ask(
        hw,
        "v",
        f'column(name: "grade") {{ now: upstream {{ totalCount }} then: upstream(asOf: "{then}") {{ totalCount }} }}',
    )
    assert grade == {"now": {"totalCount": 0}, "then": {"totalCount": 1}}
    assert await findings(hw) == [("DROPPED_COLUMN", "report", ["v"], "grade")]
    assert by_asset(await impact(hw, "v", "grade"), "effect") == {"report": "VALUES"}
    assert await findings(seeing(hw, "v")) == await findings(seeing(hw, "report")) == []

    await hw.import_sql("DROP VIEW v", "v")
    assert await findings(hw) == [("DROPPED_ASSET", "report", ["v"], None)]


async def test_cycles_and_steps_without_column_lineage_are_found(hw):
    await store(
        hw, step("a", "b"), step("b", "c"), step("c", "a"), step("c", "d", column=None), step("d", "d")
    )
    cycle, unknown = await findings(hw)
    assert (cycle[0], sorted([cycle[1], *cycle[2]])) == ("CYCLE", ["a", "b", "c"])
    assert unknown == ("COLUMNS_UNKNOWN", "d", ["c"], None)
    assert await findings(seeing(hw, "a", "d")) == [("CYCLE", "a", [], None)]


async def test_a_source_is_stale_by_its_schedule_or_else_by_its_age(orchard):
    async def stale(hours):
        found = await findings(orchard, f"kinds: [STALE_SOURCE], staleAfterHours: {hours}")
        return {name for _, name, _, _ in found}

    assert await stale(1) == set()
    async with orchard.writer.database.transaction() as tx:
        await tx.execute("UPDATE asset SET last_sync_at = last_sync_at - interval '2 days'")
    scheduled = {"raw.survey", "farm.plots", "farm.moisture"}
    assert await stale(168) == scheduled
    assert await stale(24) == scheduled | {"farm.trees", "lab.grades", "farm.pollination"}


def test_a_weekday_schedule_is_not_stale_over_the_weekend():
    friday = datetime(2026, 4, 3, 6, 1, tzinfo=UTC)
    late = [
        is_stale(friday, friday + timedelta(hours=h), "0 6 * * MON-FRI", None, timedelta(0)) for h in (72, 74)
    ]
    assert late == [False, True]
