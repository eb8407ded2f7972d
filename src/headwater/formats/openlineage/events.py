"""Reading one OpenLineage event: its kind, time, identity and content."""

from collections.abc import Callable
from datetime import UTC, datetime

import orjson

from headwater.formats.openlineage import facets
from headwater.formats.openlineage.assertions import mend_dbt_assertions
from headwater.formats.openlineage.bodies import canonical, cleaned, digest_of
from headwater.formats.openlineage.column_lineage import is_job_lineage
from headwater.formats.openlineage.datasets import lifecycle_change
from headwater.formats.openlineage.shapes import (
    is_deleted,
    items,
    live_facets,
    name_in,
    part,
    required_name,
    text,
)
from headwater.model.catalog.names import MAX_NAMESPACE_BYTES, AssetKind, AssetName, check_name
from headwater.model.errors import HeadwaterError
from headwater.model.lineage.reports import Capture
from headwater.model.lru import LruCache
from headwater.model.openlineage.events import DatasetStatistics, Event, EventContent, EventKind
from headwater.model.openlineage.spellings import partitioned_folder
from headwater.model.paging import to_ticks
from headwater.model.records import PRESENT
from headwater.model.syncs.tables import Json

EVENT_TYPES = ("START", "RUNNING", "COMPLETE", "ABORT", "FAIL", "OTHER")

CONTENTS: LruCache[EventContent] = LruCache(2**25)
"""A cache of the event contents that were read recently, by digest."""

_EARLIEST = datetime(2, 1, 1, tzinfo=UTC)


def read_event(value: Json, may_describe: Callable[[AssetName], bool] | None = None) -> Event:
    """Check and parse one event.

    If `may_describe` is given, an input's facets are ignored unless it allows the input's name and all its
    symlinks.
    """
    if not isinstance(value, dict):
        raise HeadwaterError("An event is a JSON object. Send an array of events to /api/v1/lineage/batch.")
    event, body = cleaned(value)
    hashed, kind, at = digest_of(body), _kind(event), to_ticks(_time(event))
    content = _content(event, kind, may_describe)
    if kind is not EventKind.RUN:
        reporter = _reporter(event["job"], None) if kind is EventKind.JOB else hashed
        return Event(hashed, body, kind, at, content, reporter)

    run_id, event_type = text(event, "run", "runId"), event.get("eventType")
    if run_id is None:
        raise HeadwaterError("The event's run needs a `runId`. Give it a UUID.")
    if event_type is not None and str(event_type).upper() not in EVENT_TYPES:
        raise HeadwaterError(f"The event's `eventType` is not known. Use one of {', '.join(EVENT_TYPES)}.")
    run_facets = part(event, "run", "facets")
    parent = part(run_facets, "parent") or part(run_facets, "parentRun")
    parent_id = text(parent, "run", "runId")
    return Event(
        *(hashed, body, kind, at, content, _reporter(event["job"], run_id)),
        event_type and event_type.upper(),
        check_name(run_id, "run's id"),
        _reporter(parent.get("job"), parent_id) if parent_id else None,
        text(run_facets, "errorMessage", "message"),
        _measures(event),
    )


def read_content(body: bytes, digest: str) -> EventContent:
    """Parse the JSON of an event's content, or take it from the cache."""
    if known := CONTENTS.get(digest):
        return known
    return CONTENTS.put(digest, EventContent(digest, body, facets.read_facts(orjson.loads(body))), len(body))


def _kind(event: Json) -> EventKind:
    if event.get("job") is not None:
        return EventKind.JOB if event.get("run") is None else EventKind.RUN
    if event.get("dataset") is not None:
        return EventKind.DATASET
    raise HeadwaterError("An OpenLineage event has a `job` or a `dataset`, and this has neither. Add one.")


def _time(event: Json) -> datetime:
    try:
        at = datetime.fromisoformat((text(event, "eventTime") or "").strip().upper())
        at = at if at.tzinfo else at.replace(tzinfo=UTC)
        if _EARLIEST <= at < PRESENT:
            return at
    except ValueError:
        pass
    raise HeadwaterError("The event needs an `eventTime` such as 2026-03-01T09:00:00Z. Add or correct it.")


