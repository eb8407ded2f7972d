"""References to types by name, since the modules that define them refer to each other in circles."""

from typing import Annotated, Any

import strawberry


def _lazy(name: str, module: str) -> Any:
    return Annotated[name, strawberry.lazy(f"headwater.api.{module}")]


Asset: Any = _lazy("Asset", "assets")
Column: Any = _lazy("Column", "columns")
ColumnEdge: Any = _lazy("ColumnEdge", "columns")
ColumnSet: Any = _lazy("ColumnSet", "columns")
Commit: Any = _lazy("Commit", "explanations")
Credential: Any = _lazy("Credential", "assets")
Dataset: Any = _lazy("Dataset", "datasets")
DatasetVersion: Any = _lazy("DatasetVersion", "versions")
Derivation: Any = _lazy("Derivation", "graph")
Diagram: Any = _lazy("Diagram", "diagrams")
LineageEdge: Any = _lazy("LineageEdge", "graph")
LineageGraph: Any = _lazy("LineageGraph", "graph")
Link: Any = _lazy("Link", "objects")
LinkLineage: Any = _lazy("LinkLineage", "explanations")
LinkType: Any = _lazy("LinkType", "ontology")
Object: Any = _lazy("Object", "objects")
ObjectLineage: Any = _lazy("ObjectLineage", "explanations")
ObjectType: Any = _lazy("ObjectType", "ontology")
Pipeline: Any = _lazy("Pipeline", "assets")
PipelineRun: Any = _lazy("PipelineRun", "runs")
Position: Any = _lazy("Position", "diagrams")
Problem: Any = _lazy("Problem", "sql")
Projection: Any = _lazy("Projection", "ontology")
ProjectionRun: Any = _lazy("ProjectionRun", "runs")
Property: Any = _lazy("Property", "ontology")
Row: Any = _lazy("Row", "versions")
Run: Any = _lazy("Run", "runs")
Sync: Any = _lazy("Sync", "runs")
