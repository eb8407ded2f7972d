"""The names that types and root fields have in the subgraph.

All subgraphs of a company share one set of names, and nobody can list those that its others will use. So every name
gets a prefix, except the entities' own. The rule looks at one name alone: a new type never renames an old one.
"""

from functools import cache

from graphql import specified_scalar_types

_PREFIX = "Headwater"

KEYS = {"Object": ("type", "key"), "Dataset": ("namespace", "name")}
"""The entities, each with the fields of its key."""


@cache
def type_name(declared: str) -> str:
    """The subgraph's name for a type of `/graphql`."""
    kept = declared in (*KEYS, "Query", *specified_scalar_types) or declared.startswith("__")
    return declared if kept else _PREFIX + declared


def root_field_name(declared: str) -> str:
    """The subgraph's name for a field of Query. One that has an entity's name in its own keeps it."""
    if any(entity.lower() in declared.lower() for entity in KEYS):
        return declared
    return _PREFIX.lower() + declared[0].upper() + declared[1:]


def type_names(*declared: str) -> frozenset[str]:
    """The names of these types in either schema."""
    return frozenset((*declared, *map(type_name, declared)))


def root_field_names(*declared: str) -> frozenset[str]:
    """The names of these fields of Query in either schema."""
    return frozenset((*declared, *map(root_field_name, declared)))
