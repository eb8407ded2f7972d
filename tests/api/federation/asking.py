"""Asking the Federation subgraph, in this process."""

import re

from headwater.api.engine.execution import Request, execute
from headwater.api.federation.names import type_name


def an_object(type_name, key):
    return {"__typename": "Object", "type": type_name, "key": key}


def a_dataset(name, namespace="default"):
    return {"__typename": "Dataset", "namespace": namespace, "name": name}


def entities_request(selection, representations):
    query = f"query($all: [_Any!]!) {{ _entities(representations: $all) {{ {selection} }} }}"
    return Request(query, {"all": representations}, federated=True)


def with_subgraph_types(selection):
    return re.sub(r"\bon (\w+)", lambda found: f"on {type_name(found[1])}", selection)


async def counted(hw, request):
    """The data of a request that must succeed, and how many SQL statements it took."""
    before = hw.writer.database.statements
    response = await execute(hw.writer, request)
    assert "errors" not in response, response["errors"]
    return response["data"], hw.writer.database.statements - before
