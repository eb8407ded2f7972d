"""The command `mcp`, which offers Headwater's tools to a coding agent over standard input and output."""

from collections.abc import Mapping
from dataclasses import replace

from headwater.cli.running import As, run_anywhere
from headwater.model.syncs.tables import Json
from headwater.writing.writer import Backend, Writer


def mcp(acting_as: As = None) -> None:
    """Serve read-only tools to a coding agent, by MCP over stdio."""
    run_anywhere(lambda backend: _serve(backend, acting_as), acting_as)


async def _serve(backend: Backend, principal: str | None) -> None:
    from headwater.agents.protocol import serve_stdio
    from headwater.calls.queries import run_query
    from headwater.isolation import isolating
    from headwater.reading.access.principals import viewer_as

    async def run(document: str, variables: Mapping[str, Json]) -> Json:
        asking = backend
        if isinstance(asking, Writer) and principal is not None:
            # An agent keeps this process for hours, and a grant that is taken away must hold at once.
            asking = replace(asking, viewer=await viewer_as(asking.database, principal))
        return await run_query(asking, document, dict(variables), None)

    with isolating():
        await serve_stdio(run)
