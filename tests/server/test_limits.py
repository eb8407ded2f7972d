import asyncio
import gzip
import json
import zlib
from contextlib import asynccontextmanager
from dataclasses import replace

import graphql
import httpx
import pytest

from headwater.analysis.scripts import analyzer
from headwater.api.engine import budget
from headwater.formats.workspace import parse_workspace
from headwater.model.errors import HeadwaterError
from headwater.model.ids import encode_id
from headwater.reading.catalog.assets import Assets
from headwater.server.http import middleware
from tests.harness import Headwater

JSON = {"Content-Type": "application/json"}
SMALL = b'{"query": "{ __typename }"}'
LISTING = "{ datasets { totalCount } }"
# Every table reads every other, so each level of `upstream` multiplies the answer by five.
CLIQUE = "".join(f"INSERT INTO t{a} SELECT n FROM t{b};" for a in range(6) for b in range(6) if a != b)


def limited(hw, **changes):
    return Headwater(replace(hw.writer, settings=hw.writer.settings.model_copy(update=changes)), hw.folder)


def around(levels):
    return '{ dataset(name: "t0") { ' + "upstream { nodes { " * levels + "name" + " } }" * levels + " } }"


def assert_names(error, setting):
    assert error["extensions"]["code"] == "LIMIT_EXCEEDED", error
    assert f"HEADWATER_{setting}" in error["message"]


async def test_a_body_is_limited_after_decompression_however_it_is_sent(connect):
    client = await connect(max_body_bytes=100_000)
    packed = JSON | {"Content-Encoding": "gzip"}

    async def chunks():
        for _ in range(20):
            yield b" " * 10_000

    for content, headers in (
        (SMALL.ljust(100_001), JSON),
        (chunks(), JSON),
        (gzip.compress(SMALL.ljust(50_000_000)), packed),
        (gzip.compress(b" " * 60_000) * 2, packed),
    ):
        response = await client.post("/graphql", content=content, headers=headers)
        assert response.status_code == 413
        assert_names(response.json()["errors"][0], "MAX_BODY_BYTES")
    for content, encoding, status in (
        (gzip.compress(SMALL.ljust(100_000)), "gzip", 200),
        (gzip.compress(SMALL[:9]) + gzip.compress(SMALL[9:]), "gzip", 200),
        (zlib.compress(b"\xef\xbb\xbf" + SMALL), "deflate", 200),
        (gzip.compress(SMALL)[:-4], "gzip", 400),
        (SMALL, "gzip", 400),
        (SMALL, "br", 415),
    ):
        response = await client.post(
            "/graphql", content=content, headers=JSON | {"Content-Encoding": encoding}
        )
        assert response.status_code == status, response.text


async def test_json_is_stored_up_to_its_depth_limit_and_refused_past_it(connect):
    client = await connect()
    query = 'mutation($rows: [JSON!]!) { syncRows(dataset: "deep", rows: $rows) { status } }'

    async def post(depth):
        body = f'{{"query": {json.dumps(query)}, "variables": {{"rows": [{{"a": {"[" * depth}{"]" * depth}}}]}}}}'
        return (await client.post("/graphql", content=body, headers=JSON)).json()

    assert (await post(96))["data"] == {"syncRows": {"status": "COMMITTED"}}
    for depth in (97, 1000, 200_000):
        assert_names((await post(depth))["errors"][0], "MAX_JSON_DEPTH")


async def test_depth_is_counted_through_fragments_and_spares_introspection(hw):
    await hw.query(around(14))
    for levels in (15, 2000):
        assert_names(await hw.error(around(levels)), "MAX_QUERY_DEPTH")
    chain = "".join(f"fragment F{n} on Asset {{ upstream {{ nodes {{ ...F{n + 1} }} }} }}" for n in range(15))
    query = f'{{ dataset(name: "t0") {{ ...F0 }} }} {chain} fragment F15 on Asset {{ name }}'
    assert_names(await hw.error(query), "MAX_QUERY_DEPTH")
    await limited(hw, max_query_depth=40).query(query)
    assert_names(await hw.error(query), "MAX_QUERY_DEPTH")
    await limited(hw, max_query_depth=8).query(graphql.get_introspection_query())
    literal = f'mutation {{ syncRows(dataset: "d", rows: {"[" * 120}1{"]" * 120}) {{ status }} }}'
    assert_names(await hw.error(literal), "MAX_JSON_DEPTH")


