"""`import dbt`."""

from pathlib import Path
from typing import Annotated

import typer

from headwater.cli.imports import print_recorded
from headwater.cli.running import Namespace, plural, progress, run
from headwater.cli.workspace import print_problems
from headwater.model.catalog.names import DEFAULT_NAMESPACE


def dbt(
    manifest: Annotated[Path, typer.Argument(help="manifest.json, or the project's folder.")],
    catalog: Annotated[
        Path | None, typer.Option(metavar="FILE", help="catalog.json: types, and the columns of sources.")
    ] = None,
    namespace: Namespace = None,
    origin: Annotated[
        str | None, typer.Option(help="In place of the project's name: a later import replaces it.")
    ] = None,
) -> None:
    """Store the models, column lineage and exposures of a dbt project."""
    from headwater.importers.dbt.files import read_project
    from headwater.importers.dbt.importing import import_dbt

    project = read_project(manifest, catalog)
    with progress("Analysing") as show:
        recorded, problems = run(
            lambda writer: import_dbt(
                writer,
                project,
                namespace or DEFAULT_NAMESPACE,
                origin,
                lambda done, total: show(done, total, plural(done, "node")),
            )
        )
    print_problems(problems)
    relations = plural(sum(node.is_relation for node in project.nodes.values()), "relation")
    print_recorded(f"{relations} of {project.name}", recorded, len(problems))
