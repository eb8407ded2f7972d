"""Puts the subjects together."""

from functools import cache
from typing import Any

import strawberry
from strawberry.schema.config import StrawberryConfig
from strawberry.tools import merge_types

from headwater.api import (
    access,
    assets,
    datasets,
    definitions,
    edits,
    explanations,
    markings,
    node,
    objects,
    ontology,
    runs,
    sql,
    viewer,
)
from headwater.api.context import Info
from headwater.api.curation import CurationMutation
from headwater.api.estate import EstateQuery
from headwater.api.health import HealthQuery
from headwater.api.rollup import RollupQuery
from headwater.api.scalars import SCALARS
from headwater.api.subscriptions import Subscription

_QUERIES = (
    node.NodeQuery,
    viewer.ViewerQuery,
    assets.AssetQuery,
    datasets.DatasetQuery,
    ontology.OntologyQuery,
    objects.ObjectQuery,
    sql.SqlQuery,
    definitions.DefinitionQuery,
    access.AccessQuery,
    EstateQuery,
    RollupQuery,
    HealthQuery,
)

_MUTATIONS = (
    runs.SyncMutation,
    edits.EditMutation,
    sql.SqlMutation,
    CurationMutation,
    definitions.DefinitionMutation,
    access.AccessMutation,
    markings.MarkingMutation,
)

# Strawberry leaves out an interface's implementation that no field returns.
_IMPLEMENTATIONS = (
    assets.Dashboard,
    assets.MlModel,
    explanations.ProjectionSource,
    explanations.EditSource,
    explanations.TelemetrySource,
    explanations.IdentitySource,
)


def _root(name: str, description: str, parts: tuple[type, ...]) -> Any:
    root: Any = merge_types(name, parts[::-1])
    root.__strawberry_definition__.description = description
    return root


@cache
def build_schema() -> strawberry.Schema:
    return strawberry.Schema(
        query=_root("Query", "Reads. One operation sees one snapshot.", _QUERIES),
        mutation=_root("Mutation", "Writes. Each field is one transaction.", _MUTATIONS),
        subscription=Subscription,
        types=_IMPLEMENTATIONS,
        config=StrawberryConfig(scalar_map=SCALARS, info_class=Info),
    )


def print_schema() -> str:
    return f"{build_schema().as_str()}\n"