async def test_documents_that_multiply_are_refused_or_cost_nothing(hw):
    assert_names(await hw.error("{" + " a" * 20_000 + "}"), "MAX_QUERY_TOKENS")
    assert_names(await hw.error("#\n" * 30_000 + LISTING), "MAX_QUERY_TOKENS")
    assert_names(await hw.error(f'{{ dataset(name: "{"x" * 2_000_000}") {{ id }} }}'), "MAX_QUERY_TOKENS")
    doubling = "".join(f"fragment F{n} on Query {{ ...F{n + 1} ...F{n + 1} }}" for n in range(60))
    assert await hw.one(f"{{ ...F0 }} {doubling} fragment F60 on Query {{ __typename }}") == "Query"
    cycle = await hw.error("{ ...A } fragment A on Query { ...B } fragment B on Query { ...A }")
    assert cycle["extensions"]["code"] == "GRAPHQL_VALIDATION_FAILED"


async def test_a_response_is_counted_while_it_runs(hw):
    await hw.import_sql(CLIQUE)
    small = limited(hw, max_response_objects=2000)
    # By its page sizes this could hold a million objects. It holds 188.
    await small.query(around(3))
    aliases = " ".join(f"a{n}: name" for n in range(3000))
    for query in (around(14), around(3).replace("{ name", f"{{ {aliases}")):
        response = await small.response(query)
        assert response["data"] is None
        (error,) = response["errors"]
        assert_names(error, "MAX_RESPONSE_OBJECTS")
    assert await busy_connections(hw) == 0


async def test_a_long_operation_lets_others_pass_and_keeps_its_batches(hw, monkeypatch):
    await hw.import_sql(CLIQUE)
    monkeypatch.setattr(budget, "_STRETCH_SECONDS", 1000)
    unbroken, statements = await hw.query(around(4)), await hw.statements(around(4))
    monkeypatch.setattr(budget, "_STRETCH_SECONDS", 0)
    pauses, pause = [], budget.Budget.pause
    monkeypatch.setattr(budget.Budget, "pause", lambda self: pauses.append(1) or pause(self))
    assert await hw.query(around(4)) == unbroken
    assert pauses
    assert await hw.statements(around(4)) == statements


async def test_pages_and_walks_name_their_limits(hw):
    await hw.import_sql(CLIQUE)
    assert_names(await hw.error("{ datasets(first: 1001) { totalCount } }"), "MAX_PAGE_SIZE")
    walk = '{ dataset(name: "t0") { lineage(limit: 50001) { truncated } } }'
    assert_names(await hw.error(walk), "MAX_LINEAGE_NODES")


async def busy_connections(hw, condition="state <> 'idle'"):
    records = await hw.writer.database.fetch_alone(
        f"""SELECT FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()
        AND backend_type = 'client backend' AND {condition}"""
    )
    return len(records)


async def until_waiting(hw, count):
    async with asyncio.timeout(20):
        while await busy_connections(hw, "wait_event_type = 'Lock'") != count:
            await asyncio.sleep(0.02)


@asynccontextmanager
async def blocking_assets(hw):
    async with hw.writer.database.transaction() as tx:
        await tx.execute("LOCK TABLE asset")
        yield


