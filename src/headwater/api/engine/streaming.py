"""Running a subscription: its selection, once for each event that its viewer may see."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from inspect import isawaitable
from typing import Any

import graphql

from headwater.api.context import Context
from headwater.api.engine import execution
from headwater.api.schema import build_schema
from headwater.api.subscriptions import Watching
from headwater.model.syncs.tables import Json
from headwater.reading.changes import Watch
from headwater.reading.event_streams import EventStream, EventStreams
from headwater.reading.reader import Reader
from headwater.writing.writer import Writer

Authenticate = Callable[[], Awaitable[Writer]]


class RefusedError(Exception):
    """The subscription cannot start."""

    def __init__(self, errors: list[graphql.GraphQLError]) -> None:
        super().__init__(errors[0].message)
        self.response: dict[str, Json] = {"errors": [execution.report(error) for error in errors]}


@asynccontextmanager
async def subscribed(
    streams: EventStreams,
    authenticate: Authenticate,
    request: execution.Request,
    document: graphql.DocumentNode,
) -> AsyncIterator[AsyncIterator[dict[str, Json]]]:
    """Yields the responses to whatever commits from now on."""
    watch = await _watch(await authenticate(), request, document)
    async with streams.open(watch.interests) as stream:
        yield _responses(streams, stream, watch, authenticate, request)


async def _watch(writer: Writer, request: execution.Request, document: graphql.DocumentNode) -> Watch:
    context = Context(writer)
    try:
        executor = graphql.Executor.build(
            build_schema()._schema,
            document,
            None,
            context,
            await request.unpacked_variables(),
            request.operation_name,
        )
        if isinstance(executor, list):
            raise RefusedError(executor)
        result: Any = graphql.create_source_event_stream(executor)
        result = await result if isawaitable(result) else result
    finally:
        await context.close()
    if not isinstance(result, Watching):
        raise RefusedError(result.errors)
    return result.watch


async def _responses(
    streams: EventStreams,
    stream: EventStream,
    watch: Watch,
    authenticate: Authenticate,
    request: execution.Request,
) -> AsyncIterator[dict[str, Json]]:
    async for event in stream:
        async with streams.turns:
            # A subscription outlives grants and tokens, so each event asks anew who is listening.
            writer = await authenticate()
            async with Reader(writer.database, writer.viewer, writer.settings) as reader:
                value = await watch.read(reader, event)
            if value is None:
                continue
            response = await execution.execute(writer, request, value)
        yield response
