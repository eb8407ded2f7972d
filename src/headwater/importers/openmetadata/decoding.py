"""Reading OpenMetadata's EntityLineage, and its request to add an edge."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field

from headwater.formats.documents import Part, Text, parse
from headwater.importers.openmetadata import names
from headwater.model.catalog.names import AssetKind, AssetName
from headwater.model.errors import HeadwaterError
from headwater.model.lineage.interchange import ImportedLineage
from headwater.model.lineage.reports import (
    AssetFacts,
    BlindSpot,
    Capture,
    ColumnFlow,
    Derivation,
    Flow,
    Mention,
    Problem,
    flow_of_function,
)
from headwater.model.syncs.tables import Json
from headwater.notices import notify

_NO_FILTERS = (
    "OpenMetadata's column lineage says nothing of filters and joins, so any column of an input may affect the target. "
    "To trace those, import the SQL instead."
)
# They say how an edge came about, and add none.
_HARMLESS_KEYS = {"tempLineageTables"}


class _Watched(Part):
    """An object whose unknown keys are kept, since they may hold lineage."""

    model_config = ConfigDict(extra="allow")

    @property
    def unread_keys(self) -> list[str]:
        extra = self.model_extra or {}
        return [
            key
            for key, value in extra.items()
            if value and isinstance(value, list | dict) and key not in _HARMLESS_KEYS
        ]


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


class ColumnLineage(_Watched):
    from_columns: list[Text] = Field(default_factory=list)
    to_column: Text | None = None
    function: Text | None = None


class _DerivationFields(_Watched):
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


class Edge(_Watched):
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


class _EntityLineage(_Watched):
    entity: Reference
    nodes: list[Reference] = Field(default_factory=list)
    upstream_edges: list[Edge] = Field(default_factory=list)
    downstream_edges: list[Edge] = Field(default_factory=list)


def read_edge(body: Json) -> Edge:
    """Read the edge from the body of a request to add lineage."""
    return parse(_AddLineage, body, "The body", "a request to add lineage").edge


def read_details(body: Json) -> Details:
    """Read the details of an edge, without its ends."""
    return parse(Details, body, "The body", "an edge's lineage details")


def read_openmetadata(document: Json, origin: str, namespace: str) -> ImportedLineage:
    """Read lineage from one EntityLineage, or a list of them."""
    assets: list[AssetFacts] = []
    derivations: list[Derivation] = []
    blind_spots: list[BlindSpot] = []
    messages: list[str] = []
    unnamed: list[str] = []
    for part in document if isinstance(document, list) else [document]:
        lineage = parse(_EntityLineage, part, origin, "OpenMetadata's entity lineage")
        entities = _entities(lineage)
        assets += [
            AssetFacts(e.identity(namespace), names.DATASET_TYPES.get(e.type), description=e.description)
            for e in entities.values()
            if not e.deleted
        ]
        messages += _unread(lineage)
        for edge in (*lineage.upstream_edges, *lineage.downstream_edges):
            source, target = (
                end if end.spellings else entities.get(end.id) for end in (edge.from_entity, edge.to_entity)
            )
            if source and target:
                messages += _drop_misplaced_columns(edge, source, target)
                derivations += _derivations(edge, source, target, entities, origin, namespace)
                continue
            missing = edge.to_entity if source else edge.from_entity
            unnamed.append(cause := f"An edge ends at {missing.id!r}, which has no name. Add it to `nodes`.")
            if source:
                blind_spots.append(BlindSpot(cause, (Mention(source.identity(namespace)),)))
            elif target:
                problem = Problem(cause, file=origin)
                derivations.append(
                    Derivation(Capture.QUERY, origin, target.identity(namespace), (), problems=(problem,))
                )
    if unnamed and not any(derivation.inputs for derivation in derivations):
        raise HeadwaterError(f"{origin}: {unnamed[0]}")
    if not (assets or derivations):
        messages.append("The file names no entity. Export the lineage of one.")
    if any(problem.message == _NO_FILTERS for derivation in derivations for problem in derivation.problems):
        notify(f"{origin}: {_NO_FILTERS}")
    problems = [Problem(message, file=origin) for message in dict.fromkeys([*unnamed, *messages])]
    return ImportedLineage(
        origin, assets, derivations, problems, blind_spots=list(dict.fromkeys(blind_spots))
    )


def _unread(lineage: _EntityLineage) -> Iterator[str]:
    """Yield a message for each part of a document that may hold lineage and gives none."""
    edges = (*lineage.upstream_edges, *lineage.downstream_edges)
    parts: list[_Watched] = [lineage]
    for edge in edges:
        parts += edge, edge.lineage_details, *edge.lineage_details.columns_lineage
    for key in (key for part in parts for key in part.unread_keys):
        yield (
            f"The key {key[:80]!r} is not understood, and is left out. "
            "Use the answer of GET /api/v1/lineage/{type}/{id}, with `upstreamEdges` and `downstreamEdges`."
        )
    if lineage.nodes and not edges and not lineage.unread_keys:
        yield "The file has `nodes` but no edge between them. Add `upstreamEdges` or `downstreamEdges`."


def _drop_misplaced_columns(edge: Edge, source: Reference, target: Reference) -> list[str]:
    """Take the columns of other tables than the edge's ends out of its mappings, and return a message for each."""

    def fits(column: str | None, end: Reference) -> bool:
        has_columns = names.kind_of(end.type) is AssetKind.DATASET
        return not (column and has_columns) or names.is_column_of(column or "", *end.spellings)

    misplaced = []
    for mapping in edge.lineage_details.columns_lineage:
        misplaced += [(column, source) for column in mapping.from_columns if not fits(column, source)]
        mapping.from_columns = [column for column in mapping.from_columns if fits(column, source)]
        if mapping.to_column and not fits(mapping.to_column, target):
            misplaced.append((mapping.to_column, target))
            mapping.from_columns = []
    return [
        f"{column!r} is no column of {end.spellings[0]!r}, so its mapping is left out. Put it on its own table's edge."
        for column, end in misplaced
    ]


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
        problems: tuple[Problem, ...] = ()
        if isinstance(reported, _ExactDerivation):
            flows = [
                ColumnFlow(read, c.source, c.target, frozenset(c.flows), c.function, c.expression)
                for c in reported.columns
            ]
            known = reported.columns_known
        else:
            flows = edge.flows(read, source.spellings, target.spellings)
            known, problems = False, (Problem(_NO_FILTERS, file=origin),) if flows else ()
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
            problems,
        )
