"""Nothing hidden from a viewer reaches it, by any field, route or export. New ones are covered as they appear."""

import itertools
import json
import re
from collections import defaultdict
from urllib.parse import quote

import httpx
import pytest
import pytest_asyncio
from starlette.routing import Route, WebSocketRoute

from headwater.api.engine.execution import data_of
from headwater.calls.exports import Format, _text_of
from headwater.importers.openmetadata.names import uuid_of
from headwater.model.access.viewers import OWNER
from headwater.model.errors import HeadwaterError
from headwater.model.ids import decode_id, encode_id
from headwater.notices import collecting_notices
from headwater.reading.reader import Reader
from headwater.remote.client import Server
from headwater.remote.requests import send
from headwater.server.app import create_app
from headwater.server.calls import all_calls
from headwater.settings import Settings
from headwater.store.db.database import open_database
from headwater.writing.writer import Writer
from tests.api.access.call_arguments import FOR_ADMINISTRATORS, QUESTIONS, arguments_to_write
from tests.api.access.canaries import AT, EVENTS, FORBIDDEN, GRAPH, SECRET, Company, canaries_in, spelled
from tests.api.access.crawling import SCHEMA, Crawler, responses, walk, without_echoes
from tests.conftest import new_database
from tests.harness import Headwater
from tests.servers import _serving

SEED = 6
EXPORTED = [spelled(f"$G.{name}") for name in ("plain", "source", "after", "loop")]


# One worker, so that the company is built once.
pytestmark = [pytest.mark.asyncio(loop_scope="module"), pytest.mark.xdist_group("leaks")]

OPEN_ROUTES = {"/healthz", "/readyz", "/playground", "/_assets/{name}"}


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def company(postgres_url, tmp_path_factory):
    """In a database of its own: two that shared one would share, and drop, its pg_trgm."""
    folder = tmp_path_factory.mktemp("company")
    with new_database(postgres_url) as (_, url):
        settings = Settings(
            database_url=url, database_schema="company", home=folder, request_seconds=300, send_webhooks=False
        )
        async with (
            open_database(settings) as database,
            _serving(settings) as address,
            httpx.AsyncClient(base_url=address, timeout=60, trust_env=False) as client,
        ):
            yield await Company().build(Headwater(Writer(database, OWNER, settings), folder), client)


def assert_none(leaks):
    found = sorted({f"{name} sees {leak}" for name in leaks for leak in leaks[name]})
    assert not found, "\n".join(found[:40])


async def crawl_as_owner(company, crawler):
    """The ids of all Nodes by type, and all that was answered."""
    ids, answered = defaultdict(set), []
    groups = list(crawler.on_roots(1))
    while groups:
        new = defaultdict(set)
        for operation, calls in groups:
            for _, response in await responses(company.owner, operation, calls):
                answered.append(response)
                for node in walk(response):
                    if "__typename" in node and node["id"] not in ids[node["__typename"]]:
                        new[node["__typename"]].add(node["id"])
        for type_name, found in new.items():
            ids[type_name] |= found
        groups = list(crawler.on_nodes(new, 1))
    return ids, answered


async def leaks_to(company, name, groups):
    leaks = []
    for operation, calls in groups:
        for query, response in await responses(company.viewers[name], operation, calls):
            text = without_echoes(query, response)
            assert "INTERNAL_SERVER_ERROR" not in text, response["errors"]
            # Analysis and review describe the caller's own text.
            for own in re.findall(r"zqx\w+\.\w+|zqx\w+_space", query) if "reviewSql" in query else ():
                text = text.replace(own, "")
            said = "analyzeSql" in query and "zqx" in query
            leaks += canaries_in(re.sub(r"zqxsecret\.middle", "", text) if said else text, FORBIDDEN[name])
    return leaks


