import json
from hashlib import sha256

import pytest
from graphql import build_client_schema, get_introspection_query

from headwater.server.http.negotiation import takes_gzip
from headwater.server.routes import pages

COUNT = "{ datasets { totalCount } }"
EDIT = 'mutation { editObject(type: "Tree", key: "8", set: {height: 9}) { __typename } }'
HEIGHT = '{ object(type: "Tree", key: "8") { value(property: "height") } }'


def code(answer):
    return answer["errors"][0]["extensions"]["code"]


def persisted(query):
    return {
        "extensions": {"persistedQuery": {"version": 1, "sha256Hash": sha256(query.encode()).hexdigest()}}
    }


async def test_every_audit_of_graphql_http_passes(serve, node):
    results = json.loads(await node("audit.mjs", HEADWATER_URL=await serve()))
    assert {result["name"].split()[0] for result in results} == {"MUST", "SHOULD", "MAY"}
    assert [result for result in results if result["status"] != "ok"] == []


async def test_get_runs_queries_and_no_mutations(orchard, connect):
    http = await connect()
    query = 'query Other { __typename } query Plot($key: String!) { object(type: "Plot", key: $key) { key } }'
    asked = {"query": query, "operationName": "Plot", "variables": '{"key": "1"}'}
    assert (await http.get("/graphql", params=asked)).json() == {"data": {"object": {"key": "1"}}}
    refused = await http.get("/graphql", params={"query": EDIT})
    assert (refused.status_code, refused.headers["allow"]) == (405, "POST")
    assert await orchard.one(HEIGHT) == {"value": 2.5}
    assert (await http.get("/graphql", headers={"accept": "text/html"})).headers["location"] == "/playground"


async def test_a_batch_runs_in_order_and_a_bad_operation_fails_alone(orchard, connect):
    http = await connect(max_batch_operations=4)
    batch = [{"query": HEIGHT}, {"query": EDIT}, 7, {"query": HEIGHT}]
    before, _, bad, after = (await http.post("/graphql", json=batch)).json()
    assert [answer["data"]["object"]["value"] for answer in (before, after)] == [2.5, 9]
    assert code(bad) == "BAD_USER_INPUT"
    long = await http.post("/graphql", json=[{"query": COUNT}] * 5)
    assert long.status_code == 400
    assert "HEADWATER_MAX_BATCH_OPERATIONS" in long.text
    assert (await http.post("/graphql", json=[])).status_code == 400


async def test_persisted_queries_are_checked_and_bounded(connect):
    http = await connect(persisted_query_bytes=600)

    async def post(body):
        return (await http.post("/graphql", json=body)).json()

    first, second, third = (f"{{ {alias}: __typename }}" for alias in "abc")
    assert (await post(persisted(first)))["errors"][0]["message"] == "PersistedQueryNotFound"
    assert "SHA-256" in (await post(persisted(first) | {"query": second}))["errors"][0]["message"]
    for query in (first, second):
        await post(persisted(query) | {"query": query})
    by_hash = await http.get("/graphql", params={"extensions": json.dumps(persisted(first)["extensions"])})
    assert by_hash.json() == {"data": {"a": "Query"}}
    await post(persisted(third) | {"query": third})
    assert code(await post(persisted(second))) == "PERSISTED_QUERY_NOT_FOUND"
    assert await post(persisted(first)) == {"data": {"a": "Query"}}


async def test_large_responses_are_compressed_for_those_who_ask(connect):
    http = await connect()
    body = {"query": get_introspection_query()}
    packed = await http.post("/graphql", json=body, headers={"accept-encoding": "gzip"})
    plain = await http.post("/graphql", json=body, headers={"accept-encoding": "identity"})
    assert "content-encoding" not in plain.headers
    assert int(packed.headers["content-length"]) * 4 < len(plain.content)
    assert packed.content == plain.content
    assert not takes_gzip("gzip;q=0, br")


async def test_a_request_that_cannot_run_is_told_why(connect):
    http = await connect()
    form = await http.post("/graphql", data={"query": COUNT})
    assert (form.status_code, "Content-Type: application/json" in form.text) == (415, True)
    assert (
        await http.post("/graphql", json={"query": COUNT}, headers={"accept": "text/csv"})
    ).status_code == 406
    assert (
        "WebSocket"
        in (await http.post("/graphql", json={"query": "subscription { objectChanged { objectId } }"})).text
    )
    bare = await http.post("/graphql", content=COUNT, headers={"content-type": "application/graphql"})
    assert bare.json() == {"data": {"datasets": {"totalCount": 0}}}


async def test_a_request_shaped_like_the_classic_playgrounds_introspects(connect):
    # It is built on graphql-js 15, whose query lacks the newer fields, and asks for tracing.
    body = {"operationName": "IntrospectionQuery", "variables": {}, "query": get_introspection_query()}
    answer = await (await connect()).post("/graphql", json=body, headers={"x-apollo-tracing": "1"})
    assert "objectChanged" in build_client_schema(answer.json()["data"]).subscription_type.fields


@pytest.fixture
def static(tmp_path, monkeypatch):
    monkeypatch.setattr(pages, "STATIC", tmp_path / "static")
    return tmp_path / "static"


async def test_pages_say_so_until_they_are_built_and_then_answer_every_view(connect, static):
    http = await connect()
    missing = await http.get("/playground")
    assert (missing.status_code, "scripts/setup" in missing.text) == (503, True)
    (static / "_assets").mkdir(parents=True)
    (static / "index.html").write_text("explorer")
    (static / "_assets" / "app-1a2b.js").write_text("// code\n" * 100)
    for path in ("/", "/datasets/raw.survey.csv"):
        page = await http.get(path)
        assert page.text == "explorer"
        assert "default-src 'self'" in page.headers["content-security-policy"]
    script = await http.get("/_assets/app-1a2b.js")
    assert (script.text, script.headers["content-encoding"]) == ("// code\n" * 100, "gzip")
    assert script.headers["content-type"].startswith("text/javascript")
    assert "immutable" in script.headers["cache-control"]
    for path in ("/api/nothing", "/_assets/old.js", "/_assets/..%2Findex.html", "/_assets/%00"):
        assert code((await http.get(path)).json()) == "NOT_FOUND"
    assert (await http.post("/elsewhere")).status_code == 404
