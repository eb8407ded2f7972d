"""The limits on the bytes that a response, a read and a request body may take."""

import asyncio
import json
import random

import orjson
import pytest
from starlette.requests import HTTPConnection

from headwater.api.engine import budget, executor
from headwater.model.errors import LimitError
from headwater.model.nesting import check_value_count
from headwater.server.http import responses
from headwater.server.http.json_streaming import json_pieces
from headwater.server.http.large_bodies import LargeBodies, note_caller, release
from headwater.server.routes import graphql
from headwater.store.catalog import texts
from tests.server.test_limits import JSON, assert_names, limited
from tests.writing.openlineage.events import event

DESCRIBED = '{ asset(kind: DASHBOARD, name: "big") { %s } }'
TREES = """{ objectType(name: "Tree") { __typename objects { totalCount nodes { key properties title
  lineage { properties { name value removed source { kind } } } } } } datasets { nodes { tags lastSyncAt } } }"""


async def describe(hw, text):
    await hw.query('mutation($d: String) { createDashboard(name: "big", description: $d) { id } }', d=text)


def aliases(field, count):
    return " ".join(f"a{n}: {field}" for n in range(count))


async def test_aliases_of_a_long_description_are_refused_at_the_default_limit(hw):
    await describe(hw, "x" * 2**20)
    response = await hw.response(DESCRIBED % aliases("description", 6000))
    assert response["data"] is None
    assert_names(response["errors"][0], "MAX_RESPONSE_BYTES")


@pytest.mark.parametrize(
    "query",
    [TREES, DESCRIBED % aliases("description", 3), "{ datasets { nodes { %s: name } } }" % ("k" * 5000)],
    ids=["values", "escapes", "keys"],
)
async def test_the_limit_is_within_a_twentieth_of_the_encoded_size(orchard, query):
    await describe(orchard, '\x01"é😀' * 1000)
    size = len(orjson.dumps(await orchard.query(query)))
    await limited(orchard, max_response_bytes=int(size * 1.05)).query(query)
    refused = await limited(orchard, max_response_bytes=int(size * 0.95)).error(query)
    assert_names(refused, "MAX_RESPONSE_BYTES")


async def test_a_batch_shares_the_limit_and_the_routes_have_it_too(hw, connect):
    await describe(hw, "x" * 40_000)
    client = await connect(max_response_bytes=100_000)
    batch = [{"query": DESCRIBED % "description"}] * 3 + [{"query": "{ __typename }"}]
    answers = (await client.post("/graphql", json=batch)).json()
    assert ["errors" in answer for answer in answers] == [False, False, True, False]
    assert_names(answers[2]["errors"][0], "MAX_RESPONSE_BYTES")

    await hw.import_sql(f"CREATE VIEW v AS SELECT a.x, b.y, c.z /* {'x' * 40_000} */ FROM a, b, c")
    assert_names((await client.get("/api/v1/lineage/table/name/v")).json()["errors"][0], "MAX_RESPONSE_BYTES")


@pytest.mark.parametrize("encoding", ["gzip", "identity"])
async def test_a_streamed_response_is_the_same_as_a_whole_one(orchard, connect, monkeypatch, encoding):
    client = await connect()
    asked = [
        client.build_request(
            "POST", "/graphql", json={"query": TREES}, headers={"Accept-Encoding": encoding}
        ),
        client.build_request("GET", "/api/v1/lineage/table/name/farm.trees"),
    ]
    whole = [await client.send(request) for request in asked]
    for module in (graphql, responses):
        monkeypatch.setattr(module, "STREAM_FROM_BYTES", 1)
    for request, expected in zip(asked, whole, strict=True):
        streamed = await client.send(request)
        assert "content-length" not in streamed.headers and streamed.content == expected.content


