"""The servers that Headwater is compared with. Usage: python -m benchmark.rivals stock|floor PORT"""

import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import asyncpg
import graphql
import orjson
import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from headwater.api.engine import documents, execution
from headwater.server.app import create_app
from headwater.settings import load_settings


def stock() -> Any:
    """Headwater on graphql-core's own executor, parsing and validating every request."""
    execution.Executor = graphql.Executor
    documents._CACHED_LENGTH = 0
    return create_app()


_NOW = "e.leads_up AND e.valid_to = 'infinity'"


def floor() -> Starlette:
    """A server that gives the same answers from asyncpg and orjson alone: no GraphQL, authentication or snapshot."""

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[dict[str, Any]]:
        async def keep(_connection: Any) -> None:
            pass

        settings = {"search_path": "headwater", "jit": "off"}
        async with asyncpg.create_pool(
            load_settings().database_url, server_settings=settings, reset=keep
        ) as pool:
            await pool.execute("CREATE TABLE IF NOT EXISTS public.posted (body jsonb)")
            yield {"pool": pool}

    async def read(request: Request) -> Response:
        asked = orjson.loads(await request.body())
        async with request.state.pool.acquire() as connection:
            start, name = await connection.fetchrow(
                "SELECT id, name FROM asset WHERE (kind, namespace, name) = ('DATASET', 'default', $1)",
                asked["name"],
            )
            dataset = {"name": name, "namespace": "default"}
            if depth := asked.get("walk"):
                # Rows are read by position here and in `_nest`, since this server is the floor for speed.
                found = await connection.fetch("SELECT * FROM lineage_of($1, $2)", start, depth)
                dataset["lineage"] = {
                    "nodes": [{"depth": r[0], "asset": {"name": r[1], "namespace": r[2]}} for r in found]
                }
            await _nest(connection, [(start, dataset)], asked.get("nested", 0))
        return Response(orjson.dumps({"data": {"dataset": dataset}}), media_type="application/json")

    async def insert(request: Request) -> Response:
        await request.state.pool.execute(
            "INSERT INTO public.posted VALUES ($1)", (await request.body()).decode()
        )
        return Response(b"{}")

    routes = [Route("/read", read, methods=["POST"]), Route("/insert", insert, methods=["POST"])]
    return Starlette(routes=routes, lifespan=lifespan)


async def _nest(connection: Any, level: list[tuple[int, dict[str, Any]]], depth: int) -> None:
    for _ in range(depth):
        sources: dict[int, list[Any]] = {key: [] for key, _ in level}
        for record in await connection.fetch(
            f"""SELECT e.target_id, a.id, a.name, a.namespace FROM edge e JOIN asset a ON a.id = e.source_id
            WHERE e.target_id = ANY ($1) AND {_NOW} ORDER BY a.id""",
            list(sources),
        ):
            sources[record[0]].append(record)
        below = []
        for key, parent in level:
            nodes = [(r[1], {"name": r[2], "namespace": r[3]}) for r in sources[key]]
            parent["upstream"] = {"nodes": [node for _, node in nodes]}
            below += nodes
        level = below


# What PostGraphile and the floor are given: Headwater's tables, indexes and walk function.
FUNCTIONS = f"""
CREATE FUNCTION asset_upstream(a asset) RETURNS SETOF asset LANGUAGE sql STABLE AS $$
    SELECT s.* FROM headwater.edge e JOIN headwater.asset s ON s.id = e.source_id
    WHERE e.target_id = a.id AND {_NOW} ORDER BY e.source_id $$;
CREATE TYPE reached AS (depth int, name text, namespace text);
CREATE FUNCTION lineage_of(start bigint, hops int) RETURNS SETOF reached LANGUAGE sql STABLE AS $$
    SELECT 0, name, namespace FROM headwater.asset WHERE id = start
    UNION ALL SELECT w.depth, s.name, s.namespace FROM headwater.walk('UPSTREAM', start, hops, 50000, now()) w,
        LATERAL (SELECT * FROM headwater.asset WHERE id = ANY (w.ids) ORDER BY id) s WHERE w.depth <= hops $$;
CREATE FUNCTION asset_lineage(a asset, hops int) RETURNS SETOF reached LANGUAGE sql STABLE AS $$
    SELECT * FROM headwater.lineage_of(a.id, hops) $$;
CREATE TYPE described AS (depth int, name text, namespace text, description text, row_count int);
CREATE FUNCTION asset_described(a asset, hops int) RETURNS SETOF described LANGUAGE sql STABLE AS $$
    SELECT 0, a.name, a.namespace, a.description, a.row_count::int
    UNION ALL SELECT w.depth, s.name, s.namespace, s.description, s.row_count::int
    FROM headwater.walk('UPSTREAM', a.id, hops, 50000, now()) w,
        LATERAL (SELECT * FROM headwater.asset WHERE id = ANY (w.ids) ORDER BY id) s WHERE w.depth <= hops $$;
"""

if __name__ == "__main__":
    application = {"stock": stock, "floor": floor}[sys.argv[1]]()
    uvicorn.run(
        application, port=int(sys.argv[2]), log_level="warning", access_log=False, timeout_keep_alive=600
    )
