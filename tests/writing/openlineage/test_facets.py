"""What each kind of event and each facet does to the graph."""

from headwater.model.errors import ForbiddenError
from tests.writing.openlineage.events import (
    DROP,
    NAMESPACE,
    ask,
    columns,
    copies,
    dataset,
    dataset_event,
    event,
    field,
    job_event,
    origins,
    outcomes,
    parents,
    rows,
    run_id,
    send,
    symlinks,
    versions,
)


async def edges_into(hw, name):
    selection = """source { name } target { name } derivations { capture columnsKnown problems { message } }
        columns { source { name } target { name } flows }"""
    found = await ask(
        hw, name, f"lineage(upstreamDepth: 1, downstreamDepth: 0) {{ edges {{ {selection} }} }}"
    )
    return {
        edge["source"]["name"]: edge for edge in found["lineage"]["edges"] if edge["target"]["name"] == name
    }


def mappings(edge):
    return {(c["source"]["name"], c["target"] and c["target"]["name"], *c["flows"]) for c in edge["columns"]}


async def test_both_encodings_of_column_lineage_give_the_same_edges(hw):
    kg, grade, shut = field("t.kg", "AGGREGATION"), field("t.grade"), field("t.shut", "FILTER", "JOIN")
    compact = {"fields": {"kg": {"inputFields": [kg]}, "g": {"inputFields": [grade]}}, "dataset": [shut]}
    legacy = {"fields": {"kg": {"inputFields": [kg, shut]}, "g": {"inputFields": [shut, grade]}}}
    outputs = [dataset("compact", columnLineage=compact), dataset("legacy", columnLineage=legacy)]
    await send(hw, event("COMPLETE", "j#1", 0, [], outputs))
    for name in ("compact", "legacy"):
        assert mappings((await edges_into(hw, name))["t"]) == {
            ("kg", "kg", "AGGREGATION"),
            ("grade", "g", "UNSPECIFIED"),
            ("shut", None, "JOIN", "FILTER"),
        }


async def test_the_lineage_facet_merges_within_a_run_and_rules_out_cross_edges(hw):
    def entry(target, source, **more):
        inputs = [{"type": "DATASET", "namespace": NAMESPACE, "name": source}]
        return {
            "entries": [{"type": "DATASET", "namespace": NAMESPACE, "name": target, "inputs": inputs, **more}]
        }

    await send(
        hw,
        event(
            "START", "j#1", 0, lineage=entry("x", "a", fields={"kg": {"inputs": [field("a.g", "IDENTITY")]}})
        ),
        event("COMPLETE", "j#1", 1, ["a", "b", "log"], ["x", "y", "z"], lineage=entry("y", "b")),
    )
    assert [await parents(hw, name) for name in "xyz"] == [["a"], ["b"], []]
    assert await origins(hw, "x.kg") == ["a.g"]
    assert await ask(hw, "log", "downstream { nodes { name } }") == {"downstream": {"nodes": [{"name": "j"}]}}


async def test_a_job_event_replaces_what_the_job_declared_and_makes_no_version(hw):
    await send(
        hw,
        job_event("j", 5, ["a"], ["x"]),
        job_event("j", 9, documentation={"description": "Presses"}),
        job_event("j", 0, ["b"], ["x", "y"]),
    )
    assert [await parents(hw, "x"), await parents(hw, "y"), await parents(hw, "y", 1)] == [["a"], [], ["b"]]
    assert await versions(hw, "x") == []
    assert await hw.one('{ asset(kind: PIPELINE, name: "j") { description } }') == {"description": "Presses"}


async def test_a_version_is_traced_through_a_view_that_is_declared_late(hw):
    view = dataset("v", lineage={"inputs": [dataset("t")]}, datasetType={"datasetType": "VIEW"})
    await send(
        hw,
        event("COMPLETE", "read#1", 5, ["v"], ["report"]),
        dataset_event(0, view),
        event("COMPLETE", "load#1", 1, [], ["t"]),
    )
    assert await versions(hw, "report") == [(run_id("read#1"), ["t@1"])]
    assert await ask(hw, "v", "datasetType") == {"datasetType": "VIEW"}


async def test_columns_come_and_go_by_event_time_and_a_deleted_schema_drops_none(hw):
    nested = {"fields": [{"name": "kg"}, {"name": "at", "fields": [{"name": "lat"}]}]}
    await send(
        hw,
        dataset_event(20, dataset("t", schema=nested)),
        dataset_event(30, dataset("t", schema={"_deleted": True, "fields": []})),
        dataset_event(0, dataset("t", "kg grade")),
        dataset_event(10, dataset("t", "grade")),
    )
    found = [sorted(await columns(hw, "t", minute)) for minute in (5, 15, None)]
    assert found == [["grade", "kg"], ["grade"], ["at", "at.lat", "kg"]]


