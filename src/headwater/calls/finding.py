"""Finding objects, for `Store.find` and the command `find`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from headwater.calls.asking import ask, ask_for_field, no_such_type
from headwater.model.errors import DataError, HeadwaterError, suggest
from headwater.model.finding.questions import Operator
from headwater.model.json_values import to_json_value
from headwater.model.syncs.tables import Json
from headwater.remote.calls import served
from headwater.writing.writer import Writer

_AT_ONCE = 10_000
_PROPERTIES = "query($type: String!) { objectType(name: $type) { properties { name dataType markings } } }"
_PAGE = """totalCount @include(if: $count) pageInfo { hasNextPage endCursor }
  nodes { objectType { name } key title properties }"""
_SEARCH = f"""query($search: String!, $type: [String!], $first: Int!, $after: String, $count: Boolean!) {{
  searchObjects(text: $search, types: $type, first: $first, after: $after) {{ {_PAGE} }} }}"""
_LIST = f"""query($type: String!, $search: String, $keys: [String!], $where: [Condition!], $orderBy: [Ordering!],
    $first: Int!, $after: String, $count: Boolean!) {{
  objectType(name: $type) {{
    objects(search: $search, keys: $keys, where: $where, orderBy: $orderBy, first: $first, after: $after) {{ {_PAGE} }}
  }} }}"""


@dataclass(frozen=True, slots=True)
class FoundObject:
    """An object, with the values that the caller is cleared for."""

    type: str
    key: str
    title: str | None
    properties: Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class FoundObjects:
    """The result of `Store.find`."""

    objects: tuple[FoundObject, ...]
    total_count: int
    """How many match in all. It is more than there are `objects` only where a limit was given."""


@served()
async def find_objects(
    writer: Writer,
    type_name: str | None,
    search: str | None,
    keys: Sequence[str] | None,
    where: Sequence[Mapping[str, Json]],
    order_by: Sequence[str],
    limit: int | None,
) -> FoundObjects:
    """`where` holds GraphQL's conditions, and `order_by` names, each with a minus before it to descend."""
    only_searches = search is not None and keys is None and not where and not order_by
    if type_name is None and not only_searches:
        raise HeadwaterError("Name an object type, or give only a text to search for among all types.")
    ranked = only_searches and (type_name is None or bool((search or "").strip()))
    orderings = [{"field": name.removeprefix("-"), "descending": name.startswith("-")} for name in order_by]
    asked = {"type": type_name, "search": search, "keys": keys, "where": where, "orderBy": orderings}
    found: list[FoundObject] = []
    after = None
    while True:
        first = _AT_ONCE if limit is None else min(_AT_ONCE, limit - len(found))
        is_last = limit is not None and len(found) + first == limit
        page = await ask_for_field(
            writer, _SEARCH if ranked else _LIST, **asked, first=first, after=after, count=is_last
        )
        if page is None:
            raise await no_such_type(writer, type_name or "")
        page = page.get("objects", page)
        found += (
            FoundObject(node["objectType"]["name"], node["key"], node["title"], node["properties"])
            for node in page["nodes"]
        )
        if is_last or not page["pageInfo"]["hasNextPage"]:
            return FoundObjects(tuple(found), page.get("totalCount", len(found)))
        after = page["pageInfo"]["endCursor"]


@served()
async def property_types(writer: Writer, type_name: str) -> dict[str, str]:
    """By name, the types of the properties that the caller is cleared for. CSV has headings also without objects."""
    data = await ask(writer, _PROPERTIES, type=type_name)
    properties = data["objectType"]["properties"]
    return {prop["name"]: prop["dataType"] for prop in properties if writer.viewer.cleared(prop["markings"])}


def conditions_of(where: Mapping[str, Any]) -> list[dict[str, Json]]:
    """Turn `Store.find`'s mapping into GraphQL's conditions."""
    conditions = []
    for name, wanted in where.items():
        if isinstance(wanted, Mapping):
            operands = dict(wanted)
        elif wanted is None:
            operands = {Operator.IS_NULL: True}
        else:
            operands = {
                Operator.IN if isinstance(wanted, list | tuple | set | frozenset) else Operator.EQ: wanted
            }
        condition: dict[str, Json] = {"field": name}
        for operator, operand in operands.items():
            if operator not in list(Operator):
                raise HeadwaterError(f"{operator!r} is not a comparison. {suggest(str(operator), Operator)}")
            try:
                condition[str(operator)] = to_json_value(
                    list(operand) if isinstance(operand, set | frozenset) else operand
                )
            except DataError:
                raise HeadwaterError(
                    f"{name!r} cannot be compared with {operand!r}. Give text, a number, a boolean or a date."
                ) from None
        conditions.append(condition)
    return conditions
