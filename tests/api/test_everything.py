"""Every field of the schema answers, for the owner and for restricted viewers."""

import pytest
from graphql import Undefined, get_named_type, is_abstract_type, is_leaf_type, is_non_null_type

from headwater.api.schema import build_schema

SCHEMA = build_schema()._schema


def needs_arguments(field):
    return any(
        is_non_null_type(arg.type) and arg.default is None and arg.default_value is Undefined
        for arg in field.args.values()
    )


def leaves(named):
    """All scalar fields of a type, and of the types that it may turn out to be."""
    kinds = SCHEMA.get_possible_types(named) if is_abstract_type(named) else [named]
    return " ".join(f"... on {kind.name} {{ __typename {selection(kind, 0)} }}" for kind in kinds)


def selection(kind, depth, only=None):
    parts = []
    for name, field in kind.fields.items():
        named = get_named_type(field.type)
        if needs_arguments(field) or only not in (None, name):
            continue
        if is_leaf_type(named):
            parts.append(f"{kind.name}_{name}: {name}" if name != "id" else name)
        elif depth:
            # Wrappers without an id cannot be reached by `node`, so they are opened further.
            deeper = depth - 1 if "id" not in named.fields and not is_abstract_type(named) else 0
            inner = selection(named, deeper) if deeper else leaves(named)
            parts.append(f"{kind.name}_{name}: {name} {{ __typename {inner} }}")
    return " ".join(parts)


def nodes_in(value):
    if isinstance(value, dict) and "__typename" in value and "id" in value:
        yield value["id"], value["__typename"]
    for child in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from nodes_in(child)


async def crawl(hw):
    """Open one node of each type that can be reached with everything selected. Returns the types."""
    waiting = {}
    for name in SCHEMA.query_type.fields:
        response = await hw.response(f"{{ __typename {selection(SCHEMA.query_type, 2, name)} }}")
        allowed = set() if hw.writer.viewer.admin else {"FORBIDDEN"}
        assert {error["extensions"]["code"] for error in response.get("errors", ())} <= allowed, response
        waiting |= dict(nodes_in(response.get("data")))
    opened = {}
    while waiting:
        node_id, kind = waiting.popitem()
        if (
            len(opened.setdefault(kind, set())) < (9 if kind == "Object" else 2)
            and node_id not in opened[kind]
        ):
            opened[kind].add(node_id)
            everything = selection(SCHEMA.type_map[kind], 3)
            node = await hw.one(
                f"query($id: ID!) {{ node(id: $id) {{ ... on {kind} {{ {everything} }} }} }}", id=node_id
            )
            assert node["id"] == node_id
            waiting |= dict(nodes_in(node))
    return set(opened)


@pytest.mark.parametrize(
    ("member", "types"),
    [
        (None, "Column Credential Dashboard Dataset DatasetVersion MlModel ProjectionRun Sync"),
        ("agronomy-app", "Column Dashboard Dataset DatasetVersion ProjectionRun Sync"),
        ("picker-app", ""),
    ],
)
async def test_every_reachable_node_opens_by_its_id_with_all_its_fields(orchard, member, types):
    viewer = await orchard.as_member(member) if member else orchard
    assert await crawl(viewer) == {
        *types.split(),
        "Commit",
        "Link",
        "LinkType",
        "Object",
        "ObjectType",
        "Projection",
        "Property",
    }