async def test_a_request_may_read_only_so_much_and_its_connection_is_replaced(hw, monkeypatch):
    monkeypatch.setattr("headwater.settings._LEAST_WORKING_BYTES", 2**21)
    await describe(hw, "x" * 2**20)
    pages = " ".join(f"a{n}: assets(first: {n + 1}) {{ nodes {{ name }} }}" for n in range(5))
    for _ in range(hw.writer.settings.pool_size + 1):
        assert_names(
            await limited(hw, max_response_bytes=2**20).error(f"{{ {pages} }}"), "MAX_RESPONSE_BYTES"
        )
    assert len(await hw.query(f"{{ {pages} }}")) == 5


async def test_short_values_count_as_the_memory_that_they_take(hw, monkeypatch):
    monkeypatch.setattr("headwater.settings._LEAST_WORKING_BYTES", 2**25)
    tags = [f"{n:x}" for n in range(100_000)]
    await hw.query('mutation($t: [String!]) { createDashboard(name: "big", tags: $t) { id } }', t=tags)
    small = limited(hw, max_response_bytes=2**24)
    pages = " ".join(f"a{n}: assets(first: {n + 1}) {{ nodes {{ name }} }}" for n in range(20))
    assert "would read" in (await small.error(f"{{ {pages} }}"))["message"]
    assert "Building" in (await small.error(DESCRIBED % aliases("tags", 18)))["message"]
    assert len(await small.one(DESCRIBED % aliases("tags", 10))) == 10


async def test_a_large_variable_cannot_be_multiplied_and_is_not_echoed_whole(hw):
    huge = "x" * 2**22
    many = "query($n: String!) { %s }" % aliases("objectType(name: $n) { name }", 100)  # noqa: UP031
    assert_names(await hw.error(many, n=huge), "MAX_RESPONSE_BYTES")
    error = await hw.error('mutation($n: String!) { deleteObject(type: $n, key: "1") { id } }', n=huge)
    assert len(error["message"]) < 30_000 and error["message"].endswith("There are none yet.")


async def test_resolvers_that_wait_for_room_give_the_same_answer(orchard, monkeypatch):
    query = '{ objectType(name: "Tree") { objects { nodes { %s } } } }' % aliases("properties", 20)  # noqa: UP031
    expected, most, ended = await orchard.query(query), [], budget.Budget.resolvers_ended
    for module in (budget, executor):
        monkeypatch.setattr(module, "MAX_WAITING_RESOLVERS", 1)
    monkeypatch.setattr(
        budget.Budget, "resolvers_ended", lambda b, n: (most.append(b.waiting_resolvers), ended(b, n))
    )
    assert await orchard.query(query) == expected
    assert max(most) == 1


@pytest.mark.parametrize("path", ["/graphql", "/api/v1/lineage/batch", "/sqlflow/generation/sqlflow/graph"])
async def test_a_body_of_too_many_values_is_refused_before_it_is_parsed(connect, path):
    client = await connect()
    response = await client.post(path, content=b"[" + b"[]," * 10**7 + b"[]]", headers=JSON)
    assert response.status_code == 400 and "HEADWATER_MAX_JSON_VALUES" in response.text


async def test_a_large_ordinary_body_is_read_whatever_its_strings_hold(hw, connect):
    client = await connect(max_json_values=100, max_batch_events=2)
    text = '[{"a\\",' * 300_000
    query = 'mutation($d: String) { createDashboard(name: "big", description: $d) { description } }'
    answer = (await client.post("/graphql", json={"query": query, "variables": {"d": text}})).json()
    assert answer == {"data": {"createDashboard": {"description": text}}}
    large = event("COMPLETE", "j#1", 0, ["a"], ["b"], run_facets={"plan": {"text": text}})
    assert (await client.post("/api/v1/lineage/batch", json=[large, {}])).json()["summary"]["successful"] == 1
    assert_names(
        (await client.post("/api/v1/lineage/batch", json=[{}] * 3)).json()["errors"][0], "MAX_BATCH_EVENTS"
    )


