"""The command `prune`, which drops the rows of old dataset versions."""

from typing import Annotated

import typer

from headwater.cli.running import out, run_anywhere
from headwater.importers.options import Namespace
from headwater.model.wording import plural


def prune(
    dataset: Annotated[str | None, typer.Argument(help="One dataset. The default is all.")] = None,
    namespace: Namespace = None,
    keep_versions: Annotated[
        int | None,
        typer.Option(
            metavar="N", min=1, max=10**9, help="Keep the newest N. Default: HEADWATER_KEEP_VERSIONS."
        ),
    ] = None,
    keep_days: Annotated[
        float | None,
        typer.Option(
            metavar="D", min=0, help="Keep those current in the last D days. Default: HEADWATER_KEEP_DAYS."
        ),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would go.")] = False,
) -> None:
    """Drop the rows of old versions. Their records and lineage stay, as do rows that explain a current value."""
    from headwater.calls.datasets import prune_versions

    dropped = []

    def report(name: str, versions: int, rows: int) -> None:
        dropped.append(rows)
        verb = "Would drop" if dry_run else "Dropped"
        out.print(f"{verb} {plural(rows, 'row')} of {name}, from {plural(versions, 'version')}.")

    asked = dataset, namespace, keep_versions, keep_days, dry_run
    run_anywhere(lambda backend: prune_versions(backend, *asked, report))
    if not any(dropped):
        out.print("Nothing to prune: every stored row is kept. See --keep-versions and --keep-days.")
