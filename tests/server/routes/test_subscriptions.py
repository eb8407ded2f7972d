"""Each test writes through its own pool, so every event reaches the server by way of PostgreSQL."""

import asyncio
import json
from contextlib import AsyncExitStack

import pytest
from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed

from headwater.writing.access.tokens import create_token, revoke_tokens, share_object
from tests.api.objects.test_explanations import tree

OBJECTS = "subscription { objectChanged { objectType { name } object { key } } }"
VERSIONS = "subscription { versionCommitted { number dataset { name } } }"
LINEAGE = "subscription($asset: ID) { lineageChanged(asset: $asset) { target { name } } }"
LISTENERS = (
    "FROM pg_stat_activity WHERE application_name = 'headwater listener' AND datname = current_database()"
)


class Client:
    def __init__(self, socket):
        self.socket = socket

    async def send(self, kind, **parts):
        await self.socket.send(json.dumps({"type": kind, **parts}))

    async def receive(self):
        return json.loads(await asyncio.wait_for(self.socket.recv(), 30))

    async def subscribe(self, query, name="1", **variables):
        await self.send("subscribe", id=name, payload={"query": query, "variables": variables})
        await self.send("ping")
        assert await self.receive() == {"type": "pong"}
        return self

    async def event(self):
        message = await self.receive()
        assert message["type"] == "next" and "errors" not in message["payload"], message
        (value,) = message["payload"]["data"].values()
        return value

    async def error(self):
        message = await self.receive()
        assert message["type"] == "error", message
        return message["payload"][0]["extensions"]["code"]

    async def close_code(self):
        with pytest.raises(ConnectionClosed) as closed:
            await self.receive()
        return closed.value.rcvd.code


@pytest.fixture
async def dial(serve):
    async with AsyncExitStack() as stack:

        async def client(url, token=None, *, init=True, protocol="graphql-transport-ws", **options):
            opening = connect(f"ws{url[4:]}/graphql", subprotocols=[protocol], proxy=None, **options)
            opened = Client(await stack.enter_async_context(opening))
            if init:
                await opened.send("connection_init", payload=token and {"Authorization": f"Bearer {token}"})
                assert await opened.receive() == {"type": "connection_ack"}
            return opened

        yield client


async def edit(hw, key, object_type="Tree", **values):
    document = (
        "mutation($t: String!, $k: String!, $v: JSON) { editObject(type: $t, key: $k, set: $v) { id } }"
    )
    return (await hw.one(document, t=object_type, k=key, v=values))["id"]


async def sql_value(hw, statement):
    async with hw.writer.database.transaction() as tx:
        return await tx.value(statement)


async def test_a_committed_version_reaches_every_server_and_an_aborted_one_none(orchard, serve, dial):
    one, other = await serve(), await serve()
    everything = await (await dial(one)).subscribe(VERSIONS)
    plots = 'subscription { versionCommitted(dataset: "farm.plots") { number } }'
    narrow = [await (await dial(url)).subscribe(plots) for url in (one, other)]
    assert await sql_value(orchard, f"SELECT count(*) {LISTENERS}") == 2
    assert (await orchard.sync("farm.plots", [{"id": "x", "name": "No number"}]))["status"] == "ABORTED"
    await orchard.sync("notes", [{"text": "frost"}])
    await orchard.sync("farm.plots", [{"id": 1, "name": "North"}])
    assert await everything.event() == {"number": 1, "dataset": {"name": "notes"}}
    assert await everything.event() == {"number": 2, "dataset": {"name": "farm.plots"}}
    assert [await subscription.event() for subscription in narrow] == [{"number": 2}] * 2