async def test_a_request_that_times_out_frees_its_connection(hw, connect, monkeypatch):
    monkeypatch.setattr(middleware, "_GRACE_SECONDS", 0.3)
    client = await connect(request_seconds=0.5, pool_size=1)
    sync = 'mutation { syncRows(dataset: "late", rows: [{a: 1}]) { status } }'
    async with blocking_assets(hw):
        for response in (
            await client.post("/graphql", json={"query": LISTING}),
            await client.post("/graphql", json={"query": sync}),
            await client.get("/api/lineage", params={"objectTypeId": encode_id("Asset", 1)}),
        ):
            assert_names(response.json()["errors"][0], "REQUEST_SECONDS")
        await until_waiting(hw, 0)
    assert await hw.one(LISTING) == {"totalCount": 0}


async def test_an_abandoned_request_frees_its_connection(hw, serve):
    address = await serve(request_seconds=600, pool_size=1)
    async with (
        httpx.AsyncClient(base_url=address, trust_env=False, timeout=60) as client,
        blocking_assets(hw),
    ):
        asking = asyncio.create_task(client.post("/graphql", json={"query": LISTING}))
        await until_waiting(hw, 1)
        asking.cancel()
        await until_waiting(hw, 0)
        assert (await client.get("/readyz")).status_code == 200


async def test_sql_that_is_too_deep_or_slow_is_a_problem_and_the_rest_still_counts(hw):
    analyze = "query($sql: String!) { analyzeSql(sql: $sql) { problems { message } statements { target } } }"
    deep = await hw.one(analyze, sql=f"SELECT {'(' * 5000}1{')' * 5000}; CREATE TABLE b AS SELECT n FROM a")
    assert "levels deep" in deep["problems"][0]["message"]
    assert deep["statements"] == [{"target": "b"}]
    slow = await limited(hw, sql_seconds=0.001).one(analyze, sql=" UNION ".join(["SELECT n FROM a"] * 2000))
    assert "HEADWATER_SQL_SECONDS" in slow["problems"][0]["message"]


async def test_analysis_stops_with_its_request(hw, monkeypatch):
    loop, started, analyzed, analyze_piece = (
        asyncio.get_running_loop(),
        asyncio.Event(),
        [],
        analyzer.analyze_piece,
    )

    def counted(*arguments):
        analyzed.append(1)
        loop.call_soon_threadsafe(started.set)
        return analyze_piece(*arguments)

    monkeypatch.setattr(analyzer, "analyze_piece", counted)
    query = "query($sql: String!) { analyzeSql(sql: $sql) { problems { message } } }"
    asking = asyncio.create_task(hw.query(query, sql="SELECT a, b FROM t;" * 5000))
    await started.wait()
    asking.cancel()
    await asyncio.wait([asking])
    reached = len(analyzed)
    await asyncio.sleep(0.2)
    assert len(analyzed) <= reached + 1 < 5000


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("datasets: " + "[" * 5000 + "]" * 5000, "nests deeper"),
        ("datasets: &a [*a]", "nests deeper"),
        ("datasets: &a {<<: *a}", "nests deeper"),
        (
            "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 10}]\n" for n in range(12)),
            "fewer aliases",
        ),
    ],
    ids=["deep", "cycle", "merge cycle", "doubling"],
)
def test_yaml_cannot_grow_without_end(text, message, monkeypatch):
    monkeypatch.setattr("headwater.formats.workspace.MAX_VALUES", 20_000)
    with pytest.raises(HeadwaterError, match=message):
        parse_workspace(text, "headwater.yaml")


async def test_unexpected_errors_are_logged_and_masked(connect, monkeypatch, caplog):
    def broken(*_, **__):
        raise RuntimeError("password=hunter2")

    client = await connect()
    monkeypatch.setattr(Assets, "listed", broken)
    in_resolver = await client.post("/graphql", json={"query": LISTING})
    monkeypatch.setattr("headwater.store.access.tokens.any_made", broken)
    in_route = await client.post("/graphql", json={"query": LISTING})
    assert in_route.status_code == 500
    for response in (in_resolver, in_route):
        assert response.json()["errors"][0]["extensions"]["code"] == "INTERNAL_SERVER_ERROR"
        assert "hunter2" not in response.text
    assert caplog.text.count("RuntimeError: password=hunter2") == 2
