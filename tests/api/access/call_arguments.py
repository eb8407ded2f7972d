"""Arguments with which each call is tried on the company. A new call fails the test until it is listed or refused."""

import inspect
import itertools
from collections.abc import Mapping
from dataclasses import is_dataclass
from enum import EnumType
from types import NoneType
from typing import get_args, get_origin

from headwater.model.catalog.names import dataset_name
from headwater.model.lineage.sql import Script
from headwater.model.review.definitions import Definition
from headwater.model.workspace.definitions import DatasetSpec, Workspace
from tests.api.access.canaries import AT, spelled

DATASETS = [spelled(name) for name in ("$G.source", "$G.customers", "$G.plain", "middle", "extras", "source")]
OBJECTS = [("Customer", "c1"), ("Patient", "p1"), ("Agent", "a")]
_SIDES = [
    [Definition("a", Script("a.sql", spelled(f"CREATE TABLE $G.customers (id text{more})"), None))]
    for more in (", name text, mail text", "")
]
_ASSETS = "{ assets { nodes { name description } } }"


def _each(*choices):
    return list(itertools.product(*choices))


QUESTIONS = {
    "check_caller": [()],
    "list_all_tokens": [()],
    "load_impact": _each(DATASETS, [None, "name", "mail"], [None], [None], [["tag"]], [True]),
    "load_trust": [
        *_each(DATASETS, [[], ["name"]], [None], [None]),
        ("Customer", ["c1", "plan"], None, None),
    ],
    "load_health": [(0,)],
    "load_unused": [(None, None)],
    "load_diff": _each(DATASETS, [None], [None], [None], [100]),
    "load_graph": _each(DATASETS, [None], [9], [9], [100]),
    "export_lineage": _each(["openmetadata", "sqlflow"], DATASETS, [None], [None], [None], [None]),
    "load_rows_of_cell": _each(DATASETS, [None], [{"id": "c1"}], [None], [True], [10]),
    "load_rows_of_value": _each(["Customer"], ["c1"], [None], ["name", "mail", "plan"], [True], [10]),
    "load_explanation": [(*named, at) for named in OBJECTS for at in (None, AT)],
    "explain_object": [(*named, None) for named in OBJECTS],
    "load_existence": OBJECTS,
    "load_history": OBJECTS,
    "find_objects": [
        (None, "zqx", None, [], [], None),
        *((name, None, None, [], [], None) for name, _ in OBJECTS),
    ],
    "property_types": [("Customer",)],
    "review_definitions": [(*_SIDES, "default", ["tag"])],
    "run_query": [(_ASSETS, None, None)],
    "load_page": [(_ASSETS, {}, None, None)],
}
FOR_ADMINISTRATORS = {
    "list_memberships": (),
    "list_accounts": (),
    "count_deliveries": (),
    "list_deliveries": ("hook", None, 10),
    "list_declared_imports": (),
    "require_applying": (),
    "stored_columns": ([],),
}

_TABLE = spelled("$G.customers")
_SCRIPT = Script("a.sql", f"CREATE TABLE {_TABLE} (id int)", None)
_EDGE = {"fromEntity": "a", "toEntity": "b"}
_NODES = [{"id": name, "type": "table", "name": name} for name in "ab"]
_DOCUMENTS = {
    "import_openmetadata_documents": {"entity": _NODES[0], "nodes": _NODES, "downstreamEdges": [_EDGE]},
    "import_sqlflow_documents": {"dbobjs": _NODES, "relations": []},
}
# By a parameter's name. Any other gets the simplest value of its type.
_GIVEN = {
    "name": _TABLE,
    "type_name": "Customer",
    "key": "c1",
    "subject": "datasets",
    "namespace": "default",
    "script": _SCRIPT,
    "document": f'mutation {{ syncRows(dataset: "{_TABLE}", rows: []) {{ id }} }}',
    "spec": DatasetSpec(name=_TABLE),
    "table": DatasetSpec(name=_TABLE),
    "workspace": Workspace(),
    "records": [{"id": 1}],
}


async def _no_batches():
    return
    yield


def _simplest(kind):
    if NoneType in get_args(kind):
        return None
    if is_dataclass(kind) or hasattr(kind, "_fields"):
        needed = (own for own in inspect.signature(kind).parameters.values() if own.default is own.empty)
        return kind(*(_simplest(own.annotation) for own in needed))
    if isinstance(kind, EnumType):
        return next(iter(kind))
    return {str: "x", int: 1, bool: False}.get(kind, {} if get_origin(kind) in (dict, Mapping) else [])


def arguments_to_write(call, path):
    special = {"files": [path], "paths": [path], "rows": _no_batches()}
    special |= {"documents": [("a.json", _DOCUMENTS.get(call.name))]}
    special |= {"name": dataset_name(_TABLE)} if call.name == "separate_name" else {}
    return {
        name: (_GIVEN | special).get(name) or _simplest(parameter.annotation)
        for name, parameter in call.parameters.items()
        if parameter.default is parameter.empty
    }
