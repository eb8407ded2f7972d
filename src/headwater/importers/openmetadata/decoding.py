"""Reading OpenMetadata's EntityLineage, and its request to add an edge."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from headwater.formats.documents import Part, Text, parse
from headwater.importers.openmetadata import names
from headwater.model.catalog.names import AssetKind, AssetName
from headwater.model.errors import HeadwaterError
from headwater.model.lineage.interchange import ImportedLineage
from headwater.model.lineage.reports import (
    AssetFacts,
    ColumnFlow,
    Derivation,
    Flow,
    Problem,
    flow_of_function,
)
from headwater.model.syncs.tables import Json


class Reference(Part):
    """OpenMetadata's reference to an entity, by id, by name, or both."""

    id: Text = ""
    type: Text = ""
    name: Text = ""
    fully_qualified_name: Text = ""
    description: Text | None = None
    deleted: bool = False

    @property
    def spellings(self) -> list[str]:
        """The names that the entity goes by, the fully qualified one first."""
        return [name for name in (self.fully_qualified_name, self.name) if name]

    def identity(self, namespace: str, kind: AssetKind | None = None) -> AssetName:
        """Return the entity's name as an asset. `namespace` is used if the name includes none."""
        kind, qualified = kind or names.kind_of(self.type), self.fully_qualified_name
        if qualified in ("", self.name):
            return AssetName(kind, namespace, self.name)
        if (parts := names.split_namespace(qualified)) and self.name in ("", parts[1]):
            return AssetName(kind, *parts)
        return AssetName(kind, namespace, ".".join(names.split(qualified)))


def _as_reference(value: Any) -> Any:
    return {"id": value} if isinstance(value, str) else value


def _known_source(source: str) -> str:
    if source not in names.CAPTURES:
        raise ValueError(f"must be one of {', '.join(names.CAPTURES)}")
    return source


End = Annotated[Reference, BeforeValidator(_as_reference)]


class ColumnLineage(Part):
    from_columns: list[Text] = Field(default_factory=list)
    to_column: Text | None = None
    function: Text | None = None


class _DerivationFields(Part):
    source: Annotated[str, AfterValidator(_known_source)] = "Manual"
    sql_query: Text | None = None
    description: Text | None = None
    pipeline: End | None = None


class _ExactFlow(Part):
    source: Text
    target: Text | None = None
    flows: list[Flow] = Field(min_length=1)
    function: Text | None = None
    expression: Text | None = None


class _ExactDerivation(_DerivationFields):
    columns_known: bool = False
    columns: list[_ExactFlow] = Field(default_factory=list)


class _Exact(Part):
    """What Headwater's exact exports add to an edge, because OpenMetadata has no field for it."""

    derivations: list[_ExactDerivation] = Field(min_length=1)


class Details(_DerivationFields):
    """The `lineageDetails` of an edge."""

    columns_lineage: list[ColumnLineage] = Field(default_factory=list)
    headwater: _Exact | None = None


class Edge(Part):
    from_entity: End
    to_entity: End
    description: Text | None = None
    lineage_details: Details = Field(default_factory=Details)

    def flows(
        self, source: AssetName, from_names: Sequence[str], to_names: Sequence[str]
    ) -> list[ColumnFlow]:
        """Return the edge's column flows. `from_names` and `to_names` are the names that its two ends go by."""
        return [
            ColumnFlow(
                source,
                names.column_in(column, *from_names),
                names.column_in(mapping.to_column, *to_names) if mapping.to_column else None,
                frozenset({flow_of_function(mapping.function)}),
                mapping.function,
            )
            for mapping in self.lineage_details.columns_lineage
            for column in mapping.from_columns
        ]


class _AddLineage(Part):
    edge: Edge


class _EntityLineage(Part):
    entity: Reference
    nodes: list[Reference] = Field(default_factory=list)
    upstream_edges: list[Edge] = Field(default_factory=list)
    downstream_edges: list[Edge] = Field(default_factory=list)


def read_edge(body: Json) -> Edge:
    """Read the edge from the body of a request to add lineage."""
    return parse(_AddLineage, body, "The body", "a request to add lineage").edge


def read_openmetadata(document: Json, origin: str, namespace: str) -> ImportedLineage:
    """Read lineage from one EntityLineage, or a list of them."""
    assets: list[AssetFacts] = []
    derivations: list[Derivation] = []
    unnamed: dict[str, None] = {}
    for part in document if isinstance(document, list) else [document]:
        lineage = parse(_EntityLineage, part, origin, "OpenMetadata's entity lineage")
        entities = _entities(lineage)
        assets += [
            AssetFacts(e.identity(namespace), names.DATASET_TYPES.get(e.type), description=e.description)
            for e in entities.values()
            if not e.deleted
        ]
        for edge in (*lineage.upstream_edges, *lineage.downstream_edges):
            ends = (edge.from_entity, edge.to_entity)
            source, target = (end if end.spellings else entities.get(end.id) for end in ends)
            if source and target:
                derivations += _derivations(edge, source, target, entities, origin, namespace)
            else:
                unnamed |= {end.id: None for end in ends if not end.spellings and end.id not in entities}
    messages = [
        f"An edge ends at {entity_id!r}, which has no name. Add it to `nodes`." for entity_id in unnamed
    ]
    if messages and not derivations:
        raise HeadwaterError(f"{origin}: {messages[0]}")
    return ImportedLineage(
        origin, assets, derivations, [Problem(message, file=origin) for message in messages]
    )


def _entities(lineage: _EntityLineage) -> dict[str, Reference]:
    """Return a document's entities by id.

    Documents written by hand leave out the entity's id and the nodes, so those are inferred from the edges.
    """
    up, down = lineage.upstream_edges, lineage.downstream_edges
    entities = {node.id: node for node in lineage.nodes if node.id and node.spellings}
    middle = ({e.to_entity.id for e in up} - {e.from_entity.id for e in up}) | (
        {e.from_entity.id for e in down} - {e.to_entity.id for e in down}
    )
    if lineage.entity.spellings:
        entities[lineage.entity.id or (middle.pop() if len(middle) == 1 else "")] = lineage.entity
    for edge in (*up, *down):
        for mapping in edge.lineage_details.columns_lineage:
            for end, columns in (
                (edge.from_entity, mapping.from_columns),
                (edge.to_entity, [mapping.to_column or ""]),
            ):
                if columns and not end.spellings and (table := ".".join(names.split(columns[0])[:-1])):
                    entities.setdefault(end.id, Reference(name=table))
    return entities


def _derivations(
    edge: Edge,
    source: Reference,
    target: Reference,
    entities: dict[str, Reference],
    origin: str,
    namespace: str,
) -> Iterator[Derivation]:
    details, read = edge.lineage_details, source.identity(namespace)
    for reported in details.headwater.derivations if details.headwater else [details]:
        if isinstance(reported, _ExactDerivation):
            flows = [
                ColumnFlow(read, c.source, c.target, frozenset(c.flows), c.function, c.expression)
                for c in reported.columns
            ]
            known = reported.columns_known
        else:
            flows = edge.flows(read, source.spellings, target.spellings)
            known = bool(flows)
        pipeline = reported.pipeline and (
            reported.pipeline if reported.pipeline.spellings else entities.get(reported.pipeline.id)
        )
        yield Derivation(
            names.CAPTURES[reported.source],
            origin,
            target.identity(namespace),
            (read,),
            tuple(flows),
            known,
            pipeline.identity(namespace, AssetKind.PIPELINE) if pipeline else None,
            reported.sql_query,
            reported.description or edge.description,
        )
