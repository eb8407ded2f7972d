"""Puts into words where a value comes from, and what made a change."""

from headwater.formats.objects.credits import describe_credit
from headwater.formats.objects.times import show_time
from headwater.model.syncs.tables import Json

SOURCE_FRAGMENTS = """
fragment Source on LineageSource {
  kind
  ... on ProjectionSource { projection { name } datasetVersion { ...Version } row { line } }
  ... on EditSource { commit { ...Commit } }
  ... on TelemetrySource { at projection { name } commit { ...Commit } datasetVersion { ...Version } }
}
fragment Version on DatasetVersion { number dataset { name namespace } }
fragment Commit on Commit { id committedAt requestedBy { name } action { action run } }
"""


def name_version(version: Json) -> str:
    return f"{version['dataset']['name']} version {version['number']}"


def describe_source(source: Json, column: Json = None) -> str:
    """Describe a `LineageSource`, with the column that was read from it."""
    if source is None:
        return "a hidden source"
    version = source.get("datasetVersion")
    where = name_version(version) if version else ""
    cell = f", column {column['name']}" if column else ""
    projection = f" (projection {source['projection']['name']})" if source.get("projection") else ""
    point = f"the telemetry point of {show_time(source['at'])}" if source.get("at") else "a telemetry point"
    match source["kind"]:
        case "PROJECTION" if not version:
            return f"a hidden dataset{projection}"
        case "PROJECTION":
            line = f", line {source['row']['line']}" if source["row"] else ""
            return f"{where}{line}{cell}{projection}"
        case "TELEMETRY" if version:
            return f"{point} in {where}{cell}"
        case "TELEMETRY" if projection:
            return f"{point} in a hidden dataset"
        case "IDENTITY":
            return "the primary key"
    commit = source["commit"]
    what = "an edit" if source["kind"] == "EDIT" else f"{point}, posted"
    return f"{what}{_by(commit)} at {show_time(commit['committedAt'])}{_action(commit)}"


def describe_cause(change: Json, subject: tuple[str, str]) -> str:
    """Say what made a change in the history of `subject`, which is a type's name and a key."""
    if sync := change["sync"]:
        version = sync["version"] or {"number": None, "restoredFrom": None}
        credit = describe_credit(version | {"producer": sync, "credential": sync["credential"]})
        number = f" version {version['number']}" if version["number"] else ""
        return f"sync of {sync['dataset']['name']}{number}, {credit}"
    if (commit := change["commit"]) is None:
        if change["byErasure"]:
            return "erasure of another object"
        return "change of definitions" if change["redefined"] else "hidden sync or edit"
    what, edited = "telemetry posted" if commit["kind"] == "TELEMETRY" else "edit", commit["object"]
    if edited and (edited["objectType"]["name"], edited["key"]) != subject:
        what = {"DELETE": "deletion", "RESTORE": "restoration"}.get(commit["kind"], what)
        what += f" of {edited['objectType']['name']} {edited['key']}"
    return f"{what}{_by(commit)}{_action(commit)}"


def _by(commit: Json) -> str:
    return f" by {commit['requestedBy']['name']}" if commit["requestedBy"] else ""


def _action(commit: Json) -> str:
    return f" (action {commit['action']['action']})" if commit["action"] else ""
