"""The tree that `explain` prints."""

from rich.text import Text
from rich.tree import Tree

from headwater.cli.reports import printable
from headwater.cli.values import as_json
from headwater.formats.objects import credits, steps
from headwater.formats.objects.sources import describe_source, name_version
from headwater.formats.objects.times import show_time
from headwater.model.syncs.tables import Json
from headwater.model.wording import plural


def explanation_tree(heading: str, lineage: Json, links: Json = None) -> Tree:
    """Draw an object's `...Lineage`, and its links if they are given."""
    tree = Tree(Text(printable(heading), "bold"))
    existence = lineage["existence"]["source"]
    branch = _add(tree, f"exists through {describe_source(existence)}")
    _add_origins(branch, "rows decided by", existence.get("rowOrigins"))
    for prop in lineage["properties"]:
        _add_property(tree, prop)
    linked = links["nodes"] if links else []
    for link in linked:
        target = f" -> {link['target']['key']} {as_json(link['target']['title'])}"
        branch = _add(tree, (link["linkType"]["name"], "bold"), target)
        _add_source(branch, link["lineage"]["targetKey"])
        _add_losers(branch, link["lineage"]["targetKey"])
    if links and (more := links["totalCount"] - len(linked)):
        _add(tree, f"and {more:,} more links")
    _add_credits(tree, lineage, [link["lineage"]["targetKey"] for link in linked])
    if lineage["restricted"]:
        _add(tree, f"hidden datasets, runs and actions: {lineage['restricted']:,}")
    return tree


def _add(tree: Tree, *parts: str | tuple[str, str]) -> Tree:
    """Add a line of texts, each with a style or without. None of them can steer the terminal."""
    styled = ((part, "") if isinstance(part, str) else part for part in parts)
    return tree.add(Text.assemble(*((printable(text), style) for text, style in styled)))


def _add_property(tree: Tree, prop: Json) -> None:
    value = "(removed)" if prop["removed"] else as_json(prop["value"])
    branch = _add(tree, (prop["name"], "bold"), " = ", (value, "green"))
    _add_source(branch, prop)
    for line in (*steps.lag_lines(prop["source"]), *steps.step_lines(prop)):
        _add(branch, line)
    _add_origins(branch, "originates in", prop["origins"])
    _add_losers(branch, prop)
    if times := prop["resolution"]:
        _add(branch, f"most recent of: row {times['sourceAt'] or 'without a time'}, edit {times['editedAt']}")


def _add_source(branch: Tree, decision: Json) -> None:
    """Say where a value comes from, and since when it is what it is unless that is the time of its own edit."""
    source, since = decision["source"], decision["changedAt"]
    _add(branch, f"from {describe_source(source, decision['column'])}")
    if source["kind"] == "IDENTITY" or (
        source["kind"] == "EDIT" and source["commit"]["committedAt"] == since
    ):
        return
    _add(branch, f"unchanged since {show_time(since)}" if since else "when it last changed is not known")


def _add_losers(branch: Tree, decision: Json) -> None:
    for lost in decision["candidates"]:
        verb = "replaces" if lost == decision["replaced"] else "wins over"
        _add(
            branch, f"{verb} {as_json(lost['value'])} from {describe_source(lost['source'], lost['column'])}"
        )


def _add_origins(branch: Tree, label: str, origins: Json) -> None:
    if origins and (origins["columns"] or origins["restricted"] or not origins["complete"]):
        names = [f"{column['dataset']['name']}.{column['name']}" for column in origins["columns"]]
        names += [plural(origins["restricted"], "hidden column")] if origins["restricted"] else []
        more = [] if origins["complete"] else ["and maybe more: a step has no column lineage"]
        _add(branch, f"{label} ", (", ".join(names + more), "cyan"))


def _add_credits(tree: Tree, lineage: Json, links: list[Json]) -> None:
    """Say once for each version that the tree cites, and for those upstream of them, how its rows arrived."""
    properties = lineage["properties"]
    decisions = [*properties, *links]
    cited = [lineage["existence"], *decisions, *(lost for won in decisions for lost in won["candidates"])]
    lines = [
        f"{name_version(version)}: {credits.describe_credit(version)}"
        for part in cited
        if (version := part["source"].get("datasetVersion"))
    ]
    for version in (version for prop in properties for version in prop["inputVersions"]):
        # Which of an upstream version's rows went into a value is not known, so each sync behind it is named.
        if [load["number"] for load in version["loadedIn"]] == [version["number"]]:
            lines.append(f"{name_version(version)}: {credits.describe_credit(version)}")
        elif version["loadedIn"]:
            ways = (
                f"{credits.describe_credit(load)} (version {load['number']})" for load in version["loadedIn"]
            )
            lines.append(f"{name_version(version)}, as an input: {', or '.join(ways)}")
    if lines:
        branch = _add(tree, "how the rows arrived")
        for line in dict.fromkeys(lines):
            _add(branch, line)
