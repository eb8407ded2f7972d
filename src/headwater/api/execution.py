"""Running one GraphQL operation, for every way in."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from inspect import isawaitable
from typing import Any

import graphql
from graphql import DocumentNode, GraphQLError, OperationType

from headwater.api.context import Context
from headwater.api.schema import build_schema
from headwater.model.errors import HeadwaterError
from headwater.model.tables import Json
from headwater.reading.batching import RequestEndedError
from headwater.writing.writer import Writer

_log = logging.getLogger("headwater")

# Longer documents are mostly rows written inline, which do not come twice.
_CACHED_LENGTH = 20_000


@dataclass(frozen=True, slots=True)
class Request:
    query: str
    variables: Mapping[str, Json] | None = None
    operation_name: str | None = None


class RequestError(Exception):
    """The operation cannot start, so its response has no `data`."""

    def __init__(self, code: str, *errors: GraphQLError) -> None:
        super().__init__(errors[0].message)
        self.code = code
        self.response: dict[str, Json] = {"errors": [_formatted(error, code) for error in errors]}


def _formatted(error: GraphQLError, code: str) -> dict[str, Json]:
    return {**error.formatted, "extensions": {"code": code}}


def _schema() -> graphql.GraphQLSchema:
    return build_schema()._schema


def _check(query: str) -> DocumentNode:
    try:
        document = graphql.parse(query)
    except GraphQLError as error:
        raise RequestError("GRAPHQL_PARSE_FAILED", error) from None
    if errors := graphql.validate(_schema(), document):
        raise RequestError("GRAPHQL_VALIDATION_FAILED", *errors)
    return document


_check_once = lru_cache(maxsize=500)(_check)


def prepare(request: Request) -> tuple[DocumentNode, OperationType]:
    """The valid document, and the type of the operation that would run. Raises RequestError."""
    document = (_check_once if len(request.query) <= _CACHED_LENGTH else _check)(request.query)
    operation = graphql.get_operation_ast(document, request.operation_name)
    if operation is None:
        names = ", ".join(name.value for each in document.definitions if (name := _operation_name(each)))
        fault = f"no operation {request.operation_name!r}" if request.operation_name else "several operations"
        raise RequestError("BAD_USER_INPUT", GraphQLError(f"The document has {fault}. Name one of: {names}."))
    return document, operation.operation


def _operation_name(definition: graphql.DefinitionNode) -> graphql.NameNode | None:
    return definition.name if isinstance(definition, graphql.OperationDefinitionNode) else None


async def execute(writer: Writer, request: Request) -> dict[str, Json]:
    """The response, for the writer's viewer. It has no `data` where the operation could not start."""
    try:
        document, _ = prepare(request)
    except RequestError as error:
        return error.response
    context = Context(writer)
    try:
        result: Any = graphql.execute(
            _schema(),
            document,
            context_value=context,
            variable_values=dict(request.variables or {}),
            operation_name=request.operation_name,
        )
        result = await result if isawaitable(result) else result
    finally:
        await context.close()
    if not result.errors:
        return {"data": result.data}
    errors = [report(error) for error in result.errors]
    started = result.data is not None or any(error.path for error in result.errors)
    return {"data": result.data, "errors": errors} if started else {"errors": errors}


def report(error: GraphQLError) -> dict[str, Json]:
    """An error as a client sees it. One that no user could mend is logged, and shown without its details."""
    cause = error.original_error
    if isinstance(cause, HeadwaterError):
        return _formatted(error, cause.code)
    if not error.path or isinstance(cause, GraphQLError | None):
        return _formatted(error, "BAD_USER_INPUT")
    if not isinstance(cause, RequestEndedError):
        _log.error("Unexpected error at %s", ".".join(map(str, error.path)), exc_info=cause)
    return _formatted(error, "INTERNAL_SERVER_ERROR") | {
        "message": "Unexpected error. The server's log has more."
    }
