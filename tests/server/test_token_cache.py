"""A server remembers who holds a token, and is never wrong about it."""

import asyncio
from datetime import UTC, datetime, timedelta

import pytest

from headwater.store.access import tokens
from headwater.writing.access.tokens import create_token
from headwater.writing.backups import back_up, restore
from tests.server.test_limits import busy_connections
from tests.server.test_tokens import GROUP, ask, who

ADA = {
    "principal": {"name": "ada", "type": "USER"},
    "groups": ["staff"],
    "admin": False,
    "clearances": ["pii"],
}


@pytest.fixture
def lookups(monkeypatch):
    made, holding = [], tokens.holding
    monkeypatch.setattr(tokens, "holding", lambda *arguments: made.append(1) or holding(*arguments))
    return made


@pytest.fixture
async def ada(hw):
    await hw.apply(GROUP)
    return (await create_token(hw.writer, "ada")).secret


async def test_only_the_first_query_with_a_token_looks_it_up(hw, ada, connect, lookups):
    client = await connect(pool_size=1)
    for _ in range(3):
        assert await who(client, ada) == ADA
        await hw.import_sql("CREATE VIEW b AS SELECT x FROM a")
    assert len(lookups) == 1


@pytest.mark.parametrize(
    ("change", "changed"),
    [
        ("UPDATE token SET revoked_at = now()", None),
        ("UPDATE token SET expires_at = now()", None),
        ("DELETE FROM token", None),
        ("TRUNCATE token", None),
        ("UPDATE token SET admin = true", {"admin": True}),
        ("DELETE FROM definition", {"groups": [], "clearances": []}),
        ("TRUNCATE definition CASCADE", {"groups": [], "clearances": []}),
        ("UPDATE definition SET body = replace(body::text, 'pii', 'hr')::json", {"clearances": ["hr"]}),
        (
            """INSERT INTO definition VALUES ('principals', 'default', 'ada', NULL, '{"type": "AI"}')""",
            {"principal": {"name": "ada", "type": "AI"}},
        ),
    ],
)
async def test_a_change_holds_from_the_next_request_even_if_made_in_sql(hw, ada, connect, change, changed):
    client = await connect()
    assert await who(client, ada) == await who(client, ada) == ADA
    async with hw.writer.database.transaction() as tx:
        await tx.execute(change)
    for _ in range(2):
        if changed:
            assert await who(client, ada) == ADA | changed
        else:
            assert (await ask(client, token=ada)).status_code == 401


async def test_a_remembered_token_expires_by_itself(hw, connect):
    client = await connect()
    end = datetime.now(UTC) + timedelta(seconds=2)
    token = (await create_token(hw.writer, "ada", expires_at=end)).secret
    assert (await ask(client, token=token)).status_code == 200
    await asyncio.sleep((end - datetime.now(UTC)).total_seconds() + 0.05)
    assert (await ask(client, token=token)).status_code == 401


async def test_a_token_from_after_a_backup_is_unknown_once_that_is_restored(hw, ada, connect):
    client, path = await connect(), hw.folder / "backup.zip"
    await back_up(hw.writer, path)
    later = (await create_token(hw.writer, "bo")).secret
    assert (await ask(client, token=later)).status_code == 200
    await restore(hw.writer, path, replace=True)
    assert (await ask(client, token=later)).status_code == 401
    assert await who(client, ada) == ADA


async def test_a_revocation_does_not_wait_for_an_open_change_of_groups(hw, ada):
    database = hw.writer.database
    async with database.transaction() as applying:
        await applying.execute("UPDATE definition SET body = body")
        async with database.transaction() as tx:
            await tx.execute("SET LOCAL lock_timeout = '2s'")
            assert await tx.execute("UPDATE token SET revoked_at = now()") == 1


async def test_whatever_is_sent_with_a_remembered_token_gives_its_connection_back(hw, connect):
    token = (await create_token(hw.writer, "root", admin=True)).secret
    client = await connect(pool_size=1)
    client.headers.update({"Authorization": f"Bearer {token}", "Content-Type": "application/json"})
    write = r"\u006dutation { syncRows(dataset: \"d\", rows: [{a: 1}]) { status } }"
    count = '{"query": "{ datasets { totalCount } }"}'
    for body, status, text in (
        (count, 200, '"totalCount":0'),
        ("{", 400, "not valid JSON"),
        ('{"query": "{ nothing }"}', 200, "GRAPHQL_VALIDATION_FAILED"),
        (f'[{count}, {{"query": "{write}"}}, {count}]', 200, '"totalCount":1'),
        (f'{{"query": "{write}"}}', 200, "COMMITTED"),
    ):
        response = await client.post("/graphql", content=body)
        assert (response.status_code, text in response.text) == (status, True), response.text
    async with asyncio.timeout(20):
        while await busy_connections(hw):
            await asyncio.sleep(0.02)