async def test_no_field_of_the_schema_gives_away_anything_hidden(company):
    crawler = Crawler(list(company.ids.values()), SEED)
    ids, answered = await crawl_as_owner(company, crawler)
    kinds = {t.name for t in SCHEMA.get_possible_types(SCHEMA.type_map["Node"])}
    assert {kind for kind in kinds if not ids[kind]} == set(), "the company needs one of each kind of Node"
    everything = json.dumps(answered)
    assert '"WebhookDelivery_type": "sync.failed"' in everything
    planted = (
        "@edit",
        "@one",
        "_mood",
        "_patient",
        "_action",
        "_literal",
        "_trace",
        "_purpose",
        "_space",
        "_color",
        *("_keeper", "_viewer", "_meaning", "_copied", "_rule", "_reason", "_quoted", "_user", "_term"),
        *("_stamp", "_hook", "_address", "_signing", "_summary", "_problem", "_failure"),
    )
    assert [suffix for suffix in planted if SECRET + suffix not in everything] == []

    groups = [*crawler.on_roots(2), *crawler.on_nodes(ids, 2)]
    leaks = defaultdict(list)
    # Each document goes to all viewers in a row, so that it is parsed and validated once.
    for group, name in itertools.product(groups, FORBIDDEN):
        leaks[name] += await leaks_to(company, name, [group])
    assert_none(leaks)


@pytest.mark.parametrize(
    ("guard", "without"),
    [
        ("headwater.model.access.viewers.Viewer.sees", lambda *_: True),
        ("headwater.model.access.viewers.Viewer.cleared", lambda *_: True),
        ("headwater.model.access.viewers.Viewer.sees_action", lambda *_: True),
    ],
    ids=["view", "clearance", "action"],
)
async def test_the_crawl_finds_a_leak_when_a_guard_is_taken_out(company, monkeypatch, guard, without):
    crawler = Crawler(list(company.ids.values()), SEED)
    objects = (await company.owner.one('{ objectType(name: "Customer") { objects { nodes { id } } } }'))[
        "objects"
    ]
    ids = {"Object": [node["id"] for node in objects["nodes"]], "Dataset": [company.id_of("$S.middle")]}
    explained = await company.owner.one(
        '{ object(type: "Customer", key: "c1") { lineage { sources { ... on EditSource { commit { id } } } } } }'
    )
    ids["Commit"] = [node["id"] for node in walk(explained) if "id" in node]
    groups = list(crawler.on_nodes(ids, 1))
    assert await leaks_to(company, "support", groups) == []
    monkeypatch.setattr(guard, without)
    assert await leaks_to(company, "support", groups) != []


async def test_a_shared_link_gets_no_troubles_moments_edges_or_scripts(company):
    query = """query($source: ID!, $type: ID!) {
      troubles { totalCount } scripts { totalCount } script(origin: "models.sql") { origin }
      edge(source: $source, target: $type) { hiddenSteps }
      node(id: $type) { ... on Asset { troubles { kind } lineageChanges { totalCount } } } }"""
    ids = {"source": company.id_of("$G.customers"), "type": company.id_of("Customer")}
    none = {"totalCount": 0}
    expected = {"troubles": none, "scripts": none, "script": None, "edge": None}
    expected["node"] = {"troubles": [], "lineageChanges": none}
    assert await company.viewers["link"].query(query, **ids) == expected
    assert all(value != expected[key] for key, value in (await company.owner.query(query, **ids)).items())


def routes_of(company):
    routes = create_app(company.owner.writer.settings).routes
    assert all(isinstance(route, Route | WebSocketRoute) for route in routes), (
        "teach these tests about mounts"
    )
    return [
        (method, route.path)
        for route in routes
        if isinstance(route, Route)
        for method in sorted(route.methods - {"HEAD"})
    ]