async def test_a_drop_ends_a_dataset_until_a_later_run_writes_it(hw):
    made = [dataset("b", "kg", columnLineage=copies(kg="a.kg"))]
    await send(
        hw,
        event("COMPLETE", "tidy#1", 5, [], [dataset("b", lifecycleStateChange=DROP)]),
        event("COMPLETE", "j#1", 0, ["a"], made),
    )
    assert await ask(hw, "b", "name") is None
    await send(hw, event("COMPLETE", "j#2", 9, ["a"], made))
    assert [await parents(hw, "b", minute) for minute in (1, 6, None)] == [["a"], [], ["a"]]
    assert await origins(hw, "b.kg") == ["a.kg"]


async def test_a_read_of_a_named_version_beats_the_time_of_reading(hw):
    def snapshot(name, id):
        return dataset(name, version={"datasetVersion": id})

    counted = snapshot("t", "s1") | {"outputFacets": {"outputStatistics": {"rowCount": 7}}}
    await send(
        hw,
        event("COMPLETE", "read#1", 5, [snapshot("t", "s1"), snapshot("foreign", "f9")], ["out"]),
        event("COMPLETE", "load#2", 2, [], [snapshot("t", "s2")]),
        event("COMPLETE", "load#1", 1, [], [counted]),
    )
    assert await versions(hw, "out") == [(run_id("read#1"), ["foreign@1", "t@1"])]
    assert len(await versions(hw, "t")) == 2
    found = await ask(hw, "t", "version(number: 1) { externalId rowsWritten }")
    assert found == {"version": {"externalId": "s1", "rowsWritten": 7}}


async def test_a_run_finds_its_parent_whichever_comes_first(hw):
    parent = {"parent": {"job": {"namespace": "jobs", "name": "dag"}, "run": {"runId": run_id("dag#1")}}}
    await send(hw, event("COMPLETE", "task#1", 1, run_facets=parent), event("START", "dag#1", 0))
    found = await hw.one(
        """{ asset(kind: PIPELINE, name: "dag") { ... on Pipeline { runs { nodes { parent { id }
          children { totalCount nodes { pipeline { name } parent { externalId } } } } } } } }"""
    )
    child = {"pipeline": {"name": "task"}, "parent": {"externalId": run_id("dag#1")}}
    assert found["runs"]["nodes"] == [{"parent": None, "children": {"totalCount": 1, "nodes": [child]}}]


async def test_sql_gives_column_lineage_where_the_event_has_none(hw):
    query = {"query": "INSERT INTO crate (width) SELECT height FROM box JOIN lid USING (id)"}
    inputs = [dataset("farm.public.box", "id height")]
    await send(
        hw,
        event("COMPLETE", "pack#1", 0, inputs, ["farm.public.crate"], sql=query) | {"producer": "x/dbt"},
        event("COMPLETE", "odd#1", 0, ["a"], ["b"], sql={"query": "SELECT FROM WHERE ((", "dialect": "new"}),
    )
    assert await origins(hw, "farm.public.crate.width") == ["farm.public.box.height"]
    edges = await edges_into(hw, "farm.public.crate")
    assert mappings(edges["farm.public.lid"]) == {("id", None, "JOIN")}
    assert edges["farm.public.box"]["derivations"] == [
        {"capture": "DBT", "columnsKnown": True, "problems": []}
    ]
    (unread,) = (await edges_into(hw, "b"))["a"]["derivations"]
    assert (unread["capture"], unread["columnsKnown"], len(unread["problems"])) == ("OPEN_LINEAGE", False, 1)


async def test_passwords_are_stored_nowhere(hw):
    source = {"uri": "jdbc:postgresql://h/db?user=ann&password=s3cret&ssl=true"}
    oracle = {"query": "SELECT 'jdbc:oracle:thin:ann/s3cret@h:1521:db' AS x"}
    output = dataset("t", "", "postgres://ann:s3cret@x@h:5432", dataSource=source)
    await send(hw, event("COMPLETE", "j#1", 0, [], [output], sql=oracle))
    assert await ask(hw, "t", "namespace") == {"namespace": "postgres://ann@h:5432"}
    for table in ("lineage_event", "content", "asset", "derivation"):
        stored = str(await rows(hw, f"SELECT t::text FROM {table} t"))
        assert "ann" in stored and "s3cret" not in stored


async def test_sql_that_only_looks_like_a_password_keeps_its_text_and_its_lineage(hw):
    sql = "insert into b select 'https://app.example:8443?who='||email||'@corp.example' as link from a"
    await send(hw, event("COMPLETE", "j#1", 0, ["a"], ["b"], sql={"query": sql}))
    edge = (await ask(hw, "b", "lineage { edges { derivations { sql } columns { source { name } } } }"))[
        "lineage"
    ]
    assert edge["edges"] == [{"derivations": [{"sql": sql}], "columns": [{"source": {"name": "email"}}]}]


