"""The commands `diff`, which compares two versions of a dataset, and `revert`, which goes back to one."""

from functools import partial
from typing import Annotated

import typer

from headwater.calls.reports import load_diff
from headwater.cli.output import describe_counts, watch_sync
from headwater.cli.reports import AsFormat, Format, show
from headwater.cli.running import AllowRemoval, As, run_anywhere
from headwater.cli.values import as_json, before_and_after
from headwater.importers.options import Namespace
from headwater.model.syncs.tables import Cells, Json
from headwater.model.wording import cut
from headwater.writing.writer import Backend

_SHOWN_TO_PEOPLE = 50
_MOST = 10**9

Dataset = Annotated[str, typer.Argument(help="The dataset's name.")]


def diff(
    dataset: Dataset,
    start: Annotated[
        int | None,
        typer.Argument(
            metavar="[FROM]", min=1, max=_MOST, help="A version. The default is the one before TO."
        ),
    ] = None,
    end: Annotated[
        int | None,
        typer.Argument(metavar="[TO]", min=1, max=_MOST, help="A version. The default is the latest."),
    ] = None,
    *,
    namespace: Namespace = None,
    limit: Annotated[
        int | None,
        typer.Option(
            metavar="N", min=0, max=_MOST, help="List N rows. The default is 50, and all in JSON and CSV."
        ),
    ] = None,
    how: AsFormat = Format.TREE,
    acting_as: As = None,
) -> None:
    """List the rows that were added, changed and removed between two versions of a dataset."""
    first = limit if limit is not None else _SHOWN_TO_PEOPLE if how is Format.TREE else _MOST
    report = run_anywhere(
        lambda backend: load_diff(backend, dataset, namespace, start, end, first), acting_as
    )
    show(how, report, lambda: diff_lines(report), lambda: _rows(report))


def diff_lines(report: Json) -> list[str]:
    counts = report["added"], report["changed"], report["removed"]
    span = f"version {report['from']} to {report['to']}" if report["from"] else f"version {report['to']}"
    lines = [f"{report['dataset']}, {span}: {describe_counts(*counts)}.", *map(_line, report["rows"])]
    if left_out := sum(counts) - len(report["rows"]):
        lines.append(f"... and {left_out:,} more. See --limit.")
    if report["hiddenColumns"]:
        lines.append(f"Not compared, for lack of a clearance: {', '.join(report['hiddenColumns'])}.")
    if report["added"] and report["removed"] and not report["keyColumns"]:
        lines.append("No key pairs the rows, so a changed row shows as removed and added.")
    return lines


def _line(change: Json) -> str:
    before, after = change["before"], change["after"]
    if before is None or after is None:
        sign, cells = ("+", after) if before is None else ("-", before)
        text = ", ".join(f"{name}: {cut(_cell(cells, name))}" for name in cells)
    else:
        differing = (name for name in before | after if _cell(before, name) != _cell(after, name))
        pairs = (f"{name}: {before_and_after(_cell(before, name), _cell(after, name))}" for name in differing)
        sign, text = "~", ", ".join(pairs)
    return f"{sign} {text}" if change["key"] is None else f"{sign} {change['key']}  {text}"


def _cell(cells: Cells, name: str) -> str:
    return as_json(cells[name]) if name in cells else "(no cell)"


def _rows(report: Json) -> list[list[str | int]]:
    def cells(side: Cells | None) -> str:
        return "" if side is None else as_json(side)

    return [
        ["change", "key", "before", "after"],
        *(
            [row["kind"], row["key"] or "", cells(row["before"]), cells(row["after"])]
            for row in report["rows"]
        ),
    ]


def revert(
    dataset: Dataset,
    version: Annotated[int, typer.Argument(min=1, max=_MOST, help="The number of the version to restore.")],
    namespace: Namespace = None,
    allow_removal: AllowRemoval = False,
) -> None:
    """Make a new version of a dataset with the rows of an earlier one, and update the objects made from them."""
    from headwater.calls.datasets import revert_dataset

    async def start(backend: Backend) -> bool:
        work = partial(revert_dataset, backend, dataset, namespace, version, allow_removal=allow_removal)
        return await watch_sync(dataset, None, work, restored=version)

    if not run_anywhere(start):
        raise typer.Exit(1)
