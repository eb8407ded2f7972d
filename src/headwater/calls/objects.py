"""Turns the API's answers about an object into the results of `Store.history` and `Store.explain`."""

from datetime import datetime

from headwater.calls.asking import ask_about_object, no_such_object
from headwater.calls.object_results import (
    ChangeCause,
    LosingValue,
    ObjectExplanation,
    ObjectHistory,
    PropertyExplanation,
    ValueChange,
    ValueSource,
)
from headwater.formats.objects.sources import SOURCE_FRAGMENTS
from headwater.model.errors import NotFoundError
from headwater.model.syncs.tables import Json
from headwater.remote.calls import served
from headwater.writing.writer import Writer

_LINEAGE = """
fragment Lineage on ObjectLineage {
  restricted
  existence { source { ...Source } }
  properties {
    name value changedAt source { ...Source } column { name }
    candidates { value source { ...Source } column { name } }
    origins { complete restricted columns { name dataset { name } } }
  }
}
"""
_NOW = "query($type: String!, $key: String!) { object(type: $type, key: $key) { properties lineage { ...Lineage } } }"
_THEN = """query($type: String!, $key: String!, $at: DateTime!) {
  objectAt(type: $type, key: $key, at: $at) { properties lineage { ...Lineage } }
}"""
_KNOWN = (
    "query($type: String!, $key: String!) { object(type: $type, key: $key, includeDeleted: true) { key } }"
)


@served()
async def explain_object(writer: Writer, type_name: str, key: str, at: datetime | None) -> ObjectExplanation:
    document = (_THEN if at else _NOW) + _LINEAGE + SOURCE_FRAGMENTS
    found = await ask_about_object(writer, document, type_name, key, at=at and at.isoformat())
    if found is None:
        if await ask_about_object(writer, _KNOWN, type_name, key) is None:
            raise await no_such_object(writer, type_name, key)
        hidden = "" if writer.viewer.admin else ", or is hidden for that time"
        state = f"did not exist at {at.isoformat()}{hidden}" if at else "no longer exists"
        raise NotFoundError(f"{type_name} {key!r} {state}. Its `history` tells when it came and went.")
    lineage = found["lineage"]
    return ObjectExplanation(
        found["properties"],
        _source(lineage["existence"]["source"]),
        {prop["name"]: _property(prop) for prop in lineage["properties"]},
        lineage["restricted"],
    )


def history_from(report: Json) -> ObjectHistory:
    """Convert what `load_history` returns."""
    changes = tuple(
        ValueChange(
            datetime.fromisoformat(change["at"]),
            change["kind"],
            change["property"],
            change["incoming"],
            change["before"],
            change["after"],
            cause_of(change),
            _source(change["source"]),
        )
        for change in report["changes"]
    )
    known_since = _time(report["knownSince"])
    return ObjectHistory(
        report["key"], report["exists"], changes, report["totalCount"], report["complete"], known_since
    )


def cause_of(change: Json) -> ChangeCause:
    """What made one of the changes that `load_history` returns."""
    if sync := change["sync"]:
        return ChangeCause(
            "SYNC",
            requested_by=_at(sync, "requestedBy", "name"),
            dataset=sync["dataset"]["name"],
            namespace=sync["dataset"]["namespace"],
            version=_at(sync, "version", "number"),
            trigger=sync["trigger"],
            credential=_at(sync, "credential", "name"),
        )
    if commit := change["commit"]:
        return ChangeCause(
            "TELEMETRY" if commit["kind"] == "TELEMETRY" else "EDIT",
            requested_by=_at(commit, "requestedBy", "name"),
            action=_at(commit, "action", "action"),
        )
    if change["byErasure"]:
        return ChangeCause("ERASURE")
    return ChangeCause("DEFINITIONS" if change["redefined"] else "HIDDEN")


def _property(prop: Json) -> PropertyExplanation:
    origins = prop["origins"]
    return PropertyExplanation(
        prop["value"],
        _source(prop["source"]),
        _at(prop, "column", "name"),
        _time(prop["changedAt"]),
        tuple(
            LosingValue(lost["value"], _source(lost["source"]), _at(lost, "column", "name"))
            for lost in prop["candidates"]
        ),
        tuple((column["dataset"]["name"], column["name"]) for column in origins["columns"]),
        origins["complete"] and not origins["restricted"],
    )


def _source(source: Json) -> ValueSource | None:
    if source is None:
        return None
    return ValueSource(
        source["kind"],
        projection=_at(source, "projection", "name"),
        dataset=_at(source, "datasetVersion", "dataset", "name"),
        namespace=_at(source, "datasetVersion", "dataset", "namespace"),
        version=_at(source, "datasetVersion", "number"),
        line=_at(source, "row", "line"),
        requested_by=_at(source, "commit", "requestedBy", "name"),
        action=_at(source, "commit", "action", "action"),
        committed_at=_time(_at(source, "commit", "committedAt")),
        taken_at=_time(source.get("at")),
    )


def _at(data: Json, *path: str) -> Json:
    """The value at a path of fields, or None if one of them is null or absent."""
    for name in path:
        data = data.get(name) if data else None
    return data


def _time(text: str | None) -> datetime | None:
    return datetime.fromisoformat(text) if text else None
