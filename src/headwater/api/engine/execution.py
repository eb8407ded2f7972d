"""Running one GraphQL operation, whether it came over HTTP, a WebSocket or the command line."""

import asyncio
import logging
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, partial
from inspect import isawaitable
from typing import Any, cast

import graphql
from graphql import DocumentNode, GraphQLError, OperationType

from headwater.api.context import Context
from headwater.api.engine.budget import ResponseSize
from headwater.api.engine.documents import Checked, Documents, formatted
from headwater.api.engine.documents import RequestError as RequestError
from headwater.api.engine.executor import Executor
from headwater.api.engine.sizes import has_more_values
from headwater.api.federation.subgraph import build_subgraph
from headwater.api.schema import build_schema
from headwater.isolation import Packed
from headwater.model.errors import UNEXPECTED, HeadwaterError, LimitError, QueryError
from headwater.model.syncs.tables import Json
from headwater.reading.batching import RequestEndedError
from headwater.reading.reader import Snapshot
from headwater.settings import Settings
from headwater.writing.writer import Writer

_log = logging.getLogger("headwater")

# Checking a longer document, or more variables, would keep other requests waiting.
_INLINE_LENGTH, _INLINE_VALUES = 1000, 2000
_MAX_ERRORS = 100


@dataclass(frozen=True, slots=True)
class Request:
    query: str
    variables: Mapping[str, Json] | Packed | None = None
    operation_name: str | None = None
    federated: bool = False
    """Whether it is for the Federation subgraph's schema."""

    async def unpacked_variables(self) -> dict[str, Json]:
        given = self.variables
        return dict(await given.unpack() if isinstance(given, Packed) else given or {})


def _schema(federated: bool = False) -> graphql.GraphQLSchema:
    return build_subgraph() if federated else build_schema()._schema


def _documents(federated: bool = False) -> Documents:
    return _documents_of(_schema(federated))


@cache
def _documents_of(schema: graphql.GraphQLSchema) -> Documents:
    """Each schema has its own, since whether a text is valid, and its plans, depend on the schema."""
    return Documents(schema)


def prepare(request: Request, settings: Settings) -> tuple[DocumentNode, OperationType]:
    """Return a request's valid document, and the type of the operation that would run. Raises RequestError."""
    document = _documents(request.federated).check(request.query, settings).document
    return document, _type_of(document, request)


async def prepared(request: Request, settings: Settings) -> tuple[DocumentNode, OperationType]:
    """Do what `prepare` does, off the event loop where there is much to check."""
    document = (await _checked(request, settings)).document
    return document, _type_of(document, request)


async def _checked(request: Request, settings: Settings) -> Checked:
    documents, query = _documents(request.federated), request.query
    if len(query) <= _INLINE_LENGTH:
        return documents.check(query, settings)
    return documents.known(query, settings) or await asyncio.to_thread(documents.check, query, settings)


def _type_of(document: DocumentNode, request: Request) -> OperationType:
    operation = graphql.get_operation_ast(document, request.operation_name)
    if operation is None:
        names = ", ".join(
            name.value for definition in document.definitions if (name := _operation_name(definition))
        )
        fault = f"no operation {request.operation_name!r}" if request.operation_name else "several operations"
        raise RequestError("BAD_USER_INPUT", GraphQLError(f"The document has {fault}. Name one of: {names}."))
    return operation.operation


def _operation_name(definition: graphql.DefinitionNode) -> graphql.NameNode | None:
    return definition.name if isinstance(definition, graphql.OperationDefinitionNode) else None


async def execute(
    writer: Writer,
    request: Request,
    root: object = None,
    snapshot: Snapshot | None = None,
    size: ResponseSize | None = None,
) -> dict[str, Json]:
    """Run an operation as the writer's viewer, and return the response, without `data` if it could not start.

    It reads from `snapshot`, if given one, and releases it once it has. It adds the response's bytes to `size`.
    """
    try:
        checked = await _checked(request, writer.settings)
        kind = _type_of(checked.document, request)
    except RequestError as error:
        return error.response
    if kind is OperationType.SUBSCRIPTION and root is None:
        fault = GraphQLError("A subscription needs a WebSocket. Send it to /graphql with graphql-ws.")
        return RequestError("BAD_USER_INPUT", fault).response
    try:
        context = Context(writer, snapshot, checked.plans, size)
        result = await _within_budget(context, checked.document, request, root)
    except LimitError as error:
        kept = " The mutation's fields that had finished are kept." if kind is OperationType.MUTATION else ""
        return {"data": None, "errors": [formatted(GraphQLError(f"{error}{kept}"), error.code)]}
    finally:
        checked.trim()
    hints = context.hints.for_response()
    if not result.errors:
        return {"data": result.data, **hints}
    errors = [report(error) for error in result.errors[:_MAX_ERRORS]]
    started = result.data is not None or any(error.path for error in result.errors)
    return {"data": result.data, "errors": errors, **hints} if started else {"errors": errors}


def data_of(response: Mapping[str, Json]) -> dict[str, Json]:
    """The `data` of a response. Raises QueryError if it has errors."""
    if "errors" in response:
        raise QueryError(response["errors"], response.get("data"))
    data: dict[str, Json] = response["data"]
    return data


async def _within_budget(
    context: Context, document: DocumentNode, request: Request, root: object
) -> graphql.ExecutionResult:
    try:
        with context.budget:
            variables = await request.unpacked_variables()
            schema = _schema(request.federated)
            build = partial(
                Executor.build, schema, document, root, context, variables, request.operation_name
            )
            large = bool(variables) and has_more_values(variables, _INLINE_VALUES)
            executor = await asyncio.to_thread(build) if large else build()
            if isinstance(executor, list):
                return graphql.ExecutionResult(None, executor)
            cast("Executor", executor).large_variables = large
            started: Any = executor.execute_operation()
            result: graphql.ExecutionResult = await started if isawaitable(started) else started
        return result
    finally:
        await context.close()


def report(error: GraphQLError) -> dict[str, Json]:
    """Format an error for a client. One that no user could mend is logged, and shown without its details."""
    cause = error.original_error
    if isinstance(cause, HeadwaterError):
        return formatted(error, cause.code)
    if not error.path or isinstance(cause, GraphQLError | None):
        return formatted(error, "BAD_USER_INPUT")
    if not isinstance(cause, RequestEndedError):
        _log.error("Unexpected error at %s", ".".join(map(str, error.path)), exc_info=cause)
    return formatted(error, "INTERNAL_SERVER_ERROR") | {"message": UNEXPECTED}
