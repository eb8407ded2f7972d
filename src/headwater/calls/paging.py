"""One page of the connection that a query selects, for `Store.nodes`."""

from headwater.api.engine.execution import Request, RequestError, data_of, execute, prepared
from headwater.api.paged_queries import CURSOR, PAGE, paged
from headwater.model.errors import HeadwaterError, NotFoundError, QueryError
from headwater.model.nesting import check_nesting
from headwater.model.syncs.tables import Json
from headwater.notices import notify
from headwater.remote.calls import served
from headwater.writing.writer import Writer


@served()
async def load_page(
    writer: Writer, document: str, variables: dict[str, Json], operation: str | None, after: str | None
) -> tuple[list[Json], str | None]:
    """Return a page's items, and the cursor of the next if there is one. The first tells what the list leaves out."""
    check_nesting(variables, "`variables`", writer.settings.max_json_depth)
    try:
        query = paged((await prepared(Request(document, None, operation), writer.settings))[0], operation)
    except RequestError as error:
        raise QueryError(error.response["errors"], None) from None
    response = await execute(writer, Request(query.document, variables | {CURSOR: after}))
    found: Json = data_of(response)
    for key in query.path:
        if (found := found.get(key)) is None:
            hints = " ".join(hint["message"] for hint in response.get("extensions", {}).get("hints", ()))
            raise NotFoundError(
                f"`{key}` is null or not selected, so there is nothing to iterate. {hints}".strip()
            )
        if after is None:
            _tell_caveats(key, found)
    items = found.get("nodes", found.get("edges"))
    if items is None:
        raise HeadwaterError(f"Select `nodes` or `edges` of `{query.path[-1]}`, without an alias.")
    return items, found[PAGE]["endCursor"] if found[PAGE]["hasNextPage"] else None


def _tell_caveats(key: str, found: Json) -> None:
    if hidden := found.get("_restricted"):
        notify(f"`{key}` leaves out {hidden:,} that you may not see.")
    if found.get("_complete") is False or found.get("_truncated"):
        notify(f"`{key}` is not complete, so more may belong in the list.")
