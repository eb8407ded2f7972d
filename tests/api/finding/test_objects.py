"""Searching, filtering and sorting objects and links: what the generated questions do not reach."""

from dataclasses import replace

import pytest

from tests.api.finding.asking import LINKS, OBJECTS, SEARCH, all_pages, by, keys, one_page, refusal, searched
from tests.harness import Headwater

SHOP = """
datasets: [{name: customers, key: id}, {name: orders, key: id}, {name: visits, key: id}]
object_types:
  - name: Customer
    primary_key: id
    title: name
    properties: {id: text, name: text, notes: json}
    projections: [{name: customers, dataset: customers, key_column: id, columns: {name: name}}]
  - name: Order
    primary_key: id
    properties: {id: integer, at: {type: timestamp, indexed: true}, day: date, total: number, ref: text}
    projections: [{name: orders, dataset: orders, key_column: id, columns: {at: at, day: at, total: total}}]
    links: [{name: customer, target: Customer, cardinality: many_to_one, projection: orders, column: customer}]
  - name: Visit
    primary_key: id
    properties: {id: text, ref: integer}
    projections: [{name: visits, dataset: visits, key_column: id}]
    links: [{name: customer, target: Customer, cardinality: many_to_one, projection: visits, column: customer}]
"""


@pytest.fixture
async def shop(hw):
    await hw.apply(SHOP)
    names = {"c1": "Café Núñez", "c2": "Big Cafe", "cafe": "Zed", "c4": "cafeteria"}
    await hw.sync("customers", [{"id": key, "name": name} for key, name in names.items()])
    times = ["2026-03-01T23:30:00-02:00", "2026-03-02T00:30:00+00:00", "2026-03-02T01:00:00+02:00", ""]
    orders = [{"id": n + 8, "at": at, "total": f"1,00{n}.50", "customer": "c1"} for n, at in enumerate(times)]
    await hw.sync("orders", orders)
    await hw.sync("visits", [{"id": "v1", "customer": "c1"}])
    return hw


def limited(hw, **settings):
    return Headwater(replace(hw.writer, settings=hw.writer.settings.model_copy(update=settings)), hw.folder)


async def edit(hw, key, **values):
    document = (
        'mutation($key: String!, $set: JSON) { editObject(type: "Customer", key: $key, set: $set) { id } }'
    )
    await hw.query(document, key=key, set=values)


async def test_a_search_across_types_ranks_the_key_then_the_titles_that_start_so_then_the_rest(shop):
    assert await searched(shop, " CAFÉ ") == ["cafe", "c1", "c4", "c2"]
    assert await searched(shop, "1") == ["c1", "10", "11", "v1"]
    assert await searched(shop, "010") == ["10"]
    assert await searched(shop, "1", types=["Order"]) == ["10", "11"]
    assert await searched(shop, "  ") == []
    assert "Did you mean 'Order'?" in await refusal(shop, SEARCH, text="1", types=["order"])


async def test_an_edit_and_a_deletion_show_in_the_next_search(shop):
    await edit(shop, "c2", name="Tea room")
    await shop.query('mutation { deleteObject(type: "Customer", key: "c4") { id } }')
    assert (await searched(shop, "cafe"), await searched(shop, "room tea")) == (["cafe", "c1"], ["c2"])


async def test_a_search_needs_no_special_letters(shop):
    await edit(shop, "c2", name="Bjørn Łukasz d’Œuvre, Straße ΆΣ")
    assert await searched(shop, "bjorn lukasz d'oeuvre STRASSE ας") == ["c2"]


async def test_times_compare_as_instants_and_dates_as_they_were_written(shop):
    assert await keys(shop, "Order", orderBy=by("at")) == ["10", "9", "8", "11"]
    assert await keys(shop, "Order", where=[{"field": "at", "gte": "2026-03-02T02:30:00+02:00"}]) == [
        "8",
        "9",
    ]
    assert await keys(shop, "Order", where=[{"field": "day", "eq": "2026-03-01"}]) == ["8"]
    assert await keys(shop, "Order", where=[{"field": "total", "gt": "1001.5"}]) == ["10", "11"]
    assert await keys(shop, "Order", where=[{"field": "id", "gte": 9.5}], keys=["010", "8", "x"]) == ["10"]
    assert await keys(shop, "Order", keys=[]) == []


async def test_long_texts_are_told_apart_and_searched_to_their_end(shop):
    start = "".join(f"{n * 7919 % 10007:x}字" for n in range(3000))
    for key in ("c1", "c2"):
        await edit(shop, key, name=f"{start} ends in {key}!")
    assert await keys(shop, "Customer", where=[{"field": "name", "eq": f"{start} ends in c2!"}]) == ["c2"]
    assert await searched(shop, "ends c1!") == ["c1"]
    assert sorted(await keys(shop, "Customer", 1, orderBy=by("name"))) == ["c1", "c2", "c4", "cafe"]


