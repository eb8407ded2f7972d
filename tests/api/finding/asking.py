"""Reading filtered and sorted lists to their end, and what such a list should hold by the documented rules."""

import unicodedata
from datetime import datetime
from functools import cmp_to_key

_ARGUMENTS = "$first: Int!, $after: String, $where: [Condition!], $orderBy: [Ordering!]"
_GIVEN = "first: $first, after: $after, where: $where, orderBy: $orderBy"
_PAGE = "totalCount pageInfo { hasNextPage endCursor }"

OBJECTS = f"""query($type: String!, $search: String, $keys: [String!], {_ARGUMENTS}) {{ objectType(name: $type) {{
  list: objects(search: $search, keys: $keys, {_GIVEN}) {{ {_PAGE} nodes {{ key }} }} }} }}"""
LINKS = f"""query($of: String!, $key: String!, $link: String, $incoming: Boolean! = true, $type: String,
  $search: String, $keys: [String!], {_ARGUMENTS}) {{ object(type: $of, key: $key) {{
  list: links(link: $link, incoming: $incoming, type: $type, search: $search, keys: $keys, {_GIVEN}) {{
    {_PAGE} nodes {{ source {{ key }} target {{ key }} }} }} }} }}"""
ROWS = f"""query($dataset: String!, $number: Int, {_ARGUMENTS}) {{ dataset(name: $dataset) {{
  version(number: $number) {{ list: rows({_GIVEN}) {{ {_PAGE} nodes {{ line data }} }} }} }} }}"""
SEARCH = f"""query($text: String!, $types: [String!], $first: Int!, $after: String) {{
  list: searchObjects(text: $text, types: $types, first: $first, after: $after) {{ {_PAGE} nodes {{ key }} }} }}"""


async def one_page(hw, document, first=100, **variables):
    found = await hw.query(document, first=first, **variables)
    while "list" not in found:
        (found,) = found.values()
    return found["list"]


async def all_pages(hw, document, first=100, **variables):
    """The nodes of every page. Each page must give the same count, which must be that of the nodes."""
    nodes, after, counts = [], None, set()
    while True:
        page = await one_page(hw, document, first, after=after, **variables)
        nodes += page["nodes"]
        counts.add(page["totalCount"])
        assert len(nodes) <= page["totalCount"]
        if not page["pageInfo"]["hasNextPage"]:
            assert counts == {len(nodes)}
            return nodes
        assert len(page["nodes"]) == first
        after = page["pageInfo"]["endCursor"]


async def keys(hw, type_name, first=100, **variables):
    return [node["key"] for node in await all_pages(hw, OBJECTS, first, type=type_name, **variables)]


async def searched(hw, text, first=100, **variables):
    return [node["key"] for node in await all_pages(hw, SEARCH, first, text=text, **variables)]


async def refusal(hw, document, **variables):
    error = await hw.error(document, **{"first": 10} | variables)
    return f"{error['extensions']['code']}: {error['message']}"


def by(*fields):
    """Orderings, where a minus means descending."""
    return [{"field": field.lstrip("-"), "descending": field.startswith("-")} for field in fields]


def plain(text):
    return "".join(c for c in unicodedata.normalize("NFD", text.lower()) if not unicodedata.combining(c))


def _comparable(value, kind):
    return plain(value) if kind == "text" else datetime.fromisoformat(value) if kind == "timestamp" else value


def _holds(value, kind, operator, operand):
    if operator == "isNull":
        return (value is None) == operand
    if operator in ("eq", "ne", "in"):
        operands = operand if operator == "in" else [operand]
        if kind == "timestamp" and value:
            value, operands = _comparable(value, kind), [_comparable(one, kind) for one in operands]
        return (value in operands) != (operator == "ne")
    if value is None:
        return False
    own, other = _comparable(value, kind), _comparable(operand, kind)
    if operator in ("contains", "startsWith"):
        return other in own if operator == "contains" else own.startswith(other)
    return {"gt": own > other, "gte": own >= other, "lt": own < other, "lte": own <= other}[operator]


def expected(items, kinds, where=(), orderBy=()):
    """Of mappings of values in their usual order, those that meet the conditions, sorted."""

    def compare(left, right):
        for ordering in orderBy:
            name = ordering["field"]
            if (left[name] is None) != (right[name] is None):
                return 1 if left[name] is None else -1
            if left[name] != right[name]:
                a, b = ((_comparable(item[name], kinds[name]), item[name]) for item in (left, right))
                return 1 if (a > b) != ordering["descending"] else -1
        return 0

    kept = [
        item
        for item in items
        if all(
            _holds(item[condition["field"]], kinds[condition["field"]], operator, operand)
            for condition in where
            for operator, operand in condition.items()
            if operator not in ("field", "readAs")
        )
    ]
    return sorted(kept[::-1] if orderBy and orderBy[-1]["descending"] else kept, key=cmp_to_key(compare))


VALUES = {
    "text": [
        "apple",
        "Apple",
        "Äpfel",
        "apple pie",
        "Banana",
        "50%",
        "a_b",
        "a\\b",
        "éclair",
        "Zebra",
        "りんご",
    ],
    "integer": [-(2**63), -100, -11, -10, -1, 0, 1, 9, 10, 11, 100, 2**53, 2**53 + 1, 2**63 - 1],
    "number": [-1e30, -2.5, -2.25, -2, -0.001, 0, 1e-9, 0.1, 0.25, 2, 10, 10.5, 1e30],
    "boolean": [True, False],
    "date": ["0999-12-31", "2025-12-31", "2026-01-01", "2026-02-28"],
    "timestamp": [
        *(
            "2026-01-01T00:00:00Z",
            "2026-01-01T00:00:00.500000Z",
            "2026-01-01T00:00:01Z",
            "2025-12-31T23:59:59Z",
        ),
    ],
}


def random_question(random, kinds):
    where = []
    for name in random.choices(list(kinds), k=random.choice([0, 1, 1, 2, 3])):
        values, operators = VALUES[kinds[name]], ["eq", "ne", "in", "gt", "gte", "lt", "lte", "isNull"]
        operator = random.choice(operators + ["contains", "startsWith"] * 2 * (kinds[name] == "text"))
        operand = {
            "in": random.sample(values, random.randrange(3)),
            "isNull": random.random() < 0.5,
            "contains": random.choice(["APP", "pple", "%", "_", "\\", "a", "ecl", "e p", "んご"]),
            "startsWith": random.choice(["a", "APPLE", "e", "50%"]),
        }.get(operator, random.choice(values))
        where.append({"field": name, operator: operand})
    sorted_by = random.sample(list(kinds), random.choice([0, 1, 1, 2, 3]))
    return {"where": where, "orderBy": by(*(random.choice(["", "-"]) + name for name in sorted_by))}
