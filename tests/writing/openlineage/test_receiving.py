"""The server with the real client, and the command with real files."""

import gzip
import json
import random
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from openlineage.client import OpenLineageClient, event_v2, facet_v2
from openlineage.client.transport.http import HttpCompression, HttpConfig, HttpTransport

from headwater.importers.openlineage import files
from headwater.model.errors import HeadwaterError
from tests.corpus import corpus_path
from tests.writing.openlineage.events import (
    NAMESPACE,
    ask,
    at,
    columns,
    dataset,
    event,
    forget_all,
    origins,
    parents,
    rows,
    run_id,
    send,
    versions,
)


def emit_run(client, number):
    lineage = facet_v2.column_lineage_dataset
    source = lineage.Fields([lineage.InputField(NAMESPACE, "apples", "g")])
    output = event_v2.OutputDataset(
        NAMESPACE, "cider", facets={"columnLineage": lineage.ColumnLineageDatasetFacet({"kg": source})}
    )
    run, job = event_v2.Run(run_id(f"press#{number}")), event_v2.Job("jobs", "press")
    for state, inputs, outputs in (
        (event_v2.RunState.START, [event_v2.InputDataset(NAMESPACE, "apples")], []),
        (event_v2.RunState.COMPLETE, [], [output]),
    ):
        client.emit(
            event_v2.RunEvent(
                eventTime=at(number), eventType=state, run=run, job=job, inputs=inputs, outputs=outputs
            )
        )


async def test_the_real_client_needs_only_the_address_and_is_answered_after_the_commit(
    hw, headwater, monkeypatch
):
    with headwater.serving("--workers", "2") as url:
        monkeypatch.setenv("OPENLINEAGE_URL", url)
        packing = OpenLineageClient(
            transport=HttpTransport(HttpConfig(url, timeout=60, compression=HttpCompression.GZIP))
        )
        emit_run(packing, 0)
        assert await origins(hw, "cider.kg") == ["apples.g"]
        with ThreadPoolExecutor(8) as threads:
            list(threads.map(lambda number: emit_run(OpenLineageClient(), number), range(1, 16)))
        assert [run for run, _ in await versions(hw, "cider")] == [run_id(f"press#{n}") for n in range(16)]

        schema = facet_v2.schema_dataset
        fields = schema.SchemaDatasetFacet([schema.SchemaDatasetFacetFields("g\x00")])
        pears = event_v2.StaticDataset(NAMESPACE, "pears", facets={"schema": fields})
        packing.emit(event_v2.DatasetEvent(eventTime="2025-03-01T09:00:00", dataset=pears))
        packing.emit(
            event_v2.JobEvent(
                eventTime=at(0),
                job=event_v2.Job("jobs", "plan"),
                inputs=[event_v2.InputDataset(NAMESPACE, "pears")],
                outputs=[event_v2.OutputDataset(NAMESPACE, "perry")],
            )
        )
        assert (await columns(hw, "pears"), await parents(hw, "perry")) == (["g\ufffd"], ["pears"])


async def test_answers_tell_a_client_what_to_send_again(hw, headwater):
    good = event("COMPLETE", "j#1", 0, ["a"], ["b"])
    loose = json.dumps(
        good | {"eventTime": "2025-03-01T09:00:00.123456789Z", "x": [float("nan"), "\ud800", 10**30]}
    )
    bad = [
        *({}, 7, good | {"eventTime": "soon"}, good | {"eventTime": "9999-01-01T00:00:00Z"}),
        *(good | {"run": {}}, good | {"eventType": "DONE"}, good | {"inputs": [None]}, good | {"job": "j"}),
    ]
    with (
        headwater.serving(HEADWATER_MAX_BODY_BYTES="100000") as url,
        httpx.Client(base_url=url, timeout=60) as http,
    ):

        def status(body, path=""):
            return http.post(f"/api/v1/lineage{path}", content=body).status_code

        assert [status(loose), status(loose, "/"), status("[]", "/batch")] == [200] * 3
        assert {status(body) for body in (*map(json.dumps, bad), "", "{", "[" * 5000, b"\xff")} == {400}
        assert (status(" " * 200_000), status("{}", "/batch")) == (413, 400)

        await hw.sync("x", [{"kg": 1}])
        await hw.sync("y", [{"kg": 1}])
        link = dataset("x", "", "default", symlinks={"identifiers": [{"namespace": "default", "name": "y"}]})
        batch = [event("COMPLETE", "j#2", 1, [], [link]), event("COMPLETE", "j#3", 2, ["c"], ["d"]), {}, good]
        answer = http.post("/api/v1/lineage/batch", json=batch).json()
    assert answer["status"] == "partial_success"
    assert answer["summary"] == {
        "received": 4,
        "successful": 2,
        "failed": 2,
        "retriable": 0,
        "non_retriable": 2,
    }
    assert [(failure["index"], failure["retriable"]) for failure in answer["failed_events"]] == [
        (0, False),
        (2, False),
    ]
    assert (await parents(hw, "d"), await rows(hw, "SELECT count(*) FROM lineage_event")) == (["c"], [(3,)])


