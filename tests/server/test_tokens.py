import asyncio
import json
from datetime import UTC, datetime, timedelta

import httpx
import pytest
from starlette.datastructures import State

from headwater.model.access.tokens import parse_expiry
from headwater.model.errors import HeadwaterError
from headwater.reading.access.principals import viewer_as
from headwater.server.app import create_app
from headwater.server.authentication import writer_for_token
from headwater.settings import load_settings
from headwater.writing.access import groups
from headwater.writing.access.tokens import create_token, share_object

WHO = "{ viewer { principal { name type } groups admin clearances } }"
CREATE = """mutation($name: String!, $admin: Boolean! = false, $type: PrincipalType, $expires: DateTime) {
  createToken(principal: $name, admin: $admin, type: $type, expiresAt: $expires) { secret token { id } } }"""
REVOKE = "mutation($id: ID!) { revokeToken(id: $id) { active } }"
SHARE = 'mutation($key: String!) { shareObject(type: "Tree", key: $key) { secret path token { id } } }'
TREES = '{ objectType(name: "Tree") { objects { nodes { key } } } }'
GROUP = "groups: [{name: staff, members: [ada], view: {datasets: ['*']}, clearances: [pii]}]"


async def ask(client, query=WHO, token=None, headers=None, **variables):
    headers = (headers or {}) | ({"Authorization": f"Bearer {token}"} if token else {})
    return await client.post("/graphql", json={"query": query, "variables": variables}, headers=headers)


async def who(client, token=None, **headers):
    return (await ask(client, token=token, headers=headers)).json()["data"]["viewer"]


async def test_local_requests_are_the_owners_until_the_first_token_and_never_again(hw, connect):
    client = await connect()
    assert (await who(client))["admin"]
    made = await hw.one(CREATE, name="root", admin=True)
    refused = await ask(client)
    assert refused.status_code == 401
    assert refused.headers["www-authenticate"].startswith("Bearer")
    assert refused.json()["errors"][0]["extensions"]["code"] == "UNAUTHENTICATED"
    assert (await who(client, made["secret"]))["principal"] == {"name": "root", "type": "USER"}

    assert await hw.one(REVOKE, id=made["token"]["id"]) == {"active": False}
    assert (await ask(client, token=made["secret"])).status_code == 401
    assert (await ask(client)).status_code == 401


async def test_an_open_server_refuses_other_sites_hosts_proxies_and_wrong_tokens(connect):
    client = await connect()
    for headers in (
        {"Origin": "https://elsewhere.example"},
        {"Origin": "null"},
        {"Host": "rebound.example"},
        {"Host": "[::1"},
        {"X-Forwarded-For": "192.0.2.1"},
        {"Forwarded": "for=192.0.2.1"},
        {"Authorization": "Bearer hw_0"},
        {"Authorization": b"Bearer \xff"},
        {"Authorization": "Basic b3duZXI6"},
    ):
        assert (await ask(client, headers=headers)).status_code == 401, headers
    assert (await who(client, Origin=str(client.base_url).rstrip("/")))["admin"]


@pytest.mark.parametrize(("peer", "status"), [("127.0.0.1", 200), ("192.0.2.1", 401)])
async def test_only_a_local_peer_is_the_owner(settings, peer, status):
    app = create_app(settings)
    async with app.router.lifespan_context(app) as state:
        transport = httpx.ASGITransport(
            lambda scope, *io: app(scope | {"state": state}, *io), client=(peer, 1)
        )
        async with httpx.AsyncClient(transport=transport, base_url="http://localhost") as client:
            assert (await ask(client)).status_code == status


async def test_authenticating_takes_one_statement(hw):
    await hw.apply(GROUP)
    database, token = hw.writer.database, (await create_token(hw.writer, "ada")).secret
    before = database.statements
    writer = await writer_for_token(State({"database": database, "settings": hw.writer.settings}), token)
    assert (writer.viewer.groups, database.statements - before) == (("staff",), 1)


