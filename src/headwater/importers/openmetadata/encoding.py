"""Lineage as OpenMetadata's EntityLineage."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime

from headwater.formats.documents import without_nulls
from headwater.importers.openmetadata.names import (
    SOURCES,
    entity_type,
    qualified_column,
    qualified_name,
    uuid_of,
)
from headwater.model.lineage.interchange import EdgeDerivation, Extract, ExtractColumnEdge, ExtractEdge
from headwater.model.lineage.reports import ColumnFlow
from headwater.model.records import Asset
from headwater.model.syncs.tables import Json


def to_entity_lineage(extract: Extract, *, exact: bool = False) -> dict[str, Json]:
    """Write an extract as an EntityLineage.

    `exact` adds to each edge, under `headwater`, what OpenMetadata has no field for.
    """
    start, *others = map(reference, extract.assets)
    return {
        "entity": start,
        "nodes": others,
        "upstreamEdges": [_edge(step, exact) for step in extract.steps if step.upstream],
        "downstreamEdges": [_edge(step, exact) for step in extract.steps if not step.upstream],
    }


def to_column_lineage(steps: Iterable[ExtractColumnEdge]) -> list[Json]:
    return [
        without_nulls(
            {
                "fromColumns": [qualified_column(*source) for source in step.sources],
                "toColumn": qualified_column(*step.target),
                "function": step.function,
                "sqlQuery": step.sql,
            }
        )
        for step in steps
    ]


def reference(asset: Asset) -> dict[str, Json]:
    """Write an asset as OpenMetadata's EntityReference."""
    return without_nulls(
        {
            "id": uuid_of(asset.id),
            "type": entity_type(asset),
            "name": asset.name,
            "fullyQualifiedName": qualified_name(asset.identity),
            "description": asset.description,
            "deleted": True if asset.dropped_at else None,
        }
    )


def _edge(step: ExtractEdge, exact: bool) -> Json:
    ends = {"fromEntity": uuid_of(step.source.id), "toEntity": uuid_of(step.target.id)}
    if not step.derivations:
        return ends | {"description": f"Hidden steps on the way: {step.hidden_steps}."}
    return {**ends, "lineageDetails": to_details(step, exact=exact)}


def to_details(step: ExtractEdge, *, exact: bool = False) -> dict[str, Json]:
    """Write the LineageDetails of an edge that has derivations."""
    # OpenMetadata has one edge for a pair, so each detail comes from the newest derivation that has it.
    newest = [edge_derivation.derivation for edge_derivation in reversed(step.derivations)]
    first = min(newest, key=lambda derivation: derivation.created_at)
    details = {
        "source": SOURCES[newest[0].capture],
        "sqlQuery": next((derivation.sql for derivation in newest if derivation.sql), None),
        "description": next(
            (derivation.description for derivation in newest if derivation.description), None
        ),
        "pipeline": next(
            (
                reference(edge_derivation.pipeline)
                for edge_derivation in reversed(step.derivations)
                if edge_derivation.pipeline
            ),
            None,
        ),
        "columnsLineage": _columns(step),
        "createdAt": _milliseconds(first.created_at),
        "createdBy": first.created_by,
        "updatedAt": _milliseconds(newest[0].updated_at),
        "updatedBy": newest[0].updated_by,
        "headwater": {"derivations": list(map(_exact_derivation, step.derivations))} if exact else None,
    }
    return without_nulls(details)


def _columns(step: ExtractEdge) -> list[Json]:
    into: dict[str, list[ColumnFlow]] = defaultdict(list)
    for edge_derivation in reversed(step.derivations):
        for flow in edge_derivation.columns:
            if flow.target_column is not None:
                into[flow.target_column].append(flow)
    return to_column_lineage(
        ExtractColumnEdge(
            list(dict.fromkeys((flow.source, flow.source_column) for flow in flows)),
            (step.target.identity, column),
            next((flow.function for flow in flows if flow.function), None),
            None,
        )
        for column, flows in into.items()
    )


def _exact_derivation(edge_derivation: EdgeDerivation) -> Json:
    derivation = edge_derivation.derivation
    columns = [
        without_nulls(
            {
                "source": flow.source_column,
                "target": flow.target_column,
                "flows": sorted(flow.flows),
                "function": flow.function,
                "expression": flow.expression,
            }
        )
        for flow in edge_derivation.columns
    ]
    return without_nulls(
        {
            "source": SOURCES[derivation.capture],
            "sqlQuery": derivation.sql,
            "description": derivation.description,
            "pipeline": edge_derivation.pipeline and reference(edge_derivation.pipeline),
            "columnsKnown": derivation.columns_known,
            "columns": columns,
        }
    )


def _milliseconds(moment: datetime) -> int:
    return int(moment.timestamp() * 1000)