async def test_the_command_reads_every_layout_and_names_the_line_of_a_bad_event(hw, headwater):
    events = [event("COMPLETE", f"j#{n}", n, [f"in{n}"], [f"out{n}"]) for n in range(6)]
    hw.write("events/one.json", "\ufeff" + json.dumps(events[0], indent=2))
    hw.write("events/array.json", json.dumps(events[1:3], indent=2))
    (hw.folder / "events/packed.jsonl.gz").write_bytes(gzip.compress(json.dumps(events[3]).encode()))
    hw.write("lines.txt", "\r\n".join([json.dumps(events[4]), '{"cut": [', "", "{}", json.dumps(events[5])]))
    done = headwater("import", "openlineage", "events", "lines.txt", "events/one.json", code=1)
    assert "6 events new, 1 known already, 2 refused" in done.stdout
    assert "lines.txt:2: The event is not valid JSON" in done.stderr and "lines.txt:4: " in done.stderr
    assert [await parents(hw, f"out{n}") for n in range(6)] == [[f"in{n}"] for n in range(6)]


@pytest.mark.parametrize("block", [1, 7, 64, 2**20])
def test_a_file_reads_the_same_wherever_its_blocks_end(tmp_path, monkeypatch, block):
    monkeypatch.setattr(files, "_BLOCK", block)
    path = tmp_path / "events.json"
    path.write_text(
        '{"a": "x]"}\n{"b": tru\n\n{"c": {"d": 1.5}}\n[\n  {\n    "e": null\n  },\n  {oops},\n  {"f": 1}\n]\n{"g'
    )
    found = [
        (line, "error" if isinstance(v, HeadwaterError) else next(iter(v)))
        for line, v, _ in files.read_events(path)
    ]
    assert found == [(1, "a"), (2, "error"), (4, "c"), (6, "e"), (9, "error"), (10, "f"), (12, "error")]


def captured(name):
    return [json.loads(line) for line in corpus_path(name).read_text(encoding="utf-8").splitlines()]


@pytest.mark.corpus
async def test_the_jaffle_shop_events_alone_give_column_origins_in_any_order(hw):
    events = captured("jaffle-shop/events.jsonl")
    for order in (events, events[::-1], random.Random(0).sample(events, len(events))):
        await send(hw, *order)
        found = await origins(hw, "jaffle_shop.main.customers.customer_lifetime_value")
        assert found == ["jaffle_shop.main.raw_payments.amount"]
        assert await rows(hw, "SELECT DISTINCT capture FROM derivation") == [("DBT",)]
        ((_, inputs),) = await versions(hw, "jaffle_shop.main.orders")
        assert inputs == ["jaffle_shop.main.stg_orders@1", "jaffle_shop.main.stg_payments@1"]
        await forget_all(hw)


@pytest.mark.corpus
async def test_the_spark_and_airflow_captures_give_their_column_lineage(hw):
    await send(hw, *captured("openlineage/cll.jsonl")[::-1])
    assert await origins(hw, "default.tbl1.agg") == ["/tmp/cll_test/cll_source2.c"]
    assert (
        len((await ask(hw, "default.tbl1", "rowOrigins { columns { name } }"))["rowOrigins"]["columns"]) == 3
    )
    assert await rows(hw, "SELECT DISTINCT capture FROM derivation") == [("SPARK",)]

    await send(hw, *captured("openlineage/airflow.jsonl"), together=True)
    assert await origins(hw, "result.csv.a") == ["copied.csv.a", "test.csv.a"]
    assert len(await parents(hw, "compose_result.txt")) == 4
    assert await rows(hw, "SELECT DISTINCT status FROM run") == [("COMMITTED",)]