async def test_lineage_events_follow_what_changed_around_an_asset(orchard, serve, dial):
    plots = (await orchard.one('{ dataset(name: "farm.plots") { id } }'))["id"]
    url = await serve()
    everything = await (await dial(url)).subscribe(LINEAGE)
    around = await (await dial(url)).subscribe(LINEAGE, asset=plots)
    await orchard.import_sql("CREATE VIEW far AS SELECT id FROM farm.trees", "far")
    for columns in ("id", "id", "id, name"):
        await orchard.import_sql(f"CREATE VIEW near AS SELECT {columns} FROM farm.plots", "near")
    await orchard.import_sql("CREATE VIEW last AS SELECT id FROM farm.plots", "last")
    assert [(await everything.event())["target"]["name"] for _ in range(4)] == ["far", "near", "near", "last"]
    assert [(await around.event())["target"]["name"] for _ in range(3)] == ["near", "near", "last"]


async def test_one_object_is_followed_through_edits_links_syncs_and_deletion(orchard, serve, dial):
    client = await (await dial(await serve())).subscribe(
        """subscription { objectChanged(type: "Plot", key: "01") {
          objectId object { title } commit { __typename } run { status } } }"""
    )
    await edit(orchard, "2", "Plot", name="Another")
    await orchard.sync("farm.plots", [{"id": 1, "name": "Synced"}])
    synced = await client.event()
    assert (synced["object"], synced["commit"], synced["run"]) == (
        {"title": "Synced"},
        None,
        {"status": "COMMITTED"},
    )
    plot = await edit(orchard, "1", "Plot", name="Edited")
    edited = {
        "objectId": plot,
        "object": {"title": "Edited"},
        "commit": {"__typename": "Commit"},
        "run": None,
    }
    assert await client.event() == edited
    await orchard.query('mutation { editLink(type: "Tree", key: "10", link: "plot", targetKey: "1") { id } }')
    assert await client.event() == edited
    await orchard.query('mutation { deleteObject(type: "Plot", key: "1") { id } }')
    assert await client.event() == edited | {"object": None}


async def test_a_sync_is_heard_by_the_objects_whose_values_or_links_it_changed(orchard, serve, dial):
    url = await serve()
    await orchard.sync("farm.trees", [tree("a", "1", "1"), tree("b", "1")])
    query = "subscription($type: String, $key: String) { objectChanged(type: $type, key: $key) { %s } }"
    plot = await (await dial(url)).subscribe(
        query % "object { links(incoming: true) { totalCount } } commit { kind }", type="Plot", key="2"
    )
    everything = await (await dial(url)).subscribe(query % "objectType { name } commit { kind }")
    await orchard.sync("farm.trees", [tree("b", "1.0"), tree("a", "1", "1")])
    await orchard.sync("farm.trees", [tree("b", "2"), tree("a", "1", "1")])
    await orchard.sync("farm.trees", [tree("b", "2"), tree("a", "1", "2")])
    await edit(orchard, "b", height=2)
    await edit(orchard, "2", "Plot", name="Last")
    assert await plot.event() == {"object": {"links": {"totalCount": 1}}, "commit": None}
    assert (await plot.event())["commit"] == {"kind": "EDIT"}
    heard = [await everything.event() for _ in range(4)]
    assert sorted(event["objectType"]["name"] for event in heard[:3]) == ["Plot", "Tree", "Tree"]
    assert heard[3] == {"objectType": {"name": "Plot"}, "commit": {"kind": "EDIT"}}


