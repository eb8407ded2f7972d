"""Extracting, adding up and reading an event's content: the part that repeats from run to run."""

from collections.abc import Iterator, Sequence

from headwater.formats.openlineage.assertions import ASSERTIONS, trimmed_assertions
from headwater.formats.openlineage.column_lineage import not_understood, read_job_lineage
from headwater.formats.openlineage.datasets import read_dataset
from headwater.formats.openlineage.labels import description_of, owners_of, tags_of, url_of
from headwater.formats.openlineage.shapes import (
    is_deleted,
    items,
    live_facets,
    mapping,
    part,
    required_name,
    text,
)
from headwater.model.catalog.names import AssetKind
from headwater.model.lineage.reports import Capture, Problem
from headwater.model.openlineage.events import EventFacts
from headwater.model.openlineage.spellings import ListedNames
from headwater.model.syncs.tables import Json

JOB_FACETS = ("sql", "jobType", "documentation", "lineage", "tags", "sourceCodeLocation", "ownership")
INPUT_FACETS = ("schema", "symlinks", "documentation", "datasetType", "tags", "ownership", ASSERTIONS)
OUTPUT_FACETS = (*INPUT_FACETS, "columnLineage", "lifecycleStateChange")
DATASET_FACETS = (*OUTPUT_FACETS, "lineage")

_MAX_PROBLEMS = 20


def trimmed(holder: Json, wanted: Sequence[str]) -> Json:
    """Return a job or dataset with only its namespace, its name and the `wanted` facets."""
    facets = mapping(holder, "facets")
    if ASSERTIONS in wanted:
        facets = facets | {ASSERTIONS: trimmed_assertions(holder)}
    return {
        "namespace": part(holder, "namespace"),
        "name": part(holder, "name"),
        "facets": {name: facets[name] for name in wanted if isinstance(facets.get(name), dict)},
    }


def unread_facets(holder: Json, read: Sequence[str]) -> Iterator[str]:
    """Yield the names of a job's or dataset's facets that may carry lineage, and are not among those `read`."""
    for group in ("facets", "outputFacets"):
        for name, facet in mapping(holder, group).items():
            understood = group == "facets" and name in read and isinstance(facet, dict)
            is_lineage = "lineage" in name.lower().replace("openlineage", "")
            if is_lineage and facet and not understood and not is_deleted(facet):
                yield name[:100]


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
        earlier = items(live_facets({"facets": facets}), "lineage", "entries")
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
        "unread": sorted({name for content in contents for name in content.get("unread", ())}),
        **{side: list(found.values()) for side, found in datasets.items()},
    }


def read_facts(content: Json) -> EventFacts:
    job = None if content["job"] is None else required_name(content["job"], "job", AssetKind.PIPELINE)
    capture, facets = Capture[content["capture"]], live_facets(content["job"])
    pattern = mapping(facets, "jobType", "emissionPattern")
    mode = text(pattern, "eventContentMode") or text(pattern, "eventCompleteness")
    inputs = tuple(read_dataset(dataset, "input", capture) for dataset in content["inputs"])
    where = "output" if job else "dataset"
    listed = {name: dataset.name for dataset in inputs for name in (*dataset.local_names, *dataset.symlinks)}
    resolve = ListedNames(listed | {dataset.name: dataset.name for dataset in inputs}).meant_by
    problems = [
        *(Problem(f"The job could not work out all of its lineage: {cause}") for cause in content["errors"]),
        *(not_understood(name, "its shape or its place is not known") for name in content.get("unread", ())),
    ]
    return EventFacts(
        capture,
        job,
        inputs,
        tuple(read_dataset(dataset, where, capture, resolve) for dataset in content["outputs"]),
        (read_job_lineage(facets.get("lineage"), job, resolve) or None) if job else None,
        description_of(content["job"]),
        text(facets, "sql", "query"),
        text(facets, "sql", "dialect"),
        (text(facets, "jobType", "processingType") or "").upper() in ("STREAMING", "SERVICE"),
        mode == "COMPLETE_SNAPSHOT",
        tuple(problems[:_MAX_PROBLEMS]),
        tags_of(content["job"]),
        url_of(content["job"]),
        is_deleted(part(content["job"], "facets", "lineage")),
        owners_of(content["job"]),
    )
