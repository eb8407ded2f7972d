"""Puts into words what goes with the changes in an object's history."""

from headwater.formats.objects.sources import describe_source, name_version
from headwater.formats.objects.times import show_time
from headwater.model.syncs.tables import Json

FRAGMENT = """
fragment Change on ValueChange {
  at kind property incoming before after redefined byErasure
  source { ...Source }
  commit { ...Commit kind object { key objectType { name } } }
  sync {
    trigger requestedBy { name } credential { name }
    dataset { name namespace } version { number restoredFrom { number } }
  }
}
"""


def gap_line(report: Json) -> str:
    until = f" up to {show_time(report['knownSince'])}" if report["knownSince"] else ""
    return (
        f"The history{until} is not fully known: "
        "rows were pruned or erased, a definition was dropped, a release that kept no history was in use, "
        "or a clearance is lacking."
    )


def source_note(change: Json) -> str:
    """Where a change's new value comes from, as far as the line about its cause does not say so."""
    source, sync, commit = change["source"], change["sync"], change["commit"]
    if source is None or source["kind"] == "IDENTITY":
        return ""
    version = source.get("datasetVersion")
    if sync and sync["version"] and version:
        own = (version["dataset"], version["number"]) == (sync["dataset"], sync["version"]["number"])
    else:
        own = bool(commit and source.get("commit") and source["commit"]["id"] == commit["id"])
    if not own:
        # A change that leaves no value cites the version that lacks the row, which is not where anything is from.
        lacks_row = source["kind"] == "PROJECTION" and not source["row"] and change["after"] is None
        if lacks_row:
            return f" (see {name_version(version)})" if version else ""
        return f", from {describe_source(source)}"
    if source["kind"] == "TELEMETRY":
        return f" (taken at {show_time(source['at'])})" if source["at"] else ""
    return f" (line {source['row']['line']})" if source.get("row") else ""
