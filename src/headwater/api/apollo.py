"""What Apollo Client's InMemoryCache needs for this schema: options as JSON, or a module that makes the cache."""

import json
from importlib.resources import files

from graphql import (
    GraphQLInterfaceType,
    GraphQLNamedType,
    GraphQLObjectType,
    GraphQLSchema,
    GraphQLUnionType,
    get_named_type,
    is_composite_type,
)

from headwater.api.schema import build_schema
from headwater.model.syncs.tables import Json

# The types without an id whose parts may come from different responses, beside the connections. None of them holds
# an object's value or its source. A type that is not listed is replaced whole, which costs a request at worst.
_MERGED = {
    *("ActionRun", "ColumnGraph", "ColumnSet", "Impact", "LineageDiff", "LineageGraph", "PageInfo", "Paths"),
    *("Principal", "Rollup", "SqlAnalysis", "Summary", "VersionGraph", "Viewer"),
}


def cache_options() -> dict[str, Json]:
    schema = build_schema()._schema
    roots = (schema.query_type, schema.mutation_type, schema.subscription_type)
    possible_types, type_policies = {}, {}
    for name, named in sorted(schema.type_map.items()):
        if isinstance(named, GraphQLInterfaceType | GraphQLUnionType):
            possible_types[name] = sorted(member.name for member in schema.get_possible_types(named))
        elif isinstance(named, GraphQLObjectType) and named not in roots and not name.startswith("__"):
            # Only a Node's id is an identity. Anything else belongs to the field that returned it.
            if any(interface.name == "Node" for interface in named.interfaces):
                continue
            type_policies[name] = _policy(named)
    return {"possibleTypes": possible_types, "typePolicies": type_policies}


def cache_module() -> str:
    """The source of a JavaScript module that exports `createCache`."""
    tables = {"OPTIONS": cache_options(), "FIELD_TYPES": _field_types(build_schema()._schema)}
    source = files("headwater.api").joinpath("apollo_cache.js").read_text("utf-8")
    for name, table in tables.items():
        source = source.replace(f"const {name} = {{}};", f"const {name} = {json.dumps(table)};")
    return source


def _merges(named: GraphQLNamedType) -> bool:
    return named.name in _MERGED or named.name.endswith("Connection")


def _policy(named: GraphQLObjectType) -> dict[str, Json]:
    policy: dict[str, Json] = {"keyFields": False, "merge": _merges(named)}
    # Apollo merges a field with the one before even where it replaces the field's parent.
    inner = [name for name, field in named.fields.items() if _merges(get_named_type(field.type))]
    if inner and not _merges(named):
        policy["fields"] = {name: {"merge": False} for name in inner}
    return policy


def _field_types(schema: GraphQLSchema) -> dict[str, dict[str, str]]:
    """For each type, the type of each field that takes a selection."""
    return {
        name: {
            field_name: target.name
            for field_name, field in named.fields.items()
            if is_composite_type(target := get_named_type(field.type))
        }
        for name, named in sorted(schema.type_map.items())
        if isinstance(named, GraphQLObjectType | GraphQLInterfaceType) and not name.startswith("__")
    }
