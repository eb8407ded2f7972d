"""Queries for every field of the schema, made from the schema itself."""

import json
import random
import re

import graphql
from graphql import get_named_type, is_abstract_type, is_leaf_type, is_required_argument

from headwater.api.schema import print_schema
from tests.api.access.canaries import AT, spelled

SCHEMA = graphql.build_schema(print_schema())

_DATASETS = ["$G.customers", "$G.after", "$S.middle", "$S.abroad", "$S.before", "$G.custmers", "middle"]
_PROPERTIES = ["name", "mail", "note", "plan", "score", "mood", "$S_alias", "nam"]
# By `field.argument`, else by argument. Those that the analyst may use come first.
_VALUES = {
    "dataset.name": _DATASETS,
    "asset.name": [*_DATASETS, "Customer", "$S_Agent", "$S_login", "$S_spark"],
    "objectType.name": ["Customer", "Patient", "$S_Agent", "Agent"],
    "credential.name": ["$G_login", "$S_login"],
    "name": [*_PROPERTIES, "$S_name"],
    "dataset": _DATASETS,
    "namespace": ["default", "$S_space"],
    "type": ["Customer", "Customer", "Patient", "$S_Agent"],
    "key": ["c1", "c1", "$S_patient", "$S_007"],
    "link": ["$O_friend", "$O_chart", "$S_handler", "$S_serves", "handler"],
    "targetKey": ["$O_c2", "$S_patient", "$S_007"],
    "property": _PROPERTIES,
    "names": _PROPERTIES,
    "text": ["zqx", "middle", "source", "name", "about", "tag", "agent", "$S", "before"],
    "tag": ["$G_tag", "$S_tag", "$S_label"],
    "marking": ["pii"],
    "owner": ["$G_keeper", "$S_keeper"],
    "dialect": ["postgres"],
    "sql": ["SELECT * FROM middle", "SELECT * FROM $S.middle", "SELECT * FROM source, customers"],
    "reviewSql.sql": [
        "CREATE VIEW $G.plain AS SELECT 1 AS other",
        "CREATE VIEW $G.customers AS SELECT id, mail AS name FROM $G.source",
        "CREATE VIEW $G.plain AS SELECT * FROM middle",
        "ALTER TABLE $G.source DROP COLUMN name",
        "DROP TABLE middle",
    ],
    "origin": ["models.sql", "later.sql", "$S.sql"],
    "whatIf.change": ["DROP", "EXPRESSION", "ROWS", "REORDER"],
    "whatIf.to": [None],
    "keys": ["c1", "$S_patient", "$O_c2"],
    "types": ["Customer", "Patient"],
    "search": ["zqx", "c", "ada", "$S"],
    "scripts.search": ["sql", "$S"],
    "schema": ["$G", "$S", ""],
    "number": [1, 2],
    "from": [1, 2],
    "DateTime": ["2999-01-01T00:00:00Z", AT],
    "since": ["2001-01-01T00:00:00Z"],
    "Int": [20, 1, 2],
    "Float": [1.0],
    "Boolean": [True, False],
    "String": ["zqx"],
    "JSON": [{}],
}


_FIELDS = ["name", "id", "mail", "note", "plan", "mood"]
# Inputs whose required fields alone would be refused. Each sorts or lets pass all values, so that any could leak.
_INPUTS = {
    "Condition": [f'{{field: "{name}", ne: "x"}}' for name in _FIELDS],
    "Ordering": [f'{{field: "{name}"}}' for name in _FIELDS],
}


def is_node(kind):
    return kind.name == "Node" or any(
        interface.name == "Node" for interface in getattr(kind, "interfaces", ())
    )


