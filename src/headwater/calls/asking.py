"""Running Headwater's own GraphQL documents, for commands and for the methods of a `Store`."""

from dataclasses import replace

from headwater.isolation import is_isolating
from headwater.model.errors import (
    ForbiddenError,
    HeadwaterError,
    LimitError,
    NotFoundError,
    QueryError,
    UnavailableError,
    UnknownPastError,
    suggest,
)
from headwater.model.syncs.tables import Json
from headwater.reading.reader import Reader
from headwater.writing.writer import Writer

# A command asks for whole lists, and at a server `command_seconds` bounds its time.
_WHOLE = {"max_page_size": 10**9, "request_seconds": 86_400}
# This limit protects a server's memory from its clients. A command has only its user to serve.
_ANY_SIZE = {"max_response_objects": 10**9}
_TYPE = "query($type: String!) { objectType(name: $type) { name } }"
_TYPES = "{ objectTypes(first: 10000) { nodes { name } } }"


def reader_of(writer: Writer) -> Reader:
    """A Reader with the writer's rights, to use in `async with`."""
    return Reader(writer.database, writer.viewer, writer.settings)


async def ask(writer: Writer, document: str, **variables: Json) -> Json:
    """Run a GraphQL query with the limits on size and time lifted. Return its data, or raise its first error."""
    from headwater.api.engine.execution import Request, data_of, execute

    writer.viewer.refuse_shared_link()
    lifted = _WHOLE if is_isolating() and not writer.viewer.admin else _WHOLE | _ANY_SIZE
    unlimited = replace(writer, settings=writer.settings.model_copy(update=lifted))
    return data_of(await execute(unlimited, Request(document, variables)))


async def ask_about_object(
    writer: Writer, document: str, type_name: str, key: str, **variables: Json
) -> Json:
    """Run a query that takes `$type` and `$key`, and return its only field."""
    return await _only_field(writer, document, {"type": type_name, "key": key, **variables}, UnknownPastError)


async def ask_for_field(writer: Writer, document: str, **variables: Json) -> Json:
    """Run a query that lists objects, and return its only field."""
    return await _only_field(writer, document, variables, ForbiddenError, LimitError, UnavailableError)


async def _only_field(writer: Writer, document: str, variables: Json, *caught: type[HeadwaterError]) -> Json:
    """An error that callers may want to catch is raised as its own class: NotFoundError, or one of `caught`."""
    try:
        (found,) = (await ask(writer, document, **variables)).values()
    except QueryError as error:
        classes: list[type[HeadwaterError]] = [NotFoundError, *caught]
        for known in classes:
            if error.code == known.code:
                raise known(str(error)) from None
        raise
    return found


async def no_such_object(writer: Writer, type_name: str, key: str) -> NotFoundError:
    """The error for an object of which nothing is known. It names the type if that is what is wrong."""
    if (await ask(writer, _TYPE, type=type_name))["objectType"] is None:
        return await no_such_type(writer, type_name)
    return NotFoundError(
        f"There is no {type_name} with the key {key!r}. Check the key, and that it is synced."
    )


async def no_such_type(writer: Writer, type_name: str) -> NotFoundError:
    known = [object_type["name"] for object_type in (await ask(writer, _TYPES))["objectTypes"]["nodes"]]
    return NotFoundError(f"There is no object type {type_name!r}. {suggest(type_name, known)}")
