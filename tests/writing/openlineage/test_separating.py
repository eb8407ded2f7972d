"""Which names events join, and undoing that."""

import random

from tests.writing.openlineage.events import (
    NAMESPACE,
    ask,
    columns,
    copies,
    dataset,
    dataset_event,
    event,
    forget_all,
    job_event,
    origins,
    parents,
    run_id,
    send,
    symlinks,
    versions,
)
from tests.writing.openlineage.test_any_order import differences, state

SEPARATE = f'mutation($name: String!) {{ separateDataset(name: $name, namespace: "{NAMESPACE}") {{ name }} }}'
WRONG_LINK = dataset_event(9, dataset("hay", symlinks=symlinks("straw")))


def harvest(crop, column, minute):
    made = dataset(crop, column, columnLineage=copies(**{column: f"{crop}_field.g"}))
    made["facets"] |= {"documentation": {"description": crop}} if crop == "straw" else {}
    used = dataset(f"{crop}_bales", columnLineage=copies(weight=f"{crop}.{column}"))
    return [
        event("COMPLETE", f"cut {crop}#1", minute, [f"{crop}_field"], [made]),
        event("COMPLETE", f"bale {crop}#1", minute + 2, [crop], [used]),
        job_event(f"sell {crop}", minute + 3, [crop], [f"{crop}_sales"]),
    ]


HARVESTS = [*harvest("hay", "kg", 0), *harvest("straw", "lb", 1)]


async def test_locations_and_a_jobs_own_table_names_join_nothing(hw):
    def linked(name, namespace, link):
        return dataset(name, "", namespace, symlinks={"identifiers": [link]})

    kafka = "kafka://broker:9092"
    table = {"namespace": kafka, "name": "cat.db.src", "type": "TABLE"}
    folder = {"namespace": "hdfs://nn", "name": "/landing", "type": "LOCATION"}
    lineage = copies(kafka, x="cat.db.src.x")
    await send(
        hw,
        *(
            event("COMPLETE", f"{name}#1", 0, [linked(name, *where)], [dataset(f"from_{name}", **facets)])
            for names, where, facets in (
                ("ab", (kafka, table), {"columnLineage": lineage}),
                ("cd", (NAMESPACE, folder), {}),
            )
            for name in names
        ),
        together=True,
    )
    assert [await parents(hw, f"from_{name}") for name in "abcd"] == [["a"], ["b"], ["c"], ["d"]]
    assert await hw.one("{ datasets { totalCount } }") == {"totalCount": 8}


async def test_partitions_and_spellings_of_a_path_are_one_dataset(hw):
    def path(name, scheme="s3", schema="", **facets):
        return dataset(name, schema, f"{scheme}://mow", **facets)

    dropped = path("/hay/day=0", lifecycleStateChange={"lifecycleStateChange": "DROP"})
    events = [
        event("COMPLETE", "cut#1", 0, ["field"], [path("hay", schema="kg day")]),
        event("COMPLETE", "add#1", 1, ["barn"], [path("/hay/day=1", "s3a", "kg")]),
        event("COMPLETE", "tidy#1", 2, [], [dropped]),
        event("COMPLETE", "feed#1", 3, [path("/hay/day=2", "s3n")], ["trough"]),
    ]
    for order in (events, events[::-1]):
        await send(hw, *order)
        assert await parents(hw, "trough") == ["hay"]
        assert (await parents(hw, "hay"), await columns(hw, "hay")) == (["barn", "field"], ["kg", "day"])
        assert await ask(hw, "/hay/day=1", "namespace name") == {"namespace": "s3://mow", "name": "hay"}
        await forget_all(hw)


async def test_a_partition_is_joined_only_as_far_as_its_sender_may_see_and_write(hw):
    await hw.apply(
        """groups: [{name: g, members: [bot], view: {datasets: ["/open*"]},
                     ingest: {datasets: [out, "/shut/*", "/open/day=2"], pipelines: ["*"]}}]"""
    )
    read, hidden, written = (
        dataset(name, "", "file") for name in ("/open/day=1", "/shut/day=1", "/open/day=2")
    )
    await send(await hw.as_member("bot"), event("COMPLETE", "j#1", 0, [read, hidden], ["out", written]))
    assert await parents(hw, "out") == ["/open", "/shut/day=1"]
    assert await parents(hw, "/open") == []


async def test_separating_a_name_leaves_what_the_events_would_have_without_the_alias(hw):
    await send(hw, *HARVESTS, dataset_event(9, dataset("hay")), together=True)
    expected = await state(hw)
    for name in ("straw", "hay"):
        await forget_all(hw)
        await send(hw, *random.Random(name).sample([*HARVESTS, WRONG_LINK], 7))
        assert await parents(hw, "straw_bales") == ["hay"]
        assert await hw.one(SEPARATE, name=name) == {"name": name}
        assert await differences(hw, expected) == []
    await send(
        hw,
        WRONG_LINK | {"producer": "again"},
        dataset_event(10, dataset("mid", symlinks=symlinks("hay", "straw"))),
    )
    assert await origins(hw, "straw_bales.weight") == ["straw_field.g"]
    assert await versions(hw, "straw_bales") == [(run_id("bale straw#1"), ["straw@1"])]
    assert "no other name" in (await hw.error(SEPARATE, name="straw"))["message"]


async def test_scripts_and_markings_follow_a_separated_name(hw):
    await hw.apply(
        f"datasets: [{{name: hay, namespace: '{NAMESPACE}', columns: {{kg: {{markings: [secret]}}}}}}]"
    )
    await send(hw, *harvest("hay", "kg", 0), *harvest("straw", "kg", 1), WRONG_LINK, together=True)
    await hw.query(
        'mutation($sql: String!, $ns: String!) { importSql(sql: $sql, origin: "o", namespace: $ns) { __typename } }',
        sql="CREATE VIEW bed AS SELECT kg FROM straw; INSERT INTO straw (kg) SELECT g FROM loft",
        ns=NAMESPACE,
    )
    assert await ask(hw, "straw_bales", "columns { markings }") == {"columns": [{"markings": ["secret"]}]}
    await hw.one(SEPARATE, name="hay")
    assert [await parents(hw, name) for name in ("bed", "straw", "hay")] == [
        ["straw"],
        ["loft", "straw_field"],
        ["hay_field"],
    ]
    marked = [await ask(hw, f"{crop}_bales", "columns { markings }") for crop in ("hay", "straw")]
    assert marked == [{"columns": [{"markings": ["secret"]}]}, {"columns": [{"markings": []}]}]


async def test_separating_needs_the_right_to_write_every_name(hw):
    await hw.apply('groups: [{name: g, members: [bot], view: {datasets: ["*"]}, write: {datasets: [straw]}}]')
    await send(hw, WRONG_LINK)
    error = await (await hw.as_member("bot")).error(SEPARATE, name="straw")
    assert error["extensions"]["code"] == "FORBIDDEN"
    assert await ask(hw, "straw", "name") == {"name": "hay"}
