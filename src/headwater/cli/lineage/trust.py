"""The command `trust`, which lists what is wrong upstream of an asset, a column or one value."""

from typing import Annotated

import typer

from headwater.calls.trust import load_trust
from headwater.cli.reports import CHECK_FAILED, AsFormat, Format, label, show
from headwater.cli.running import As, run_anywhere
from headwater.importers.options import Namespace
from headwater.model.catalog.labels import Owner
from headwater.model.catalog.names import DEFAULT_NAMESPACE, AssetKind
from headwater.model.syncs.tables import Json
from headwater.model.trust.troubles import TroubleKind
from headwater.model.wording import plural

_EFFECTS = {"VALUES": "", "ROWS": "(rows only) ", "UNKNOWN": "(may bear on it) "}
_LONGEST_MESSAGE = 300


def trust(
    names: Annotated[
        list[str],
        typer.Argument(
            metavar="ASSET [COLUMN] | TYPE KEY PROPERTY",
            help="A dataset, dashboard or other asset; a dataset and its column; or one property of one object.",
        ),
    ],
    kind: Annotated[
        AssetKind | None,
        typer.Option(
            case_sensitive=False, help="The asset's kind. By default a dataset is looked for first."
        ),
    ] = None,
    namespace: Namespace = None,
    how: AsFormat = Format.TREE,
    fail: Annotated[
        bool, typer.Option("--fail", help="Exit with 3 if something is wrong, or a blind spot may hide that.")
    ] = False,
    acting_as: As = None,
) -> None:
    """Show the failed checks, failed runs and out-of-date datasets upstream, nearest to the source first."""
    if len(names) > 3:
        raise typer.BadParameter(
            "Give ASSET, DATASET COLUMN, or TYPE KEY PROPERTY. Quote a name that has spaces."
        )
    report = run_anywhere(
        lambda backend: load_trust(backend, names[0], names[1:], kind, namespace), acting_as
    )
    show(how, report, lambda: [*_lines(report), *_related(report), *_verdict(report)], lambda: _rows(report))
    if fail and not (report["ok"] and report["complete"]):
        raise typer.Exit(CHECK_FAILED)


def _is_clear(report: Json) -> bool:
    return bool(report["complete"] and not report["relatedChecks"])


def _time(trouble: Json) -> str:
    return (trouble["check"] or {}).get("at") or (trouble["run"] or {}).get("endedAt") or ""


def _problem(trouble: Json) -> str:
    """Say in a sentence what is wrong."""
    check, run = trouble["check"], trouble["run"]
    when = f" at {time[:16].replace('T', ' ')} UTC" if (time := _time(trouble)) else ""
    if check:
        verb = "warned" if trouble["kind"] == TroubleKind.WARNED_CHECK else "failed"
        rows = f" on {plural(int(check['failures']), 'row')}" if check["failures"] else ""
        return _with_message(
            f"The check {check['name']} {verb}{rows}{when}.", None if rows else check["message"]
        )
    if run:
        what = f"A run of {run['pipeline']['name']}" if run.get("pipeline") else "The last sync"
        return _with_message(f"{what} failed{when}.", run["error"])
    return "It is out of date."


def _with_message(sentence: str, message: str | None) -> str:
    words = " ".join((message or "").split())
    return f"{sentence} {words[:_LONGEST_MESSAGE]}{'…' if words[_LONGEST_MESSAGE:] else ''}".rstrip()


def _column(trouble: Json) -> str:
    return str(trouble["check"]["column"]["name"]) if trouble["check"] and trouble["check"]["column"] else ""


def _owners(trouble: Json) -> str:
    return ", ".join(str(Owner(**owner)) for owner in trouble["asset"]["owners"])


def _lines(report: Json) -> list[str]:
    lines, last = [], None
    home = report["troubles"][-1]["asset"]["namespace"] if report["troubles"] else DEFAULT_NAMESPACE
    for trouble in report["troubles"]:
        if trouble["asset"] != last:
            last, owners = trouble["asset"], _owners(trouble)
            lines.append(label(last, home) + (f", owned by {owners}" if owners else ""))
        column = f"{name}: " if (name := _column(trouble)) else ""
        lines.append(f"  {_EFFECTS[trouble['effect']]}{column}{_problem(trouble)}")
    return lines


def _related(report: Json) -> list[str]:
    lines = [
        f"  {check['name']} on {label(check['asset'], check['asset']['namespace'])}"
        for check in report["relatedChecks"]
    ]
    return ["These checks failed elsewhere, on data from the same columns:", *lines] if lines else []


def _verdict(report: Json) -> list[str]:
    wrong = sum(trouble["kind"] != TroubleKind.WARNED_CHECK for trouble in report["troubles"])
    passed, not_run = report["passedChecks"], report["checksNotRun"]
    if report["ok"]:
        lines = ["Nothing is known to be wrong." if _is_clear(report) else "Could not tell."]
    else:
        hidden = f", of which {report['restricted']:,} hidden from you" if report["restricted"] else ""
        lines = [f"Not sound: {plural(wrong + report['restricted'], 'trouble')}{hidden}."]
    if passed or not_run or report["ok"]:
        unknown = f", and {not_run:,} had no result" if not_run else ""
        lines[0] += (
            f" {plural(passed, 'check')} passed on the way{unknown}."
            if passed or not_run
            else " No check has passed on the way."
        )
    if not report["complete"]:
        lines.append(
            "Something that was not understood writes a dataset on the way, so there may be more upstream."
        )
    return lines


def _rows(report: Json) -> list[list[str | int]]:
    rows: list[list[str | int]] = [
        ["trouble", "namespace", "name", "column", "effect", "at", "problem", "owners"]
    ]
    for trouble in report["troubles"]:
        place = trouble["asset"]["namespace"], trouble["asset"]["name"], _column(trouble)
        rows.append(
            [trouble["kind"], *place, trouble["effect"], _time(trouble), _problem(trouble), _owners(trouble)]
        )
    for check in report["relatedChecks"]:
        place = check["asset"]["namespace"], check["asset"]["name"], _column({"check": check})
        rows.append(["RELATED_CHECK", *place, "", check["at"], f"The check {check['name']} failed.", ""])
    if report["restricted"]:
        rows.append(
            ["HIDDEN", "", "", "", "", "", f"{plural(report['restricted'], 'trouble')} hidden from you.", ""]
        )
    return rows