async def test_json_is_equal_whatever_the_order_of_its_keys(shop):
    await edit(shop, "c2", notes={"a": 1, "b": [2.0]})
    assert await keys(shop, "Customer", where=[{"field": "notes", "eq": {"b": [2], "a": 1}}]) == ["c2"]


async def test_changes_between_pages_neither_repeat_nor_skip_the_other_objects(shop):
    page = await one_page(shop, OBJECTS, 2, type="Customer", orderBy=by("name"))
    assert page["nodes"] == [{"key": "c2"}, {"key": "c1"}]
    await shop.query('mutation { deleteObject(type: "Customer", key: "c1") { id } }')
    await edit(shop, "new", name="Aardvark")
    rest = await one_page(
        shop, OBJECTS, type="Customer", orderBy=by("name"), after=page["pageInfo"]["endCursor"]
    )
    assert rest["nodes"] == [{"key": "c4"}, {"key": "cafe"}]
    other = await refusal(
        shop, OBJECTS, type="Customer", orderBy=by("-name"), after=page["pageInfo"]["endCursor"]
    )
    assert "cursor of another order" in other


async def test_links_from_several_types_sort_together_and_a_type_without_the_property_has_no_value(shop):
    async def sources(**arguments):
        found = await all_pages(shop, LINKS, 2, of="Customer", key="c1", link="customer", **arguments)
        return [link["source"]["key"] for link in found]

    assert await sources(orderBy=by("-at")) == ["8", "9", "10", "v1", "11"]
    assert await sources(orderBy=by("-total"), type="Order") == ["11", "10", "9", "8"]
    assert await sources(where=[{"field": "at", "isNull": True}]) == ["11", "v1"]
    assert await sources(type="Visit") == ["v1"]
    outgoing = await all_pages(shop, LINKS, of="Order", key="8", incoming=False, search="nunez")
    assert outgoing == [{"source": {"key": "8"}, "target": {"key": "c1"}}]
    assert "Choose one of those with `type`" in await refusal(
        shop, LINKS, of="Customer", key="c1", orderBy=by("ref")
    )
    assert "Did you mean 'Visit'?" in await refusal(shop, LINKS, of="Customer", key="c1", type="Visits")


async def test_too_many_objects_without_an_index_are_refused_unless_an_indexed_condition_leaves_fewer(shop):
    small, by_total = limited(shop, max_scanned_objects=3), {"orderBy": by("-total")}
    refused = "LIMIT_EXCEEDED: There is no index of 'total', and without one at most 3 objects are compared."
    assert refused in await refusal(small, OBJECTS, type="Order", **by_total)
    assert refused in await refusal(small, LINKS, of="Customer", key="c1", **by_total)
    assert await keys(small, "Order", where=[{"field": "at", "isNull": False}], **by_total) == [
        "10",
        "9",
        "8",
    ]

    await shop.apply(SHOP.replace("total: number", "total: {type: number, indexed: true}"))
    assert await keys(small, "Order", **by_total) == ["11", "10", "9", "8"]


async def test_a_mutation_asks_for_an_index(hw):
    await hw.query("""mutation { defineObjectType(input: {name: "Tag", primaryKey: "id", properties: [
      {name: "id"}, {name: "rank", type: INTEGER, indexed: true}, {name: "note"}]}) { id } }""")
    properties = (await hw.one('{ objectType(name: "Tag") { properties { indexed } } }'))["properties"]
    assert [prop["indexed"] for prop in properties] == [True, True, False]