async def test_a_namespace_loses_its_password_whichever_way_it_comes_in(hw):
    given = "oracle:thin:ann/s3cret@h:1521"
    await send(hw, event("COMPLETE", "j#1", 0, [], [dataset("a", "x", given)]))
    await hw.apply(f"datasets: [{{name: b, namespace: '{given}'}}]")
    await hw.query(
        """mutation($ns: String!) {
          syncRows(dataset: "c", namespace: $ns, rows: [{x: 1}]) { status }
          importSql(sql: "CREATE VIEW d AS SELECT *, 'postgres://ann:s3cret@h' AS u FROM a",
                    origin: "o", namespace: $ns) { problems { message } } }""",
        ns=given,
    )
    found = await hw.one(
        "query($ns: String) { datasets(namespace: $ns) { nodes { name columnCount } } }", ns=given
    )
    assert [tuple(node.values()) for node in found["nodes"]] == [("a", 1), ("b", 0), ("c", 1), ("d", 2)]
    for table in ("lineage_event", "content", "asset", "derivation", "column_edge", "script", "definition"):
        assert "s3cret" not in str(await rows(hw, f"SELECT t::text FROM {table} t")), table


async def test_a_retraction_survives_late_events_but_not_a_new_run(hw):
    await send(hw, event("COMPLETE", "j#2", 5, ["a"], ["b"]))
    await hw.query('mutation { retractOrigin(origin: "jobs/j") }')
    await send(hw, event("COMPLETE", "j#1", 0, ["z"], ["b"]))
    assert [await parents(hw, "b", minute) for minute in (1, 6, None)] == [["z"], ["a"], []]
    await send(hw, event("COMPLETE", "j#3", 10**8, ["a"], ["b"]))
    assert await parents(hw, "b") == ["a"]


async def test_an_old_event_does_not_undo_the_columns_of_a_sync_and_the_sync_takes_its_lineage(hw):
    await hw.sync("t", [{"kg": 1, "grade": "A"}])
    old = dataset("t", "kg lb", "default", columnLineage=copies(kg="raw.g"))
    await send(hw, event("COMPLETE", "grow#1", -1, [], ["raw"]), event("COMPLETE", "j#1", 0, ["raw"], [old]))
    assert (await columns(hw, "t"), sorted(await columns(hw, "t", 1))) == (["kg", "grade"], ["kg", "lb"])
    assert await versions(hw, "t") == [(run_id("j#1"), ["raw@1"]), (None, ["raw@1"])]


async def test_an_event_needs_the_right_to_ingest_all_that_it_would_change(hw):
    await hw.apply(
        """groups:
          - {name: etl, members: [bot], ingest: {datasets: ["own*"], pipelines: [j]},
             view: {datasets: ["own*", shared], pipelines: [j], runs: [j]}}"""
    )
    await send(
        hw,
        dataset_event(0, dataset("shared", "kg")),
        dataset_event(0, dataset("secret", symlinks=symlinks("own2"))),
    )
    bot = await hw.as_member("bot")
    allowed, failed, *refused = await outcomes(
        bot,
        event("COMPLETE", "j#1", 1, [dataset("shared", "lb")], ["own"]),
        event("FAIL", "j#0", 0, [], ["own"], {"errorMessage": {"message": "no table secret"}}),
        event("COMPLETE", "k#1", 1, [], ["own"]),
        event("COMPLETE", "j#2", 2, [], ["shared"]),
        event("COMPLETE", "j#3", 2, ["secret"], ["own"]),
        event("COMPLETE", "j#4", 2, [], [dataset("own", symlinks=symlinks("shared"))]),
        event("COMPLETE", "j#5", 2, [], ["own2"]),
        event("COMPLETE", "j#6", 2, [], ["own.t"], sql={"query": "SELECT kg FROM db.secret"}),
    )
    assert (allowed, failed) == (True, True)
    assert [type(outcome) for outcome in refused] == [ForbiddenError] * 6
    assert "secret" not in str(refused) + str(await ask(bot, "own", "runs { nodes { error } }"))
    assert (await parents(hw, "own"), await columns(hw, "shared")) == (["shared"], ["kg"])
    assert await rows(hw, "SELECT count(*) FROM run") == [(2,)]


