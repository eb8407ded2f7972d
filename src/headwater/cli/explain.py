"""The command `explain`, which prints an object's lineage as a tree."""

import json
from typing import Annotated

import typer
from rich.text import Text
from rich.tree import Tree

from headwater.cli import credits, steps
from headwater.cli.running import As, out, run
from headwater.model.errors import NotFoundError, suggest
from headwater.model.syncs.tables import Json
from headwater.model.wording import plural

_QUERY = """
query Explain($type: String!, $key: String!) {
  objectTypes { nodes { name } }
  objectType(name: $type) { name }
  object(type: $type, key: $key) {
    key
    title
    links { totalCount nodes { linkType { name } target { key title } lineage { existence { source { ...Source } } } } }
    lineage {
      restricted
      existence { source { ...Source ... on ProjectionSource { rowOrigins { ...Origins } } } }
      properties {
        name value removed ...Steps
        source { ...Source ... on ProjectionSource { datasetVersion { ...Lag } } }
        column { name }
        origins { ...Origins }
        inputVersions { ...Version loadedIn { number ...Credit } }
        replaced { value column { name } source { ...Source } }
        resolution { sourceAt editedAt }
      }
    }
  }
}
fragment Origins on ColumnSet { complete restricted columns { name dataset { name } } }
fragment Commit on Commit { committedAt requestedBy { name } action { action } }
fragment Version on DatasetVersion { number dataset { name } ...Credit }
fragment Source on LineageSource {
  kind
  ... on ProjectionSource { projection { name } datasetVersion { ...Version } row { line } }
  ... on EditSource { commit { ...Commit } }
  ... on TelemetrySource { projection { name } commit { ...Commit } datasetVersion { ...Version } }
}
"""
_DOCUMENT = _QUERY + credits.FRAGMENT + steps.FRAGMENTS


def explain(
    type_name: Annotated[str, typer.Argument(metavar="TYPE", help="The object type, such as Customer.")],
    key: Annotated[str, typer.Argument(help="The object's primary key.")],
    acting_as: As = None,
) -> None:
    """Show where an object and each of its values come from."""
    from headwater.api.engine.execution import Request, data_of, execute

    request = Request(_DOCUMENT, {"type": type_name, "key": key})
    data = data_of(run(lambda writer: execute(writer, request), acting_as))
    if data["objectType"] is None:
        known = [object_type["name"] for object_type in data["objectTypes"]["nodes"]]
        raise NotFoundError(f"There is no object type {type_name!r}. {suggest(type_name, known)}")
    if data["object"] is None:
        raise NotFoundError(
            f"There is no {type_name} with the key {key!r}. Check the key, and that it is synced."
        )
    out.print(_tree(type_name, data["object"]), soft_wrap=False, width=None if out.is_terminal else 10_000)


def _tree(type_name: str, obj: Json) -> Tree:
    lineage = obj["lineage"]
    title = f" {_as_json(obj['title'])}" if obj["title"] not in (None, obj["key"]) else ""
    tree = Tree(Text(f"{type_name} {obj['key']}{title}", "bold"))
    existence = lineage["existence"]["source"]
    branch = tree.add(Text(f"exists through {_describe_source(existence)}"))
    _add_origins(branch, "rows decided by", existence.get("rowOrigins"))
    for prop in lineage["properties"]:
        value = "(removed)" if prop["removed"] else _as_json(prop["value"])
        branch = tree.add(Text.assemble((prop["name"], "bold"), " = ", (value, "green")))
        branch.add(Text(f"from {_describe_source(prop['source'], prop['column'])}"))
        for line in (*steps.lag_lines(prop["source"]), *steps.step_lines(prop)):
            branch.add(Text(line))
        _add_origins(branch, "originates in", prop["origins"])
        if replaced := prop["replaced"]:
            source = _describe_source(replaced["source"], replaced["column"])
            branch.add(Text(f"replaces {_as_json(replaced['value'])} from {source}"))
        if times := prop["resolution"]:
            branch.add(
                Text(f"most recent of: row {times['sourceAt'] or 'without a time'}, edit {times['editedAt']}")
            )
    links = obj["links"]
    for link in links["nodes"]:
        target = f" -> {link['target']['key']} {_as_json(link['target']['title'])}"
        branch = tree.add(Text.assemble((link["linkType"]["name"], "bold"), target))
        branch.add(Text(f"from {_describe_source(link['lineage']['existence']['source'])}"))
    if more := links["totalCount"] - len(links["nodes"]):
        tree.add(Text(f"and {more:,} more links"))
    _add_credits(tree, obj)
    if lineage["restricted"]:
        tree.add(Text(f"hidden datasets, runs and actions: {lineage['restricted']:,}"))
    return tree


