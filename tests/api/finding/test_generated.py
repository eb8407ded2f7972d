"""Random questions, asked by every route that can answer them, beside a plain reading of the rules."""

from dataclasses import replace
from random import Random

import pytest

from headwater.store.finding import routes, trigrams
from tests.api.finding.asking import (
    LINKS,
    ROWS,
    VALUES,
    all_pages,
    expected,
    keys,
    plain,
    random_question,
    searched,
)
from tests.harness import Headwater

KINDS = {
    "name": "text",
    "note": "text",
    "n": "integer",
    "x": "number",
    "ok": "boolean",
    "day": "date",
    "at": "timestamp",
}


async def fill(hw, random, indexed):
    properties = ", ".join(
        f"{name}: {{type: {kind}, indexed: {str(name in indexed).lower()}}}" for name, kind in KINDS.items()
    )
    await hw.apply(f"""
datasets: [{{name: things, key: id}}]
object_types:
  - {{name: Box, primary_key: id, properties: {{id: text}}}}
  - name: Thing
    primary_key: id
    title: name
    properties: {{id: integer, {properties}}}
    projections:
      - {{name: things, dataset: things, key_column: id, columns: {{{", ".join(f"{name}: {name}" for name in KINDS)}}}}}
    links: [{{name: box, target: Box, cardinality: many_to_one, projection: things, column: box}}]
""")
    items = [
        {"id": key, "box": random.choice("ab")}
        | {
            name: random.choice(VALUES[kind]) if random.random() < 0.8 else None
            for name, kind in KINDS.items()
        }
        for key in random.sample(range(-20, 200), 60)
    ]
    assert (await hw.sync("things", items))["error"] is None
    await hw.query('mutation { editObject(type: "Box", key: "a") { id } }')
    return items


@pytest.mark.parametrize(
    ("indexed", "few"),
    [(KINDS, 1000), (KINDS, 0), (KINDS, 4), (("n", "ok"), 1000)],
    ids=["from the matches", "in order", "either way", "without an index"],
)
async def test_objects_and_links_are_filtered_sorted_counted_and_paged_by_the_rules(
    hw, monkeypatch, indexed, few
):
    monkeypatch.setattr(routes, "few_matches", lambda *_: few)
    monkeypatch.setattr(trigrams, "COMMON_MATCHES", {1000: 101, 0: 1}.get(few, 60))
    random, kinds = Random(few + len(indexed)), KINDS | {"id": "integer"}
    items = await fill(hw, random, indexed)
    for _ in range(60):
        question, among, more = random_question(random, kinds), items, {}
        if random.random() < 0.35:
            more["search"] = random.choice(["app", "PIE apple", "1", "a", "5", "e p", "ban", "nothing"])
            words = plain(more["search"]).split()
            among = [
                item
                for item in items
                if any(
                    all(word in plain("" if item[name] is None else str(item[name])) for word in words)
                    for name in ("id", "name")
                )
            ]
        if random.random() < 0.15:
            more["keys"] = [str(key) for key in random.sample(range(-20, 200), 100)]
            among = [item for item in among if str(item["id"]) in more["keys"]]
        wanted, first = expected(among, kinds, **question), random.choice([7, 25])
        assert await keys(hw, "Thing", first, **question, **more) == [str(item["id"]) for item in wanted], (
            question
        )
        if few == 1000:
            links = await all_pages(hw, LINKS, first, of="Box", key="a", **question, **more)
            in_box = [str(item["id"]) for item in wanted if item["box"] == "a"]
            assert [link["source"]["key"] for link in links] == in_box, question


@pytest.mark.parametrize("common", [0, 60, 101])
async def test_a_search_lists_each_match_once_in_the_order_of_its_rank(hw, monkeypatch, common):
    monkeypatch.setattr(trigrams, "COMMON_MATCHES", common)
    items = await fill(hw, Random(1), ())
    for text in ("a", "apple", "PLE", "pie app", "1", "-1", str(items[5]["id"]), "ECLAIR", "%", "50", "んご"):
        exact = [item for item in items if str(item["id"]) == text]
        starts = [{"field": "name", "startsWith": text}]
        starting = expected(items, KINDS, starts, [{"field": "name", "descending": False}])
        rest = [
            item
            for item in items
            if any(
                item[name] is not None and all(word in plain(str(item[name])) for word in plain(text).split())
                for name in ("id", "name")
            )
        ]
        ranked = dict.fromkeys(str(item["id"]) for item in (*exact, *starting, *rest))
        assert ranked and await searched(hw, text, 3, types=["Thing"]) == list(ranked), text


@pytest.mark.parametrize("most", [1000, 59], ids=["read whole", "narrowed in SQL"])
async def test_rows_are_filtered_sorted_counted_and_paged_by_the_rules(hw, most):
    random = Random(most)
    items = await fill(hw, random, ())
    # A second snapshot carries most rows over, in another order.
    items = [*random.sample(items[1:], len(items) - 1), items[0] | {"n": 5}]
    await hw.sync("things", items)
    settings = hw.writer.settings.model_copy(update={"max_scanned_rows": most})
    limited, answered = Headwater(replace(hw.writer, settings=settings), hw.folder), 0
    for _ in range(70):
        question = random_question(random, KINDS)
        wanted = [item["id"] for item in expected(items, KINDS, **question)]
        for asked in (*question["where"], *question["orderBy"]):
            asked["readAs"] = KINDS[asked["field"]].upper()
        errors = (await limited.response(ROWS, dataset="things", first=0, **question)).get("errors")
        if errors and most < len(items):
            assert errors[0]["extensions"]["code"] == "LIMIT_EXCEEDED"
            continue
        answered += 1
        rows = await all_pages(limited, ROWS, 25, dataset="things", **question)
        assert [row["data"]["id"] for row in rows] == wanted, question
    assert answered > 40
