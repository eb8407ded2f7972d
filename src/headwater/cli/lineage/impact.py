"""The command `impact`, which reports what a change to a dataset or a column would affect."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Annotated

import typer

from headwater.calls.impact import load_impact
from headwater.cli.reports import CHECK_FAILED, AsFormat, Format, label, printable, show
from headwater.cli.running import As, err, run_anywhere
from headwater.formats.review.wording import listed
from headwater.importers.options import Namespace
from headwater.model.catalog.labels import Owner, assets_by_owner
from headwater.model.catalog.names import AssetKind
from headwater.model.lineage.impact import Gap
from headwater.model.syncs.tables import Json
from headwater.model.wording import plural

_FAILURES = {"BREAKS": "breaks", "BLOCKED": "blocked", "UNKNOWN": "could not tell"}
_GAPS = {
    Gap.DEPTH: "more lies beyond --depth",
    Gap.LIMIT: "a limit cut the walk off",
    Gap.HIDDEN: "hidden assets are affected",
    Gap.COLUMNS_UNKNOWN: "a step has no column lineage",
    Gap.UNTRACED: "something that may read it was not understood",
}
_FIELDS = ("kind", "namespace", "name", "depth", "effect", "flows", "columns", "properties", "tags")
_MAX_INDENTS = 40
_MAX_BLIND_SPOTS = 20
_MOST_NAMED = 5


def impact(
    dataset: Annotated[str, typer.Argument(help="The dataset that is to change.")],
    column: Annotated[str | None, typer.Argument(help="Only this column of it.")] = None,
    namespace: Namespace = None,
    depth: Annotated[int | None, typer.Option(min=0, max=10**9, metavar="N", help="The most hops.")] = None,
    how: AsFormat = Format.TREE,
    fail_on: Annotated[
        list[str] | None,
        typer.Option(
            metavar="TAG",
            help="Exit with 3 if an asset with this tag is affected, or a gap may hide one. Can be repeated.",
        ),
    ] = None,
    acting_as: As = None,
    allow_gaps: Annotated[
        bool,
        typer.Option(
            "--allow-gaps", help="With --fail-on, let an answer with gaps pass. They are still shown."
        ),
    ] = False,
    drop: Annotated[
        bool,
        typer.Option(
            "--drop",
            help="The column is to be dropped or renamed. Also list what then fails although none of its values "
            "reach it, such as the readers of a view that selects it. --fail-on counts those too.",
        ),
    ] = False,
) -> None:
    """Show what a change to a dataset or a column affects."""
    report = run_anywhere(
        lambda backend: load_impact(backend, dataset, column, namespace, depth, fail_on or (), drop),
        acting_as,
    )
    show(
        how,
        report,
        lambda: [
            *_tree(report),
            *_failures(report),
            *_whom_to_tell(report),
            *_blind_spots(report),
            _verdict(report),
        ],
        lambda: _rows(report),
    )
    if how is Format.CSV and report["gaps"]:
        for line in (*_blind_spots(report), _verdict(report)):
            err.print(printable(line), style="yellow")
    if fail_on:
        _check(report, fail_on, allow_gaps)


def _failures(report: Json) -> list[str]:
    namespace = report["start"]["namespace"]
    lines = [
        f"  {label(asset, namespace)}: {_FAILURES[asset['outcome']]}. {asset['reason']}"
        for asset in report.get("failing", ())
    ]
    return ["Dropping it also affects:", *lines] if lines else []


def _rows(report: Json) -> list[list[str | int]]:
    failing = (
        dict.fromkeys(_FIELDS, "") | asset | {"effect": asset["outcome"]}
        for asset in report.get("failing", ())
    )
    rows = [[asset[key] for key in _FIELDS] for asset in (*report["affected"], *failing)]
    return [
        list(_FIELDS),
        *([", ".join(cell) if isinstance(cell, list) else cell for cell in row] for row in rows),
    ]


def _tree(report: Json) -> list[str]:
    start = report["start"]
    children = defaultdict(list)
    depths = {asset["id"]: asset["depth"] for asset in report["affected"]}
    for asset in report["affected"]:
        # The start is listed too if the change comes back to it. Comparing depths keeps cycles out of the tree.
        has_parent = depths.get(asset["via"], asset["depth"]) < asset["depth"]
        children[asset["via"] if has_parent else None].append(asset)

    def branches(parent: str | None, indent: str) -> list[tuple[Json, str, bool]]:
        return [(asset, indent, place == 0) for place, asset in enumerate(reversed(children[parent]))]

    lines = [label(start, start["namespace"]) + (f".{start['column']}" if start["column"] else "")]
    lines[0] += _describe_usage(start["usage"])
    waiting = branches(None, "")
    while waiting:
        asset, indent, last = waiting.pop()
        lines.append(
            f"{indent}{'└── ' if last else '├── '}{label(asset, start['namespace'])}{_describe_effect(asset)}"
        )
        deeper = "" if len(indent) >= 4 * _MAX_INDENTS else "    " if last else "│   "
        waiting += branches(asset["id"], indent + deeper)
    return lines


def _describe_effect(affected: Json) -> str:
    changed = ", ".join(affected["columns"] + affected["properties"])
    flows = ", ".join(flow.lower().replace("_", " ") for flow in affected["flows"])
    effect = {"VALUES": f"values of {changed}" if changed else "values", "ROWS": "rows"}
    effect["REFERENCE"] = "names it, but nothing flows (reference)"
    tags = "".join(f" #{tag}" for tag in affected["tags"])
    usage = _describe_usage(affected["usage"])
    return f": {effect.get(affected['effect'], 'no column lineage')}{f' ({flows})' if flows else ''}{tags}{usage}"


def _describe_usage(usage: Json) -> str:
    """Say how much a dataset or column is read, or nothing where no query history covers it."""
    if usage is None:
        return ""
    if not usage["reads"]:
        return " [not read]" if usage["complete"] else " [may be read]"
    reads = f"{'' if usage['complete'] else 'at least '}{plural(usage['reads'], 'read')}"
    readers = f" by {plural(usage['readers'], 'user')}" if usage["readers"] else ""
    last = f", last on {usage['lastReadAt'][:10]}" if usage["lastReadAt"] else ""
    return f" [{reads}{readers}{last}]"


def _whom_to_tell(report: Json) -> list[str]:
    """Return a line for each owner with their affected assets, and one for the checks that the change reaches."""
    home = report["start"]["namespace"]
    owned = [
        ([Owner(**owner) for owner in asset["owners"]], label(asset, home)) for asset in report["affected"]
    ]
    lines = [f"Tell {owner}: {listed(names, _MOST_NAMED)}" for owner, names in assets_by_owner(owned)]
    if names := list(dict.fromkeys(check["name"] for check in report["checks"])):
        lines.append(f"It reaches {plural(len(names), 'check')}: {listed(names, _MOST_NAMED)}")
    return lines


def _blind_spots(report: Json) -> list[str]:
    """Return a line for each reason behind the gaps: where it is, what was not understood, and the fix."""
    lines = []
    for spot in report["blindSpots"][:_MAX_BLIND_SPOTS]:
        asset = spot["asset"] and label(spot["asset"], report["start"]["namespace"])
        origin = spot["origin"] and spot["origin"] + (f":{spot['span']['line']}" if spot["span"] else "")
        where = f"{f' at {asset}' if asset else ''}{f' ({origin})' if origin else ''}"
        lines.append(f"Blind spot{where}: {spot['message']}")
    if (more := len(report["blindSpots"]) - len(lines)) > 0:
        lines.append(f"... and {more:,} more. --format json lists them.")
    return lines


def _verdict(report: Json) -> str:
    kinds = Counter(asset["kind"] for asset in report["affected"])
    counts = ", ".join(plural(kinds[kind], kind.label) for kind in AssetKind if kinds[kind])
    usage = report["start"]["usage"]
    if report["complete"] and not counts and usage and (usage["reads"] or not usage["complete"]):
        return f"No asset is affected, but the query history {'reads' if usage['reads'] else 'may read'} it."
    if report["complete"]:
        return f"Affects {counts}." if counts else "Nothing is affected."
    gaps = "; ".join(_GAPS[gap] for gap in report["gaps"])
    return f"Affects {counts}, but the answer has gaps: {gaps}." if counts else f"Could not tell: {gaps}."


def _check(report: Json, tags: Sequence[str], allow_gaps: bool) -> None:
    """Exit with CHECK_FAILED if an affected asset has one of the tags, or a gap may hide one."""
    gaps = dict.fromkeys(spot["gap"] for spot in report["blindSpots"] if not (spot["atLeaf"] or allow_gaps))
    faults = [
        f"{label(asset)} is affected, and has the tag {tag!r}"
        for asset in (*report["affected"], *report.get("failing", ()))
        for tag in tags
        if tag in asset["tags"]
    ] + [f"the answer has a gap: {_GAPS[gap]}" for gap in gaps]
    for fault in faults:
        err.print(printable(f"Failed: {fault}."), style="red")
    if faults:
        raise typer.Exit(CHECK_FAILED)