def _add_credits(tree: Tree, obj: Json) -> None:
    """Say once for each version that the tree cites, and for those upstream of them, how its rows arrived."""
    properties = obj["lineage"]["properties"]
    cited = [
        obj["lineage"]["existence"],
        *properties,
        *(prop["replaced"] for prop in properties if prop["replaced"]),
        *(link["lineage"]["existence"] for link in obj["links"]["nodes"]),
    ]
    lines = [
        f"{_name_version(version)}: {credits.describe_credit(version)}"
        for part in cited
        if (version := part["source"].get("datasetVersion"))
    ]
    for version in (version for prop in properties for version in prop["inputVersions"]):
        # Which of an upstream version's rows went into a value is not known, so each sync behind it is named.
        if [load["number"] for load in version["loadedIn"]] == [version["number"]]:
            lines.append(f"{_name_version(version)}: {credits.describe_credit(version)}")
        elif version["loadedIn"]:
            ways = (
                f"{credits.describe_credit(load)} (version {load['number']})" for load in version["loadedIn"]
            )
            lines.append(f"{_name_version(version)}, as an input: {', or '.join(ways)}")
    if lines:
        branch = tree.add(Text("how the rows arrived"))
        for line in dict.fromkeys(lines):
            branch.add(Text(line))


def _name_version(version: Json) -> str:
    return f"{version['dataset']['name']} version {version['number']}"


def _as_json(value: Json) -> str:
    return json.dumps(value, ensure_ascii=False)


def _add_origins(branch: Tree, label: str, origins: Json) -> None:
    if origins and (origins["columns"] or origins["restricted"] or not origins["complete"]):
        names = [f"{column['dataset']['name']}.{column['name']}" for column in origins["columns"]]
        names += [plural(origins["restricted"], "hidden column")] if origins["restricted"] else []
        more = [] if origins["complete"] else ["and maybe more: a step has no column lineage"]
        branch.add(Text.assemble(f"{label} ", (", ".join(names + more), "cyan")))


def _describe_source(source: Json, column: Json = None) -> str:
    version = source.get("datasetVersion")
    where = _name_version(version) if version else ""
    cell = f", column {column['name']}" if column else ""
    match source["kind"]:
        case "PROJECTION" if not version:
            return f"a hidden dataset (projection {source['projection']['name']})"
        case "PROJECTION":
            return f"{where}, line {source['row']['line']}{cell} (projection {source['projection']['name']})"
        case "TELEMETRY" if version:
            return f"the latest telemetry point in {where}{cell}"
        case "TELEMETRY" if source["projection"]:
            return "the latest telemetry point in a hidden dataset"
        case "IDENTITY":
            return "the primary key"
    commit = source["commit"]
    what = "an edit" if source["kind"] == "EDIT" else "the latest telemetry point, posted"
    by = f" by {commit['requestedBy']['name']}" if commit["requestedBy"] else ""
    action = f" (action {commit['action']['action']})" if commit["action"] else ""
    return f"{what}{by} at {commit['committedAt'][:19].replace('T', ' ')} UTC{action}"
