"""The command `export`, which prints lineage in other tools' formats."""

from typing import Annotated

import typer

from headwater.calls.exports import Format as Format
from headwater.calls.exports import export_lineage
from headwater.cli.running import As, err, print_bytes, run_anywhere
from headwater.importers.options import Namespace

Depth = Annotated[int | None, typer.Option(metavar="N", min=0, help="Stop after this many hops.")]


def export(
    form: Annotated[Format, typer.Argument(metavar="|".join(Format), case_sensitive=False)],
    dataset: Annotated[str, typer.Argument(metavar="DATASET", help="The dataset's name.")],
    namespace: Namespace = None,
    upstream_depth: Depth = None,
    downstream_depth: Depth = None,
    vendor: Annotated[
        str | None,
        typer.Option(metavar="V", help="For sqlflow: such as mysql or hive. It shapes `dbobjs`."),
    ] = None,
    acting_as: As = None,
) -> None:
    """Print all that lies upstream and downstream of a dataset, in another tool's format."""
    asked = form, dataset, namespace, upstream_depth, downstream_depth, vendor
    text, is_cut_short = run_anywhere(lambda backend: export_lineage(backend, *asked), acting_as)
    print_bytes(text)
    if is_cut_short:
        err.print(
            "The export is cut short. Raise HEADWATER_MAX_LINEAGE_NODES to get the rest.", style="yellow"
        )