async def test_a_token_expires_and_only_its_hash_is_stored(hw, connect):
    client = await connect()
    made = await hw.one(CREATE, name="ada", expires=parse_expiry("1h").isoformat())
    assert (await ask(client, token=made["secret"])).status_code == 200
    async with hw.writer.database.transaction() as tx:
        assert made["secret"][3:] not in await tx.value("SELECT token::text FROM token")
        await tx.execute("UPDATE token SET expires_at = now()")
    assert (await ask(client, token=made["secret"])).status_code == 401
    assert "has passed" in (await hw.error(CREATE, name="ada", expires="2001-01-01T00:00:00Z"))["message"]


def test_an_expiry_is_a_length_or_a_date():
    assert abs(parse_expiry("90d") - datetime.now(UTC) - timedelta(days=90)) < timedelta(minutes=1)
    assert parse_expiry("2031-01-31") == datetime(2031, 1, 31, tzinfo=UTC)
    for wrong in ("soon", "9999999999w", "-1d"):
        with pytest.raises(HeadwaterError, match="such as 12h"):
            parse_expiry(wrong)


async def test_changes_to_groups_hold_from_the_next_request(hw, connect):
    await hw.apply(GROUP)
    client, token = await connect(), (await hw.one(CREATE, name="bo"))["secret"]
    assert (await who(client, token))["groups"] == []
    await hw.query('mutation { addMember(group: "staff", principal: "bo") { groups } }')
    assert (await who(client, token))["clearances"] == ["pii"]
    await hw.apply(GROUP.replace("pii", "hr"))
    assert (await who(client, token))["clearances"] == ["hr"]
    await hw.query('mutation { removeMember(group: "staff", principal: "bo") { groups } }')
    assert (await who(client, token))["groups"] == []


async def test_a_group_made_again_does_not_get_its_old_members_back(hw):
    await groups.create_group(hw.writer, "staff")
    await create_token(hw.writer, "bo", in_groups=["staff"])
    await groups.delete_group(hw.writer, "staff")
    await groups.create_group(hw.writer, "staff")
    assert (await viewer_as(hw.writer.database, "bo")).groups == ()


async def test_what_a_workspace_file_says_is_changed_only_there(hw):
    await hw.apply(f"{GROUP}\nprincipals: [{{name: ada, type: ai}}]")
    for change in (
        'removeMember(group: "staff", principal: "ada") { groups }',
        'definePrincipal(name: "ada", type: USER) { groups }',
    ):
        assert "headwater.yaml" in (await hw.error(f"mutation {{ {change} }}"))["message"]
    assert await hw.one("{ accounts { principal { name type } groups } }") == [
        {"principal": {"name": "ada", "type": "AI"}, "groups": ["staff"]}
    ]


async def test_a_commit_names_the_authenticated_principal_whatever_the_client_claims(orchard, connect):
    token = (await orchard.one(CREATE, name="picker-app", type="AI"))["secret"]
    edit = """mutation { editObject(type: "Tree", key: "new", set: {variety: "x"}) {
      createdBy lineage { existence { source { ... on EditSource { commit { requestedBy { name type } } } } } } } }"""
    claims = {"X-User": "owner", "X-Forwarded-User": "owner", "From": "owner"}
    made = (await ask(await connect(), edit, token, claims)).json()["data"]["editObject"]
    assert made["createdBy"] == "AI"
    assert made["lineage"]["existence"]["source"]["commit"]["requestedBy"] == {
        "name": "picker-app",
        "type": "AI",
    }