async def test_hidden_things_send_nothing(orchard, serve, dial):
    url = await serve()
    picker, agronomist = [
        (await create_token(orchard.writer, name)).secret for name in ("picker-app", "agronomy-app")
    ]
    link = (await share_object(orchard.writer, "Tree", "8")).secret
    edits = await (await dial(url, picker)).subscribe(OBJECTS)
    shared = await (await dial(url, link)).subscribe(OBJECTS)
    versions = await (await dial(url, agronomist)).subscribe(VERSIONS)
    lineage = await (await dial(url, agronomist)).subscribe(LINEAGE)

    await edit(orchard, "007", planter="needs a clearance")
    await edit(orchard, "8", planter="needs a clearance")
    await orchard.sync("lab.secret", [{"a": 1}])
    await orchard.import_sql("CREATE VIEW lab.view AS SELECT id FROM farm.plots", "hidden")
    await edit(orchard, "10", height=1)
    await edit(orchard, "8", height=1)
    await edit(orchard, "10", height=2)
    await orchard.sync("farm.open", [{"a": 1}])
    await orchard.import_sql("CREATE VIEW farm.view AS SELECT id FROM farm.plots", "open")

    assert [(await edits.event())["object"]["key"] for _ in range(3)] == ["10", "8", "10"]
    assert (await shared.event())["object"] == {"key": "8"}
    assert (await versions.event())["dataset"] == {"name": "farm.open"}
    assert await lineage.event() == {"target": {"name": "farm.view"}}
    await revoke_tokens(orchard.writer, secret=link)
    await edit(orchard, "8", height=3)
    assert await shared.error() == "UNAUTHENTICATED"
    for name in ("lab.secret", "lab.missing"):
        query = f'subscription {{ versionCommitted(dataset: "{name}") {{ number }} }}'
        await versions.send("subscribe", id=name, payload={"query": query})
        assert await versions.error() == "NOT_FOUND"


async def test_a_lost_connection_ends_subscriptions_and_new_ones_work(orchard, serve, dial):
    client = await (await dial(await serve())).subscribe(OBJECTS)
    await sql_value(orchard, f"SELECT pg_terminate_backend(pid) {LISTENERS}")
    assert await client.error() == "UNAVAILABLE"
    await client.subscribe(OBJECTS)
    await edit(orchard, "8", height=1)
    assert (await client.event())["object"] == {"key": "8"}


async def test_a_subscriber_that_falls_behind_is_told_and_dropped(hw, serve, dial):
    client = await (await dial(await serve(max_waiting_events=5))).subscribe(LINEAGE)
    await hw.import_sql("".join(f"CREATE VIEW v{n} AS SELECT a FROM t;" for n in range(50)))
    while (message := await client.receive())["type"] == "next":
        pass
    assert "HEADWATER_MAX_WAITING_EVENTS" in message["payload"][0]["message"]


async def test_operations_share_a_socket_up_to_its_limit(orchard, serve, dial):
    client = await (await dial(await serve(max_socket_operations=1))).subscribe(VERSIONS)
    await client.send("subscribe", id="2", payload={"query": OBJECTS})
    assert "LIMIT" in await client.error()
    await client.send("complete", id="1")
    await client.send("subscribe", id="2", payload={"query": "subscription { nothing }"})
    assert await client.error() == "GRAPHQL_VALIDATION_FAILED"
    await client.send("subscribe", id="2", payload={"query": LINEAGE, "variables": {"asset": []}})
    assert await client.error() == "BAD_USER_INPUT"
    await orchard.sync("notes", [{"text": "unheard"}])
    await client.send("subscribe", id="2", payload={"query": "{ __typename }"})
    assert await client.event() == "Query"
    assert await client.receive() == {"id": "2", "type": "complete"}


async def test_a_client_that_breaks_the_protocol_or_lacks_a_token_is_closed(hw, serve, dial):
    url = await serve()
    assert await (await dial(url, init=False, protocol="graphql-ws")).close_code() == 4406
    subscribe = json.dumps({"type": "subscribe", "id": "1", "payload": {"query": VERSIONS}})
    init = '{"type": "connection_init"}'
    for messages, options, code in (
        (["{"], {}, 4400),
        (['{"type": "subscribe"}'], {}, 4400),
        ([init], {}, 4429),
        ([subscribe, subscribe], {}, 4409),
        ([subscribe], {"init": False}, 4401),
        ([init], {"init": False, "origin": "https://elsewhere.example"}, 4403),
        (['{"type": "connection_init", "payload": {"token": "wrong"}}'], {"init": False}, 4403),
    ):
        client = await dial(url, **options)
        for message in messages:
            await client.socket.send(message)
        assert await client.close_code() == code