def requests_for(company, method, path):
    """Calls of a route about assets of each kind, seen and hidden, by id and by name."""
    assets = [("table", name) for name in ("$G.customers", "$G.reader", "$S.middle")]
    assets += [("dashboard", "$G_board"), ("pipeline", "$G_spark")]
    for kind, name in assets if re.search("{(id|name|toId|toName)", path) else assets[:1]:
        ends = [uuid_of(decode_id(company.id_of(end))[1][0]) for end in ("$G.plain", name)]
        parts = {
            "type": kind,
            "name": spelled(name),
            "id": ends[1],
            "column": "name",
            "token": company.tokens["link"],
        }
        parts |= {"fromType": "table", "fromId": ends[0], "toType": kind, "toId": ends[1]}
        parts |= {"fromName": spelled("$G.plain"), "toName": spelled(name), "source": "Manual"}
        # A route with a parameter that is not listed here fails, until it is.
        url = re.sub(r"{(\w+)(:\w+)?}", lambda found: quote(parts[found[1]]), path)  # noqa: B023
        params = {"upstreamDepth": 20, "downstreamDepth": 20, "depth": 20, "fromId": ends[0], "toId": ends[1]}
        body = EVENTS[0] | {"sqltext": "SELECT * FROM middle", "query": "{ assets { nodes { name } } }"}
        body["edge"] = {
            "fromEntity": {"id": ends[0], "type": "table"},
            "toEntity": {"id": ends[1], "type": kind},
        }
        body = None if method == "GET" else [body] if "batch" in path else body
        if method == "PATCH":
            body = [{"op": "add", "path": "/description", "value": "patched"}]
        for direction in ("upstream", "downstream") if "column" in path else ("upstream",):
            yield {"method": method, "url": url, "params": params | {"direction": direction}, "json": body}
    if method == "GET" and "{" not in path and path.startswith("/api"):
        for type_name, key in itertools.product(("Customer", "Patient", "$S_Agent"), ("", "c1")):
            params = {"objectTypeId": company.id_of(type_name), "objectId": key}
            yield {"method": method, "url": path, "params": params}


async def test_no_route_or_export_gives_away_anything_hidden(company):
    seen = defaultdict(str)
    for method, path in routes_of(company):
        if method not in ("GET", "POST") or path in OPEN_ROUTES:
            continue
        for asked in requests_for(company, method, path):
            for name in (*FORBIDDEN, "owner") if method == "GET" else FORBIDDEN:
                response = await company.client.request(**asked, headers=company.headers(name))
                assert response.status_code < 500, (asked, response.text)
                text = f"{response.headers} {response.text}"
                seen[name] += text if response.is_success else without_echoes(str(asked), text)
    for name, viewer in company.viewers.items():
        async with Reader(viewer.writer.database, viewer.writer.viewer, viewer.writer.settings) as reader:
            for asset_id in company.ids.values():
                start = await reader.assets.by_id(decode_id(asset_id)[1][0])
                if start and start.kind == "DATASET" and start.name in EXPORTED:
                    extract = await reader.extracts.around(start, None, None)
                    seen[name] += " ".join(_text_of(extract, form, None) for form in Format)
    assert canaries_in(seen["owner"], [SECRET])
    assert canaries_in(seen["analyst"], [GRAPH])
    assert_none({name: canaries_in(seen[name], words) for name, words in FORBIDDEN.items()})


async def test_no_call_gives_away_anything_hidden(company):
    calls = all_calls()
    assert {name for name, call in calls.items() if not call.writes} == {*QUESTIONS, *FOR_ADMINISTRATORS}
    seen = defaultdict(str)
    for name in (*FORBIDDEN, "owner"):
        async with Server(str(company.client.base_url), company.tokens[name]).opened() as server:

            async def answer(call, arguments, server=server):
                with collecting_notices(lambda _: None) as notices:
                    try:
                        found = await send(
                            server, calls[call], dict(zip(calls[call].parameters, arguments, strict=False))
                        )
                    except HeadwaterError as error:
                        assert error.code != "INTERNAL_SERVER_ERROR", (call, arguments)
                        found = error.code, without_echoes(str(arguments), str(error))
                return f"{getattr(found, 'nodes', found)} {notices}"

            for call, tried in QUESTIONS.items():
                for arguments in tried[:2] if name == "owner" else tried:
                    # A review repeats the name in the caller's own SQL.
                    own = spelled("$G.customers") if call == "review_definitions" else ""
                    seen[name] += (await answer(call, arguments)).replace(own, "")
            for call, arguments in FOR_ADMINISTRATORS.items() if name != "owner" else ():
                assert "FORBIDDEN" in await answer(call, arguments)
    assert canaries_in(seen["owner"], [SECRET])
    assert canaries_in(seen["analyst"], [GRAPH])
    assert_none({name: canaries_in(seen[name], words) for name, words in FORBIDDEN.items()})


async def test_every_call_that_writes_is_refused_to_one_who_may_only_view(company):
    before, path = await stored(company), company.owner.write("events.jsonl", json.dumps(EVENTS[0]))
    calls = {name: call for name, call in all_calls().items() if call.writes}
    for viewer in ("onlooker", "link"):
        async with Server(str(company.client.base_url), company.tokens[viewer]).opened() as server:
            for name, call in calls.items():
                try:
                    code = data_of(await send(server, call, arguments_to_write(call, path)))
                except HeadwaterError as error:
                    code = error.code
                assert code == "FORBIDDEN" or (viewer, code) == ("link", "NOT_FOUND"), (name, viewer)
    assert await stored(company) == before