async def test_bad_questions_are_refused_with_their_fix(shop):
    for type_name, arguments, message in [
        (
            "Order",
            {"where": [{"field": "totl", "eq": 1}]},
            "NOT_FOUND: Order has no property 'totl'. Did you mean",
        ),
        ("Order", {"where": [{"field": "total"}]}, "compares nothing"),
        ("Order", {"where": [{"field": "total", "eq": None}]}, "use `isNull: true`"),
        (
            "Order",
            {"where": [{"field": "total", "eq": "lots"}]},
            "cannot be compared with 'lots'. Give a number",
        ),
        ("Order", {"where": [{"field": "total", "gte": "n/a"}]}, "Give a number"),
        ("Order", {"where": [{"field": "id", "in": [1, True]}]}, "Give a number"),
        ("Order", {"where": [{"field": "day", "gte": "2026-03-01T12:00:00Z"}]}, "Give a date"),
        ("Order", {"where": [{"field": "day", "eq": "03/04/2026"}]}, "Give a date"),
        ("Order", {"where": [{"field": "total", "contains": "1"}]}, "`contains` is for text"),
        (
            "Order",
            {"where": [{"field": "total", "eq": 1, "readAs": "TEXT"}]},
            "`readAs` is for the cells of rows",
        ),
        ("Order", {"where": [{"field": "id", "eq": 1}] * 21}, "LIMIT_EXCEEDED: `where` has 21 entries"),
        ("Order", {"where": [{"field": "id", "in": list(range(1001))}]}, "LIMIT_EXCEEDED: `in` has 1,001"),
        ("Order", {"keys": ["1"] * 1001}, "LIMIT_EXCEEDED: `keys` has 1,001"),
        ("Order", {"orderBy": by("id") * 6}, "LIMIT_EXCEEDED: `orderBy` has 6"),
        ("Order", {"orderBy": by("id"), "after": "WzFd"}, "not a cursor of this list"),
        ("Customer", {"orderBy": by("notes")}, "JSON, which has no order"),
        ("Customer", {"where": [{"field": "name", "eq": "a\0"}]}, "Give text without NUL"),
        ("Customer", {"where": [{"field": "name", "contains": "a\0"}]}, "holds a NUL character"),
        ("Customer", {"where": [{"field": "name", "gte": "a" * 256}]}, "limit of 255 characters"),
        ("Customer", {"search": "\ud800"}, "broken Unicode"),
        ("Customer", {"search": "a" * 1001}, "LIMIT_EXCEEDED: `search` has 1,001 characters"),
    ]:
        assert message in await refusal(shop, OBJECTS, type=type_name, **arguments), arguments


async def test_nodes_gives_each_id_its_place(shop):
    found = await shop.query(
        '{ a: object(type: "Order", key: "8") { id } b: dataset(name: "visits") { id } }'
    )
    order, dataset = found["a"]["id"], found["b"]["id"]
    document = "query($ids: [ID!]!) { nodes(ids: $ids) { __typename } }"
    assert await shop.one(document, ids=[dataset, "no id", order, dataset]) == [
        {"__typename": "Dataset"},
        None,
        {"__typename": "Object"},
        {"__typename": "Dataset"},
    ]
    assert "LIMIT_EXCEEDED: `ids` has 1,001" in await refusal(shop, document, ids=[order] * 1001)


async def test_finding_among_few_or_many_takes_the_same_statements(shop):
    await shop.sync("customers", [{"id": f"c{n}", "name": f"Cafe {n}"} for n in range(200)])
    await shop.sync(
        "orders", [{"id": n, "at": "2026-01-01", "total": n, "customer": f"c{n % 200}"} for n in range(600)]
    )
    ids = [
        node["id"]
        for node in (await shop.one('{ searchObjects(text: "cafe", first: 200) { nodes { id } } }'))["nodes"]
    ]
    document = """query($first: Int!, $ids: [ID!]!) {
      nodes(ids: $ids) { ... on Object { title } }
      searchObjects(text: "cafe", first: $first) { totalCount nodes { title
        a: links(incoming: true, orderBy: {field: "at"}, where: {field: "at", isNull: false}) { ...Links }
        b: links(incoming: true, orderBy: {field: "total"}, where: {field: "total", gt: 3}) { ...Links } } }
      objectTypes(first: $first) { nodes { objects(search: "1", first: $first) { totalCount nodes { key } } } }
      dataset(name: "orders") { versions(first: $first) { nodes {
        rows(where: {field: "id", gte: 0}, first: $first) { totalCount nodes { data objects { key } } } } } } }
    fragment Links on LinkConnection { totalCount nodes { source { properties } } }"""
    assert await shop.statements(document, first=1, ids=ids[:1]) == await shop.statements(
        document, first=200, ids=ids
    )


async def test_a_link_that_leads_the_other_way_and_a_value_of_the_wrong_kind_say_what_to_pass(hw):
    await hw.apply("""
object_types:
  - {name: Plot, primary_key: id, properties: {id: integer}}
  - name: Tree
    primary_key: id
    properties: {id: integer}
    links: [{name: plot, target: Plot, cardinality: many_to_one}]
""")
    for name in ("Plot", "Tree"):
        await hw.query(
            'mutation($type: String!) { editObject(type: $type, key: "1", set: {}) { key } }', type=name
        )
    for asked in ({"link": "plot"}, {"type": "Tree"}):
        assert "`incoming: true`" in await refusal(hw, LINKS, of="Plot", key="1", incoming=False, **asked)
    assert "`incoming: false`" in await refusal(hw, LINKS, of="Tree", key="1", link="plot")
    assert "`incoming" not in await refusal(hw, LINKS, of="Tree", key="1", link="plots")
    for operand, told in [(True, "with true."), ([1, 2], "use `in`")]:
        assert told in await refusal(hw, OBJECTS, type="Tree", where=[{"field": "id", "eq": operand}])
