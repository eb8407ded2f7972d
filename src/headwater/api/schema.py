"""Assembling the GraphQL schema from each module's queries and mutations."""

from functools import cache
from typing import Any

import strawberry
from strawberry.schema.config import StrawberryConfig
from strawberry.tools import merge_types

from headwater.api import node
from headwater.api.access import markings, principals, viewer
from headwater.api.catalog import assets, datasets
from headwater.api.catalog.curation import CurationMutation
from headwater.api.catalog.health import HealthQuery
from headwater.api.catalog.listings import CatalogQuery
from headwater.api.catalog.owners import OwnerQuery
from headwater.api.catalog.rollup import RollupQuery
from headwater.api.context import Info
from headwater.api.finding.search import ObjectSearchQuery
from headwater.api.history.changes import PastQuery
from headwater.api.history.commits import CommitQuery
from headwater.api.history.erasures import ErasureMutation, ErasureQuery
from headwater.api.imports.imports import ImportMutation
from headwater.api.lineage import sql
from headwater.api.lineage.graph import EdgeQuery
from headwater.api.objects import edits, explanations, objects, ontology
from headwater.api.review.reviews import ReviewQuery
from headwater.api.review.scripts import ScriptQuery
from headwater.api.scalars import SCALARS
from headwater.api.subscriptions import Subscription
from headwater.api.syncs import diffs, runs
from headwater.api.trust.checks import CheckMutation
from headwater.api.trust.trust import TroubleQuery
from headwater.api.usage.unused import UnusedQuery
from headwater.api.webhooks.webhooks import WebhookMutation, WebhookQuery
from headwater.api.workspace import definitions

_QUERIES = (
    node.NodeQuery,
    viewer.ViewerQuery,
    assets.AssetQuery,
    datasets.DatasetQuery,
    ontology.OntologyQuery,
    objects.ObjectQuery,
    ObjectSearchQuery,
    PastQuery,
    CommitQuery,
    ErasureQuery,
    EdgeQuery,
    sql.SqlQuery,
    ReviewQuery,
    ScriptQuery,
    definitions.DefinitionQuery,
    principals.AccessQuery,
    CatalogQuery,
    OwnerQuery,
    RollupQuery,
    HealthQuery,
    TroubleQuery,
    UnusedQuery,
    WebhookQuery,
)

_MUTATIONS = (
    runs.SyncMutation,
    diffs.RevertMutation,
    edits.EditMutation,
    ErasureMutation,
    sql.SqlMutation,
    CurationMutation,
    CheckMutation,
    definitions.DefinitionMutation,
    principals.AccessMutation,
    markings.MarkingMutation,
    ImportMutation,
    WebhookMutation,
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
    return new_schema()


def new_schema() -> strawberry.Schema:
    """A schema that shares none of its GraphQL types with another."""
    return strawberry.Schema(
        query=_root(
            "Query",
            "Reads. One operation sees one snapshot, except that the assets of a review come from a later one.",
            _QUERIES,
        ),
        mutation=_root("Mutation", "Writes. Each field is one transaction.", _MUTATIONS),
        subscription=Subscription,
        types=_IMPLEMENTATIONS,
        config=StrawberryConfig(scalar_map=SCALARS, info_class=Info),
    )


def print_schema() -> str:
    return f"{build_schema().as_str()}\n"
