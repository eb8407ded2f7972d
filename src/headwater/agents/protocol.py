"""The tools as an MCP server. Importing the SDK takes about a second, so import this only when it is needed.

It uses the SDK's low-level server, because the high-level one sets up the process's logging.
"""

import asyncio
from collections.abc import Awaitable, Callable, MutableMapping
from importlib.metadata import version
from typing import Any

from mcp import types
from mcp.server import Server
from mcp.server.stdio import stdio_server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

from headwater.agents.asking import Run
from headwater.agents.toolbox import INSTRUCTIONS, TOOLS, Result, call_tool

Message = MutableMapping[str, Any]

_VERSION = version("headwater")
_READ_ONLY = types.ToolAnnotations(
    read_only_hint=True, destructive_hint=False, idempotent_hint=True, open_world_hint=False
)
_LISTED = [
    types.Tool(
        name=name, description=tool.description, input_schema=tool.input_schema(), annotations=_READ_ONLY
    )
    for name, tool in TOOLS.items()
]
# The event loop holds tasks only weakly, and nobody waits for one that was cancelled.
_calls: set[asyncio.Task[Result]] = set()


def server_for(run: Run) -> Server[Any]:
    """Build a server whose tools all answer through `run`."""

    async def on_list_tools(_context: object, _params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=_LISTED)

    async def on_call_tool(_context: object, params: types.CallToolRequestParams) -> types.CallToolResult:
        # The SDK cancels a handler again at each `await`, which would keep an operation from giving its
        # connection back. A task of its own is cancelled once.
        call = asyncio.create_task(call_tool(run, params.name, params.arguments or {}))
        _calls.add(call)
        call.add_done_callback(_calls.discard)
        try:
            text, is_error = await asyncio.shield(call)
        finally:
            call.cancel()
        return types.CallToolResult(content=[types.TextContent(text=text)], is_error=is_error)

    return Server(
        "headwater",
        version=_VERSION,
        instructions=INSTRUCTIONS,
        on_list_tools=on_list_tools,
        on_call_tool=on_call_tool,
    )


async def serve_stdio(run: Run) -> None:
    """Serve one client until it closes standard input. Meanwhile all other output goes to standard error."""
    server = server_for(run)
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


async def answer_post(
    run: Run,
    scope: Message,
    receive: Callable[[], Awaitable[Message]],
    send: Callable[[Message], Awaitable[None]],
) -> None:
    """Answer one authenticated ASGI request. It gets a server of its own, so no caller can meet another's state.

    The SDK's checks of Host and Origin stay off: authentication has decided what those mean for the caller.
    """
    manager = StreamableHTTPSessionManager(server_for(run), json_response=True, stateless=True)
    async with manager.run():
        await manager.handle_request(scope, receive, send)
