"""The command `unused`, which lists the datasets and columns that nothing reads."""

from datetime import UTC, datetime
from itertools import groupby, pairwise
from typing import Annotated

import typer

from headwater.calls.reports import load_unused
from headwater.cli.reports import AsFormat, Format, label, show
from headwater.cli.running import As, run_anywhere
from headwater.model.syncs.tables import Json
from headwater.model.usage.usage import Omission, describe_period
from headwater.model.wording import cut, listed, plural

_REASONS = {
    Omission.NOT_COVERED: "not covered by any history, or stored after its last import",
    Omission.HAS_DEPENDENTS: "read or named by other assets",
    Omission.BLIND_SPOT: "with blind spots",
    Omission.COLUMNS_UNKNOWN: "in a dataset that a step without column lineage reads",
    Omission.UNCLEAR_STATEMENT: "named by a statement that was not fully understood",
    Omission.UNREADABLE_STATEMENT: "a statement that could not be read may read anything",
}
_MOST_STATEMENTS = 5


def unused(
    namespace: Annotated[
        str | None, typer.Option(metavar="NS", help="Only this namespace's datasets.")
    ] = None,
    since: Annotated[
        datetime | None,
        typer.Option(
            formats=["%Y-%m-%d", "%Y-%m-%dT%H:%M", "%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M:%S%z"],
            metavar="TIME",
            help="Leave out the statements that last ran before this day or time, in UTC.",
        ),
    ] = None,
    how: AsFormat = Format.TREE,
    acting_as: As = None,
) -> None:
    """List the datasets and columns that nothing reads, by the query history that is imported."""
    start = since.replace(tzinfo=since.tzinfo or UTC).isoformat() if since else None
    found = run_anywhere(lambda backend: load_unused(backend, namespace, start), acting_as)
    show(how, found, lambda: _lines(found), lambda: _rows(found))


def _time(text: str | None) -> datetime | None:
    return datetime.fromisoformat(text) if text else None


def _coverage(periods: list[Json]) -> list[str]:
    lines = []
    for (namespace, database, source), own in groupby(periods, lambda period: tuple(period.values())[:3]):
        where = label({"kind": "DATASET", "namespace": namespace, "name": database or "the datasets"})
        ends = [(_time(period["since"]), _time(period["until"])) for period in own]
        lines.append(f"The history of {where} ({source.lower()}) is {describe_period(*ends[0])}")
        for before, after in pairwise(ends):
            lines.append(f"  then has a gap, {describe_period(before[1], after[0])}")
            lines.append(f"  and goes on {describe_period(*after)}")
    return lines


def _lines(found: Json) -> list[str]:
    if not found["periods"]:
        return [
            "No query history covers these datasets in that time. Check --namespace and --since, or import one "
            "with `headwater import queries`."
        ]
    datasets = [f"  {label(node['dataset'])}" for node in found["nodes"] if not node["column"]]
    columns = [node for node in found["nodes"] if node["column"]]
    lines = [*_coverage(found["periods"]), f"Unused datasets: {len(datasets):,}", *datasets]
    lines.append(f"Unused columns of other datasets: {len(columns):,}")
    lines += (f"  {label(node['dataset'])}: {node['column']['name']}" for node in columns)
    lines += ["Nothing reads these, but something may still write them."] if found["nodes"] else []
    lines += ["Not listed, since they may be read:"] if found["leftOut"] else []
    for left in found["leftOut"]:
        counts = [plural(left[f"{noun}s"], noun) for noun in ("dataset", "column") if left[f"{noun}s"]]
        lines.append(f"  {listed(counts)}: {_REASONS[left['reason']]}")
    for statement in (found["unreadable"] or [])[:_MOST_STATEMENTS]:
        ran = (
            f", last run {statement['lastRunAt'][:16].replace('T', ' ')} UTC"
            if statement["lastRunAt"]
            else ""
        )
        lines.append(f"Could not be read{ran}: {cut(statement['sql'])}")
    if undefined := [label(dataset) for dataset in found["undefined"]]:
        lines.append(
            f"Statements read {listed(undefined)}, which nothing defines. If one is a view, what it reads may be "
            "listed here. Import the definitions, and then any history again."
        )
    return lines


def _rows(found: Json) -> list[list[str | int]]:
    rows: list[list[str | int]] = [["namespace", "dataset", "column", "history"]]
    for node in found["nodes"]:
        namespace, name = node["dataset"]["namespace"], node["dataset"]["name"]
        database = name.split(".")[0].casefold() if name.count(".") > 1 else ""
        covered = (
            describe_period(_time(period["since"]), _time(period["until"]))
            for period in found["periods"]
            if (period["namespace"], (period["database"] or "").casefold()) == (namespace, database)
        )
        rows.append([namespace, name, node["column"]["name"] if node["column"] else "", "; ".join(covered)])
    return rows