def random_json(chance, depth=0):
    """With the number of values inside it."""
    kind = chance.randrange(5 if depth < 4 else 3)
    if kind < 3:
        return chance.choice([None, 2**70, 1.5, "".join(chance.choices('",[]{}\\é', k=6))]), 0
    members = [random_json(chance, depth + 1) for _ in range(chance.randrange(4))]
    values = [value for value, _ in members]
    container = values if kind == 3 else {f'{n}",[': value for n, value in enumerate(values)}
    return container, sum(1 + inside for _, inside in members)


def test_values_are_counted_exactly_and_pieces_add_up_to_the_json():
    chance = random.Random(4)
    for _ in range(500):
        value, count = random_json(chance)
        text = b"".join(json_pieces(value))
        assert text == json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode()
        check_value_count(text, "It", count)
        if count:
            with pytest.raises(LimitError):
                check_value_count(text, "It", count - 1)


async def test_a_callers_large_bodies_wait_for_each_other_and_not_for_those_of_others():
    bodies, scopes = LargeBodies(30), [{"type": "http"} for _ in range(3)]
    for scope, name in zip(scopes, ("ann", "ann", "bo"), strict=True):
        note_caller(HTTPConnection(scope), name)
    reserving = [asyncio.create_task(bodies.reserve(scope, 6)) for scope in scopes]
    await asyncio.wait(reserving, timeout=0.05)
    assert [task.done() for task in reserving] == [True, False, True]
    release(scopes[0])
    await asyncio.wait_for(reserving[1], 10)


async def test_sql_that_takes_too_much_memory_ends_its_own_process_only(connect):
    client = await connect(sql_memory_bytes=150 * 2**20, sql_seconds=60)
    query = "query($sql: String!) { analyzeSql(sql: $sql) { statements { inputs } } }"

    async def analyze(sql):
        return (await client.post("/graphql", json={"query": query, "variables": {"sql": sql}})).json()

    assert_names((await analyze("SELECT " + "a," * 2_000_000 + "a FROM t"))["errors"][0], "SQL_MEMORY_BYTES")
    assert await analyze("SELECT a FROM t") == {"data": {"analyzeSql": {"statements": [{"inputs": ["t"]}]}}}


async def test_a_form_that_takes_too_much_memory_to_read_is_refused(connect):
    client = await connect(sql_memory_bytes=150 * 2**20)
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    body = b"sqltext=" + b"%20" * 5_000_000
    response = await client.post("/sqlflow/generation/sqlflow/graph", content=body, headers=form)
    assert response.status_code == 400 and "Send it as JSON" in response.json()["error"]


@pytest.mark.parametrize("start", range(99_990, 100_003, 3))
@pytest.mark.parametrize("most_words", [1, 1000])
async def test_a_hidden_name_is_found_in_a_long_text_wherever_it_is_cut(hw, monkeypatch, start, most_words):
    monkeypatch.setattr(texts, "MOST_WORDS", most_words)
    await hw.import_sql("CREATE TABLE hr.pay.salaries (a int); CREATE TABLE mine.t (a int)")
    naming, innocent = (
        f"{('so on ' * start)[:start]} {name} and on" for name in ("HR.pay.salaries", "hr.salaries mine.t")
    )
    async with hw.writer.database.transaction() as tx:
        assert await texts.naming_hidden(tx, [naming, innocent, None], ["%mine.%"]) == {naming}


async def test_a_password_is_dropped_from_long_sql_too(hw, connect):
    client, padding = await connect(), "\n-- a = b" * 50_000
    ends = {"fromEntity": {"type": "table", "name": "a"}, "toEntity": {"type": "table", "name": "b"}}
    details = {"sqlQuery": f"SELECT * FROM dblink('postgres://ann:secret@db/shop', 'q'){padding}"}
    (
        await client.put("/api/v1/lineage", json={"edge": ends | {"lineageDetails": details}})
    ).raise_for_status()
    (edge,) = (await hw.one('{ dataset(name: "b") { lineage { edges { derivations { sql } } } } }'))[
        "lineage"
    ]["edges"]
    assert edge == {"derivations": [{"sql": f"SELECT * FROM dblink('postgres://ann@db/shop', 'q'){padding}"}]}
