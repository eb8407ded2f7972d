"""Loading an object's history, for `headwater history` and `Store.history`."""

from headwater.calls.asking import ask_about_object, no_such_object
from headwater.formats.objects.changes import FRAGMENT
from headwater.formats.objects.sources import SOURCE_FRAGMENTS
from headwater.model.syncs.tables import Json
from headwater.remote.calls import served
from headwater.writing.writer import Writer

_QUERY = """
query History(
  $type: String!, $key: String!, $property: String, $incoming: Boolean!, $first: Int!, $after: String, $totals: Boolean!
) {
  object(type: $type, key: $key, includeDeleted: true) {
    key
    exists
    history(property: $property, incoming: $incoming, first: $first, after: $after) {
      ... @include(if: $totals) { totalCount complete knownSince }
      pageInfo { hasNextPage endCursor }
      nodes { ...Change }
    }
  }
}
"""
_PAGE_SIZE = 1000


@served()
async def load_history(
    writer: Writer,
    type_name: str,
    key: str,
    name: str | None = None,
    *,
    incoming: bool = False,
    limit: int | None = None,
) -> Json:
    """The report that `history --format json` prints: the newest `limit` changes, or all of them."""

    async def page(loaded: int, after: str | None) -> Json:
        first = _PAGE_SIZE if limit is None else min(_PAGE_SIZE, limit - loaded)
        # The totals need the whole past, so only the first page asks for them.
        variables = {
            "property": name,
            "incoming": incoming,
            "first": first,
            "after": after,
            "totals": not after,
        }
        found = await ask_about_object(
            writer, _QUERY + FRAGMENT + SOURCE_FRAGMENTS, type_name, key, **variables
        )
        if found is None:
            raise await no_such_object(writer, type_name, key)
        return found

    subject = await page(0, None)
    history = subject["history"]
    changes, place = history["nodes"], history["pageInfo"]
    while place["hasNextPage"] and len(changes) != limit:
        older = (await page(len(changes), place["endCursor"]))["history"]
        changes += older["nodes"]
        place = older["pageInfo"]
    return {
        "type": type_name,
        "key": subject["key"],
        "property": name,
        "exists": subject["exists"],
        "complete": history["complete"],
        "knownSince": history["knownSince"],
        "totalCount": history["totalCount"],
        "changes": changes,
    }
