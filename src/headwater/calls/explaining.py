"""What `headwater explain` shows of an object."""

from datetime import datetime

from headwater.calls.asking import ask_about_object, no_such_object
from headwater.calls.history import load_history
from headwater.formats.objects import credits, steps
from headwater.formats.objects.sources import SOURCE_FRAGMENTS
from headwater.model.syncs.tables import Json
from headwater.remote.calls import served
from headwater.writing.writer import Writer

_NOW = """
query Explain($type: String!, $key: String!, $present: Boolean! = true) {
  object(type: $type, key: $key) {
    key
    title
    lineage { ...Lineage }
    links { totalCount nodes { linkType { name } target { key title } lineage { targetKey { ...Decision } } } }
  }
}
"""
_THEN = """
query ExplainAt($type: String!, $key: String!, $at: DateTime!, $present: Boolean! = false) {
  objectAt(type: $type, key: $key, at: $at) { lineage { ...Lineage } }
}
"""
_KEY_NAME = """query($type: String!, $key: String!) {
  object(type: $type, key: $key, includeDeleted: true) { objectType { primaryKey { name } } }
}"""
# Whether a version is out of date is a fact of today, so it is asked for only with `$present`.
_FRAGMENTS = """
fragment Lineage on ObjectLineage {
  restricted
  existence { source { ...Cited ... on ProjectionSource { rowOrigins { ...Origins } } } }
  properties {
    name value removed ...Decision ...Steps
    source { ... on ProjectionSource @include(if: $present) { datasetVersion { ...Lag } } }
    origins { ...Origins }
    inputVersions { ...Version ...Credit loadedIn { number ...Credit } }
    resolution { sourceAt editedAt }
  }
}
fragment Decision on PropertyExplanation {
  changedAt
  source { ...Cited }
  column { name }
  replaced { ...Lost }
  candidates { ...Lost }
}
fragment Lost on ReplacedValue { value column { name } source { ...Cited } }
fragment Origins on ColumnSet { complete restricted columns { name dataset { name } } }
fragment Cited on LineageSource {
  ...Source
  ... on ProjectionSource { datasetVersion { ...Credit } }
  ... on TelemetrySource { datasetVersion { ...Credit } }
}
"""


@served()
async def load_explanation(writer: Writer, type_name: str, key: str, at: datetime | None) -> Json:
    """Returns None if there is no such object, or was none at that time."""
    document = (_THEN if at else _NOW) + _FRAGMENTS + SOURCE_FRAGMENTS + credits.FRAGMENT + steps.FRAGMENTS
    return await ask_about_object(writer, document, type_name, key, at=at and at.isoformat())


@served()
async def load_existence(writer: Writer, type_name: str, key: str) -> Json:
    """The history of an object's coming and going. `mayBeHidden` says whether a gap in it may hide the object."""
    known = await ask_about_object(writer, _KEY_NAME, type_name, key)
    if known is None:
        raise await no_such_object(writer, type_name, key)
    # A key never changes, so its history is that of the object's existence.
    report = await load_history(writer, type_name, key, known["objectType"]["primaryKey"]["name"])
    return report | {"mayBeHidden": not (writer.viewer.admin or report["complete"])}
