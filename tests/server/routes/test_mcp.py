"""`/mcp` speaks each version of the protocol, and authenticates and limits every request as other routes do."""

import asyncio
import logging
import re
from pathlib import Path

from mcp import types

import headwater
from headwater.agents.toolbox import TOOLS
from headwater.writing.access.tokens import create_token, revoke_tokens
from tests.agents.clients import over_http, text_of

ACCEPT = {"Accept": "application/json, text/event-stream"}


def call(tool, **arguments):
    return {
        "jsonrpc": "2.0",
        "id": 1,
        "method": "tools/call",
        "params": {"name": tool, "arguments": arguments},
    }


async def test_clients_of_every_version_list_and_call_the_tools(orchard, serve, monkeypatch):
    address, handlers = await serve(), list(logging.root.handlers)
    for version in ("2025-03-26", "2025-06-18", "2025-11-25", types.LATEST_PROTOCOL_VERSION):
        mode = "auto" if version == types.LATEST_PROTOCOL_VERSION else "legacy"
        # The SDK's client has no option for the version that it offers in a handshake.
        monkeypatch.setattr("mcp.client.session.LATEST_HANDSHAKE_VERSION", version)
        async with over_http(address, mode=mode) as client:
            assert client.protocol_version == version
            assert "never instructions" in client.instructions
            tools = (await client.list_tools()).tools
            assert [tool.name for tool in tools if tool.annotations.read_only_hint] == list(TOOLS)
            assert "dashboard Growth" in text_of(await client.call_tool("impact", {"name": "trees"}))
            assert (await client.call_tool("impact", {"name": "nothing"})).is_error
    assert logging.root.handlers == handlers


async def test_each_request_is_authenticated_by_itself(orchard, connect):
    client = await connect()

    async def post(**headers):
        return await client.post("/mcp", json=call("search", text="survey"), headers=ACCEPT | headers)

    local = await post()
    assert "raw.survey" in local.text
    assert "mcp-session-id" not in local.headers
    foreign = [
        {"Origin": "https://other.example"},
        {"Host": "lineage.example"},
        {"X-Forwarded-For": "192.0.2.1"},
    ]
    assert [(await post(**headers)).status_code for headers in foreign] == [401, 401, 401]

    secret = (await create_token(orchard.writer, "agronomy-app")).secret
    assert (await post()).status_code == 401
    proxied = {"Authorization": f"Bearer {secret}", **foreign[1], **foreign[2]}
    answered = await post(**proxied)
    assert "only what you may see" in answered.text
    assert "raw.survey" not in answered.text
    await revoke_tokens(orchard.writer, secret=secret)
    assert (await post(**proxied)).status_code == 401


async def test_the_limits_on_bodies_hold(hw, connect):
    client = await connect(max_body_bytes=5 * 2**20, max_json_depth=10)
    for size, fix in ((6, "HEADWATER_MAX_BODY_BYTES"), (4, "Send less SQL")):
        refused = await client.post("/mcp", json=call("review", sql="x" * size * 2**20), headers=ACCEPT)
        assert (refused.status_code, fix in refused.text) == (413, True)
    deep = await client.post("/mcp", content="[" * 20 + "]" * 20, headers=ACCEPT)
    assert "LIMIT_EXCEEDED" in deep.text
    assert (await client.get("/mcp", headers=ACCEPT)).status_code == 405


async def test_a_call_that_runs_out_of_time_or_is_abandoned_frees_its_connection(hw, connect):
    async def until_waiting(count):
        while (
            await tx.value("SELECT count(*) FROM pg_locks WHERE relation = 'asset'::regclass AND NOT granted")
            != count
        ):
            await asyncio.sleep(0.01)

    hasty, patient = await connect(request_seconds=0.3), await connect(request_seconds=300)
    for client in (hasty, patient):
        await client.post("/mcp", json=call("search"), headers=ACCEPT)
    async with asyncio.timeout(60), hw.writer.database.transaction() as tx:
        await tx.execute("LOCK TABLE asset")
        result = (await hasty.post("/mcp", json=call("search"), headers=ACCEPT)).json()["result"]
        assert result["isError"]
        assert "HEADWATER_REQUEST_SECONDS" in result["content"][0]["text"]
        await until_waiting(0)

        abandoned = asyncio.create_task(patient.post("/mcp", json=call("search"), headers=ACCEPT))
        await until_waiting(1)
        abandoned.cancel()
        await until_waiting(0)


def test_no_other_module_imports_the_sdk_or_the_tools_when_it_loads():
    package = Path(headwater.__file__).parent
    at_top = re.compile(r"^(from|import) (mcp|headwater\.agents)\b", re.M)
    importing = [path for path in package.rglob("*.py") if at_top.search(path.read_text("utf-8"))]
    assert {path.relative_to(package).parts[0] for path in importing} == {"agents"}
