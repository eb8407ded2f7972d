"""The options that Apollo Client's InMemoryCache needs for this schema."""

from graphql import GraphQLInterfaceType, GraphQLObjectType, GraphQLUnionType

from headwater.api.schema import build_schema
from headwater.model.syncs.tables import Json


def cache_options() -> dict[str, Json]:
    schema = build_schema()._schema
    roots = (schema.query_type, schema.mutation_type, schema.subscription_type)
    possible_types, type_policies = {}, {}
    for name, named in sorted(schema.type_map.items()):
        if isinstance(named, GraphQLInterfaceType | GraphQLUnionType):
            possible_types[name] = sorted(member.name for member in schema.get_possible_types(named))
        elif isinstance(named, GraphQLObjectType) and named not in roots and not name.startswith("__"):
            if any(interface.name == "Node" for interface in named.interfaces):
                continue
            # Only a Node's id is an identity. Anything else belongs to the field that returned it, and
            # without `merge` two queries that select different parts of it would evict each other.
            type_policies[name] = {"keyFields": False, "merge": True}
    return {"possibleTypes": possible_types, "typePolicies": type_policies}
