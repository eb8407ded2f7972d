"""The subgraph's schema: the queries of `/graphql` under other names, and the fields that Federation asks for."""

import re
from collections.abc import Callable
from functools import cache
from typing import Any, cast

import graphql
from graphql import (
    GraphQLArgument,
    GraphQLField,
    GraphQLInterfaceType,
    GraphQLList,
    GraphQLNonNull,
    GraphQLObjectType,
    GraphQLScalarType,
    GraphQLSchema,
    GraphQLString,
    GraphQLUnionType,
)

from headwater.api.engine.budget import MAX_REPRESENTATIONS
from headwater.api.federation.entities import resolve_entities, resolve_type_name
from headwater.api.federation.names import KEYS, root_field_name, type_name
from headwater.api.node import Node
from headwater.api.schema import new_schema

# The lowest version that has all that is used, so that any Federation 2 gateway takes it.
_LINK = 'extend schema @link(url: "https://specs.apollo.dev/federation/v2.0", import: ["@key"])'


@cache
def build_subgraph() -> GraphQLSchema:
    """The schema that `/federation` runs."""
    public = _public_schema()
    assert public.query_type is not None
    return _with_root_fields(public, public.query_type.fields | _federation_fields(public))


@cache
def print_subgraph() -> str:
    """The SDL to compose. Composition adds Federation's own fields and types by itself."""
    sdl = graphql.print_schema(_public_schema())
    # graphql-core prints no directive that is applied to a type.
    for entity, fields in KEYS.items():
        sdl = re.sub(
            rf"^type {entity} .*(?={{$)", rf'\g<0>@key(fields: "{" ".join(fields)}") ', sdl, flags=re.M
        )
    return f"{_LINK}\n\n{sdl}\n"


@cache
def _public_schema() -> GraphQLSchema:
    """What the subgraph adds to a supergraph."""
    # Its types are changed in place, so they must not be those that `/graphql` runs.
    schema = new_schema()._schema
    for named in schema.type_map.values():
        named.name = type_name(named.name)
        if isinstance(named, GraphQLInterfaceType):
            named.resolve_type = _renaming(named.resolve_type)
    cast("GraphQLObjectType", schema.type_map["Object"]).fields["type"] = GraphQLField(
        GraphQLNonNull(GraphQLString),
        resolve=resolve_type_name,
        description="The name of its object type. With `key`, it identifies the object to other subgraphs.",
    )
    assert schema.query_type is not None
    fields = schema.query_type.fields
    return _with_root_fields(schema, {root_field_name(name): field for name, field in fields.items()})


def _renaming(resolve_type: Any) -> Callable[..., str]:
    return lambda *arguments: type_name(resolve_type(*arguments))


def _with_root_fields(schema: GraphQLSchema, fields: dict[str, GraphQLField]) -> GraphQLSchema:
    """A schema of these queries alone, with the types that they can reach."""
    return GraphQLSchema(
        # It has no description, which composition would give to the whole supergraph's Query.
        GraphQLObjectType("Query", fields),
        # An interface's implementation is left out unless it is listed or a field returns it.
        types=[named for named in schema.type_map.values() if getattr(named, "interfaces", None)],
        directives=schema.directives,
        extensions=schema.extensions,
    )


def _federation_fields(schema: GraphQLSchema) -> dict[str, GraphQLField]:
    sdl = GraphQLField(
        GraphQLNonNull(GraphQLString), description="The subgraph's schema, with its directives."
    )
    service = GraphQLObjectType("_Service", {"sdl": sdl}, description="What a gateway composes.")
    entity = GraphQLUnionType(
        "_Entity",
        [cast("GraphQLObjectType", schema.type_map[name]) for name in KEYS],
        resolve_type=_renaming(Node.resolve_type),
        description="What other subgraphs can refer to.",
    )
    representation = GraphQLScalarType(
        "_Any", description="An entity's `__typename` and the fields of its key."
    )
    representations = GraphQLArgument(
        GraphQLNonNull(GraphQLList(GraphQLNonNull(representation))),
        description=f"One for each entity. An operation may have {MAX_REPRESENTATIONS:,}.",
    )
    return {
        "_service": GraphQLField(
            GraphQLNonNull(service),
            resolve=lambda *_: {"sdl": print_subgraph()},
            description="This subgraph.",
        ),
        "_entities": GraphQLField(
            GraphQLNonNull(GraphQLList(entity)),
            {"representations": representations},
            resolve=resolve_entities,
            description="Entities by key, in the same order. Null where one does not exist, or is hidden.",
        ),
    }
