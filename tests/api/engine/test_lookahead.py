"""Fetching less, or further ahead, changes what a query costs and never its answer."""

from random import Random

import pytest

from headwater.api.engine import execution, lookahead
from headwater.api.engine.execution import Request, execute
from headwater.model.records import Asset, BriefAsset
from headwater.reading.lineage import graph
from headwater.reading.lineage.graph import AssetSelection
from headwater.store.catalog.assets import to_assets
from tests.api.graphs import id_of, seeing, step, store
from tests.api.test_everything import SCHEMA

WHOLE = ["description", "tags", "droppedAt", "... on Dataset { rowCount datasetType credential { name } }"]
BRIEF = {
    "__typename": "",
    "id": "",
    "kind": "",
    "namespace": "",
    "name": "",
    "columns": "{ name dataset { description } }",
    "troubles": "{ kind asset { tags } }",
    "column": '(name: "x") { dataset { tags } }',
}
WALKS = ["upstream", "downstream", "lineage"]


class Queries:
    def __init__(self, seed):
        self.random = Random(seed)

    def next(self):
        self.fragments, self.aliases = [], 0
        self.page = self.random.choice(["", "(first: 2)", "(first: $first)", "(first: 0)", '(search: "A")'])
        self.main = self.random.choice(WALKS)
        start = self.random.choice(["a0", "a5", "b3", "none"])
        used = "datasets(first: $first) @include(if: $yes) { totalCount }"
        body = f'dataset(name: "{start}") {{ {self.asset(4)} }} {used}'
        return f"query($first: Int! = 3, $yes: Boolean! = false) {{ {body} }} {' '.join(self.fragments)}"

    def asset(self, depth):
        choose, chance = self.random.choice, self.random.random
        brief = choose(list(BRIEF))
        parts = ["name", self.wrapped(f"... on Dataset {{ {brief} {BRIEF[brief]} }}")]
        if chance() < 0.2:
            parts.append(self.wrapped(choose(WHOLE)))
        for _ in range(choose([1, 1, 1, 2]) if depth else 0):
            parts.append(self.wrapped(self.walk(self.main if chance() < 0.8 else choose(WALKS), depth)))
        return " ".join(parts)

    def walk(self, name, depth):
        choose = self.random.choice
        self.aliases += 1
        if name == "lineage":
            arguments = choose(["", "(upstreamDepth: 0)", "(limit: $first)", "(downstreamDepth: -1)"])
            node = choose(["depth", "direction", "depth", "position { x y }"])
            asset = self.asset(min(depth - 1, 1))
            return f"w{self.aliases}: lineage{arguments} {{ truncatedBy nodes {{ {node} asset {{ {asset} }} }} }}"
        items = choose(["nodes { %s }", "nodes { %s }", "edges { cursor node { %s } }"])
        return f"w{self.aliases}: {name}{self.page} {{ pageInfo {{ hasNextPage }} {items % self.asset(depth - 1)} }}"

    def wrapped(self, part):
        way = self.random.random()
        if way < 0.15:
            self.fragments.append(f"fragment F{len(self.fragments)} on Asset {{ {part} }}")
            return f"...F{len(self.fragments) - 1}"
        return f"... @{self.random.choice(['skip', 'include'])}(if: $yes) {{ {part} }}" if way < 0.3 else part


@pytest.fixture
async def tangle(hw):
    """With cycles, and assets that are reached by several ways."""
    random, names = Random(0), [f"{letter}{n}" for letter in "ab" for n in range(6)]
    await store(
        hw,
        *(step(source, target) for target in names for source in random.sample(names, 3) if source != target),
    )
    async with hw.writer.database.transaction() as tx:
        await tx.execute("UPDATE asset SET description = name, tags = ARRAY[name], row_count = id")
    return hw


def nested(levels, field="upstream"):
    return '{ dataset(name: "a0") { ' + f"{field} {{ nodes {{ name " * levels + "} } " * levels + "} }"


def test_every_field_of_brief_assets_is_tried():
    assert {*BRIEF, *WALKS} == lookahead.OF_BRIEF_ASSETS <= {"__typename", *SCHEMA.type_map["Dataset"].fields}


@pytest.mark.parametrize(
    ("module", "selection"),
    [
        (graph.edges, "downstream { nodes { ...F } }"),
        (graph.walks, "...F lineage { nodes { asset { ...F } } }"),
    ],
    ids=["neighbours", "walk"],
)
async def test_a_brief_asset_has_the_id_and_type_name_of_the_full_one(hw, monkeypatch, module, selection):
    await store(hw, step("a", "b"))
    source = await id_of(hw, "a")
    dashboard = (await hw.query('mutation { createDashboard(name: "Sales") { id } }'))["createDashboard"][
        "id"
    ]
    await hw.query(f'mutation {{ addLineage(source: "{source}", target: "{dashboard}") {{ hiddenSteps }} }}')
    built = []

    def noting_types(records, brief):
        assets = to_assets(records, brief)
        built.append(set(map(type, assets)))
        return assets

    monkeypatch.setattr(module, "to_assets", noting_types)
    query = f'{{ dataset(name: "a") {{ {selection} }} }} fragment F on Asset {{ id __typename }}'
    brief = await hw.query(query)
    full = await hw.query(query.replace("__typename", "__typename tags @skip(if: true)"))
    assert built == [{BriefAsset}, {Asset}]
    assert brief == full
    assert str({"id": dashboard, "__typename": "Dashboard"}) in str(brief)