async def stored(company):
    """All that the database holds."""
    async with company.owner.writer.database.transaction() as tx:
        tables = await tx.value(
            "SELECT array_agg(tablename) FROM pg_tables WHERE schemaname = current_schema()"
        )
        digest = "SELECT md5(string_agg(t::text, '' ORDER BY t::text)) FROM \"{}\" t"
        return {table: await tx.value(digest.format(table)) for table in tables}


async def test_every_route_needs_a_token_and_changes_nothing_without_a_grant(company):
    before = await stored(company)
    for method, path in routes_of(company):
        if path not in OPEN_ROUTES:
            asked = next(requests_for(company, method, path))
            bare = asked | {"url": asked["url"].replace(company.tokens["link"], "hw_0")}
            assert (await company.client.request(**bare)).status_code == 401, (method, path)
            for name in ("onlooker", "link") if method != "GET" else ():
                await company.client.request(**asked, headers=company.headers(name))
                assert await stored(company) == before, (method, path, name)


async def test_every_mutation_is_refused_to_one_who_may_only_view(company):
    values = {"points.at": [AT], "sql": ["SELECT 1"], "origin": ["models.sql"]}
    values |= {"revokeToken.id": [encode_id("Token", 1)], "retireCheck.id": [encode_id("Check", 1)]}
    values |= {"describeColumn.id": [encode_id("Column", 1)]}
    values |= {"target": [company.id_of("$G_model")], "source": [company.id_of("$G.plain")]}
    crawler, before = Crawler([company.id_of("$G_model")], SEED, values), await stored(company)
    codes = {}
    for name, field in SCHEMA.mutation_type.fields.items():
        mutation = f"mutation {{ {crawler.call(name, field, 0)} }}"
        refused = await company.viewers["onlooker"].response(mutation)
        codes[name] = refused["errors"][0]["extensions"]["code"] if "errors" in refused else None
        assert not canaries_in(
            without_echoes(mutation, await company.viewers["link"].response(mutation)), [SECRET]
        )
    assert {name: code for name, code in codes.items() if code != "FORBIDDEN"} == {}
    assert await stored(company) == before


async def test_a_hidden_name_gets_the_same_answer_as_one_that_does_not_exist(company):
    crawler, absent = Crawler(list(company.ids.values()), SEED + 1), SECRET[:-1] + "x"
    mutations = [
        ("mutation { %s }", [crawler.call(name, field, n)])
        for name, field in SCHEMA.mutation_type.fields.items()
        for n in range(1, 5)
    ]
    analyst, compared = company.viewers["analyst"], 0
    for operation, calls in [*crawler.on_roots(2), *mutations]:
        for query in (operation % call for call in calls if SECRET in call):
            hidden = json.dumps(await analyst.response(query))
            missing = json.dumps(await analyst.response(query.replace(SECRET, absent)))
            if not query.startswith("mutation") or "errors" in hidden + missing:
                assert hidden.replace(SECRET, absent) == missing, query
                compared += 1
    assert compared > 30


# Last, since the analyst may make objects of their own here whose keys spell a canary.
async def test_no_mutation_that_a_viewer_may_run_gives_away_anything_hidden(company):
    deletable = {"deleteAsset.id": [company.id_of("$S_board")], "deleteObject.key": ["$S_patient"]}
    values = {"origin": ["mine.sql", "models.sql"], "set": [{}], "name": ["$G_new"], "namespace": ["default"]}
    values |= {"sql": ["CREATE VIEW $G.mine AS SELECT * FROM $G.mixed, middle"], "points.at": [AT]}
    values |= {"type": ["Customer"], "rows": [{}], "retractOrigin.origin": ["later.sql", "$S_spark"]}
    crawler = Crawler(list(company.ids.values()), SEED, values | deletable)
    groups = [
        ("mutation { %s }", [crawler.call(name, field, n)])
        for name, field in SCHEMA.mutation_type.fields.items()
        for n in range(3)
    ]
    assert_none({"analyst": await leaks_to(company, "analyst", groups)})