async def test_a_partial_list_of_columns_drops_none(hw):
    written = dataset("stg", "id", columnLineage=copies(id="people.id", email="people.email"))
    read = dataset("contacts", columnLineage=copies(contact="stg.email"))
    await send(
        hw,
        dataset_event(0, dataset("people", "id email city")),
        dataset_event(0, dataset("stg", "id email city")),
        event("COMPLETE", "stg#1", 1, [dataset("people", "id age")], [written]),
        event("COMPLETE", "contacts#1", 2, [dataset("stg", "id")], [read]),
    )
    assert await columns(hw, "people") == ["id", "email", "city", "age"]
    assert await columns(hw, "stg") == ["id", "email", "city"]
    assert await origins(hw, "contacts.contact") == ["people.email"]
    await send(hw, dataset_event(3, dataset("people", "id email city")))
    assert await columns(hw, "people") == ["id", "email", "city"]


async def test_deleted_facets_no_longer_apply(hw):
    def view(name):
        return dataset(name, "x", columnLineage=copies(x="a.x"), datasetType={"datasetType": "VIEW"})

    deleted = {facet: {"_deleted": True, "fields": {}} for facet in view("b")["facets"]}
    await send(
        hw,
        *(dataset_event(0, view(name)) for name in ("b", "read")),
        job_event("reader", 0, ["read"], [dataset("c", columnLineage=copies(x="read.x"))]),
        job_event("gone", 0, ["a"], ["d"]),
        *(dataset_event(1, dataset(name, **deleted)) for name in ("b", "read")),
        job_event("gone", 1, lineage={"_deleted": True}),
        together=True,
    )
    assert (await parents(hw, "b"), await parents(hw, "b", 0), await parents(hw, "d")) == ([], ["a"], [])
    assert await ask(hw, "b", "datasetType columns { name }") == {"datasetType": "TABLE", "columns": []}
    assert await columns(hw, "read") == ["x"]


async def test_an_indirect_input_without_a_subtype_is_no_origin(hw):
    sources = [
        field(f"a.{name}") | {"transformations": [{"type": kind}]}
        for name, kind in (("x", "DIRECT"), ("flag", "INDIRECT"))
    ]
    await send(
        hw,
        event(
            "COMPLETE",
            "j#1",
            0,
            ["a"],
            [dataset("b", columnLineage={"fields": {"x": {"inputFields": sources}}})],
        ),
    )
    assert await origins(hw, "b.x") == ["a.x"]
    assert ("flag", None, "UNSPECIFIED") in mappings((await edges_into(hw, "b"))["a"])


async def test_lineage_can_lead_through_the_events_own_job(hw):
    entries = [
        {"type": "JOB", "inputs": [dataset("a")]},
        dataset("b") | {"type": "DATASET", "inputs": [{"type": "JOB"}]},
    ]
    await send(hw, event("COMPLETE", "relay#1", 0, ["a"], ["b"], lineage={"entries": entries}))
    assert await parents(hw, "b") == ["relay"]
    assert await ask(hw, "b", "roots { nodes { name } }") == {"roots": {"nodes": [{"name": "a"}]}}


async def test_rows_written_are_a_versions_row_count_only_if_they_are_all_of_it(hw):
    def load(number, written, **facets):
        output = dataset("t", **facets) | {"outputFacets": {"outputStatistics": {"rowCount": written}}}
        return event("COMPLETE", f"load#{number}", number, [], [output])

    await send(hw, load(2, 12), load(3, 5, dataQualityMetrics={"rowCount": 117}), load(1, 100))
    await send(hw, load(4, 9, lifecycleStateChange={"lifecycleStateChange": "OVERWRITE"}))
    found = await ask(hw, "t", "rowCount versions { nodes { rowCount rowsWritten } }")
    counts = [tuple(version.values()) for version in found["versions"]["nodes"]]
    assert (found["rowCount"], counts) == (9, [(9, 9), (117, 5), (None, 12), (None, 100)])


async def test_reported_tags_replace_earlier_ones_and_leave_the_others(hw):
    def run(number, *tags):
        facet = {"tags": [dict(zip(("key", "value", "field"), tag.split(), strict=False)) for tag in tags]}
        code = {"type": "git", "url": "https://t0ken@git.example/etl"}
        return event(
            "COMPLETE",
            f"j#{number}",
            number,
            [],
            [dataset("b", tags=facet)],
            tags=facet,
            sourceCodeLocation=code,
        )

    await send(hw, run(1, "tier silver"))
    tagging = 'mutation($id: ID!) { describeAsset(id: $id, addTags: ["mine"]) { id } }'
    await hw.query(tagging, id=(await ask(hw, "b", "id"))["id"])
    await send(hw, run(2, "tier gold", "nightly true", "pii true email"), run(0, "late true"))
    assert sorted((await ask(hw, "b", "tags"))["tags"]) == ["mine", "nightly", "tier:gold"]
    assert await hw.one('{ asset(kind: PIPELINE, name: "j") { tags ... on Pipeline { url } } }') == {
        "tags": ["nightly", "tier:gold"],
        "url": "https://git.example/etl",
    }
