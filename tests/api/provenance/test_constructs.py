"""The rows behind a cell for each construct of SQL, from the replay and from the SELECTs."""

from pathlib import Path

import pytest

from tests.api.provenance.shop import listed

_BLOCKS = (Path(__file__).parent / "constructs.txt").read_text("utf-8").strip().split("\n\n")[1:]
CASES = [tuple(block.rsplit("\n", 1)) for block in _BLOCKS]


async def test_each_construct_leads_to_its_rows(shop):
    made = [f"case_{number}" for number in range(len(CASES))]
    await shop.run(
        "".join(f"CREATE TABLE {name} AS {sql};\n" for name, (sql, _) in zip(made, CASES, strict=True)), *made
    )
    wrong = []
    for name, (sql, expected) in zip(made, CASES, strict=True):
        answer = await shop.ask(name, {"k": 1}, "v")
        found = (answer["replay"], answer["reason"], listed(answer), await shop.selected(answer))
        if found != ("VERIFIED", None, expected, expected):
            wrong.append(f"{sql}\n{found}")
    assert not wrong, "\n\n".join(wrong)


@pytest.mark.parametrize(
    ("sql", "reason"),
    [
        ("SELECT id AS k, random() AS v FROM customers", "uses RAND, which gives another result each time"),
        (
            "SELECT id AS k, name AS v FROM customers WHERE clock_timestamp() > '2020-01-01'",
            "uses clock_timestamp()",
        ),
        ("SELECT id - 10 AS k, age(day) AS v FROM orders", "uses age()"),
        ("SELECT id - 10 AS k, 'today'::date - day AS v FROM orders", "uses 'today'"),
        ("SELECT id AS k, 1 AS v FROM customers EXCEPT ALL SELECT 2, 1", "has EXCEPT ALL"),
        (
            "WITH RECURSIVE r (k) AS (SELECT id FROM customers UNION SELECT k FROM r) SELECT k, k AS v FROM r",
            "has a recursive UNION",
        ),
        (
            "SELECT id AS k, name AS v FROM customers TABLESAMPLE bernoulli (100)",
            "a clause that is not followed (TABLESAMPLE)",
        ),
        ("SELECT id AS k, to_json(c)::text AS v FROM customers c", "names c, which is no known column"),
        ("SELECT id AS k, quote_ident(name) AS v FROM customers", "fails in DuckDB"),
        ("SELECT id AS k, pg_typeof(id)::text AS v FROM customers", "tells of the database that runs it"),
    ],
)
async def test_what_cannot_be_replayed_is_unavailable_with_its_reason(shop, sql, reason):
    await shop.run(f"CREATE TABLE result AS {sql}", "result")
    answer = await shop.ask("result", {"k": 1}, "v")
    assert (answer["replay"], answer["complete"], answer["recomputed"]) == ("UNAVAILABLE", False, None)
    assert reason in answer["reason"]
    assert not any(rows["held"] for rows in answer["inputs"])
