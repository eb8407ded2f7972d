"""Extracting, adding up and reading an event's content: the part that repeats from run to run."""

from collections.abc import Iterator, Sequence

from headwater.formats.openlineage.column_lineage import read_column_lineage, read_entries, read_job_lineage
from headwater.formats.openlineage.shapes import (
    is_deleted,
    items,
    live_facets,
    mapping,
    name_in,
    part,
    required_name,
    text,
)
from headwater.model.catalog.names import AssetKind, check_name
from headwater.model.lineage.reports import Capture, DatasetType, Problem, SchemaField
from headwater.model.openlineage.events import DatasetFacts, EventFacts, Inputs
from headwater.model.syncs.tables import Json

JOB_FACETS = ("sql", "jobType", "documentation", "lineage")
INPUT_FACETS = ("schema", "symlinks", "documentation", "datasetType")
OUTPUT_FACETS = (*INPUT_FACETS, "columnLineage", "lifecycleStateChange")
DATASET_FACETS = (*OUTPUT_FACETS, "lineage")

_TYPES = {"TOPIC": DatasetType.STREAM, **DatasetType.__members__}
_MAX_PROBLEMS = 20


def trimmed(holder: Json, wanted: Sequence[str]) -> Json:
    """Return a job or dataset with only its namespace, its name and the `wanted` facets."""
    facets = mapping(holder, "facets")
    return {
        "namespace": part(holder, "namespace"),
        "name": part(holder, "name"),
        "facets": {name: facets[name] for name in wanted if isinstance(facets.get(name), dict)},
    }


def capture_of(event: Json) -> Capture:
    integration = (text(event, "job", "facets", "jobType", "integration") or "").lower()
    producer = (text(event, "producer") or "").lower()
    if "spark" in producer or integration == "spark":
        return Capture.SPARK
    return Capture.DBT if "dbt" in producer or integration == "dbt" else Capture.OPEN_LINEAGE


def added_up(contents: Sequence[Json]) -> Json:
    """Merge the contents of one run's events, given oldest first, into one content.

    Datasets accumulate, a facet replaces an earlier one of the same name, and `lineage` entries merge.
    """
    facets: dict[str, Json] = {}
    datasets: dict[str, dict[tuple[str, str], Json]] = {"inputs": {}, "outputs": {}}
    for content in contents:
        earlier = items(facets, "lineage", "entries")
        facets |= content["job"]["facets"]
        if "lineage" in live_facets(content["job"]):
            facets["lineage"] = {"entries": earlier + items(facets, "lineage", "entries")}
        for side, found in datasets.items():
            for dataset in content[side]:
                key = dataset["namespace"], dataset["name"]
                found[key] = dataset | {"facets": mapping(found.get(key), "facets") | dataset["facets"]}
    captures = [content["capture"] for content in contents if content["capture"] != Capture.OPEN_LINEAGE]
    return {
        "capture": captures[-1] if captures else Capture.OPEN_LINEAGE,
        "job": contents[-1]["job"] | {"facets": facets},
        "errors": next((content["errors"] for content in reversed(contents) if content["errors"]), []),
        **{side: list(found.values()) for side, found in datasets.items()},
    }


def read_facts(content: Json) -> EventFacts:
    job = None if content["job"] is None else required_name(content["job"], "job", AssetKind.PIPELINE)
    facets = live_facets(content["job"])
    pattern = mapping(facets, "jobType", "emissionPattern")
    mode = text(pattern, "eventContentMode") or text(pattern, "eventCompleteness")
    return EventFacts(
        Capture[content["capture"]],
        job,
        tuple(_dataset(dataset, "input") for dataset in content["inputs"]),
        tuple(_dataset(dataset, "output" if job else "dataset") for dataset in content["outputs"]),
        (read_job_lineage(facets.get("lineage"), job) or None) if job else None,
        _description(content["job"]),
        text(facets, "sql", "query"),
        text(facets, "sql", "dialect"),
        (text(facets, "jobType", "processingType") or "").upper() in ("STREAMING", "SERVICE"),
        mode == "COMPLETE_SNAPSHOT",
        tuple(
            Problem(f"The job could not work out all of its lineage: {message}")
            for message in content["errors"][:_MAX_PROBLEMS]
        ),
    )


def _description(holder: Json) -> str | None:
    facet = part(holder, "facets", "documentation")
    return "" if is_deleted(facet) else text(facet, "description")


def _dataset(dataset: Json, where: str) -> DatasetFacts:
    name, facets = required_name(dataset, where), live_facets(dataset)
    inputs: Inputs | None
    if "lineage" in facets:
        inputs = read_entries([facets["lineage"]])
    else:
        inputs = read_column_lineage(facets.get("columnLineage"))
    if inputs is None and is_deleted(part(dataset, "facets", "lineage")):
        inputs = read_entries([])
    change = (text(facets, "lifecycleStateChange", "lifecycleStateChange") or "").upper()
    previous = name_in(part(facets, "lifecycleStateChange", "previousIdentifier"))
    symlinks = {name_in(identifier) for identifier in items(facets, "symlinks", "identifiers")}
    return DatasetFacts(
        name,
        tuple(_fields(facets.get("schema"), "")) or None,
        inputs,
        _description(dataset),
        _TYPES.get((text(facets, "datasetType", "datasetType") or "").upper()),
        tuple(sorted(symlink for symlink in symlinks if symlink and symlink != name)),
        previous if change == "RENAME" and previous != name else None,
        change == "DROP",
    )


def _fields(holder: Json, prefix: str) -> Iterator[SchemaField]:
    """Yield the fields of a `schema` facet. A nested field follows its parent, under a dotted name."""
    for field in items(holder, "fields"):
        if name := text(field, "name"):
            yield SchemaField(check_name(prefix + name, "column's name"), text(field, "type"))
            yield from _fields(field, f"{prefix}{name}.")
