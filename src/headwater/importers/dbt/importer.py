"""`headwater import dbt`."""

from pathlib import Path
from typing import Annotated

import typer

from headwater.importers.context import ImportContext
from headwater.importers.dbt.files import read_project
from headwater.importers.dbt.importing import import_dbt
from headwater.importers.options import Encoding, Namespace
from headwater.model.catalog.names import DEFAULT_NAMESPACE
from headwater.model.wording import plural


async def dbt(
    context: ImportContext,
    manifest: Annotated[Path, typer.Argument(help="manifest.json, or the project's folder.")],
    catalog: Annotated[
        Path | None, typer.Option(metavar="FILE", help="catalog.json: types, and the columns of sources.")
    ] = None,
    namespace: Namespace = None,
    origin: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="In place of the project's name: a later import replaces it."),
    ] = None,
    encoding: Encoding = None,
) -> None:
    """Store the models, column lineage and exposures of a dbt project."""
    project = read_project(manifest, catalog, encoding)
    with context.progress("Analysing") as show:
        recorded, problems = await import_dbt(
            await context.writer(),
            project,
            namespace or DEFAULT_NAMESPACE,
            origin,
            lambda done, total: show(done, total, plural(done, "node")),
        )
    relations = plural(sum(node.is_relation for node in project.nodes.values()), "relation")
    context.show_recorded(f"{relations} of {project.name}", recorded, problems)
