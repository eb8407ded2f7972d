"""Running one GraphQL operation, for every way in."""

import asyncio
import logging
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from inspect import isawaitable
from time import monotonic
from typing import Any

import graphql
from graphql import DocumentNode, GraphQLError, OperationType

from headwater.api.budget import too_slow
from headwater.api.context import Context
from headwater.api.documents import Documents, formatted
from headwater.api.documents import RequestError as RequestError
from headwater.api.executor import Executor
from headwater.api.schema import build_schema
from headwater.model.errors import UNEXPECTED, HeadwaterError, LimitError
from headwater.model.tables import Json
from headwater.reading.batching import RequestEndedError
from headwater.settings import Settings
from headwater.writing.writer import Writer

_log = logging.getLogger("headwater")

# Checking a longer document would keep other requests waiting.
_INLINE_LENGTH = 1000
_MAX_ERRORS = 100


@dataclass(frozen=True, slots=True)
class Request:
    query: str
    variables: Mapping[str, Json] | None = None
    operation_name: str | None = None


def _schema() -> graphql.GraphQLSchema:
    return build_schema()._schema


@cache
def _documents() -> Documents:
    return Documents(_schema())


def prepare(request: Request, settings: Settings) -> tuple[DocumentNode, OperationType]:
    """The valid document, and the type of the operation that would run. Raises RequestError."""
    document = _documents().check(request.query, settings)
    operation = graphql.get_operation_ast(document, request.operation_name)
    if operation is None:
        names = ", ".join(name.value for each in document.definitions if (name := _operation_name(each)))
        fault = f"no operation {request.operation_name!r}" if request.operation_name else "several operations"
        raise RequestError("BAD_USER_INPUT", GraphQLError(f"The document has {fault}. Name one of: {names}."))
    return document, operation.operation


async def prepared(request: Request, settings: Settings) -> tuple[DocumentNode, OperationType]:
    """As `prepare`, off the event loop where there is much to check."""
    if len(request.query) <= _INLINE_LENGTH or _documents().known(request.query, settings):
        return prepare(request, settings)
    return await asyncio.to_thread(prepare, request, settings)


def _operation_name(definition: graphql.DefinitionNode) -> graphql.NameNode | None:
    return definition.name if isinstance(definition, graphql.OperationDefinitionNode) else None


async def execute(writer: Writer, request: Request, root: object = None) -> dict[str, Json]:
    """The response, for the writer's viewer. It has no `data` where the operation could not start."""
    try:
        document, kind = await prepared(request, writer.settings)
    except RequestError as error:
        return error.response
    if kind is OperationType.SUBSCRIPTION and root is None:
        fault = GraphQLError("A subscription needs a WebSocket. Send it to /graphql with graphql-ws.")
        return RequestError("BAD_USER_INPUT", fault).response
    try:
        result = await _within_budget(Context(writer), document, request, root)
    except LimitError as error:
        kept = " The mutation's fields that had finished are kept." if kind is OperationType.MUTATION else ""
        return {"data": None, "errors": [formatted(GraphQLError(f"{error}{kept}"), error.code)]}
    if not result.errors:
        return {"data": result.data}
    errors = [report(error) for error in result.errors[:_MAX_ERRORS]]
    started = result.data is not None or any(error.path for error in result.errors)
    return {"data": result.data, "errors": errors} if started else {"errors": errors}


async def _within_budget(
    context: Context, document: DocumentNode, request: Request, root: object
) -> graphql.ExecutionResult:
    async def run() -> Any:
        result = graphql.execute(
            _schema(),
            document,
            root,
            context_value=context,
            variable_values=dict(request.variables or {}),
            operation_name=request.operation_name,
            executor_class=Executor,
        )
        return await result if isawaitable(result) else result

    # A task of its own, because one that waits for a loader cannot be cancelled until the loaders are stopped.
    running, budget = asyncio.create_task(run()), context.budget
    try:
        ends: list[asyncio.Future[Any]] = [running, budget.exceeded]
        await asyncio.wait(ends, timeout=budget.deadline - monotonic(), return_when=asyncio.FIRST_COMPLETED)
        if budget.exceeded.done():
            raise budget.exceeded.result()
        if not running.done():
            raise too_slow(context.reader.settings)
        result: graphql.ExecutionResult = running.result()
        return result
    finally:
        await asyncio.shield(_end(running, context))


async def _end(running: asyncio.Task[Any], context: Context) -> None:
    if running.cancel():
        await context.close()
        await asyncio.gather(running, return_exceptions=True)
    # An interrupted mutation has left a new Reader behind.
    await context.close()


def report(error: GraphQLError) -> dict[str, Json]:
    """An error as a client sees it. One that no user could mend is logged, and shown without its details."""
    cause = error.original_error
    if isinstance(cause, HeadwaterError):
        return formatted(error, cause.code)
    if not error.path or isinstance(cause, GraphQLError | None):
        return formatted(error, "BAD_USER_INPUT")
    if not isinstance(cause, RequestEndedError):
        _log.error("Unexpected error at %s", ".".join(map(str, error.path)), exc_info=cause)
    return formatted(error, "INTERNAL_SERVER_ERROR") | {"message": UNEXPECTED}