@pytest.mark.parametrize("seed", [1, 2])
async def test_random_queries_answer_as_they_do_without_it(tangle, monkeypatch, seed):
    viewer, queries = tangle if seed == 1 else seeing(tangle, "a*", "b3"), Queries(seed)
    asked = [queries.next() for _ in range(40)]

    async def answers():
        before = tangle.writer.database.statements
        return [await viewer.response(query) for query in asked], tangle.writer.database.statements - before

    ahead, statements = await answers()
    monkeypatch.setattr(lookahead.Lookahead, "wanted", lambda *_: AssetSelection())
    monkeypatch.setattr(lookahead.Lookahead, "walk", lambda *_: None)
    plain, more_statements = await answers()
    for query, ours, theirs in zip(asked, ahead, plain, strict=True):
        assert ours == theirs, query
    assert statements < more_statements
    assert sum(1 for response in ahead if "errors" not in response and response["data"]["dataset"]) >= 15


async def test_nested_neighbours_take_one_statement_unless_they_are_very_many(tangle, monkeypatch):
    assert await tangle.statements(nested(5)) == await tangle.statements(nested(1))
    whole = await tangle.query(nested(5))
    monkeypatch.setattr(graph, "_MOST_AHEAD", 10)
    assert await tangle.query(nested(5)) == whole
    assert await tangle.statements(nested(5)) > await tangle.statements(nested(1))


async def test_what_a_directive_leaves_out_is_not_fetched_ahead(tangle, monkeypatch):
    levels, neighbours = [], graph.edges.neighbours
    monkeypatch.setattr(
        graph.edges, "neighbours", lambda *given: levels.append(given[4]) or neighbours(*given)
    )
    await tangle.query(nested(3))
    await tangle.query(nested(3).replace("name upstream {", "name upstream @skip(if: true) {"))
    assert levels == [3, 1]


async def test_a_dataset_and_its_walk_take_one_statement_and_many_take_two(tangle):
    def walks(count):
        return " ".join(f'a{n}: dataset(name: "a{n}") {{ lineage {{ truncated }} }}' for n in range(count))

    plain = await tangle.statements('{ dataset(name: "a0") { name } }')
    assert [await tangle.statements(f"{{ {walks(count)} }}") - plain for count in (1, 2, 6)] == [0, 1, 1]


async def test_a_walk_starts_from_the_dataset_that_its_name_alone_gives(hw):
    await hw.apply(
        "datasets: [{name: d, namespace: one}, {name: d, namespace: two}, {name: e}, {name: e, namespace: one}]"
    )
    for arguments in (
        '"d"',
        '"d", namespace: "two"',
        '"d", namespace: "x"',
        '"e"',
        r'"\u0000"',
        r'"d", namespace: "\u0000"',
    ):
        alone = await hw.response(f"{{ dataset(name: {arguments}) {{ namespace }} }}")
        walked = await hw.response(
            f"{{ dataset(name: {arguments}) {{ namespace lineage {{ truncated }} }} }}"
        )
        (walked["data"]["dataset"] or {}).pop("lineage", None)
        assert walked == alone


async def test_a_document_that_is_run_again_heeds_its_variables_and_operation(tangle):
    text = """query A($name: String!, $tags: Boolean! = false) { dataset(name: $name) { ...F } }
      query B($name: String!, $tags: Boolean! = true) { dataset(name: $name) { name ...F } }
      fragment F on Dataset { description tags @include(if: $tags) }"""
    for operation, variables, expected in [
        ("A", {"name": "a0"}, {"description": "a0"}),
        ("A", {"name": "a1", "tags": True}, {"description": "a1", "tags": ["a1"]}),
        ("B", {"name": "a2"}, {"name": "a2", "description": "a2", "tags": ["a2"]}),
        ("B", {"name": "a3", "tags": False}, {"name": "a3", "description": "a3"}),
    ] * 2:
        assert await execute(tangle.writer, Request(text, variables, operation)) == {
            "data": {"dataset": expected}
        }


async def test_looking_ahead_follows_one_way_through_aliases(hw):
    await store(hw, step("root", "a0"))
    inner = "name"
    for _ in range(5):
        inner = f"a: upstream {{ nodes {{ {inner} }} }} b: upstream {{ nodes {{ {inner} }} }}"
    text = f'{{ dataset(name: "root") {{ upstream {{ nodes {{ {inner} }} }} }} }}'
    await hw.query(text)
    answers = execution._documents().known(text, hw.writer.settings).plans.lookahead.answers
    assert sorted(answer.levels for answer in answers.values() if isinstance(answer, AssetSelection)) == [
        1,
        2,
        3,
        4,
        5,
        6,
    ]


async def test_plans_that_outgrow_their_document_are_not_kept(tangle):
    once = "upstream(first: 1) {{ nodes {{ ...F{1} }} }}"
    twice = "fragment F{0} on Asset {{ a: " + once + " b: " + once + " }}"
    for levels, kept in ((2, True), (10, False)):
        fragments = " ".join(twice.format(n, n + 1) for n in range(levels))
        text = f'{{ dataset(name: "a0") {{ ...F0 }} }} {fragments} fragment F{levels} on Asset {{ name }}'
        await tangle.query(text)
        assert bool(execution._documents().known(text, tangle.writer.settings).plans.size) is kept