class Crawler:
    """Every Node is asked for all its fields, by id. So a selection may stop at a Node and miss nothing."""

    def __init__(self, asset_ids, seed, values=None):
        self._chance = random.Random(seed)
        self._values = _VALUES | {"ID": asset_ids} | (values or {})

    def call(self, name, field, variant, trail=()):
        """The field with arguments and all that lies under it. Variant 0 is the plainest that succeeds."""
        given = [
            f"{argument}: {self._literal(name, argument, definition.type, variant)}"
            for argument, definition in field.args.items()
            if is_required_argument(definition)
            or (variant and argument not in ("after", "first") and self._chance.random() < 0.5)
            or (name, argument) in (("unmark", "dataset"), ("diagram", "edits"))
            or (not variant and argument.lower().endswith("depth"))
        ]
        arguments = f"({', '.join(given)})" if given else ""
        return f"{name}{arguments} {self._selection(get_named_type(field.type), variant, trail)}"

    def _selection(self, kind, variant, trail):
        if is_leaf_type(kind):
            return ""
        if is_node(kind):
            return "{ __typename id }"
        if is_abstract_type(kind):
            parts = [
                f"... on {t} {self._selection(t, variant, trail)}" for t in SCHEMA.get_possible_types(kind)
            ]
        else:
            parts = [
                f"{kind}_{name}: {self.call(name, field, variant, (*trail, kind))}"
                for name, field in kind.fields.items()
                if get_named_type(field.type) not in (*trail, kind)
            ]
        return f"{{ {' '.join(parts)} }}"

    def _literal(self, field, argument, kind, variant):
        named = get_named_type(kind)
        if named.name in _INPUTS:
            return self._chance.choice(_INPUTS[named.name])
        if isinstance(named, graphql.GraphQLInputObjectType):
            required = {k: v for k, v in named.fields.items() if graphql.is_required_input_field(v)}
            return (
                "{"
                + ", ".join(f"{k}: {self._literal(named.name, k, v.type, 0)}" for k, v in required.items())
                + "}"
            )
        if isinstance(named, graphql.GraphQLEnumType):
            values = self._values.get(f"{field}.{argument}") or list(named.values)
            return self._chance.choice(values) if variant else values[0]
        keys = (f"{field}.{argument}", argument, named.name)
        choices = next(self._values[key] for key in keys if key in self._values)
        return spelled(json.dumps(self._chance.choice(choices) if variant else choices[0]))

    def on_roots(self, variants):
        """Groups of selections on Query, each with the operation around it."""
        for name, field in SCHEMA.query_type.fields.items():
            takes_text = any(
                str(get_named_type(argument.type)) == "String" for argument in field.args.values()
            )
            count = variants * 6 if takes_text else variants if field.args else 1
            yield "{ %s }", [f"v{n}: {self.call(name, field, n)}" for n in range(count)]

    def on_nodes(self, ids_by_type, variants):
        for type_name, ids in sorted(ids_by_type.items()):
            roots = " ".join(
                f'n{n}: node(id: "{node_id}") {{ ...All }}' for n, node_id in enumerate(sorted(ids))
            )
            calls = [
                f"{type_name}_{name}{'' if not n else f'_{n}'}: {self.call(name, field, n)}"
                for name, field in SCHEMA.type_map[type_name].fields.items()
                for n in range(variants if field.args else 1)
            ]
            yield f"{{ {roots} }} fragment All on {type_name} {{ %s }}", calls


async def responses(viewer, operation, calls):
    """(query, response) pairs. An error can blank its neighbours, so those that caused one are asked apart."""
    query = operation % " ".join(calls)
    response = await viewer.response(query)
    if (
        "data" not in response
        and len(calls) > 1
        and response["errors"][0]["extensions"]["code"] == "LIMIT_EXCEEDED"
    ):
        halves = (calls[: len(calls) // 2], calls[len(calls) // 2 :])
        return [pair for half in halves for pair in await responses(viewer, operation, half)]
    assert "data" in response, response
    failed = {str(step) for error in response.get("errors", ()) for step in error.get("path", ())[:2]}
    apart = [call for call in calls if call.partition(":")[0] in failed]
    if len(calls) == 1 or not apart:
        return [(query, response)]
    groups = [[call] for call in apart] + [[call for call in calls if call not in apart]]
    return [pair for group in groups if group for pair in await responses(viewer, operation, group)]


def without_echoes(query, response):
    """As text. An error may repeat what the caller itself said."""
    said = sorted(set(re.findall(r"zqx[\w.]+", query)), key=len, reverse=True)
    text = json.dumps(response)
    for word in said:
        text = text.replace(f"'{word}'", "'…'")
    return text


def walk(value):
    """Every object in a response."""
    if isinstance(value, dict):
        yield value
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from walk(inner)