def _reporter(job: Json, run_id: str | None) -> str:
    """Return the reporter key of a run, or of a job if there is no `run_id`.

    A run's key includes its job, so that the right to report one job gives no control over the runs of another.
    """
    return digest_of(canonical([part(job, "namespace"), part(job, "name"), run_id and run_id.lower()]))


def _content(event: Json, kind: EventKind, may_describe: Callable[[AssetName], bool] | None) -> EventContent:
    failures = part(event, "run", "facets", "extractionError")
    errors = items(failures, "errors") or ([{}] if part(failures, "failedTasks") else [])
    content: dict[str, Json] = {
        "capture": facets.capture_of(event),
        "errors": [text(error, "errorMessage") or "no cause was given." for error in errors],
    }
    if kind is EventKind.DATASET:
        outputs = [facets.trimmed(event["dataset"], facets.DATASET_FACETS)]
        content |= {"job": None, "inputs": [], "outputs": outputs}
    else:
        content["job"] = facets.trimmed(event["job"], facets.JOB_FACETS)
        content["outputs"] = [
            facets.trimmed(dataset, facets.OUTPUT_FACETS) for dataset in _side(event, "outputs")
        ]
        content["inputs"] = [
            facets.trimmed(dataset, facets.INPUT_FACETS if _allowed(dataset, may_describe) else ())
            for dataset in _side(event, "inputs")
        ]
    if content["capture"] is Capture.DBT:
        mend_dbt_assertions(content, event.get("eventType"))
    if unread := _unread(event, kind):
        content["unread"] = sorted(unread)
    body = canonical(content)
    return read_content(body, digest_of(body))


def _unread(event: Json, kind: EventKind) -> set[str]:
    """Return the names of the facets that may carry lineage and cannot be read."""
    if kind is EventKind.DATASET:
        return set(facets.unread_facets(event["dataset"], facets.DATASET_FACETS))
    unread = set(facets.unread_facets(event["job"], facets.JOB_FACETS))
    for dataset in _side(event, "outputs"):
        unread.update(facets.unread_facets(dataset, facets.OUTPUT_FACETS))
    lineage = live_facets(event["job"]).get("lineage")
    if lineage and not is_job_lineage(lineage, required_name(event["job"], "job", AssetKind.PIPELINE)):
        unread.add("lineage")
    return unread


def _side(event: Json, side: str) -> list[Json]:
    datasets = event.get(side) or []
    if not isinstance(datasets, list):
        raise HeadwaterError(f"The event's `{side}` must be an array of datasets. Correct it.")
    return datasets


def _allowed(dataset: Json, may_describe: Callable[[AssetName], bool] | None) -> bool:
    if may_describe is None:
        return True
    names = [dataset, *items(dataset, "facets", "symlinks", "identifiers")]
    return all(map(may_describe, filter(None, map(name_in, names))))


def _measures(event: Json) -> tuple[DatasetStatistics, ...]:
    measures = []
    for side in ("inputs", "outputs"):
        for dataset in _side(event, side):
            facet = part(dataset, "facets", "version")
            version = None if is_deleted(facet) else text(facet, "datasetVersion")
            written = _count(dataset, "outputFacets", "outputStatistics")
            counted = _count(dataset, "facets", "dataQualityMetrics") if side == "outputs" else None
            if version or written is not None or counted is not None:
                name = required_name(dataset, side)
                if counted is None and lifecycle_change(dataset) in ("CREATE", "OVERWRITE"):
                    counted = written
                version = version and check_name(version, "dataset's version", MAX_NAMESPACE_BYTES)
                rows = None if partitioned_folder(name) else counted
                measures.append(DatasetStatistics(name, side == "outputs", version, rows, written))
    return tuple(measures)


def _count(dataset: Json, group: str, facet: str) -> int | None:
    rows = part(dataset, group, facet, "rowCount")
    return rows if type(rows) is int and 0 <= rows < 2**63 and not is_deleted(dataset[group][facet]) else None
