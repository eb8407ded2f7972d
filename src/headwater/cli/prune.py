"""The command `prune`, which drops the rows of old dataset versions."""

from typing import Annotated

import typer

from headwater.cli.running import out, run
from headwater.importers.options import Namespace
from headwater.model.wording import plural
from headwater.writing.writer import Writer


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
    from headwater.writing.syncs import pruning

    async def report(writer: Writer) -> None:
        verb, total = "Would drop" if dry_run else "Dropped", 0
        async for pruned in pruning.prune(
            writer, dataset, namespace, keep_versions=keep_versions, keep_days=keep_days, dry_run=dry_run
        ):
            total += pruned.rows
            rows, versions = plural(pruned.rows, "row"), plural(pruned.versions, "version")
            out.print(f"{verb} {rows} of {pruned.dataset.name}, from {versions}.")
        if not total:
            out.print("Nothing to prune: every stored row is kept. See --keep-versions and --keep-days.")

    run(report)
