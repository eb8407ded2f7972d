"""The breadth-first executor gives what graphql-core's own gives."""

import json
from inspect import isawaitable
from random import Random

import graphql
import pytest
from graphql import get_named_type, is_abstract_type, is_leaf_type

from headwater.api.context import Context
from headwater.api.engine.executor import Executor
from tests.api.test_everything import SCHEMA, needs_arguments

# The stock executor leaves coroutines behind when it gives up on their parent.
pytestmark = pytest.mark.filterwarnings("ignore:coroutine .* was never awaited")

ARGUMENTS = {
    "Query.dataset": ['name: "farm.trees"', 'name: "raw.survey"', 'name: "none"'],
    "Query.objectType": ['name: "Tree"'],
    "Query.object": ['type: "Tree", key: "007"', 'type: "Plot", key: "1"', 'type: "Tree", key: "none"'],
    "Query.link": [
        'type: "Tree", key: "007", link: "plot", targetKey: "1"',
        'type: "Tree", key: "8", link: "x", targetKey: ""',
    ],
    "Dataset.column": ['name: "height"', 'name: "id"'],
    # Fails for some of the objects of one list, and not for others.
    "Object.value": ['property: "height"', 'property: "name"'],
    "Object.links": ["", 'link: "plot"', "incoming: true"],
    "ObjectLineage.property": ['name: "height"'],
}
DIRECTIVES = [
    "",
    "",
    "",
    "",
    "@include(if: $yes)",
    "@skip(if: $no)",
    "@skip(if: $yes)",
    "@include(if: false)",
]


class Documents:
    def __init__(self, seed):
        self.random = Random(seed)

    def next(self):
        self.fragments, self.names = [], 0
        body = self.selection(SCHEMA.query_type, 5)
        used = "__typename @include(if: $yes) @skip(if: $no)"
        return f"query($yes: Boolean! = true, $no: Boolean! = false) {{ {used} {body} }} {' '.join(self.fragments)}"

    def selection(self, kind, depth):
        choose = self.random.choice
        parts = ["__typename " + choose(DIRECTIVES)]
        for _ in range(self.random.randint(1, 4)):
            on = choose([kind, *SCHEMA.get_possible_types(kind)]) if is_abstract_type(kind) else kind
            part = self.field(on, depth)
            if self.random.random() < 0.15:
                self.fragments.append(f"fragment F{len(self.fragments)} on {on.name} {{ {part} }}")
                part = f"...F{len(self.fragments) - 1} {choose(DIRECTIVES)}"
            elif on is not kind or self.random.random() < 0.1:
                part = f"... on {on.name} {choose(DIRECTIVES)} {{ {part} }}"
            parts.append(part)
        return " ".join(parts)

    def field(self, kind, depth):
        choose = self.random.choice
        usable = [
            (name, field)
            for name, field in kind.fields.items()
            if (f"{kind.name}.{name}" in ARGUMENTS or not needs_arguments(field))
            # A cursor of an impact holds the time at which it was asked.
            and not name.lower().endswith("cursor")
            and (depth or is_leaf_type(get_named_type(field.type)))
        ]
        deeper = [(name, field) for name, field in usable if not is_leaf_type(get_named_type(field.type))]
        if not usable:
            return "__typename"
        name, field = choose(deeper if deeper and self.random.random() < 0.6 else usable)
        paging = (
            ["first: 2"] * 5 + ["first: 0", "first: -1", 'after: "bad"'] if "first" in field.args else [""]
        )
        arguments = choose(ARGUMENTS.get(f"{kind.name}.{name}", paging))
        self.names += 1
        head = f"f{self.names}: {name}{f'({arguments})' if arguments else ''}"
        named = get_named_type(field.type)
        if is_leaf_type(named):
            return f"{head} {choose(DIRECTIVES)}"
        # The same key twice merges two selections.
        times = choose([1, 1, 1, 2])
        return " ".join(
            f"{head} {choose(DIRECTIVES)} {{ {self.selection(named, depth - 1)} }}" for _ in range(times)
        )


async def run(hw, document, executor, variables):
    context = Context(hw.writer)
    try:
        result = graphql.execute(SCHEMA, document, None, context, variables, executor_class=executor)
        return await result if isawaitable(result) else result
    finally:
        await context.close()


def nulled_places(result):
    """The errors by the outermost null that each lies under. Of several there, either may be reported."""
    places = {}
    for error in result.errors or ():
        value, length = result.data, 0
        while value is not None:
            value, length = value[error.path[length]], length + 1
        places[tuple(error.path[:length])] = error.formatted if length == len(error.path) else "below"
    return places


async def agree(hw, text, **variables):
    document = graphql.parse(text)
    stock, ours = (
        await run(hw, document, graphql.Executor, variables),
        await run(hw, document, Executor, variables),
    )
    assert json.dumps(ours.data) == json.dumps(stock.data), text
    assert nulled_places(ours) == nulled_places(stock), text
    return ours


@pytest.mark.parametrize("seed", [1, 2])
async def test_random_queries_give_the_same_data_and_errors(orchard, seed):
    viewer = orchard if seed == 1 else await orchard.as_member("agronomy-app")
    documents = Documents(seed)
    results = [await agree(viewer, documents.next()) for _ in range(40)]

    def partial():
        return sum(1 for result in results if result.errors and result.data)

    # What a seed draws changes with every new field, so a rare kind of answer may take more queries.
    while partial() < 2 and len(results) < 200:
        results.append(await agree(viewer, documents.next()))
    assert partial() >= 2
    assert sum(1 for result in results if not result.errors) >= 8


async def test_a_null_or_a_bad_value_in_a_non_null_field_rises_to_the_same_place(orchard):
    async with orchard.writer.database.transaction() as tx:
        await tx.execute("UPDATE asset SET tags = '{a,NULL}' WHERE name = 'farm.trees'")
        await tx.execute("""UPDATE asset SET details = '{"url": {}}' WHERE name = 'Growth'""")
    result = await agree(
        orchard,
        """{ a: dataset(name: "farm.trees") { name tags } b: dataset(name: "farm.plots") { name tags }
             c: dataset(name: "staging.living") { downstream { nodes { tags } } }
             asset(kind: DASHBOARD, name: "Growth") { ... on Dashboard { name url } } }""",
    )
    assert [error.path for error in result.errors] == [
        ["a", "tags", 1],
        ["c", "downstream", "nodes", 0, "tags", 1],
        ["asset", "url"],
    ]


async def test_a_directive_that_is_given_null_fails_only_the_field_around_it(orchard):
    text = """query($if: Boolean = true) { viewer { admin }
      dataset(name: "farm.trees") { upstream { nodes { name @include(if: $if) } } } }"""
    result = await agree(orchard, text, **{"if": None})
    assert result.data == {"viewer": {"admin": True}, "dataset": None}


async def test_introspection_is_the_same(hw):
    assert not (await agree(hw, graphql.get_introspection_query())).errors


async def test_a_failing_non_null_mutation_stops_those_after_it(orchard):
    result = await agree(
        orchard,
        """mutation { a: editObject(type: "None", key: "1") { id } b: deleteObject(type: "Tree", key: "none") { id }
                      c: deleteObject(type: "Tree", key: "8") { id } }""",
    )
    assert (result.data, [error.path for error in result.errors]) == (None, [["a"], ["b"]])
    assert await orchard.one('{ object(type: "Tree", key: "8") { key } }') == {"key": "8"}
