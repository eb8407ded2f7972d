"""The command `mcp`, which offers Headwater's tools to a coding agent over standard input and output."""

from collections.abc import Mapping
from dataclasses import replace

from headwater.cli.running import As, run
from headwater.model.syncs.tables import Json
from headwater.writing.writer import Writer


def mcp(acting_as: As = None) -> None:
    """Serve read-only tools to a coding agent, by MCP over stdio."""
    run(lambda writer: _serve(writer, acting_as), acting_as)


async def _serve(writer: Writer, principal: str | None) -> None:
    from headwater.agents.protocol import serve_stdio
    from headwater.api.engine.execution import Request, execute
    from headwater.isolation import isolating
    from headwater.reading.access.principals import viewer_as

    async def run_query(document: str, variables: Mapping[str, Json]) -> Mapping[str, Json]:
        # An agent keeps this process for hours, and a grant that is taken away must hold at once.
        viewer = writer.viewer if principal is None else await viewer_as(writer.database, principal)
        return await execute(replace(writer, viewer=viewer), Request(document, variables))

    with isolating():
        await serve_stdio(run_query)
