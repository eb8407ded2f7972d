"""Running a user's own GraphQL, within the ordinary limits."""

from contextlib import suppress

from headwater.model.errors import HeadwaterError
from headwater.model.nesting import check_nesting
from headwater.model.syncs.tables import Json
from headwater.remote.calls import served
from headwater.writing.writer import Backend, Writer


async def run_graphql(
    backend: Backend, document: str, variables: Json = None, operation: str | None = None
) -> Json:
    """Run a query or a mutation, and return the whole response."""
    run = run_mutation if _has_mutation(document) else run_query
    return await run(backend, document, variables, operation)


def _has_mutation(document: str) -> bool:
    if "mutation" not in document:
        return False
    from graphql import GraphQLError, OperationType, parse

    try:
        definitions = parse(document, no_location=True).definitions
    except (GraphQLError, RecursionError):
        return False
    return any(getattr(found, "operation", None) is OperationType.MUTATION for found in definitions)


@served()
async def run_query(
    writer: Writer, document: str, variables: dict[str, Json] | None, operation: str | None
) -> Json:
    from graphql import OperationType

    from headwater.api.engine.execution import Request, RequestError, prepared

    with suppress(RequestError):
        if (await prepared(Request(document, None, operation), writer.settings))[1] is OperationType.MUTATION:
            raise HeadwaterError("This call only reads. Send a mutation to /graphql.")
    return await run_mutation(writer, document, variables, operation)


@served(writes=True)
async def run_mutation(
    writer: Writer, document: str, variables: dict[str, Json] | None, operation: str | None
) -> Json:
    """Run any operation."""
    from headwater.api.engine.execution import Request, execute

    check_nesting(variables, "`variables`", writer.settings.max_json_depth)
    return await execute(writer, Request(document, variables, operation))
