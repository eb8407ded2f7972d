"""The command `separate`, which undoes an alias."""

from typing import Annotated

import typer

from headwater.cli.running import As, out, run_anywhere
from headwater.model.catalog.names import DEFAULT_NAMESPACE, dataset_name


def separate(
    name: Annotated[str, typer.Argument(help="The name that was joined to another dataset by mistake.")],
    namespace: Annotated[str, typer.Option(help="That name's namespace.")] = DEFAULT_NAMESPACE,
    acting_as: As = None,
) -> None:
    """Make one of a dataset's names a dataset of its own, with its own lineage. No event joins them again."""
    from headwater.writing.openlineage.separating import separate_name

    run_anywhere(lambda backend: separate_name(backend, dataset_name(name, namespace)), acting_as)
    out.print(f"{name!r} is a dataset of its own.")
