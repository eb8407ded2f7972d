"""Narrowing lists of assets by words of their names, by namespace and by schema."""

import pytest

from tests.api.graphs import ask, names, seeing, step, store

READERS = ["mart.Daily_Sales", "mart.dailyXsales", "mart.sales_100%", "secret.sales", "secret.wages"]
LIST = "totalCount nodes { name }"


@pytest.fixture
async def hub(hw):
    await store(hw, *(step("hub", name) for name in READERS), *(step(name, "sink") for name in READERS))
    return hw


async def test_every_list_keeps_the_names_that_hold_each_word_literally(hub):
    query = f"""query($search: String) {{
      assets(search: $search) {{ {LIST} }} datasets(search: $search) {{ {LIST} }}
      sink: dataset(name: "sink") {{ upstream(search: $search) {{ {LIST} }} }}
      hub: dataset(name: "hub") {{ downstream(search: $search) {{ {LIST} }}
        impact {{ affected(search: $search) {{ totalCount nodes {{ asset {{ name }} }} }} }} }} }}"""
    for search, expected in {
        "SALES  daily": READERS[:2],
        "y_s": READERS[:1],
        "%": READERS[2:3],
        "sales wages": [],
        "m*": [],
        "\\": [],
    }.items():
        found = await hub.query(query, search=search)
        affected = found["hub"]["impact"]["affected"]
        affected["nodes"] = [node["asset"] for node in affected["nodes"]]
        for listed in (
            found["assets"],
            found["datasets"],
            found["sink"]["upstream"],
            found["hub"]["downstream"],
            affected,
        ):
            assert (sorted(names(listed)), listed["totalCount"]) == (expected, len(expected)), search
    assert await hub.query(query, search=" ") == await hub.query(query)
    for search, code in (("a" * 5000, "LIMIT_EXCEEDED"), ("a\0", "BAD_USER_INPUT")):
        assert (await hub.error(query, search=search))["extensions"]["code"] == code


async def test_the_hidden_are_counted_whatever_is_searched_for(hub):
    guest = seeing(hub, "hub", "mart.*")
    for search, total in (("sales", 3), ("wages", 0), ("nothing", 0)):
        found = await guest.one(
            f"""{{ dataset(name: "hub") {{ downstream(search: "{search}") {{ restricted {LIST} }}
              impact {{ restricted affected(search: "{search}") {{ totalCount }} }} }} }}"""
        )
        assert (found["downstream"]["restricted"], found["downstream"]["totalCount"]) == (2, total)
        assert len(found["downstream"]["nodes"]) == total
        assert found["impact"] == {"restricted": 3, "affected": {"totalCount": total}}


async def test_a_search_is_paged_and_applies_only_to_its_own_level(hub):
    page = 'downstream(search: "sales", first: 3%s) { nodes { name } pageInfo { hasNextPage endCursor } }'
    first = await ask(hub, "hub", page % "")
    rest = await ask(hub, "hub", page % f', after: "{first["pageInfo"]["endCursor"]}"')
    assert sorted(names(first) + names(rest)) == READERS[:4] and not rest["pageInfo"]["hasNextPage"]
    nested = 'downstream(search: "%s") { nodes { downstream%s { nodes { name } } } }'
    for outer, inner, expected in (
        ("wages", "", ["sink"]),
        ("wages", '(search: "wages")', []),
        ("s", '(search: "s")', ["sink"]),
    ):
        assert names((await ask(hub, "hub", nested % (outer, inner)))["nodes"][0]["downstream"]) == expected


async def test_a_schema_lists_the_assets_of_its_group_in_the_rollup(orchard):
    await store(orchard, step("db.raw.x", "db.rawer.y", job="db.raw.job"), step("in/2026/a.csv", "plain"))
    groups = (await orchard.one("{ rollup { groups { kind namespace schema assetCount } } }"))["groups"]
    listed = {}
    for group in groups:
        found = await orchard.one(
            f"""query($kind: AssetKind!, $namespace: String, $schema: String) {{
              assets(kinds: [$kind], namespace: $namespace, schema: $schema) {{ {LIST} }} }}""",
            **group | {"schema": group["schema"] or ""},
        )
        assert found["totalCount"] == len(found["nodes"]) == group["assetCount"]
        listed[group["kind"], group["schema"]] = names(found)
    assert listed["DATASET", "db.raw"] == ["db.raw.x"] and listed["DATASET", "in/2026"] == ["in/2026/a.csv"]
    assert listed["DATASET", None] == ["plain"] and listed["PIPELINE", None] == ["db.raw.job"]
    found = await orchard.query(
        f"""{{ datasets(schema: "raw", search: "sur") {{ {LIST} }} objectTypes(search: "TRE") {{ {LIST} }}
              assets(namespace: "elsewhere") {{ {LIST} }} }}"""
    )
    assert list(map(names, found.values())) == [["raw.survey"], ["Tree"], []]
