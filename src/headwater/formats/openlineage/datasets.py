"""Reading the facets of one dataset of an event."""

from collections.abc import Iterator

from headwater.formats.openlineage.assertions import checks_of
from headwater.formats.openlineage.column_lineage import Resolver, read_column_lineage, read_entries
from headwater.formats.openlineage.labels import (
    column_descriptions_of,
    column_tags_of,
    description_of,
    owners_of,
    tags_of,
)
from headwater.formats.openlineage.shapes import (
    is_deleted,
    items,
    live_facets,
    name_in,
    part,
    required_name,
    text,
)
from headwater.model.catalog.names import AssetName, check_name
from headwater.model.lineage.reports import Capture, DatasetType, SchemaField
from headwater.model.openlineage.events import DatasetFacts, Inputs, SchemaKind
from headwater.model.openlineage.spellings import partitioned_folder
from headwater.model.syncs.tables import Json

_TYPES = {"TOPIC": DatasetType.STREAM, **DatasetType.__members__}
_FLINK_SESSION = "default_catalog.default_database."


def read_dataset(
    dataset: Json, where: str, capture: Capture, resolve: Resolver | None = None
) -> DatasetFacts:
    """Return what an event says about its "input", "output" or "dataset", as `where` has it."""
    name, facets = required_name(dataset, where), live_facets(dataset)
    deleted = {facet for facet in ("schema", "datasetType") if is_deleted(part(dataset, "facets", facet))}
    change = lifecycle_change(dataset)
    previous = name_in(part(facets, "lifecycleStateChange", "previousIdentifier"))
    links = dict(_symlinks(facets, name))
    reported_type = _TYPES.get((text(facets, "datasetType", "datasetType") or "").upper())
    is_partition = partitioned_folder(name) is not None
    return DatasetFacts(
        name,
        tuple(_fields(facets.get("schema"), "")) or None,
        _inputs(dataset, where, resolve),
        description_of(dataset),
        DatasetType.TABLE if "datasetType" in deleted else reported_type,
        tuple(sorted(link for link, same in links.items() if same)),
        previous if change == "RENAME" and previous != name else None,
        change == "DROP" and not is_partition,
        tuple(sorted(link for link, same in links.items() if not same)),
        SchemaKind.PARTIAL if is_partition else _schema_kind(facets.get("schema"), capture),
        "schema" in deleted and not is_partition,
        tags_of(dataset),
        owners_of(dataset),
        column_descriptions_of(dataset),
        column_tags_of(dataset),
        checks_of(dataset),
    )


def lifecycle_change(dataset: Json) -> str:
    return (text(live_facets(dataset), "lifecycleStateChange", "lifecycleStateChange") or "").upper()


def _inputs(dataset: Json, where: str, resolve: Resolver | None) -> Inputs | None:
    facets = live_facets(dataset)
    if "lineage" in facets:
        return read_entries([facets["lineage"]], resolve)
    inputs = read_column_lineage(facets.get("columnLineage"), resolve)
    if where != "dataset" or (inputs and inputs.assets):
        return inputs
    withdrawn = any(is_deleted(part(dataset, "facets", facet)) for facet in ("lineage", "columnLineage"))
    return read_entries([]) if withdrawn else None


def _symlinks(facets: Json, name: AssetName) -> Iterator[tuple[AssetName, bool]]:
    """Yield each name in the `symlinks` facet, and whether it always means this dataset and no other.

    Several tables can lie in one location. Flink reports the name by which one job calls a Kafka topic.
    """
    for identifier in items(facets, "symlinks", "identifiers"):
        if (link := name_in(identifier)) and link != name:
            kind = (text(identifier, "type") or "").upper()
            is_local = link.name.replace("`", "").startswith(_FLINK_SESSION) or (
                kind == "TABLE" and link.namespace.startswith("kafka:")
            )
            yield link, kind != "LOCATION" and not is_local


def _schema_kind(facet: Json, capture: Capture) -> SchemaKind:
    """Tell how far a schema can be trusted.

    dbt sends the columns of the last `catalog.json`, which have types, or else those in its YAML, which all have
    a description, if only an empty one.
    """
    fields = items(facet, "fields")
    if any(not text(field, "type") and "description" in field for field in fields):
        return SchemaKind.DOCUMENTED
    if capture is not Capture.DBT:
        return SchemaKind.WHOLE
    typed = all(text(field, "type") for field in fields)
    described = all(field.get("description") is not None for field in fields)
    return SchemaKind.CATALOGUED if typed and not described else SchemaKind.DOCUMENTED


def _fields(holder: Json, prefix: str) -> Iterator[SchemaField]:
    """Yield the fields of a `schema` facet. A nested field follows its parent, under a dotted name."""
    for field in items(holder, "fields"):
        if name := text(field, "name"):
            yield SchemaField(check_name(prefix + name, "column's name"), text(field, "type"))
            yield from _fields(field, f"{prefix}{name}.")