async def test_a_shared_link_opens_one_object_without_marked_values_or_lineage(orchard, connect):
    client = await connect()
    key, other = [node["key"] for node in (await orchard.one(TREES))["objects"]["nodes"][:2]]
    await orchard.query(
        'mutation($key: String!) { editObject(type: "Tree", key: $key, set: {variety: "<b>&"}) { key } }',
        key=key,
    )
    picker = await orchard.as_member("picker-app")
    link = await picker.one(SHARE, key=key)
    assert (await who(client))["admin"], "a link does not lock the owner out"

    query = """query($other: String!) {
      viewer { principal { name } sharedObject { key values: properties lineage { restricted } links { totalCount } } }
      object(type: "Tree", key: $other) { key } datasets { totalCount } tokens { totalCount } }"""
    data = (await ask(client, query, link["secret"], other=other)).json()["data"]
    values = data["viewer"]["sharedObject"].pop("values")
    assert values["variety"] == "<b>&"
    assert "planter" not in values
    assert data == {
        "viewer": {
            "principal": None,
            "sharedObject": {"key": key, "lineage": None, "links": {"totalCount": 0}},
        },
        "object": None,
        "datasets": {"totalCount": 0},
        "tokens": {"totalCount": 0},
    }
    page = await client.get(link["path"])
    assert "<h1>&lt;b&gt;&amp;</h1>" in page.text
    assert "Height (m)" in page.text
    assert "planter" not in page.text.lower()

    stranger = await orchard.as_member("agronomy-app")
    assert (await stranger.error(SHARE, key=key))["extensions"]["code"] == "FORBIDDEN"
    assert (await stranger.error(REVOKE, id=link["token"]["id"]))["extensions"]["code"] == "FORBIDDEN"
    assert await stranger.one("{ tokens { totalCount } }") == {"totalCount": 0}
    await picker.query(REVOKE, id=link["token"]["id"])
    assert (await client.get(link["path"])).status_code == 401
    assert (await share_object(orchard.writer, "Tree", key)).token.expires_at < parse_expiry("8d")


async def test_cors_is_closed_unless_an_origin_is_listed(connect):
    origin = "https://app.example"
    asking = {"Origin": origin, "Access-Control-Request-Method": "POST"}
    asking["Access-Control-Request-Headers"] = "authorization,content-type"
    closed, listed, anyone = await asyncio.gather(
        connect(), connect(cors_origins=(origin,)), connect(cors_origins=("*",))
    )
    assert "access-control-allow-origin" not in (await closed.options("/graphql", headers=asking)).headers
    assert (await listed.options("/graphql", headers=asking)).headers["access-control-allow-origin"] == origin
    assert (await who(listed, Origin=origin))["admin"]
    other = await ask(listed, headers={"Origin": "https://other.example"})
    assert (other.status_code, other.headers.get("access-control-allow-origin")) == (401, None)
    starred = await ask(anyone, headers={"Origin": origin})
    assert (starred.status_code, starred.headers["access-control-allow-origin"]) == (401, "*")


def test_origins_are_read_as_people_write_them(monkeypatch):
    monkeypatch.setenv("HEADWATER_CORS_ORIGINS", "https://App.example/, http://localhost:3000")
    assert load_settings().cors_origins == ("https://app.example", "http://localhost:3000")
    monkeypatch.setenv("HEADWATER_CORS_ORIGINS", "app.example")
    with pytest.raises(HeadwaterError, match=r"HEADWATER_CORS_ORIGINS.*not an origin"):
        load_settings()


def test_a_server_beyond_loopback_needs_a_token_even_from_its_own_machine(headwater):
    with headwater.serving("--host", "0.0.0.0") as address:
        url = f"{address.replace('0.0.0.0', '127.0.0.1')}/graphql"
        assert httpx.post(url, json={"query": WHO}, timeout=60, trust_env=False).status_code == 401


async def test_commands_manage_tokens_groups_and_grants(hw, headwater):
    await hw.import_sql("CREATE TABLE a.x (n int); CREATE TABLE b.y (n int)")
    headwater("group", "create", "staff")
    assert "view datasets: a.*" in headwater("group", "grant", "staff", "view", "datasets", "a.*").stdout
    token = headwater(
        "token", "create", "bo", "--group", "staff", "--type", "service", "--expires", "1d"
    ).stdout
    assert token.startswith("hw_")
    assert token.count("\n") == 1
    seen = json.loads(headwater("query", "--as", "bo", "{ datasets { nodes { name } } }").stdout)
    assert seen["data"]["datasets"]["nodes"] == [{"name": "a.x"}]
    assert "Did you mean 'bo'?" in headwater("query", "--as", "boo", WHO, code=1).stderr
    headwater("token", "revoke", token.strip())
    assert headwater("token", "list").stdout.splitlines()[1].split()[:4] == ["1", "bo", "service", "revoked"]
