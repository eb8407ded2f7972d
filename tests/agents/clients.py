"""Calling the tools: directly, and with the SDK's client over HTTP."""

from contextlib import asynccontextmanager

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from headwater.agents.toolbox import call_tool


class Agent:
    """Calls tools with the rights of a `Headwater`, without a protocol between."""

    def __init__(self, hw):
        self.run = lambda document, variables: hw.response(document, **variables)

    async def __call__(self, tool, /, **arguments):
        result = await call_tool(self.run, tool, arguments)
        assert not result.is_error, result.text
        return result.text

    async def error(self, tool, /, **arguments):
        result = await call_tool(self.run, tool, arguments)
        assert result.is_error, result.text
        return result.text


@asynccontextmanager
async def over_http(address, headers=None, **options):
    async with (
        httpx2.AsyncClient(headers=headers, timeout=60, trust_env=False) as http,
        Client(
            streamable_http_client(f"{str(address).rstrip('/')}/mcp", http_client=http), **options
        ) as client,
    ):
        yield client


def text_of(result):
    (content,) = result.content
    return content.text
