"""The command `health`, which reports faults in the lineage graph."""

from itertools import groupby
from typing import Annotated

import typer

from headwater.calls.reports import load_health
from headwater.cli.reports import CHECK_FAILED, AsFormat, Format, label, show
from headwater.cli.running import As, err, run_anywhere
from headwater.model.catalog.health import FindingKind
from headwater.model.syncs.tables import Json
from headwater.model.wording import plural

# For each kind of finding: its heading, and the template of its lines.
_WORDING = {
    FindingKind.DROPPED_COLUMN: ("Readers of dropped columns", "reads {related}.{column}"),
    FindingKind.DROPPED_ASSET: ("Readers of dropped assets", "reads {related}"),
    FindingKind.IMPORT_FAILED: (
        "Failed imports",
        "failed at {since} UTC, so its lineage may be old. {error}",
    ),
    FindingKind.IMPORT_OVERDUE: (
        "Late imports",
        "was due at {since} UTC. Check that a server runs schedules.",
    ),
    FindingKind.CYCLE: ("Cycles", "is in a cycle with {related}"),
    FindingKind.MASS_REMOVAL: (
        "Mass removals",
        "lost over half of its rows in version {version}, at {since} UTC",
    ),
    FindingKind.STALE_SOURCE: ("Stale sources", "was last written at {since} UTC"),
    FindingKind.COLUMNS_UNKNOWN: ("Steps without column lineage", "reads {related}"),
    FindingKind.OUT_OF_DATE: ("Out of date", "lags behind {related}"),
}


def health(
    stale_after: Annotated[
        int,
        typer.Option(min=0, metavar="HOURS", help="The age at which a dataset without a schedule is stale."),
    ] = 168,
    how: AsFormat = Format.TREE,
    fail_on: Annotated[
        list[FindingKind] | None,
        typer.Option(case_sensitive=False, help="Exit with 3 on a finding of this kind. Can be repeated."),
    ] = None,
    acting_as: As = None,
) -> None:
    """Find readers of dropped columns, failed imports, cycles, mass removals, old data and missing column lineage."""
    findings = run_anywhere(lambda backend: load_health(backend, stale_after), acting_as)
    show(how, findings, lambda: _lines(findings), lambda: _rows(findings))
    if failed := sum(finding["kind"] in (fail_on or ()) for finding in findings):
        err.print(f"Failed: {plural(failed, 'finding')} of a kind in --fail-on.", style="red")
        raise typer.Exit(CHECK_FAILED)


def _problem(finding: Json) -> str:
    subject = finding["asset"]
    # A dataset that is out of date is related to itself if its own lineage has changed.
    lags = finding["kind"] == FindingKind.OUT_OF_DATE
    related = (
        "its own SQL" if lags and asset == subject else label(asset, subject["namespace"])
        for asset in finding["related"]
    )
    return (
        _WORDING[finding["kind"]][1]
        .format(
            related=", ".join(related) or "hidden assets",
            column=finding["column"] and finding["column"]["name"],
            version=finding["version"] and finding["version"]["number"],
            since=(finding["since"] or "")[:16].replace("T", " "),
            error=" ".join(((finding["run"] or {}).get("error") or "").split()),
        )
        .strip()
    )


def _lines(findings: list[Json]) -> list[str]:
    lines = []
    for kind, of_kind in groupby(findings, key=lambda finding: finding["kind"]):
        found = [f"  {label(finding['asset'])} {_problem(finding)}" for finding in of_kind]
        lines += [f"{_WORDING[kind][0]}: {len(found):,}", *found]
    return lines or ["No faults found."]


def _rows(findings: list[Json]) -> list[list[str | int]]:
    return [
        ["finding", "kind", "namespace", "name", "problem"],
        *([finding["kind"], *finding["asset"].values(), _problem(finding)] for finding in findings),
    ]
