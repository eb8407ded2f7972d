"""A replay reads only what its caller may see."""

import json

import pytest

from tests.api.provenance.shop import listed

MODELS = """
CREATE VIEW hidden_paid AS SELECT * FROM orders WHERE state = 'paid';
CREATE TABLE totals AS SELECT c.id, max(c.name) AS name, sum(o.amount) AS total
FROM customers c JOIN orders o ON o.customer = c.id GROUP BY c.id;
CREATE TABLE paid AS SELECT customer AS id, sum(amount) AS total FROM hidden_paid GROUP BY 1;
CREATE TABLE named AS SELECT id, city FROM customers WHERE name LIKE 'A%';
"""
WORKSPACE = """
datasets: [{name: customers, columns: {name: {markings: [pii]}}}]
groups:
  - {name: all, members: [ann], view: {datasets: [customers, orders, totals, paid, named]}}
  - {name: few, members: [bob], view: {datasets: [orders, totals]}}
"""


@pytest.fixture
async def marked(shop):
    await shop.hw.apply(WORKSPACE)
    await shop.run(MODELS, "totals", "paid", "named")
    # The owner's questions come first, so that anything kept from them would show.
    assert (await shop.ask("totals", {"id": 1}))["recomputed"]["name"] == "Ada"
    return shop


async def test_marked_cells_show_neither_in_rows_nor_recomputed(marked):
    ann = await marked.hw.as_member("ann")
    answer = await marked.ask("totals", {"id": 1}, hw=ann)
    assert (answer["replay"], answer["recomputed"], listed(answer)) == (
        "VERIFIED",
        {"id": 1, "total": 30.5},
        "1 11 12 13",
    )
    assert "Ada" not in json.dumps(answer)
    for key, column in (({"id": 1}, "name"), ({"name": "Ada"}, "total"), ({"name": "Zed"}, "total")):
        refused = await marked.ask("totals", key, column, hw=ann)
        assert (refused["reason"], refused["inputs"]) == (
            "The column name needs a clearance which you lack.",
            [],
        )


async def test_a_declassified_result_does_not_tell_which_rows_a_marked_filter_chose(marked):
    await marked.hw.query('mutation { unmark(marking: "pii", dataset: "named") { __typename } }')
    answer = await marked.ask("named", {"id": 1}, "city", hw=await marked.hw.as_member("ann"))
    assert (answer["replay"], answer["stored"], answer["inputs"]) == ("UNAVAILABLE", "Graz", [])
    assert (
        answer["reason"]
        == "The SQL of named reads cells for this value that need a clearance which you lack."
    )


async def test_a_hidden_input_is_counted_and_not_read(marked):
    answer = await marked.ask("totals", {"id": 1}, "total", hw=await marked.hw.as_member("bob"))
    assert (answer["replay"], answer["restricted"], answer["recomputed"], answer["inputs"]) == (
        "UNAVAILABLE",
        1,
        None,
        [],
    )
    assert "customers" not in json.dumps(answer)


async def test_a_hidden_view_is_counted_and_looked_through_without_its_sql(marked):
    answer = await marked.ask("paid", {"id": 1}, "total", hw=await marked.hw.as_member("ann"))
    assert (answer["replay"], answer["restricted"], listed(answer)) == ("VERIFIED", 1, "11 12")
    assert answer["inputs"][0]["sql"] is None and "hidden_paid" not in json.dumps(answer)


async def test_an_error_in_hidden_sql_is_not_quoted(marked):
    await marked.hw.import_sql(
        MODELS.replace("state = 'paid'", "canary_function(state)"), origin="totals paid named"
    )
    await marked.hw.sync("paid", [{"id": 1, "total": 2}])
    assert "canary_function" in (await marked.ask("paid", {"id": 1}, "total"))["reason"]
    answer = await marked.ask("paid", {"id": 1}, "total", hw=await marked.hw.as_member("ann"))
    assert answer["replay"] == "UNAVAILABLE" and "canary" not in json.dumps(answer)


async def test_a_row_of_which_nothing_may_be_seen_is_not_called_verified(marked):
    document = """{ dataset(name: "named") { version { rows { nodes {
      inputRows { replay reason inputs { role } } } } } } }"""
    (row,) = (await (await marked.hw.as_member("ann")).one(document))["version"]["rows"]["nodes"]
    reason = "Every cell of this row needs a clearance which you lack."
    assert row["inputRows"] == {"replay": "UNAVAILABLE", "reason": reason, "inputs": []}
