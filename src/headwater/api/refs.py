"""References to types by name, since the modules that define them refer to each other in circles."""

from typing import Annotated, Any

import strawberry


def _lazy(name: str, module: str) -> Any:
    return Annotated[name, strawberry.lazy(f"headwater.api.{module}")]


Asset: Any = _lazy("Asset", "catalog.assets")
Column: Any = _lazy("Column", "catalog.columns")
ColumnEdge: Any = _lazy("ColumnEdge", "catalog.columns")
ColumnSet: Any = _lazy("ColumnSet", "catalog.columns")
Commit: Any = _lazy("Commit", "history.commits")
Credential: Any = _lazy("Credential", "catalog.assets")
Dataset: Any = _lazy("Dataset", "catalog.datasets")
DatasetVersion: Any = _lazy("DatasetVersion", "syncs.versions")
Derivation: Any = _lazy("Derivation", "lineage.graph")
Diagram: Any = _lazy("Diagram", "lineage.diagrams")
LineageEdge: Any = _lazy("LineageEdge", "lineage.graph")
LineageGraph: Any = _lazy("LineageGraph", "lineage.graph")
Link: Any = _lazy("Link", "objects.objects")
LinkLineage: Any = _lazy("LinkLineage", "objects.explanations")
LinkType: Any = _lazy("LinkType", "objects.ontology")
Object: Any = _lazy("Object", "objects.objects")
ObjectLineage: Any = _lazy("ObjectLineage", "objects.explanations")
ObjectType: Any = _lazy("ObjectType", "objects.ontology")
Pipeline: Any = _lazy("Pipeline", "catalog.assets")
PipelineRun: Any = _lazy("PipelineRun", "syncs.runs")
Point: Any = _lazy("Point", "history.changes")
Position: Any = _lazy("Position", "lineage.diagrams")
Problem: Any = _lazy("Problem", "lineage.sql")
Projection: Any = _lazy("Projection", "objects.ontology")
ProjectionRun: Any = _lazy("ProjectionRun", "syncs.runs")
Property: Any = _lazy("Property", "objects.ontology")
Row: Any = _lazy("Row", "syncs.versions")
Run: Any = _lazy("Run", "syncs.runs")
Sync: Any = _lazy("Sync", "syncs.runs")
ValueChange: Any = _lazy("ValueChange", "history.changes")
