"""Running Headwater's own GraphQL documents, for commands and for the methods of a `Store`."""

from dataclasses import replace

from headwater.model.errors import NotFoundError, QueryError, UnknownPastError, suggest
from headwater.model.syncs.tables import Json
from headwater.writing.writer import Writer

# These limits protect a server from its clients. A command has only its user to serve.
_UNLIMITED = {"max_page_size": 10**9, "max_response_objects": 10**9, "request_seconds": 86_400}
_TYPE = (
    "query($type: String!) { objectType(name: $type) { name } objectTypes(first: 10000) { nodes { name } } }"
)


async def ask(writer: Writer, document: str, **variables: Json) -> Json:
    """Run a GraphQL query with the limits on size and time lifted. Return its data, or raise its first error."""
    from headwater.api.engine.execution import Request, data_of, execute

    unlimited = replace(writer, settings=writer.settings.model_copy(update=_UNLIMITED))
    return data_of(await execute(unlimited, Request(document, variables)))


async def ask_about_object(
    writer: Writer, document: str, type_name: str, key: str, **variables: Json
) -> Json:
    """Run a query that takes `$type` and `$key`, and return its only field.

    An error that callers may want to catch is raised as its own class.
    """
    try:
        (found,) = (await ask(writer, document, type=type_name, key=key, **variables)).values()
    except QueryError as error:
        for known in (NotFoundError, UnknownPastError):
            if error.code == known.code:
                raise known(str(error)) from None
        raise
    return found


async def no_such_object(writer: Writer, type_name: str, key: str) -> NotFoundError:
    """The error for an object of which nothing is known. It names the type if that is what is wrong."""
    data = await ask(writer, _TYPE, type=type_name)
    if data["objectType"] is None:
        known = [object_type["name"] for object_type in data["objectTypes"]["nodes"]]
        return NotFoundError(f"There is no object type {type_name!r}. {suggest(type_name, known)}")
    return NotFoundError(
        f"There is no {type_name} with the key {key!r}. Check the key, and that it is synced."
    )
