"""What is wrong upstream of an asset, a column or a value, for `headwater trust`."""

from collections.abc import Sequence

from headwater.calls.asking import ask, ask_about_object, no_such_object
from headwater.calls.starts import find_start
from headwater.model.catalog.names import AssetKind
from headwater.model.errors import NotFoundError, suggest
from headwater.model.syncs.tables import Json
from headwater.remote.calls import served
from headwater.writing.writer import Writer

_TRUST = """
fragment Trust on Trust {
  ok complete restricted passedChecks checksNotRun
  relatedChecks { name at failures asset { kind namespace name } column { name } }
  troubles {
    kind effect
    asset { kind namespace name owners { name email } }
    check { name kind at failures message column { name } }
    run { endedAt error ... on PipelineRun { pipeline { name } } }
  }
}"""
_OF_NODE = """query Trust($id: ID!) {
  node(id: $id) { ... on Asset { trust { ...Trust } } ... on Column { trust { ...Trust } } }
}"""
_OF_VALUE = """query Trust($type: String!, $key: String!, $name: String!) {
  object(type: $type, key: $key) { lineage { properties { name } property(name: $name) { trust { ...Trust } } } }
}"""
_ASSET = """query($kind: AssetKind!, $name: String!, $namespace: String) {
  asset(kind: $kind, name: $name, namespace: $namespace) { id kind namespace name }
}"""


@served()
async def load_trust(
    writer: Writer, name: str, within: Sequence[str], kind: AssetKind | None, namespace: str | None
) -> Json:
    """The report that `trust --format json` prints. `within` is empty, a column, or a key and a property."""
    if len(within) == 2:
        return await _of_value(writer, name, *within)
    node_id = await _asset_id(writer, name, kind, namespace) if not within else None
    if node_id is None:
        _, node_id = await find_start(writer, name, within[0] if within else None, namespace)
    return (await ask(writer, _OF_NODE + _TRUST, id=node_id))["node"]["trust"]


async def _asset_id(writer: Writer, name: str, kind: AssetKind | None, namespace: str | None) -> str | None:
    others = [other for other in AssetKind if other is not AssetKind.DATASET]
    for tried in [kind] if kind else [AssetKind.DATASET, *others]:
        if found := (await ask(writer, _ASSET, kind=tried, name=name, namespace=namespace))["asset"]:
            return str(found["id"])
    if kind and kind is not AssetKind.DATASET:
        raise NotFoundError(f"There is no {kind.label} {name!r}. Check its name and namespace.")
    return None


async def _of_value(writer: Writer, type_name: str, key: str, name: str) -> Json:
    found = await ask_about_object(writer, _OF_VALUE + _TRUST, type_name, key, name=name)
    if not (lineage := found and found["lineage"]):
        raise await no_such_object(writer, type_name, key)
    if lineage["property"] is None:
        known = [explained["name"] for explained in lineage["properties"]]
        raise NotFoundError(f"{type_name} {key!r} has no value for {name!r}. {suggest(name, known)}")
    return lineage["property"]["trust"]
