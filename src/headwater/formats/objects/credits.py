"""Puts into words how the rows of a dataset version arrived."""

from headwater.model.syncs.tables import Json

FRAGMENT = """
fragment Credit on DatasetVersion {
  credential { name } restoredFrom { number } producer { ... on Sync { trigger requestedBy { name } } }
}
"""


def describe_credit(version: Json) -> str:
    """Describe the sync that made a version, which was selected with `FRAGMENT`."""
    sync, credential = version["producer"], version["credential"]
    fetched = f"fetched with credential {credential['name']}" if credential else "read from its source"
    by = f" by {sync['requestedBy']['name']}" if sync and sync["requestedBy"] else ""
    if restored := version["restoredFrom"]:
        return f"restored from version {restored['number']} in a revert{by}"
    if sync is None:
        return fetched if credential else "loaded by a hidden sync"
    match sync["trigger"]:
        case "SCHEDULE":
            return f"{fetched} on a schedule"
        case "SOURCE":
            return f"{fetched}{by}"
        case "PUSH":
            return f"pushed{by}"
        case "REVERT":
            return f"restored in a revert{by}"
    return "loaded before syncs recorded how, so the credential is not known"
