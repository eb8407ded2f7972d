"""The guide's configuration starts `headwater mcp`, and its example gives the answer that it shows."""

import json
import re
import shutil
from pathlib import Path

from mcp import Client, StdioServerParameters

from headwater.agents.toolbox import TOOLS
from headwater.writing.access.tokens import create_token, revoke_tokens
from tests.agents.clients import text_of
from tests.forking import command_line
from tests.remote.terminal import through

ROOT = Path(__file__).parents[2]
GUIDE = (ROOT / "docs/how-to/mcp.md").read_text("utf-8")


def started(headwater, *more):
    configured = json.loads(re.search(r"^```json\n(.*?)^```", GUIDE, re.M | re.S)[1])["mcpServers"][
        "headwater"
    ]
    assert configured["command"] == "headwater"
    command, *arguments = command_line(headwater.env)
    return StdioServerParameters(
        command=command, args=[*arguments, *configured["args"], *more], env=headwater.env
    )


async def test_the_example_gives_the_answer_that_the_guide_shows(hw, headwater):
    shutil.copytree(ROOT / "examples/bookshop", hw.folder, dirs_exist_ok=True)
    await hw.apply()
    tool, arguments, shown = re.search(
        r"^```text\n(\w+) (\{.*?\})\n\n(.*?)\n```", GUIDE, re.M | re.S
    ).groups()
    async with Client(started(headwater)) as client:
        assert text_of(await client.call_tool(tool, json.loads(arguments))) == shown


async def test_a_principals_grants_are_read_again_for_each_call(hw, headwater):
    await hw.import_sql("CREATE TABLE books (id int)")
    await hw.apply("groups: [{name: bots, members: [bot], view: {datasets: [books]}}]")
    async with Client(started(headwater, "--as", "bot"), mode="legacy") as client:
        assert not (await client.call_tool("describe", {"name": "books"})).is_error
        await hw.apply("groups: [{name: bots, members: [bot]}]")
        assert "Nothing that you may see" in text_of(await client.call_tool("describe", {"name": "books"}))


async def test_the_command_asks_the_server_that_is_named_under_its_tokens_grants(hw, headwater, serve):
    await hw.import_sql("CREATE TABLE shop.books (id int); CREATE TABLE shop.wages (id int)")
    await hw.apply("groups: [{name: bots, members: [bot], view: {datasets: [shop.books]}}]")
    headwater.env |= through(await serve(), (await create_token(hw.writer, "bot")).secret)
    async with Client(started(headwater)) as client:
        assert "shop.books" in text_of(await client.call_tool("describe", {"name": "books"}))
        assert "Nothing that you may see" in text_of(await client.call_tool("describe", {"name": "wages"}))
        await revoke_tokens(hw.writer, principal="bot")
        assert "revoked" in text_of(await client.call_tool("describe", {"name": "books"}))


def test_the_reference_lists_every_tool_with_its_arguments():
    reference = (ROOT / "docs/reference/mcp.md").read_text("utf-8")
    rows = re.findall(r"^\| `(\w+)` \| (.*?) \|", reference.split("## Tools")[1].split("\n## ")[0], re.M)
    assert {tool: {*re.findall(r"`(\w+)`", arguments), "limit"} for tool, arguments in rows} == {
        name: set(tool.input_schema()["properties"]) for name, tool in TOOLS.items()
    }
