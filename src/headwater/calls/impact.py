"""What a change to a dataset or a column would affect, for `headwater impact`."""

from collections.abc import Sequence

from headwater.calls.asking import ask
from headwater.calls.starts import find_start
from headwater.model.syncs.tables import Json
from headwater.notices import notify
from headwater.remote.calls import served
from headwater.writing.writer import Writer

_TAGGED = "query Tagged($tag: String!) { assets(tag: $tag, first: 1) { nodes { id } } }"
_IMPACT = """
query Impact($id: ID!, $depth: Int) {
  node(id: $id) {
    ... on Asset { impact(depth: $depth) { ...Impact } }
    ... on Dataset { usage { ...Usage } }
    ... on Column { usage { ...Usage } impact(depth: $depth) { ...Impact } }
  }
}
fragment Usage on Usage { reads readers lastReadAt complete }
fragment Impact on Impact {
  complete gaps
  owners { name email }
  checks { name status asset { kind namespace name } column { name } }
  blindSpots { gap message origin atLeaf span { line column } asset { kind namespace name } }
  affected(first: 1000000000) { nodes {
    asset { id kind namespace name tags owners { name email } ... on Dataset { usage { ...Usage } } }
    depth effect flows via { id } columns { name usage { ...Usage } } properties { name }
  } }
}"""
_DROP = """
query Drop($id: ID!) { node(id: $id) { ... on Column { whatIf(change: DROP) {
  consequences { outcome reason asset { id kind namespace name tags } }
} } } }"""

_FAILURES = ("BREAKS", "BLOCKED", "UNKNOWN")


@served()
async def load_impact(
    writer: Writer,
    dataset: str,
    column: str | None,
    namespace: str | None,
    depth: int | None,
    tags: Sequence[str],
    drop: bool,
) -> Json:
    """The report that `impact --format json` prints. A notice tells of each of `tags` that no asset has."""
    start, start_id = await find_start(writer, dataset, column, namespace)
    for tag in tags:
        if not (await ask(writer, _TAGGED, tag=tag))["assets"]["nodes"]:
            notify(f"No asset has the tag {tag!r}. Check its spelling.")
    node = (await ask(writer, _IMPACT, id=start_id, depth=depth))["node"]
    answer, start["usage"] = node["impact"], node["usage"]
    report = {"start": start, **answer, "affected": list(map(_flat, answer["affected"]["nodes"]))}
    if drop and column:
        report["failing"] = await _failing(writer, start_id, report["affected"])
    return report


async def _failing(writer: Writer, column_id: str, affected: Sequence[Json]) -> list[Json]:
    """Return the assets beyond `affected` that fail, or may, if the column is dropped."""
    listed_ids = {asset["id"] for asset in affected}
    review = (await ask(writer, _DROP, id=column_id))["node"]["whatIf"]
    return [
        found["asset"] | {"outcome": found["outcome"], "reason": found["reason"]}
        for found in review["consequences"]
        if found["outcome"] in _FAILURES and found["asset"] and found["asset"]["id"] not in listed_ids
    ]


def _flat(node: Json) -> Json:
    """Flatten an affected node: the asset's fields, and names and ids in place of nested objects."""
    asset = node.pop("asset")
    names = {key: [named["name"] for named in node[key]] for key in ("columns", "properties")}
    used = {column["name"]: column["usage"] for column in node["columns"] if column["usage"]}
    return (
        {"usage": None}
        | asset
        | node
        | names
        | {"columnUsage": used, "via": node["via"] and node["via"]["id"]}
    )
